"""A table's note, outside its pane."""

from textual.content import Content
from textual.widgets import Static

from isid_tui.text.escaping import sanitize_line


class NoteLabel(Static):
    """For a note that is too long for a pane's border. It wraps, and takes no line if the note is empty."""

    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self._note = ""

    def show_note(self, note: str) -> None:
        if note != self._note:
            self._note = note
            self.display = bool(note)
            self.update(Content(sanitize_line(note)))
