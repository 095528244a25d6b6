"""Finds the posts of many tag sets at once, by projected databases and bitset intersection.

A set's anchor is its least frequent tag. The set's posts are a subset of the anchor's, and only the more frequent
tags on those posts matter. So the work is partitioned by anchor, and within an anchor each tag is a short bitset.
This replaces the prefix tree of the ISID paper (section 5.3).
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from isid_tui.engine.index.postings import Postings
from isid_tui.engine.numeric import arrays, chunks
from isid_tui.engine.numeric.arrays import (
    Array,
    Ragged,
    compute_offsets,
    expand_row_indices,
    iter_chunks,
    pack_keys,
    run_length_encode,
)


class SetMembers(NamedTuple):
    """Post `post[i]` entered the set `sets[set_index[i]]` on `day[i]`. Sorted by `set_index`, then by post."""

    sets: Array
    set_index: Array
    post: Array
    day: Array


class AnchorBatch(NamedTuple):
    """Anchor tags, and the ids of the sets that have one of them as anchor."""

    anchors: Array
    sets: Array


def batch_anchors(postings: Postings, anchors: Array) -> list[Array]:
    """Groups anchors with similar post counts, so that the bitsets of a batch can have one width."""
    counts = postings.by_tag.sizes
    anchors = anchors[arrays.stable_argsort(counts[anchors], descending=True)]
    sizes = counts[anchors]
    descending = -sizes
    post_offsets = compute_offsets(sizes)
    entry_offsets = compute_offsets(postings.depth_sums[anchors])
    # An anchor's index in its batch and a tag must fit in 31 bits together.
    max_anchors = (2**31 - 1) // (int(anchors.max(initial=0)) + 1)
    result = []
    start = 0
    while start < len(anchors):
        by_posts = np.searchsorted(post_offsets, post_offsets[start] + chunks.sizes.batch_posts)
        by_entries = np.searchsorted(entry_offsets, entry_offsets[start] + chunks.sizes.batch_entries)
        by_width = np.searchsorted(descending, -(sizes[start] // 4)) if sizes[start] > 256 else len(anchors)
        stop = max(start + 1, min(int(by_posts), int(by_entries), int(by_width), start + max_anchors))
        result.append(np.sort(anchors[start:stop]))
        start = stop
    return result


class Projection:
    """The projected databases of `anchors`, with one row per post of each anchor.

    An item is an (anchor, more frequent tag) pair that is on at least `support` rows.
    """

    def __init__(self, postings: Postings, anchors: Array, support: int = 1) -> None:
        self.anchors = anchors
        # An item's id is its anchor's index times this, plus its tag.
        self._stride = int(anchors[-1]) + 1
        self._sizes, rows = postings.by_tag.locate_rows(anchors)
        self._starts = compute_offsets(self._sizes)
        self.row_anchor = expand_row_indices(self._sizes)
        self.row_post = postings.by_tag.values[rows]
        self._row_day = postings.tag_days[rows]

        # A post's tags are sorted by descending frequency. Each tag before the anchor is an entry of the row.
        depths = postings.depths[rows].astype(np.int64)
        row = expand_row_indices(depths)
        shift = postings.by_post.offsets[self.row_post] - compute_offsets(depths)[:-1]
        entries = shift[row] + np.arange(len(row))
        first_item = self.row_anchor * self._stride
        keys = pack_keys(first_item[row] + postings.by_post.values[entries], row)

        # A tag that was assigned after the anchor delays the post's entry into the sets that contain it.
        late = np.zeros(0, np.int64)
        if postings.has_late_tags:
            late = np.flatnonzero(postings.post_days[entries] > self._row_day[row])
            late = late[np.argsort(keys[late])]
        self._late_keys = keys[late]
        self._late_days = postings.post_days[entries[late]]

        keys.sort()
        items, counts = run_length_encode(keys >> 32)
        is_frequent = counts >= support
        self.items = items[is_frequent]
        # For each entry of a frequent item: its row, and its index in `items`.
        self.entry_row = keys[np.repeat(is_frequent, counts)] & arrays.LOW_32_BITS
        self.entry_item = expand_row_indices(counts[is_frequent])

    @property
    def item_anchor(self) -> Array:
        """The index in `anchors` of each item's anchor."""
        return self.items // self._stride

    @property
    def item_tag(self) -> Array:
        return self.items % self._stride

    def iter_members(self, sets: Ragged) -> Iterator[SetMembers]:
        """Yields members with row indices as `post`. Each set's last tag is its anchor, and must be in `anchors`."""
        anchor = np.searchsorted(self.anchors, sets.last_values)
        set_items = Ragged(sets.offsets, np.repeat(anchor * self._stride, sets.sizes) + sets.values)
        item, is_present = arrays.search_sorted(self.items, set_items.values)
        is_used = np.bincount(item[is_present], minlength=len(self.items)) > 0
        used = np.flatnonzero(is_used)
        bits = self._build_bitsets(used)

        # For each tag of each set, its row of bits. A tag that is not an item gets the last row, which is empty.
        bit_row = np.full(len(item), -1)
        used_indices = np.cumsum(is_used) - 1
        bit_row[is_present] = used_indices[item[is_present]]
        bit_row[sets.offsets[1:] - 1] = len(used) + anchor

        for selected, intersection in _iter_intersections(bits, Ragged(sets.offsets, bit_row)):
            counts = np.bitwise_count(intersection).sum(axis=1, dtype=np.int64)
            for chunk in iter_chunks(compute_offsets(counts)):
                set_ids = selected[chunk]
                set_indices, row = _find_set_bits(intersection[chunk], counts[chunk])
                row += self._starts[anchor[set_ids]][set_indices]
                day = self._row_day[row]
                if len(self._late_keys):
                    self._apply_late_tag_days(day, row, set_items, set_ids[set_indices])
                yield SetMembers(set_ids, set_indices, row, day)

    def _build_bitsets(self, used: Array) -> Array:
        """A row of bits for each used item, then a full one for each anchor, then an empty one.

        Bit i represents the anchor's post i.
        """
        word_count = max(1, math.ceil(self._sizes.max() / 64))
        width = word_count * 64
        bits = np.zeros((len(used) + len(self.anchors) + 1, width // 8), np.uint8)
        used_index_by_item = np.full(len(self.items), -1)
        used_index_by_item[used] = np.arange(len(used))
        item = used_index_by_item[self.entry_item]
        row = self.entry_row
        if len(used) < len(self.items):
            item, row = arrays.select_rows(item >= 0, item, row)
        bit = item * width + row - self._starts[self.row_anchor[row]]
        np.add.at(bits.reshape(-1), bit >> 3, (128 >> (bit & 7)).astype(np.uint8))
        bits[len(used) : -1] = np.packbits(np.arange(width) < self._sizes[:, None], axis=1)
        return bits.view(np.uint64)

    def _apply_late_tag_days(self, day: Array, row: Array, set_items: Ragged, set_ids: Array) -> None:
        """Moves each member's day to that of the last of its set's tags."""
        is_late = np.zeros(len(self.row_post), bool)
        is_late[self._late_keys & arrays.LOW_32_BITS] = True
        late_members = np.flatnonzero(is_late[row])
        sizes, entries = set_items.locate_rows(set_ids[late_members])
        late_members = np.repeat(late_members, sizes)
        late_indices, is_present = arrays.search_sorted(
            self._late_keys, pack_keys(set_items.values[entries], row[late_members])
        )
        np.maximum.at(day, late_members[is_present], self._late_days[late_indices[is_present]])


def _iter_intersections(bits: Array, sets: Ragged) -> Iterator[tuple[Array, Array]]:
    """Yields chunks of set ids, with the bitwise AND of the rows of `bits` that each set lists."""
    sizes = sets.sizes
    longest_first = arrays.stable_argsort(sizes, descending=True)
    chunk_size = max(1, chunks.sizes.bitset_words // bits.shape[1])
    for start in range(0, len(sets), chunk_size):
        selected = longest_first[start : start + chunk_size]
        row_starts = sets.offsets[selected]
        lengths = sizes[selected]
        intersection = bits[sets.values[row_starts]]
        # The last row is the anchor's, a superset of the others, so it is skipped.
        for column in range(1, lengths[0] - 1):
            longer_set_count = np.count_nonzero(lengths > column + 1)
            intersection[:longer_set_count] &= bits[sets.values[row_starts[:longer_set_count] + column]]
        yield selected, intersection


def _find_set_bits(matrix: Array, counts: Array) -> tuple[Array, Array]:
    """The row and column of each set bit. Most bytes are zero, so only the others are unpacked."""
    flat = matrix.view(np.uint8).reshape(-1)
    nonzero_bytes = np.flatnonzero(flat != 0)
    bit_indices = np.flatnonzero(np.unpackbits(flat[nonzero_bytes]).view(bool))
    row = expand_row_indices(counts)
    return row, (nonzero_bytes[bit_indices >> 3] << 3) + (bit_indices & 7) - row * (matrix.shape[1] * 64)


def split_by_anchor(postings: Postings, sets: Ragged) -> list[AnchorBatch]:
    """Partitions `sets`, whose rows are sorted tag ids, into batches that can be projected independently."""
    by_anchor = Ragged.from_groups(np.arange(len(sets)), by=sets.last_values)
    anchors = np.flatnonzero(by_anchor.sizes)
    return [AnchorBatch(batch, by_anchor.take(batch).values) for batch in batch_anchors(postings, anchors)]


def iter_batch_members(postings: Postings, sets: Ragged, batch: AnchorBatch) -> Iterator[SetMembers]:
    """Yields the posts of the `sets` in `batch`, one chunk of sets at a time."""
    projection = Projection(postings, batch.anchors)
    for selected, set_indices, row, day in projection.iter_members(sets.take(batch.sets)):
        yield SetMembers(batch.sets[selected], set_indices, projection.row_post[row], day)
