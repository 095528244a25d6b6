"""The scores (votes or points) of posts and URLs, read from the library on first use. NaN means no score."""

import numpy as np

from isid_tui.engine.index.posts import Posts
from isid_tui.engine.numeric.arrays import Array
from isid_tui.library.queries import Connection
from isid_tui.library.queries.bookmarks import read_bookmark_scores


def build_post_scores(connection: Connection, posts: Posts) -> Array:
    """Returns the score of each post. A post that was saved several times has the maximum of its scores."""
    user, raw_url, scores = read_bookmark_scores(connection)
    return compute_max_scores(posts.find_by_bookmarks(user, raw_url), scores, len(posts))


def compute_max_scores(group_ids: Array, scores: Array, group_count: int) -> Array:
    """Returns the maximum of `scores` for each id in the parallel array `group_ids`. Shape (group_count,)."""
    max_scores = np.full(group_count, np.nan)
    np.fmax.at(max_scores, group_ids, scores)
    return max_scores


def make_score_sort_keys(scores: Array) -> Array:
    """Returns ascending sort keys in which a missing score is below every negative one."""
    return np.where(np.isnan(scores), -np.inf, scores)
