"""NumPy helpers for grouping, sorting, packed keys, chunking and ragged (CSR) arrays. Arrays are 1-D."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from isid_tui.engine.numeric import chunks

Array = np.ndarray
LOW_32_BITS = 0xFFFFFFFF
_ID_BITS = 31
_ID_MASK = (1 << _ID_BITS) - 1
_DAY_BITS = 17
# Days count from 1900-01-01. UNDATED sorts last, so a minimum ignores it and a maximum propagates it.
UNDATED = (1 << _DAY_BITS) - 1
_COUNT_CHUNK_SIZE = 1 << 20


def compute_offsets(sizes: Array) -> Array:
    """Returns the CSR offsets of rows with these `sizes`: [2, 3] gives [0, 2, 5]."""
    result = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=result[1:])
    return result


def expand_row_indices(sizes: Array) -> Array:
    """Returns the row index of each entry of rows with these `sizes`: [2, 3] gives [0, 0, 1, 1, 1]."""
    return np.repeat(np.arange(len(sizes)), sizes)


def concatenate_ranges(starts: Array, sizes: Array) -> Array:
    """Concatenates the ranges [start, start + size)."""
    range_offsets = compute_offsets(sizes)
    return np.repeat(starts - range_offsets[:-1], sizes) + np.arange(range_offsets[-1])


def select_rows(indices: Array | slice, *columns: Array) -> list[Array]:
    """Applies the same indices, slice or boolean mask to each of `columns`."""
    return [column[indices] for column in columns]


def concatenate_arrays(parts: list[Array], dtype: type[np.generic]) -> Array:
    """Concatenates `parts`. Returns an empty array of `dtype` if there are none."""
    return np.concatenate([np.zeros(0, dtype), *parts])


def mask_run_starts(sorted_values: Array) -> Array:
    """Returns a mask of the elements of `sorted_values` that differ from their predecessor."""
    mask = np.ones(len(sorted_values), bool)
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=mask[1:])
    return mask


def run_length_encode(sorted_values: Array) -> tuple[Array, Array]:
    """Returns the value and the length of each run of equal values."""
    starts = np.flatnonzero(mask_run_starts(sorted_values))
    return sorted_values[starts], np.diff(starts, append=len(sorted_values))


def count_unique(values: Array) -> tuple[Array, Array]:
    """Returns the sorted unique values and their counts."""
    return run_length_encode(np.sort(values))


def find_first_indices(ids: Array) -> Array:
    """Returns the index of the first occurrence of each id, in ascending order of index."""
    first = np.full(ids.max(initial=-1) + 1, len(ids), np.int32)
    np.minimum.at(first, ids, np.arange(len(ids), dtype=np.int32))
    return np.flatnonzero(first[ids] == np.arange(len(ids)))


def count_ids(size: int, values: Array, included: Array | None = None) -> Array:
    """Returns the occurrence count of each id, shape (size,), without the 64-bit copy that `np.bincount` makes.

    Args:
        size: The highest id plus one.
        values: The ids to count.
        included: A mask parallel to `values`. By default, all are counted.
    """
    counts = np.zeros(size, np.int64)
    for start in range(0, len(values), _COUNT_CHUNK_SIZE):
        chunk = slice(start, start + _COUNT_CHUNK_SIZE)
        chunk_values = values[chunk] if included is None else values[chunk][included[chunk]]
        np.add.at(counts, chunk_values, 1)
    return counts.astype(np.int32)


def sum_leading_values(values: Array, sizes: Array, max_count: int) -> tuple[Array, Array]:
    """Returns, for rows with these `sizes`, the sum of the first `max_count` values and the number summed."""
    summed_counts = np.minimum(sizes, max_count)
    starts = compute_offsets(sizes)[:-1]
    prefix_sums = compute_offsets(values)
    return prefix_sums[starts + summed_counts] - prefix_sums[starts], summed_counts


def pack_keys(high: Array, low: Array) -> Array:
    """Packs parallel arrays of 32-bit integers into int64 keys, which sort by `high` and then by `low`."""
    return (high.astype(np.int64, copy=False) << 32) | low


def unpack_keys(keys: Array) -> tuple[Array, Array]:
    """Returns the `high` and `low` arrays that `pack_keys` packed into `keys`."""
    return keys >> 32, keys & LOW_32_BITS


def stable_argsort(values: Array, descending: bool = False) -> Array:
    """A stable argsort. Sorting values packed with their indices is several times as fast as NumPy's own."""
    can_be_packed = values.dtype.kind != "f" and np.abs(values).max(initial=0) < 1 << _ID_BITS
    if not can_be_packed:
        order = np.argsort(-values if descending else values)
        rank = np.cumsum(mask_run_starts(values[order]))
        keys = pack_keys(rank, order)
    else:
        values = values.astype(np.int64)
        keys = pack_keys(-values if descending else values, np.arange(len(values)))
    keys.sort()
    return keys & LOW_32_BITS


