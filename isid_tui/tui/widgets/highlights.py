"""Shows where a search matched."""

from collections.abc import Iterator, Sequence

from rich.segment import Segment
from rich.style import Style

from isid_tui.text.matching import find_match_ranges

# Visible in any theme, and under the cursor.
_MATCH_STYLE = Style(bold=True, underline=True)


def highlight_matches(text: str, style: Style, search_terms: Sequence[str]) -> Iterator[Segment]:
    offset = 0
    for match in find_match_ranges(text, search_terms) if search_terms else ():
        start = max(offset, match.start)
        yield Segment(text[offset:start], style)
        yield Segment(text[start : match.stop], style + _MATCH_STYLE)
        offset = max(offset, match.stop)
    yield Segment(text[offset:], style)
