"""Describes the growth of one tag, topic or word in a line."""

from isid_tui.model.rows import ItemGrowth
from isid_tui.output.terminal.cells import format_number
from isid_tui.output.terminal.formatting import MONTH_NAMES

_DESCRIPTIONS = frozendict(
    {
        "steady": "no significant long-term change in share",
        "burst": "a burst, with no long-term change in share",
        "flood": "its share changed mostly through one user's posts",
        "introduced": "introduced as a tag, with no significant change in share since",
        "retired": "retired as a tag, with no significant change in share before",
        "verbosity": "its share changed only with the number of tags or words per post",
    }
)


def describe_growth(growth: ItemGrowth | None) -> str:
    if growth is None:
        return "too few posts or months to estimate growth"
    if growth["kind"] == "seasonal":
        return f"seasonal: every {MONTH_NAMES[growth['month'] - 1]}"
    if growth["kind"] in _DESCRIPTIONS:
        return _DESCRIPTIONS[growth["kind"]]
    change = format_number("annual_change", growth["annual_change"])
    since = f" since {growth['since']}" if growth["since"] else ""
    peak = f"; peaked {growth['peak']}" if growth["peak"] else ""
    return f"share {change} a year{since}, {growth['start_share']:.1%} → {growth['end_share']:.1%}{peak}"
