"""The tags of the posts to prune, as sparse matrices."""

from functools import cached_property

import numpy as np

from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays, tfidf
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets
from isid_tui.engine.numeric.tfidf import SparseMatrix
from isid_tui.engine.text.tag_hierarchy import list_path_prefixes


def build_binary_matrix(row: Array, column: Array, shape: tuple[int, int]) -> SparseMatrix:
    """Returns a matrix of `shape` with a 1 at each (row, column) pair. The pairs may repeat."""
    row, column = arrays.unpack_keys(np.unique(arrays.pack_keys(row, column)))
    columns = Ragged(compute_offsets(np.bincount(row, minlength=shape[0])), column)
    return tfidf.build_from_rows(columns, column_count=shape[1])


def list_entries(matrix: SparseMatrix) -> tuple[Array, Array]:
    """Returns the row and column index of each entry of `matrix`."""
    return tfidf.get_row_indices(matrix), matrix.indices


def _list_stop_words(index: TagIndex, posts: Array) -> dict[int, list[str]]:
    if not index.scope.private:
        return {}  # In a public index, hidden tags have no tag id either.
    raw_tags = index.tagging.raw_tags
    assignments = index.get_assignments(posts)
    assignments = assignments.select_rows(index.name_map.tag_of_word[raw_tags.word[assignments.raw_tag]] < 0)
    stop_words: dict[int, list[str]] = {}
    for link, text in zip(assignments.post.tolist(), raw_tags.texts.take(assignments.raw_tag), strict=True):
        stop_words.setdefault(link, []).append(text)
    return stop_words


class TagMatrix:
    """A link is an index into the sorted post ids `posts`. Matrices have a row per link and a column per tag id.

    Attributes:
        assigned: The tags that each link has itself.
        counted: The same, with the ancestors of nested tags.
        counts: Each tag's number of links in `counted`.
        is_public: Whether each tag is on a public link.
        stop_words: The raw tags of each link that are stop words. They have no tag id, and are always removed.
    """

    def __init__(self, index: TagIndex, posts: Array) -> None:
        self.index = index
        self.posts = posts
        self.tag_count = len(index.counts)
        self.names = index.get_names(np.arange(self.tag_count))
        self.assigned = self.build_link_matrix(*index.get_visible_tags(posts))
        counted = index.postings.by_post.take(posts)
        self.counted = self.build_link_matrix(arrays.expand_row_indices(counted.sizes), counted.values)
        self.counts = np.bincount(self.counted.indices, minlength=self.tag_count)
        self.is_private_link = index.posts.private[posts]
        self.is_public = index.mask_tags(self.counted[~self.is_private_link].indices)
        self.nested_parents = self._find_nested_parents()
        self.stop_words = _list_stop_words(index, posts)

    def build_link_matrix(self, link: Array, tag: Array) -> SparseMatrix:
        return build_binary_matrix(link, tag, (len(self.posts), self.tag_count))

    def build_tag_mapping(self, source: Array, target: Array) -> SparseMatrix:
        """Returns a square matrix that replaces each `source` tag with its `target`, as the right factor."""
        return build_binary_matrix(source, target, (self.tag_count, self.tag_count))

    @cached_property
    def co_occurrences(self) -> SparseMatrix:
        """The number of links that each pair of tags shares."""
        return tfidf.multiply_matrices(self.counted.T, self.counted)

    def mask_links_with(self, tag_mask: Array) -> Array:
        """Returns a mask of the links that have a tag in `tag_mask`, or a stop word."""
        link_mask = self.assigned @ tag_mask.astype(np.float32) > 0
        link_mask[list(self.stop_words)] = True
        return link_mask

    def count_shared_links(self, tags: Array, other_tags: Array) -> Array:
        return tfidf.get_values(self.co_occurrences, tags, other_tags).astype(np.int64)

    def list_nested_path(self, tag: int) -> list[int]:
        """Returns `tag` and the tags that it is nested under, root first. A merge can make those a cycle."""
        path = [tag]
        while (parent := int(self.nested_parents[path[-1]])) >= 0 and parent not in path and self.counts[parent]:
            path.append(parent)
        return path[::-1]

    def _find_nested_parents(self) -> Array:
        """The index has no parent for a path such as dev/python that occurs only as the prefix of other tags."""
        parents = np.array(self.index.name_map.nested_parents)
        by_tag = self.index.postings.by_tag
        is_implicit = np.bincount(self.assigned.indices, minlength=self.tag_count) == 0
        for tag in np.flatnonzero(is_implicit & (parents < 0) & (self.counts > 0)).tolist():
            prefixes = list_path_prefixes(self.names[tag])
            parent = self.index.find_tag(prefixes[-1]) if prefixes else None
            if parent is not None and parent != tag and np.isin(by_tag[tag], by_tag[parent]).all():
                parents[tag] = parent
        return parents
