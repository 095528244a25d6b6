"""The background work of a table view: filters and sorts the result, locates the cursor, and formats nearby rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from isid_tui.api import AnyTable
from isid_tui.model.keys import RowKey
from isid_tui.output.terminal.row_text import select_column_names
from isid_tui.tui.widgets.columns import RowWindow
from isid_tui.tui.widgets.query_view import ViewRequest


@dataclass(frozen=True)
class TableState:
    """The user's filter and sort order. If `column` is None, the table keeps its original order."""

    filter: str = ""
    column: str | None = None
    descending: bool | None = None

    def apply_to(self, table: AnyTable) -> AnyTable:
        table = table.filter(self.filter)
        return table.sort(self.column, self.descending) if self.column in table.sortable_columns else table


@dataclass(frozen=True)
class CursorPosition:
    """The cursor's index, the first visible row's index, the visible row count, and the key of the cursor's row."""

    cursor: int
    top: int
    page_size: int
    row_key: RowKey | None


@dataclass(frozen=True)
class TableRows:
    """`unfiltered` is the query's result, and `table` is that filtered and sorted. `widths` never decrease on
    scrolling.
    """

    request: ViewRequest[AnyTable]
    unfiltered: AnyTable
    table: AnyTable
    names: list[str]
    cursor: int
    top: int
    window: RowWindow
    widths: list[int]


def build_table_rows(
    request: ViewRequest[AnyTable],
    get_result: Callable[[], AnyTable],
    previous: TableRows | None,
    position: CursorPosition,
    columns: Sequence[str],
    is_personal: bool,
) -> TableRows:
    if previous and previous.request == request:
        window = _build_window(previous.table, previous.names, position.top, position.page_size)
        return replace(previous, window=window, widths=list(map(max, previous.widths, window.widths, strict=True)))
    is_state_change_only = previous and replace(previous.request, view_state=request.view_state) == request
    unfiltered = previous.unfiltered if previous and is_state_change_only else get_result()
    assert isinstance(request.view_state, TableState)
    table = request.view_state.apply_to(unfiltered)
    cursor = _find_cursor_index(table, request, previous, position)
    return _lay_out_rows(request, unfiltered, table, cursor, position, columns, is_personal)


def replace_table(
    rows: TableRows, table: AnyTable, position: CursorPosition, columns: Sequence[str], is_personal: bool
) -> TableRows:
    """Returns `rows` with `table` as the result of the same request."""
    cursor = _find_cursor_index(table, rows.request, rows, position)
    return _lay_out_rows(rows.request, rows.unfiltered, table, cursor, position, columns, is_personal)


def _lay_out_rows(
    request: ViewRequest[AnyTable],
    unfiltered: AnyTable,
    table: AnyTable,
    cursor: int,
    position: CursorPosition,
    columns: Sequence[str],
    is_personal: bool,
) -> TableRows:
    # The item stays on the same line of the screen, as far as it can.
    top = max(0, min(cursor - (position.cursor - position.top), cursor, len(table) - position.page_size))
    # The expensive columns are shown, and so computed, only while one of them is the sort column.
    cheap_table = table.without_expensive_columns()
    shows_expensive_columns = table.sorted_by and table.sorted_by.column not in cheap_table.columns
    names = select_column_names(columns, table if shows_expensive_columns else cheap_table, is_personal)
    window = _build_window(table, names, top, position.page_size)
    return TableRows(request, unfiltered, table, names, cursor, top, window, window.widths)


def _build_window(table: AnyTable, names: list[str], top: int, page_size: int) -> RowWindow:
    return RowWindow.from_table(table, names, max(0, top - page_size), top + 2 * page_size)


def _find_cursor_index(
    table: AnyTable, request: ViewRequest[AnyTable], previous: TableRows | None, position: CursorPosition
) -> int:
    """0 for an unrelated query or a changed filter. Otherwise the new index of the row that was under the cursor."""
    if previous is None or position.row_key is None:
        return 0
    scope = request.query.cursor_scope
    if previous.request.query != request.query and (scope is None or scope != previous.request.query.cursor_scope):
        return 0
    old_state = previous.request.view_state
    new_state = request.view_state
    assert isinstance(old_state, TableState) and isinstance(new_state, TableState)
    is_filtering = bool(new_state.filter) and new_state.filter != old_state.filter
    # After sorting with the cursor on the first row, the cursor stays on the first row.
    is_sorting_from_top = position.cursor == 0 and replace(old_state, filter=new_state.filter) != new_state
    if is_filtering or is_sorting_from_top:
        return 0
    index = table.find(position.row_key)
    return max(0, min(position.cursor, len(table) - 1)) if index is None else index
