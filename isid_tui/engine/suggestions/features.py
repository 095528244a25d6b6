"""Feature extraction for candidate (link, tag) pairs.

Counts are leave-one-out: a training example gets the features that it would have without its tags, so labels do not
leak.
"""

from dataclasses import dataclass, replace

import numpy as np

from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.numeric import arrays, tfidf
from isid_tui.engine.numeric.arrays import Array, Ragged, expand_row_indices
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.engine.numeric.tfidf import SparseMatrix
from isid_tui.engine.suggestions.embedding_scores import EmbeddingScorer
from isid_tui.engine.suggestions.nearest_neighbors import NearestNeighbors
from isid_tui.engine.suggestions.vectorizer import MentionField, TermKind, TermMatrices
from isid_tui.engine.view import View

# The candidates are the tags that a link mentions, and the top tags of its neighbors by terms and by time.
_TERM_NEIGHBOR_TAG_COUNT = 12
_TIME_NEIGHBOR_TAG_COUNT = 3
# The pseudocount that smooths P(tag | term) towards the tag's base rate.
_PSEUDOCOUNT = 3
_TIMESTAMP_SAMPLE_SIZE = 100_000


@dataclass(frozen=True, eq=False)
class TagCandidates(Columns):
    """Parallel arrays of shape (candidate_count,). `link` is an index into the batch, and `tag` is a tag id."""

    link: Array
    tag: Array
    # Whether the link is an example, and whether it has the tag.
    is_example: Array
    is_positive: Array
    # The fraction of the other examples that have the tag.
    base_rate: Array


@dataclass(frozen=True, eq=False)
class FeatureMatrix:
    """`values` has shape (candidate_count, feature_count)."""

    candidates: TagCandidates
    values: Array


class _CoOccurrenceCounts:
    """Co-occurrence counts of attributes, such as words or sites, with tags in the training examples."""

    def __init__(self, attributes: SparseMatrix, tags: SparseMatrix) -> None:
        # One extra id represents every attribute that no example has.
        self._unseen_attribute = attributes.shape[1]
        self._example_counts = np.bincount(attributes.indices, minlength=self._unseen_attribute + 1)
        joint_counts = tfidf.multiply_matrices(attributes.sign().T, tags)
        # SciPy looks up an entry by a linear scan of its row, and a common word has thousands of tags.
        keys = arrays.pack_keys(tfidf.get_row_indices(joint_counts), joint_counts.indices)
        self._joint_keys = np.append(keys, np.iinfo(np.int64).max)
        self._joint_counts = np.append(joint_counts.data, np.float32(0))

    def get_counts(self, attribute: Array, candidates: TagCandidates) -> tuple[Array, Array]:
        """For each candidate, the leave-one-out counts of examples with its `attribute`, and with both that and its
        tag.
        """
        attribute = np.minimum(attribute, self._unseen_attribute)
        keys = arrays.pack_keys(attribute, candidates.tag)
        entries = np.searchsorted(self._joint_keys, keys)
        joint_counts = self._joint_counts[entries] * (self._joint_keys[entries] == keys)
        return self._example_counts[attribute] - candidates.is_example, joint_counts - candidates.is_positive


