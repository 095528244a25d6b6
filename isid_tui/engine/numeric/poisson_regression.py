"""Quasi-Poisson regression of many count series on a polynomial in time (McCullagh and Nelder, 1989)."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import special

from isid_tui.engine.numeric.arrays import Array

_MAX_ITERATIONS = 40
_STEP_TOLERANCE = 1e-7
_MAX_STEP = 2.0
# Keeps the coefficients finite for a series whose counts are all at one end of the time axis.
_RIDGE_PENALTY = 1e-4


def compute_deviance(counts: Array, means: Array) -> Array:
    """Returns each row's Poisson deviance. Both arguments have shape (series_count, period_count)."""
    ratios = np.divide(counts, np.maximum(means, 1e-300), out=np.ones(counts.shape), where=counts > 0)
    return 2 * (counts * np.log(ratios) - counts + means).sum(axis=1)


def fit_constant_rate(counts: Array, exposure: Array) -> Array:
    """Returns the means, of the shape of `counts`, if each row has one rate in all its periods."""
    rates = counts.sum(axis=1) / np.maximum(exposure.sum(axis=1), 1e-300)
    return exposure * rates[:, None]


@dataclass(frozen=True, eq=False)
class PoissonFit:
    """The fit of log E[count] = log exposure + a polynomial in time. Arrays have shape (series_count,)."""

    # The coefficient of the highest power, per year to that power.
    coefficient: Array
    deviance: Array
    # The deviance of the polynomial of one degree less.
    nested_deviance: Array
    residual_degrees: Array

    @classmethod
    def fit(cls, counts: Array, exposure: Array, years: Array, degree: int = 1) -> PoissonFit:
        """Fits every series by Newton's method.

        Args:
            counts: shape (series_count, period_count).
            exposure: the same shape, or (period_count,). A period with no exposure is left out of that series.
            years: shape (period_count,), the time of each period in years.
            degree: the degree of the polynomial, from 1.
        """
        exposure = np.broadcast_to(exposure, counts.shape).astype(float)
        counts = np.where(exposure > 0, counts, 0).astype(float)
        half_range = max(float(np.ptp(years)) / 2, 1e-9)
        times = (years - years.min()) / half_range - 1
        deviance = compute_deviance(counts, fit_constant_rate(counts, exposure))
        for power in range(1, degree + 1):
            nested_deviance = deviance
            coefficients, means = _maximize_likelihood(counts, exposure, times[:, None] ** np.arange(1, power + 1))
            deviance = compute_deviance(counts, means)
        residual_degrees = np.count_nonzero(exposure, axis=1) - degree - 1
        return cls(coefficients[:, -1] / half_range**degree, deviance, nested_deviance, residual_degrees)

    @property
    def dispersion(self) -> Array:
        """The variance as a multiple of the mean, estimated from the deviance. It is at least 1."""
        return np.maximum(1, self.deviance / np.maximum(1, self.residual_degrees))

    @property
    def p_values(self) -> Array:
        """The two-sided p-value of `coefficient`, by the quasi-likelihood F test. 1 if there are too few periods."""
        statistic = np.maximum(0, self.nested_deviance - self.deviance) / self.dispersion
        p_values = special.fdtrc(1, np.maximum(1, self.residual_degrees), statistic)
        return np.where(self.residual_degrees > 0, p_values, 1.0)


def _maximize_likelihood(counts: Array, exposure: Array, features: Array) -> tuple[Array, Array]:
    """Returns the coefficients, of shape (series_count, feature_count), and the means, of the shape of `counts`.

    The intercept is profiled out: given its total, a series is multinomial over the periods.
    """
    totals = counts.sum(axis=1, keepdims=True)
    observed_sums = counts @ features
    feature_count = features.shape[1]
    products = (features[:, :, None] * features[:, None, :]).reshape(len(features), -1)
    coefficients = np.zeros(observed_sums.shape)
    active = np.arange(len(counts))
    for _ in range(_MAX_ITERATIONS):
        probabilities = _compute_probabilities(coefficients[active], exposure[active], features)
        mean = probabilities @ features
        covariance = (probabilities @ products).reshape(-1, feature_count, feature_count)
        covariance -= mean[:, :, None] * mean[:, None, :]
        gradient = observed_sums[active] - totals[active] * mean - _RIDGE_PENALTY * coefficients[active]
        hessian = totals[active, :, None] * covariance + _RIDGE_PENALTY * np.eye(feature_count)
        step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        step_size = np.abs(step).max(axis=1, initial=0)
        coefficients[active] += step / np.maximum(1, step_size / _MAX_STEP)[:, None]
        active = active[step_size > _STEP_TOLERANCE]
        if not len(active):
            break
    return coefficients, totals * _compute_probabilities(coefficients, exposure, features)


def _compute_probabilities(coefficients: Array, exposure: Array, features: Array) -> Array:
    weights = exposure * np.exp(coefficients @ features.T)
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
