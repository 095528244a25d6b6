"""The entry point of a worker process, which executes calls until its parent exits."""

import faulthandler
import importlib
import os
import pickle
import sys
from multiprocessing.connection import Connection
from types import TracebackType

from isid_tui.model.errors import WorkerCrashed
from isid_tui.runtime import memory
from isid_tui.runtime.crash_reports import add_child_note, format_stacks
from isid_tui.runtime.imports import optimize_imports
from isid_tui.runtime.processes import ErrorMessage, ProgressMessage, ResultMessage, set_parent_death_signal
from isid_tui.runtime.progress import Task


def _make_picklable(error: Exception) -> Exception:
    """A copy of `error` with its stacks as a note, or `WorkerCrashed` if it does not survive pickling."""
    try:
        copy = pickle.loads(pickle.dumps(error))
    except Exception:
        return WorkerCrashed("failed", format_stacks(error))
    add_child_note(copy, format_stacks(error))
    return copy


def _handle_call(connection: Connection) -> None:
    call = connection.recv_bytes()
    try:
        with memory.translate_memory_errors():
            function, arguments = pickle.loads(call)
            connection.send(ResultMessage(function(*arguments)))
    except Exception as error:
        connection.send(ErrorMessage(_make_picklable(error)))


def serve_calls(connection: Connection, parent_pid: int, modules: list[str]) -> None:
    set_parent_death_signal()
    optimize_imports()
    os.nice(5)  # Gives the parent's keyboard handling priority.
    for module in modules:
        importlib.import_module(module)
    with Task(lambda step, fraction: connection.send(ProgressMessage(step, fraction))):
        while os.getppid() == parent_pid:
            _handle_call(connection)


def _install_crash_reporting() -> None:
    """Reserves the stdout pipe for the crash report, apart from stderr, where any library may print user data."""
    report_descriptor = os.dup(sys.stdout.fileno())
    with open(os.devnull, "wb") as null_device:
        os.dup2(null_device.fileno(), sys.stdout.fileno())
    faulthandler.enable(report_descriptor, all_threads=False, c_stack=False)

    def report_exception(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        sys.__excepthook__(kind, error, traceback)  # The parent checks this for out-of-memory messages.
        os.write(report_descriptor, format_stacks(error).encode(errors="replace"))

    sys.excepthook = report_exception


if __name__ == "__main__":
    _install_crash_reporting()
    serve_calls(Connection(int(sys.argv[1])), int(sys.argv[2]), sys.argv[3:])
