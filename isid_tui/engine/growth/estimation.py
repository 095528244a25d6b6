"""Estimates and tests each item's long-term change in its share of posts."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.growth.counting import SeriesCounter
from isid_tui.engine.growth.seasons import NO_SEASON, find_seasons
from isid_tui.engine.growth.time_axis import TimeAxis
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.poisson_regression import PoissonFit
from isid_tui.engine.trends.significance import compute_q_values
from isid_tui.engine.view import View
from isid_tui.model.settings import Subjects
lazy from isid_tui.engine.growth.artifacts import ArtifactTests
lazy from isid_tui.engine.growth.tag_lifetimes import TagLifetimes

# Under the null hypothesis for all items, this bounds the probability of listing any.
GROWTH_FDR = 0.05
MIN_POST_COUNT = 20
MIN_PERIOD_COUNT = 6
NO_PEAK = -1
_MIN_ANNUAL_CHANGE = 0.05
# The larger of the shares at the two ends must be this multiple of the smaller.
_MIN_END_RATIO = 1.2
# Posts spread evenly over the history, which keep the annual change finite for an item that starts from zero.
_PSEUDOCOUNT = 2
# The weight of the test for a rise and fall in the weighted Bonferroni combination with the test for a steady change.
_CURVATURE_WEIGHT = 0.05
# A peak needs a concave fit at this level, and this multiple of the share at both ends.
_PEAK_LEVEL = 0.01
_MIN_PEAK_RATIO = 1.4
# A rise and fall with more than this fraction of its posts within half a year is an event.
_MAX_HALF_YEAR_FRACTION = 0.5
# So is a steady change of over sixfold a year, on a log scale: it is an event at one end of the history.
_MAX_EVENT_SLOPE = 1.8
_SERIES_PER_CHUNK = 4_096


class GrowthKind(IntEnum):
    """What a significant change is. Only the first two are changes in interest."""

    RISING = 0
    FALLING = 1
    SEASONAL = 2
    BURST = 3
    FLOOD = 4
    INTRODUCED = 5
    RETIRED = 6
    VERBOSITY = 7


@dataclass(frozen=True, eq=False)
class GrowthEstimates(CacheEntry):
    """The significant changes, the largest change in share first. Arrays have shape (row_count,) unless stated."""

    axis: TimeAxis
    tested_count: int
    # A tag, word or topic id.
    item: Array
    kind: Array
    annual_change: Array
    q_value: Array
    # The indices in `axis` of the first and last fitted period, and of the peak or `NO_PEAK`.
    start: Array
    end: Array
    peak: Array
    start_share: Array
    end_share: Array
    # Shape (row_count, period_count).
    counts: Array


@memoized
def estimate_growth(view: View, support: int | None = None) -> GrowthEstimates | None:
    """Estimates the growth of the view's tags or words, or with `support` of its topics.

    Returns None if fewer than `MIN_PERIOD_COUNT` periods have posts.
    """
    index = view.get_index()
    axis = TimeAxis.from_daily_counts(index.tagged_by_day, index.span) if index.span else None
    if axis is None or len(axis) < MIN_PERIOD_COUNT:
        return None
    # Topics are numbered by the run that mined them.
    name = "growth" if support is None else f"growth-{support}-{view.get_topics(support).entry.directory.name}"
    return view.cache.get_or_build_entry(
        name, GrowthEstimates, lambda _: _build_estimates(view, support, axis), "Measuring growth"
    )


def _build_estimates(view: View, support: int | None, axis: TimeAxis) -> GrowthEstimates:
    items, sets = _select_items(view, support)
    counter = SeriesCounter(view.get_index(), axis)
    counts = counter.count_posts(sets)
    steady_p_values, curvature_p_values = compute_p_values(counts, axis)
    p_values = combine_p_values(steady_p_values, curvature_p_values)
    order = np.argsort(p_values, kind="stable")
    q_values = np.empty(len(order))
    q_values[order] = compute_q_values(p_values[order] * len(order))

    rows = np.flatnonzero(q_values <= GROWTH_FDR)
    is_steady = steady_p_values[rows] <= GROWTH_FDR
    peak = _find_peaks(counts[rows], axis, curvature_p_values[rows])
    rows, is_steady, peak = arrays.select_rows(is_steady | (peak != NO_PEAK), rows, is_steady, peak)
    # Without an overall change, a rise and fall is reported as a decline since its peak.
    exposure = np.where(np.arange(len(axis)) >= np.where(is_steady, 0, peak)[:, None], axis.exposure, 0)
    changes = _SignificantChanges(counter, sets.take(rows), counts[rows], exposure, is_steady)
    return changes.build_estimates(len(items), items[rows], q_values[rows], peak)


def _select_items(view: View, support: int | None) -> tuple[Array, Ragged]:
    """Returns the ids and tag sets of the items to test. A year is no subject, and would trivially rise or fall."""
    index = view.get_index()
    tags = np.flatnonzero(index.counts >= MIN_POST_COUNT)
    is_year = np.array([name.isdigit() and name[:2] in ("19", "20") for name in index.get_names(tags)], bool)
    if support is None:
        return tags[~is_year], Ragged(np.arange(np.count_nonzero(~is_year) + 1), tags[~is_year])
    topics = view.get_topics(support)
    is_tested = topics.mask_containing(()) & (topics.entry.posts >= MIN_POST_COUNT)
    items = np.flatnonzero(is_tested & ~topics.sets.mask_rows_containing(index.mask_tags(tags[is_year])))
    return items, topics.sets.take(items)


def compute_p_values(counts: Array, axis: TimeAxis) -> tuple[Array, Array]:
    """Returns each series' p-values for a steady change, and for a rise followed by a fall."""
    steady = np.ones(len(counts))
    curvature = np.ones(len(counts))
    for start in range(0, len(counts), _SERIES_PER_CHUNK):
        chunk = slice(start, start + _SERIES_PER_CHUNK)
        steady[chunk] = PoissonFit.fit(counts[chunk], axis.exposure, axis.years).p_values
        quadratic = PoissonFit.fit(counts[chunk], axis.exposure, axis.years, degree=2)
        curvature[chunk] = np.where(quadratic.coefficient < 0, quadratic.p_values / 2, 1)
    return steady, curvature


