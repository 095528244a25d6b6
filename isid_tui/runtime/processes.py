"""Calls in a child process, which can be stopped at any moment and never outlives its parent.

`multiprocessing` is not used to start it, because that would run the caller's main script again.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from multiprocessing.connection import Pipe, wait
from typing import Any, Self

lazy import psutil

from isid_tui.model.errors import IsidError, WorkerCrashed
from isid_tui.runtime import memory
from isid_tui.runtime.crash_reports import format_child_report
from isid_tui.runtime.progress import checkpoint, get_worker_count, report_progress

POLL_SECONDS = 0.03
_STDERR_TAIL_BYTES = 4096
_PR_SET_PDEATHSIG = 1
# Retaining freed memory avoids most page faults, which otherwise take a third of the run time.
_FAST_ALLOCATOR_ENV = frozendict({"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)})


class MemoryBudgetExceeded(Exception):
    """A call exceeded `budget_bytes`. This does not imply that the system is out of memory."""


@dataclass(frozen=True)
class ProgressMessage:
    step: str
    fraction: float | None


@dataclass(frozen=True)
class ResultMessage:
    result: Any


@dataclass(frozen=True)
class ErrorMessage:
    error: Exception


def _build_environment() -> dict[str, str]:
    allocators = memory.LOW_MEMORY_ALLOCATOR_ENV if memory.is_memory_constrained() else _FAST_ALLOCATOR_ENV
    path = os.pathsep.join(filter(None, sys.path))
    return os.environ | allocators | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": path}


def set_parent_death_signal() -> None:
    """Requests SIGKILL when the parent exits. A Python handler could not run while native code holds the GIL."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


class _Worker:
    def __init__(self, modules: Sequence[str], is_prewarmed: bool = False) -> None:
        self.is_prewarmed = is_prewarmed
        self._stderr_tail = b""
        self._initial_oom_kill_count = memory.get_oom_kill_count()
        self.connection, child_connection = Pipe()
        with child_connection:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "isid_tui.runtime.worker",
                    str(child_connection.fileno()),
                    str(os.getpid()),
                    *modules,
                ],
                pass_fds=[child_connection.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=_build_environment(),
                start_new_session=True,
            )
        self.address_space_monitor = memory.AddressSpaceMonitor(self._process.pid)
        assert self._process.stdout and self._process.stderr
        self._report_pipe = self._process.stdout
        os.set_blocking(self._report_pipe.fileno(), False)
        self._stderr = self._process.stderr
        os.set_blocking(self._stderr.fileno(), False)

    def send(self, function: Callable[..., object], arguments: tuple[Any, ...]) -> None:
        try:
            self.connection.send((function, arguments))
        except ConnectionError:
            raise self._build_exit_error() from None

    def receive(self) -> ResultMessage | None:
        """Returns a result message, reports a progress message, or raises the exception of an error message."""
        try:
            message = self.connection.recv()
        except EOFError, OSError:
            raise self._build_exit_error() from None
        if isinstance(message, ErrorMessage):
            raise message.error
        if isinstance(message, ProgressMessage):
            report_progress(message.step, message.fraction)
            return None
        return message

    def drain_stderr(self) -> None:
        """Reads stderr and retains its tail, so that a full pipe never blocks the worker."""
        self._stderr_tail = (self._stderr_tail + (self._stderr.read() or b""))[-_STDERR_TAIL_BYTES:]

    def _build_exit_error(self) -> IsidError:
        # Python closes the connection a moment before it exits.
        while self._process.poll() is None:
            self.drain_stderr()
            checkpoint()
            time.sleep(POLL_SECONDS)
        self.drain_stderr()
        status = self._process.returncode
        output = self._stderr_tail.decode(errors="replace")
        is_oom_kill = status == -signal.SIGKILL and memory.get_oom_kill_count() > self._initial_oom_kill_count
        last_lines = "\n".join(output.strip().splitlines()[-2:])
        if is_oom_kill or memory.is_out_of_memory_message(last_lines):
            return memory.make_out_of_memory_error()
        # Standard error can quote user data, so it stays out of the error.
        stacks = format_child_report((self._report_pipe.read() or b"").decode(errors="replace"))
        if status < 0:
            return WorkerCrashed(memory.describe_signal_exit(-status), stacks)
        return WorkerCrashed(f"exited with status {status}", stacks)

    def get_private_memory(self) -> int:
        with contextlib.suppress(psutil.Error):
            usage = psutil.Process(self._process.pid).memory_info()
            return usage.rss - getattr(usage, "shared", 0)
        return 0

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self.connection.close()
        self._stderr.close()
        self._report_pipe.close()


