"""The input line for a filter or a search. The lists update as its text changes."""

from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Label

from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.state.queries import QueryRunner
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.text_input import TextInput

# A name, and the full filter text that results from completing it.
type Completion = tuple[str, str]


class FilterBox(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "close(False)", show=False),
        Binding("tab", "complete", show=False),
        Binding("down", "move('down')", show=False),
        Binding("up", "move('up')", show=False),
        Binding("pagedown", "move('page_down')", show=False),
        Binding("pageup", "move('page_up')", show=False),
    ]

    @dataclass
    class Changed(Message):
        text: str

    @dataclass
    class Closed(Message):
        is_submitted: bool

    @dataclass
    class Moved(Message):
        """A key that moves in the list was pressed."""

        action: str

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._label = Label(classes="label")
        self._input = TextInput()
        self._hint = Label(classes="hint")
        self._runner: QueryRunner[list[Completion]] = QueryRunner(self, session, self._show_completions)
        self._completions: list[Completion] = []
        self._has_completion = False
        self._default_hint = ""

    @property
    def is_open(self) -> bool:
        return self.is_attached and self.display

    @property
    def is_completing(self) -> bool:
        return self._runner.is_busy

    def compose(self) -> ComposeResult:
        yield self._label
        yield self._input
        yield self._hint

    def open(self, label: str, text: str, hint: str, has_completion: bool = False) -> None:
        """With `has_completion`, Tab completes the name of a tag, user or site."""
        self._has_completion = has_completion
        self._default_hint = hint
        self._label.update(Content(label))
        with self._input.prevent(Input.Changed):
            self._input.value = text
        self._input.cursor_position = len(text)
        self._show_completions([])
        self.display = True
        self.screen.set_focus(self._input)

    def select_text(self) -> None:
        """Selects the whole input, so that typing replaces it."""
        self._input.select_all()

    def on_input_changed(self, event: Input.Changed) -> None:
        self.post_message(self.Changed(event.value))
        if self._has_completion:
            self._runner.run_query(lambda collection: collection.complete_filter(event.value))

    def on_input_submitted(self) -> None:
        self.action_close(True)

    def action_close(self, is_submitted: bool) -> None:
        self.post_message(self.Closed(is_submitted))

    def action_complete(self) -> None:
        if self._completions:
            self._input.value = self._completions[0][1]
            self._input.action_end()

    def action_move(self, action: str) -> None:
        self.post_message(self.Moved(action))

    def _show_completions(self, completions: list[Completion]) -> None:
        self._completions = completions
        names = [sanitize_line(name) for name, _ in completions]
        if names:
            hint = Content.assemble("tab ", (names[0], "$accent"), "  ", "  ".join(names[1:]))
        else:
            hint = Content(self._default_hint)
        self._hint.update(hint, layout=False)
