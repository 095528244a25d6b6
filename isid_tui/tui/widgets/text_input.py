"""One line of typed or pasted text."""

from rich.highlighter import Highlighter
from rich.text import Text
from textual import events
from textual.widgets import Input

from isid_tui.text.escaping import sanitize_line

# Longer than any filter, name or path, and short enough to render without delay.
MAX_INPUT_LENGTH = 1_000


class _PrintableHighlighter(Highlighter):
    """Replaces control characters on display only. A completed name must keep them in the value in order to match."""

    def highlight(self, text: Text) -> None:
        text.plain = sanitize_line(text.plain)


class TextInput(Input):
    def __init__(self, text: str = "") -> None:
        super().__init__(
            text, highlighter=_PrintableHighlighter(), max_length=MAX_INPUT_LENGTH, select_on_focus=False, compact=True
        )
        self.cursor_blink = False  # An idle screen must write no output.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Input would put a password on the clipboard unmasked."""
        return not (self.password and action in ("copy", "cut"))

    def on_paste(self, event: events.Paste) -> None:
        """Joins the pasted lines and truncates them to `MAX_INPUT_LENGTH`. Input would keep one line or nothing."""
        event.prevent_default().stop()
        available_length = MAX_INPUT_LENGTH - len(self.value) + len(self.selected_text)
        self.replace(sanitize_line(" ".join(event.text.splitlines()))[:available_length], *self.selection)
