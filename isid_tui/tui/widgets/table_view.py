"""A virtualized table: only rows near the viewport are formatted, and the cursor follows its row's key."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from isid_tui.api import AnyTable, Row
from isid_tui.api.tables.local_times import localize_times
from isid_tui.model.keys import CommunityKey, SiteKey, StoryKey, TagKey, TopicKey, UrlKey, UserKey
from isid_tui.output.terminal import cells
from isid_tui.output.terminal.row_text import ACTIVITY_COLUMN, DATE_COLUMNS, is_group_row, select_column_names
from isid_tui.tui.input.keymap import build_bindings
from isid_tui.tui.messages import SubjectKey
from isid_tui.tui.state.queries import Query, ViewExport
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.columns import COLUMN_GAP, ColumnLayout, TextRow, fit_columns
from isid_tui.tui.widgets.highlights import highlight_matches
from isid_tui.tui.widgets.query_view import QueryView, ViewRequest
from isid_tui.tui.widgets.table_rows import CursorPosition, TableRows, TableState, build_table_rows

_DIM_COLUMNS = ("url", "site", "spellings", "reason", "kind", "match", "relation", *DATE_COLUMNS)
_WHEEL_ROWS = 3


class TableView(QueryView[AnyTable, TableRows]):
    """`columns` are shown in this order, and dropped from the end if they do not fit."""

    BINDINGS: ClassVar[list[BindingType]] = build_bindings("sort", "reverse")

    @dataclass
    class Highlighted(Message):
        """The row under the cursor has changed, possibly to none."""

        view: TableView

    @dataclass
    class RowActivated(Message):
        """A row was double-clicked."""

        view: TableView

    def __init__(
        self,
        session: Session,
        title: str,
        query: Query[AnyTable] | None = None,
        columns: Sequence[str] = (),
        empty_text: str = "",
        has_header: bool = True,
    ) -> None:
        super().__init__(session, title, query, empty_text)
        self.columns = columns
        self.table_state = TableState()
        self.rows: TableRows | None = None
        self.cursor = 0
        # The cursor of a master table drives other views, so it stays visible without the focus.
        self.is_master = False
        self.has_header = has_header
        self._header_lines = int(has_header)
        self._is_active = False
        self._last_step = 1
        self._column_cache: tuple[object, list[ColumnLayout]] = None, []

    @property
    def table(self) -> AnyTable | None:
        return self.rows.table if self.rows else None

    @property
    def current(self) -> TextRow | None:
        return self.rows.window.get_row(self.cursor) if self.rows else None

    @property
    def row(self) -> Row | None:
        return self.current.values if self.current else None

    @property
    def row_subject(self) -> SubjectKey | None:
        """The subject of the cursor row's first column that identifies one."""
        if self.rows is None or (row := self.row) is None:
            return None
        return next(filter(None, (_get_column_subject(name, row) for name in self.rows.names)), None)

    @property
    def next_row(self) -> Row | None:
        """The row that the cursor reaches if its last move is repeated."""
        text_row = self.rows.window.get_row(self.cursor + self._last_step) if self.rows else None
        return text_row.values if text_row else None

    @property
    def shows_requested_query(self) -> bool:
        return super().shows_requested_query and (not self.table or self.current is not None)

    @property
    def is_current(self) -> bool:
        return super().is_current and self.shows_requested_query

    @property
    def export(self) -> ViewExport | None:
        """The rows as they are filtered and sorted here."""
        if self.requested_query is None:
            return None
        export = self.requested_query.export or ViewExport(self.title, self.requested_query.run)
        table_state = self.table_state
        return replace(export, rows=lambda collection: table_state.apply_to(export.rows(collection)))

    def get_cursor_position(self) -> CursorPosition:
        return CursorPosition(self.cursor, self._top, self._page_size, self.current.key if self.current else None)

    def set_active(self, is_active: bool) -> None:
        self._is_active = is_active
        if is_active:
            self._update_scrollbar(self._top)
        self._refresh_row(self.cursor)

    def filter_by(self, text: str) -> None:
        self.table_state = replace(self.table_state, filter=text)
        self.update()

    def sort_by(self, column: str) -> None:
        """Sorts by `column`, or reverses the order if it is already the sort column."""
        if self.table is None or column not in self.table.sortable_columns:
            return
        current = self.table.sorted_by
        descending = not current[1] if current and current[0] == column else None
        self.table_state = replace(self.table_state, column=column, descending=descending)
        self.update()

    def move_to(self, index: int) -> None:
        if not self.table:
            return
        previous = self.cursor
        self.cursor = max(0, min(index, len(self.table) - 1))
        self._scroll_to_cursor()
        if self.cursor == previous:
            return
        self._last_step = self.cursor - previous
        self._refresh_row(previous)
        self._refresh_row(self.cursor)
        if self.requested_query and not super().is_current:
            self._submit_query(self.requested_query)  # The pending result must use the new cursor row.
        if self.current:
            self.post_message(self.Highlighted(self))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("sort", "reverse") or (self.table is not None and self.has_header)

    def action_top(self) -> None:
        self.move_to(0)

    def action_bottom(self) -> None:
        self.move_to(len(self.table or ()))

    def action_sort(self) -> None:
        if not self.rows:
            return
        # Unlike `rows.names`, these include the expensive columns that are not shown.
        names = select_column_names(self.columns, self.rows.table, self.session.profile.is_personal)
        names = [name for name in names if name in self.rows.table.sortable_columns]
        current = self.rows.table.sorted_by[0] if self.rows.table.sorted_by else None
        if names:
            self.sort_by(names[(names.index(current) + 1) % len(names)] if current in names else names[0])

    def action_reverse(self) -> None:
        if self.table is not None and self.table.sorted_by:
            self.sort_by(self.table.sorted_by[0])
        else:
            self.action_sort()

    def on_click(self, event: events.Click) -> None:
        if self.table and self.can_focus and (index := self._get_clicked_index(event)) is not None:
            self.move_to(index)
            if event.chain > 1:
                self.post_message(self.RowActivated(self))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.prevent_default().stop()
        self._move_by_lines(_WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.prevent_default().stop()
        self._move_by_lines(-_WHEEL_ROWS)

    def on_resize(self) -> None:
        self._scroll_to_cursor()
        self._prefetch_rows()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self.is_vertical_scrollbar_grabbed:
            self.move_to(max(self._top, min(self.cursor, self._top + self._page_size - 1)))
        self._prefetch_rows()

    @property
    def _top(self) -> int:
        return round(self.scroll_y)

    @property
    def _page_size(self) -> int:
        """The number of rows in view. Before the first layout, that is at most the screen's."""
        return max(1, (self.size.height or self.app.size.height) - self._header_lines)

    def _get_view_state(self) -> TableState:
        return self.table_state

    def _create_work(self, request: ViewRequest[AnyTable]) -> Callable[[], TableRows]:
        get_result = self._bind_query(request.query)
        position = self.get_cursor_position()
        previous_rows = self.rows
        columns = self.columns
        is_personal = self.session.profile.is_personal
        timezone = self.session.timezone

        def get_local_result() -> AnyTable:
            return localize_times(get_result(), timezone)

        return lambda: build_table_rows(request, get_local_result, previous_rows, position, columns, is_personal)

    def _apply_result(self, prepared: TableRows) -> None:
        previous = self.current
        is_same_table = self.rows is not None and prepared.table is self.rows.table
        was_filled = self._has_rows(self._top, self._top + self._page_size)
        self.rows = prepared
        if not is_same_table:
            self.cursor = prepared.cursor
            self._scroll_to_row(prepared.top)
            self._notify_changed()
        elif not was_filled or self._column_cache[0] != self._get_column_cache_key():
            self.refresh()
        if not is_same_table or previous is None:
            self.post_message(self.Highlighted(self))
        self._prefetch_rows()

    def _clear_result(self) -> None:
        self.rows = None
        self.cursor = 0
        self._update_scrollbar(0)
        self.post_message(self.Highlighted(self))

    def _update_scrollbar(self, top: int) -> None:
        """A new virtual height causes a full layout, so it is 0 unless the list is active, a master or scrolled."""
        is_in_use = self._is_active or self.is_master or top > 0
        lines = len(self.table) + self._header_lines if self.table and is_in_use else 0
        if self.show_vertical_scrollbar and lines > self.size.height:
            # The scrollbar stays where it is, and only its thumb changes.
            self.set_reactive(TableView.virtual_size, Size(0, lines))
            self.vertical_scrollbar.window_virtual_size = lines
        else:
            self.virtual_size = Size(0, lines)

    def _scroll_to_row(self, top: int) -> None:
        self._update_scrollbar(top)
        if top != self._top:
            self.scroll_to(y=top, animate=False, force=True)

    def _get_empty_reason(self) -> str | None:
        if self.rows is None or self.rows.table:
            return None if self.rows else ""
        if self.table_state.filter and self.rows.unfiltered:
            return f"Nothing matches. Press {self.session.keymap.get_key_name('back')} to clear the filter."
        return self.rows.table.note or self.empty_text

    def _move_by_lines(self, lines: int) -> None:
        self.move_to(self.cursor + lines)

    def _move_by_pages(self, pages: int) -> None:
        self._scroll_to_row(self._top + pages * self._page_size)
        self._move_by_lines(pages * self._page_size)

    def _scroll_to_cursor(self) -> None:
        self._scroll_to_row(max(min(self._top, self.cursor), self.cursor - self._page_size + 1))

    def _prefetch_rows(self) -> None:
        """Requests more rows before they scroll into view."""
        if self.rows is None or self.requested_query is None or self.job is not None:
            return
        margin = self._page_size // 2
        if not self._has_rows(self._top - margin, self._top + self._page_size + margin):
            self._submit_query(self.requested_query)

    def _has_rows(self, start: int, stop: int) -> bool:
        """Whether the window contains all existing rows in `range(start, stop)`."""
        if self.rows is None:
            return False
        window = self.rows.window
        return window.start <= max(0, start) and min(stop, len(self.rows.table)) <= window.stop

    def _get_row_at_line(self, y: int) -> Row | None:
        """Returns the row on line `y` of the viewport, or None for the header or an empty line."""
        if self.rows is None or y < self._header_lines:
            return None
        text_row = self.rows.window.get_row(self._top + y - self._header_lines)
        return text_row.values if text_row else None

    def _refresh_row(self, index: int) -> None:
        self.refresh(Region(0, index - self._top + self._header_lines, self.size.width, 1))

    def _get_clicked_index(self, event: events.Click) -> int | None:
        """The index of the clicked row, or None. A click on a heading sorts by its column."""
        offset = event.get_content_offset(self)
        if offset is None or self.table is None:
            return None
        if offset.y < self._header_lines:
            self._sort_by_column_at(offset.x)
            return None
        index = self._top + offset.y - self._header_lines
        return index if index < len(self.table) else None

    def _sort_by_column_at(self, x: int) -> None:
        for column in self._get_columns():
            x -= column.width + COLUMN_GAP
            if x < 0:
                self.sort_by(column.name)
                return

    def _get_column_cache_key(self) -> object:
        assert self.rows
        return self.rows.table, self.rows.widths, self.size.width

    def _get_columns(self) -> list[ColumnLayout]:
        rows = self.rows
        assert rows
        if self._column_cache[0] != self._get_column_cache_key():
            columns = fit_columns(rows.table, rows.names, rows.window, rows.widths, self.size.width - COLUMN_GAP)
            self._column_cache = self._get_column_cache_key(), columns
        return self._column_cache[1]

    def _draw_result_line(self, y: int) -> Strip:
        assert self.rows
        columns = self._get_columns()
        theme_styles = self.theme_styles
        if y < self._header_lines:
            return Strip([Segment("".join(_pad_cell(column, column.heading) for column in columns), theme_styles.dim)])
        index = self._top + y - self._header_lines
        row = self.rows.window.get_row(index)
        if row is None:
            return Strip([])
        texts = [_pad_cell(column, row.texts[column.index][: column.max_length]) for column in columns]
        if index == self.cursor and (self._is_active or self.is_master):
            styles = [theme_styles.cursor if self._is_active else theme_styles.selected] * len(columns)
        else:
            styles = [self._get_cell_style(column, row.values) for column in columns]
        parts = (
            highlight_matches(text, style, self.rows.table.search_terms)
            for text, style in zip(texts, styles, strict=True)
        )
        return Strip(Segment.simplify(chain.from_iterable(parts)))

    def _get_cell_style(self, column: ColumnLayout, row: Row) -> Style:
        theme_styles = self.theme_styles
        if row.get("dead") or row.get("real") is False or is_group_row(row):
            return theme_styles.dim
        if column.index == 0:
            return theme_styles.strong if row.get("real") else theme_styles.text
        if column.name in _DIM_COLUMNS:
            return theme_styles.dim
        return theme_styles.series[0] if column.name == ACTIVITY_COLUMN else theme_styles.text


def _pad_cell(column: ColumnLayout, text: str) -> str:
    return f" {cells.fit_to_width(text, column.width, column.is_number)} "


def _get_column_subject(column: str, row: Row) -> SubjectKey | None:
    match column:
        case "tag":
            return TagKey(row["tag"])
        case "tags" if row.get("node") == "tag":
            return TagKey(row["tags"][0])
        case "tags" if "url" not in row:
            return TopicKey(tuple(row["tags"]))
        case "title" | "url" if "url" in row:
            return UrlKey(row["url"])
        case "user":
            return UserKey(row["user"])
        case "site":
            return SiteKey(row["site"])
        case "name" if "words" in row:
            return StoryKey.from_row(row)
        case "name" if "members" in row:
            return CommunityKey.from_row(row)
    return None
