"""Each URL's prior: the factor of its recommendation score that is the same for every query."""

import numpy as np

from isid_tui.engine.analysis import url_ranking
from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.view import View

_USER_COUNT_EXPONENT = 0.17
_SCORE_EXPONENT = 0.03
_RECENCY_WEIGHT = 0.2


def compute_priors(view: View) -> Array:
    """Returns float32 values, shape (url_count,): 1 for the best URL, and 0 for a URL without a post in scope."""
    priors = view.get_post_filter().url_post_counts ** _USER_COUNT_EXPONENT
    priors *= 1 + _RECENCY_WEIGHT * _compute_recency(view)
    if url_ranking.has_scores(view):
        priors *= (1 + np.nan_to_num(url_ranking.get_url_scores(view)).clip(0)) ** _SCORE_EXPONENT
    return (priors / priors.max(initial=1)).astype(np.float32)


def _compute_recency(view: View) -> Array:
    """Returns the fraction of posts that are dated no later than each URL's last post, or 0 if it is undated."""
    posts = view.get_posts()
    post_filter = view.get_post_filter()
    is_dated = post_filter.included_mask & (posts.day != UNDATED)
    last_days = np.zeros(len(posts.raw_urls), np.int32)
    np.maximum.at(last_days, posts.url[is_dated], posts.day[is_dated])
    cumulative_counts = np.cumsum(post_filter.daily_post_counts[:UNDATED])
    return cumulative_counts[last_days] / max(1, cumulative_counts[-1])
