"""Candidate pairs whose names need not be alike: nearest neighbours by embedding, or by co-occurring tags."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.embeddings.post_vectors import encode_posts
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.view import View

# Tag ids are in descending order of frequency, so these bounds select the most frequent tags.
_MAX_EMBEDDED_TAGS = 5_000
_MAX_CONTEXT_TAGS = 500
_MAX_EMBEDDED_POSTS_PER_TAG = 8
_MAX_CONTEXT_POSTS_PER_TAG = 50
_MIN_CONTEXT_POSTS = 5
_NAME_WEIGHT = 0.6
_MIN_EMBEDDING_COSINE = 0.5
_MIN_CONTEXT_COSINE = 0.4
_BLOCK_SIZE = 500
_SEPARATORS_TO_SPACES = str.maketrans("-_/", "   ")


@dataclass(frozen=True, eq=False)
class TagEmbeddings:
    """Unit vectors of the most frequent tags, indexed by tag id. A row is zero if the model cannot encode its text."""

    names: Array
    # The mean vector of each tag's posts, relative to the collection's mean.
    posts: Array

    def mask_embedded(self, tags: Array) -> Array:
        return np.isin(tags, np.flatnonzero(self.names.any(axis=1)))


def embed_tags(view: View, encoder: Encoder) -> TagEmbeddings:
    """The index of `view` must have a tag in use."""
    index = view.get_index()
    tags = np.arange(min(len(index.counts), _MAX_EMBEDDED_TAGS))
    names = [name.translate(_SEPARATORS_TO_SPACES) for name in index.get_names(tags)]
    sample = sample_posts(index, tags, _MAX_EMBEDDED_POSTS_PER_TAG)
    post_ids, sample_rows = np.unique(sample.values, return_inverse=True)
    post_vectors = encode_posts(view, encoder, post_ids)
    has_text = post_vectors.any(axis=1)
    post_vectors[has_text] -= post_vectors.sum(axis=0) / max(1, has_text.sum())
    sums = np.zeros((len(tags), encoder.dimension), np.float32)
    has_posts = sample.sizes > 0
    sums[has_posts] = np.add.reduceat(post_vectors[sample_rows], sample.offsets[:-1][has_posts])
    return TagEmbeddings(encoder.encode_texts(names, view.get_languages()), _normalize_rows(sums))


def find_embedding_neighbors(embeddings: TagEmbeddings) -> tuple[Array, Array]:
    """Returns the ids of tags, and of the more frequent tag that is nearest to each in name and posts."""
    vectors = np.hstack([embeddings.names * _NAME_WEIGHT**0.5, embeddings.posts * (1 - _NAME_WEIGHT) ** 0.5])
    return _find_nearest_predecessors(_normalize_rows(vectors), _MIN_EMBEDDING_COSINE, embeddings.names.any(axis=1))


def find_context_neighbors(index: TagIndex) -> tuple[Array, Array]:
    """Returns the ids of tags, and of the more frequent tag whose co-occurring tags are most like those of each."""
    tag_count = min(len(index.counts), _MAX_CONTEXT_TAGS)
    sample = sample_posts(index, np.arange(tag_count), _MAX_CONTEXT_POSTS_PER_TAG)
    post_tags = index.postings.by_post.take(sample.values)
    rows = np.repeat(arrays.expand_row_indices(sample.sizes), post_tags.sizes).astype(np.int64)
    rows, columns = arrays.select_rows(
        (post_tags.values < tag_count) & (post_tags.values != rows), rows, post_tags.values
    )
    counts = np.bincount(rows * tag_count + columns, minlength=tag_count**2).reshape(tag_count, tag_count)
    idf = np.log1p(tag_count / np.maximum(np.count_nonzero(counts, axis=0), 1))
    vectors = _normalize_rows((np.sqrt(counts) * idf).astype(np.float32))
    return _find_nearest_predecessors(vectors, _MIN_CONTEXT_COSINE, sample.sizes >= _MIN_CONTEXT_POSTS)


def sample_posts(index: TagIndex, tags: Array, max_posts: int) -> Ragged:
    """Returns a systematic sample of at most `max_posts` post ids for each of `tags`."""
    sizes = np.minimum(index.counts[tags], max_posts)
    offsets = arrays.compute_offsets(sizes)
    rows = arrays.expand_row_indices(sizes)
    ranks = np.arange(len(rows)) - offsets[rows]
    by_tag = index.postings.by_tag
    return Ragged(offsets, by_tag.values[by_tag.offsets[tags][rows] + ranks * index.counts[tags][rows] // sizes[rows]])


def _find_nearest_predecessors(vectors: Array, min_cosine: float, is_eligible: Array) -> tuple[Array, Array]:
    """Returns the eligible rows of `vectors` that have an earlier one within `min_cosine`, and the nearest such."""
    rows = np.flatnonzero(is_eligible)
    vectors = vectors[rows]
    nearest = np.zeros(len(rows), np.int64)
    is_close = np.zeros(len(rows), bool)
    for start in range(0, len(rows), _BLOCK_SIZE):
        stop = start + _BLOCK_SIZE
        cosines = np.tril(vectors[start:stop] @ vectors[:stop].T, start - 1)
        nearest[start:stop] = cosines.argmax(axis=1)
        is_close[start:stop] = cosines.max(axis=1) >= min_cosine
    return rows[is_close], rows[nearest[is_close]]


def _normalize_rows(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
