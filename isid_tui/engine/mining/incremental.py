"""Incremental mining: reuses the topics of a previous run on the same posts, most of which an edit leaves unchanged.

A tag is unchanged if the hash of its posts and their days matches, whatever its name or id is now. A topic with a
changed tag lies within that tag's posts, so only those posts are mined again. Every other topic is a previous topic
minus its changed tags, unless a changed tag is now on all its posts.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from isid_tui.engine.index.postings import Postings
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.mining.closed_sets import ClosedItemsets, hash_integers
from isid_tui.engine.mining.projection import iter_batch_members, split_by_anchor
from isid_tui.engine.mining.topics import MiningFingerprint, TopicsEntry
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, expand_row_indices, iter_chunks, pack_keys
from isid_tui.engine.numeric.sparklines import compute_sparklines
from isid_tui.runtime.progress import map_in_threads


def compute_mining_fingerprint(index: TagIndex, support: int) -> MiningFingerprint:
    tags = np.flatnonzero(index.counts >= support)
    tag_hashes = _hash_tag_postings(index.postings, int(tags.max(initial=-1)) + 1)[tags]
    # Tags with identical posts are interchangeable, so their hashes are made unique by order.
    order = np.argsort(tag_hashes, kind="stable")
    tag_hashes[order] += (np.arange(len(order)) - np.searchsorted(tag_hashes[order], tag_hashes[order])).astype(
        np.uint64
    )
    return MiningFingerprint(index.posts.directory.name, index.span, support, tags, tag_hashes)


def _hash_tag_postings(postings: Postings, tag_count: int) -> Array:
    by_tag = postings.by_tag

    def hash_chunk(chunk: slice) -> Array:
        sizes, entries = by_tag.locate_slice(chunk)
        prefix_sums = np.cumsum(hash_integers(pack_keys(postings.tag_days[entries], by_tag.values[entries])))
        return np.diff(np.append(np.uint64(0), prefix_sums)[compute_offsets(sizes)])

    return arrays.concatenate_arrays(
        list(map_in_threads(hash_chunk, iter_chunks(by_tag.offsets[: tag_count + 1]))), np.uint64
    )


@dataclass(frozen=True, eq=False)
class IncrementalUpdate:
    index: TagIndex
    fingerprint: MiningFingerprint
    previous: TopicsEntry

    @classmethod
    def choose_cheapest(
        cls, index: TagIndex, fingerprint: MiningFingerprint, previous: Iterable[TopicsEntry]
    ) -> IncrementalUpdate | None:
        """Returns the update with the fewest changed tag occurrences, or None if it would save too little."""
        usable = [
            cls(index, fingerprint, entry)
            for entry in previous
            if (entry.fingerprint.posts, entry.fingerprint.span) == (fingerprint.posts, fingerprint.span)
            and entry.fingerprint.support <= fingerprint.support
        ]
        cheapest = min(usable, key=lambda update: update._changed_occurrence_count, default=None)
        return cheapest if cheapest and 2 * cheapest._changed_occurrence_count <= index.totals.tagged else None

    @cached_property
    def changed_posts(self) -> Array:
        """The posts that have a changed tag."""
        is_changed = np.zeros(len(self.index.posts), bool)
        is_changed[self.index.postings.by_tag.take(np.flatnonzero(self._is_changed)).values] = True
        return np.flatnonzero(is_changed)

    def merge_topics(self, remined_itemsets: ClosedItemsets) -> ClosedItemsets:
        """Returns all topics, given the closed sets of `changed_posts`. Only sets with a changed tag are complete
        there.
        """
        changed_itemsets = remined_itemsets.select_rows(
            np.flatnonzero(remined_itemsets.sets.mask_rows_containing(self._is_changed))
        )
        retained, is_truncated = self._remove_changed_tags()
        tag_hashes = hash_integers(np.arange(len(self._is_changed))) * ~self._is_changed
        is_closed = ~np.isin(
            retained.compute_fingerprints(tag_hashes), changed_itemsets.compute_fingerprints(tag_hashes)
        )
        retained = retained.select_rows(np.flatnonzero(is_closed))
        return ClosedItemsets.concatenate(
            [changed_itemsets, self._recompute_sparklines(retained, np.flatnonzero(is_truncated[is_closed]))]
        )

    @cached_property
    def _current_tag_ids(self) -> Array:
        """For each previous tag id, its current id, or -1 if the tag has changed."""
        previous = self.previous.fingerprint
        _, previous_indices, current_indices = np.intersect1d(
            previous.tag_hashes, self.fingerprint.tag_hashes, return_indices=True
        )
        current_tag_ids = np.full(previous.tags.max(initial=-1) + 1, -1, np.int32)
        current_tag_ids[previous.tags[previous_indices]] = self.fingerprint.tags[current_indices]
        return current_tag_ids

    @cached_property
    def _is_changed(self) -> Array:
        """A mask over the tags. Tags below the minimum support are false."""
        return self.index.mask_tags(self.fingerprint.tags) & ~self.index.mask_tags(
            self._current_tag_ids[self._current_tag_ids >= 0]
        )

    @cached_property
    def _changed_occurrence_count(self) -> int:
        return int(self.index.counts[self._is_changed].sum())

    def _remove_changed_tags(self) -> tuple[ClosedItemsets, Array]:
        """Returns the previous topics without their changed tags, and a mask of those that lost a tag."""
        entry = self.previous
        previous = ClosedItemsets(entry.sets, entry.posts, entry.users, entry.urls, entry.bars).filter_by_support(
            self.fingerprint.support
        )
        tag = self._current_tag_ids[previous.sets.values]
        topic, tag = arrays.unpack_keys(
            np.sort(pack_keys(*arrays.select_rows(tag >= 0, expand_row_indices(previous.sets.sizes), tag)))
        )
        sizes = np.bincount(topic, minlength=len(previous.post_counts))
        nonempty = np.flatnonzero(sizes)
        remaining = replace(previous, sets=Ragged(compute_offsets(sizes), tag.astype(np.int32))).select_rows(nonempty)

        # Among topics that reduce to the same tags, the one with the most posts has exactly those tags' posts.
        set_hashes = remaining.sets.sum_rows(hash_integers(np.arange(len(self._is_changed))))
        order = np.lexsort((-remaining.post_counts, set_hashes))
        largest = order[arrays.mask_run_starts(set_hashes[order])]
        return remaining.select_rows(largest), (sizes < previous.sets.sizes)[nonempty[largest]]

    def _recompute_sparklines(self, itemsets: ClosedItemsets, truncated_indices: Array) -> ClosedItemsets:
        """A post enters a topic on the day of its last tag, so it can enter a truncated topic earlier."""
        postings = self.index.postings
        if not len(truncated_indices):
            return itemsets
        sets = itemsets.sets.take(truncated_indices)
        bars = itemsets.bars.copy()
        for batch in split_by_anchor(postings, sets):
            for selected, set_indices, _, day in iter_batch_members(postings, sets, batch):
                bars[truncated_indices[selected]] = compute_sparklines(set_indices, day, len(selected), self.index.span)
        return replace(itemsets, bars=bars)
