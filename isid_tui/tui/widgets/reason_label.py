"""The reason for a row's rank in full, since a narrow pane truncates or drops that column."""

from collections.abc import Iterable

from textual.content import Content
from textual.widgets import Static

from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.widgets.table_view import TableView

# In a narrower terminal, a reason may need a second line.
_MIN_WIDTH_FOR_ONE_LINE = 120


class ReasonLabel(Static):
    """Its height does not depend on its text, so a cursor move causes no layout."""

    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self._reason = ""

    def show_reason(self, views: Iterable[TableView | None]) -> None:
        """Shows the cursor row's reason in the first of `views` that lists reasons. Hides the label if none does."""
        view = next((view for view in views if view and view.rows and "reason" in view.rows.names), None)
        self.display = view is not None
        reason = view.row["reason"] if view and view.row else ""
        if reason != self._reason:
            self._reason = reason
            self.update(Content.assemble(("Why: " if reason else "", "$dim"), sanitize_line(reason)), layout=False)

    def on_resize(self) -> None:
        self.styles.height = 2 if self.app.size.width < _MIN_WIDTH_FOR_ONE_LINE else 1
