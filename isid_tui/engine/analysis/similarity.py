"""Cosine similarity of links over IDF-weighted words and tags: centrality in a selection, and nearest neighbours.

Nearest neighbours also use embeddings, if there is a model.
"""

import numpy as np

from isid_tui.engine.index.selection import Selection
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, expand_row_indices
from isid_tui.engine.numeric.tfidf import normalize_l2
from isid_tui.engine.view import View
from isid_tui.model.settings import Subjects
lazy from isid_tui.engine.embeddings.encoder import Encoder, find_encoder
lazy from isid_tui.engine.embeddings.link_vectors import get_link_vectors
lazy from isid_tui.engine.embeddings.post_vectors import encode_posts

# Words distinguish links better than tags, which are often identical across a selection.
_WEIGHTS = frozendict({Subjects.WORDS: 0.7, Subjects.TAGS: 0.3})
_MAX_SIMILAR_URLS = 30
# The candidates are the posts that share the least frequent words or tags, up to this many.
_MAX_CANDIDATES = 3_000
# This many posts are a sufficient sample of a frequently saved link.
_MAX_QUERY_POSTS = 50
_EMBEDDING_WEIGHT = 0.5
# With embeddings, the candidates are this many of the best by terms, and as many of the nearest by embedding.
_MAX_RESCORED_POSTS = 150
# A scope with more posts is not scanned for the nearest embeddings, which would delay each cursor move.
_MAX_SCANNED_POSTS = 200_000


def compute_centrality(view: View, selection: Selection) -> Array:
    """Return, for each URL of `selection`, the mean similarity (0 to 1) of its posts to the other posts.

    The result has shape (len(selection.urls.ids),).
    """
    post_scores = sum(
        weight * _compute_mean_similarity(view.with_expanded_subjects(subjects).get_index(), selection.posts)
        for subjects, weight in _WEIGHTS.items()
    )
    urls = selection.urls
    item_index = np.searchsorted(urls.ids, selection.index.posts.url[selection.posts])
    return np.bincount(item_index, post_scores, len(urls.ids)) / urls.post_counts


def find_similar_urls(view: View, selection: Selection) -> tuple[Array, Array]:
    """Return the other URLs most similar to `selection`, in descending order, and their similarities (0 to 1)."""
    query_posts = selection.posts[:_MAX_QUERY_POSTS]
    indexes = {view.with_expanded_subjects(subjects).get_index(): weight for subjects, weight in _WEIGHTS.items()}
    candidates = np.unique(np.concatenate([_find_candidate_posts(index, query_posts) for index in indexes]))
    url = view.get_posts().url
    candidates = candidates[~np.isin(url[candidates], url[query_posts])]
    similarity = _compute_term_similarity(indexes, query_posts, candidates)
    encoder = find_encoder()
    if encoder and (query_vector := encode_posts(view, encoder, query_posts).sum(axis=0)).any():
        query_vector /= np.linalg.norm(query_vector)
        candidates = np.union1d(
            candidates[_rank_distinct_urls(url[candidates], similarity)[:_MAX_RESCORED_POSTS]],
            _find_nearest_by_embedding(view, encoder, query_posts, query_vector),
        )
        cosines = np.clip(encode_posts(view, encoder, candidates) @ query_vector, 0, 1)
        term_similarity = _compute_term_similarity(indexes, query_posts, candidates)
        similarity = (1 - _EMBEDDING_WEIGHT) * term_similarity + _EMBEDDING_WEIGHT * cosines
    best = _rank_distinct_urls(url[candidates], similarity)[:_MAX_SIMILAR_URLS]
    return url[candidates[best]], similarity[best]


def _rank_distinct_urls(urls: Array, similarity: Array) -> Array:
    """Returns the index of each URL's highest similarity, in descending order of similarity."""
    order = arrays.stable_argsort(similarity, descending=True)
    return order[arrays.find_first_indices(urls[order])]


def _find_nearest_by_embedding(view: View, encoder: Encoder, query_posts: Array, query_vector: Array) -> Array:
    """Returns posts in scope, excluding those of the query's URLs."""
    included_mask = view.get_index().included_mask
    if np.count_nonzero(included_mask) > _MAX_SCANNED_POSTS:
        return query_posts[:0]
    url = view.get_posts().url
    other_posts = np.flatnonzero(included_mask & ~np.isin(url, url[query_posts]))
    return get_link_vectors(view, encoder).find_nearest_posts(query_vector, other_posts, _MAX_RESCORED_POSTS)


def _compute_term_similarity(indexes: dict[TagIndex, float], query_posts: Array, candidates: Array) -> Array:
    return sum(
        (weight * _compute_cosines(index, query_posts, candidates) for index, weight in indexes.items()),
        np.zeros(len(candidates)),
    )


def _compute_unit_vectors(index: TagIndex, posts: Array) -> tuple[Array, Array, Array]:
    """Return L2-normalized IDF vectors in COO form: index into `posts`, tag or word id, and weight."""
    post_tags = index.postings.by_post.take(posts)
    post = expand_row_indices(post_tags.sizes)
    weight = np.log1p(index.totals.tagged / index.counts[post_tags.values])
    return post, post_tags.values, normalize_l2(post, weight)


def _compute_mean_similarity(index: TagIndex, posts: Array) -> Array:
    """Returns the mean cosine of each of `posts` with the others, shape (len(posts),)."""
    post, item, weight = _compute_unit_vectors(index, posts)
    _, item_index = np.unique(item, return_inverse=True)
    other_weights = np.bincount(item_index, weight)[item_index] - weight
    return np.bincount(post, weight * other_weights, len(posts)) / max(1, len(posts) - 1)


def _find_candidate_posts(index: TagIndex, posts: Array) -> Array:
    """Returns at most `_MAX_CANDIDATES` post ids from the posting lists of the least frequent terms of `posts`."""
    by_tag = index.postings.by_tag
    tags_by_frequency = np.unique(index.postings.by_post.take(posts).values)[::-1]
    previous_counts = arrays.compute_offsets(index.counts[tags_by_frequency])[:-1]
    take_counts = np.clip(_MAX_CANDIDATES - previous_counts, 0, index.counts[tags_by_frequency])
    return by_tag.values[arrays.concatenate_ranges(by_tag.offsets[tags_by_frequency], take_counts)]


def _compute_cosines(index: TagIndex, query_posts: Array, candidates: Array) -> Array:
    """Return the cosine of each of `candidates` with the vector sum of `query_posts`."""
    _, query_item, query_weight = _compute_unit_vectors(index, query_posts)
    items, item_index = np.unique(query_item, return_inverse=True)
    if not len(items):
        return np.zeros(len(candidates))
    query_vector = np.bincount(item_index, query_weight)
    post, item, weight = _compute_unit_vectors(index, candidates)
    item_index, is_shared = arrays.search_sorted(items, item)
    return np.bincount(post, weight * query_vector[item_index] * is_shared, len(candidates)) / np.linalg.norm(
        query_vector
    )
