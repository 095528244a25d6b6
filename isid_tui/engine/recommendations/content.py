"""The content signal: a ridge regression of "the profile has this URL" on the tags, words and site of every URL.

The Gram matrix is the same for every profile, so its inverse is cached. It is diagonal, except for the block of the
most frequent tags. That block discounts tags that occur together, so a profile's distinctive tags decide.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from isid_tui.engine.analysis.summaries import get_url_tags
from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.numeric import arrays, tfidf
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.tfidf import SparseMatrix
from isid_tui.engine.recommendations.priors import compute_priors
from isid_tui.engine.recommendations.weighted_rows import WeightedRows
from isid_tui.engine.view import View
from isid_tui.model.settings import Subjects


class TermField(StrEnum):
    """The fields of a URL's vector, in the order of their columns."""

    TAG = "tag"
    WORD = "word"
    SITE = "site"


# The regularization and the weight of each `TermField`.
_PENALTIES = (60.0, 30.0, 10.0)
_FIELD_WEIGHTS = (1.0, 0.4, 0.6)
# The weight and the pseudocount of the user's share of each tag's posts.
_OWN_TAG_WEIGHT = 0.2
_OWN_TAG_PSEUDOCOUNT = 20.0
_CORRELATED_TAG_COUNT = 500
_MAX_GRAM_URLS = 50_000
# A URL's vector omits the terms with a smaller share of its assignments, which bounds its size.
_MIN_TERM_SHARE = 0.001
# Above this, indexing the words would take longer than all the rest, so they are used only in place of tags.
_MAX_POSTS_WITH_WORDS = 200_000


@dataclass(frozen=True, eq=False)
class ContentModel(CacheEntry):
    # Each URL's terms. The part of each field is a unit vector.
    vectors: WeightedRows
    # The first term id of each `TermField`, and then the term count.
    field_offsets: Array
    priors: Array
    # The URL ids by descending prior, and for each term the indices into that array of the URLs that have it.
    ranked_urls: Array
    postings: WeightedRows
    # The inverse of the regularized Gram matrix, times the field weights: its diagonal, and its leading block.
    inverse_diagonal: Array
    inverse_block: Array

    def locate_term(self, term: int) -> tuple[TermField, int]:
        """Returns the field of `term`, and its tag, word or site id."""
        field_index = int(np.searchsorted(self.field_offsets, term, "right")) - 1
        return list(TermField)[field_index], term - int(self.field_offsets[field_index])

    def fit_coefficients(self, profile_vectors: SparseMatrix) -> Array:
        """Returns each term's coefficient for the profile whose URLs have the rows of `profile_vectors`."""
        sums = np.zeros(self.vectors.column_count, np.float32)
        np.add.at(sums, profile_vectors.indices, profile_vectors.data)
        coefficients = sums * self.inverse_diagonal
        block = slice(len(self.inverse_block))
        coefficients[block] = self.inverse_block @ sums[block]
        return coefficients


def add_own_tags(coefficients: Array, view: View, posts: Array) -> None:
    """Raises the `coefficients` of the tags of `posts`, which say more about their user than other users' tags do."""
    index = view.get_index()
    tags, counts = arrays.count_unique(index.postings.by_post.take(posts).values)
    coefficients[tags] += _OWN_TAG_WEIGHT * counts / (index.counts[tags] + _OWN_TAG_PSEUDOCOUNT)


def get_word_view(view: View) -> View:
    return view.with_expanded_subjects(Subjects.WORDS)


@memoized
def get_content_model(view: View, requires_words: bool) -> ContentModel:
    """`view` must be a tag view. With `requires_words`, words are used whatever the collection's size."""
    uses_words = requires_words or view.get_index().totals.posts <= _MAX_POSTS_WITH_WORDS

    def build(_: EntryBuilder) -> ContentModel:
        return _build_model(view, uses_words)

    name = "link-content-words" if uses_words else "link-content"
    return view.cache.get_or_build_entry(name, ContentModel, build, "Comparing links")


def _build_model(view: View, uses_words: bool) -> ContentModel:
    user_counts = view.get_post_filter().url_post_counts
    tags = _build_term_vectors(view)
    words = _build_term_vectors(get_word_view(view)) if uses_words else tags[:, :0]
    fields = [tags, words, _build_site_vectors(view)]
    field_sizes = np.array([field.shape[1] for field in fields])
    inverse_block = _invert_gram_block(tags, user_counts)
    vectors = tfidf.stack_columns(fields)
    del tags, words, fields

    gram_diagonal = np.sqrt(user_counts, dtype=np.float32) @ vectors.power(2)
    inverse_diagonal = np.repeat(_FIELD_WEIGHTS, field_sizes) / (gram_diagonal + np.repeat(_PENALTIES, field_sizes))
    priors = compute_priors(view)
    ranked_urls = arrays.stable_argsort(priors, descending=True)[: np.count_nonzero(priors)].astype(np.int32)
    return ContentModel(
        vectors=WeightedRows.from_matrix(vectors),
        field_offsets=arrays.compute_offsets(field_sizes),
        priors=priors,
        ranked_urls=ranked_urls,
        postings=WeightedRows.from_matrix(vectors[ranked_urls].T),
        inverse_diagonal=inverse_diagonal.astype(np.float32),
        inverse_block=inverse_block,
    )


def _build_term_vectors(view: View) -> SparseMatrix:
    """Returns, for each URL and each tag or word of `view`, the square root of its share of the URL's assignments."""
    url_tags = get_url_tags(view)
    shares = tfidf.build_from_rows(url_tags.tags, url_tags.user_counts.astype(np.float32), len(view.get_index().counts))
    shares.data /= np.repeat(shares.sum(axis=1), url_tags.tags.sizes)
    return tfidf.filter_entries(shares, shares.data >= _MIN_TERM_SHARE).sqrt()


def _build_site_vectors(view: View) -> SparseMatrix:
    """A site that has most URLs, such as the only site of a forum's dump, distinguishes nothing and is omitted."""
    sites = view.get_sites()
    is_in_scope = view.get_post_filter().url_post_counts > 0
    site_sizes = arrays.count_ids(len(sites.names), sites.site_of_url, is_in_scope)
    is_informative = 2 * site_sizes <= np.count_nonzero(is_in_scope)
    if (unnamed_site := sites.names.find("")) is not None:
        is_informative[unnamed_site] = False
    has_site = is_in_scope & is_informative[sites.site_of_url]
    return tfidf.build_from_rows(Ragged(arrays.compute_offsets(has_site), sites.site_of_url[has_site]))


def _invert_gram_block(tags: SparseMatrix, user_counts: Array) -> Array:
    """Estimates the Gram matrix of the most frequent tags from a systematic sample of the URLs in scope."""
    urls = np.flatnonzero(user_counts)
    stride = len(urls) // _MAX_GRAM_URLS + 1
    sample = tags[urls[::stride]][:, :_CORRELATED_TAG_COUNT]
    url_weights = stride * np.sqrt(user_counts[urls[::stride]])
    gram = (sample.T @ sample.multiply(url_weights[:, None])).toarray()
    return (_FIELD_WEIGHTS[0] * np.linalg.inv(gram + _PENALTIES[0] * np.eye(len(gram)))).astype(np.float32)
