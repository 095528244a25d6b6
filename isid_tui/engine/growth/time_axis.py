"""The periods over which growth is fitted, with the number of posts in each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.numeric import calendar
from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.model.settings import Unit

DAYS_PER_YEAR = 365.25
# A shorter history is fitted by month. Quarters absorb more of a short burst, but too few leave the test no power.
_MIN_YEARS_FOR_QUARTERS = 4
# The first and the last window each hold a year and this many posts, but at most a quarter of the history.
_MIN_WINDOW_POST_COUNT = 200


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """The periods of `span` that have posts. Gaps in the data are not periods. Arrays have shape (period_count,)."""

    span: DaySpan
    unit: Unit
    periods: Array
    # The number of posts, and their mean time in years.
    exposure: Array
    years: Array

    @classmethod
    def from_daily_counts(cls, posts_by_day: Array, span: DaySpan) -> TimeAxis:
        days = np.arange(span.first, span.last + 1)
        is_long = len(days) >= _MIN_YEARS_FOR_QUARTERS * DAYS_PER_YEAR
        unit = Unit.QUARTER if is_long else Unit.MONTH
        period = calendar.get_period_by_day(unit)[days]
        exposure = np.bincount(period, posts_by_day[days])
        periods = np.flatnonzero(exposure)
        day_sums = np.bincount(period, posts_by_day[days] * days.astype(float))[periods]
        return cls(span, unit, periods, exposure[periods], day_sums / exposure[periods] / DAYS_PER_YEAR)

    def __len__(self) -> int:
        return len(self.periods)

    @cached_property
    def index_by_day(self) -> Array:
        """A lookup table from day to period index. A day in no period maps to `len(self)`."""
        indices = np.full(UNDATED + 1, len(self), np.int64)
        days = np.arange(self.span.first, self.span.last + 1)
        period = calendar.get_period_by_day(self.unit)[days]
        has_posts = np.isin(period, self.periods)
        indices[days[has_posts]] = np.searchsorted(self.periods, period[has_posts])
        return indices

    def sum_by_period(self, counts_by_day: Array) -> Array:
        """Returns shape (period_count,). `counts_by_day` is indexed by day."""
        days = slice(self.span.first, self.span.last + 1)
        return np.bincount(self.index_by_day[days], counts_by_day[days], len(self) + 1)[:-1]

    def count_by_period(self, series_index: Array, day: Array, series_count: int) -> Array:
        """Returns counts of shape (series_count, period_count). `series_index` and `day` have a value per post."""
        width = len(self) + 1
        counts = np.bincount(series_index * width + self.index_by_day[day], minlength=series_count * width)
        return counts.reshape(series_count, width)[:, :-1]

    @cached_property
    def window_length(self) -> int:
        """The number of periods over which a share is pooled: a year, or a quarter of a history under four years."""
        periods_per_year = 4 if self.unit is Unit.QUARTER else 12
        return max(1, min(periods_per_year, len(self) // 4))

    @cached_property
    def windows(self) -> Array:
        """Shape (period_count, period_count). Row i is 1 for the periods that are pooled for the share at period i.

        A window is centred on its period where possible, and is widened until it has enough posts.
        """
        period_count = len(self)
        min_exposure = min(_MIN_WINDOW_POST_COUNT, self.exposure.sum() / 4)
        windows = np.zeros((period_count, period_count))
        for index in range(period_count):
            for length in range(self.window_length, period_count + 1):
                start = min(max(0, index - length // 2), period_count - length)
                if self.exposure[start : start + length].sum() >= min_exposure:
                    break
            windows[index, start : start + length] = 1
        return windows

    def smooth_shares(self, counts: Array, exposure: Array | None = None) -> Array:
        """Returns the share in the window of each period. All arrays have shape (series_count, period_count)."""
        exposure = self.exposure if exposure is None else exposure
        return (counts @ self.windows.T) / np.maximum(exposure @ self.windows.T, 1)

    def format_period(self, index: int) -> str:
        return calendar.format_period(self.unit, int(self.periods[index]))
