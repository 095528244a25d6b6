"""The display of marks, which select several rows of a list for one decision."""

from rich.segment import Segment
from textual.strip import Strip

from isid_tui.tui.themes import ThemeStyles

_MARK = "✓"


def format_mark_count(count: int) -> str:
    return f"{_MARK} {count:,}" if count else ""


def draw_mark(line: Strip, theme_styles: ThemeStyles) -> Strip:
    """Returns `line` with the mark in its left margin."""
    return Strip([Segment(_MARK, theme_styles.selected), *line.crop(1)])
