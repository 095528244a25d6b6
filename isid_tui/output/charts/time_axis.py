"""The date range of a time axis: maps days to columns, selects ticks, and zooms."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from isid_tui.output.terminal.formatting import MONTH_NAMES

_MIN_DAY_COUNT = 21
_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 600)
_DAY_STEPS = (7, 14)
_DAYS_PER_MONTH = 30.4
# The width of a label in columns, including its trailing spaces.
_YEAR_LABEL_WIDTH = 7
_LABEL_WIDTH = 11


@dataclass(frozen=True)
class AxisRange:
    """A date range that includes both `first` and `last`."""

    first: date
    last: date

    @classmethod
    def from_iso_dates(cls, first: str, last: str) -> AxisRange:
        return cls(date.fromisoformat(first), date.fromisoformat(last))

    @property
    def day_count(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def midpoint(self) -> date:
        return self.first + timedelta(self.day_count // 2)

    def intersect(self, other: AxisRange) -> AxisRange:
        """Returns the intersection or, if the ranges are disjoint, this range's day that is nearest to `other`."""
        first = min(max(self.first, other.first), self.last)
        return AxisRange(first, max(min(self.last, other.last), first))

    def get_window(self, center: date, days: float) -> AxisRange:
        """Returns a subrange of `days` days, at least `_MIN_DAY_COUNT`, centered on `center` where possible."""
        length = min(self.day_count, max(_MIN_DAY_COUNT, round(days)))
        start_offset = max(0, min((center - self.first).days - length // 2, self.day_count - length))
        first = self.first + timedelta(start_offset)
        return AxisRange(first, first + timedelta(length - 1))

    def get_column(self, day: date, width: int) -> int:
        """Returns the column at which `day` starts, which may be outside the range 0 to `width`."""
        return (day - self.first).days * width // self.day_count

    def get_ticks(self, width: int) -> list[tuple[int, str]]:
        """Returns (column, label) for the starts of weeks, months or years, at the finest step that fits."""
        return [(self.get_column(day, width), label) for day, label in self.iter_tick_days(width / self.day_count)]

    def iter_tick_days(self, columns_per_day: float) -> Iterator[tuple[date, str]]:
        for step in _DAY_STEPS:
            if step * columns_per_day >= _LABEL_WIDTH:
                return self._iter_week_ticks(step)
        for step in _MONTH_STEPS:
            if step * _DAYS_PER_MONTH * columns_per_day >= (_LABEL_WIDTH if step < 12 else _YEAR_LABEL_WIDTH):
                break
        return self._iter_month_ticks(step)

    def _iter_week_ticks(self, step: int) -> Iterator[tuple[date, str]]:
        for offset in range(-self.first.weekday() % 7, self.day_count, step):
            day = self.first + timedelta(offset)
            yield day, f"{day.day} {MONTH_NAMES[day.month - 1][:3]}"

    def _iter_month_ticks(self, step: int) -> Iterator[tuple[date, str]]:
        for month_index in range(self.first.year * 12, (self.last.year + 1) * 12):
            year, month = divmod(month_index, 12)
            day = date(year, month + 1, 1)
            if month_index % step == 0 and self.first <= day <= self.last:
                yield day, str(year) if step >= 12 else f"{MONTH_NAMES[month][:3]} {year}"
