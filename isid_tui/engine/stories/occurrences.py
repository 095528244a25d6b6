"""Each item's occurrences in chronological order. An occurrence is a post that counts under `PerUserCap`.

Time is measured by a clock that counts the occurrences of all items, not days, so a week of high overall activity is
not a burst.
"""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.index.posts import Posts
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import (
    Array,
    Ragged,
    compute_offsets,
    expand_row_indices,
    iter_chunks,
    pack_keys,
    unpack_keys,
)
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.engine.trends.user_cap import PerUserCap
from isid_tui.runtime.progress import map_in_threads
lazy from isid_tui.engine.stories.titles import MIN_IDENTIFYING_TITLE_LENGTH

PROGRESS_LABEL = "Finding stories"
# A user or URL counts again for an item only after a gap of more than this many days.
REPEAT_WINDOW_DAYS = 28


@dataclass(frozen=True, eq=False)
class PostOrder:
    """The dated posts in chronological order. A post's time rank is its index in that order."""

    span: DaySpan
    user_cap: PerUserCap
    # Each post's time rank, or -1.
    rank_by_post: Array
    # Indexed by time rank. Posts in the same `tie_group` are treated as simultaneous.
    post: Array
    day: Array
    tie_group: Array

    @classmethod
    def from_index(cls, index: TagIndex, span: DaySpan) -> PostOrder:
        posts = index.posts
        user_cap = PerUserCap.from_user_count(index.totals.users)
        dated = np.flatnonzero(index.included_mask & (posts.day >= span.first) & (posts.day <= span.last))
        post = dated[np.argsort(posts.time[dated])]
        day = posts.day[post]
        if (day[1:] < day[:-1]).any():  # Outside UTC, where a date without a time of day is not converted.
            day_order = arrays.stable_argsort(day)
            post = post[day_order]
            day = day[day_order]
        rank_by_post = np.full(len(posts), -1, np.int32)
        rank_by_post[post] = np.arange(len(post))
        # One user often saves several links on a subject within an hour, so without a user cap the resolution is one
        # day.
        time = posts.time[post] if user_cap.max_posts else day
        return cls(span, user_cap, rank_by_post, post, day, tie_group=np.cumsum(arrays.mask_run_starts(time)) - 1)


@dataclass(frozen=True, eq=False)
class Occurrences:
    post_order: PostOrder
    # Each item's occurrences, as time ranks.
    by_item: Ragged
    # Indexed by time rank: the number of occurrences of all items before the post's tie group, and up to its end.
    clock_start: Array
    clock_end: Array
    # The number of occurrences before each day, from `span.first` to `span.last + 1`.
    clock_by_day: Array
    # The count assumed for an item in an interval in which it was not observed.
    pseudocount: float

    @property
    def total(self) -> int:
        return len(self.by_item.values)

    def count_before(self, days: Array) -> Array:
        span = self.post_order.span
        return self.clock_by_day[np.clip(days, span.first, span.last + 1) - span.first]


def build_occurrences(index: TagIndex, post_order: PostOrder, pseudocount: float) -> Occurrences:
    """Returns the occurrences of each item of `index`. `pseudocount` is the prior count of an unobserved item."""
    by_tag = index.postings.by_tag

    def collect_chunk(chunk: slice) -> tuple[Array, Array]:
        sizes, entries = by_tag.locate_slice(chunk)
        time_rank = post_order.rank_by_post[by_tag.values[entries]]
        item, time_rank = unpack_keys(np.sort(pack_keys(expand_row_indices(sizes), time_rank)[time_rank >= 0]))
        post = post_order.post[time_rank]
        day = post_order.day[time_rank]
        is_repeat = _mask_repeated_titles(index.posts, item, post, day)
        if post_order.user_cap.max_posts:
            is_repeat |= _mask_repeats(item, index.posts.user[post], day, post_order.user_cap.max_posts)
            # A story needs several URLs, so repeated saves of one popular URL count once.
            is_repeat |= _mask_repeats(item, index.posts.url[post], day, 1)
        item, time_rank = arrays.select_rows(~is_repeat, item, time_rank)
        return np.bincount(item, minlength=len(sizes)), time_rank.astype(np.int32)

    chunk_results = list(map_in_threads(collect_chunk, iter_chunks(by_tag.offsets), PROGRESS_LABEL))
    sizes = arrays.concatenate_arrays([sizes for sizes, _ in chunk_results], np.int64)
    by_item = Ragged(
        compute_offsets(sizes), arrays.concatenate_arrays([time_rank for _, time_rank in chunk_results], np.int32)
    )
    clock = compute_offsets(arrays.count_ids(len(post_order.post), by_item.values))
    tie_group_starts = np.append(np.flatnonzero(arrays.mask_run_starts(post_order.tie_group)), len(post_order.post))
    day_starts = np.searchsorted(post_order.day, np.arange(post_order.span.first, post_order.span.last + 2))
    return Occurrences(
        post_order,
        by_item,
        clock_start=clock[tie_group_starts[post_order.tie_group]],
        clock_end=clock[tie_group_starts[post_order.tie_group + 1]],
        clock_by_day=clock[day_starts],
        pseudocount=pseudocount,
    )


def _mask_repeated_titles(all_posts: Posts, item: Array, post: Array, day: Array) -> Array:
    """Like `_mask_repeats`, for posts with the same title, which are one link even if their URLs differ."""
    title = all_posts.title[post]
    rows = np.flatnonzero(title >= 0)
    offsets = all_posts.titles.offsets
    rows = rows[offsets[title[rows] + 1] - offsets[title[rows]] >= MIN_IDENTIFYING_TITLE_LENGTH]
    is_repeat = np.zeros(len(post), bool)
    is_repeat[rows] = _mask_repeats(item[rows], title[rows], day[rows], 1)
    return is_repeat


def _mask_repeats(item: Array, source_ids: Array, day: Array, max_count: int) -> Array:
    """Returns whether each post follows `max_count` posts of the same item and source within the repeat window.

    `source_ids` are user, URL or title ids. The arrays are aligned, and sorted by item and then by time.
    """
    source_ids, order = unpack_keys(np.sort(pack_keys(source_ids, np.arange(len(source_ids)))))
    previous_indices = order[:-max_count]
    current_indices = order[max_count:]
    is_same = (source_ids[max_count:] == source_ids[:-max_count]) & (item[current_indices] == item[previous_indices])
    is_repeat = np.zeros(len(source_ids), bool)
    is_repeat[current_indices] = is_same & (day[current_indices] - day[previous_indices] <= REPEAT_WINDOW_DAYS)
    return is_repeat