class FeatureExtractor:
    """`examples` holds the ids of tagged posts in chronological order, and `matrices` has a row for each."""

    def __init__(self, view: View, examples: Array, matrices: TermMatrices, encoder: Encoder | None) -> None:
        self._view = view
        self._example_count = len(examples)
        self._tags = tfidf.build_from_rows(view.get_index().postings.by_post.take(examples))
        self._tag_counts = np.bincount(self._tags.indices, minlength=len(view.get_index().counts))
        self._scorer = EmbeddingScorer(view, encoder, matrices.embeddings, self._tags) if encoder else None
        time = view.get_posts().time
        sampled_posts = sample_ids(np.flatnonzero(view.get_index().included_mask), _TIMESTAMP_SAMPLE_SIZE)
        self._neighbors = NearestNeighbors(matrices, time[examples], time[sampled_posts])
        kinds = (TermKind.KEYWORDS, TermKind.WORDS)
        self._term_counts = {kind: _CoOccurrenceCounts(matrices.terms[kind], self._tags) for kind in kinds}
        self._mention_counts = {
            text_field: _CoOccurrenceCounts(mentions, self._tags) for text_field, mentions in matrices.mentions.items()
        }
        row_offsets = np.arange(self._example_count + 1)
        self._origin_counts = [
            _CoOccurrenceCounts(tfidf.build_from_rows(Ragged(row_offsets, origin)), self._tags)
            for origin in self._get_origins(examples)
        ]

    def extract_features(self, posts: Array, matrices: TermMatrices, example_indices: Array) -> FeatureMatrix:
        """`example_indices`, shape (len(posts),), is each post's index in the training examples, or -1."""
        neighbors = self._neighbors.find_by_terms(matrices, example_indices)
        votes, total_votes = self._compute_votes(neighbors, power=2)
        sharpened_votes, _ = self._compute_votes(neighbors, power=6)
        time_neighbors = self._neighbors.find_by_time(self._view.get_posts().time[posts], example_indices)
        time_votes = tfidf.multiply_matrices(time_neighbors, self._tags)
        top_tags = [
            tfidf.keep_largest(votes, _TERM_NEIGHBOR_TAG_COUNT),
            tfidf.keep_largest(time_votes, _TIME_NEIGHBOR_TAG_COUNT),
        ]
        scores = self._scorer.score_links(matrices.embeddings, example_indices) if self._scorer else None
        top_tags += scores.select_candidates() if scores else []
        candidates = self._build_candidates([*top_tags, *matrices.mentions.values()], example_indices)

        values = [
            np.log(candidates.base_rate),
            np.log(total_votes[candidates.link] + 0.01),
            np.sqrt(tfidf.get_values(time_votes, candidates.link, candidates.tag)),
        ]
        values += [tfidf.get_values(matrix, candidates.link, candidates.tag) for matrix in (votes, sharpened_votes)]
        for kind, co_occurrences in self._term_counts.items():
            values += _extract_term_features(co_occurrences, matrices.terms[kind], candidates)
        for co_occurrences, origin in zip(self._origin_counts, self._get_origins(posts), strict=True):
            example_counts, joint_counts = co_occurrences.get_counts(origin[candidates.link], candidates)
            values.append(joint_counts / (example_counts + 1))
        for text_field in MentionField:
            values += self._extract_mention_features(
                self._mention_counts[text_field], matrices.mentions[text_field], candidates
            )
        values += scores.extract_features(candidates.link, candidates.tag) if scores else []
        return FeatureMatrix(candidates, np.column_stack(values).astype(np.float32))

    def _get_origins(self, posts: Array) -> list[Array]:
        """Each post's URL, its site and its user."""
        all_posts = self._view.get_posts()
        return [all_posts.url[posts], self._view.get_sites().site_of_url[all_posts.url[posts]], all_posts.user[posts]]

    def _compute_votes(self, neighbors: SparseMatrix, power: int) -> tuple[SparseMatrix, Array]:
        """Each tag's fraction of a link's neighbor votes, weighted by cosine ** `power`, and each link's total vote."""
        link = tfidf.get_row_indices(neighbors)
        shares = neighbors.power(power)
        total = np.bincount(link, shares.data, neighbors.shape[0])
        # The added constant keeps the total share of a few distant neighbors below 1.
        shares.data /= total[link] + 0.1**power
        return tfidf.multiply_matrices(shares, self._tags), total

    def _build_candidates(self, sources: list[SparseMatrix], example_indices: Array) -> TagCandidates:
        keys = [arrays.pack_keys(tfidf.get_row_indices(matrix), matrix.indices) for matrix in sources]
        link, tag = arrays.unpack_keys(arrays.count_unique(np.concatenate(keys))[0])
        is_example = example_indices[link] >= 0
        is_positive = is_example & (tfidf.get_values(self._tags, example_indices[link], tag) > 0)
        other_counts = self._tag_counts[tag] - is_positive
        return TagCandidates(link, tag, is_example, is_positive, other_counts / self._example_count).select_rows(
            other_counts > 0
        )

    def _extract_mention_features(
        self, co_occurrences: _CoOccurrenceCounts, mentions: SparseMatrix, candidates: TagCandidates
    ) -> list[Array]:
        """Three features: whether the link mentions the tag, the log precision of such a mention, and its recall if
        absent.
        """
        is_mentioned = tfidf.get_values(mentions, candidates.link, candidates.tag) > 0
        mentioned_candidates = replace(
            candidates,
            is_example=candidates.is_example & is_mentioned,
            is_positive=candidates.is_positive & is_mentioned,
        )
        mention_counts, true_positives = co_occurrences.get_counts(candidates.tag, mentioned_candidates)
        precision = (true_positives + 0.5) / (mention_counts + 1.5)
        recall = true_positives / (candidates.base_rate * self._example_count + 1)
        return [is_mentioned, is_mentioned * np.log(precision), ~is_mentioned * recall]


def _extract_term_features(
    co_occurrences: _CoOccurrenceCounts, terms: SparseMatrix, candidates: TagCandidates
) -> list[Array]:
    """Two features: the maximum P(tag | term) over the link's terms, and their length-normalized total log lift."""
    sizes, entries = Ragged(terms.indptr, terms.indices).locate_rows(candidates.link)
    pair = expand_row_indices(sizes)
    repeated = candidates.select_rows(pair)
    example_counts, joint_counts = co_occurrences.get_counts(terms.indices[entries], repeated)
    probability = (joint_counts + _PSEUDOCOUNT * repeated.base_rate) / (example_counts + _PSEUDOCOUNT)
    max_probability = np.zeros(len(sizes))
    np.maximum.at(max_probability, pair, probability)
    log_lift = np.bincount(pair, np.log(probability / repeated.base_rate), len(sizes))
    return [max_probability, log_lift / np.sqrt(sizes + 1)]
