"""The terminal widths at which layouts change."""

from enum import StrEnum

WIDE_MIN_WIDTH = 110
VERY_WIDE_MIN_WIDTH = 170


class Breakpoint(StrEnum):
    """Responsive layout breakpoints. Each value is a CSS class name."""

    NARROW = "-narrow"
    WIDE = "-wide"
    VERY_WIDE = "-very-wide"

    @classmethod
    def from_width(cls, width: int) -> Breakpoint:
        if width < WIDE_MIN_WIDTH:
            return cls.NARROW
        return cls.WIDE if width < VERY_WIDE_MIN_WIDTH else cls.VERY_WIDE
