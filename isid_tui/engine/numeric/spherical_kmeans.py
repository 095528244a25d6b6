"""Spherical k-means on sparse vectors, initialized in the space of their leading singular vectors."""

import numpy as np
lazy from scipy.sparse.linalg import svds

from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.tfidf import SparseMatrix

_SEED = 2008
_RESTART_COUNT = 20
_MAX_ITERATIONS = 50
# Up to this many rows or columns, a dense decomposition is faster, and has no limit on the rank.
_MAX_DENSE_SIZE = 100


def compute_truncated_svd(matrix: SparseMatrix, rank: int) -> tuple[Array, Array]:
    """Returns up to `rank` left singular vectors as columns, and their singular values in descending order."""
    if min(matrix.shape) <= _MAX_DENSE_SIZE:
        vectors, values, _ = np.linalg.svd(matrix.toarray().astype(float), full_matrices=False)
    else:
        vectors, values, _ = svds(matrix.astype(float), rank, rng=_SEED, return_singular_vectors="u")
    order = np.argsort(-values, kind="stable")[:rank]
    return vectors[:, order], values[order]


def fit_centroids(matrix: SparseMatrix, points: Array) -> Array:
    """Clusters the rows of `matrix`, and returns unit centroids of shape (cluster_count, column_count).

    Args:
        matrix: The points as rows. A row's Euclidean norm is its weight.
        points: Shape (row_count, cluster_count), the rows in the space of the leading singular vectors. The
            best of several k-means++ runs on them is the starting point.
    """
    random = np.random.default_rng(_SEED)
    cluster_count = points.shape[1]
    runs = [_refine_centroids(points, _seed_centroids(points, cluster_count, random)) for _ in range(_RESTART_COUNT)]
    best = max(runs, key=lambda centroids: (points @ centroids.T).max(axis=1).sum())
    return _refine_centroids(matrix, _compute_centroids(matrix, (points @ best.T).argmax(axis=1), cluster_count))


def _seed_centroids(points: Array, count: int, random: np.random.Generator) -> Array:
    """The k-means++ initialization, with cosine distance."""
    seeds = []
    directions = _normalize_rows(points)
    norms = np.linalg.norm(points, axis=1)
    distances = norms
    for _ in range(count):
        weights = np.maximum(distances, 1e-12)
        seeds.append(random.choice(len(points), p=weights / weights.sum()))
        distances = np.minimum(distances, norms - points @ directions[seeds[-1]])
    return directions[seeds]


def _refine_centroids(points: Array | SparseMatrix, centroids: Array) -> Array:
    """Lloyd's algorithm. An empty cluster has a zero centroid."""
    labels = np.zeros(0, np.intp)
    for _ in range(_MAX_ITERATIONS):
        previous_labels = labels
        labels = (points @ centroids.T).argmax(axis=1)
        if np.array_equal(labels, previous_labels):
            break
        centroids = _compute_centroids(points, labels, len(centroids))
    return centroids


def _compute_centroids(points: Array | SparseMatrix, labels: Array, count: int) -> Array:
    return _normalize_rows((points.T @ np.eye(count)[labels]).T)


def _normalize_rows(rows: Array) -> Array:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
