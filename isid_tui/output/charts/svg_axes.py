"""Axes of SVG charts.

Horizontal positions are percentages and vertical ones pixels. A chart therefore fills any width while its text keeps
its size. Whatever depends on the width is computed for each `ChartWidth`, and the style sheet displays one of them.
"""

import math
import re
from dataclasses import dataclass
from datetime import date
from enum import Enum

from rich.cells import cell_len

from isid_tui.api.trends import get_period_bounds
from isid_tui.model.errors import IsidError
from isid_tui.output.charts.scales import AxisScale, format_tick
from isid_tui.output.charts.time_axis import AxisRange
from isid_tui.output.terminal.cells import fit_to_width
from isid_tui.text.escaping import sanitize_line

_PERIOD_PREFIX = re.compile(r"\d{4}(-|$)")
_COLUMNS_PER_TICK = 10
# `AxisRange` spaces its ticks for a terminal. The digits of a proportional font need less room.
_TICK_DENSITY = 1.2


class ChartWidth(Enum):
    """The value is the number of characters that fit in the narrowest chart of that class."""

    NARROW = 38
    WIDE = 80

    @property
    def css_class(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class SvgLabel:
    """`x` is a percentage, and `anchor` a value of SVG's `text-anchor`."""

    text: str
    x: float
    anchor: str = "middle"

    @classmethod
    def center_within_chart(cls, text: str, x: float, width: ChartWidth) -> SvgLabel:
        """Centers `text` on `x`, or aligns it with `x` if it would extend well past an edge."""
        overhang = measure_text(text, width) / 2 - measure_text("00", width)
        if x + overhang > 100:
            return cls(text, x, "end")
        return cls(text, x, "start" if x < overhang else "middle")


def measure_text(text: str, width: ChartWidth) -> float:
    """Estimates the width of `text` as a percentage of the chart's. Capital letters count as wider."""
    return 100 * (cell_len(text) + 0.3 * sum(map(str.isupper, text))) / width.value


def truncate_label(text: str, max_cell_count: int) -> str:
    return fit_to_width(sanitize_line(text), max_cell_count).rstrip()


def get_date_position(day: date, date_range: AxisRange) -> float:
    """Returns the percentage of `date_range` that precedes `day`."""
    return 100 * (day - date_range.first).days / date_range.day_count


def find_date_range(labels: list[str]) -> AxisRange | None:
    """Returns the days that `labels` span, or None unless they are periods in ascending order."""
    if not labels or not all(map(_PERIOD_PREFIX.match, labels)) or labels != sorted(labels):
        return None
    try:
        return AxisRange.from_iso_dates(get_period_bounds(labels[0])[0], get_period_bounds(labels[-1])[1])
    except IsidError:
        return None


def build_date_ticks(date_range: AxisRange, width: ChartWidth) -> list[SvgLabel]:
    tick_days = date_range.iter_tick_days(_TICK_DENSITY * width.value / date_range.day_count)
    return [SvgLabel.center_within_chart(text, get_date_position(day, date_range), width) for day, text in tick_days]


def build_label_ticks(labels: list[str], width: ChartWidth) -> list[SvgLabel]:
    """Returns calendar ticks for many periods, and otherwise evenly spaced `labels`, each centered on its band."""
    max_count = width.value // _COLUMNS_PER_TICK
    date_range = find_date_range(labels)
    if date_range and len(labels) > max_count and len(ticks := build_date_ticks(date_range, width)) > 1:
        return ticks
    step = math.ceil(len(labels) / max_count)
    return [
        SvgLabel.center_within_chart(truncate_label(label, _COLUMNS_PER_TICK), 100 * (index + 0.5) / len(labels), width)
        for index, label in list(enumerate(labels))[::step]
    ]


def build_numeric_ticks(scale: AxisScale, width: ChartWidth) -> list[SvgLabel]:
    ticks = scale.get_ticks(width.value // 7)
    return [SvgLabel.center_within_chart(format_tick(tick), 100 * scale.get_fraction(tick), width) for tick in ticks]
