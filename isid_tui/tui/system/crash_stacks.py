"""Formats the stacks of a crash in Textual, without the local variables that its own report would show."""

from collections.abc import Sequence

from rich.console import RenderableType
from textual.worker import WorkerFailed
lazy from rich.traceback import Traceback

from isid_tui.runtime.crash_reports import format_stack, format_stacks


def format_crash_stacks(error: Exception | None, renderables: Sequence[RenderableType]) -> str:
    """`error` is the app's unhandled exception, if any, and `renderables` are the arguments of `App.panic`."""
    if error:
        return format_stacks(error.error if isinstance(error, WorkerFailed) else error)
    # Textual's input thread passes a rendered traceback instead of its exception.
    tracebacks = [renderable for renderable in renderables if isinstance(renderable, Traceback)]
    return "\n".join(
        format_stack(stack.exc_type, [(frame.filename, frame.lineno, frame.name) for frame in stack.frames])
        for traceback in tracebacks
        for stack in traceback.trace.stacks
    )
