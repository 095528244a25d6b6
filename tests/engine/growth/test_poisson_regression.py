"""The batched quasi-Poisson regression against a general-purpose optimizer."""

import numpy as np
import pytest
from scipy import optimize, special

from isid_tui.engine.numeric.poisson_regression import PoissonFit


def fit_reference(counts, exposure, years, degree):
    """Returns the highest coefficient and the deviance of one series."""
    counts, exposure, years = (values[exposure > 0] for values in (counts, exposure, years))
    design = (years - years.mean())[:, None] ** np.arange(degree + 1)

    def compute_score(coefficients):
        return design.T @ (counts - exposure * np.exp(design @ coefficients))

    initial = [np.log(counts.sum() / exposure.sum()), *[0] * degree]
    coefficients = optimize.root(compute_score, initial, method="lm", tol=1e-12).x
    return coefficients[-1], 2 * special.kl_div(counts, exposure * np.exp(design @ coefficients)).sum()


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_coefficients_and_p_values_match_the_reference(seed, degree):
    random = np.random.default_rng(seed)
    years = 110 + np.sort(random.uniform(0, 6, 20))
    exposure = random.integers(100, 900, (15, 20)) * (random.random((15, 20)) > 0.15)
    rates = 0.02 * np.exp(random.normal(0, 0.2, (15, 1)) * (years - 113) + random.normal(0, 0.3, (15, 20)))
    counts = random.poisson(exposure * rates)
    fit = PoissonFit.fit(counts, exposure, years, degree)
    for row in range(15):
        coefficient, deviance = fit_reference(counts[row], exposure[row], years, degree)
        _, nested_deviance = fit_reference(counts[row], exposure[row], years, degree - 1)
        degrees = np.count_nonzero(exposure[row]) - degree - 1
        statistic = (nested_deviance - deviance) / max(1, deviance / degrees)
        assert fit.coefficient[row] == pytest.approx(coefficient, abs=1e-4)
        assert fit.p_values[row] == pytest.approx(2 * special.stdtr(degrees, -np.sqrt(statistic)), rel=1e-3)


def test_degenerate_series_give_finite_results():
    counts = np.array([[0, 0, 0, 0], [0, 0, 0, 50], [50, 0, 0, 0], [0, 50, 0, 0], [1, 2, 3, 4]])
    exposure = np.array([[100] * 4] * 4 + [[0] * 4])
    for degree in (1, 2):
        fit = PoissonFit.fit(counts, exposure, np.arange(4.0), degree)
        assert np.isfinite([fit.coefficient, fit.p_values]).all()
        assert fit.p_values[[0, 4]].tolist() == [1, 1]
