"""Intra-topic and inter-topic cosine similarity of pages (ISID section 6.1).

The mean pairwise cosine is computed from sums of unit vectors, without enumerating pairs.
"""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.index.selection import Selection
from isid_tui.engine.keywords.keyword_vectors import KeywordIndex, KeywordVectors
from isid_tui.engine.mining.topics import Topics
from isid_tui.engine.numeric.arrays import Array, run_length_encode, search_sorted
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.evaluation.figure import NO_TEXT_MESSAGE, EvaluationResult, make_series
from isid_tui.model.plot_data import Plot
from isid_tui.runtime.progress import map_in_threads, report_progress

_TOPIC_SAMPLE_SIZE = 500
_PAIR_SAMPLE_SIZE = 10_000
_MIN_TOPIC_COUNT = 50
_MAX_TAG_COUNT = 6
# The minimum tag and URL counts of a sampled topic. The first are the paper's; the rest are fallbacks if too few
# qualify.
_THRESHOLDS = [(5, 31), (4, 31), (3, 31), (2, 31), (2, 5), (1, 5), (1, 2)]


@dataclass(frozen=True, eq=False)
class Centroid:
    """An unnormalized centroid: the sparse sum of the unit vectors of `urls`, which are the URLs that have one."""

    terms: Array
    sums: Array
    urls: Array

    @classmethod
    def from_vectors(cls, vectors: KeywordVectors) -> Centroid:
        terms, term_indices = np.unique(vectors.term, return_inverse=True)
        rows, _ = run_length_encode(vectors.row)
        return cls(terms, np.bincount(term_indices, vectors.weight), vectors.urls[rows])

    @property
    def size(self) -> int:
        return len(self.urls)

    def compute_coherence(self) -> float | None:
        """The mean cosine between two of the URLs."""
        if self.size < 2:
            return None
        # The squared norm of the sum includes each ordered pair once, and each URL's self-similarity of 1.
        pair_sum = float(self.sums @ self.sums - self.size)
        return max(0.0, pair_sum / (self.size * (self.size - 1)))


@dataclass(frozen=True)
class SimilarityResults:
    """The two figures that one pass computes."""

    overall: EvaluationResult
    by_shared_tags: EvaluationResult


def compute_fit_scores(keywords: KeywordIndex, urls: Array) -> tuple[Array, Array]:
    """Returns the ids in `urls` that have text, and the mean cosine of each with the others."""
    vectors = keywords.build_vectors(urls)
    centroid = Centroid.from_vectors(vectors)
    if centroid.size < 2:
        return urls[:0], np.zeros(0)
    rows, _ = run_length_encode(vectors.row)
    centroid_weight = centroid.sums[np.searchsorted(centroid.terms, vectors.term)]
    total_cosines = np.bincount(vectors.row, vectors.weight * centroid_weight)[rows]
    other_cosines = np.maximum(0, total_cosines - 1)
    return centroid.urls, other_cosines / (centroid.size - 1)


def compute_topic_similarity(topics: Topics, keywords: KeywordIndex, term_mask: Array | None) -> SimilarityResults:
    """Similarity within and between sampled topics. `term_mask`, shape (term_count,), selects the terms."""

    def compute_centroid(topic: int) -> Centroid:
        urls = Selection.from_query(topics.index, topics.sets[topic].tolist()).urls.ids
        return Centroid.from_vectors(keywords.build_vectors(urls, term_mask=term_mask))

    ids, min_tag_count = _sample_topics(topics)
    centroids = []
    tag_sets = []
    for topic, centroid in zip(ids, map_in_threads(compute_centroid, ids, "Reading topics"), strict=True):
        if centroid.size > 1:
            centroids.append(centroid)
            tag_sets.append(set(topics.sets[topic].tolist()))
    if len(centroids) < 2:
        too_few_topics_message = "Fewer than two topics have two URLs with words to compare."
        empty_result = EvaluationResult(too_few_topics_message if len(keywords.documents) else NO_TEXT_MESSAGE)
        return SimilarityResults(empty_result, empty_result)

    # Two rows, with a column for each pair of topics.
    pairs = np.array(np.triu_indices(len(centroids), 1))
    pairs = pairs[:, sample_ids(np.arange(pairs.shape[1]), _PAIR_SAMPLE_SIZE)]
    inter_cosines = _compute_inter_topic_cosines(centroids, pairs, len(keywords.document_frequency))
    shared_tags = [len(tag_sets[one] & tag_sets[other]) for one, other in pairs.T]
    return SimilarityResults(
        _summarize_overall(centroids, pairs, inter_cosines, min_tag_count),
        _summarize_by_shared_tags(shared_tags, inter_cosines),
    )