def find_largest(values: Array, max_count: int) -> Array:
    """Returns the indices of the `max_count` largest `values`, in descending order of value, with ties by index."""
    indices = np.arange(len(values))
    if len(values) > max_count:
        indices = np.flatnonzero(values >= np.partition(values, -max_count)[-max_count])
    return indices[stable_argsort(values[indices], descending=True)[:max_count]]


def sum_by_key(keys: Array, weights: Array) -> tuple[Array, Array]:
    """Returns the sorted unique `keys`, and for each the sum of its values in the parallel array `weights`."""
    order = stable_argsort(keys)
    starts = np.flatnonzero(mask_run_starts(keys[order]))
    return keys[order[starts]], np.add.reduceat(weights[order], starts)


def sort_triples(row: Array, item: Array, day: Array) -> tuple[Array, Array, Array]:
    """Sorts by row, then item, then day. `row` is an index within one chunk, so it is below 2**15."""
    return _unpack_triples(_pack_and_sort_triples(row, item, day))


def select_earliest(row: Array, item: Array, day: Array) -> tuple[Array, Array, Array]:
    """Like `sort_triples`, but keeps only the earliest day of each (row, item) pair."""
    keys = _pack_and_sort_triples(row, item, day)
    return _unpack_triples(keys[mask_run_starts(keys >> _DAY_BITS)])


def _pack_and_sort_triples(row: Array, item: Array, day: Array) -> Array:
    keys = (row << (_ID_BITS + _DAY_BITS)) | (item.astype(np.int64, copy=False) << _DAY_BITS) | day
    keys.sort()
    return keys


def _unpack_triples(keys: Array) -> tuple[Array, Array, Array]:
    return keys >> (_ID_BITS + _DAY_BITS), (keys >> _DAY_BITS) & _ID_MASK, keys & UNDATED


def argmax_by_group(group: Array, value: Array, weight: Array, size: int) -> Array:
    """Returns, for each group, the value with the highest weight (the lowest on a tie), or -1. Shape (size,).

    Args:
        group: Shape (n,), each element's group id, below `size`.
        value: Shape (n,), non-negative 32-bit integers.
        weight: Shape (n,), non-negative 32-bit integers.
        size: The number of groups.
    """
    # The value is complemented, so that among equal weights the highest key has the lowest value.
    max_keys = np.full(size, -1, np.int64)
    np.maximum.at(max_keys, group, pack_keys(weight, LOW_32_BITS - value.astype(np.int64)))
    return np.where(max_keys < 0, -1, LOW_32_BITS - (max_keys & LOW_32_BITS)).astype(np.int32)


def search_sorted(sorted_values: Array, query_values: Array) -> tuple[Array, Array]:
    """Returns the index of each of `query_values` in `sorted_values`, and a mask of those present."""
    if not len(sorted_values):
        return np.zeros(len(query_values), np.intp), np.zeros(len(query_values), bool)
    indices = np.minimum(np.searchsorted(sorted_values, query_values), len(sorted_values) - 1)
    return indices, sorted_values[indices] == query_values


def mask_max_subarrays(gains: Array) -> Array:
    """Returns a mask of the maximum-sum subarray of each row of `gains`, shape (row_count, column_count)."""
    rows, columns = gains.shape
    prefix_sums = np.concatenate([np.zeros((rows, 1)), np.cumsum(gains, axis=1)], axis=1)
    stop = np.argmax(prefix_sums - np.minimum.accumulate(prefix_sums, axis=1), axis=1)[:, None]
    indices = np.arange(columns + 1)
    start = np.argmin(np.where(indices <= stop, prefix_sums, np.inf), axis=1)[:, None]
    return (indices[:-1] >= start) & (indices[:-1] < stop)


