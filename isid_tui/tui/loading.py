"""Opens libraries and adds input files while the explorer is running."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from textual.app import App
from textual.notifications import SeverityLevel

from isid_tui.api import Library
from isid_tui.api.library import TemporaryLibrary
from isid_tui.model.errors import AmbiguousDates, Cancelled, IsidError, format_error
from isid_tui.output.terminal.load_report import describe_revisions, format_totals, iter_pull_lines, iter_summary_lines
from isid_tui.runtime import files
from isid_tui.tui.history import ScreenHistory
from isid_tui.tui.notifications import notify_error, notify_user
from isid_tui.tui.screens.text import TextScreen
from isid_tui.tui.state.queries import Failure
from isid_tui.tui.state.session import OpenRequest, OpenResult, Session
lazy from isid_tui.tui.dialogs.prompt import PromptChoice, create_menu

_DIALOG_POLL_SECONDS = 0.05


def create_report_screen(session: Session) -> TextScreen:
    reports = sorted(session.reports, key=lambda report: report.status != "read")
    lines = [f"{format_totals(reports)}." if reports else "Nothing was loaded in this run."]
    for report in reports:
        lines += ["", *iter_summary_lines(report), *(f"  {warning}" for warning in report.warnings)]
    return TextScreen(session, "Load report", "\n".join(lines))


class LibraryLoader:
    """`on_opened` receives whether the screens must be recreated. An error at launch exits the app with that error."""

    def __init__(
        self, app: App[Failure], session: Session, history: ScreenHistory, on_opened: Callable[[bool], Awaitable[None]]
    ) -> None:
        self._app = app
        self._session = session
        self._history = history
        self._on_opened = on_opened

    def open_library(self, open_request: OpenRequest, at_launch: bool = False) -> None:
        self._session.start_loading(open_request)
        self._app.run_worker(self.finish_loading(open_request, at_launch))

    def open_sample(self) -> None:
        self.open_library(OpenRequest(Library.from_paths([files.SAMPLE_PATH]), self._session.options), at_launch=True)

    def add_path(self, path: Path) -> None:
        library = self._session.library
        options = self._session.options
        path_library = Library.from_paths([path], options)
        if not isinstance(path_library, TemporaryLibrary):
            self.open_library(OpenRequest(path_library, options))
        elif not isinstance(library, TemporaryLibrary):
            self.open_library(OpenRequest(library, options, [path]))
        elif self._session.is_open and library.paths != [files.SAMPLE_PATH]:
            self.open_library(OpenRequest(library.with_input_file(path), options))
        else:
            # The user's bookmarks replace the sample and are not added to it.
            self.open_library(OpenRequest(path_library, options))

    async def finish_loading(self, open_request: OpenRequest, at_launch: bool) -> None:
        """Waits for the running load job, and shows its result or error."""
        session = self._session
        assert session.load_job
        try:
            open_result = await session.load_job.wait_for_result()
        except (IsidError, OSError) as failure:
            session.load_job = None
            await self._show_failure(failure, open_request, at_launch)
            return
        needs_new_screens = not session.is_open or open_result.library.path != session.library.path
        needs_new_screens = needs_new_screens or open_result.profile.is_personal != session.profile.is_personal
        while needs_new_screens and self._app.screen.is_modal:
            # Recreating the screens would close the dialog, and the remaining input would run as commands.
            await asyncio.sleep(_DIALOG_POLL_SECONDS)
        session.apply_open_result(open_result)
        await self._on_opened(needs_new_screens)
        session.load_job = None
        if open_request.remote_name:
            self._show_pull_report(open_result)
        else:
            await self._show_reports(open_result, at_launch)

    def _show_pull_report(self, open_result: OpenResult) -> None:
        [report] = open_result.reports
        get_key_name = self._session.keymap.get_key_name
        lines = [*iter_pull_lines(report), *report.warnings, open_result.notice]
        if report.previous_revision:
            lines.append(f"Press {get_key_name('changes')} for the changes.")
        else:
            lines.append(f"Press {get_key_name('prune')} to prune the tags, and {get_key_name('push')} to push.")
        severity: SeverityLevel = "warning" if report.skipped or report.warnings else "information"
        notify_user(self._app, "\n".join(filter(None, lines)), severity)

    async def _show_reports(self, open_result: OpenResult, at_launch: bool) -> None:
        reports = open_result.reports
        lines = []
        if reports and not at_launch and not self._app.screen.is_modal:
            await self._history.open_screen(create_report_screen(self._session))
        elif reports:
            lines.append(
                f"{format_totals(reports)}. Press {self._session.keymap.get_key_name('report')} for the report."
            )
        if reports and (changes := describe_revisions(reports)):
            lines.append(
                f"Since the previous export: {changes}. Press {self._session.keymap.get_key_name('changes')} for them."
            )
        if open_result.notice:
            lines.append(open_result.notice)
        if lines:
            has_warnings = any(report.skipped or report.warnings for report in reports)
            notify_user(self._app, "\n".join(lines), "warning" if has_warnings else "information")

    async def _show_failure(self, error: Failure, open_request: OpenRequest, at_launch: bool) -> None:
        if self._history.current_screen:
            self._history.current_screen.show_progress()
        if isinstance(error, Cancelled):
            notify_user(self._app, "Cancelled. The library is as it was.")
        elif open_request.remote_name:
            notify_error(self._app, error)
        elif isinstance(error, AmbiguousDates):
            choices = [PromptChoice("Day first", "dmy"), PromptChoice("Month first", "mdy")]
            dialog = create_menu(self._session, "Dates:", choices, explanation=error.problem)
            dialog.show(
                self._app,
                lambda date_order: self.open_library(_replace_date_order(open_request, date_order), at_launch),
            )
        elif at_launch:
            self._app.exit(error, return_code=1)
        else:
            advice = "The library is as it was. Options such as --column are given to isid load."
            await self._history.open_screen(
                TextScreen(self._session, "Not loaded", f"{format_error(error)}\n\n{advice}")
            )


def _replace_date_order(open_request: OpenRequest, date_order: str) -> OpenRequest:
    options = replace(open_request.options, dates=date_order)
    library = open_request.library
    return OpenRequest(
        TemporaryLibrary(library.paths, options) if isinstance(library, TemporaryLibrary) else library,
        options,
        open_request.paths_to_add,
    )
