"""The measures of a trend. docs/method.md gives their formulas.

To add one, write a function from `PeriodChange` to `TrendScores`, and register it in `MEASURES`. The command line, the
explorer and the comparison of measures all read that registry.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.trends.change import PeriodChange

# The pseudocount added to an item's total, so that an infrequent item cannot score high.
_INTERESTINGNESS_PSEUDOCOUNT = 50


@dataclass(frozen=True, eq=False)
class TrendScores:
    """For each item of a `PeriodChange`: its score, and whether it is listed. Higher scores rank first."""

    score: Array
    is_listed: Array


@dataclass(frozen=True)
class Measure:
    """A trend measure. `summary` is its help text.

    A measure with `uses_history` is based on `SignificanceTest`, so it also scores a period that follows an empty
    one.
    """

    summary: str
    function: Callable[[PeriodChange], TrendScores]
    uses_history: bool = False

    def compute_scores(self, change: PeriodChange) -> TrendScores:
        # The score of an item that is not listed may be undefined.
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            scores = self.function(change)
        return scores if self.uses_history else TrendScores(scores.score, scores.is_listed & change.is_counted)


def _score_gaussian(change: PeriodChange) -> TrendScores:
    score = change.z_scores**2 / 2 + np.log(2 * np.pi * change.variance) / 2
    return TrendScores(score, is_listed=change.has_share_moved)


def _score_binomial(change: PeriodChange) -> TrendScores:
    epsilon = change.epsilon
    # The trial count, minus this item's pseudocount.
    remaining_trials = change.n1 + epsilon * (change.z - 1)
    log_binomial_coefficient = (
        math.lgamma(change.trial_count + 1)
        - _compute_log_factorial(epsilon, change.f1)
        - _compute_log_factorial(remaining_trials, -change.f1)
    )
    log_successes = (change.f1 + epsilon) * np.log(change.p0)
    log_failures = (remaining_trials - change.f1) * np.log1p(-change.p0)
    return TrendScores(-(log_binomial_coefficient + log_successes + log_failures), is_listed=change.has_share_moved)


def _score_interestingness(change: PeriodChange) -> TrendScores:
    smoothed_total = _INTERESTINGNESS_PSEUDOCOUNT + change.total
    if change.falling:
        return TrendScores(change.f0 / smoothed_total, is_listed=change.f1 < change.f0)
    return TrendScores(change.f1 / smoothed_total, is_listed=change.f1 > 0)


def _score_popularity_change(change: PeriodChange) -> TrendScores:
    periods = [_compute_ranks(change.f0, change.counts0), _compute_ranks(change.f1, change.counts1)]
    if change.falling:
        periods.reverse()
    (r0, m0), (r1, m1) = periods
    score = (r0 / m0 - r1 / m1) * np.log10(m1 / r1)
    return TrendScores(score, is_listed=score > 0)


def _score_surprise(change: PeriodChange) -> TrendScores:
    return TrendScores(
        change.significance_test.neg_log10_p_values, is_listed=change.significance_test.neg_log10_p_values > 0
    )


MEASURES = {
    "gaussian": Measure("the count's improbability, by the normal approximation", _score_gaussian),
    "binomial": Measure("the count's improbability, by the exact binomial distribution", _score_binomial),
    "interestingness": Measure("the count divided by the item's smoothed cumulative total", _score_interestingness),
    "popularity-change": Measure("the change in rank", _score_popularity_change),
    "surprise": Measure("-log10 of the count's p-value, given the item's history", _score_surprise, uses_history=True),
}


def _compute_log_factorial(base: float, counts: Array) -> Array:
    """ln (base + count)! for each count. NumPy has no such function, but few counts are distinct."""
    distinct, inverse_indices = np.unique(counts, return_inverse=True)
    values = [math.lgamma(base + 1 + count) for count in distinct.tolist()]
    return np.array(values)[inverse_indices]


def _compute_ranks(counts: Array, all_counts: Array) -> tuple[Array, int]:
    """Returns the competition rank of each of `counts` among `all_counts`, and the last rank.

    Ties share the best rank. An item with a count of 0 has the last rank.
    """
    all_counts = all_counts[all_counts > 0]
    last_rank = len(all_counts)
    count_histogram = np.bincount(all_counts, minlength=counts.max(initial=0) + 1)
    items_above = last_rank - np.cumsum(count_histogram)
    return np.where(counts > 0, items_above[counts] + 1, last_rank), last_rank
