"""Tf-idf vectors: L2 normalization, and the `scipy.sparse` matrices that hold the vectors.

Each caller chooses its own tf and idf formulas; docs/method.md gives them. Every matrix here is in canonical CSR
format: its entries are sorted by row and then by column, without duplicates.

SciPy takes about 0.2 s to import, so it is imported only when the first matrix is built. `normalize_l2` does not
need it, so opening the explorer does not import it.
"""

import numpy as np
lazy from scipy.sparse import csr_array, hstack

from isid_tui.engine.numeric.arrays import Array, Ragged, expand_row_indices

# Annotate with this alias: it is evaluated lazily, while `csr_array` in a dataclass field would import SciPy.
type SparseMatrix = csr_array


def normalize_l2(row: Array, weights: Array) -> Array:
    """Returns `weights`, scaled so that each row has a Euclidean norm of 1.

    Args:
        row: Shape (entry_count,), the row index of each entry (COO format).
        weights: Shape (entry_count,). Each row that has entries must have a nonzero one.
    """
    return weights / np.sqrt(np.bincount(row, weights**2))[row]


def build_from_coordinates(row_count: int, row: Array, column: Array, values: Array | None = None) -> SparseMatrix:
    """Builds a float32 matrix that ends at its last used column. Duplicate entries are summed in float64.

    Args:
        row_count: The number of rows.
        row: Shape (entry_count,), the row index of each entry.
        column: Shape (entry_count,), the column index of each entry.
        values: Shape (entry_count,). By default each entry is 1, so the matrix counts the (row, column) pairs.
    """
    values = np.ones(len(row), np.float32) if values is None else values.astype(float)
    shape = (row_count, _count_columns(column))
    return csr_array((values, (row, column)), shape=shape).astype(np.float32, copy=False)


def build_from_rows(columns: Ragged, values: Array | None = None, column_count: int | None = None) -> SparseMatrix:
    """Builds a matrix from rows that are already sorted.

    Args:
        columns: Each row's column indices, in ascending order.
        values: Parallel to `columns.values`. By default each entry is a float32 1.
        column_count: By default, the matrix ends at its last used column.
    """
    if values is None:
        values = np.ones(len(columns.values), np.float32)
    shape = (len(columns), column_count or _count_columns(columns.values))
    return csr_array((values, columns.values, columns.offsets), shape=shape)


def stack_columns(matrices: list[SparseMatrix]) -> SparseMatrix:
    """Concatenates the columns of `matrices`, which have equal row counts."""
    return hstack(matrices, format="csr")


def get_row_indices(matrix: SparseMatrix) -> Array:
    """Returns the row index of each entry, parallel to `matrix.indices` and `matrix.data`."""
    return expand_row_indices(np.diff(matrix.indptr))


def get_values(matrix: SparseMatrix, row: Array, column: Array) -> Array:
    """Returns `matrix[row[i], column[i]]` for each i. A position outside the matrix gives 0."""
    row_count, column_count = matrix.shape
    is_inside = (row >= 0) & (row < row_count) & (column >= 0) & (column < column_count)
    values = np.zeros(len(row), matrix.dtype)
    if is_inside.any():
        values[is_inside] = matrix[row[is_inside], column[is_inside]]
    return values


def filter_entries(matrix: SparseMatrix, keep_mask: Array) -> SparseMatrix:
    """Returns a copy with only the entries selected by `keep_mask`, which is parallel to `matrix.data`."""
    columns = Ragged(matrix.indptr, matrix.indices).filter_values(keep_mask)
    return build_from_rows(columns, matrix.data[keep_mask], matrix.shape[1])


def keep_largest(matrix: SparseMatrix, max_per_row: int) -> SparseMatrix:
    """Returns a copy with only the `max_per_row` largest entries of each row. Ties prefer the lowest column."""
    row = get_row_indices(matrix)
    order = np.lexsort((-matrix.data, row))
    keep_mask = np.zeros(len(order), bool)
    keep_mask[order] = np.arange(len(order)) - matrix.indptr[row] < max_per_row
    return filter_entries(matrix, keep_mask)


def multiply_matrices(left: SparseMatrix, right: SparseMatrix) -> SparseMatrix:
    """Returns `left @ right` in canonical format.

    The result is rounded to float32, so that in float64 input, sums that differ only in the order of their terms tie.
    """
    product = (left @ right).tocsr()
    product.sort_indices()
    return product.astype(np.float32, copy=False)


def _count_columns(column: Array) -> int:
    return int(column.max(initial=0)) + 1
