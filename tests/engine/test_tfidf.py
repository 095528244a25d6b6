"""The sparse operations, compared with dense NumPy, and the conditions under which SciPy is imported."""

import subprocess
import sys

import numpy as np
import pytest
from reference import make_row, write_jsonl

from isid_tui.engine.numeric import tfidf


def make_random_matrices(shape, seed=0):
    """Returns a dense matrix, and the same matrix in sparse format."""
    rng = np.random.default_rng(seed)
    dense = rng.random(shape) * (rng.random(shape) < 0.3)
    dense[-1, -1] = 1
    return dense, tfidf.build_from_coordinates(len(dense), *dense.nonzero(), dense[dense.nonzero()])


def test_normalize_l2_gives_each_row_unit_norm():
    weights = tfidf.normalize_l2(np.array([0, 0, 2]), np.array([3.0, 4.0, 7.0]))
    assert weights.tolist() == [0.6, 0.8, 1]


def test_duplicate_coordinates_are_counted():
    matrix = tfidf.build_from_coordinates(3, np.array([1, 0, 1]), np.array([1, 0, 1]))
    assert matrix.toarray().tolist() == [[1, 0], [0, 2], [0, 0]]


def test_product_equals_dense_product_and_has_sorted_columns():
    (left_dense, left), (right_dense, right) = make_random_matrices((7, 9)), make_random_matrices((9, 5), seed=1)
    product = tfidf.multiply_matrices(left, right)
    assert product.toarray() == pytest.approx(left_dense @ right_dense)
    assert product.indices.tolist() == (left_dense @ right_dense).nonzero()[1].tolist()


def test_get_values_returns_zero_outside_the_matrix():
    _, matrix = make_random_matrices((2, 3))
    assert tfidf.get_values(matrix, np.array([1, -1, 2, 1]), np.array([2, 2, 2, 3])).tolist() == [1, 0, 0, 0]
    assert tfidf.get_values(matrix, np.zeros(0, int), np.zeros(0, int)).tolist() == []


def test_keep_largest_breaks_ties_by_lowest_column():
    matrix = tfidf.build_from_coordinates(2, np.array([0, 0, 0, 1]), np.array([0, 1, 2, 1]), np.array([1, 1, 2, 5]))
    assert tfidf.keep_largest(matrix, 2).toarray().tolist() == [[1, 0, 2], [0, 5, 0]]


@pytest.mark.parametrize(
    ("command", "imports_scipy"), [("topics", False), ("stories", False), ("duplicates", False), ("suggest", True)]
)
def test_only_tag_suggestions_import_scipy_although_the_stemmer_is_used(command, imports_scipy):
    tags = ["recipe", "recipes", "node", "nodejs", ""]
    path = write_jsonl([make_row("me", f"http://x/{n}", tags[n % 5], "2020-01-01", title="Soup") for n in range(20)])
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "isid_tui", command, "--from", path],
        capture_output=True,
        text=True,
        check=True,
    )
    modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "nltk.stem.porter" in modules
    assert ("scipy" in modules) == imports_scipy
    assert "scipy.stats" not in modules
