"""Predicts a retained tag for each link that has none."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.numeric.tfidf import SparseMatrix
from isid_tui.engine.pruning.link_features import LinkFeatures
from isid_tui.engine.pruning.tag_matrix import TagMatrix, list_entries


class ReplacementSignal(StrEnum):
    """The evidence for a tag on a link. The value is the reason that is displayed."""

    NEIGHBORS = "similar links have it"
    MENTION = "named in its text"
    MENTIONED_TAGS = "its text names related tags"
    OLD_TAGS = "other links with its old tags have it"
    NAME_PART = "part of an old tag's name"
    TERM_CENTROID = "shares words with the tag's links"
    REGRESSION = "links close in meaning have it"
    EMBEDDING_CENTROID = "close in meaning to the tag's links"
    NAME_SIMILARITY = "close in meaning to the tag's name"


SIGNALS = tuple(ReplacementSignal)
# The weights of `SIGNALS`, for links with and without an embedding.
_SEMANTIC_WEIGHTS = np.array([2.5, 1.8, 1.0, 2.0, 0.0, 5.0, 3.0, 5.0, 4.0], np.float32)
_LEXICAL_WEIGHTS = np.array([3.5, 2.2, 0.8, 2.3, 1.8, 9.5, 0.0, 0.0, 0.0], np.float32)
# The prior of a tag is the fraction of its links that have no other retained tag, and not its frequency. It is high
# for a broad subject such as science, and low for a tag such as jquery that qualifies another.
_PRIOR_WEIGHT = 4.0
# The odds that a tag is right are (evidence / _EVEN_ODDS_EVIDENCE) ** _ODDS_EXPONENT.
_EVEN_ODDS_EVIDENCE = 5.7
_ODDS_EXPONENT = 1.4
_RIDGE_PENALTY = 3.0
_NEIGHBOR_EXPONENT = 2
# Added to the total weight of a link's neighbors, so that distant ones give low scores.
_NEIGHBOR_PSEUDOCOUNT = 0.5
# The number of (link, tag) pairs that are scored at once.
_BATCH_SIZE = 1_000_000


@dataclass(frozen=True, eq=False)
class Replacements(Columns):
    """Parallel arrays, sorted by link. `signal` is the index in `SIGNALS` of the strongest evidence."""

    link: Array
    tag: Array
    confidence: Array
    signal: Array


class ReplacementModel:
    """Learns the tag ids `candidates` from `retained`, the binary matrix of each link's tags after pruning.

    `is_retained` is a mask of the vocabulary. The other tags of `matrix` are features.
    """

    def __init__(
        self, matrix: TagMatrix, features: LinkFeatures, retained: SparseMatrix, is_retained: Array, candidates: Array
    ) -> None:
        self._matrix = matrix
        self._features = features
        self._candidates = candidates
        self._labels = retained[:, candidates]
        label_counts = np.diff(self._labels.indptr)
        self._is_labeled = label_counts > 0
        sole_counts = self._labels.T @ (label_counts == 1).astype(np.float32)
        self._priors = (sole_counts + 1) / (self._labels.sum(axis=0) + 4)
        rare_tags = np.flatnonzero(~is_retained)
        self._rare = matrix.counted[:, rare_tags]
        self._rare_name_vectors = features.name_vectors[rare_tags]
        self._name_parts = features.name_parts[rare_tags][:, candidates]
        self._rates_by_mention = self._estimate_label_rates(features.mentions)
        self._rates_by_old_tag = self._estimate_label_rates(self._rare)

        examples = features.examples[self._is_labeled[features.examples]]
        links_by_label = self._labels[examples].T.tocsr()
        term_sums = links_by_label @ features.terms[examples]
        self._term_centroids = term_sums.T.multiply(1 / np.sqrt(term_sums.power(2).sum(axis=1) + 1e-9)).tocsr()
        vectors = self._embed_links(examples)
        gram = vectors.T @ vectors + _RIDGE_PENALTY * np.eye(vectors.shape[1], dtype=np.float32)
        self._coefficients = np.linalg.solve(gram, (links_by_label @ vectors).T)
        self._mean_vector = _average_nonzero_rows(vectors)
        self._mean_text_vector = _average_nonzero_rows(features.text_vectors[examples])
        self._centroids = _normalize_rows(links_by_label @ _normalize_rows(_center_rows(vectors, self._mean_vector)))

    def predict_tags(self, links: Array, rejected: SparseMatrix, min_confidence: float) -> Replacements:
        """Returns the best tag for each of `links`, if it has `min_confidence`. It is never an entry of `rejected`."""
        batch_count = 1 + len(links) * len(self._candidates) // _BATCH_SIZE
        batches = np.array_split(links, batch_count)
        best = Replacements.concatenate([self._predict_batch(batch, rejected) for batch in batches])
        return best.select_rows((best.confidence >= min_confidence) & (best.confidence > 0))

    def _compute_signals(self, links: Array, vectors: Array) -> Array:
        """Returns an array of shape (len(SIGNALS), len(links), len(candidates)). `vectors` embeds `links`."""
        features = self._features
        neighbors = features.get_neighbors(links).power(_NEIGHBOR_EXPONENT)
        total_weights = neighbors @ self._is_labeled.astype(np.float32) + _NEIGHBOR_PSEUDOCOUNT
        rare = self._rare[links]
        mentions = features.mentions[links]
        text_vectors = _center_rows(features.text_vectors[links], self._mean_text_vector)
        signals = [
            np.sqrt((neighbors @ self._labels).toarray() / total_weights[:, None]),
            mentions[:, self._candidates].toarray(),
            np.sqrt((mentions @ self._rates_by_mention.power(2)).toarray()),
            np.sqrt((rare @ self._rates_by_old_tag.power(2)).toarray()),
            (rare @ self._name_parts).toarray().clip(max=1),
            np.sqrt((features.terms[links] @ self._term_centroids).toarray()),
            vectors @ self._coefficients,
            _normalize_rows(_center_rows(vectors, self._mean_vector)) @ self._centroids.T,
            text_vectors @ features.name_vectors[self._candidates].T,
        ]
        return np.array(signals, np.float32)

    def _predict_batch(self, links: Array, rejected: SparseMatrix) -> Replacements:
        vectors = self._embed_links(links)
        weights = np.where(vectors.any(axis=1), _SEMANTIC_WEIGHTS[:, None], _LEXICAL_WEIGHTS[:, None])
        terms = weights[:, :, None] * self._compute_signals(links, vectors)
        evidence = terms.sum(axis=0)
        # A tag that only private links have would be disclosed on a public link.
        evidence[~self._matrix.is_private_link[links, None] & ~self._matrix.is_public[self._candidates]] = -np.inf
        evidence[list_entries(rejected[links][:, self._candidates])] = -np.inf
        rows = np.arange(len(links))
        best = (evidence + _PRIOR_WEIGHT * self._priors).argmax(axis=1)
        odds = (evidence[rows, best].clip(0).astype(float) / _EVEN_ODDS_EVIDENCE) ** _ODDS_EXPONENT
        # Rounded, so that a threshold applies to the confidence as it is displayed.
        confidence = (odds / (1 + odds)).round(2)
        signal = (terms[:, rows, best] - terms.mean(axis=2)).argmax(axis=0)
        return Replacements(links, self._candidates[best], confidence, signal)

    def _estimate_label_rates(self, conditions: SparseMatrix) -> SparseMatrix:
        """Returns P(candidate | column) for each column of the binary link matrix `conditions`, smoothed towards 0."""
        counts = conditions.T @ self._is_labeled.astype(np.float32)
        return (conditions.T @ self._labels).multiply(1 / (counts[:, None] + 1)).tocsr()

    def _embed_links(self, links: Array) -> Array:
        """Returns unit vectors of the text and the rare tags of `links`."""
        name_vectors = _normalize_rows(self._rare[links] @ self._rare_name_vectors)
        return _normalize_rows(self._features.text_vectors[links] + name_vectors)


def _normalize_rows(vectors: Array) -> Array:
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.where(norms > 0, norms, 1)[:, None]


def _average_nonzero_rows(vectors: Array) -> Array:
    return vectors.sum(axis=0) / max(1, int(np.count_nonzero(vectors.any(axis=1))))


def _center_rows(vectors: Array, mean: Array) -> Array:
    """Subtracts `mean` from each nonzero row of `vectors`. A zero row is a link without an embedding."""
    return (vectors - mean) * vectors.any(axis=1, keepdims=True)
