"""Reduces the ANSI output without changing the display, which matters over a slow connection."""

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter


class AnsiCompactionFilter(LineFilter):
    """Omits the codes for the terminal's default colours, and merges adjacent segments whose styles are then equal."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        stripped = (Segment(text, style and _strip_default_colors(style), control) for text, style, control in segments)
        return list(Segment.simplify(stripped))


@lru_cache(maxsize=1024)
def _strip_default_colors(style: Style) -> Style:
    color, bgcolor = (None if value is None or value.is_default else value for value in (style.color, style.bgcolor))
    return style.without_color + Style(color=color, bgcolor=bgcolor, meta=style.meta or None)
