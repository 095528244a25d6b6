"""Significance test for trends: a one-sided negative binomial test with false discovery rate (FDR) control.

Users see the q-value as the `chance` column, and q_value <= FDR_THRESHOLD as `real`. See docs/method.md.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.negative_binomial import NegativeBinomial
from isid_tui.model.settings import TrendOf

# A change is significant if its q-value is at most this false discovery rate.
FDR_THRESHOLD = 0.1
# An item whose p-value reaches this cutoff gets a q-value of 1, for any number of hypotheses.
_P_VALUE_CUTOFF = 0.05
# The count assumed for an item with no history. Most words and URLs are less frequent than any tag.
PSEUDOCOUNTS = frozendict({TrendOf.TAGS: 0.5, TrendOf.TOPICS: 0.5, TrendOf.URLS: 0.2, TrendOf.WORDS: 0.2})


def compute_q_values(expected_false_positives: Array) -> Array:
    """Returns q-values by the step-up procedure of Benjamini and Hochberg (1995).

    Args:
        expected_false_positives: shape (n,), ascending. Each p-value times the number of hypotheses.
    """
    ratios = np.minimum(expected_false_positives / np.arange(1, len(expected_false_positives) + 1), 1)
    return np.minimum.accumulate(ratios[::-1])[::-1]


@dataclass(frozen=True, eq=False)
class SignificanceTest:
    """Tests each item's capped count (see `PerUserCap`) in one period against the item's history.

    All arrays have shape (item_count,). `actual` is the observed capped count. `min_count` is the smallest count
    that can be significant; if `falling`, it applies to `baseline`.
    """

    actual: Array
    # Each item's capped counts in previous periods, summed with exponential decay.
    decayed_counts: Array
    # `actual` and `decayed_counts`, summed over all items.
    actual_sum: int
    decayed_sum: float
    # The number of items seen so far. Each is one hypothesis in the multiple-testing correction.
    hypothesis_count: int
    # Added to `decayed_counts`, or subtracted if `falling`, which makes the test conservative.
    pseudocount: float
    min_count: int
    falling: bool

    @cached_property
    def baseline(self) -> Array:
        """The count expected from each item's history, without the pseudocount."""
        return self.decayed_counts * self._scale

    @cached_property
    def neg_log10_p_values(self) -> Array:
        """−log10 of each one-sided p-value. It is 0 for a count that the pseudocount explains."""
        return self._compute_neg_log10_p_values(self._candidate_indices)

    @cached_property
    def q_values(self) -> Array:
        """Each item's q-value: the expected fraction of false positives among items at least as significant."""
        candidates = self._candidate_indices
        has_min_count = (self.baseline if self.falling else self.actual)[candidates] >= self.min_count
        candidates = candidates[has_min_count]
        # The PMF is a cheap lower bound on the tail, so the tail is computed only where the PMF is below the cutoff.
        is_below_cutoff = self._null_distribution.select_rows(candidates).logpmf(self.actual[candidates]) < np.log(
            _P_VALUE_CUTOFF
        )
        p_values = 10.0 ** -self._compute_neg_log10_p_values(candidates[is_below_cutoff])

        order = np.flatnonzero(p_values < _P_VALUE_CUTOFF)
        order = order[arrays.stable_argsort(p_values[order])]
        q_values = np.ones(len(self.actual))
        q_values[order] = compute_q_values(p_values[order] * self.hypothesis_count)
        return q_values

    @property
    def _scale(self) -> float:
        return self.actual_sum / self.decayed_sum if self.decayed_sum else 0.0

    @cached_property
    def _null_distribution(self) -> NegativeBinomial:
        prior_count = self.decayed_counts - self.pseudocount if self.falling else self.decayed_counts + self.pseudocount
        return NegativeBinomial(prior_count * self._scale, prior_count)

    @cached_property
    def _candidate_indices(self) -> Array:
        """The items whose count deviates from the null mean in the tested direction."""
        mean = self._null_distribution.mean
        is_in_tail = self.actual < mean if self.falling else self.actual > mean
        return np.flatnonzero(is_in_tail & (mean > 0))

    def _compute_neg_log10_p_values(self, indices: Array) -> Array:
        distribution = self._null_distribution.select_rows(indices)
        log_tail = distribution.log_lower_tail if self.falling else distribution.log_upper_tail
        neg_log10_p_values = np.zeros(len(self.actual))
        neg_log10_p_values[indices] = -log_tail(self.actual[indices].astype(float)) / np.log(10)
        return neg_log10_p_values
