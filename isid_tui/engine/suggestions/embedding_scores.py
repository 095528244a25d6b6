"""Scores of tags from a link's embedding: a ridge regression, and the cosine with each tag's name."""

import numpy as np

from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.numeric import tfidf
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.tfidf import SparseMatrix
from isid_tui.engine.view import View

# Only the examples' most frequent tags are scored, which bounds the cost per link.
_MAX_TAG_COUNT = 4_000
_RIDGE_PENALTY = 1.0
_RIDGE_CANDIDATE_COUNT = 4
_NAME_CANDIDATE_COUNT = 2


class EmbeddingScorer:
    """`vectors` and `tags` have a row for each training example. A zero vector is a link without supported text."""

    def __init__(self, view: View, encoder: Encoder, vectors: Array, tags: SparseMatrix) -> None:
        index = view.get_index()
        tag_counts = np.bincount(tags.indices, minlength=len(index.counts))
        self._tag_ids = np.argsort(-tag_counts, kind="stable")[: min(_MAX_TAG_COUNT, np.count_nonzero(tag_counts))]
        self._column_of_tag = np.full(len(tag_counts), -1)
        self._column_of_tag[self._tag_ids] = np.arange(len(self._tag_ids))
        self._labels = tags[:, self._tag_ids].astype(np.float32)
        inputs = _append_intercept(vectors)
        gram = inputs.T @ inputs + _RIDGE_PENALTY * np.eye(inputs.shape[1])
        self._inverse_gram = np.linalg.inv(gram).astype(np.float32)
        self._weights = self._inverse_gram @ (self._labels.T @ inputs).T
        self._name_vectors = encoder.encode_texts(index.get_names(self._tag_ids), view.get_languages())

    def score_links(self, vectors: Array, example_indices: Array) -> EmbeddingScores:
        """`example_indices` is each link's index in the examples, or -1. An example's scores are leave-one-out."""
        inputs = _append_intercept(vectors)
        ridge = inputs @ self._weights
        is_example = example_indices >= 0
        leverage = ((inputs[is_example] @ self._inverse_gram) * inputs[is_example]).sum(axis=1, keepdims=True)
        labels = self._labels[example_indices[is_example]].toarray()
        ridge[is_example] = (ridge[is_example] - leverage * labels) / (1 - leverage)
        return EmbeddingScores(self._tag_ids, self._column_of_tag, ridge, vectors @ self._name_vectors.T)


class EmbeddingScores:
    """`ridge` and `name_cosines` have a row for each link of a batch, and a column for each of `tag_ids`."""

    def __init__(self, tag_ids: Array, column_of_tag: Array, ridge: Array, name_cosines: Array) -> None:
        self._tag_ids = tag_ids
        self._column_of_tag = column_of_tag
        self._ridge = ridge
        self._name_cosines = name_cosines

    def select_candidates(self) -> list[SparseMatrix]:
        """Returns each link's top tags by either score, as matrices whose columns are tag ids."""
        return [
            self._select_top_tags(self._ridge, _RIDGE_CANDIDATE_COUNT),
            self._select_top_tags(self._name_cosines, _NAME_CANDIDATE_COUNT),
        ]

    def extract_features(self, link: Array, tag: Array) -> list[Array]:
        """Returns features for the pairs of `link` and `tag`. They are zero for a tag that is not scored."""
        column = self._column_of_tag[tag]
        ridge = np.maximum(self._ridge[link, column], 0) * (column >= 0)
        cosine = np.maximum(self._name_cosines[link, column], 0) * (column >= 0)
        return [ridge, np.sqrt(ridge), cosine, cosine**2]

    def _select_top_tags(self, scores: Array, count: int) -> SparseMatrix:
        remaining = scores.copy()
        links = np.arange(len(scores))
        columns = np.zeros((len(scores), count), np.int64)
        for rank in range(count):
            columns[:, rank] = remaining.argmax(axis=1)
            remaining[links, columns[:, rank]] = -np.inf
        top_tags = Ragged(np.arange(len(scores) + 1) * count, self._tag_ids[columns].ravel())
        return tfidf.build_from_rows(top_tags.filter_values((scores[links[:, None], columns] > 0).ravel()))


def _append_intercept(vectors: Array) -> Array:
    """The intercept column is zero for a zero vector, so that such a link has no influence and no score."""
    return np.column_stack([vectors, vectors.any(axis=1)]).astype(np.float32)
