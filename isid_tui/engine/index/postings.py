"""The forward index (post to tags) and the inverted index (tag to posts), with the day of each assignment.

Tag ids are in descending order of frequency, and each post's tags are sorted by id.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.numeric.arrays import (
    Array,
    Ragged,
    compute_offsets,
    concatenate_ranges,
    expand_row_indices,
    iter_chunks,
    pack_keys,
    run_length_encode,
    search_sorted,
    unpack_keys,
)
from isid_tui.runtime.progress import map_in_threads


@dataclass(frozen=True, eq=False)
class Postings:
    # Each post's tags, and the day on which it got each of those.
    by_post: Ragged
    post_days: Array
    # Each tag's posts, and parallel to them: the assignment day, and the tag's index in that post's tag list.
    by_tag: Ragged
    tag_days: Array
    depths: Array
    # If False, all tags of a post have the same day.
    has_late_tags: bool

    @classmethod
    def from_forward_index(cls, by_post: Ragged, days: Array, counts: Array, has_late_tags: bool) -> Postings:
        """Build the inverted index by a chunked counting sort.

        Args:
            days: the day of each assignment, parallel to `by_post.values`.
            counts: shape (tag count,), the number of posts of each tag.
        """

        def invert_chunk(chunk: slice) -> tuple[Array, ...]:
            sizes, entries = by_post.locate_slice(chunk)
            keys = pack_keys(by_post.values[entries], np.arange(sizes.sum()))
            tag, entry = unpack_keys(np.sort(keys))
            tags, tag_sizes = run_length_encode(tag)
            post = expand_row_indices(sizes)[entry]
            depth = entry - compute_offsets(sizes)[post]
            return tags, tag_sizes, chunk.start + post, days[entries][entry], depth

        tag_offsets = compute_offsets(counts)
        write_offsets = tag_offsets[:-1].copy()
        posts = np.empty(tag_offsets[-1], np.int32)
        tag_days = np.empty(tag_offsets[-1], np.int32)
        depths = np.empty(tag_offsets[-1], np.uint16)
        for tags, sizes, post, day, depth in map_in_threads(invert_chunk, iter_chunks(by_post.offsets)):
            indices = concatenate_ranges(write_offsets[tags], sizes)
            posts[indices] = post
            tag_days[indices] = day
            depths[indices] = depth
            write_offsets[tags] += sizes
        return cls(by_post, days, Ragged(tag_offsets, posts), tag_days, depths, has_late_tags)

    @cached_property
    def depth_sums(self) -> Array:
        """For each tag, the number of more frequent tags on a post, summed over its posts."""
        return self.sum_by_depth(np.arange(int(self.depths.max(initial=0)) + 1))

    def sum_by_depth(self, weights: Array) -> Array:
        """Returns, for each tag, the sum of `weights[depth]` over its posts. `weights` has shape (max_depth + 1,)."""
        sums = np.zeros(len(self.by_tag), weights.dtype)
        for chunk in iter_chunks(self.by_tag.offsets):
            sizes, entries = self.by_tag.locate_slice(chunk)
            nonempty = np.flatnonzero(sizes)
            sums[chunk.start + nonempty] = np.add.reduceat(
                weights.take(self.depths[entries]), compute_offsets(sizes)[nonempty]
            )
        return sums

    def select_posts(self, posts: Array, since: Array | None = None) -> Postings:
        """Return the postings of `posts`, renumbered from 0. `since`, parallel to `posts`, is a lower bound on days."""
        sizes, entries = self.by_post.locate_rows(posts)
        tag = self.by_post.values[entries]
        day = self.post_days[entries]
        if since is not None:
            day = np.maximum(day, np.repeat(since, sizes))
        counts = np.bincount(tag, minlength=len(self.by_tag))
        return Postings.from_forward_index(Ragged(compute_offsets(sizes), tag), day, counts, self.has_late_tags)

    def _get_posting_list(self, tag: int) -> tuple[Array, Array]:
        entries = slice(*self.by_tag.offsets[tag : tag + 2])
        return self.by_tag.values[entries], self.tag_days[entries]

    def intersect_tags(self, tags: Sequence[int]) -> tuple[Array, Array]:
        """Return the posts that have all `tags`, and the day on which each got the last of them."""
        least_frequent, *others = sorted(tags, reverse=True)
        posts, days = self._get_posting_list(least_frequent)
        for tag in others:
            tag_posts, tag_days = self._get_posting_list(tag)
            indices, is_match = search_sorted(tag_posts, posts)
            posts = posts[is_match]
            days = np.maximum(days[is_match], tag_days[indices[is_match]])
        return posts, days
