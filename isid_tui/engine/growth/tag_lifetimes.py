"""Finds tags that were introduced or retired, so that a change in tagging is not taken for a change in interest."""

from dataclasses import dataclass

import numpy as np
lazy import pyarrow.compute as pc

from isid_tui.engine.growth.counting import SeriesCounter
from isid_tui.engine.growth.time_axis import TimeAxis
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.poisson_regression import PoissonFit, compute_deviance, fit_constant_rate

# Before its introduction a tag has at most this fraction of its later rate, since old posts may be tagged afterwards.
_MAX_INACTIVE_RATE_RATIO = 0.1
# A step is considered only if the inactive periods would have had this many posts.
_MIN_MISSING_POST_COUNT = 8
# The deviance that a step must save in return for its fitted position, and that any further coefficient must save.
_STEP_PENALTY = 3
_COEFFICIENT_PENALTY = 3
# A steady change of more than tenfold a year, on a log scale, is a step near one end of the history.
_MAX_STEADY_SLOPE = 2.3
# Titles confirm a step if the tag's name changes in them at this level, and by this much a year on a log scale.
_TITLE_LEVEL = 0.01
_MIN_TITLE_SLOPE = 0.1
_MIN_TITLE_COVERAGE = 0.5


@dataclass(frozen=True, eq=False)
class TagLifetimes:
    """When each of some tag sets could have been used."""

    # Shape (set_count, period_count). False before one of the set's tags was introduced, or after it was retired.
    is_available: Array
    # Shape (set_count,). If titles confirm that the step of a set's only tag is a change in interest: the annual
    # change of its name in titles, on a log scale. Otherwise NaN.
    title_slope: Array

    @classmethod
    def from_sets(cls, counter: SeriesCounter, sets: Ragged) -> TagLifetimes:
        tags, tag_indices = np.unique(sets.values, return_inverse=True)
        counts = counter.count_posts(Ragged(np.arange(len(tags) + 1), tags))
        steady_fit = PoissonFit.fit(counts, counter.axis.exposure, counter.axis.years)
        is_step, is_active = _find_steps(counts, counter.axis, steady_fit)

        title_slope = np.full(len(tags), np.nan)
        title_slope[is_step] = _confirm_steps(
            counter, tags[is_step], counts[is_step], is_active[is_step], np.sign(steady_fit.coefficient[is_step])
        )

        is_available = is_active | ~(is_step & np.isnan(title_slope))[:, None]
        starts = sets.offsets[:-1]
        return cls(
            np.logical_and.reduceat(is_available[tag_indices], starts),
            np.where(sets.sizes == 1, title_slope[tag_indices[starts]], np.nan),
        )


def _find_steps(counts: Array, axis: TimeAxis, steady_fit: PoissonFit) -> tuple[Array, Array]:
    """Returns a mask of the series that start or stop abruptly, and a mask of each series' active periods.

    A start or stop is abrupt if a step from or to nearly zero explains `counts`, of shape (series_count,
    period_count), better than a smooth curve does, or if `steady_fit` is implausibly steep.
    """
    exposure = np.broadcast_to(axis.exposure, counts.shape)
    is_active = _mask_after_start(counts, exposure)
    is_active &= _mask_after_start((counts * is_active)[:, ::-1], (exposure * is_active)[:, ::-1])[:, ::-1]
    inactive_counts = counts * ~is_active
    step_deviance = compute_deviance(inactive_counts, fit_constant_rate(inactive_counts, exposure * ~is_active))
    step_deviance += _compute_smooth_deviance(counts, exposure * is_active, axis.years)
    fits_better = step_deviance + _STEP_PENALTY < _compute_smooth_deviance(counts, exposure, axis.years)
    return ~is_active.all(axis=1) & (fits_better | (np.abs(steady_fit.coefficient) > _MAX_STEADY_SLOPE)), is_active


def _compute_smooth_deviance(counts: Array, exposure: Array, years: Array) -> Array:
    """Returns each series' least penalized deviance among a constant share, a steady change and a quadratic."""
    constant = compute_deviance(counts * (exposure > 0), fit_constant_rate(counts * (exposure > 0), exposure))
    quadratic = PoissonFit.fit(counts, exposure, years, degree=2)
    return np.minimum.reduce(
        [constant, quadratic.nested_deviance + _COEFFICIENT_PENALTY, quadratic.deviance + 2 * _COEFFICIENT_PENALTY]
    )


def _mask_after_start(counts: Array, exposure: Array) -> Array:
    """Returns a mask of the periods from each series' maximum-likelihood change point, or of all if it has none."""
    counts_before = np.cumsum(counts, axis=1) - counts
    exposure_before = np.cumsum(exposure, axis=1) - exposure
    counts_after = counts.sum(axis=1, keepdims=True) - counts_before
    rate_before = counts_before / np.maximum(exposure_before, 1)
    rate_after = counts_after / np.maximum(exposure.sum(axis=1, keepdims=True) - exposure_before, 1)
    log_likelihood = counts_before * np.log(rate_before + 1e-300) + counts_after * np.log(rate_after + 1e-300)
    is_eligible = (rate_before <= _MAX_INACTIVE_RATE_RATIO * rate_after) & (
        rate_after * exposure_before >= _MIN_MISSING_POST_COUNT
    )
    start = np.where(is_eligible, log_likelihood, -np.inf).argmax(axis=1)
    return np.arange(counts.shape[1]) >= start[:, None]


def _confirm_steps(counter: SeriesCounter, tags: Array, counts: Array, is_active: Array, direction: Array) -> Array:
    """Returns the slope of each tag's name in titles if that confirms a change in `direction`, and otherwise NaN.

    `counts` and `is_active` have shape (tag_count, period_count).
    """
    axis = counter.axis
    title_counts = _count_title_matches(counter, tags)
    fit = PoissonFit.fit(title_counts, axis.sum_by_period(counter.index.posts_by_day), axis.years)
    # A tag in use for a year or less shows no change of its own, so the titles must account for its posts.
    is_supported = (is_active.sum(axis=1) > axis.window_length) | (
        (title_counts * is_active).sum(axis=1) >= _MIN_TITLE_COVERAGE * counts.sum(axis=1)
    )
    has_changed = (fit.p_values <= _TITLE_LEVEL) & (fit.coefficient * direction >= _MIN_TITLE_SLOPE)
    return np.where(is_supported & has_changed, fit.coefficient, np.nan)


def _count_title_matches(counter: SeriesCounter, tags: Array) -> Array:
    """Counts by period the posts whose title has each tag's name, with any separator and an optional plural s."""
    index = counter.index
    posts = index.posts
    counts = np.zeros((len(tags), len(counter.axis)))
    for row, name in enumerate(index.get_names(tags)):
        words = "".join(character if character.isalnum() else " " for character in name).split()
        # RE2's word boundary applies to ASCII only.
        pattern = r"\b" + r"\W?".join(words) + r"s?\b" if name.isascii() else r"\W?".join(words)
        is_match = pc.match_substring_regex(posts.titles.to_arrow(), pattern, ignore_case=True)
        has_name = np.append(is_match.to_numpy(zero_copy_only=False), False)[posts.title] & index.included_mask
        days = posts.day[has_name]
        counts[row] = counter.axis.count_by_period(np.zeros(len(days), np.int64), days, 1)[0]
    return counts
