"""Derives postings from previous ones: copies and renumbers the unchanged posts' entries, and splices in the rest."""

import numpy as np

from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.index.index_changes import IndexChanges
from isid_tui.engine.index.postings import Postings
from isid_tui.engine.numeric.arrays import (
    Array,
    Ragged,
    compute_offsets,
    concatenate_ranges,
    count_ids,
    iter_chunks,
    pack_keys,
)
from isid_tui.runtime.progress import map_in_threads


def update_postings(
    previous: Postings, changes: IndexChanges, replacement: Postings, builder: EntryBuilder
) -> Postings:
    """`replacement` has the current postings of `changes.posts`, which it numbers from 0."""
    splicer = _PostingsSplicer(previous, changes, replacement)
    by_post, post_days = splicer.store_forward_index(builder)
    by_tag, tag_days, depths = splicer.store_inverted_index(builder)
    return Postings(by_post, post_days, by_tag, tag_days, depths, replacement.has_late_tags)


class _Splice:
    """Removes and inserts entries at the same indices of parallel arrays.

    `retained` are the input indices to keep. New entry i goes before the retained entry `insertion_points[i]`.
    """

    def __init__(self, retained: Array, insertion_points: Array) -> None:
        self._inserted = insertion_points + np.arange(len(insertion_points))
        is_copied = np.ones(len(retained) + len(insertion_points), bool)
        is_copied[self._inserted] = False
        self._sources = np.zeros(len(is_copied), np.intp)
        self._sources[is_copied] = retained

    def apply(self, values: Array, new_values: Array) -> Array:
        if not len(values):
            return new_values
        result = values.take(self._sources)
        result[self._inserted] = new_values
        return result


class _PostingsSplicer:
    """The renumbering preserves the order of tags, so retained entries keep their order and their depths."""

    def __init__(self, previous: Postings, changes: IndexChanges, replacement: Postings) -> None:
        self._previous = previous
        self._replacement = replacement
        self._changed_posts = changes.posts
        self._current_tag_ids = changes.current_tag_ids
        self._is_retained_post = np.ones(len(previous.by_post), bool)
        self._is_retained_post[changes.posts] = False
        removed_counts = count_ids(len(previous.by_tag), previous.by_post.take(changes.posts).values)
        self._retained_counts = previous.by_tag.sizes - removed_counts
        # The previous tags [i, j) and the current tags [bounds[i], bounds[j]) have the same retained entries.
        self._tag_bounds = np.append(np.int32(0), np.maximum.accumulate(changes.current_tag_ids) + 1)
        self._tag_bounds[-1] = len(replacement.by_tag)

    def store_forward_index(self, builder: EntryBuilder) -> tuple[Ragged, Array]:
        """Returns `by_post` and `post_days`."""
        offset_writer = builder.create_offsets_writer()
        tag_writer = builder.create_array_writer(np.int32)
        day_writer = builder.create_array_writer(np.int32)
        chunks = iter_chunks(self._previous.by_post.offsets)
        for sizes, tag, day in map_in_threads(self._splice_posts, chunks, "Indexing tags"):
            offset_writer.add_rows(sizes)
            tag_writer.append(tag)
            day_writer.append(day)
        return Ragged(offset_writer.map_array(), tag_writer.map_array()), day_writer.map_array()

    def store_inverted_index(self, builder: EntryBuilder) -> tuple[Ragged, Array, Array]:
        """Returns `by_tag`, `tag_days` and `depths`."""
        post_writer = builder.create_array_writer(np.int32)
        day_writer = builder.create_array_writer(np.int32)
        depth_writer = builder.create_array_writer(np.uint16)
        for post, day, depth in map_in_threads(self._splice_tags, iter_chunks(self._previous.by_tag.offsets)):
            post_writer.append(post)
            day_writer.append(day)
            depth_writer.append(depth)
        counts = self._replacement.by_tag.sizes
        is_mapped = self._current_tag_ids >= 0
        counts[self._current_tag_ids[is_mapped]] += self._retained_counts[is_mapped]
        by_tag = Ragged(compute_offsets(counts), post_writer.map_array())
        return by_tag, day_writer.map_array(), depth_writer.map_array()

    def _splice_posts(self, posts: slice) -> tuple[Array, Array, Array]:
        """Returns the tag count of each of `posts`, and the tag id and day of each assignment."""
        previous = self._previous
        replacement = self._replacement
        sizes, entries = previous.by_post.locate_slice(posts)
        changed = slice(*np.searchsorted(self._changed_posts, [posts.start, posts.stop]))
        new_sizes, new_entries = replacement.by_post.locate_slice(changed)
        rows = self._changed_posts[changed] - posts.start
        starts = previous.by_post.offsets[self._changed_posts[changed]] - entries.start
        is_retained = np.ones(entries.stop - entries.start, bool)
        is_retained[concatenate_ranges(starts, sizes[rows])] = False
        insertion_points = np.repeat(starts - compute_offsets(sizes[rows])[:-1], new_sizes)
        splice = _Splice(np.flatnonzero(is_retained), insertion_points)
        sizes[rows] = new_sizes
        tag = self._current_tag_ids.take(previous.by_post.values[entries])
        return (
            sizes,
            splice.apply(tag, replacement.by_post.values[new_entries]),
            splice.apply(previous.post_days[entries], replacement.post_days[new_entries]),
        )

    def _splice_tags(self, previous_tags: slice) -> tuple[Array, Array, Array]:
        """Returns the post, day and depth of each entry of the current tags that correspond to `previous_tags`."""
        previous = self._previous
        replacement = self._replacement
        _, entries = previous.by_tag.locate_slice(previous_tags)
        post = previous.by_tag.values[entries]
        retained = np.flatnonzero(self._is_retained_post.take(post))
        tag = np.repeat(self._current_tag_ids[previous_tags].astype(np.int64), self._retained_counts[previous_tags])

        tags = slice(self._tag_bounds[previous_tags.start], self._tag_bounds[previous_tags.stop])
        new_sizes, new_entries = replacement.by_tag.locate_slice(tags)
        new_post = self._changed_posts[replacement.by_tag.values[new_entries]]
        new_keys = pack_keys(np.repeat(np.arange(tags.start, tags.stop), new_sizes), new_post)
        splice = _Splice(retained, np.searchsorted(pack_keys(tag, post.take(retained)), new_keys))
        return (
            splice.apply(post, new_post),
            splice.apply(previous.tag_days[entries], replacement.tag_days[new_entries]),
            splice.apply(previous.depths[entries], replacement.depths[new_entries]),
        )
