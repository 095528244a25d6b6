"""An inverted index from words to the texts that contain them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from rapidfuzz.distance import OSA
lazy from rapidfuzz.process import extract

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, expand_row_indices, iter_chunks, pack_keys
from isid_tui.engine.text.strings import StringArray, store_strings
from isid_tui.engine.text.tokens import BREAK, Tokens, tokenize_batches, tokenize_text
from isid_tui.runtime.progress import map_in_threads, report_progress
from isid_tui.text.matching import normalize_for_search

PROGRESS_LABEL = "Indexing for search"
# Match quality of a text word against a query word.
EXACT_MATCH = 8
_PREFIX_MATCH = 5
SUBSTRING_MATCH = 2
# A shorter string is a substring of almost every text.
_MIN_SUBSTRING_LENGTH = 3
_CHARACTERS_PER_TYPO = 4
# Indexing is fastest with 64-bit indices, converted in chunks of this size, which fit in the CPU cache.
INDEX_CHUNK_SIZE = 1 << 15
# From this size, slicing a posting list is faster than gathering its entries.
_MIN_SLICED_ROW_SIZE = 256
_CHUNK_BYTES = 8 << 20
# All ASCII punctuation separates words here, so js matches node.js and node-js. Punctuation in a query is verified
# afterwards.
_PUNCTUATION_TO_SPACE = bytes(byte if byte >= 0x80 or chr(byte).isalnum() else ord(" ") for byte in range(256))
_MAX_CODE_POINT = "\U0010ffff"


@dataclass(frozen=True, eq=False)
class TextIndex(CacheEntry):
    # The normalized texts, and a BM25-style length normalization factor for each, which favours short texts.
    texts: StringArray
    length_norm: Array
    # The sorted words, so that a prefix is a contiguous range, and the text ids of each.
    words: StringArray
    postings: Ragged

    def match_query(self, query: str) -> Array:
        """Return each text's match quality, from 0 to EXACT_MATCH. `query` must already be normalized."""
        words = tokenize_query(query)
        quality = np.full(len(self.texts), EXACT_MATCH, np.uint8) if not words else self._match_word(words[0])
        for word in dict.fromkeys(words[1:]):
            if not quality.any():
                return quality
            np.minimum(quality, self._match_word(word), out=quality)
        if words != [query]:
            candidates = np.flatnonzero(quality)
            quality[candidates] *= self.texts.mask_containing(query, candidates, is_folded=True)
        return quality

    def find_similar_words(self, word: str) -> list[str]:
        """Return up to two words with the same first letter, within an OSA edit distance of at most 2."""
        start, stop = (bisect_left(self.words, text) for text in (word[0], word[0] + _MAX_CODE_POINT))
        candidates = self.words.to_arrow()[start:stop].to_pylist()
        max_distance = min(2, len(word) // _CHARACTERS_PER_TYPO)
        return [
            similar_word
            for similar_word, _, _ in extract(word, candidates, scorer=OSA.distance, score_cutoff=max_distance, limit=2)
        ]

    def _match_word(self, word: str) -> Array:
        quality = np.zeros(len(self.texts), np.uint8)
        if len(word) >= _MIN_SUBSTRING_LENGTH or not word.isascii():
            # In scripts without spaces, a substring match ranks as a prefix match.
            containing_words = self.words.find_containing(word, at_start=False, at_end=False)
            fill_postings(
                quality, self.postings, containing_words, SUBSTRING_MATCH if word.isascii() else _PREFIX_MATCH
            )
        start = bisect_left(self.words, word)
        _, prefix_entries = self.postings.locate_slice(
            slice(start, bisect_left(self.words, word + _MAX_CODE_POINT, start))
        )
        _fill_ids(quality, self.postings.values[prefix_entries], _PREFIX_MATCH)
        for form in (word, word + "s"):
            index = bisect_left(self.words, form, start)
            if index < len(self.words) and self.words[index] == form:
                _fill_ids(quality, self.postings[index], EXACT_MATCH)
        return quality


def fill_postings(target: Array, postings: Ragged, rows: Array, value: int) -> None:
    """Sets `target` to `value` at each id in these `rows` of `postings`."""
    is_long = postings.offsets[rows + 1] - postings.offsets[rows] >= _MIN_SLICED_ROW_SIZE
    _fill_ids(target, postings.take(rows[~is_long]).values, value)
    for row in rows[is_long].tolist():
        _fill_ids(target, postings[row], value)


def _fill_ids(target: Array, ids: Array, value: int) -> None:
    for start in range(0, len(ids), INDEX_CHUNK_SIZE):
        target[ids[start : start + INDEX_CHUNK_SIZE].astype(np.intp)] = value


def tokenize_query(query: str) -> list[str]:
    stripped = query.encode(errors="replace").translate(_PUNCTUATION_TO_SPACE).decode()
    return [token for run in stripped.split() for token in tokenize_text(run) if token]


def build_text_index(chunks: Iterable[pa.Array], builder: EntryBuilder) -> TextIndex:
    texts = store_strings(builder, map(_normalize_texts, chunks))
    tokens = tokenize_batches(_iter_without_punctuation(texts))
    words = pa.array(tokens.words, pa.large_string())
    order = pc.sort_indices(words).to_numpy()
    lengths = tokens.rows.sizes
    mean_length = max(1.0, lengths.sum() / max(1, np.count_nonzero(lengths)))
    length_norm = (1 / (0.7 + 0.3 * lengths / mean_length)).astype(np.float32)
    return TextIndex(texts, length_norm, store_strings(builder, [words.take(order)]), _build_postings(tokens, order))


def rewrite_selected(texts: pa.Array, mask: pa.Array, rewrite: Callable[[str], str]) -> pa.Array:
    """Apply `rewrite` to the texts selected by `mask`, so that only those take the slow Python path."""
    if not mask.true_count:
        return texts
    return pc.replace_with_mask(texts, mask, pa.array(map(rewrite, texts.filter(mask).to_pylist()), texts.type))


def _normalize_texts(texts: pa.Array) -> pa.Array:
    needs_python = pc.invert(pc.ascii_is_printable(texts))
    return rewrite_selected(pc.ascii_lower(texts), needs_python, normalize_for_search)


def _iter_without_punctuation(texts: StringArray) -> Iterator[pa.Array]:
    for chunk in iter_chunks(texts.offsets, _CHUNK_BYTES, max_rows=len(texts)):
        report_progress(PROGRESS_LABEL, chunk.start / len(texts))
        chunk_offsets = texts.offsets[chunk.start : chunk.stop + 1]
        stripped = texts.bytes[chunk_offsets[0] : chunk_offsets[-1]].tobytes().translate(_PUNCTUATION_TO_SPACE)
        yield StringArray(chunk_offsets - chunk_offsets[0], np.frombuffer(stripped, np.uint8)).to_arrow()


def _build_postings(tokens: Tokens, order: Array) -> Ragged:
    # The last element is for BREAK (-1).
    rank = np.zeros(len(order) + 1, np.int32)
    rank[order] = np.arange(len(order))

    def pack_pairs(chunk: slice) -> Array:
        sizes, entries = tokens.rows.locate_slice(chunk)
        word = tokens.rows.values[entries]
        return pack_keys(rank[word], chunk.start + expand_row_indices(sizes))[word != BREAK]

    keys = arrays.concatenate_arrays(list(map_in_threads(pack_pairs, iter_chunks(tokens.rows.offsets))), np.int64)
    keys.sort()
    keys = keys[arrays.mask_run_starts(keys)]
    return Ragged(np.searchsorted(keys, np.arange(len(order) + 1) << 32), keys.astype(np.int32))
