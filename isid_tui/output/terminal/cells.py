"""Formats column headings and cell values, for both the explorer and the command line."""

from typing import TypeGuard

lazy from rich.cells import cell_len, set_cell_size

from isid_tui.model.rows import Row
from isid_tui.text.escaping import sanitize_line

# Any other column is headed by its name.
_HEADINGS = frozendict(
    {
        "actual": "Tested",
        "annual_change": "Per year",
        "beside": "Narrower, with",
        "chance": "Noise",
        "confidence": "Sure",
        "effective_users": "Eff. users",
        "end_share": "End",
        "f0": "Before",
        "f1": "Now",
        "first_user": "First user",
        "into_posts": "Posts",
        "member_posts": "Posts each",
        "new_tags": "New tags",
        "number": "No.",
        "old_tags": "Old tags",
        "q_value": "Noise",
        "sigmas": "σ",
        "start_share": "Start",
        "spellings": "Also spelled",
        "tags": "Topic",
        "tf": "tf",
        "tfidf": "tf-idf",
        "url": "URL",
        "urls": "URLs",
        "z_score": "z",
    }
)
# For other columns, the precision depends on the magnitude.
_NUMBER_FORMATS = frozendict(
    {
        "annual_change": "+,.0%",
        "average": ".1f",
        "confidence": ".0%",
        "covers": ".0%",
        "effective_users": ".1f",
        "end_share": ".1%",
        "expected": ",.1f",
        "overlap": ".0%",
        "sigmas": "+,.1f",
        "share": ".1%",
        "share_a": ".1%",
        "share_b": ".1%",
        "similarity": ".2f",
        "centrality": ".2f",
        "start_share": ".1%",
        "usual": ",.1f",
        "z_score": "+.1f",
    }
)
# A comma would be ambiguous between numbers that have a thousands separator.
_LIST_SEPARATORS = frozendict({"member_posts": "/"})
_SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def format_heading(name: str, columns: list[str]) -> str:
    if name == "tags" and not _is_topic_column(name, columns):
        return "Tags"
    if name in _HEADINGS:
        return _HEADINGS[name]
    if "ε" in name:
        return name
    return name[:1].upper() + name[1:]


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def format_number(name: str, value: float) -> str:
    """Formats `value` for the column `name`."""
    if isinstance(value, int):
        return f"{value:,}"
    if name in ("chance", "q_value"):
        return _format_q_value(value)
    if abs(value) >= 1e7:
        mantissa, _, exponent = f"{value:.0e}".partition("e+")
        return f"{mantissa}×10{exponent.lstrip('0').translate(_SUPERSCRIPT_DIGITS)}" if exponent else mantissa
    return format(value, _get_number_format(name, abs(value)))


def format_link_score(score: float) -> str:
    """Formats a post's or a URL's votes or points. Unlike a computed score, it has no fixed precision."""
    return f"{score:,.12g}"


def format_cell(name: str, value: object, columns: list[str]) -> str:
    """Formats `value` for the column `name`, as one line of printable text."""
    if is_number(value):
        return format_link_score(value) if _is_link_score_column(name, columns) else format_number(name, value)
    if isinstance(value, list):
        separator = " + " if _is_topic_column(name, columns) else _LIST_SEPARATORS.get(name, ", ")
        return sanitize_line(separator.join(format_cell(name, item, columns) for item in value))
    is_pinned_without_name = name == "pinned" and value == ""
    if value is True or is_pinned_without_name:
        return "yes"
    return sanitize_line(str(value or ""))


def format_predictions(suggestion: Row) -> str:
    """Formats the predicted tags of `suggestion`, each with its confidence."""
    pairs = zip(suggestion["suggested"], suggestion["confidence"], strict=True)
    return sanitize_line(", ".join(f"{tag} {confidence:.0%}" for tag, confidence in pairs))


def allocate_widths(requested_widths: list[int], available_width: int) -> list[int]:
    """Divides `available_width` by max-min fairness: narrow columns get their request, wide ones split the rest."""
    widths = [0] * len(requested_widths)
    narrowest_first = sorted(range(len(requested_widths)), key=lambda index: requested_widths[index])
    for allocated_count, index in enumerate(narrowest_first):
        fair_share = available_width // (len(requested_widths) - allocated_count)
        widths[index] = max(0, min(requested_widths[index], fair_share))
        available_width -= widths[index]
    return widths


def fit_to_width(text: str, width: int, align_right: bool = False) -> str:
    """Pads or truncates `text` to exactly `width` cells. Wide characters count as two."""
    length = cell_len(text)
    if length > width:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    padding = " " * (width - length)
    return padding + text if align_right else text + padding


def _is_topic_column(name: str, columns: list[str]) -> bool:
    """Whether a column holds a topic, and not the list of tags of a link or a community."""
    return name == "topic" or (name == "tags" and "url" not in columns and "members" not in columns)


def _is_link_score_column(name: str, columns: list[str]) -> bool:
    """Whether a column holds a source's scores, and not the computed ones of trends or duplicate tags."""
    return name == "score" and "url" in columns and ("time" in columns or "first" in columns)


def _format_q_value(q_value: float) -> str:
    if q_value < 0.001:
        return "<0.1%"
    return f"{q_value:.1%}" if q_value < 0.01 else f"{q_value:.0%}"


def _get_number_format(name: str, magnitude: float) -> str:
    if name in _NUMBER_FORMATS:
        return _NUMBER_FORMATS[name]
    if magnitude >= 1000:
        return ",.0f"
    if magnitude >= 10 or name == "lift":
        return ".1f"
    if magnitude >= 0.1:
        return ".2f"
    return ".3f"
