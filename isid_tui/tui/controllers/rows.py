"""Commands that open, copy or display the cursor row."""

from rich.cells import cell_len

from isid_tui.model.errors import IsidError
from isid_tui.model.keys import UrlKey
from isid_tui.output.terminal import cells
from isid_tui.text.escaping import sanitize_http_url, sanitize_line
from isid_tui.tui.controllers.cursor import CursorContext
from isid_tui.tui.input.commands import CommandMap, ScreenCommand
from isid_tui.tui.messages import OpenDetails, ShowInFull
from isid_tui.tui.notifications import notify_user
from isid_tui.tui.system import terminal
lazy from isid_tui.tui.system.clipboard import copy_text, get_selection_modifier

_MAX_INLINE_VALUE_LENGTH = 50
# Text that would cover more than this fraction of the screen is shown on a separate screen.
_MAX_NOTIFICATION_AREA_RATIO = 0.25


class RowController:
    def __init__(self, cursor: CursorContext) -> None:
        self._cursor = cursor
        self._screen = cursor.screen
        self._session = cursor.session

    def build_commands(self) -> CommandMap:
        cursor = self._cursor
        return {
            "open": ScreenCommand(self._open_subject, lambda: cursor.row_subject is not None),
            "copy": ScreenCommand(self._copy_row, cursor.has_row),
            "browse": ScreenCommand(self._open_in_browser, lambda: cursor.url is not None),
            "whole": ScreenCommand(self._show_full_row, cursor.has_row),
        }

    def _open_subject(self) -> None:
        cursor = self._cursor
        if (subject := cursor.row_subject) and (row := cursor.row):
            title = row.get("title") or row.get("name", "")
            self._screen.post_message(OpenDetails(subject, cursor.get_scope_tags(), title, cursor.term_source))

    def _copy_row(self) -> None:
        table = self._cursor.panes.active_table
        assert table and table.rows and table.row
        column = "url" if isinstance(self._cursor.row_subject, UrlKey) else table.rows.names[0]
        text = cells.format_cell(column, table.row[column], list(table.row))
        self._copy_and_notify(text, "Copied ")

    def _open_in_browser(self) -> None:
        url = sanitize_http_url(self._cursor.url or "")
        if url is None:
            raise IsidError(
                f"Only http and https URLs are opened. Press {self._session.keymap.get_key_name('copy')} to copy."
            )
        if terminal.open_in_browser(url):
            notify_user(self._screen.app, f"Opened {url}")
        else:
            self._copy_and_notify(
                url, "Copied, to paste into your own browser:\n", "No browser can be opened from here.\n"
            )

    def _show_full_row(self) -> None:
        row = self._cursor.row or {}
        lines = []
        for name, value in row.items():
            if text := cells.format_cell(name, value, list(row)):
                heading = cells.format_heading(name, list(row))
                lines.append(f"{heading}:\n{text}\n" if len(text) > _MAX_INLINE_VALUE_LENGTH else f"{heading}: {text}")
        self._screen.post_message(ShowInFull("\n".join(lines)))

    def _copy_and_notify(self, text: str, confirmation: str, preamble: str = "") -> None:
        """Shows `confirmation` if the copy is confirmed, else `preamble`, what was done, and `text` for selection."""
        text = sanitize_line(text)
        result = copy_text(text, self._screen.app.copy_to_clipboard)
        if result.is_confirmed:
            notify_user(self._screen.app, confirmation + text)
            return
        message = f"{preamble}{result.description} {get_selection_modifier()}-drag selects:\n{text}"
        if cell_len(text) > self._screen.app.size.area * _MAX_NOTIFICATION_AREA_RATIO:
            self._screen.post_message(ShowInFull(message))
        else:
            notify_user(self._screen.app, message, has_margins=False)
