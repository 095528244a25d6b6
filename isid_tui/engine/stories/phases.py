"""Phase detection: months or years in which an item was far more frequent than otherwise. See docs/method.md."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.numeric import arrays, calendar
from isid_tui.engine.numeric.arrays import Array, compute_offsets, expand_row_indices, iter_chunks, pack_keys
from isid_tui.engine.numeric.negative_binomial import NegativeBinomial
from isid_tui.engine.stories.bursts import Bursts, compute_burst_score
from isid_tui.engine.stories.gaps import mask_gap_months
from isid_tui.engine.stories.occurrences import PROGRESS_LABEL, Occurrences
from isid_tui.model.settings import Unit
from isid_tui.runtime.progress import map_in_threads

_MIN_OCCURRENCES = 6
_MIN_MONTHS = 4
_MIN_RATE_RATIO = 3
# Applies to an interval that covers most of the collection: the item must be nearly absent outside it.
_MIN_RATE_RATIO_IF_MAJORITY = 10
# An item may have a second phase, after a gap of some months.
_MAX_PHASES_PER_ITEM = 2
_MIN_GAP_MONTHS = 9
_REFINEMENTS = 3
# The gain of a month that no phase may contain.
_EXCLUDED_GAIN = -1e9


@dataclass(frozen=True, eq=False)
class _ActiveMonths:
    """The months with any occurrence, and the first month of each gap. Each day has an index into them."""

    occurrence_counts: Array
    is_gap: Array
    index_by_day: Array

    @classmethod
    def from_occurrences(cls, occurrences: Occurrences) -> _ActiveMonths:
        span = occurrences.post_order.span
        month = calendar.get_period_by_day(Unit.MONTH)[span.first : span.last + 1]
        month = month - month[0]
        occurrence_counts = np.bincount(month, np.diff(occurrences.clock_by_day))
        is_gap = mask_gap_months(occurrence_counts)
        is_active = (occurrence_counts > 0) | (is_gap & arrays.mask_run_starts(is_gap))
        return cls(occurrence_counts[is_active], is_gap[is_active], (np.cumsum(is_active) - 1)[month])


def find_phases(occurrences: Occurrences, min_score: float) -> Bursts:
    """Returns the phases whose score (−log10 of the E-value) is at least `min_score`."""
    months = _ActiveMonths.from_occurrences(occurrences)
    sizes = occurrences.by_item.sizes
    items = np.flatnonzero(sizes >= max(_MIN_OCCURRENCES, occurrences.post_order.user_cap.min_significant_count))
    if len(months.occurrence_counts) <= _MIN_MONTHS:
        return Bursts.concatenate([])
    # Intervals that differ by a month at either end are nearly the same hypothesis.
    hypothesis_count = len(items) * len(months.occurrence_counts) ** 2 // 8

    def detect_in_chunk(chunk: slice) -> Bursts:
        detector = _PhaseDetector(occurrences, months, items[chunk], hypothesis_count)
        return Bursts.concatenate([detector.detect_next_phases(min_score) for _ in range(_MAX_PHASES_PER_ITEM)])

    cost_offsets = compute_offsets(sizes[items] + len(months.occurrence_counts))
    return Bursts.concatenate(list(map_in_threads(detect_in_chunk, iter_chunks(cost_offsets), PROGRESS_LABEL)))


class _PhaseDetector:
    """Detects phases in one chunk of items. Its matrices have shape (item_count, month_count)."""

    def __init__(self, occurrences: Occurrences, months: _ActiveMonths, items: Array, hypothesis_count: int) -> None:
        self._occurrences = occurrences
        self._items = items
        self._hypothesis_count = hypothesis_count
        time_ranks = occurrences.by_item.take(items)
        self._days = occurrences.post_order.day[time_ranks.values]
        row = expand_row_indices(time_ranks.sizes)
        month = months.index_by_day[self._days - occurrences.post_order.span.first]
        self._keys = pack_keys(row, month)
        shape = len(items), len(months.occurrence_counts)
        self._counts = np.bincount(row * shape[1] + month, minlength=shape[0] * shape[1]).reshape(shape)
        self._clock = np.broadcast_to(months.occurrence_counts, shape)
        # The months that are not in a gap, and not yet in or near a phase.
        self._is_available = np.tile(~months.is_gap, (len(items), 1))
        self._rows = np.arange(len(items))

    def detect_next_phases(self, min_score: float) -> Bursts:
        """Returns each item's best phase in the available months. Only items with one are searched again."""
        counts = self._counts[self._rows]
        is_available = self._is_available[self._rows]
        clock = self._clock[self._rows]
        is_inside = _fit_phase_interval(counts, clock, is_available, self._occurrences.pseudocount)
        is_outside = is_available & ~is_inside
        inside = counts * is_inside
        prior_count = (counts * is_outside).sum(axis=1) + self._occurrences.pseudocount
        scale = (clock * is_inside).sum(axis=1) / np.maximum((clock * is_outside).sum(axis=1), 1)
        expected_count = prior_count * scale

        # A single high month is an event, so the highest count is winsorized to the second highest.
        second_highest, highest = np.sort(inside, axis=1)[:, -2:].T
        winsorized_count = inside.sum(axis=1) - highest + second_highest
        is_long = np.count_nonzero(inside, axis=1) >= _MIN_MONTHS
        matches = np.flatnonzero(
            is_long
            & (winsorized_count >= np.where(scale > 1, _MIN_RATE_RATIO_IF_MAJORITY, _MIN_RATE_RATIO) * expected_count)
        )
        distribution = NegativeBinomial(expected_count, prior_count).select_rows(matches)
        score = compute_burst_score(
            distribution.log_upper_tail(winsorized_count[matches].astype(float)), self._hypothesis_count
        )
        matches, score = arrays.select_rows(score >= min_score, matches, score)

        rows = self._rows = self._rows[matches]
        first_month = is_inside[matches].argmax(axis=1)
        stop_month = first_month + is_inside[matches].sum(axis=1)
        month = np.arange(counts.shape[1])
        is_before = month < first_month[:, None] - _MIN_GAP_MONTHS
        is_after = month >= stop_month[:, None] + _MIN_GAP_MONTHS
        self._is_available[rows] &= is_before | is_after
        start = np.searchsorted(self._keys, pack_keys(rows, first_month))
        stop = np.searchsorted(self._keys, pack_keys(rows, stop_month))
        return Bursts(self._items[rows], self._days[start], self._days[stop - 1], expected_count[matches], score)


def _fit_phase_interval(counts: Array, clock: Array, is_available: Array, pseudocount: float) -> Array:
    """Returns a mask of each row's most likely interval, under one Poisson rate inside it and another outside.

    Starts from the interval with the largest excess over the row's mean rate, then alternates between fitting the
    rates and the interval. All arrays have shape (item_count, month_count).
    """

    def estimate_rate(months: Array) -> Array:
        occurrence_counts = (counts * months).sum(axis=1, keepdims=True) + pseudocount
        return occurrence_counts / np.maximum((clock * months).sum(axis=1, keepdims=True), 1)

    is_inside = arrays.mask_max_subarrays(
        np.where(is_available, counts - estimate_rate(is_available) * clock, _EXCLUDED_GAIN)
    )
    for _ in range(_REFINEMENTS):
        outside_rate = estimate_rate(is_available & ~is_inside)
        inside_rate = np.maximum(estimate_rate(is_inside), 1.01 * outside_rate)
        is_inside = arrays.mask_max_subarrays(
            np.where(
                is_available,
                counts * np.log(inside_rate / outside_rate) - (inside_rate - outside_rate) * clock,
                _EXCLUDED_GAIN,
            )
        )
    return is_inside
