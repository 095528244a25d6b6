"""Item counts in two consecutive periods, and their deviation from the binomial model of the first period.

The symbols are those of Wetzker et al. and of docs/method.md. 0 marks the earlier period, and 1 the later.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.trends.significance import SignificanceTest

# A smaller relative difference is treated as a rounding error.
_RELATIVE_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class PeriodChange:
    """The input of a trend measure. Its items have posts in the later period, or if `falling` in the earlier.

    `f0`, `f1` and `total` have shape (item_count,). `epsilon` is the pseudocount of the additive smoothing.
    """

    # Each item's count in the two periods, and its sum over all periods up to the later.
    f0: Array
    f1: Array
    total: Array
    # The sum of all counts in each period.
    n0: int
    n1: int
    # The number of items seen so far.
    z: int
    # The count of every item that has posts in each period, for ranks.
    counts0: Array
    counts1: Array
    epsilon: float
    falling: bool
    # The significance test of the same items.
    significance_test: SignificanceTest

    @property
    def trial_count(self) -> float:
        """N, the later period's smoothed sum."""
        return self.n1 + self.epsilon * self.z

    @cached_property
    def p0(self) -> Array:
        """The item's smoothed share of the earlier period."""
        return (self.f0 + self.epsilon) / self._smoothed_previous_sum

    @cached_property
    def variance(self) -> Array:
        """N p0 (1 − p0), with 1 − p0 computed from the counts so that it stays exact near 0."""
        other_counts = self.n0 - self.f0 + self.epsilon * (self.z - 1)
        return self.trial_count * self.p0 * other_counts / self._smoothed_previous_sum

    @cached_property
    def excess(self) -> Array:
        """f1 + ε − N p0, arranged so that integers cancel exactly and an unchanged share is never a rise."""
        integer_term = self.f1 * self.n0 - self.f0 * self.n1
        smoothing_term = self.epsilon * (self.z * (self.f1 - self.f0) + self.n0 - self.n1)
        difference = integer_term + smoothing_term
        is_above_tolerance = np.abs(difference) > _RELATIVE_TOLERANCE * np.abs(integer_term)
        return np.where(is_above_tolerance, difference, 0) / self._smoothed_previous_sum

    @property
    def expected(self) -> Array:
        """The count that the earlier period predicts."""
        return np.maximum(self.f1 - self.excess, 0)

    @cached_property
    def z_scores(self) -> Array:
        """The excess in standard deviations."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.where(self.variance > 0, self.excess / np.sqrt(self.variance), 0)

    @property
    def has_share_moved(self) -> Array:
        """Whether the item's share moved in the direction given by `falling`."""
        return self.excess < 0 if self.falling else self.excess > 0

    @property
    def is_counted(self) -> Array:
        """Whether the item's count is positive. It is 0 if none of its posts has a new user or URL."""
        return (self.f0 if self.falling else self.f1) > 0

    @property
    def _smoothed_previous_sum(self) -> float:
        return self.n0 + self.epsilon * self.z
