"""The tag tree: the inferred parents, overruled by nested tags and then by the curator's moves."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.hierarchy.forest import NO_PARENT, find_roots, iter_path
from isid_tui.engine.hierarchy.inference import InferredParents, infer_parents, mask_single_user_tags
from isid_tui.engine.hierarchy.kinds import TagKind
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.view import View
from isid_tui.runtime import files

# The numbers of main roots: subjects, and tags of the other kinds.
_MAX_SUBJECT_ROOTS = 24
_MAX_OTHER_ROOTS = 6
# Further subjects are main roots if they have this fraction of the tagged posts, up to this total number.
_MIN_FREQUENT_ROOT_SIZE = 0.01
_MAX_FREQUENT_ROOTS = 48
# A root's size is its post count, plus those of its descendants with this weight, since most posts overlap.
_DESCENDANT_WEIGHT = 0.25
# The minimum size of a main root, as a fraction of the tagged posts.
_MIN_MAIN_ROOT_SIZE = 0.003
# Coverage is estimated from at most this many posts.
_MAX_COVERAGE_SAMPLE_SIZE = 50_000

# Pairs of a tag id and its new parent's id or `NO_PARENT`, in decision order.
type Moves = tuple[tuple[int, int], ...]


@dataclass(frozen=True, eq=False)
class TagTree(CacheEntry):
    """A forest of the tags that have posts. `parents`, `kinds` and `children` are indexed by tag id."""

    parents: Array
    kinds: Array
    children: Ragged
    main_roots: Array
    # The remaining tags without a parent.
    minor_roots: Array

    def list_ancestors(self, tag: int) -> list[int]:
        """Returns the ancestors of `tag`, nearest first."""
        return list(iter_path(self.parents, tag))[1:]

    def estimate_coverage(self, index: TagIndex, roots: Array) -> float:
        """Returns the fraction of tagged posts that have a tag in the subtree of any of `roots`."""
        by_post = index.postings.by_post
        sample = by_post.take(np.arange(0, len(by_post), 1 + len(by_post) // _MAX_COVERAGE_SAMPLE_SIZE))
        is_covered = sample.mask_rows_containing(np.isin(find_roots(self.parents), roots))
        return float(is_covered.sum() / max(1, np.count_nonzero(sample.sizes)))

    def traverse_subtrees(self, roots: Array, max_depth: int | None = None) -> tuple[Array, Array]:
        """Returns the tags of the subtrees of `roots` in preorder, and their depths relative to `roots`."""
        tags = roots.astype(np.int64)
        depths = np.zeros(len(tags), np.int64)
        depth = 0
        while depth != max_depth and len(positions := np.flatnonzero(depths == depth)):
            children = self.children.take(tags[positions])
            depth += 1
            insertion_indices = np.repeat(positions + 1, children.sizes)
            tags = np.insert(tags, insertion_indices, children.values)
            depths = np.insert(depths, insertion_indices, depth)
        return tags, depths


@memoized
def get_tag_tree(view: View, housekeeping_tags: tuple[int, ...], moves: Moves) -> TagTree:
    """Returns the cached tree of `view`. A move reuses the cached inference."""
    index = view.get_index()
    inferred = view.cache.get_or_build_entry(
        f"parents-{files.compute_short_hash(housekeeping_tags)}",
        InferredParents,
        lambda _: infer_parents(index, housekeeping_tags),
        "Building the tag tree",
    )
    name = f"tree-{files.compute_short_hash(housekeeping_tags, moves)}"
    return view.cache.get_or_build_entry(name, TagTree, lambda _: _build_tree(index, inferred, moves))


def _build_tree(index: TagIndex, inferred: InferredParents, moves: Moves) -> TagTree:
    has_posts = index.counts > 0
    moves = tuple((tag, parent) for tag, parent in moves if has_posts[tag] and (parent < 0 or has_posts[parent]))
    parents = _apply_explicit_parents(inferred.parents, [*_list_nested_parents(index), *moves])
    is_single_user = mask_single_user_tags(index)
    tags = np.flatnonzero(has_posts)
    tags = tags[np.lexsort((-index.counts[tags], is_single_user[tags]))]
    is_root = parents[tags] == NO_PARENT
    children = Ragged.from_groups(tags[~is_root], parents[tags[~is_root]], len(parents))
    roots = tags[is_root]
    sizes = np.bincount(find_roots(parents), index.counts * np.where(parents == NO_PARENT, 1, _DESCENDANT_WEIGHT))
    roots = roots[np.lexsort((-sizes[roots], is_single_user[roots], inferred.kinds[roots] != TagKind.SUBJECT))]
    is_main = _mask_main_roots(inferred.kinds[roots], sizes[roots] / max(index.totals.tagged, 1))
    is_main |= np.isin(roots, [list(iter_path(parents, tag))[-1] for tag, _ in moves])
    return TagTree(parents, np.array(inferred.kinds), children, roots[is_main], roots[~is_main])


def _mask_main_roots(kinds: Array, relative_sizes: Array) -> Array:
    """Selects the first roots of sufficient size, or all if they are few. The arrays have one element per root."""
    if len(kinds) <= _MAX_SUBJECT_ROOTS:
        return np.ones(len(kinds), bool)
    is_large = relative_sizes >= min(_MIN_MAIN_ROOT_SIZE, relative_sizes.max() / 10)
    is_subject = is_large & (kinds == TagKind.SUBJECT)
    is_other = is_large & ~is_subject
    max_ranks = np.where(relative_sizes >= _MIN_FREQUENT_ROOT_SIZE, _MAX_FREQUENT_ROOTS, _MAX_SUBJECT_ROOTS)
    is_main_subject = is_subject & (np.cumsum(is_subject) <= max_ranks)
    return is_main_subject | (is_other & (np.cumsum(is_other) <= _MAX_OTHER_ROOTS))


def _list_nested_parents(index: TagIndex) -> list[tuple[int, int]]:
    """Returns the (tag, parent) pairs of nested tags. The first segment of a path is a root."""
    nested_parents = index.name_map.nested_parents
    tags = np.flatnonzero((nested_parents >= 0) & (index.counts > 0) & (index.counts[nested_parents] > 0))
    roots = np.setdiff1d(nested_parents[tags], tags)
    pairs = zip(tags.tolist(), nested_parents[tags].tolist(), strict=True)
    return [*((root, NO_PARENT) for root in roots.tolist()), *pairs]


def _apply_explicit_parents(inferred_parents: Array, pairs: list[tuple[int, int]]) -> Array:
    """Returns `inferred_parents` with each (tag, parent) of `pairs` applied in order.

    New posts or a merge can make a pair close a cycle. The cycle's oldest edge is then removed, and an inferred edge
    is older than any pair.
    """
    parents = np.array(inferred_parents)
    pair_numbers: dict[int, int] = {}
    for number, (tag, parent) in enumerate(pairs, 1):
        if tag == parent:
            continue
        path = list(iter_path(parents, parent))
        if tag in path:
            oldest = min(reversed(path[: path.index(tag)]), key=lambda node: pair_numbers.get(node, 0))
            parents[oldest] = parents[tag]
        parents[tag] = parent
        pair_numbers[tag] = number
    return parents
