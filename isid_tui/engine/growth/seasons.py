"""Detects annual events: items whose posts recur in the same months of each year."""

import numpy as np

from isid_tui.engine.numeric import calendar
from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.model.settings import Unit

NO_SEASON = -1
# A season is two adjacent months, so that an event at the turn of a month is in one season.
_SEASON_MONTHS = 2
# The fraction of an item's posts that are in its season, and that fraction as a multiple of all posts'.
_MIN_SEASON_FRACTION = 0.6
_MIN_SEASON_LIFT = 2.5
# An occurrence is a year whose season has this many of the item's posts.
_MIN_OCCURRENCE_POST_COUNT = 2
# One burst with a few posts a year later is not annual.
_MAX_OCCURRENCE_FRACTION = 0.8


def find_seasons(series_index: Array, day: Array, series_count: int, posts_by_day: Array, span: DaySpan) -> Array:
    """Returns each series' busiest month of the year, from 0 for January, or `NO_SEASON` if it is not annual.

    Args:
        series_index: shape (post_count,), the series of each post.
        day: shape (post_count,).
        posts_by_day: the number of all posts on each day.
    """
    month_by_day = calendar.get_period_by_day(Unit.MONTH)
    # A year of padding follows, so that a season can start in the last December.
    first_month = month_by_day[span.first] // 12 * 12
    month_count = (month_by_day[span.last] // 12 + 2) * 12 - first_month
    is_in_span = (day >= span.first) & (day <= span.last) & (day != UNDATED)
    cell = series_index[is_in_span] * month_count + month_by_day[day[is_in_span]] - first_month
    monthly = np.bincount(cell, minlength=series_count * month_count).reshape(series_count, month_count)
    days = slice(span.first, span.last + 1)
    all_monthly = np.bincount(month_by_day[days] - first_month, posts_by_day[days], month_count)[None]

    rows = np.arange(series_count)
    seasonal = _sum_seasons(monthly)
    start = seasonal.sum(axis=1).argmax(axis=1)
    by_year = seasonal[rows, :, start]
    season_counts = by_year.sum(axis=1)
    fractions = season_counts / np.maximum(1, monthly.sum(axis=1))
    expected_fractions = _sum_seasons(all_monthly)[0].sum(axis=0)[start] / max(1, all_monthly.sum())
    is_annual = (
        (fractions >= np.maximum(_MIN_SEASON_FRACTION, _MIN_SEASON_LIFT * expected_fractions))
        & ((by_year >= _MIN_OCCURRENCE_POST_COUNT).sum(axis=1) >= 2)
        & (by_year.max(axis=1) <= _MAX_OCCURRENCE_FRACTION * season_counts)
    )
    by_month_of_year = monthly.reshape(series_count, -1, 12).sum(axis=1)
    return np.where(is_annual, by_month_of_year.argmax(axis=1), NO_SEASON)


def _sum_seasons(monthly: Array) -> Array:
    """Returns shape (series_count, year_count, 12): the posts in the season that starts in each month."""
    sums = sum(np.roll(monthly, -shift, axis=1) for shift in range(_SEASON_MONTHS))
    return np.reshape(sums, (len(monthly), -1, 12))
