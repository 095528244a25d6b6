"""Mined topics and their relations to tags, posts and other topics. Ids are in descending order of user count."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.runtime.progress import map_in_threads
lazy from isid_tui.engine.mining.projection import AnchorBatch, iter_batch_members, split_by_anchor

_PAPER_POSTS = 4_300_000
_PAPER_SUPPORT = 30
# Related topics are made of this many tags at most, so that a set of them fits in one integer.
_MAX_CO_OCCURRING_TAGS = 24


def compute_default_support(tagged_posts: int) -> int:
    """Returns the default minimum support, in posts, for a collection of `tagged_posts` tagged posts."""
    if tagged_posts > _PAPER_POSTS:
        return round(_PAPER_SUPPORT * tagged_posts / _PAPER_POSTS)
    rounded = math.floor(math.sqrt(tagged_posts) / 10 + 0.5)
    return max(2, min(_PAPER_SUPPORT, rounded))


@dataclass(frozen=True, eq=False)
class MiningFingerprint:
    """Identifies the input of a mining run: the name of the posts entry, and a hash of each frequent tag's posts."""

    posts: str
    span: DaySpan | None
    support: int
    tags: Array
    tag_hashes: Array


@dataclass(frozen=True, eq=False)
class TopicsEntry(CacheEntry):
    """Each array has one row per topic. `posts`, `users` and `urls` are counts."""

    # Its tags in descending order of frequency, and the last of them.
    sets: Ragged
    anchor: Array
    posts: Array
    users: Array
    urls: Array
    lift: Array
    # Its sparkline.
    bars: Array
    # A key that sorts the topics by name.
    alphabetical: Array
    fingerprint: MiningFingerprint
    # An upper bound on the cost of mining all topics again, as a fraction of the budget.
    budget_fraction: float


class Topics:
    """`entry` may have been mined at a lower support. `ids` are the topics with at least `support` posts."""

    def __init__(self, index: TagIndex, entry: TopicsEntry, support: int) -> None:
        self.index = index
        self.entry = entry
        self.support = support
        self.sets = entry.sets
        self._is_frequent = entry.posts >= support
        self.ids = np.flatnonzero(self._is_frequent)

    @cached_property
    def sizes(self) -> Array:
        """Each topic's number of tags."""
        return self.sets.sizes

    def get_names(self, ids: Array) -> list[list[str]]:
        sets = self.sets.take(ids)
        return sets.split(self.index.get_names(sets.values))

    def mask_containing(self, tags: Sequence[int]) -> Array:
        """Returns a mask of the topics that contain all of `tags`."""
        mask = self._is_frequent.copy()
        for tag in tags:
            mask &= self.sets.mask_rows_containing(self.index.mask_tags([tag]))
        return mask

    def find_closure(self, tags: Sequence[int]) -> int | None:
        """Returns the id of the closure of `tags`, the topic with the same posts, or None if they are infrequent."""
        ids = np.flatnonzero(self.mask_containing(tags))
        if not len(ids):
            return None
        return int(ids[self.entry.posts[ids].argmax()])

    def find_broader(self, tags: Sequence[int]) -> Array:
        """Returns the ids of the topics that are proper subsets of `tags`, in descending order of size."""
        ids = self._find_subsets(self.index.mask_tags(tags))
        ids = ids[self.sizes[ids] < len(tags)]
        return ids[arrays.stable_argsort(self.sizes[ids], descending=True)]

    def find_narrower(self, tags: Sequence[int]) -> Array:
        """Returns the ids of the topics that are proper supersets of `tags`."""
        return np.flatnonzero(self.mask_containing(tags) & (self.sizes > len(tags)))

    def count_in_posts(self, posts: Array) -> tuple[Array, Array]:
        """Returns the ids of the topics that contain any of `posts`, and how many each contains."""
        postings = self.index.postings.select_posts(posts)
        ids = self._find_subsets(postings.by_tag.sizes > 0)
        sets = self.sets.take(ids)
        counts = np.zeros(len(ids), np.int64)

        def count_batch(batch: AnchorBatch) -> None:
            for members in iter_batch_members(postings, sets, batch):
                counts[members.sets] = np.bincount(members.set_index, minlength=len(members.sets))

        list(map_in_threads(count_batch, split_by_anchor(postings, sets)))
        return ids[counts > 0], counts[counts > 0]

    def find_related(self, tags: Sequence[int], selection: Selection) -> tuple[Array, Array, Array]:
        """Returns the ids, shared post counts and Jaccard indices of topics made of the top co-occurring tags."""
        co_occurring_tags = _find_co_occurring_tags(selection, tags)
        bit_of_tag = np.zeros(len(self.index.counts), np.int32)
        bit_of_tag[co_occurring_tags] = 1 << np.arange(len(co_occurring_tags))

        # Each post's co-occurring tags as a bit mask. Most masks repeat, so only the distinct ones are compared.
        post_tags = selection.post_tags
        prefix_sums = arrays.compute_offsets(bit_of_tag[post_tags.values])
        patterns, pattern_counts = arrays.count_unique(np.diff(prefix_sums[post_tags.offsets]).astype(np.int32))

        ids = self._find_subsets(bit_of_tag > 0)
        topic_bits = self.sets.take(ids).sum_rows(bit_of_tag)
        shared_counts = np.zeros(len(ids), np.int64)
        for bit in range(len(co_occurring_tags)):
            # The topics whose highest bit this is can only be in patterns that have it.
            topics = np.flatnonzero(topic_bits >> bit == 1)
            candidates = np.flatnonzero(patterns >> bit & 1)
            required_bits = topic_bits[topics, None]
            is_within = (patterns[candidates] & required_bits) == required_bits
            shared_counts[topics] = is_within @ pattern_counts[candidates]
        ids, shared_counts = arrays.select_rows(shared_counts > 0, ids, shared_counts)
        union_sizes = len(post_tags) + self.entry.posts[ids] - shared_counts
        return ids, shared_counts, shared_counts / union_sizes

    def _find_subsets(self, tag_mask: Array) -> Array:
        """Returns the ids of the topics whose tags are all in `tag_mask`."""
        ids = np.flatnonzero(tag_mask[self.entry.anchor] & self._is_frequent)
        return ids[~self.sets.take(ids).mask_rows_containing(~tag_mask)]


def _find_co_occurring_tags(selection: Selection, tags: Sequence[int]) -> Array:
    tag_counts = selection.tags
    others, posts = arrays.select_rows(~np.isin(tag_counts.ids, tags), tag_counts.ids, tag_counts.post_counts)
    return others[arrays.stable_argsort(posts, descending=True)[:_MAX_CO_OCCURRING_TAGS]]
