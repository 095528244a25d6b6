"""A list of tags, some of which can be marked to be curated together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import BindingType
from textual.strip import Strip

from isid_tui.api import AnyTable
from isid_tui.tui.input.keymap import build_bindings
from isid_tui.tui.state.queries import Query, QueryRunner
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.marks import draw_mark, format_mark_count
from isid_tui.tui.widgets.table_view import TableView


@dataclass(frozen=True)
class TagSelection:
    """`count` marked tags. `get_tags` scans the whole table, so it is called off the UI thread."""

    count: int
    get_tags: Callable[[], list[str]]


class TagList(TableView):
    """Marks are tag names, so they persist when the filter or the order changes."""

    BINDINGS: ClassVar[list[BindingType]] = build_bindings("mark", "mark_all")

    def __init__(
        self, session: Session, title: str, query: Query[AnyTable] | None, columns: Sequence[str], empty_text: str
    ) -> None:
        super().__init__(session, title, query, columns, empty_text)
        self.marks: frozenset[str] = frozenset()
        self._mark_runner: QueryRunner[frozenset[str]] = QueryRunner(self, session, self._set_marks)

    @property
    def marked_tags(self) -> TagSelection | None:
        """The marked tags in the query's order. A tag that a decision has since removed from the list is omitted."""
        marks = self.marks
        if not marks or self.rows is None:
            return None
        table = self.rows.unfiltered
        return TagSelection(len(marks), lambda: [tag for tag in table.column("tag") if tag in marks])

    @property
    def status(self) -> str:
        return format_mark_count(len(self.marks))

    @property
    def shows_requested_query(self) -> bool:
        """Also false while `action_mark_all` is running, so that type-ahead keys wait for the marks."""
        return super().shows_requested_query and not self._mark_runner.is_busy

    def clear_marks(self) -> None:
        self._set_marks(frozenset())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.row is not None if action in ("mark", "mark_all") else super().check_action(action, parameters)

    def action_mark(self) -> None:
        assert self.row
        self._set_marks(self.marks ^ {self.row["tag"]})
        self.action_down()

    def action_mark_all(self) -> None:
        """Adds the listed tags to the marks, or clears all marks if every listed tag has one."""
        table = self.table
        marks = self.marks
        assert table

        def compute_marks() -> frozenset[str]:
            listed = frozenset(table.column("tag"))
            return frozenset() if listed <= marks else marks | listed

        self._mark_runner.submit(compute_marks)

    def _set_marks(self, marks: frozenset[str]) -> None:
        self.marks = marks
        self._notify_changed()

    def _draw_result_line(self, y: int) -> Strip:
        line = super()._draw_result_line(y)
        row = self._get_row_at_line(y)
        return draw_mark(line, self.theme_styles) if row and row["tag"] in self.marks else line
