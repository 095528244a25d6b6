"""Updates the screen when the collection is changed, by this process or by another."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from textual.app import App

from isid_tui.api import MINING_MODULES
from isid_tui.model.edits import USERS_SEPARATOR
from isid_tui.model.errors import IsidError
from isid_tui.output.terminal.cells import fit_to_width
from isid_tui.runtime.processes import ensure_prewarmed_worker
from isid_tui.tui.history import ScreenHistory
from isid_tui.tui.messages import SaveDecision
from isid_tui.tui.notifications import notify_error, notify_user
from isid_tui.tui.state.jobs import Job
from isid_tui.tui.state.queries import QueryRunner
from isid_tui.tui.state.session import CollectionProfile, Session

_PROGRESS_INTERVAL_SECONDS = 0.1
_CHANGE_POLL_SECONDS = 1.0
_PREWARM_DELAY_SECONDS = 0.5
# Cells of the confirmation line that are reserved for the text around the decision's description.
_CONFIRMATION_WIDTH = 32
_MIN_ACTION_WIDTH = 12


class ScreenUpdater:
    def __init__(self, app: App[Any], session: Session, history: ScreenHistory) -> None:
        self._app = app
        self._session = session
        self._history = history
        self._profile_runner: QueryRunner[CollectionProfile] = QueryRunner(app, session, self._apply_profile)
        self._support_runner: QueryRunner[int] = QueryRunner(app, session, self._apply_support)

    def start_timers(self) -> None:
        self._app.set_interval(_PROGRESS_INTERVAL_SECONDS, self._show_progress)
        self._app.set_interval(_CHANGE_POLL_SECONDS, self._poll_external_changes)

    def rerun_queries(self) -> None:
        """Must be called whenever the session's collection is replaced."""
        self._profile_runner.run_query(CollectionProfile.from_collection)
        # Runs on every screen, so that topics are mined in the background while other screens are in use.
        self._support_runner.run_query(lambda collection: collection.snapshot.get_topics().support)
        self._update_screen()

    def save_decision(self, decision: SaveDecision) -> None:
        job = self._session.start_decision_job(decision.decide)
        self._app.run_worker(self._confirm_decision(job, decision))

    def change_library(self, work: Callable[[], str]) -> None:
        self._app.run_worker(self._report_result(self._session.start_job(work)))

    async def _confirm_decision(self, job: Job[str], decision: SaveDecision) -> None:
        await job.wait_until_done()
        self._session.decision_jobs.remove(job)
        key = self._session.keymap.get_key_name(decision.inverse_action)

        def format_confirmation(description: str) -> str:
            available_width = max(20, self._app.size.width - _CONFIRMATION_WIDTH)
            # The list of users whose posts the edit changes must not be truncated.
            action, separator, users = description.rpartition(USERS_SEPARATOR)
            suffix = separator + users if separator else ""
            description = (
                fit_to_width(
                    action if separator else description, max(_MIN_ACTION_WIDTH, available_width - len(suffix))
                ).rstrip()
                + suffix
            )
            period = "" if description.endswith("…") else "."
            return f"{decision.verb}: {description}{period} Press {key} to {decision.inverse_action}."

        await self._report_result(job, format_confirmation)

    async def _report_result(self, job: Job[str], format_message: Callable[[str], str] = str) -> None:
        try:
            notify_user(self._app, format_message(await job.wait_for_result()))
        except (IsidError, OSError) as failure:
            notify_error(self._app, failure)
        self.refresh_collection()

    def _poll_external_changes(self) -> None:
        if not self._session.decision_jobs:
            self.refresh_collection()

    def refresh_collection(self, force: bool = False) -> None:
        try:
            if self._session.refresh(force):
                self.rerun_queries()
        except (IsidError, OSError) as failure:
            notify_error(self._app, failure)

    def _update_screen(self) -> None:
        if screen := self._history.mounted_screen:
            screen.update_views()

    def _apply_profile(self, profile: CollectionProfile) -> None:
        if profile != self._session.profile:
            self._session.profile = profile
            self._update_screen()

    def _apply_support(self, support: int) -> None:
        self._apply_profile(replace(self._session.profile, support=support))
        if not self._app.is_headless:
            # With a prewarmed worker, mining after the next edit does not wait for process startup.
            self._app.set_timer(_PREWARM_DELAY_SECONDS, partial(ensure_prewarmed_worker, *MINING_MODULES))
        self._show_progress()

    def _show_progress(self) -> None:
        has_slow_job = self._session.get_progress_job() is not None
        screen = self._history.mounted_screen
        # The screen may still show the progress of a job that was slow only between two calls of this method.
        if screen and (has_slow_job or screen.shows_progress):
            screen.show_progress()
