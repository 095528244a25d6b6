"""`Table`, the type of every query result. Rows are built on access, so a table can be of any length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, cast, overload

import numpy as np

from isid_tui.api.tables.columns import Column, LazyColumn, build_list_column
from isid_tui.api.tables.lazy_order import LazyOrder
from isid_tui.engine.numeric.arrays import Array, stable_argsort
from isid_tui.model.errors import IsidError
from isid_tui.model.keys import RowKey, ValuesKey
from isid_tui.model.plot_data import Plot
from isid_tui.model.rows import Row
lazy from isid_tui.api.tables.row_filter import match_rows

_ROW_BATCH_SIZE = 2_000
_FIRST_LOOKUP_SIZE = 500


@dataclass(frozen=True)
class RowKeyMapper:
    """`get_keys` returns the row keys at an array of positions. `match_key` returns a mask of those that a key
    identifies.
    """

    get_keys: Callable[[Array], Sequence[RowKey]]
    match_key: Callable[[RowKey, Array], Array]


class SortOrder(NamedTuple):
    """The column and direction by which a table's rows are sorted."""

    column: str
    descending: bool


@dataclass(frozen=True, eq=False)
class Table[RowT: Row](Sequence[RowT]):
    """An immutable sequence of dictionaries. `note` is a message for the user, such as why the table is empty.

    Sorting, filtering and slicing return a new table.
    """

    data: dict[str, Column]
    # The column position of each row, in row order.
    row_order: Array | LazyOrder
    note: str = ""
    sorted_by: SortOrder | None = None
    # Callables on an array of positions: a mask of those that match a filter, and their sparkline levels.
    matcher: Callable[[str, Array], Array] | None = field(default=None, repr=False)
    get_sparkline_levels: Callable[[Array], Array] | None = field(default=None, repr=False)
    # Replaces `matcher` where filtering also ranks the rows: returns the filtered table.
    searcher: Callable[[AnyTable, str], AnyTable] | None = field(default=None, repr=False)
    # The terms of the search that produced this table, for highlighting.
    search_terms: tuple[str, ...] = ()
    # Returns the result of that search with the links close in meaning appended. It disregards later operations.
    semantic_search: Callable[[], AnyTable] | None = field(default=None, repr=False)
    # The column positions whose `approximate` value is true.
    approximate_positions: Array = field(default_factory=lambda: np.empty(0, np.int64), repr=False)
    # Identifies a row: a `RowKeyMapper`, or the names of the key columns. Defaults to the first column.
    identity: RowKeyMapper | tuple[str, ...] = field(default=(), repr=False)

    # The chart of a table of series. It shows all rows, whatever is done to the table.
    plot: Plot | None = field(default=None, repr=False)

    # Whether the rows were already pruned to a limit in a way that truncation cannot reproduce, as in an outline.
    is_pruned: bool = False

    @staticmethod
    def from_rows[OtherRowT: Row](
        columns: Sequence[str], rows: Sequence[OtherRowT], note: str = ""
    ) -> Table[OtherRowT]:
        """Builds a table with `columns` and `note` from materialized `rows`. A missing value is None."""
        data: dict[str, Column] = {name: build_list_column([row.get(name) for row in rows]) for name in columns}
        return Table(data, np.arange(len(rows)), note)

    @property
    def order(self) -> Array:
        """`row_order` as an array. After a search, this ranks every match, which a slice of the table avoids."""
        return self.row_order[:] if isinstance(self.row_order, LazyOrder) else self.row_order

    def __len__(self) -> int:
        return len(self.row_order)

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows: {', '.join(self.data)}>"

    @overload
    def __getitem__(self, index: int) -> RowT: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> RowT | Self:
        if isinstance(index, slice):
            return replace(self, row_order=self.row_order[index])
        start = range(len(self))[index]
        [row] = self[start : start + 1]
        return row

    def __iter__(self) -> Iterator[RowT]:
        for start in range(0, len(self), _ROW_BATCH_SIZE):
            batch = self[start : start + _ROW_BATCH_SIZE]
            columns = [batch.column(name) for name in self.data]
            for values in zip(*columns, strict=True):
                row = dict(zip(self.data, values, strict=True))
                yield cast(RowT, row)

    @property
    def columns(self) -> list[str]:
        """The keys of each row, in order."""
        return list(self.data)

    def column(self, name: str) -> list[Any]:
        """Returns the values of the column `name`, in row order."""
        column = self.data[name]
        if isinstance(column, LazyColumn):
            return list(column.values(self.order))
        return column[self.order].tolist()

    @property
    def sortable_columns(self) -> list[str]:
        """The columns that `sort` takes."""
        return [name for name, column in self.data.items() if not isinstance(column, LazyColumn) or column.sort_key]

    def sort(self, name: str, descending: bool | None = None) -> Self:
        """Sorts stably by the column `name`. If `descending` is None, numbers descend and text ascends."""
        if name not in self.sortable_columns:
            raise IsidError(f"These rows cannot be sorted by {name}. Use one of: {', '.join(self.sortable_columns)}.")
        column = self.data[name]
        if isinstance(column, LazyColumn):
            assert column.sort_key
            key = column.sort_key(self.order)
        else:
            key = column[self.order]
        if descending is None:
            descending = not isinstance(column, LazyColumn) or column.descends_by_default
        order = self.order[stable_argsort(key, descending)]
        return replace(self, row_order=order, sorted_by=SortOrder(name, descending))

    def at(self, places: Sequence[int] | Array) -> Self:
        """The rows at the indices `places`, in that order."""
        return replace(self, row_order=self.order[np.asarray(places, np.intp)], sorted_by=None)

    def filter(self, text: str) -> Self:
        """Returns the rows that match `text`, in the query language of docs/keys.md: `filter("python -django")`."""
        if not text.strip() or not len(self):
            return self
        if self.searcher:
            return cast(Self, self.searcher(self, text))
        if self.matcher:
            return replace(self, row_order=self.order[self.matcher(text, self.order)])
        return replace(self, row_order=self.order[match_rows(text, self.columns, self)])

    def get_sparklines(self) -> list[list[int]] | None:
        """For each row, its activity over time as twelve levels from 0 to 8. None if these rows have none."""
        return self.get_sparkline_levels(self.order).tolist() if self.get_sparkline_levels else None

    def row_keys(self) -> Sequence[RowKey]:
        """The key that identifies each row."""
        if isinstance(self.identity, RowKeyMapper):
            return self.identity.get_keys(self.order)
        names = self.identity or self.columns[:1]
        columns = [self.column(name) for name in names]
        return [ValuesKey(values) for values in zip(*columns, strict=True)]

    def find(self, key: RowKey) -> int | None:
        """The index of the row for `key`, or None. The key may come from another table, before a decision or a load."""
        if isinstance(self.identity, RowKeyMapper):
            # A row near the top is found without ranking the rest of a search result.
            for stop in sorted({min(_FIRST_LOOKUP_SIZE, len(self)), len(self)}):
                if len(indices := np.flatnonzero(self.identity.match_key(key, self.row_order[:stop]))):
                    return int(indices[0])
            return None
        keys = self.row_keys()
        return keys.index(key) if key in keys else None

    def with_key_columns(self, *columns: str) -> Self:
        """Returns a copy that uses the values of `columns` as row keys."""
        return replace(self, identity=columns)

    def mark_as_sorted(self, name: str, descending: bool) -> Self:
        """Returns a copy that records `name` and `descending` as the order in which the rows already are."""
        return replace(self, sorted_by=SortOrder(name, descending))

    def with_columns(self, **columns: Column) -> Self:
        """Returns a copy with `columns` appended, or replacing those of the same names."""
        return replace(self, data=self.data | columns)

    def without(self, *names: str) -> Self:
        """Returns a copy without the columns `names`."""
        return replace(self, data={name: column for name, column in self.data.items() if name not in names})

    def without_expensive_columns(self, keep: Sequence[str] = ()) -> Self:
        """Returns a copy without the columns that are slow to compute, such as `expertise`, except those in `keep`."""
        expensive = [
            name for name, column in self.data.items() if isinstance(column, LazyColumn) and column.is_expensive
        ]
        return self.without(*(name for name in expensive if name not in keep))

    def select_approximate(self) -> Self:
        """Returns the rows that a search matched only by meaning or by a fuzzy match."""
        if not len(self.approximate_positions):
            return self[:0]
        if isinstance(self.row_order, LazyOrder) and np.isin(self.approximate_positions, self.row_order.suffix).all():
            positions = self.row_order.suffix
        else:
            positions = self.order
        return replace(self, row_order=positions[np.isin(positions, self.approximate_positions)])

    def with_note(self, note: str) -> Self:
        """Returns a copy with `note` as its note."""
        return replace(self, note=note)

    def cast_rows[OtherRowT: Row](self, row_type: type[OtherRowT]) -> Table[OtherRowT]:
        """Asserts that the columns match `row_type`, a TypedDict from model/rows.py, and casts the table."""
        required: frozenset[str] = vars(row_type)["__required_keys__"]
        assert required <= self.data.keys() <= row_type.__annotations__.keys(), (
            f"{self} does not have the columns of {row_type.__name__}"
        )
        return cast("Table[OtherRowT]", self)


AnyTable = Table[Row]