def _sample_topics(topics: Topics) -> tuple[Array, int]:
    """The sampled topic ids, and the minimum tag count that was applied."""
    sizes = topics.sizes[topics.ids]
    urls = topics.entry.urls[topics.ids]
    for min_tag_count, min_url_count in _THRESHOLDS:
        ids = topics.ids[(sizes >= min_tag_count) & (sizes <= _MAX_TAG_COUNT) & (urls >= min_url_count)]
        if len(ids) >= _MIN_TOPIC_COUNT:
            break
    return sample_ids(ids, _TOPIC_SAMPLE_SIZE), min_tag_count


def _compute_inter_topic_cosines(centroids: list[Centroid], pairs: Array, term_count: int) -> Array:
    """For each pair of topics, the mean cosine between a URL of one and a URL of the other."""
    firsts, seconds = pairs
    means = np.zeros(len(firsts))
    for topic_index, centroid in enumerate(centroids):
        report_progress("Comparing topics", topic_index / len(centroids))
        dense = np.zeros(term_count)
        dense[centroid.terms] = centroid.sums
        for pair in np.flatnonzero(firsts == topic_index):
            other = centroids[seconds[pair]]
            # Exclude the self-similarity of URLs in both topics, as the intra-topic mean does.
            _, is_in_both = search_sorted(centroid.urls, other.urls)
            shared_url_count = np.count_nonzero(is_in_both)
            cosine_sum = max(0, dense[other.terms] @ other.sums - shared_url_count)
            means[pair] = cosine_sum / (centroid.size * other.size - shared_url_count)
    return means


def _summarize_overall(
    centroids: list[Centroid], pairs: Array, inter_cosines: Array, min_tag_count: int
) -> EvaluationResult:
    topic_count = len(centroids)
    intra_cosines = np.array([centroid.compute_coherence() for centroid in centroids])
    pair_counts = np.bincount(pairs.ravel(), minlength=topic_count)
    between_by_topic = np.bincount(pairs.ravel(), np.tile(inter_cosines, 2), topic_count) / np.maximum(pair_counts, 1)
    order = np.argsort(-intra_cosines, kind="stable")
    ranks = np.arange(1, topic_count + 1)
    curves = [
        make_series("within", ranks, intra_cosines[order]),
        make_series("between", ranks, between_by_topic[order]),
    ]
    intra = float(intra_cosines.mean())
    inter = float(inter_cosines.mean())
    return EvaluationResult(
        f"Two pages of one topic have a mean similarity of {intra:.3f}, against {inter:.3f} for pages of "
        f"different topics ({topic_count:,} topics of {min_tag_count} to {_MAX_TAG_COUNT} tags).",
        {"intra": intra, "inter": inter, "topics": topic_count, "fewest_tags": min_tag_count},
        Plot(curves, x_name="topic, by rank", y_name="cosine"),
    )


def _summarize_by_shared_tags(shared_tags: list[int], inter_cosines: Array) -> EvaluationResult:
    counts, group = np.unique(shared_tags, return_inverse=True)
    means = np.bincount(group, inter_cosines) / np.bincount(group)
    labels = list(map(str, counts))
    numbers = dict(zip(labels, means.tolist(), strict=True))
    steps = ", ".join(f"{mean:.3f} with {count}" for count, mean in numbers.items())
    bars = make_series("between", np.arange(len(means)), means)
    return EvaluationResult(
        f"By the number of tags that two topics share, their pages' similarity is {steps}.",
        numbers,
        Plot([bars], "bars", x_name="tags shared", y_name="cosine", labels=labels),
    )
