"""Confirmation dialogs. The default choice is No."""

import math
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from textual.app import App

from isid_tui.model.errors import IsidError
from isid_tui.tui.dialogs.prompt import Prompt, PromptChoice
from isid_tui.tui.state.session import Session

_CHOICES = (PromptChoice("No", "no"), PromptChoice("Yes", "yes"))
# Longer than the round trip of a slow connection, and shorter than the time needed to read a question.
GUARD_SECONDS = 0.7


class ConfirmationDialog(Prompt[bool]):
    """`compute_question` runs in a worker thread. No answer is accepted until its result is shown."""

    def __init__(self, session: Session, compute_question: Callable[[], str]) -> None:
        super().__init__(session, "Answer:", self._parse_answer, "y and Enter confirm", self._list_choices)
        self._get_question = cache(compute_question)
        self._shows_question = False

    def _list_choices(self, text: str) -> list[PromptChoice]:
        self._get_question()
        return [choice for choice in _CHOICES if choice.text.startswith(text.strip().lower())]

    def _show_choices(self, choices: Sequence[PromptChoice]) -> None:
        super()._show_choices(choices)
        self._show_message(self._get_question())
        self._shows_question = True

    def _parse_answer(self, text: str) -> bool:
        if text not in ("yes", "no"):
            raise IsidError("Type yes or no.")
        return text == "yes" and self._shows_question


def request_computed_confirmation(
    app: App[Any], session: Session, compute_question: Callable[[], str], on_confirmed: Callable[[], object]
) -> None:
    def handle_answer(is_confirmed: bool) -> None:
        if is_confirmed:
            on_confirmed()

    ConfirmationDialog(session, compute_question).show(app, handle_answer)


def request_confirmation(app: App[Any], session: Session, question: str, on_confirmed: Callable[[], object]) -> None:
    request_computed_confirmation(app, session, lambda: question, on_confirmed)


class GuardedConfirmation(Prompt[str]):
    """Confirms a write to a server. The result is "no", the default, or the `text` of one of `affirmative_choices`.

    It ignores keys and clicks until `GUARD_SECONDS` after it was drawn, so type-ahead cannot answer it.
    """

    def __init__(self, session: Session, question: str, affirmative_choices: Sequence[PromptChoice]) -> None:
        super().__init__(session, "Answer:", self._parse_answer, "y and Enter confirm", self._list_choices, question)
        self._answers = [_CHOICES[0], *affirmative_choices]
        self._question = question
        self._guard_deadline = math.inf

    def accepts_input_at(self, timestamp: float) -> bool:
        return timestamp >= self._guard_deadline

    def on_mount(self) -> None:
        self.call_after_refresh(self._start_guard)

    def _start_guard(self) -> None:
        self._guard_deadline = time.monotonic() + GUARD_SECONDS

    def _list_choices(self, text: str) -> list[PromptChoice]:
        return [choice for choice in self._answers if choice.text.startswith(text.strip().lower())]

    def _submit_input(self) -> None:
        if self.accepts_input_at(time.monotonic()):
            super()._submit_input()

    def _parse_answer(self, text: str) -> str:
        names = [choice.text for choice in self._answers]
        if text not in names:
            raise IsidError(f"{self._question} Type {' or '.join(names)}.")
        return text
