"""Usage similarity of tag pairs, from co-occurring tags, title words, URLs and post dates."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.duplicates.neighbors import sample_posts
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.index.tagging import Tagging
from isid_tui.engine.numeric import arrays, tfidf
from isid_tui.engine.numeric.arrays import UNDATED, Array, Ragged, compute_offsets, expand_row_indices, pack_keys

# The sample size that is sufficient to characterize a tag.
_MAX_POSTS_PER_TAG = 100
# A tag's coherence is smoothed towards the median with a pseudocount of this many posts.
_PSEUDOCOUNT = 2
# The similarity of tags whose posts have almost no features to compare.
PRIOR_SIMILARITY = 0.4
_MIN_COHERENCE = 0.003
# The approximate cosine of two posts that share one word. It scales the sampling error of a mean cosine.
_SHARED_WORD_COSINE = 0.15


@dataclass(frozen=True, eq=False)
class PairUsage:
    """Arrays of shape (pair_count,), for pairs of a less frequent (minor) and a more frequent (major) tag.

    `similarity` is the mean cosine between the posts of the two tags, divided by the mean cosine within the more
    coherent tag. It is near 1 for synonyms. A subtopic scores lower, because its posts are closer to each other than
    to those of the broader tag.
    """

    similarity: Array
    # The fraction of the minor tag's posts that have both tags.
    co_occurrence_rate: Array
    # The probability that a post of the minor tag is older than a post of the major tag.
    precedence_probability: Array


def compute_pair_usage(index: TagIndex, word_assignments: Tagging, minor_tags: Array, major_tags: Array) -> PairUsage:
    """Computes the usage features of each pair. There must be at least one.

    Args:
        word_assignments: The words of each post of `index`.
        minor_tags: Shape (pair_count,), the id of each pair's less frequent tag.
        major_tags: Shape (pair_count,), the id of each pair's more frequent tag.
    """
    sample = _PostSample(index, word_assignments, minor_tags, major_tags)
    coherence = np.maximum(sample.compute_coherence(sample.minor_rows), sample.compute_coherence(sample.major_rows))
    # Subtract the background cosine of unrelated posts. A tag whose coherence does not exceed it gets about
    # PRIOR_SIMILARITY.
    background = sample.compute_background_cosine()
    smoothing = _MIN_COHERENCE + background
    sampling_margin = 2 * np.sqrt(background * _SHARED_WORD_COSINE / sample.comparison_counts)
    cross_cosine = (
        np.maximum(0, sample.compute_cross_cosine() - background - sampling_margin) + PRIOR_SIMILARITY * smoothing
    )
    similarity = np.minimum(1, cross_cosine / (np.maximum(0, coherence - background) + smoothing))
    return PairUsage(similarity, sample.compute_co_occurrence_rate(), sample.compute_precedence_probability())


class _PostSample:
    """A systematic sample of each tag's posts. Cosines exclude the two tags of the pair under test."""

    def __init__(self, index: TagIndex, word_assignments: Tagging, minor_tags: Array, major_tags: Array) -> None:
        self._pair_tags = (minor_tags, major_tags)
        # Below, a tag is identified by its index in `tags`.
        tags, inverse_indices = np.unique(np.concatenate(self._pair_tags), return_inverse=True)
        self.minor_rows, self.major_rows = inverse_indices.reshape(2, -1)
        sample = sample_posts(index, tags, _MAX_POSTS_PER_TAG)
        self._sizes = sample.sizes
        self._post_ids = sample.values
        starts = sample.offsets[:-1]
        self._tag_rows = expand_row_indices(self._sizes)
        self._days = index.posts.day[self._post_ids]

        # The vectors are in COO format. This runs whenever the explorer opens a new file, and it needs no matrix
        # product, so it avoids the import of SciPy.
        sample_index, feature, self._weights = _build_post_vectors(index, word_assignments, self._post_ids)
        self._weight_keys = pack_keys(sample_index, feature)
        # For each (tag row, feature) pair: the sum of the weights, and the sum of their squares.
        self._sum_keys, sum_index = np.unique(pack_keys(self._tag_rows[sample_index], feature), return_inverse=True)
        self._sum_rows, self._sum_features = arrays.unpack_keys(self._sum_keys)
        self._sums = np.bincount(sum_index, self._weights).astype(np.float32)
        self._squares = np.bincount(sum_index, self._weights**2).astype(np.float32)
        # One element for each sampled post of each pair's minor tag.
        self._pair_indices = expand_row_indices(self._sizes[self.minor_rows])
        self._sample_indices = arrays.concatenate_ranges(starts[self.minor_rows], self._sizes[self.minor_rows])

    @property
    def comparison_counts(self) -> Array:
        return self._sizes[self.minor_rows] * self._sizes[self.major_rows]

    def compute_coherence(self, tag_rows: Array) -> Array:
        """The mean cosine between two posts of each tag in `tag_rows`, shape (pair_count,), smoothed towards the
        median.
        """
        cross_terms = self._sums**2 - self._squares
        products = np.bincount(self._sum_rows, cross_terms)[tag_rows]
        for tag in self._pair_tags:
            products -= _look_up_values(self._sum_keys, cross_terms, tag_rows, tag)
        other_post_counts = self._sizes[tag_rows] - 1
        mean = np.maximum(products, 0) / np.maximum(other_post_counts * (other_post_counts + 1), 1)
        median_coherence = np.median(mean[other_post_counts > 0]) if other_post_counts.any() else 0
        return (other_post_counts * mean + _PSEUDOCOUNT * median_coherence) / (other_post_counts + _PSEUDOCOUNT)

    def compute_background_cosine(self) -> float:
        """The mean cosine between posts that were sampled for different tags."""
        total_vector = np.bincount(self._sum_features, self._sums)
        products = total_vector @ total_vector - self._sums @ self._sums
        # Rounding error can make `products` slightly negative.
        return float(max(0, products) / max(1, len(self._post_ids) ** 2 - self._sizes @ self._sizes))

    def compute_cross_cosine(self) -> Array:
        """For each pair, the mean cosine between a post of the minor tag and a post of the major tag."""
        minor_tags, major_tags = self._pair_tags
        sizes, entries = Ragged(compute_offsets(np.bincount(self._sum_rows)), self._sum_features).locate_rows(
            self.minor_rows
        )
        pair = expand_row_indices(sizes)
        feature = self._sum_features[entries]
        is_other_feature = (feature != minor_tags[pair]) & (feature != major_tags[pair])
        pair, feature, minor_sum = arrays.select_rows(is_other_feature, pair, feature, self._sums[entries])
        major_sum = _look_up_values(self._sum_keys, self._sums, self.major_rows[pair], feature)
        products = np.bincount(pair, minor_sum * major_sum, len(minor_tags))
        # A post that has both is not compared with itself.
        query_keys = pack_keys(self.major_rows[self._pair_indices], self._post_ids[self._sample_indices])
        _, is_in_both = arrays.search_sorted(pack_keys(self._tag_rows, self._post_ids), query_keys)
        squared_norms = 1 - self._get_tag_weights(minor_tags) ** 2 - self._get_tag_weights(major_tags) ** 2
        products -= self._sum_by_pair(is_in_both * squared_norms)
        comparisons = self.comparison_counts - self._sum_by_pair(is_in_both)
        return np.maximum(products, 0) / np.maximum(comparisons, 1)

    def compute_co_occurrence_rate(self) -> Array:
        _, major_tags = self._pair_tags
        return self._sum_by_pair(self._get_tag_weights(major_tags) > 0) / self._sizes[self.minor_rows]

    def compute_precedence_probability(self) -> Array:
        """For each pair, the probability that a minor tag's post is older (the normalized Mann-Whitney U). Undated
        posts count as 0.5.
        """
        days = np.sort(pack_keys(self._tag_rows, self._days)[self._days != UNDATED])
        major_row = self.major_rows[self._pair_indices]
        first, stop = (
            np.searchsorted(days, pack_keys(major_row, np.full_like(major_row, day))) for day in (0, UNDATED)
        )
        day_keys = pack_keys(major_row, self._days[self._sample_indices])
        newer_counts = stop - np.searchsorted(days, day_keys, "right")
        older_counts = np.searchsorted(days, day_keys, "left") - first
        rank_difference = np.where(
            self._days[self._sample_indices] == UNDATED,
            0,
            (newer_counts - older_counts) / np.maximum(stop - first, 1),
        )
        return 0.5 + 0.5 * self._sum_by_pair(rank_difference) / self._sizes[self.minor_rows]

    def _get_tag_weights(self, tag_of_pair: Array) -> Array:
        return _look_up_values(self._weight_keys, self._weights, self._sample_indices, tag_of_pair[self._pair_indices])

    def _sum_by_pair(self, values: Array) -> Array:
        return np.bincount(self._pair_indices, values, len(self.minor_rows))


