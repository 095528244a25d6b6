"""The cached embeddings of all posts' titles and notes, and nearest-neighbor search among them."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.cache.mapping import release_pages
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.embeddings.post_vectors import encode_posts
from isid_tui.engine.numeric.arrays import Array, find_first_indices, mask_run_starts, pack_keys
from isid_tui.engine.view import View
from isid_tui.runtime import files
from isid_tui.runtime.progress import checkpoint, report_progress

_PROGRESS_LABEL = "Indexing by meaning"
_ENCODE_BATCH_SIZE = 10_000
# The float32 copy of this many rows fits in the CPU cache.
_SCAN_BATCH_SIZE = 512
# A scan releases the mapped pages after this many rows, which bounds its resident memory.
_MAX_RESIDENT_ROWS = 256 * _SCAN_BATCH_SIZE
_MAX_RESIDENT_POSTS = 1_000_000
_INT8_MAX = np.iinfo(np.int8).max


@dataclass(frozen=True, eq=False)
class LinkVectors(CacheEntry):
    """`vectors[row] * scales[row]` approximates a unit vector, or is zero.

    Posts share a row only if their URL and text are equal, so a private post never affects a public one's vector.
    """

    vectors: Array
    scales: Array
    row_of_post: Array

    def find_nearest_posts(self, query_vector: Array, posts: Array, limit: int) -> Array:
        """Returns up to `limit` of `posts` by descending, positive cosine. One post per row, the first."""
        similarities = self._compute_similarities(query_vector)
        rows = self.row_of_post[posts]
        is_eligible = np.zeros(len(self.scales), bool)
        is_eligible[rows] = True
        is_eligible &= similarities > 0
        eligible_rows = np.flatnonzero(is_eligible)
        if len(eligible_rows) > limit:
            is_eligible[eligible_rows[np.argpartition(-similarities[eligible_rows], limit)[limit:]]] = False
        nearest = posts[is_eligible[rows]]
        nearest = nearest[find_first_indices(self.row_of_post[nearest])]
        return nearest[np.argsort(-similarities[self.row_of_post[nearest]], kind="stable")]

    def _compute_similarities(self, query_vector: Array) -> Array:
        products = np.empty(len(self.scales), np.float32)
        for start in range(0, len(products), _SCAN_BATCH_SIZE):
            batch = slice(start, start + _SCAN_BATCH_SIZE)
            products[batch] = self.vectors[batch].astype(np.float32) @ query_vector
            if batch.stop % _MAX_RESIDENT_ROWS == 0:
                release_pages(self.vectors)
            checkpoint()
        return products * self.scales


@memoized
def get_link_vectors(view: View, encoder: Encoder) -> LinkVectors:
    """The entry depends on the library version, the model and the languages, but not on decisions."""
    key = files.compute_short_hash(encoder.cache_key, view.get_languages())
    return view.version.cache.get_or_build_entry(
        f"link-vectors-{key}-of-{view.get_posts().directory.name}",
        LinkVectors,
        lambda builder: _build_link_vectors(view, encoder, builder),
        _PROGRESS_LABEL,
    )


def release_post_pages(view: View) -> None:
    """In a large library, reading scattered posts would gradually make all of their mapped pages resident."""
    if len(view.get_posts()) > _MAX_RESIDENT_POSTS:
        view.get_posts().release_memory()
        view.get_notes().release_memory()


def _build_link_vectors(view: View, encoder: Encoder, builder: EntryBuilder) -> LinkVectors:
    post_of_row, row_of_post = _group_equal_posts(view)
    vector_writer = builder.create_array_writer(np.int8)
    scale_writer = builder.create_array_writer(np.float32)
    for start in range(0, len(post_of_row), _ENCODE_BATCH_SIZE):
        report_progress(_PROGRESS_LABEL, start / len(post_of_row))
        vectors = encode_posts(view, encoder, post_of_row[start : start + _ENCODE_BATCH_SIZE])
        scales = np.abs(vectors).max(axis=1) / _INT8_MAX
        vector_writer.append(np.rint(vectors / np.where(scales > 0, scales, 1)[:, None]))
        scale_writer.append(scales)
    release_post_pages(view)
    return LinkVectors(vector_writer.map_array().reshape(-1, encoder.dimension), scale_writer.map_array(), row_of_post)


def _group_equal_posts(view: View) -> tuple[Array, Array]:
    """Returns one post id for each row, and the row of each post. A post with a note has a row of its own."""
    posts = view.get_posts()
    keys = pack_keys(posts.url, posts.title + 1)
    posts_with_notes = np.flatnonzero(view.get_notes().by_post.sizes)
    keys[posts_with_notes] = -1 - posts_with_notes
    order = np.argsort(keys).astype(np.int32)
    is_first = mask_run_starts(keys[order])
    row_of_post = np.empty(len(posts), np.int32)
    row_of_post[order] = np.cumsum(is_first, dtype=np.int32) - 1
    return order[is_first], row_of_post
