"""Assigns each post that has no theme's word to the theme whose centroid is nearest to its embedding."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.embeddings.post_vectors import encode_posts
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.engine.view import View
from isid_tui.runtime import files
from isid_tui.runtime.progress import report_progress

_PROGRESS_LABEL = "Assigning links to themes"
_MIN_SIMILARITY = 0.2
_MEAN_SAMPLE_SIZE = 10_000
_CENTROID_SAMPLE_SIZE = 500
_BATCH_SIZE = 10_000


@dataclass(frozen=True, eq=False)
class ThemeAssignments(CacheEntry):
    """One element per assigned post: its id, its theme's tag id, and its cosine with that theme's centroid."""

    posts: Array
    tags: Array
    similarity: Array

    def select_urls(self, view: View, tag: int) -> tuple[Array, Array]:
        """Returns the URL ids assigned to the theme `tag` by descending similarity, and their similarities."""
        posts, similarity = arrays.select_rows(self.tags == tag, self.posts, self.similarity)
        order = arrays.stable_argsort(similarity, descending=True)
        urls = view.get_posts().url[posts[order]]
        first_indices = arrays.find_first_indices(urls)
        return urls[first_indices], similarity[order][first_indices].astype(float)


def get_theme_assignments(view: View, encoder: Encoder, theme_tags: Array) -> ThemeAssignments:
    """Returns the cached assignments to `theme_tags`, which must not be empty. Only posts in scope are read."""

    def build(_: EntryBuilder) -> ThemeAssignments:
        return _assign_posts(view, encoder, theme_tags)

    key = files.compute_short_hash(encoder.cache_key, theme_tags.tolist())
    return view.cache.get_or_build_entry(f"theme-assignments-{key}", ThemeAssignments, build, _PROGRESS_LABEL)


def _assign_posts(view: View, encoder: Encoder, theme_tags: Array) -> ThemeAssignments:
    index = view.get_index()
    sample = encode_posts(view, encoder, sample_ids(np.flatnonzero(index.included_mask), _MEAN_SAMPLE_SIZE))
    # Subtracting the mean removes the subject that the whole collection shares.
    mean_vector = sample.sum(axis=0) / max(1, np.count_nonzero(sample.any(axis=1)))

    def encode_centered(posts: Array) -> Array:
        vectors = encode_posts(view, encoder, posts)
        return _normalize_rows((vectors - mean_vector) * vectors.any(axis=1, keepdims=True))

    theme_posts = [index.postings.by_tag[tag] for tag in theme_tags.tolist()]
    sums = [encode_centered(sample_ids(posts, _CENTROID_SAMPLE_SIZE)).sum(axis=0) for posts in theme_posts]
    centroids = _normalize_rows(np.array(sums))
    is_uncovered = np.array(index.included_mask)
    is_uncovered[np.concatenate(theme_posts)] = False
    posts = np.flatnonzero(is_uncovered)
    tags = np.zeros(len(posts), np.int32)
    similarity = np.zeros(len(posts), np.float32)
    for start in range(0, len(posts), _BATCH_SIZE):
        report_progress(_PROGRESS_LABEL, start / len(posts))
        batch = slice(start, start + _BATCH_SIZE)
        cosines = encode_centered(posts[batch]) @ centroids.T
        tags[batch] = theme_tags[cosines.argmax(axis=1)]
        similarity[batch] = cosines.max(axis=1)
    return ThemeAssignments(*arrays.select_rows(similarity > _MIN_SIMILARITY, posts, tags, similarity))


def _normalize_rows(vectors: Array) -> Array:
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(norms > 0, norms, 1)
