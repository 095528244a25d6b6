"""A string array stored as one memory-mapped UTF-8 buffer, in Arrow's layout."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.runtime.progress import map_in_threads

_IS_WORD_BYTE = np.array([chr(byte).isalnum() or byte >= 0x80 for byte in range(256)])
_SEARCH_CHUNK_SIZE = 200_000


@dataclass(frozen=True, eq=False)
class StringArray:
    """String i is bytes[offsets[i]:offsets[i + 1]], and i is its id."""

    offsets: Array
    bytes: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, string_id: int) -> str:
        return str(self.bytes.data[self.offsets[string_id] : self.offsets[string_id + 1]], "utf-8")

    def take(self, ids: Array) -> list[str]:
        """Returns the strings with these `ids`. An id of -1 gives an empty string."""
        data = self.bytes.data
        starts = self.offsets[ids].tolist()
        stops = self.offsets[ids + 1].tolist()
        return [str(data[start:stop], "utf-8") for start, stop in zip(starts, stops, strict=True)]

    def take_rows(self, ids: Ragged) -> list[list[str]]:
        return ids.split(self.take(ids.values))

    def to_list(self) -> list[str]:
        return self.to_arrow().to_pylist()

    def to_arrow(self, ids: Array | None = None) -> pa.Array:
        all_strings = pa.LargeStringArray.from_buffers(len(self), pa.py_buffer(self.offsets), pa.py_buffer(self.bytes))
        if ids is None:
            return all_strings
        return all_strings.take(pa.array(ids, mask=ids < 0)).fill_null("")

    def find(self, text: str) -> int | None:
        matches = self.find_starting_with(text, is_whole=True)
        return int(matches[0]) if len(matches) else None

    def find_each(self, texts: pa.Array) -> Array:
        """Returns the id of each of `texts`, or -1."""
        return find_indices(self.to_arrow(), texts)

    def find_starting_with(self, text: str, is_whole: bool = False) -> Array:
        """Return the ids of the strings that start with `text`, or that equal it if `is_whole`."""
        extra_lengths = np.diff(self.offsets) - len(text.encode(errors="replace"))
        candidates = np.flatnonzero(extra_lengths == 0 if is_whole else extra_lengths >= 0)
        return candidates[self._match_at_offsets(text, self.offsets[candidates])]

    def find_containing(self, text: str, at_start: bool, at_end: bool) -> Array:
        """Return the ids of the strings that contain `text`. `at_start` and `at_end` require word boundaries."""
        pattern = text.encode(errors="replace")
        starts = np.flatnonzero(self.bytes == pattern[0])
        starts = starts[self._match_at_offsets(text, starts)]
        ends = starts + len(pattern)
        ids = np.searchsorted(self.offsets, starts, "right") - 1
        keep_mask = ends <= self.offsets[ids + 1]
        if at_start:
            byte_before = self.bytes[starts - 1]
            keep_mask &= (starts == self.offsets[ids]) | ~_IS_WORD_BYTE[byte_before]
        if at_end:
            byte_after = self.bytes[ends % len(self.bytes)]
            keep_mask &= (ends == self.offsets[ids + 1]) | ~_IS_WORD_BYTE[byte_after]
        return ids[keep_mask]

    def mask_containing(self, text: str, ids: Array | None = None, is_folded: bool = False) -> Array:
        """Return a mask over `ids` (default: all) of the strings that contain `text`, ignoring case.

        `is_folded` skips case folding, which is faster.
        """
        if ids is None:
            return _mask_containing(self.to_arrow(), text, is_folded)
        if 3 * len(ids) < len(self):
            return _mask_containing(self.to_arrow(ids), text, is_folded)
        # Scanning all strings in place is faster than gathering a large fraction of them first. The extra False is for
        # an id of -1.
        return np.append(_mask_containing(self.to_arrow(), text, is_folded), False)[ids]

    def compute_sort_keys(self, ids: Array) -> Array:
        """Returns the case-insensitive dense rank of the string of each of `ids`."""
        distinct, inverse = np.unique(ids, return_inverse=True)
        ranks = pc.rank(pc.utf8_lower(self.to_arrow(distinct)), tiebreaker="dense")
        return ranks.to_numpy().astype(np.int64)[inverse]

    def _match_at_offsets(self, text: str, starts: Array) -> Array:
        """Return the indices into `starts` at which `text` occurs. Compares from the end, where URLs differ."""
        pattern = text.encode(errors="replace")
        candidates = np.flatnonzero(starts + len(pattern) <= len(self.bytes))
        for byte_index in reversed(range(len(pattern))):
            candidates = candidates[self.bytes[starts[candidates] + byte_index] == pattern[byte_index]]
        return candidates


def encode_as_arrow(texts: list[str]) -> pa.Array:
    """Convert external strings to Arrow, replacing lone surrogates."""
    return pa.array([text.encode(errors="replace") for text in texts], pa.large_string())


def find_indices(texts: pa.Array, queries: pa.Array) -> Array:
    """Return an index into `texts` for each of `queries`, or -1. Only `queries` is put in a hash table."""
    encoded = queries.dictionary_encode()
    query_indices = pc.index_in(texts, encoded.dictionary).fill_null(-1).to_numpy()
    matches = np.flatnonzero(query_indices >= 0)
    indices = np.full(len(encoded.dictionary), -1, np.int64)
    indices[query_indices[matches]] = matches
    return indices[encoded.indices.to_numpy()]


def _mask_containing(texts: pa.Array, text: str, is_folded: bool) -> Array:
    encodable = text.encode(errors="replace").decode()

    def search_chunk(start: int) -> Array:
        matches = pc.match_substring(texts[start : start + _SEARCH_CHUNK_SIZE], encodable, ignore_case=not is_folded)
        return matches.to_numpy(zero_copy_only=False)

    masks = map_in_threads(search_chunk, range(0, len(texts), _SEARCH_CHUNK_SIZE))
    return np.concatenate([np.zeros(0, bool), *masks])


def store_strings(builder: EntryBuilder, chunks: Iterable[pa.Array]) -> StringArray:
    offset_writer = builder.create_offsets_writer()
    byte_writer = builder.create_array_writer(np.uint8)
    for chunk in filter(len, chunks):
        chunk = chunk.cast(pa.large_string())
        _, offsets_buffer, bytes_buffer = chunk.buffers()
        chunk_offsets = np.frombuffer(offsets_buffer, np.int64)[chunk.offset : chunk.offset + len(chunk) + 1]
        offset_writer.add_rows(np.diff(chunk_offsets))
        byte_writer.append(np.frombuffer(bytes_buffer or b"", np.uint8)[chunk_offsets[0] : chunk_offsets[-1]])
    return StringArray(offset_writer.map_array(), byte_writer.map_array())


def store_string_list(builder: EntryBuilder, texts: list[str]) -> StringArray:
    return store_strings(builder, [pa.array(texts, pa.large_string())])
