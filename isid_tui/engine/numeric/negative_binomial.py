"""The negative binomial (gamma-Poisson) distribution of a count whose mean is estimated from other counts.

`scipy.stats` is not used: importing it exceeds the time budget of a whole command, and its probabilities underflow to
zero for the strongest trends. All probabilities here are natural logarithms.
"""

import math
from dataclasses import dataclass

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.columns import Columns

# The squared coefficient of variation of a stationary item's rate. Without this overdispersion, any small change in a
# very frequent item would be significant.
_OVERDISPERSION = 0.03
_RELATIVE_TOLERANCE = 1e-10
_MAX_TERMS = 500
_STIRLING_SHIFT = 6


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Columns):
    """One distribution per item. Both arrays, and each `count` argument, have shape (item_count,).

    `prior_count` is the count from which `mean` was estimated, including any pseudocount. The shape parameter is 1 /
    (1 / prior_count + _OVERDISPERSION).
    """

    mean: Array
    prior_count: Array

    def logpmf(self, count: Array) -> Array:
        """ln P(X = count). It is cheap to compute, and a lower bound on both tails."""
        shape, odds = self._compute_parameters()
        log_coefficient = (
            _compute_log_gamma(count + shape) - _compute_log_gamma(shape) - _compute_log_gamma(count + 1.0)
        )
        return log_coefficient + count * np.log(odds) - (count + shape) * np.log1p(odds)

    def log_upper_tail(self, count: Array) -> Array:
        """ln P(X ≥ count), for counts above the mean."""
        shape, odds = self._compute_parameters()
        return self.logpmf(count) + np.log(_evaluate_beta_fraction(count, shape, odds / (1 + odds)))

    def log_lower_tail(self, count: Array) -> Array:
        """ln P(X ≤ count), for counts below the mean."""
        shape, odds = self._compute_parameters()
        factor = (count + shape) / shape * odds / (1 + odds)
        return self.logpmf(count) + np.log(factor * _evaluate_beta_fraction(shape, count + 1.0, 1 / (1 + odds)))

    def _compute_parameters(self) -> tuple[Array, Array]:
        shape = 1 / (1 / self.prior_count + _OVERDISPERSION)
        return shape, self.mean / shape


def _compute_log_gamma(x: Array) -> Array:
    """ln Γ(x) by Stirling's series, which is accurate to ten digits after x is increased by `_STIRLING_SHIFT`."""
    shift_product = np.ones(len(x))
    for _ in range(_STIRLING_SHIFT):
        shift_product = shift_product * x
        x = x + 1
    square = x * x
    series = (1 / 12 - (1 / 360 - (1 / 1260 - 1 / 1680 / square) / square) / square) / x
    return (x - 0.5) * np.log(x) - x + math.log(2 * math.pi) / 2 + series - np.log(shift_product)


def _evaluate_beta_fraction(a: Array, b: Array, x: Array) -> Array:
    """The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method."""
    result = np.ones(len(a))
    pending = np.arange(len(a))
    numerators = np.ones(len(a))
    denominators = 1 / (1 - (a + b) * x / (a + 1))
    value = denominators
    for term in range(1, _MAX_TERMS):
        even = term * (b - term) * x / ((a + 2 * term - 1) * (a + 2 * term))
        odd = -(a + term) * (a + b + term) * x / ((a + 2 * term) * (a + 2 * term + 1))
        previous_value = value
        for coefficient in (even, odd):
            denominators = 1 / (1 + coefficient * denominators)
            numerators = 1 + coefficient / numerators
            value = value * numerators * denominators
        result[pending] = value
        is_unconverged = np.abs(value - previous_value) > _RELATIVE_TOLERANCE * previous_value
        if not is_unconverged.any():
            break
        pending, a, b, x = arrays.select_rows(is_unconverged, pending, a, b, x)
        value, numerators, denominators = arrays.select_rows(is_unconverged, value, numerators, denominators)
    return result
