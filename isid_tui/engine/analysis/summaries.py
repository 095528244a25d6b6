"""Library-wide statistics of URLs, tags and users, each built once and cached."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import (
    UNDATED,
    Array,
    Ragged,
    compute_offsets,
    count_unique,
    expand_row_indices,
    iter_chunks,
    pack_keys,
    unpack_keys,
)
from isid_tui.engine.numeric.sparklines import BAR_COUNT, compute_sparklines
from isid_tui.engine.view import View
from isid_tui.runtime.progress import map_in_threads


@memoized
def get_url_titles(view: View) -> Array:
    """Return each URL's most frequent title. Only posts in scope count, so a private title cannot leak."""

    def compute() -> Array:
        posts = view.get_posts()
        titled = view.get_post_filter().included_mask & (posts.title >= 0)
        pairs, counts = count_unique(pack_keys(posts.url[titled], posts.title[titled]))
        url, title = unpack_keys(pairs)
        return arrays.argmax_by_group(url, title, counts, len(posts.raw_urls))

    return view.get_post_filter_cache().get_or_compute_array("titles", compute)


@memoized
def get_url_first_days(view: View) -> Array:
    """Returns the day of each URL's first post in scope, or `UNDATED`. Shape (url_count,)."""

    def compute() -> Array:
        posts = view.get_posts()
        included = view.get_post_filter().included_mask
        first = np.full(len(posts.raw_urls), UNDATED, np.int32)
        np.minimum.at(first, posts.url[included], posts.day[included])
        return first

    return view.get_post_filter_cache().get_or_compute_array("url-days", compute)


@dataclass(frozen=True, eq=False)
class TagStatistics(CacheEntry):
    """Per-tag statistics. `bars`, the sparklines, has shape (tag_count, BAR_COUNT), and the rest (tag_count,)."""

    user_counts: Array
    url_counts: Array
    first_day: Array
    last_day: Array
    bars: Array


@memoized
def get_tag_statistics(view: View) -> TagStatistics:
    def build(_: EntryBuilder) -> TagStatistics:
        index = view.get_index()
        by_tag = index.postings.by_tag
        tag_count = len(by_tag)
        statistics = TagStatistics(
            user_counts=np.zeros(tag_count, np.int32),
            url_counts=np.zeros(tag_count, np.int32),
            first_day=np.full(tag_count, UNDATED, np.int32),
            last_day=np.full(tag_count, -1, np.int32),
            bars=np.zeros((tag_count, BAR_COUNT), np.uint8),
        )

        def count_chunk(chunk: slice) -> None:
            sizes, entries = by_tag.locate_slice(chunk)
            tag = expand_row_indices(sizes)
            post = by_tag.values[entries]
            statistics.user_counts[chunk] = _count_distinct_per_row(tag, index.posts.user[post], len(sizes))
            statistics.url_counts[chunk] = _count_distinct_per_row(tag, index.posts.url[post], len(sizes))
            day = index.postings.tag_days[entries]
            statistics.bars[chunk] = compute_sparklines(tag, day, len(sizes), index.span)
            nonempty = np.flatnonzero(sizes)
            starts = compute_offsets(sizes)[nonempty]
            statistics.first_day[chunk.start + nonempty] = np.minimum.reduceat(day, starts)
            statistics.last_day[chunk.start + nonempty] = np.maximum.reduceat(np.where(day == UNDATED, -1, day), starts)

        list(map_in_threads(count_chunk, iter_chunks(by_tag.offsets), "Counting tags"))
        statistics.last_day[statistics.last_day < 0] = UNDATED
        return statistics

    return view.cache.get_or_build_entry("tag-statistics", TagStatistics, build, "Counting tags")


def _count_distinct_per_row(row: Array, value: Array, row_count: int) -> Array:
    pairs, _ = count_unique(pack_keys(row, value))
    return np.bincount(pairs >> 32, minlength=row_count)


@dataclass(frozen=True, eq=False)
class TagCounts:
    """Tag counts of a chunk of users or URLs in COO form: row `row_index[i]` has `tag[i]` on `count[i]` posts."""

    chunk: slice
    row_index: Array
    tag: Array
    count: Array

    def sum_rows(self, weights: Array | None = None) -> Array:
        """Return the sum of `weights` (parallel to `tag`) per row, or without `weights` the number of tags."""
        return np.bincount(self.row_index, weights, self.chunk.stop - self.chunk.start)


def iter_tag_counts(index: TagIndex, group_of_post: Array, progress_label: str) -> Iterator[TagCounts]:
    """Yields tag counts per user or URL, in chunks.

    Args:
        group_of_post: Shape (post_count,), each post's user id or URL id.
        progress_label: The text that is displayed while counting.
    """
    included = np.flatnonzero(index.included_mask)
    posts_by_group = Ragged.from_groups(included, by=group_of_post[included])

    def count_chunk(chunk: slice) -> TagCounts:
        sizes, entries = posts_by_group.locate_slice(chunk)
        tags = index.postings.by_post.take(posts_by_group.values[entries])
        pairs, counts = count_unique(pack_keys(np.repeat(expand_row_indices(sizes), tags.sizes), tags.values))
        row_index, tag = unpack_keys(pairs)
        return TagCounts(chunk, row_index, tag, counts)

    return map_in_threads(count_chunk, iter_chunks(posts_by_group.offsets), progress_label)


@dataclass(frozen=True, eq=False)
class UrlTags(CacheEntry):
    """`tags` has a row of tag ids per URL. `user_counts`, parallel to `tags.values`, is each one's user count."""

    tags: Ragged
    user_counts: Array


@memoized
def get_url_tags(view: View) -> UrlTags:
    progress_label = "Counting each URL's tags"

    def build(builder: EntryBuilder) -> UrlTags:
        index = view.get_index()
        sizes = np.zeros(len(index.posts.raw_urls), np.int64)
        tag_writer = builder.create_array_writer(np.int32)
        count_writer = builder.create_array_writer(np.int32)
        for counts in iter_tag_counts(index, index.posts.url, progress_label):
            sizes[counts.chunk] = counts.sum_rows()
            tag_writer.append(counts.tag)
            count_writer.append(counts.count)
        return UrlTags(Ragged(compute_offsets(sizes), tag_writer.map_array()), count_writer.map_array())

    return view.cache.get_or_build_entry("url-tags", UrlTags, build, progress_label)
