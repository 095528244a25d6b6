"""The base class of dataclasses that are column-oriented tables (structs of arrays)."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from isid_tui.engine.numeric.arrays import Array, Ragged


@dataclass(frozen=True, eq=False)
class Columns:
    """Each positional field of a subclass is a column: an `Array` or a `Ragged` with one row per table row."""

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Returns the rows of all `parts`, in order. Without parts, each column is an empty integer array.

        A subclass with a `Ragged` column must override this.
        """
        if not parts:
            return cls(*(np.zeros(0, np.int64) for field in fields(cls) if not field.kw_only))
        return cls(*map(np.concatenate, zip(*(part._list_columns() for part in parts), strict=True)))

    def select_rows(self, indices: Array) -> Self:
        """Returns the rows at `indices`. A boolean mask of shape (row_count,) also works if no column is `Ragged`."""
        return type(self)(
            *(
                column.take(indices) if isinstance(column, Ragged) else column[indices]
                for column in self._list_columns()
            )
        )

    def _list_columns(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self) if not field.kw_only]
