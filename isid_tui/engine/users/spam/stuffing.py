"""Tag stuffing: most of a user's posts have many popular or repeated tags that no other user gives those URLs."""

from collections.abc import Iterator

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.users.spam.findings import SpamFinding, mask_confirmed_assignments
from isid_tui.engine.view import View

_MIN_POST_COUNT = 5
# On a stuffed post, the suspect tags reach this count, this multiple of a typical post's, and this fraction of all.
_MIN_TAG_COUNT = 8
_MIN_TAG_COUNT_RATIO = 3
_MIN_SUSPECT_FRACTION = 0.5
_POPULAR_TAG_COUNT = 200
# A tag is repeated if it is on this fraction of the user's heavily tagged posts.
_REPEATED_TAG_SHARE = 0.5
_MAX_CONFIRMED_FRACTION = 0.4


def detect_stuffing(view: View, housekeeping_tags: tuple[int, ...]) -> Iterator[SpamFinding]:
    """`view` must index tags. `housekeeping_tags` are not suspect."""
    index = view.get_index()
    if not index.totals.tagged:
        return
    user = index.posts.user
    tag_counts = index.postings.by_post.sizes
    tagged_counts = arrays.count_ids(len(index.posts.users), user, tag_counts > 0)
    has_tags = tagged_counts > 0
    # The median of the users' means, which one prolific user cannot move.
    median_count = float(np.median(np.bincount(user, tag_counts, len(has_tags))[has_tags] / tagged_counts[has_tags]))
    min_tag_count = max(_MIN_TAG_COUNT, _MIN_TAG_COUNT_RATIO * median_count)
    is_heavy = tag_counts >= min_tag_count
    heavy_counts = arrays.count_ids(len(has_tags), user, is_heavy)
    min_post_counts = np.maximum(_MIN_POST_COUNT, index.user_post_counts / 2)
    for candidate in np.flatnonzero(heavy_counts >= min_post_counts).tolist():
        posts = index.posts.find_by_user(candidate)
        posts = posts[is_heavy[posts]]
        suspect_counts = _count_suspect_tags(view, posts, housekeeping_tags)
        posts = posts[suspect_counts >= np.maximum(min_tag_count, _MIN_SUSPECT_FRACTION * tag_counts[posts])]
        if len(posts) >= min_post_counts[candidate]:
            yield _build_finding(view, candidate, posts, median_count)


def _count_suspect_tags(view: View, posts: Array, housekeeping_tags: tuple[int, ...]) -> Array:
    """Counts the popular or repeated tags of each of one user's `posts` that no other user confirms.

    All counts are 0 if others confirm much of the user's tagging. Rare and varied tags are thorough description.
    """
    post_index, tag = view.get_index().get_visible_tags(posts)
    is_confirmed = mask_confirmed_assignments(view, posts[post_index], tag)
    if is_confirmed.sum() >= _MAX_CONFIRMED_FRACTION * len(tag):
        return np.zeros(len(posts), int)
    _, tag_index, repeat_counts = np.unique(tag, return_inverse=True, return_counts=True)
    is_repeated = repeat_counts[tag_index] >= _REPEATED_TAG_SHARE * len(posts)
    is_popular = (tag < _POPULAR_TAG_COUNT) & (view.get_index().counts[tag] > repeat_counts[tag_index])
    is_suspect = (is_repeated | is_popular) & ~is_confirmed & ~np.isin(tag, housekeeping_tags)
    return np.bincount(post_index[is_suspect], minlength=len(posts))


def _build_finding(view: View, user: int, posts: Array, median_count: float) -> SpamFinding:
    index = view.get_index()
    mean_count = len(index.get_visible_tags(posts)[1]) / len(posts)
    score = (1 - median_count / mean_count) * len(posts) / (len(posts) + _MIN_POST_COUNT)
    reason = (
        f"{len(posts):,} of {index.user_post_counts[user]:,} links average {mean_count:.0f} tags, "
        f"against {median_count:.1f} for a typical user"
    )
    return SpamFinding(user, score, reason, posts)
