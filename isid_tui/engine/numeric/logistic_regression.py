"""L2-regularized logistic regression, which maps a few features to calibrated probabilities."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.numeric.arrays import Array

_MAX_ITERATIONS = 20
_STEP_TOLERANCE = 0.005
# The intercept is also regularized, so that a small sample never gives a probability of 0 or 1.
_INTERCEPT_PENALTY = 0.5


@dataclass(frozen=True, eq=False)
class LogisticRegression:
    weights: Array
    intercept: float

    @classmethod
    def fit(cls, features: Array, labels: Array, penalty: float) -> LogisticRegression:
        """Fits by Newton's method.

        Args:
            features: shape (sample_count, feature_count).
            labels: shape (sample_count,), 0 or 1.
            penalty: the L2 penalty on the weights of the standardized features.
        """
        if not len(features):
            return cls(np.zeros(features.shape[1]), 0.0)
        mean = features.mean(axis=0, dtype=float)
        std = features.std(axis=0, dtype=float) + 0.01
        scaled = np.column_stack([(features - mean) / std, np.ones(len(features))])
        penalties = np.append(np.full(len(mean), penalty), _INTERCEPT_PENALTY)
        weights = np.zeros(len(penalties))
        for _ in range(_MAX_ITERATIONS):
            probabilities = _apply_sigmoid(scaled @ weights)
            gradient = scaled.T @ (labels - probabilities) - penalties * weights
            hessian = (scaled.T * (probabilities * (1 - probabilities))) @ scaled + np.diag(penalties)
            step = np.linalg.solve(hessian, gradient)
            weights += step
            if np.abs(step).max() < _STEP_TOLERANCE:
                break
        unscaled = weights[:-1] / std
        return cls(unscaled, float(weights[-1] - unscaled @ mean))

    def predict_probabilities(self, features: Array) -> Array:
        """Returns P(label = 1) for each row of `features`, which has shape (sample_count, feature_count)."""
        return _apply_sigmoid(features @ self.weights + self.intercept)


def _apply_sigmoid(logits: Array) -> Array:
    return (1 + np.tanh(logits / 2)) / 2
