"""The posts in scope and the counts derived from them. Tag merges and tag edits do not affect these."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.index.targets import find_dropped_posts
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import UNDATED, Array, count_ids
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.model.decisions import Decision, Mute


@dataclass(frozen=True, eq=False)
class PostFilter(CacheEntry):
    # Whether each post is in scope.
    included_mask: Array
    # The number of posts in scope per URL, per user and per day. The last day is UNDATED.
    url_post_counts: Array
    user_post_counts: Array
    daily_post_counts: Array
    # The raw URL displayed for each canonical URL, or -1 if it has no post in scope.
    display_raw_urls: Array


def build_post_filter(
    posts: Posts, days: DaySpan | None, with_private: bool, exclusions: Sequence[Decision]
) -> PostFilter:
    """Selects the posts in scope.

    Args:
        days: The range of dates, or None for all posts, including undated ones.
        with_private: Whether private posts are included.
        exclusions: The decisions that mute users or drop posts.
    """
    included = np.ones(len(posts), bool) if with_private else ~posts.private
    if days:
        included &= (posts.day >= days.first) & (posts.day <= days.last)
    for decision in exclusions:
        if isinstance(decision, Mute) and (user := posts.users.find(decision.user)) is not None:
            included[posts.find_by_user(user)] = False
    included[find_dropped_posts(posts, exclusions)] = False
    url_post_counts = count_ids(len(posts.raw_urls), posts.url, included)
    return PostFilter(
        included_mask=included,
        url_post_counts=url_post_counts,
        user_post_counts=count_ids(len(posts.users), posts.user, included),
        daily_post_counts=count_ids(UNDATED + 1, posts.day, included),
        display_raw_urls=np.where(url_post_counts > 0, _choose_display_raw_urls(posts, included), -1),
    )


def _choose_display_raw_urls(posts: Posts, included: Array) -> Array:
    """Return each URL's most frequent raw URL among the posts in scope. Ties prefer https, then the shortest."""
    url_of_raw_url = posts.url_of_raw_url
    display_raw_urls = np.arange(len(url_of_raw_url), dtype=np.int32)
    has_multiple_raw_urls = np.zeros(len(url_of_raw_url), bool)
    has_multiple_raw_urls[url_of_raw_url[url_of_raw_url != display_raw_urls]] = True
    if not has_multiple_raw_urls.any():
        return display_raw_urls
    # A post with extra records is counted through those.
    extras = posts.records.post_of_extra
    is_counted = np.append(included, included[extras])
    is_counted[extras] = False
    record_counts = count_ids(len(display_raw_urls), posts.records.raw_url, is_counted)
    raw_urls = np.flatnonzero((record_counts > 0) & has_multiple_raw_urls[url_of_raw_url])
    starts = posts.raw_urls.offsets[raw_urls]
    lengths = posts.raw_urls.offsets[raw_urls + 1] - starts
    is_insecure = posts.raw_urls.bytes[starts + len("http")] == ord(":")
    urls = url_of_raw_url[raw_urls]
    order = np.lexsort((lengths, is_insecure, -record_counts[raw_urls], urls))
    best = order[arrays.mask_run_starts(urls[order])]
    display_raw_urls[urls[best]] = raw_urls[best]
    return display_raw_urls
