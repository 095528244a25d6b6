"""Days since 1900-01-01, and calendar periods. The periods of each unit are numbered consecutively."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, timedelta, tzinfo
from functools import cache

import numpy as np

from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Unit
lazy from isid_tui.engine.numeric.utc_offsets import compute_utc_offsets

_DAY_ZERO = date(1900, 1, 1)  # A Monday, so that weeks are ISO weeks.
UNIX_DAY = (date(1970, 1, 1) - _DAY_ZERO).days
_WEB_START_DAY = (date(1991, 1, 1) - _DAY_ZERO).days
_YEARS = range(1900, 2200)
_MICROSECONDS_PER_DAY = 86_400_000_000
_DAY_ZERO_MICROSECONDS = -UNIX_DAY * _MICROSECONDS_PER_DAY
_DAYS_PER_UNIT = frozendict({Unit.DAY: 1, Unit.WEEK: 7})
_MONTHS_PER_UNIT = frozendict({Unit.MONTH: 1, Unit.QUARTER: 3, Unit.YEAR: 12})
_LABEL_FORMATS = frozendict({Unit.DAY: "%Y-%m-%d", Unit.WEEK: "%G-W%V", Unit.MONTH: "%Y-%m", Unit.YEAR: "%Y"})
_LABEL_PATTERN = re.compile(
    r"(?P<year>\d{4})(?:-?(?:[Qq](?P<quarter>[1-4])|[Ww](?P<week>\d\d?))|-(?P<month>\d\d?)(?:-(?P<day>\d\d?))?)?"
)
# A period with fewer posts is too small for trend detection.
_MIN_POSTS_PER_PERIOD = 25
_RECENT_PERIODS = 3


@dataclass(frozen=True)
class DaySpan:
    """A range of days, with `first` and `last` inclusive."""

    first: int
    last: int

    def get_periods(self, by: Unit) -> range:
        """Returns the periods that overlap this range."""
        period = get_period_by_day(by)
        return range(period[self.first], period[self.last] + 1)


def convert_to_days(microseconds: Array, is_dated: Array, zone: tzinfo = UTC) -> Array:
    """Converts Unix times to days since 1900-01-01 in `zone`, or to `UNDATED` where `is_dated` is false.

    Exactly midnight UTC represents a date without a time of day, so it has the same day in every zone.
    """
    if zone is not UTC:
        has_time_of_day = is_dated & (microseconds % _MICROSECONDS_PER_DAY != 0)
        times = microseconds[has_time_of_day]
        microseconds = microseconds.copy()
        microseconds[has_time_of_day] = np.maximum(times + compute_utc_offsets(times, zone), _DAY_ZERO_MICROSECONDS)
    return np.where(is_dated, microseconds // _MICROSECONDS_PER_DAY + UNIX_DAY, UNDATED).astype(np.int32)


def format_day(day: int) -> str | None:
    return None if day == UNDATED else _convert_to_date(day).isoformat()


@cache
def get_period_by_day(by: Unit) -> Array:
    """Returns a lookup table from day to period. `UNDATED` maps to -1."""
    days = np.arange(UNDATED + 1)
    if by in _DAYS_PER_UNIT:
        periods = days // _DAYS_PER_UNIT[by]
    else:
        months = np.arange(len(days) // 28)
        first_dates = (np.datetime64(_DAY_ZERO, "M") + months.astype("timedelta64[M]")).astype("datetime64[D]")
        days_in_month = np.diff(first_dates).astype(np.int64)
        periods = np.repeat(months[:-1] // _MONTHS_PER_UNIT[by], days_in_month)[: len(days)]
    periods[UNDATED] = -1
    return periods


def get_first_day(by: Unit, period: int) -> int:
    if by in _DAYS_PER_UNIT:
        return period * _DAYS_PER_UNIT[by]
    years, months = divmod(period * _MONTHS_PER_UNIT[by], 12)
    start = date(_DAY_ZERO.year + years, months + 1, 1)
    return (start - _DAY_ZERO).days


def get_last_day(by: Unit, period: int) -> int:
    return get_first_day(by, period + 1) - 1


def format_period(by: Unit, period: int) -> str:
    start = _convert_to_date(get_first_day(by, period))
    if by is Unit.QUARTER:
        return f"{start.year}-Q{start.month // 3 + 1}"
    return start.strftime(_LABEL_FORMATS[by])


def parse_period(text: str) -> tuple[Unit, int]:
    """Returns the unit and the period number of `text`, such as 2011-03. Raises IsidError if it is invalid."""
    match = _LABEL_PATTERN.fullmatch(text.strip())
    if match and int(match["year"]) in _YEARS:
        with contextlib.suppress(ValueError):
            by, start = _parse_unit_and_start(match)
            return by, int(get_period_by_day(by)[(start - _DAY_ZERO).days])
    raise IsidError(f"{text} is not a period. Write one as 2011, 2011-Q1, 2011-03, 2011-W09 or 2011-03-04.")


def parse_day_span(period: str) -> DaySpan:
    by, number = parse_period(period)
    return DaySpan(get_first_day(by, number), get_last_day(by, number))


def compute_main_span(posts_by_day: Array, loaded_day: int) -> DaySpan | None:
    """Returns the range of days to plot, or None if no post has a date.

    Posts from the future, or from before the web and over a year before the rest, are excluded as clock errors if
    they are a minority.

    Args:
        posts_by_day: The post count of each day, indexed by day.
        loaded_day: The day of the latest load. Later days are in the future.
    """
    days = np.flatnonzero(posts_by_day[:UNDATED])
    if not len(days):
        return None
    posts = posts_by_day[days]
    # One day of tolerance covers local times that were parsed as UTC.
    is_future = days > loaded_day + 1
    days_before_gaps = days[:-1][np.diff(days) > 366]
    is_far_past = days <= days_before_gaps[days_before_gaps < _WEB_START_DAY].max(initial=-1)
    is_outlier = is_future | is_far_past
    if 2 * posts[is_outlier].sum() < posts.sum():
        days = days[~is_outlier]
    return DaySpan(int(days[0]), int(days[-1]))


def choose_period_unit(posts_by_day: Array, span: DaySpan | None) -> Unit:
    """Returns the shortest of month, quarter and year whose median period has enough posts.

    The most recent periods must also have enough, since they are viewed first. A longer unit is chosen only if it
    gives at least three non-empty periods.

    Args:
        posts_by_day: The post count of each day, indexed by day.
        span: The range of days to consider, or None if no post has a date.
    """
    unit = Unit.MONTH
    if span is None:
        return unit
    for longer_unit in (Unit.QUARTER, Unit.YEAR):
        posts = count_posts_by_period(posts_by_day, unit, span)
        posts = posts[posts > 0]
        if not len(posts):
            break
        is_enough = min(_compute_median(posts), _compute_median(posts[-_RECENT_PERIODS:])) >= _MIN_POSTS_PER_PERIOD
        longer_period_count = np.count_nonzero(count_posts_by_period(posts_by_day, longer_unit, span))
        if is_enough or longer_period_count < 3:
            break
        unit = longer_unit
    return unit


def find_gaps(posts_by_day: Array, span: DaySpan | None, by: Unit, periods: Sequence[int]) -> list[int]:
    """Returns the indices of `periods` with no data. An empty day or week is a gap only within an empty month.

    Args:
        posts_by_day: The post count of each day, indexed by day.
        span: The range of days with data, or None if no post has a date.
        by: The unit of `periods`.
        periods: Period numbers.
    """
    if span is None:
        return []
    unit = by if by in _MONTHS_PER_UNIT else Unit.MONTH
    is_empty = count_posts_by_period(posts_by_day, unit, span) == 0

    def is_in_empty_unit(days: list[int]) -> Array:
        within_span = np.clip(days, span.first, span.last).astype(int)
        return is_empty[get_period_by_day(unit)[within_span] - span.get_periods(unit).start]

    starts_empty = is_in_empty_unit([get_first_day(by, period) for period in periods])
    ends_empty = is_in_empty_unit([get_last_day(by, period) for period in periods])
    return np.flatnonzero(starts_empty & ends_empty).tolist()


def _compute_median(values: Array) -> float:
    """`np.median` would import `numpy.ma`, which slows startup."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def _convert_to_date(day: int) -> date:
    return _DAY_ZERO + timedelta(int(day))


def _parse_unit_and_start(label: re.Match[str]) -> tuple[Unit, date]:
    """Raises ValueError if there is no such week, month or day."""
    year = int(label["year"])
    if label["quarter"]:
        return Unit.QUARTER, date(year, 3 * int(label["quarter"]) - 2, 1)
    if label["week"]:
        return Unit.WEEK, date.fromisocalendar(year, int(label["week"]), 1)
    if label["day"]:
        return Unit.DAY, date(year, int(label["month"]), int(label["day"]))
    if label["month"]:
        return Unit.MONTH, date(year, int(label["month"]), 1)
    return Unit.YEAR, date(year, 1, 1)


def count_posts_by_period(posts_by_day: Array, by: Unit, span: DaySpan) -> Array:
    """Returns the post count of each period in `span.get_periods(by)`."""
    days = slice(span.first, span.last + 1)
    periods = get_period_by_day(by)[days]
    return np.bincount(periods - periods[0], posts_by_day[days])
