"""The input of an index: each post's raw tags after edits, or its words instead."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, expand_row_indices
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.text.inflections import Inflections
from isid_tui.engine.text.raw_tags import RawTags


@dataclass(frozen=True, eq=False)
class TagAssignments(Columns):
    """Parallel arrays with one row per assignment: index into the requested posts, raw tag id, day, private flag."""

    post: Array
    raw_tag: Array
    day: Array
    private: Array

    @classmethod
    def merge_by_post(cls, *parts: Self) -> Self:
        """Concatenates `parts` and sorts the rows stably by post."""
        combined = cls.concatenate(parts)
        return combined.select_rows(arrays.stable_argsort(combined.post))


@dataclass(frozen=True, eq=False)
class PostTagRows:
    """Each post's raw tag ids. `days` and `private` are parallel to `raw_tags.values`."""

    raw_tags: Ragged
    days: Array
    private: Array

    def get_assignments(self, rows: Array | slice) -> TagAssignments:
        sizes, entries = (
            self.raw_tags.locate_slice(rows) if isinstance(rows, slice) else self.raw_tags.locate_rows(rows)
        )
        return TagAssignments(
            expand_row_indices(sizes), self.raw_tags.values[entries], self.days[entries], self.private[entries]
        )


@dataclass(frozen=True, eq=False)
class TaggingPatch(CacheEntry):
    """The sorted ids of edited posts and their current tags. Its size is independent of the library's size."""

    posts: Array
    rows: PostTagRows


@dataclass(frozen=True, eq=False)
class Tagging(CacheEntry):
    raw_tags: RawTags
    rows: PostTagRows
    # Whether any post got a tag after the day on which it was first saved.
    has_late_tags: bool
    patch: TaggingPatch | None = None
    # Only words have inflections.
    inflections: Inflections | None = None

    @property
    def patched_posts(self) -> Array:
        return np.zeros(0, np.int64) if self.patch is None else self.patch.posts

    def get_assignments(self, posts: Array | slice) -> TagAssignments:
        """Returns the assignments, after edits, of `posts`, which is an array or a slice of post ids."""
        assignments = self.rows.get_assignments(posts)
        if self.patch is None:
            return assignments
        if isinstance(posts, slice):
            first, stop = np.searchsorted(self.patch.posts, [posts.start, posts.stop])
            if first == stop:
                return assignments
            posts = np.arange(posts.start, posts.stop)
        patch_index, is_patched = arrays.search_sorted(self.patch.posts, posts)
        patched = self.patch.rows.get_assignments(patch_index[is_patched])
        post = np.flatnonzero(is_patched)[patched.post]
        return TagAssignments.merge_by_post(
            assignments.select_rows(~is_patched[assignments.post]),
            TagAssignments(post, patched.raw_tag, patched.day, patched.private),
        )

    def find_posts(self, raw_tag_mask: Array) -> Array:
        """Return the sorted ids of the posts that have a raw tag for which `raw_tag_mask` is true."""
        has_raw_tag = self.rows.raw_tags.mask_rows_containing(raw_tag_mask)
        if self.patch is not None:
            has_raw_tag[self.patch.posts] = self.patch.rows.raw_tags.mask_rows_containing(raw_tag_mask)
        return np.flatnonzero(has_raw_tag)

    def list_chunks(self) -> list[slice]:
        """Split all posts into consecutive chunks of bounded size."""
        return list(arrays.iter_chunks(self.rows.raw_tags.offsets))

    def split_posts(self, posts: Array) -> list[Array]:
        """Splits the post ids `posts` into chunks of bounded size."""
        offsets = self.rows.raw_tags.offsets
        chunks = arrays.iter_chunks(arrays.compute_offsets(offsets[posts + 1] - offsets[posts]))
        return [posts[chunk] for chunk in chunks]
