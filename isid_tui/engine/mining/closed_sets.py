"""Mines the closed itemsets of one batch of anchors with pyfim's FP-growth.

An itemset's anchor is its least frequent tag; see projection.py.
"""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Self, override

import numpy as np
lazy import fim

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.index.postings import Postings
from isid_tui.engine.mining.projection import Projection
from isid_tui.engine.numeric import arrays, chunks
from isid_tui.engine.numeric.arrays import (
    Array,
    Ragged,
    compute_offsets,
    expand_row_indices,
    iter_chunks,
    mask_run_starts,
    pack_keys,
)
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.numeric.sparklines import BAR_COUNT, compute_sparklines

# pyfim's input: each distinct row of items, and how many posts have it.
type _Transactions = dict[tuple[int, ...], int]


class ItemsetLimitExceeded(Exception):
    """A single batch has more itemsets than `MiningRequest.max_itemsets`."""


@dataclass(frozen=True, eq=False)
class MiningInput(CacheEntry):
    """The posts to mine. `user` and `url` have shape (post_count,)."""

    postings: Postings
    user: Array
    url: Array
    span: DaySpan | None


@dataclass(frozen=True)
class MiningRequest:
    """The parameters of a batch. `input_directory` contains a `MiningInput`."""

    input_directory: Path
    support: int
    max_itemsets: int
    chunk_sizes: chunks.ChunkSizes


@dataclass(frozen=True, eq=False)
class ClosedItemsets(Columns):
    """Tag sets, each with its post, user and URL counts. `bars` has shape (set_count, BAR_COUNT)."""

    sets: Ragged
    post_counts: Array
    user_counts: Array
    url_counts: Array
    bars: Array

    @classmethod
    @override
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(
            sets=Ragged.concatenate([part.sets for part in parts], np.int32),
            post_counts=arrays.concatenate_arrays([part.post_counts for part in parts], np.int32),
            user_counts=arrays.concatenate_arrays([part.user_counts for part in parts], np.int32),
            url_counts=arrays.concatenate_arrays([part.url_counts for part in parts], np.int32),
            bars=arrays.concatenate_arrays([part.bars.ravel() for part in parts], np.uint8).reshape(-1, BAR_COUNT),
        )

    def filter_by_support(self, support: int) -> ClosedItemsets:
        """Returns the itemsets with at least `support` posts."""
        indices = np.flatnonzero(self.post_counts >= support)
        return self if len(indices) == len(self.post_counts) else self.select_rows(indices)

    def compute_fingerprints(self, tag_hashes: Array) -> Array:
        """Returns a 64-bit hash of each itemset's tags and post count. `tag_hashes` is indexed by tag."""
        return self.sets.sum_rows(tag_hashes) + hash_integers(self.post_counts.astype(np.int64) << 32)


