"""A modal prompt at the bottom of the screen, with a text input and an optional list of choices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Label, OptionList

from isid_tui.model.errors import IsidError
from isid_tui.output.terminal.cells import fit_to_width
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.state.queries import Failure, QueryRunner
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.text_input import TextInput

_MAX_CHOICE_COUNT = 200


@dataclass(frozen=True)
class PromptChoice:
    """Selecting a choice submits `text`, or only puts it in the input if `is_final` is false, as for a directory."""

    label: str
    text: str
    detail: str = ""
    is_final: bool = True


class Prompt[Result](ModalScreen[Result | None]):
    """`parse` converts the input text to the result. If it raises IsidError, the prompt shows the error and stays open.

    `choices` runs in a worker thread whenever the text changes. The initial `text` is selected, so typing replaces it.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "cancel", show=False),
        Binding("tab", "complete", show=False),
        Binding("down", "choose('cursor_down')", show=False),
        Binding("up", "choose('cursor_up')", show=False),
        Binding("pagedown", "choose('page_down')", show=False),
        Binding("pageup", "choose('page_up')", show=False),
    ]
    AUTO_FOCUS = "TextInput"

    def __init__(
        self,
        session: Session,
        label: str,
        parse: Callable[[str], Result],
        hint: str = "",
        choices: Callable[[str], Sequence[PromptChoice]] | None = None,
        explanation: str = "",
        text: str = "",
    ) -> None:
        super().__init__()
        self._label = label
        self._parse = parse
        self._hint = hint
        self._find_choices = choices
        self._choices: Sequence[PromptChoice] = []
        self._runner: QueryRunner[Sequence[PromptChoice]] = QueryRunner(
            self, session, self._show_choices, self._show_error
        )
        self._message_label = Label(Content(sanitize_line(explanation)), classes="message")
        self._message_label.display = bool(explanation)
        self._option_list = OptionList(markup=False, compact=True)
        self._option_list.can_focus = self._option_list.display = False
        self._input = TextInput(text)
        self._input.select_on_focus = bool(text)

    def compose(self) -> ComposeResult:
        with Vertical():
            yield self._message_label
            yield self._option_list
            with Horizontal():
                yield Label(Content(sanitize_line(self._label)), classes="label")
                yield self._input
                yield Label(Content(self._hint), classes="hint")

    def show(self, app: App[Any], on_result: Callable[[Result], object]) -> None:
        """Pushes the prompt, and calls `on_result` with the result unless the prompt is cancelled."""

        def on_dismissed(result: Result | None) -> None:
            if result is not None:
                on_result(result)

        app.push_screen(self, on_dismissed)

    def is_ready_for(self, key: str) -> bool:
        """Keys that act on the list wait until the choices for the current text have loaded."""
        return not self._runner.is_busy or key not in ("enter", "tab", "down", "up")

    def on_mount(self) -> None:
        self._request_choices(self._input.value)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._request_choices(event.value)

    def on_input_submitted(self) -> None:
        self._submit_input()

    def on_option_list_option_selected(self) -> None:
        self._submit_input()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_cancel()

    def action_cancel(self) -> None:
        self._dismiss_once(None)

    def action_complete(self) -> None:
        if self._highlighted_choice and self._highlighted_choice.text == self._input.value:
            self._option_list.action_cursor_down()
        if self._highlighted_choice:
            self._input.value = self._highlighted_choice.text
            self._input.action_end()

    async def action_choose(self, action: str) -> None:
        await self._option_list.run_action(action)

    @property
    def _highlighted_choice(self) -> PromptChoice | None:
        return None if self._option_list.highlighted is None else self._choices[self._option_list.highlighted]

    def _request_choices(self, text: str) -> None:
        if find_choices := self._find_choices:
            self._runner.submit(lambda: find_choices(text)[:_MAX_CHOICE_COUNT])

    def _show_choices(self, choices: Sequence[PromptChoice]) -> None:
        self._choices = choices
        labels = [Content(sanitize_line(choice.label)) for choice in choices]
        width = min(self.app.size.width * 3 // 4, max((label.cell_length for label in labels), default=0) + 4)
        lines = [
            Content.assemble(fit_to_width(label.plain, width), (sanitize_line(choice.detail), "dim"))
            for label, choice in zip(labels, choices, strict=True)
        ]
        self._option_list.set_options(lines)
        self._option_list.highlighted = 0 if choices else None
        self._option_list.display = bool(choices)

    def _submit_input(self) -> None:
        choice = self._highlighted_choice
        if choice and not choice.is_final:
            self.action_complete()
            return
        try:
            result = self._parse(choice.text if choice else self._input.value)
        except IsidError as error:
            self._show_error(error)
        else:
            self._dismiss_once(result)

    def _dismiss_once(self, result: Result | None) -> None:
        # The second click of a double click would dismiss the underlying screen.
        if self.app.screen is self:
            self.dismiss(result)

    def _show_error(self, error: Failure) -> None:
        self._show_message(str(error))

    def _show_message(self, message: str) -> None:
        self._message_label.update(Content(sanitize_line(message)))
        self._message_label.display = True


class CompletingPrompt[Result](Prompt[Result]):
    """Its choices are only completions: Enter submits the text as typed, unless an arrow key has selected one."""

    def action_complete(self) -> None:
        if self._highlighted_choice is None and self._choices:
            self._option_list.highlighted = 0
        if choice := self._highlighted_choice:
            self._input.value = choice.text
        self._input.action_end()

    def _show_choices(self, choices: Sequence[PromptChoice]) -> None:
        super()._show_choices(choices)
        self._option_list.highlighted = None


def create_menu(session: Session, label: str, choices: Sequence[PromptChoice], explanation: str = "") -> Prompt[str]:
    """Creates a prompt that filters the fixed `choices` by the input text, and returns a choice's `text`."""

    def find_matches(text: str) -> list[PromptChoice]:
        words = text.lower().split()
        matches = [choice for choice in choices if all(word in choice.label.lower() for word in words)]
        return sorted(matches, key=lambda choice: not choice.label.lower().startswith(text.lower()))

    def validate_choice(text: str) -> str:
        if text not in (choice.text for choice in choices):
            raise IsidError(f"Nothing here is called {text}.")
        return text

    return Prompt(session, label, validate_choice, choices=find_matches, explanation=explanation)


def parse_integer(text: str, minimum: int) -> int:
    digits = text.strip().replace(",", "")
    if not digits.isdecimal() or not minimum <= int(digits[:12]) < 2**31:
        raise IsidError(f"Type a whole number from {minimum} up, not {text.strip()[:40] or 'nothing'}.")
    return int(digits)
