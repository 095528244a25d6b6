"""Starts the explorer. On exit, completes pending writes and cancels all other jobs."""

import asyncio
import contextlib
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from isid_tui.api import OVERVIEW_MODULES, Library, ReadOptions
from isid_tui.api.collection import Settings
from isid_tui.model.errors import Cancelled, IsidError, format_error
from isid_tui.runtime.crash_reports import format_crash_report, format_stacks, print_crash_report
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.state.jobs import Job
from isid_tui.tui.state.session import OpenRequest, Session
from isid_tui.tui.system.terminal import has_256_colours
lazy from isid_tui.tui.app import IsidApp
lazy from isid_tui.tui.state.push_run import PushRun

_CANCEL_TIMEOUT_SECONDS = 0.3
_PUSH_TIMEOUT_SECONDS = 3.0
# Low enough that one garbage collection takes about a millisecond.
_GC_THRESHOLD = 10_000


def launch_explorer(
    library: Library, settings: dict[str, Any], paths_to_add: Sequence[Path], options: ReadOptions
) -> NoReturn:
    gc.disable()  # Textual's imports would trigger a collection that finds no garbage.
    parsed_settings = Settings(**settings)
    parsed_settings.build_scope()  # Validates the dates now, to report an error on the command line and not in a pane.
    open_request = OpenRequest(library, options, paths_to_add)
    # Reading starts before Textual is imported, so the two overlap.
    session = Session(open_request, parsed_settings)
    _configure_runtime()
    # Textual draws on `sys.__stderr__`, which may be redirected. Errors still go to `sys.stderr`.
    sys.__stderr__ = sys.__stdout__  # type: ignore[misc]

    app = IsidApp(session, open_request)
    gc.freeze()  # Excludes the imported modules from garbage collection, which would add input latency.
    gc.set_threshold(_GC_THRESHOLD)
    gc.enable()
    if session.load_job and session.load_job.is_running:
        # This process is idle while a worker process reads the input, so import the modules now.
        session.start_job(lambda: list(map(importlib.import_module, OVERVIEW_MODULES)))

    def handle_sighup(*_: object) -> None:
        app.save_preferences()
        shut_down_session(session)
        os._exit(128 + signal.SIGHUP)

    loop = asyncio.new_event_loop()
    # The default handler logs the exception's message and the arguments of the failed callback.
    loop.set_exception_handler(lambda _, context: print_crash_report(context.get("exception")))
    signal.signal(signal.SIGHUP, handle_sighup)
    loop.add_signal_handler(signal.SIGTERM, app.exit)
    error = app.run(loop=loop)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    app.save_preferences()
    shut_down_session(session)
    if error:
        _print_message(f"isid: {format_error(error)}")
    if app.crash_report:
        _print_message(app.crash_report)
    sys.stdout.flush()
    # A thread inside a NumPy or DuckDB call would block a normal exit. All writes are already complete.
    os._exit(app.return_code or 0)


def _configure_runtime() -> None:
    """Sets the thread switch interval, and the environment variables that Textual reads at import time."""
    os.environ.setdefault("TEXTUAL_FPS", "250")
    # With either variable, Textual writes every key to a file, including those of a remote's token.
    for name in ("TEXTUAL_LOG", "TEXTUAL_DEBUG"):
        os.environ.pop(name, None)
    if has_256_colours():
        os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "256")
    sys.setswitchinterval(0.001)  # A CPU-bound thread releases the GIL sooner.


def shut_down_session(session: Session) -> None:
    """Waits for pending decisions and exports, and cancels all other jobs."""
    for job in session.decision_jobs:
        if error_message := _wait_for_error_message(job):
            _print_message(f"isid: a decision was not saved. {error_message}")
    for job, path in session.exports.items():
        if job.is_running:
            _print_message(f"Finishing {path}. Ctrl-C gives it up.", is_error=False)
        if error_message := _wait_for_error_message(job):
            _print_message(f"isid: {path} was not written. {error_message}")
        else:
            _print_message(job.future.result(), is_error=False)
    if session.is_open and session.load_job and session.load_job.is_running:
        _print_message("The load was stopped. The library is as it was.", is_error=False)
    if session.push_run:
        _stop_push(session.push_run)
    running_jobs = session.get_running_jobs()
    session.cancel_jobs()
    for job in running_jobs:
        job.wait(_CANCEL_TIMEOUT_SECONDS)


def _stop_push(push_run: PushRun) -> None:
    """Lets the current write finish. The journal also covers one that takes longer than the timeout."""
    push_run.job.cancel()
    with contextlib.suppress(KeyboardInterrupt):
        push_run.job.wait(_PUSH_TIMEOUT_SECONDS)
    _print_message(push_run.describe_outcome(), is_error=False)
    if not push_run.job.is_running and not isinstance(push_run.job.future.exception(), Cancelled | None):
        _print_message(f"isid: {_wait_for_error_message(push_run.job)}")


def _wait_for_error_message(job: Job[Any]) -> str:
    """Waits for `job`, or cancels it on Ctrl-C. Returns its error message, or "" if it succeeded."""
    try:
        job.wait()
    except KeyboardInterrupt:
        job.cancel()
        job.wait(_CANCEL_TIMEOUT_SECONDS)
    if job.is_running:
        return "It was stopped."
    error = job.future.exception()
    if isinstance(error, IsidError | OSError):
        return format_error(error)
    return format_crash_report(format_stacks(error)) if error else ""


def _print_message(message: str, is_error: bool = True) -> None:
    stream = sys.stderr if is_error else sys.stdout
    # After SIGHUP the terminal is closed, and writing to it fails.
    with contextlib.suppress(OSError):
        print("\n".join(map(sanitize_line, message.split("\n"))), file=stream, flush=True)
