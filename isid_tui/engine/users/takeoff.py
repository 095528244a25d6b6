"""Finds the day on which a topic took off, so that earlier outlier posts do not make their users its earliest."""

import numpy as np

from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import UNDATED

_MAX_OUTLIER_FRACTION = 0.2
_MAX_RATE_RATIO = 0.15
_MIN_LOG_LIKELIHOOD_RATIO = 5
# Within this many days of the takeoff, the first post is part of it.
_MIN_OUTLIER_DAYS = 60


def find_takeoff_day(selection: Selection) -> int | None:
    """Returns the maximum-likelihood day of a step up in the share of `selection` in all posts.

    Returns None if there is no such step after the first post of `selection`.
    """
    days, counts = arrays.count_unique(selection.days[selection.days != UNDATED])
    if len(days) < 2:
        return None
    # Each later day is a candidate. The exposure is the number of all posts, counted from the topic's first day.
    cumulative_exposure = arrays.compute_offsets(selection.index.posts_by_day[days[0] : days[-1] + 1])
    exposure_before = np.maximum(cumulative_exposure[days[1:] - days[0]], 1)
    exposure_after = np.maximum(cumulative_exposure[-1] - exposure_before, 1)
    before = np.cumsum(counts)[:-1]
    after = counts.sum() - before
    rate_before = before / exposure_before
    rate_after = after / exposure_after
    rate = counts.sum() / (exposure_before + exposure_after)
    log_ratio = before * np.log(rate_before / rate) + after * np.log(rate_after / rate)
    is_candidate = (
        (before <= _MAX_OUTLIER_FRACTION * counts.sum())
        & (rate_before <= _MAX_RATE_RATIO * rate_after)
        & (log_ratio >= _MIN_LOG_LIKELIHOOD_RATIO)
        & (days[1:] - days[0] >= _MIN_OUTLIER_DAYS)
    )
    if not is_candidate.any():
        return None
    return int(days[1:][np.argmax(log_ratio * is_candidate)])
