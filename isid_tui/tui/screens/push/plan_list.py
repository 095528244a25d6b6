"""The rows of a push plan. The marked ones are written."""

from typing import ClassVar

from rich.style import Style
from textual.binding import BindingType
from textual.strip import Strip

from isid_tui.api import Row
from isid_tui.api.sync.push_review import PROBLEM_STATUSES
from isid_tui.model.remotes import PushStatus
from isid_tui.tui.input.keymap import build_bindings
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.columns import ColumnLayout
from isid_tui.tui.widgets.marks import draw_mark
from isid_tui.tui.widgets.table_rows import TableState
from isid_tui.tui.widgets.table_view import TableView


class PushList(TableView):
    """Every pending row is marked, unless its URL is in `excluded_urls`. That set persists across filters and plans."""

    BINDINGS: ClassVar[list[BindingType]] = build_bindings("mark", "mark_all")

    def __init__(self, session: Session) -> None:
        super().__init__(session, "", columns=("title", "change", "status"))
        self.is_master = True
        self.is_editable = True
        self.excluded_urls: frozenset[str] = frozenset()

    def clear_filter(self) -> None:
        """Resets the filter and the sort order for the next query, without running the current one again."""
        self.table_state = TableState()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("mark", "mark_all"):
            return self.is_editable and self.row is not None
        return super().check_action(action, parameters)

    def action_mark(self) -> None:
        assert self.row
        if _is_pending(self.row):
            self._set_excluded_urls(self.excluded_urls ^ {self.row["url"]})
        self.action_down()

    def action_mark_all(self) -> None:
        """Unmarks the listed rows if all of them are marked, and otherwise marks them."""
        assert self.table
        urls = {row["url"] for row in self.table if _is_pending(row)}
        is_all_marked = urls.isdisjoint(self.excluded_urls)
        self._set_excluded_urls(self.excluded_urls | urls if is_all_marked else self.excluded_urls - urls)

    def _set_excluded_urls(self, urls: frozenset[str]) -> None:
        self.excluded_urls = urls
        self._notify_changed()

    def _is_marked(self, row: Row) -> bool:
        return self.is_editable and _is_pending(row) and row["url"] not in self.excluded_urls

    def _get_cell_style(self, column: ColumnLayout, row: Row) -> Style:
        if row["status"] in PROBLEM_STATUSES:
            return self.theme_styles.warning
        if self.is_editable and not self._is_marked(row):
            return self.theme_styles.dim
        return super()._get_cell_style(column, row)

    def _draw_result_line(self, y: int) -> Strip:
        line = super()._draw_result_line(y)
        row = self._get_row_at_line(y)
        return draw_mark(line, self.theme_styles) if row and self._is_marked(row) else line


def _is_pending(row: Row) -> bool:
    return bool(row["status"] == PushStatus.PENDING)
