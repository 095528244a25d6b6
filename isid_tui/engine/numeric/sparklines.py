"""Sparklines: each row's post counts over the library's date range, as a quantized histogram."""

from functools import cache

import numpy as np

from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.numeric.calendar import DaySpan

BAR_COUNT = 12
_MAX_BAR_HEIGHT = 8


def compute_sparklines(row: Array, day: Array, row_count: int, span: DaySpan | None) -> Array:
    """Returns bar heights of shape (row_count, BAR_COUNT), from 0 for no posts to 8 for the row's maximum.

    `row` and `day` have one value per post.
    """
    # An extra bin collects the days outside `span`, and is then dropped.
    width = BAR_COUNT + 1
    counts = np.bincount(row * width + _get_bar_by_day(span)[day], minlength=row_count * width)
    counts = counts.reshape(row_count, width)[:, :BAR_COUNT]
    peaks = np.maximum(1, counts.max(axis=1, keepdims=True))
    rounded_up = (_MAX_BAR_HEIGHT * counts + peaks - 1) // peaks
    return rounded_up.astype(np.uint8)


@cache
def _get_bar_by_day(span: DaySpan | None) -> Array:
    bars = np.full(UNDATED + 1, BAR_COUNT, np.uint8)
    if span:
        days = span.last + 1 - span.first
        bars[span.first : span.last + 1] = np.arange(days) * BAR_COUNT // days
    return bars


def compute_share_sparklines(counts: Array, exposure: Array, periods: Array) -> Array:
    """Like `compute_sparklines`, for shares of posts.

    Args:
        counts: shape (row_count, period_count).
        exposure: shape (period_count,), the number of all posts.
        periods: shape (period_count,), ascending period numbers. A missing one is a gap, and gets no bar.
    """
    edges = np.linspace(periods[0], periods[-1] + 1, BAR_COUNT + 1)
    # The fraction of each period that lies in each bar.
    overlaps = np.clip(np.minimum(periods[:, None] + 1, edges[1:]) - np.maximum(periods[:, None], edges[:-1]), 0, 1)
    shares = (counts @ overlaps) / np.maximum(exposure @ overlaps, 1e-9)
    peaks = np.maximum(shares.max(axis=1, keepdims=True), 1e-300)
    return np.ceil(_MAX_BAR_HEIGHT * shares / peaks - 1e-9).astype(np.uint8)
