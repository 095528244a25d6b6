"""The text around the list of a push: its side effects, and the cursor row in full."""

from collections.abc import Sequence

from textual.content import Content
from textual.strip import Strip
from textual.widgets import Static

from isid_tui.api import Row
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.plots import CanvasView
from isid_tui.tui.widgets.query_view import wrap_text

# The cells of a line that a pane's border, margins and scroll bar take.
_PANE_MARGIN_WIDTH = 5
_MAX_SCREEN_FRACTION = 0.25
_MIN_ROW_LINE_COUNT = 4
_ARCHIVE_LABELS = frozendict({None: "", True: "Archive it.", False: "Unarchive it."})


class WarningsView(CanvasView[Sequence[str]]):
    """Its pane is as high as its text, up to a limit, and is hidden if there is no warning."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Warnings")
        self._warnings: Sequence[str] = ()
        self._is_truncated = False

    @property
    def status(self) -> str:
        keys = map(self.session.keymap.get_key_name, ("next_pane", "zoom"))
        return f"{len(self._warnings):,} · {' '.join(keys)} shows all" if self._is_truncated else ""

    def show_warnings(self, warnings: Sequence[str]) -> None:
        self._warnings = warnings
        self.set_query(Query(lambda _: warnings, tuple(warnings)))
        line_count = len(self._draw_lines(warnings, self.app.size.width - _PANE_MARGIN_WIDTH, 0))
        height = min(line_count, max(1, int(self.app.size.height * _MAX_SCREEN_FRACTION)))
        self._is_truncated = height < line_count
        self.can_focus = self._is_truncated or self.has_focus
        assert self.parent
        self.parent.display = bool(warnings)
        self.parent.styles.height = None if self.screen.maximized is self.parent else height + 2
        self.update_pane_title()

    def _draw_lines(self, result: Sequence[str], width: int, height: int) -> list[Strip]:
        style = self.theme_styles.warning
        return [line for warning in result for line in wrap_text(f"• {warning}", width, style)]


class PushRowLabel(Static):
    """Its height changes only for a row that needs more than the usual lines."""

    def show_row(self, row: Row | None) -> None:
        width = max(1, self.app.size.width - 2)
        lines = [line for text in (_list_row_texts(row) if row else ()) for line in text.wrap(width)]
        max_line_count = max(_MIN_ROW_LINE_COUNT, int(self.app.size.height * _MAX_SCREEN_FRACTION))
        self.styles.height = min(max_line_count, max(_MIN_ROW_LINE_COUNT, len(lines)))
        self.update(Content("\n").join(lines), layout=False)


def _list_row_texts(row: Row) -> list[Content]:
    """The change is first, since the end of a very long row is cut off."""
    changes = [
        Content.assemble((label, "$dim"), sanitize_line(", ".join(tags)))
        for label, tags in (("Add: ", row["add_tags"]), ("Remove: ", row["remove_tags"]))
        if tags
    ]
    texts = [
        Content("  ").join(filter(None, [Content(_ARCHIVE_LABELS[row["archive"]]), *changes])),
        Content.styled(sanitize_line(row["reason"] and f"{row['status'].capitalize()}: {row['reason']}"), "$warning"),
        Content.styled(sanitize_line(row["title"]), "bold"),
        Content.styled(sanitize_line(row["url"]), "$dim"),
    ]
    return [text for text in texts if text]
