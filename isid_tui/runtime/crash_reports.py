"""Crash reports that are safe to publish: exception types, and the file, line and function of each frame.

They omit messages, notes and local variables, any of which can hold a user's tags, titles or URLs.
"""

import contextlib
import errno
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator

_MAX_EXCEPTION_COUNT = 8
_MAX_FRAME_COUNT = 60
_CHILD_NOTE_PREFIX = "In a child process:\n"
_FAULTHANDLER_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.MULTILINE)
_PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))

# A file name, a line number and a function name.
type Frame = tuple[str, int, str]


def format_crash_report(stacks: str) -> str:
    """The complete report around `stacks`, a result of `format_stacks` or `format_stack`."""
    return f"isid crashed. Please report this trace, which contains none of your data:\n{stacks}"


def format_stacks(error: BaseException) -> str:
    """The type and stack of `error`, and of the exceptions that caused it or that it groups."""
    sections = []
    for label, exception in _walk_exceptions(error):
        sections.append(format_stack(label + _describe_exception(exception), _walk_frames(exception)))
        sections += [note for note in getattr(exception, "__notes__", ()) if note.startswith(_CHILD_NOTE_PREFIX)]
    return "\n".join(sections)


def format_stack(heading: str, frames: Iterable[Frame]) -> str:
    """`frames` has the innermost frame last."""
    lines = [f"  {_shorten_path(path)}:{line_number} in {function}" for path, line_number, function in frames]
    if len(lines) > _MAX_FRAME_COUNT:
        lines[:-_MAX_FRAME_COUNT] = [f"  ({len(lines) - _MAX_FRAME_COUNT} outer frames omitted)"]
    return "\n".join([heading, *lines])


def format_child_report(report: str) -> str:
    """A child's `report` is a result of `format_stacks`, or after a fatal signal the output of `faulthandler`."""
    if not report.startswith("Fatal Python error"):
        return report.strip()
    frames = [(path, int(line_number), function) for path, line_number, function in _FAULTHANDLER_FRAME.findall(report)]
    return format_stack("Python stack", reversed(frames)) if frames else ""


def add_child_note(error: BaseException, stacks: str) -> None:
    """Attaches `stacks` to `error`, whose traceback does not survive pickling. Reports include this note only."""
    error.add_note(_CHILD_NOTE_PREFIX + stacks)


def print_crash_report(error: BaseException | None) -> None:
    if error is not None and not isinstance(error, KeyboardInterrupt | SystemExit):
        with contextlib.suppress(OSError):
            print(format_crash_report(format_stacks(error)), file=sys.stderr, flush=True)


def install_crash_hooks() -> None:
    """Replaces Python's reports of uncaught exceptions in the main thread, other threads and finalizers."""
    sys.excepthook = lambda _type, error, _traceback: print_crash_report(error)
    threading.excepthook = lambda arguments: print_crash_report(arguments.exc_value)
    sys.unraisablehook = lambda arguments: print_crash_report(arguments.exc_value)


def _walk_exceptions(error: BaseException) -> list[tuple[str, BaseException]]:
    """Breadth first, each with a label for its relation to the one that leads to it."""
    entries = [("", error)]
    for _, exception in entries:
        cause = exception.__cause__ or (None if exception.__suppress_context__ else exception.__context__)
        members = exception.exceptions if isinstance(exception, BaseExceptionGroup) else ()
        for label, related in [("Caused by ", cause), *(("Containing ", member) for member in members)]:
            is_new = all(related is not visited for _, visited in entries)
            if related is not None and is_new and len(entries) < _MAX_EXCEPTION_COUNT:
                entries.append((label, related))
    return entries


def _walk_frames(error: BaseException) -> Iterator[Frame]:
    traceback = error.__traceback__
    while traceback:
        code = traceback.tb_frame.f_code
        yield code.co_filename, traceback.tb_lineno, code.co_name
        traceback = traceback.tb_next


def _describe_exception(error: BaseException) -> str:
    """The qualified type, with a module name or an error code if it has one."""
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    if isinstance(error, ImportError) and error.name:
        return f"{name} ({error.name})"
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        return f"{name} ({errno.errorcode[error.errno]})"
    return name


def _shorten_path(path: str) -> str:
    """`path` relative to its import root, since an absolute path usually contains the account's name."""
    roots = [os.path.join(root, "") for root in (_PACKAGE_PARENT, *sys.path) if root]
    relative_paths = [path.removeprefix(root) for root in roots if path.startswith(root)]
    return min(relative_paths, key=len, default=os.path.basename(path))
