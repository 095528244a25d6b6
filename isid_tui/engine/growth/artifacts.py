"""Tests that tell a change in interest from a burst, one user's flood, or posts gaining tags in general."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.growth.counting import SeriesCounter
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.poisson_regression import PoissonFit, fit_constant_rate

# The level of each check. The change is already significant, so these need no multiple-testing correction.
_CHECK_LEVEL = 0.05
# A user dominates an item with this fraction of its posts, if that is this multiple of their fraction of all posts.
_MIN_DOMINANT_FRACTION = 0.2
_MIN_DOMINANT_LIFT = 2
# If the tags per post change by this factor over the history, a change must hold for all assignments at this level.
_MIN_VERBOSITY_RATIO = 1.3
_VERBOSITY_LEVEL = 0.01


@dataclass(frozen=True, eq=False)
class ArtifactTests:
    """Significant series, to be checked. Each method returns a mask of shape (series_count,).

    `counts` and `exposure` have shape (series_count, period_count). `exposure` is 0 outside a series' fitted interval.
    `direction` is 1 for a rise and -1 for a decline.
    """

    counter: SeriesCounter
    sets: Ragged
    counts: Array
    exposure: Array
    direction: Array

    def mask_bursts(self) -> Array:
        """The change is not significant without the period that exceeds a constant share the most."""
        means = fit_constant_rate(self.counts, self.exposure)
        residuals = np.where(self.exposure > 0, (self.counts - means) / np.sqrt(np.maximum(means, 1)), -np.inf)
        exposure = self.exposure.copy()
        exposure[np.arange(len(exposure)), residuals.argmax(axis=1)] = 0
        return ~self.mask_confirmed(self.counts, exposure)

    def mask_floods(self) -> Array:
        """The change is not significant without the posts of a user who dominates the item."""
        index = self.counter.index
        if index.totals.users < 2:
            return np.zeros(len(self.sets), bool)
        users, user_counts = self.counter.count_top_user_posts(self.sets)
        user_counts = np.where(self.exposure > 0, user_counts, 0)
        item_fractions = user_counts.sum(axis=1) / np.maximum(1, self.counts.sum(axis=1))
        candidates = np.flatnonzero(item_fractions >= _MIN_DOMINANT_FRACTION)
        user_exposure = np.zeros(self.exposure.shape)
        user_exposure[candidates] = self.counter.count_user_posts(users[candidates])
        other_exposure = np.maximum(0, self.exposure - user_exposure)
        other_counts = self.counts - user_counts
        # Fractions are of the posts on other subjects, so that the flood itself does not hide its user.
        other_subjects = np.maximum(1, self.exposure.sum(axis=1) - self.counts.sum(axis=1))
        general_fractions = 1 - (other_exposure.sum(axis=1) - other_counts.sum(axis=1)) / other_subjects
        is_dominated = item_fractions >= np.maximum(_MIN_DOMINANT_FRACTION, _MIN_DOMINANT_LIFT * general_fractions)
        return is_dominated & ~self.mask_confirmed(other_counts, other_exposure)

    def mask_verbosity_changes(self) -> Array:
        """Posts have gained or lost tags in general, and the change is not significant among all tag assignments."""
        axis = self.counter.axis
        assignments = self.counter.count_assignments()
        [tags_per_post] = axis.smooth_shares(assignments[None])
        ratios = (tags_per_post[-1] / tags_per_post[0]) ** self.direction
        is_confirmed = self.mask_confirmed(self.counts, np.where(self.exposure > 0, assignments, 0), _VERBOSITY_LEVEL)
        return (ratios >= _MIN_VERBOSITY_RATIO) & ~is_confirmed

    def mask_confirmed(self, counts: Array, exposure: Array, level: float = _CHECK_LEVEL) -> Array:
        """Whether `counts` of `exposure`, which replace this object's, still change in `direction` at `level`."""
        fit = PoissonFit.fit(counts, exposure, self.counter.axis.years)
        return (fit.p_values <= level) & (np.sign(fit.coefficient) == self.direction)
