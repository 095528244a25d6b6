"""Appends the links that are close in meaning to a view's exact search results, in a second job."""

from collections.abc import Callable
from dataclasses import replace

from isid_tui.api import AnyTable
from isid_tui.model.errors import Cancelled, format_error
from isid_tui.runtime import model_files
from isid_tui.tui.notifications import notify_error
from isid_tui.tui.state.queries import Failure, QueryRunner
from isid_tui.tui.widgets.query_view import ViewRequest
from isid_tui.tui.widgets.table_rows import CursorPosition, TableRows, TableState, replace_table
from isid_tui.tui.widgets.table_view import TableView

type _SemanticResult = tuple[AnyTable, TableRows]


class SemanticSearch:
    """It has its own runner, so that the exact matches in `view` never wait for the model or the vectors.

    `apply_rows` receives the view's rows with the approximate matches appended.
    """

    def __init__(self, view: TableView, apply_rows: Callable[[TableRows], None]) -> None:
        self._view = view
        self._apply_rows = apply_rows
        self._runner: QueryRunner[_SemanticResult] = QueryRunner(
            view, view.session, self._handle_result, self._report_failure
        )
        self._reported_error = ""
        # Whether a search was cancelled since the last `submit`. The view may return to the same rows.
        self.was_interrupted = False

    def extend_work(
        self, request: ViewRequest[AnyTable], build_rows: Callable[[], TableRows]
    ) -> Callable[[], TableRows]:
        """A decision or a sort with the cursor on an approximate match takes one step, so that it keeps its row."""
        previous = self._view.rows
        if previous and previous.request != request:
            self._interrupt_search()
        row = self._view.row
        if not (previous and row and row.get("approximate")):
            return build_rows
        if previous.request == request or not _is_same_search(previous.request, request):
            return build_rows
        append_matches = self._bind_search(self._view.get_cursor_position())
        return lambda: append_matches(build_rows())

    def submit(self) -> None:
        """Starts the search for the view's current rows, if they are the result of a search."""
        self.was_interrupted = False
        rows = self._view.rows
        if rows is None or rows.table.semantic_search is None:
            return
        position = self._view.get_cursor_position()
        append_matches = self._bind_search(position if position.cursor else replace(position, row_key=None))

        def search() -> _SemanticResult:
            return rows.table, append_matches(rows) if model_files.find_model_directory() else rows

        self._runner.submit(search, interrupt=False)

    def _interrupt_search(self) -> None:
        """A job that reports progress is left running: it is building the vectors, which the next one needs."""
        if (job := self._runner.job) and job.fraction is None:
            job.cancel()
            self.was_interrupted = True

    def _bind_search(self, position: CursorPosition) -> Callable[[TableRows], TableRows]:
        columns = self._view.columns
        is_personal = self._view.session.profile.is_personal
        return lambda rows: replace_table(rows, _run_semantic_search(rows), position, columns, is_personal)

    def _handle_result(self, result: _SemanticResult) -> None:
        exact_table, rows = result
        if rows.table is exact_table or self._view.table is not exact_table:
            return
        # The cursor may have moved during the search. On the first row, it stays on the best match.
        position = self._view.get_cursor_position()
        index = rows.table.find(position.row_key) if position.row_key is not None and position.cursor else None
        self._apply_rows(replace(rows, cursor=index or 0, top=position.top if index else 0))

    def _report_failure(self, failure: Failure) -> None:
        message = format_error(failure)
        if not isinstance(failure, Cancelled) and message != self._reported_error:
            self._reported_error = message
            notify_error(self._view.app, failure)


def _is_same_search(first: ViewRequest[AnyTable], second: ViewRequest[AnyTable]) -> bool:
    assert isinstance(first.view_state, TableState) and isinstance(second.view_state, TableState)
    return first.query == second.query and first.view_state.filter == second.view_state.filter


def _run_semantic_search(rows: TableRows) -> AnyTable:
    """The search is either the query, which the filter then narrows, or the filter itself."""
    state = rows.request.view_state
    assert isinstance(state, TableState)
    if rows.unfiltered.semantic_search:
        return state.apply_to(rows.unfiltered.semantic_search())
    if rows.table.semantic_search:
        return replace(state, filter="").apply_to(rows.table.semantic_search())
    return rows.table
