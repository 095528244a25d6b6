"""Measures how strongly a set of posts is associated with other tags, words and sites."""

from functools import cached_property

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.engine.view import View
from isid_tui.model.settings import Subjects

_SAMPLE_SIZE = 400
# Tokenizing a larger collection would cost far more than the detection, so its words are not used.
_MAX_POST_COUNT_FOR_WORDS = 200_000
# An associated feature is on this many sampled posts, at this multiple of its rate on all other posts.
_MIN_FEATURE_COUNT = 3
_MIN_RATE_RATIO = 2
# The significance level, before the Bonferroni correction for the number of features in the sample.
_SIGNIFICANCE_LEVEL = 0.05


class AssociationTest:
    """Tests post sets of a tag view. Only the posts in the view's scope are used."""

    def __init__(self, view: View, ignored_tags: Array) -> None:
        """`ignored_tags` are no evidence of a subject, since housekeeping tags are often assigned together."""
        self._view = view
        self._index = view.get_index()
        self._ignored_tags = ignored_tags

    def is_associated(self, posts: Array, own_tags: Array, min_fraction: float, uses_sites: bool = True) -> bool:
        """Whether at least `min_fraction` of `posts` have an associated word, site or tag other than `own_tags`."""
        sample = sample_ids(posts, _SAMPLE_SIZE)
        tags = self._index.postings.by_post.take(sample)
        tags = tags.filter_values(~np.isin(tags.values, np.concatenate([own_tags, self._ignored_tags])))
        mask = _mask_associated_posts(tags, self._index.counts, len(posts), self._index.totals.tagged)
        if uses_sites:
            sites = Ragged(
                np.arange(len(sample) + 1), self._view.get_sites().site_of_url[self._index.posts.url[sample]]
            )
            mask |= _mask_associated_posts(sites, self._site_counts, len(posts), self._index.totals.posts)
        if mask.mean() < min_fraction and self._index.totals.posts <= _MAX_POST_COUNT_FOR_WORDS:
            words = self._view.with_expanded_subjects(Subjects.WORDS).get_index()
            mask |= _mask_associated_posts(
                words.postings.by_post.take(sample), words.counts, len(posts), words.totals.posts
            )
        return bool(mask.mean() >= min_fraction)

    @cached_property
    def _site_counts(self) -> Array:
        sites = self._view.get_sites()
        return np.bincount(sites.site_of_url, self._index.url_post_counts, len(sites.names))


def _mask_associated_posts(features: Ragged, total_counts: Array, post_count: int, total_post_count: int) -> Array:
    """Returns a mask of the sampled posts that have a significantly overrepresented feature, by the G-test.

    Args:
        features: the feature ids of each sampled post.
        total_counts: shape (feature_count,), each feature's count among all `total_post_count` posts.
        post_count: the size of the set from which the sample was drawn.
    """
    sample_size = len(features)
    other_size = total_post_count - post_count
    ids, counts = arrays.count_unique(features.values)
    if not other_size or not len(ids):
        return np.zeros(sample_size, bool)
    other_counts = np.clip(total_counts[ids] - counts * post_count / sample_size, 0, other_size)
    log_likelihood_ratio = (
        _compute_log_likelihood(counts, sample_size)
        + _compute_log_likelihood(other_counts, other_size)
        - _compute_log_likelihood(counts + other_counts, sample_size + other_size)
    )
    is_associated = (
        (counts >= _MIN_FEATURE_COUNT)
        & (counts * other_size >= _MIN_RATE_RATIO * other_counts * sample_size)
        & (log_likelihood_ratio >= np.log(len(ids) / _SIGNIFICANCE_LEVEL))
    )
    return Ragged(features.offsets, np.searchsorted(ids, features.values)).mask_rows_containing(is_associated)


def _compute_log_likelihood(counts: Array, size: int) -> Array:
    """Returns the maximum Bernoulli log-likelihood of `counts` successes in `size` trials."""
    rate = np.clip(counts / size, 1e-12, 1 - 1e-12)
    return counts * np.log(rate) + (size - counts) * np.log1p(-rate)