def hash_integers(numbers: Array) -> Array:
    """Hashes with the SplitMix64 mixer. The hash sums of two different sets collide with probability 2**-64."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def _compute_row_weights(projection: Projection) -> Array:
    """Deduplicates rows: returns the group size for one row of each group of equal rows, and 0 for the others."""
    row_hashes = np.zeros(len(projection.row_post), np.uint64)
    np.add.at(row_hashes, projection.entry_row, hash_integers(np.arange(len(projection.items)))[projection.entry_item])
    nonempty_rows = np.flatnonzero(row_hashes != 0)
    nonempty_rows = nonempty_rows[np.argsort(row_hashes[nonempty_rows])]
    empty_rows = np.flatnonzero(row_hashes == 0)
    weights = np.zeros(len(row_hashes), np.int64)
    # Rows without items are distinguished by their anchors.
    for rows, keys in ((nonempty_rows, row_hashes[nonempty_rows]), (empty_rows, projection.row_anchor[empty_rows])):
        run_starts = np.flatnonzero(mask_run_starts(keys))
        weights[rows[run_starts]] = np.diff(run_starts, append=len(rows))
    return weights


def _iter_tuples(values: Array, sizes: Array) -> Iterator[tuple[int, ...]]:
    """Splits `values` into tuples of `sizes`. Runs of equal size are split together, which is much faster."""
    remaining = iter(values.tolist())
    run_sizes, run_lengths = arrays.run_length_encode(sizes)
    for size, count in zip(run_sizes.tolist(), run_lengths.tolist(), strict=True):
        yield from islice(zip(*[remaining] * size, strict=False), count)


def _iter_transactions(projection: Projection) -> Iterator[_Transactions]:
    """The distinct rows with their weights, a few anchors at a time. Each ends in its anchor, numbered after items."""
    weights = _compute_row_weights(projection)
    rows = np.flatnonzero(weights > 0)
    row_anchor = projection.row_anchor[rows]
    retained_entries = np.flatnonzero((weights > 0)[projection.entry_row])
    item_keys = pack_keys(projection.entry_row[retained_entries], projection.entry_item[retained_entries])
    anchor_keys = pack_keys(rows, len(projection.items) + row_anchor)
    entry_row, items = arrays.unpack_keys(np.sort(np.concatenate([item_keys, anchor_keys])))
    _, row_sizes = arrays.run_length_encode(entry_row)
    distinct = Ragged(compute_offsets(row_sizes), items)

    anchor_count = len(projection.anchors)
    item_offsets = compute_offsets(1 + np.bincount(projection.item_anchor, minlength=anchor_count))
    row_offsets = compute_offsets(np.bincount(row_anchor, minlength=anchor_count))
    for group in iter_chunks(item_offsets, chunks.sizes.search_items):
        first = row_offsets[group.start]
        stop = row_offsets[group.stop]
        selected = first + arrays.stable_argsort(np.diff(distinct.offsets[first : stop + 1]))
        sizes, entries = distinct.locate_rows(selected)
        transactions = dict(zip(_iter_tuples(items[entries], sizes), weights[rows[selected]].tolist(), strict=True))
        # Without an empty transaction, pyfim omits the set that all the others share.
        transactions[()] = 1
        yield transactions


def _iter_closed_itemsets(projection: Projection, request: MiningRequest) -> Iterator[tuple[Ragged, Array]]:
    """The sets that are closed under their anchors, with their post counts, one chunk at a time."""
    tag_of_item = np.concatenate([projection.item_tag, projection.anchors])

    def convert_to_arrays(itemsets: list[tuple[tuple[int, ...], int]]) -> tuple[Ragged, Array]:
        sizes = np.fromiter((len(items) for items, _ in itemsets), np.int64, len(itemsets))
        items = np.fromiter(chain.from_iterable(items for items, _ in itemsets), np.int64, sizes.sum())
        _, tags = arrays.unpack_keys(np.sort(pack_keys(expand_row_indices(sizes), tag_of_item[items])))
        counts = np.fromiter((post_count for _, post_count in itemsets), np.int32, len(itemsets))
        return Ragged(compute_offsets(sizes), tags.astype(np.int32)), counts

    pending = []
    total = 0
    chunk_size = chunks.sizes.itemsets_per_chunk
    for transactions in _iter_transactions(projection):
        # Not `fim.eclat`, which drops a few closed sets in every 100,000.
        itemsets = fim.fpgrowth(transactions, target="c", supp=-request.support)
        total += len(itemsets)
        if total > request.max_itemsets:
            raise ItemsetLimitExceeded
        pending += itemsets
        del itemsets
        while len(pending) > chunk_size:
            yield convert_to_arrays(pending[-chunk_size:])
            del pending[-chunk_size:]
    yield convert_to_arrays(pending)


@lru_cache(1)
def _read_mining_input(input_directory: Path) -> MiningInput:
    gc.disable()  # A worker makes millions of tuples and no cycles.
    return MiningInput.read(input_directory)


def mine_stored_batch(request: MiningRequest, anchors: Array) -> list[ClosedItemsets]:
    """Calls `mine_batch` in a worker process, on the input in `request.input_directory`."""
    chunks.sizes = request.chunk_sizes
    return mine_batch(_read_mining_input(request.input_directory), request, anchors)


def mine_batch(mining_input: MiningInput, request: MiningRequest, anchors: Array) -> list[ClosedItemsets]:
    """Mines the itemsets of `anchors`, and computes their user counts, URL counts and sparklines."""
    projection = Projection(mining_input.postings, anchors, request.support)
    row_user = mining_input.user.take(projection.row_post)
    row_url = mining_input.url.take(projection.row_post)
    parts = []
    for sets, counts in _iter_closed_itemsets(projection, request):
        users = np.zeros(len(sets), np.int32)
        urls = np.zeros(len(sets), np.int32)
        bars = np.zeros((len(sets), BAR_COUNT), np.uint8)
        for selected, set_indices, row, day in projection.iter_members(sets):
            starts = compute_offsets(counts[selected])[:-1]
            high_bits = set_indices << 32
            # Posts are in order of user, but not of URL.
            is_new_user = mask_run_starts(high_bits | row_user[row])
            is_new_url = mask_run_starts(np.sort(high_bits | row_url[row]))
            users[selected] = np.add.reduceat(is_new_user, starts, dtype=np.int32)
            urls[selected] = np.add.reduceat(is_new_url, starts, dtype=np.int32)
            bars[selected] = compute_sparklines(set_indices, day, len(selected), mining_input.span)
        parts.append(ClosedItemsets(sets, counts, users, urls, bars))
    return parts