_prewarmed_workers: list[_Worker] = []


def start_prewarmed_worker(*modules: str) -> None:
    """Starts a worker early, to import modules while this process is busy. Call it from the main thread."""
    _prewarmed_workers.append(_Worker(modules, is_prewarmed=True))


def ensure_prewarmed_worker(*modules: str) -> None:
    """Calls `start_prewarmed_worker` unless a prewarmed worker is already idle."""
    if not _prewarmed_workers:
        start_prewarmed_worker(*modules)


class WorkerPool:
    """At most `size` worker processes, and at most one per core. Each imports `modules` at startup.

    With `is_lightweight`, the calls leave little memory allocated, so prewarmed workers are retained for the next
    pool.
    """

    def __init__(self, *modules: str, size: int = sys.maxsize, is_lightweight: bool = False) -> None:
        self._modules = modules
        self._size = min(size, get_worker_count())
        self._is_lightweight = is_lightweight
        self._workers: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._is_lightweight:
            _prewarmed_workers.extend(worker for worker in self._workers if worker.is_prewarmed)
            self._workers = [worker for worker in self._workers if not worker.is_prewarmed]
        self.close()

    def close(self) -> None:
        """Terminates the workers. A later `run` starts new ones."""
        while self._workers:
            self._workers.pop().close()

    def start_workers(self, worker_count: int) -> None:
        while len(self._workers) < min(worker_count, self._size):
            try:
                self._workers.append(_prewarmed_workers.pop(0))
            except IndexError:
                self._workers.append(_Worker(self._modules))

    def run[Result](
        self, function: Callable[..., Result], calls: Iterable[tuple[Any, ...]], budget_bytes: int | None = None
    ) -> Generator[tuple[int, Result]]:
        """Yields each call's index and result in completion order. `calls` is consumed only as workers become idle.

        Raises MemoryBudgetExceeded if a worker's private memory exceeds `budget_bytes`.
        """
        pending_calls = enumerate(calls)
        busy: dict[_Worker, int] = {}
        next_poll_time = time.monotonic() + 0.2  # Short calls finish without importing psutil.
        try:
            while True:
                for call_index, arguments in islice(pending_calls, self._size - len(busy)):
                    self.start_workers(len(busy) + 1)
                    idle_worker = next(worker for worker in self._workers if worker not in busy)
                    idle_worker.send(function, arguments)
                    busy[idle_worker] = call_index
                if not busy:
                    return
                checkpoint()
                ready = wait([worker.connection for worker in busy], POLL_SECONDS)
                for worker in list(busy):
                    worker.drain_stderr()
                    if worker.address_space_monitor.is_stalled():
                        raise memory.make_out_of_memory_error()
                    if worker.connection in ready and (success := worker.receive()):
                        yield busy.pop(worker), success.result
                if budget_bytes and time.monotonic() > next_poll_time:
                    next_poll_time = time.monotonic() + POLL_SECONDS
                    if any(worker.get_private_memory() > budget_bytes for worker in busy):
                        raise MemoryBudgetExceeded
        except BaseException:
            self.close()  # Some may be in the middle of a call.
            raise


def run_in_subprocess[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """Returns `function(*arguments)`, computed in a worker process. All three must be picklable."""
    with WorkerPool() as pool:
        [(_, result)] = pool.run(function, [arguments])
    return result
