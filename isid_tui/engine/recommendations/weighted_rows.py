"""A sparse matrix in a form that a cache entry can store."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from isid_tui.engine.numeric import tfidf
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, concatenate_ranges
from isid_tui.engine.numeric.tfidf import SparseMatrix


@dataclass(frozen=True, eq=False)
class WeightedRows:
    """`columns` has each row's column indices, and `weights` is parallel to `columns.values`."""

    columns: Ragged
    weights: Array
    column_count: int

    @classmethod
    def from_matrix(cls, matrix: SparseMatrix) -> Self:
        matrix = matrix.tocsr()
        # With one type for both arrays, SciPy does not copy them.
        index_type = np.int32 if matrix.nnz < 2**31 else np.int64
        columns = Ragged(matrix.indptr.astype(index_type, copy=False), matrix.indices.astype(index_type, copy=False))
        return cls(columns, matrix.data, int(matrix.shape[1]))

    @cached_property
    def matrix(self) -> SparseMatrix:
        """The whole matrix. It shares the arrays."""
        return tfidf.build_from_rows(self.columns, self.weights, self.column_count)

    def get_row(self, row: int) -> tuple[Array, Array]:
        """Returns the column indices and the weights of `row`."""
        entries = slice(*self.columns.offsets[row : row + 2])
        return self.columns.values[entries], self.weights[entries]

    def take(self, rows: Array, max_row_size: int | None = None) -> SparseMatrix:
        """Returns the matrix of `rows`, each truncated to its first `max_row_size` entries."""
        starts = self.columns.offsets[rows]
        sizes = np.minimum(self.columns.offsets[rows + 1] - starts, max_row_size or self.column_count)
        entries = concatenate_ranges(starts, sizes)
        columns = Ragged(compute_offsets(sizes), self.columns.values[entries])
        return tfidf.build_from_rows(columns, self.weights[entries], self.column_count)
