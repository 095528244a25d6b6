"""Commands that change the minimum support, for screens whose rows depend on it."""

from textual.screen import Screen

from isid_tui.model.settings import Subjects
from isid_tui.tui.input.commands import CommandMap, ScreenCommand
from isid_tui.tui.messages import ApplySettings
from isid_tui.tui.state.session import Session
lazy from isid_tui.tui.dialogs.prompt import Prompt, parse_integer

TERM_SOURCE_CAPTIONS = frozendict(
    {Subjects.TAGS: "", Subjects.WORDS: "made of words", Subjects.BOTH: "made of tags and words"}
)
_SUPPORT_STEPS = [1, 2, 3, 4, *(step * 10**power for power in range(9) for step in (5, 7, 10, 15, 20, 30, 40))]


class SupportController:
    def __init__(self, screen: Screen[None], session: Session) -> None:
        self._screen = screen
        self._session = session

    def build_commands(self) -> CommandMap:
        return {
            "less": ScreenCommand(self._decrease_support),
            "more": ScreenCommand(self._increase_support),
            "exact": ScreenCommand(self._prompt_for_support),
        }

    def format_caption(self) -> str:
        term_source = TERM_SOURCE_CAPTIONS[self._session.profile.subjects]
        return " · ".join(filter(None, [term_source, f"support ≥ {self._session.support:,}"]))

    def _increase_support(self) -> None:
        support = self._session.support
        self._apply_support(next((step for step in _SUPPORT_STEPS if step > support), support))

    def _decrease_support(self) -> None:
        self._apply_support(max((step for step in _SUPPORT_STEPS if step < self._session.support), default=1))

    def _prompt_for_support(self) -> None:
        hint = f"minimum posts per topic; now {self._session.support:,}"
        dialog = Prompt(self._session, "Support:", lambda text: parse_integer(text, 1), hint)
        dialog.show(self._screen.app, self._apply_support)

    def _apply_support(self, support: int) -> None:
        self._screen.post_message(ApplySettings(self._session.with_support(support)))
