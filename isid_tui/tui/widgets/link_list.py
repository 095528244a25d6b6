"""A list of links, some of which can be marked to be edited together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

from textual.binding import BindingType
from textual.strip import Strip

from isid_tui.api import AnyTable
from isid_tui.model.rows import APPROXIMATE_MARK
from isid_tui.text.escaping import pluralize
from isid_tui.tui.input.keymap import build_bindings
from isid_tui.tui.notifications import notify_user
from isid_tui.tui.widgets.marks import draw_mark, format_mark_count
from isid_tui.tui.widgets.query_view import ViewRequest
from isid_tui.tui.widgets.semantic_search import SemanticSearch
from isid_tui.tui.widgets.table_rows import TableRows
from isid_tui.tui.widgets.table_view import TableView


@dataclass(frozen=True)
class LinkSelection:
    """The links that an edit applies to. There may be millions, so `get_urls` is called off the UI thread."""

    name: str
    get_urls: Callable[[], list[str]]
    is_multiple: bool = False


@dataclass(frozen=True)
class _MarkSet:
    """With `is_all`, every listed link is marked except approximate matches. `toggled` inverts a link's mark."""

    toggled: frozenset[str] = frozenset()
    is_all: bool = False

    def is_marked(self, url: str, approximate_urls: frozenset[str]) -> bool:
        return (self.is_all and url not in approximate_urls) != (url in self.toggled)


class LinkList(TableView):
    """Individually set marks persist when the filter changes, so a selection can span several searches."""

    BINDINGS: ClassVar[list[BindingType]] = build_bindings("mark", "mark_all")
    # True if the screen's user has not saved these links, so that an edit must not be limited to that user's posts.
    lists_unsaved_links = False
    _marks = _MarkSet()
    _approximate_urls: frozenset[str] = frozenset()
    _semantic_search: SemanticSearch | None = None

    @property
    def marked_count(self) -> int:
        toggled = self._marks.toggled
        if not self._marks.is_all:
            return len(toggled)
        return max(0, len(self.table or ()) - len(self._approximate_urls ^ toggled))

    @property
    def marked_links(self) -> LinkSelection | None:
        marks = self._marks
        table = self.table
        approximate_urls = self._approximate_urls
        if not self.marked_count or table is None:
            return None

        def get_urls() -> list[str]:
            if not marks.is_all:
                return sorted(marks.toggled)
            return [url for url in table.column("url") if marks.is_marked(url, approximate_urls)]

        return LinkSelection(pluralize(self.marked_count, "marked link"), get_urls, is_multiple=self.marked_count > 1)

    @property
    def status(self) -> str:
        return format_mark_count(self.marked_count)

    def enable_semantic_search(self) -> None:
        """Makes a search also list the links that are close in meaning, if there is an embedding model."""
        self._semantic_search = SemanticSearch(self, self._apply_semantic_rows)

    def clear_marks(self) -> None:
        self._set_marks(_MarkSet())

    def filter_by(self, text: str) -> None:
        if self._marks.is_all:
            self.clear_marks()
        super().filter_by(text)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.row is not None if action in ("mark", "mark_all") else super().check_action(action, parameters)

    def action_mark(self) -> None:
        assert self.row
        self._set_marks(replace(self._marks, toggled=self._marks.toggled ^ {self.row["url"]}))
        self.action_down()

    def action_mark_all(self) -> None:
        self._set_marks(_MarkSet(is_all=not self._marks.is_all))
        if self._marks.is_all and self._approximate_urls:
            key = self.session.keymap.get_key_name("mark")
            notify_user(self.app, f"Approximate matches ({APPROXIMATE_MARK}) are not marked. Press {key} on each.")

    def _create_work(self, request: ViewRequest[AnyTable]) -> Callable[[], TableRows]:
        build_rows = super()._create_work(request)
        return self._semantic_search.extend_work(request, build_rows) if self._semantic_search else build_rows

    def _apply_result(self, prepared: TableRows) -> None:
        is_new_table = prepared.table is not self.table
        if is_new_table:
            approximate_rows = prepared.table.select_approximate()
            self._approximate_urls = frozenset(approximate_rows.column("url") if approximate_rows else ())
        super()._apply_result(prepared)
        if self._semantic_search and (is_new_table or self._semantic_search.was_interrupted):
            self._semantic_search.submit()

    def _apply_semantic_rows(self, rows: TableRows) -> None:
        if rows.request == self._submitted_request:
            self._apply_result(rows)

    def _set_marks(self, marks: _MarkSet) -> None:
        if marks != self._marks:
            self._marks = marks
            self._notify_changed()

    def _draw_result_line(self, y: int) -> Strip:
        line = super()._draw_result_line(y)
        row = self._get_row_at_line(y)
        is_marked = row and self._marks.is_marked(row["url"], self._approximate_urls)
        return draw_mark(line, self.theme_styles) if is_marked else line
