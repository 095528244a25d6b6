"""The screen shown while no collection is open: a start menu, or the loading progress."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList, Static

from isid_tui.api.library import TemporaryLibrary
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.input.actions import WaitPolicy
from isid_tui.tui.input.keymap import build_bindings
from isid_tui.tui.messages import OpenSample
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.input_gate import TIMEOUT_SECONDS
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.query_view import format_progress

_INTRODUCTION = """isid shows what a pile of tagged bookmarks is about, who cares about what, and what is rising.

It reads the exports of browsers and bookmark tools, and any table of posts."""
_IMMEDIATE_ACTIONS = ("quit", "help", "back")


class _StartMenu(OptionList, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = build_bindings("down", "up", "open")

    def action_down(self) -> None:
        self.action_cursor_down()

    def action_up(self) -> None:
        self.action_cursor_up()

    def action_open(self) -> None:
        self.action_select()


class WelcomeScreen(ExplorerScreen):
    SHOWS_COLLECTION = False

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Welcome")
        self._message_label = Static()
        self._start_menu = _StartMenu(
            "Open a file or a folder of bookmarks",
            "Explore a synthetic sample",
            "Pull from linkding, Karakeep or Shaarli",
        )

    def compose_panes(self) -> ComposeResult:
        with Vertical():
            yield self._message_label
            yield self._start_menu

    def on_mount(self) -> None:
        self.show_progress()

    def show_progress(self) -> None:
        super().show_progress()
        library = self.session.library
        load_job = self.session.load_job
        if load_job:
            message = Content.styled(
                f"{format_progress(load_job)}\n{self.session.keymap.get_key_name('back')} cancels", "$accent"
            )
        elif isinstance(library, TemporaryLibrary):
            message = Content(_INTRODUCTION)
        else:
            message = Content(
                f"{_INTRODUCTION} What you open here is added to your library, {sanitize_line(str(library.path))}."
            )
        if message != self._message_label.content:
            self._message_label.update(message)
        self.set_class(load_job is not None, "-loading")
        self.set_focus(None if load_job else self._start_menu)

    def is_ready_for(self, key: str) -> bool:
        """Defers keys typed at launch until the collection opens or the timeout expires."""
        load_job = self.session.load_job
        if load_job is None or any(action.id in _IMMEDIATE_ACTIONS for action in self.session.keymap.find_actions(key)):
            return True
        return load_job.is_running and load_job.elapsed_seconds > TIMEOUT_SECONDS[WaitPolicy.FOR_ROW]

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        match event.option_index:
            case 0:
                await self.run_action("app.add")
            case 1:
                self.post_message(OpenSample())
            case _:
                await self.app.run_action("pull")