def combine_p_values(steady_p_values: Array, curvature_p_values: Array) -> Array:
    """Returns the p-value for either kind of change, by the weighted Bonferroni correction."""
    return np.minimum(steady_p_values / (1 - _CURVATURE_WEIGHT), curvature_p_values / _CURVATURE_WEIGHT)


def _find_peaks(counts: Array, axis: TimeAxis, curvature_p_values: Array) -> Array:
    """Returns the index of the period at which each series peaked, or `NO_PEAK`."""
    shares = axis.smooth_shares(counts)
    higher_end = np.maximum(shares[:, 0], shares[:, -1])
    has_peaked = (curvature_p_values <= _PEAK_LEVEL) & (shares.max(axis=1) >= _MIN_PEAK_RATIO * higher_end)
    # The pooled shares locate the busiest window, and the raw shares the period within it.
    is_in_window = axis.windows[shares.argmax(axis=1)] > 0
    return np.where(has_peaked, np.where(is_in_window, counts / axis.exposure, -1).argmax(axis=1), NO_PEAK)


def find_set_seasons(counter: SeriesCounter, sets: Ragged) -> Array:
    """Returns `find_seasons` for each tag set."""
    seasons = np.full(len(sets), NO_SEASON)
    for set_ids, chunk_seasons in counter.map_members(
        sets,
        lambda members: find_seasons(
            members.set_index, members.day, len(members.sets), counter.index.tagged_by_day, counter.axis.span
        ),
    ):
        seasons[set_ids] = chunk_seasons
    return seasons


