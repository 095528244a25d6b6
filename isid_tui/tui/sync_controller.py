"""Selects or adds a remote, and then starts a pull or opens the review of a push."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from textual.app import App

from isid_tui.api.library import TemporaryLibrary
from isid_tui.model.errors import IsidError
from isid_tui.tui.history import ScreenHistory
from isid_tui.tui.loading import LibraryLoader
from isid_tui.tui.messages import OpenScreen
from isid_tui.tui.notifications import notify_user
from isid_tui.tui.state.session import OpenRequest, Session
lazy from isid_tui.api.sync.remotes import list_remotes
lazy from isid_tui.tui.dialogs.prompt import PromptChoice, create_menu
lazy from isid_tui.tui.dialogs.remote_setup import RemoteDraft, RemoteSetup
lazy from isid_tui.tui.screens.push.screen import PushScreen


class SyncController:
    def __init__(self, app: App[Any], session: Session, history: ScreenHistory, loader: LibraryLoader) -> None:
        self._app = app
        self._session = session
        self._history = history
        self._loader = loader

    def request_pull(self) -> None:
        self._check_library("pull")
        if list_remotes():
            self._select_remote("Pull from:", self._start_pull)
        else:
            self.prompt_for_remote()

    def request_push(self) -> None:
        self._check_library("push")
        if isinstance(self._history.current_screen, PushScreen):
            return
        if push_run := self._session.push_run:
            self._open_push_screen(push_run.remote_name)
        elif list_remotes():
            self._select_remote("Push to:", self._open_push_screen)
        else:
            raise IsidError(
                f"There is no remote. Press {self._session.keymap.get_key_name('pull')} to add one and pull."
            )

    def prompt_for_remote(self) -> None:
        """Prompts for a new remote, and then pulls it."""
        self._check_library("pull")
        RemoteSetup(self._app, self._session, self._remote_draft, self._start_pull).prompt_for_kind()

    async def report_push(self) -> None:
        """Waits for the running push. The Push screen then shows its results, and any other screen a notification."""
        push_run = self._session.push_run
        if push_run is None:
            return
        await push_run.job.wait_until_done()
        error_message = push_run.get_error_message()
        screen = self._history.mounted_screen
        if isinstance(screen, PushScreen):
            screen.update_views()
            return
        hint = f"Press {self._session.keymap.get_key_name('push')} for the results."
        lines = filter(None, [error_message, f"{push_run.describe_outcome()} {hint}"])
        notify_user(self._app, "\n".join(lines), "warning" if error_message else "information")

    @cached_property
    def _remote_draft(self) -> RemoteDraft:
        return RemoteDraft()

    def _check_library(self, operation: str) -> None:
        library = self._session.library
        if isinstance(library, TemporaryLibrary):
            get_key_name = self._session.keymap.get_key_name
            raise IsidError(
                f"A {operation} needs a library, and {library.name} is open without one. Press {get_key_name('quit')}, "
                f"run isid with no file, and press {get_key_name('pull')}. If the file is an export of the same "
                "account, that pull takes over your decisions."
            )

    def _select_remote(self, label: str, on_selected: Callable[[str], object]) -> None:
        choices = [PromptChoice(row["name"], row["name"], f"{row['kind']} at {row['url']}") for row in list_remotes()]
        if len(choices) == 1:
            on_selected(choices[0].text)
        else:
            create_menu(self._session, label, choices).show(self._app, on_selected)

    def _start_pull(self, remote_name: str) -> None:
        session = self._session
        if session.load_job or session.is_pushing:
            operation = "A pull or a load" if session.load_job else "A push"
            notify_user(self._app, f"{operation} is running. Pull {remote_name} when it has ended.", "warning")
        else:
            self._loader.open_library(OpenRequest(session.library, session.options, remote_name=remote_name))

    def _open_push_screen(self, remote_name: str) -> None:
        self._app.post_message(OpenScreen(PushScreen(self._session, remote_name)))
