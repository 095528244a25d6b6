"""Event detection: a scan statistic over runs of one item's occurrences. docs/method.md gives the definition."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, compute_offsets, expand_row_indices, iter_chunks, pack_keys
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.numeric.negative_binomial import NegativeBinomial
from isid_tui.engine.stories.bursts import Bursts, compute_burst_score
from isid_tui.engine.stories.occurrences import PROGRESS_LABEL, REPEAT_WINDOW_DAYS, Occurrences
from isid_tui.runtime.progress import map_in_threads

# At most the repeat window, so that one user contributes to a run only up to the per-user cap.
_MAX_RUN_DAYS = REPEAT_WINDOW_DAYS
# The maximum duration of an event, and the minimum gap between two events of one item.
_MAX_EVENT_DAYS = 56
_MIN_GAP_DAYS = 14
_MIN_RATE_RATIO = 2.5
# A run in this initial fraction of the collection has too little history, so its baseline also uses later data.
_WARMUP_FRACTION = 0.25
_RECENT_DAYS = 180
# An event extends after and before its peak while the rate stays above these fractions of the peak rate.
_TRAILING_RATE_FRACTION = 0.1
_LEADING_RATE_FRACTION = 0.3


def find_events(occurrences: Occurrences, min_score: float) -> Bursts:
    """Returns the events whose score (−log10 of the E-value) is at least `min_score`."""

    def detect_in_chunk(chunk: slice) -> Bursts:
        detector = _EventDetector(occurrences, chunk)
        return detector.detect_events(min_score)

    return Bursts.concatenate(
        list(map_in_threads(detect_in_chunk, iter_chunks(occurrences.by_item.offsets), PROGRESS_LABEL))
    )


@dataclass(frozen=True, eq=False)
class _Runs(Columns):
    """Each run covers the occurrences from index `start` to index `end`, inclusive."""

    start: Array
    end: Array
    score: Array


class _EventDetector:
    """Detects events in one chunk of items. Arrays have one value per occurrence, sorted by item and time."""

    def __init__(self, occurrences: Occurrences, chunk: slice) -> None:
        sizes, entries = occurrences.by_item.locate_slice(chunk)
        time_rank = occurrences.by_item.values[entries]
        self._occurrences = occurrences
        self._first_item = chunk.start
        self._offsets = compute_offsets(sizes)
        self._item = expand_row_indices(sizes)
        self._day = occurrences.post_order.day[time_rank]
        self._clock_start = occurrences.clock_start[time_rank]
        self._clock_end = occurrences.clock_end[time_rank]
        self._keys = pack_keys(self._item, self._day)

    def detect_events(self, min_score: float) -> Bursts:
        runs = self._suppress_non_maxima(self._find_best_runs(min_score))
        start, end = self._extend_runs(runs)
        rate = self._estimate_baseline_rate(runs.start, runs.end).mean
        return Bursts(
            item=self._first_item + self._item[start],
            first_day=self._day[start],
            last_day=self._day[end],
            expected_count=rate * (self._clock_end[end] - self._clock_start[start]),
            score=runs.score,
        )

    def _find_best_runs(self, min_score: float) -> _Runs:
        """Returns the highest-scoring run that starts at each occurrence, if it reaches `min_score`."""
        max_lengths = np.searchsorted(self._keys, self._keys + _MAX_RUN_DAYS) - np.arange(len(self._keys))
        best = np.full(len(max_lengths), -np.inf)
        best_end = np.zeros(len(max_lengths), np.int64)
        starts = np.arange(len(max_lengths))
        for length in _iter_run_lengths(
            self._occurrences.post_order.user_cap.min_significant_count, int(max_lengths.max(initial=0))
        ):
            starts = starts[max_lengths[starts] >= length]
            # Long runs that start close together are nearly the same, so only some are tried.
            start = starts[(starts - self._offsets[self._item[starts]]) % max(1, length // 8) == 0]
            runs = self._score_runs(start, start + length - 1, min_score)
            runs = runs.select_rows(runs.score > best[runs.start])
            best[runs.start] = runs.score
            best_end[runs.start] = runs.end
        start = np.flatnonzero(best >= min_score)
        return _Runs(start, best_end[start], best[start])

    def _score_runs(self, start: Array, end: Array, min_score: float) -> _Runs:
        """Scores the runs that can reach `min_score`. The first occurrence starts the clock and is not counted."""
        elapsed = self._clock_end[end] - self._clock_start[start]
        is_dense = end - start >= _MIN_RATE_RATIO * self._estimate_historical_rate(start, end).mean * elapsed
        start, end, elapsed = arrays.select_rows(is_dense, start, end, elapsed)
        rate = self._estimate_baseline_rate(start, end)
        distribution = replace(rate, mean=rate.mean * elapsed)
        count = (end - start).astype(float)
        may_reach_min_score = compute_burst_score(distribution.logpmf(count), self._occurrences.total) >= min_score
        retained = np.flatnonzero(may_reach_min_score & (count >= _MIN_RATE_RATIO * distribution.mean))
        score = compute_burst_score(
            distribution.select_rows(retained).log_upper_tail(count[retained]), self._occurrences.total
        )
        return _Runs(start[retained], end[retained], score)

    def _estimate_historical_rate(self, start: Array, end: Array) -> NegativeBinomial:
        """Returns the item's occurrences per clock tick before each run."""
        total = self._occurrences.total
        item = self._item[start]
        occurrence_count = start - self._offsets[item]
        elapsed = self._clock_start[start]
        is_early = elapsed < _WARMUP_FRACTION * total
        occurrence_count = occurrence_count + is_early * (self._offsets[item + 1] - end - 1)
        elapsed = elapsed + is_early * (total - self._clock_end[end])
        prior_count = occurrence_count + self._occurrences.pseudocount
        return NegativeBinomial(prior_count / np.maximum(elapsed, 1), prior_count)

    def _estimate_baseline_rate(self, start: Array, end: Array) -> NegativeBinomial:
        """Returns the higher of the historical and the recent rate, so that a lasting rise is not an event."""
        rate = self._estimate_historical_rate(start, end)
        recent_count = start - np.searchsorted(self._keys, self._keys[start] - _RECENT_DAYS)
        elapsed = self._clock_start[start] - self._occurrences.count_before(self._day[start] - _RECENT_DAYS)
        # A single occurrence does not define a rate.
        return replace(rate, mean=np.maximum(rate.mean, (recent_count - 1) / np.maximum(elapsed, 1)))

    def _suppress_non_maxima(self, runs: _Runs) -> _Runs:
        """Non-maximum suppression: repeatedly selects each item's best run and drops the runs near it."""
        runs = runs.select_rows(np.lexsort((-runs.score, self._item[runs.start])))
        is_selected = np.zeros(len(runs.start), bool)
        remaining = np.arange(len(runs.start))
        while len(remaining):
            is_best = arrays.mask_run_starts(self._item[runs.start[remaining]])
            is_selected[remaining[is_best]] = True
            best = remaining[is_best][np.cumsum(is_best) - 1]
            is_before = self._day[runs.end[remaining]] < self._day[runs.start[best]] - _MIN_GAP_DAYS
            is_after = self._day[runs.start[remaining]] > self._day[runs.start[best]] + _MAX_EVENT_DAYS
            remaining = remaining[is_before | is_after]
        return runs.select_rows(is_selected)

    def _extend_runs(self, runs: _Runs) -> tuple[Array, Array]:
        """Extends each run, which is only the event's peak, in both directions. Returns start and end indices."""
        peak_rates = (runs.end - runs.start) / (self._clock_end[runs.end] - self._clock_start[runs.start])
        baseline_rates = self._estimate_baseline_rate(runs.start, runs.end).mean
        earliest = np.searchsorted(self._keys, self._keys[runs.start] - _MIN_GAP_DAYS // 2)
        latest = np.searchsorted(self._keys, self._keys[runs.start] + _MAX_EVENT_DAYS)
        starts = runs.start.copy()
        ends = runs.end.copy()
        for run_index, (start, end, peak_rate, baseline_rate) in enumerate(
            zip(runs.start, runs.end, peak_rates, baseline_rates, strict=True)
        ):
            before = self._clock_start[start] - self._clock_start[earliest[run_index] : start][::-1]
            after = self._clock_end[end + 1 : latest[run_index]] - self._clock_end[end]
            starts[run_index] -= _count_extension(
                before, max(_LEADING_RATE_FRACTION * peak_rate, _MIN_RATE_RATIO * baseline_rate)
            )
            ends[run_index] += _count_extension(
                after, max(_TRAILING_RATE_FRACTION * peak_rate, _MIN_RATE_RATIO * baseline_rate)
            )
        return starts, ends


def _iter_run_lengths(min_length: int, max_length: int) -> Iterator[int]:
    length = min_length
    while length <= max_length:
        yield length
        length = math.ceil(length * 1.15)


def _count_extension(distances: Array, rate: float) -> int:
    """Returns the k that maximizes k − rate * distances[k − 1], or 0. `distances` ascend, in clock ticks."""
    excess = np.arange(1, len(distances) + 1) - rate * distances
    return int(np.argmax(np.append(0, excess)))