@dataclass(frozen=True, eq=False)
class _SignificantChanges:
    """`counts` and `exposure` have shape (set_count, period_count). `is_steady` is false for a rise and fall."""

    counter: SeriesCounter
    sets: Ragged
    counts: Array
    exposure: Array
    is_steady: Array

    def build_estimates(self, tested_count: int, items: Array, q_values: Array, peak: Array) -> GrowthEstimates:
        """Omits changes that are too small, or that the shares at the two ends do not show."""
        axis = self.counter.axis
        kind = self._classify_changes()
        is_genuine = kind <= GrowthKind.FALLING
        exposure = np.where(is_genuine[:, None], self._available_exposure, self.exposure)
        is_fitted = exposure > 0
        start = is_fitted.argmax(axis=1)
        end = len(axis) - 1 - is_fitted[:, ::-1].argmax(axis=1)
        shares = axis.smooth_shares(self.counts * is_fitted, exposure)
        start_share = shares[np.arange(len(items)), start]
        end_share = shares[np.arange(len(items)), end]

        pseudocounts = _PSEUDOCOUNT * exposure / exposure.sum(axis=1, keepdims=True)
        slope = PoissonFit.fit(self.counts + pseudocounts, exposure, axis.years).coefficient
        title_slope = self._lifetimes.title_slope
        # A step inflates the slope, so that of the titles replaces it.
        slope = np.where(self.is_steady & (np.abs(title_slope) < np.abs(slope)), title_slope, slope)
        annual_change = np.expm1(slope)
        kind[is_genuine & (np.abs(slope) > _MAX_EVENT_SLOPE) & _mask_events(self.counts, axis)] = GrowthKind.BURST
        is_visible = np.where(
            annual_change > 0, end_share >= _MIN_END_RATIO * start_share, start_share >= _MIN_END_RATIO * end_share
        )
        rows = np.flatnonzero(~is_genuine | (is_visible & (np.abs(annual_change) >= _MIN_ANNUAL_CHANGE)))
        rows = rows[np.argsort(-np.abs(end_share - start_share)[rows], kind="stable")]
        columns = items, kind, annual_change, q_values, start, end, peak, start_share, end_share, self.counts
        return GrowthEstimates(axis, tested_count, *arrays.select_rows(rows, *columns))

    @cached_property
    def _lifetimes(self) -> TagLifetimes:
        if self.counter.index.scope.subjects is Subjects.WORDS:
            # A word needs no introduction.
            return TagLifetimes(np.ones(self.counts.shape, bool), np.full(len(self.sets), np.nan))
        return TagLifetimes.from_sets(self.counter, self.sets)

    @cached_property
    def _available_exposure(self) -> Array:
        return self.exposure * self._lifetimes.is_available

    def _classify_changes(self) -> Array:
        """Returns each set's `GrowthKind`. A later assignment has priority."""
        axis = self.counter.axis
        direction = np.where(PoissonFit.fit(self.counts, self.exposure, axis.years).coefficient > 0, 1, -1)
        exposure = self._available_exposure
        tests = ArtifactTests(self.counter, self.sets, np.where(exposure > 0, self.counts, 0), exposure, direction)
        kind = np.where(direction > 0, GrowthKind.RISING, GrowthKind.FALLING)
        kind[tests.mask_verbosity_changes()] = GrowthKind.VERBOSITY
        kind[tests.mask_bursts() | (~self.is_steady & _mask_events(self.counts, axis))] = GrowthKind.BURST
        is_only_a_step = (exposure != self.exposure).any(axis=1) & (kind > GrowthKind.FALLING)
        kind[is_only_a_step] = np.where(direction > 0, GrowthKind.INTRODUCED, GrowthKind.RETIRED)[is_only_a_step]
        kind[tests.mask_floods() & ~is_only_a_step] = GrowthKind.FLOOD
        kind[find_set_seasons(self.counter, self.sets) != NO_SEASON] = GrowthKind.SEASONAL
        return kind


def _mask_events(counts: Array, axis: TimeAxis) -> Array:
    is_in_half_year = (axis.years >= axis.years[:, None]) & (axis.years < axis.years[:, None] + 0.45)
    return (counts @ is_in_half_year.T).max(axis=1, initial=0) > _MAX_HALF_YEAR_FRACTION * counts.sum(axis=1)
