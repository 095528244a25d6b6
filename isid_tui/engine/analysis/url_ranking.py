"""The scores of URLs, and whether they or the save counts rank the URLs of a collection."""

import numpy as np

from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.index.scores import compute_max_scores, make_score_sort_keys
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.view import View

# With at least this many URLs per post, a URL's second post is a repost and not evidence of popularity.
_MIN_URLS_PER_POST = 0.9
_MIN_SCORED_POST_FRACTION = 0.5


def has_scores(view: View) -> bool:
    """Whether any post in scope has a score, ignoring the date range. A public view ignores private posts."""
    return view.get_posts().has_scores and _count_scored_posts(view.without_date_range()) > 0


@memoized
def is_ranked_by_score(view: View) -> bool:
    """Whether the score has priority over the save count: most posts are scored, and nearly every URL has one post."""
    view = view.without_date_range()
    url_post_counts = view.get_post_filter().url_post_counts
    post_count = int(url_post_counts.sum())
    return (
        _count_scored_posts(view) >= _MIN_SCORED_POST_FRACTION * post_count
        and int(np.count_nonzero(url_post_counts)) >= _MIN_URLS_PER_POST * post_count
    )


@memoized
def get_url_scores(view: View) -> Array:
    """Returns the maximum score of each URL's posts in scope. Shape (url_count,)."""

    def compute() -> Array:
        posts = view.get_posts()
        included = view.get_post_filter().included_mask
        return compute_max_scores(posts.url[included], view.get_post_scores()[included], len(posts.raw_urls))

    return view.get_post_filter_cache().get_or_compute_array("url-scores", compute)


def compute_selection_scores(view: View, selection: Selection) -> Array | None:
    """Returns the maximum score in `selection` of each of `selection.urls`, or None if `view` has no scores."""
    if not has_scores(view):
        return None
    url_ids = selection.urls.ids
    url_indices = np.searchsorted(url_ids, view.get_posts().url[selection.posts])
    return compute_max_scores(url_indices, view.get_post_scores()[selection.posts], len(url_ids))


def rank_urls(view: View, save_counts: Array, scores: Array | None, tie_breakers: Array) -> Array:
    """Returns the indices that sort URLs by descending save count and score, then by descending `tie_breakers`."""
    keys = [-save_counts]
    if scores is not None:
        score_keys = -make_score_sort_keys(scores)
        keys = [-save_counts, score_keys] if is_ranked_by_score(view) else [score_keys, -save_counts]
    return np.lexsort([-tie_breakers, *keys])


@memoized
def _count_scored_posts(view: View) -> int:
    return int(np.count_nonzero(view.get_post_filter().included_mask & ~np.isnan(view.get_post_scores())))
