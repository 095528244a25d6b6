"""Offers the embedding model where it would help, and downloads it in the background."""

import time
from pathlib import Path
from typing import Any

from textual.app import App

from isid_tui.model.errors import IsidError
from isid_tui.tui.history import ScreenHistory
from isid_tui.tui.notifications import notify_error, notify_user
from isid_tui.tui.state.jobs import Job
from isid_tui.tui.state.session import Session
from isid_tui.tui.updates import ScreenUpdater
lazy from isid_tui.api import model_hints
lazy from isid_tui.runtime.model_download import download_model

_POLL_SECONDS = 0.5
# The next key dismisses the prompt, so it is shown only after this long without input.
_MIN_IDLE_SECONDS = 1.5


class ModelController:
    """The prompt is a notification that names the download key, so it never takes the focus or consumes a key."""

    def __init__(self, app: App[Any], session: Session, history: ScreenHistory, updater: ScreenUpdater) -> None:
        self._app = app
        self._session = session
        self._history = history
        self._updater = updater
        self._has_checked_hint = False
        self._download_job: Job[Path] | None = None

    def start_timer(self) -> None:
        self._app.set_interval(_POLL_SECONDS, self._check_screen)

    def start_download(self) -> None:
        if self._download_job and self._download_job.is_running:
            notify_user(self._app, "The embedding model is being downloaded.")
            return
        self._has_checked_hint = True
        self._download_job = self._session.start_job(download_model)
        self._app.run_worker(self._finish_download(self._download_job))

    def _check_screen(self) -> None:
        screen = self._history.mounted_screen
        if self._has_checked_hint or screen is None or screen is not self._app.screen or not self._is_idle():
            return
        if screen.benefits_from_model:
            self._has_checked_hint = True
            self._app.run_worker(self._show_prompt())

    def _is_idle(self) -> bool:
        return time.monotonic() - self._session.key_timestamp >= _MIN_IDLE_SECONDS

    async def _show_prompt(self) -> None:
        collection = self._session.collection
        instruction = f"Press {self._session.keymap.get_key_name('download_model')}"
        job = self._session.start_job(lambda: model_hints.claim_hint(collection, instruction))
        try:
            if hint := await job.wait_for_result():
                notify_user(self._app, hint)
        except (IsidError, OSError) as failure:
            notify_error(self._app, failure)

    async def _finish_download(self, job: Job[Path]) -> None:
        try:
            await job.wait_for_result()
        except (IsidError, OSError) as failure:
            notify_error(self._app, failure)
            return
        notify_user(self._app, "The embedding model is ready.")
        self._updater.refresh_collection(force=True)
