"""The k nearest training examples of a link, by tf-idf cosine and by timestamp."""

import numpy as np

from isid_tui.engine.numeric import arrays, tfidf
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, expand_row_indices
from isid_tui.engine.numeric.tfidf import SparseMatrix
from isid_tui.engine.suggestions.vectorizer import TermKind, TermMatrices

_TERM_NEIGHBOR_COUNT = 40
_TIME_NEIGHBOR_COUNT = 60
_TERM_KIND_WEIGHTS = frozendict({TermKind.KEYWORDS: 1.0, TermKind.WORDS: 0.6, TermKind.NGRAMS: 0.8})
# A query uses the link's highest-weighted terms, excluding those with a very high document frequency.
_MAX_QUERY_TERMS = 80
_MAX_DOCUMENT_FREQUENCY = 1_500


class NearestNeighbors:
    """`examples` is sorted by `times`. `all_times` holds the timestamps of a sample of all posts, tagged or not.

    In each method, `example_indices`, shape (link_count,), is each link's index in `examples`, or -1.
    """

    def __init__(self, examples: TermMatrices, times: Array, all_times: Array) -> None:
        self._times = times
        self._all_times = np.sort(all_times)
        self._example_count = len(times)
        self._document_frequencies = {kind: np.bincount(terms.indices) for kind, terms in examples.terms.items()}
        term_offsets = compute_offsets(np.array(list(map(len, self._document_frequencies.values()))))
        self._term_offsets = dict(zip(self._document_frequencies, term_offsets.tolist(), strict=False))
        self._term_count = max(1, int(term_offsets[-1]))
        self._inverted_index = self._build_vectors(examples).T.tocsr()

    def find_by_terms(self, links: TermMatrices, example_indices: Array) -> SparseMatrix:
        """Each link's cosines with its nearest examples. Among equal cosines, the earliest examples are selected."""
        queries = tfidf.keep_largest(self._build_vectors(links), _MAX_QUERY_TERMS)
        cosines = queries @ self._inverted_index
        rows = map(slice, cosines.indptr[:-1].tolist(), cosines.indptr[1:].tolist(), strict=True)
        # Rounding to float32 makes cosines tie if they differ only in the order of summation.
        values = cosines.data.astype(np.float32)
        # One more than the neighbor count, since an example is among its own nearest examples.
        selected = [row.start + _find_largest_with_ties(values[row], _TERM_NEIGHBOR_COUNT + 1) for row in rows]
        entries = np.concatenate(selected)
        link = expand_row_indices(np.array(list(map(len, selected))))
        example = cosines.indices[entries]
        neighbors = tfidf.build_from_coordinates(
            len(selected), *arrays.select_rows(example != example_indices[link], link, example, values[entries])
        )
        neighbors.resize(len(selected), self._example_count)
        return tfidf.keep_largest(neighbors.astype(float), _TERM_NEIGHBOR_COUNT)

    def find_by_time(self, times: Array, example_indices: Array) -> SparseMatrix:
        """Weights of each link's temporal neighbors. They sum to at most 1, and to less where few posts are tagged.

        A user who tags old links retroactively selects one subject, which does not predict the tags of the other
        links.
        """
        center_index = np.where(example_indices >= 0, example_indices, np.searchsorted(self._times, times))
        window_size = min(_TIME_NEIGHBOR_COUNT, self._example_count)
        start = np.clip(center_index - window_size // 2, 0, self._example_count - window_size)
        first = np.searchsorted(self._all_times, np.minimum(times, self._times[start]), "left")
        stop = np.searchsorted(self._all_times, np.maximum(times, self._times[start + window_size - 1]), "right")
        density = window_size / self._example_count * len(self._all_times) / np.maximum(stop - first, 1)
        sizes = np.full(len(example_indices), window_size)
        weights = np.repeat(np.minimum(density, 1) / window_size, window_size)
        neighbors = tfidf.build_from_rows(
            Ragged(compute_offsets(sizes), arrays.concatenate_ranges(start, sizes)), weights, self._example_count
        )
        return tfidf.filter_entries(neighbors, neighbors.indices != example_indices[tfidf.get_row_indices(neighbors)])

    def _build_vectors(self, links: TermMatrices) -> SparseMatrix:
        """The concatenated tf-idf vectors of all term kinds, with one row per link."""
        parts = []
        for kind, terms in links.terms.items():
            frequencies = self._document_frequencies[kind]
            document_frequency = np.append(frequencies, 0)[np.minimum(terms.indices, len(frequencies))]
            weight = (1 + np.log(terms.data)) * np.log((self._example_count + 2) / (document_frequency + 1))
            row = tfidf.get_row_indices(terms)
            weight[:] = tfidf.normalize_l2(row, weight)
            weight *= _TERM_KIND_WEIGHTS[kind] / np.linalg.norm(list(_TERM_KIND_WEIGHTS.values()))
            is_informative = (document_frequency > 0) & (document_frequency <= _MAX_DOCUMENT_FREQUENCY)
            parts.append(arrays.select_rows(is_informative, row, terms.indices + self._term_offsets[kind], weight))
        vectors = tfidf.build_from_coordinates(len(links), *map(np.concatenate, zip(*parts, strict=True)))
        vectors.resize(len(links), self._term_count)
        return vectors.astype(float)


def _find_largest_with_ties(values: Array, count: int) -> Array:
    """Returns the indices of the `count` largest `values`, and of those that tie with the smallest of them."""
    if len(values) <= count:
        return np.arange(len(values))
    # The indices that np.argpartition selects among equal values depend on the CPU's SIMD instructions.
    return np.flatnonzero(values >= np.partition(values, -count)[-count])