def iter_chunks(row_offsets: Array, max_entries: int | None = None, max_rows: int | None = None) -> Iterator[slice]:
    """Yields chunks of consecutive rows, as slices, small enough for the CPU cache and to bound memory use.

    Args:
        row_offsets: CSR offsets, shape (row_count + 1,).
        max_entries: entries per chunk; `chunks.sizes.chunk_entries` by default. A longer row is a chunk by itself.
        max_rows: rows per chunk; `chunks.sizes.chunk_rows` by default.
    """
    max_entries = max_entries or chunks.sizes.chunk_entries
    max_rows = max_rows or chunks.sizes.chunk_rows
    end = len(row_offsets) - 1
    start = 0
    while start < end:
        last_that_fits = int(np.searchsorted(row_offsets, row_offsets[start] + max_entries, "right")) - 1
        at_least_one_row = max(last_that_fits, start + 1)
        stop = min(at_least_one_row, start + max_rows, end)
        yield slice(start, stop)
        start = stop


@dataclass(frozen=True, eq=False)
class Ragged:
    """A ragged array in CSR layout: row i is values[offsets[i]:offsets[i + 1]]."""

    offsets: Array
    values: Array

    @classmethod
    def from_rows(cls, rows: list[Array]) -> Self:
        """Builds a ragged array from arrays of ids."""
        return cls(compute_offsets(np.array(list(map(len, rows)), np.int64)), concatenate_arrays(rows, np.int32))

    @classmethod
    def concatenate(cls, parts: list[Ragged], dtype: type[np.generic]) -> Self:
        """Concatenates the rows of `parts`."""
        sizes = concatenate_arrays([part.sizes for part in parts], np.int64)
        return cls(compute_offsets(sizes), concatenate_arrays([part.values for part in parts], dtype))

    @classmethod
    def from_groups(cls, values: Array, by: Array, min_row_count: int = 0) -> Self:
        """Row i has the values whose `by` is i, in input order. There are at least `min_row_count` rows."""
        sizes = np.bincount(by, minlength=min_row_count)
        return cls(compute_offsets(sizes), values[stable_argsort(by)])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    @property
    def last_values(self) -> Array:
        """Each row's last value. No row may be empty."""
        return self.values[self.offsets[1:] - 1]

    def locate_rows(self, rows: Array) -> tuple[Array, Array]:
        """Returns the sizes of `rows`, and the indices of their entries in `values`."""
        starts = self.offsets[rows]
        sizes = self.offsets[rows + 1] - starts
        return sizes, concatenate_ranges(starts, sizes)

    def locate_slice(self, rows: slice) -> tuple[Array, slice]:
        """Like `locate_rows` for consecutive rows, with the entries as a slice."""
        row_offsets = self.offsets[rows.start : rows.stop + 1]
        return np.diff(row_offsets), slice(row_offsets[0], row_offsets[-1])

    def take(self, rows: Array) -> Self:
        sizes, entries = self.locate_rows(rows)
        return type(self)(compute_offsets(sizes), self.values[entries])

    def expand_values(self, other: Ragged) -> Self:
        """Returns a copy with each value v replaced by the values of row v of `other`."""
        if len(other.values) == len(other) and other.sizes.all():
            return type(self)(self.offsets, other.values[self.values])
        parts = []
        for chunk in iter_chunks(self.offsets):
            sizes, entries = self.locate_slice(chunk)
            replaced = other.take(self.values[entries])
            parts.append(Ragged(replaced.offsets[compute_offsets(sizes)], replaced.values))
        return self.concatenate(parts, other.values.dtype.type)

    def filter_values(self, keep_mask: Array) -> Self:
        """Returns a copy with only the entries selected by `keep_mask`, which is aligned with `values`."""
        sizes = []
        for chunk in iter_chunks(self.offsets):
            chunk_sizes, entries = self.locate_slice(chunk)
            sizes.append(np.diff(compute_offsets(keep_mask[entries])[compute_offsets(chunk_sizes)]))
        return type(self)(compute_offsets(concatenate_arrays(sizes, np.int64)), self.values[keep_mask])

    def split[Item](self, items: list[Item]) -> list[list[Item]]:
        """Splits `items`, which is aligned with `values`, into one list per row."""
        return [items[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def sum_rows(self, weights: Array) -> Array:
        """Returns the sum of `weights[value]` over each row. No row may be empty."""
        dtype = np.int32 if weights.dtype == bool else weights.dtype
        if not len(self):
            return np.zeros(0, dtype)
        return np.add.reduceat(weights[self.values], self.offsets[:-1], dtype=dtype)

    def mask_rows_containing(self, value_mask: Array) -> Array:
        """Returns a mask of the rows that contain a value v for which `value_mask[v]` is true."""
        entries = np.flatnonzero(value_mask[self.values])
        rows = np.searchsorted(self.offsets, entries, "right") - 1
        mask = np.zeros(len(self), bool)
        mask[rows] = True
        return mask