def _build_post_vectors(index: TagIndex, word_assignments: Tagging, posts: Array) -> tuple[Array, Array, Array]:
    """Returns L2-normalized idf vectors as sorted COO arrays: index into `posts`, feature id and weight.

    The feature ids are those of tags, then of words, then of URLs.
    """
    post_tags = index.postings.by_post.take(posts)
    post_words = word_assignments.get_assignments(posts)
    word_offset = len(index.counts)
    url_offset = word_offset + len(word_assignments.raw_tags)
    row = np.concatenate([expand_row_indices(post_tags.sizes), post_words.post, np.arange(len(posts))])
    column = np.concatenate([post_tags.values, word_offset + post_words.raw_tag, url_offset + index.posts.url[posts]])
    _, inverse_indices, document_frequency = np.unique(column, return_inverse=True, return_counts=True)
    weight = np.log1p(len(posts) / document_frequency)[inverse_indices]
    weight = tfidf.normalize_l2(row, weight).astype(np.float32)
    order = np.argsort(pack_keys(row, column))
    return row[order], column[order], weight[order]


def _look_up_values(keys: Array, values: Array, row: Array, column: Array) -> Array:
    """Returns the value at each (row, column) pair, or 0. `keys` are sorted packed pairs, parallel to `values`."""
    indices, is_present = arrays.search_sorted(keys, pack_keys(row, column))
    return values[indices] * is_present
