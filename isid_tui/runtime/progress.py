"""Progress reporting and cooperative cancellation. Long operations call `report_progress`, which a `Task` observes."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from itertools import islice
from typing import Self
lazy from concurrent.futures import Future, ThreadPoolExecutor

from isid_tui.model.errors import Cancelled
from isid_tui.runtime import memory

MEMORY_POLL_SECONDS = 0.03
_BYTES_PER_WORKER = 512 << 20


class Task:
    """Reports the progress of the calls in its `with` block. `cancel` may be called from any thread.

    `on_progress` receives the name of the step, and the completed fraction (0 to 1, or None if unknown).
    """

    def __init__(self, on_progress: Callable[[str, float | None], object] = lambda step, fraction: None) -> None:
        self.on_progress = on_progress
        self.cancelled = threading.Event()

    def cancel(self) -> None:
        """Makes the work raise `Cancelled` at its next checkpoint."""
        self.cancelled.set()

    def __enter__(self) -> Self:
        self._token = _current_task.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        _current_task.reset(self._token)


_current_task: ContextVar[Task | None] = ContextVar("task", default=None)
_next_memory_poll_time = 0.0


def checkpoint() -> None:
    """Raises `Cancelled` if the current task was cancelled, or `OutOfMemory` if an OOM kill is imminent."""
    global _next_memory_poll_time
    if (task := _current_task.get()) and task.cancelled.is_set():
        raise Cancelled
    if time.monotonic() > _next_memory_poll_time:
        _next_memory_poll_time = time.monotonic() + MEMORY_POLL_SECONDS
        memory.check_memory_reserve()


def report_progress(step: str, fraction: float | None = None) -> None:
    """Calls `checkpoint`, then passes `step` and `fraction` (0 to 1, or None if unknown) to the current task."""
    checkpoint()
    if task := _current_task.get():
        task.on_progress(step, fraction)


def get_worker_count() -> int:
    """Returns the number of threads or processes to use for parallel work."""
    cpu_count = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cpu_count = len(os.sched_getaffinity(0))
    # Each worker holds a chunk of the data, so more workers would cost memory for little gain.
    max_by_memory = max(2, memory.get_memory_limit() // _BYTES_PER_WORKER)
    return min(cpu_count, max_by_memory, 8)


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], step: str = ""
) -> Iterator[Result]:
    """A parallel, ordered `map` with a bounded queue. With `step`, `items` is materialized and progress is reported."""
    total = 0
    if step:
        items = list(items)
        total = len(items)
    pending: deque[Future[Result]] = deque()
    thread_count = get_worker_count()
    with ThreadPoolExecutor(thread_count) as pool:
        for item_index, item in enumerate(items):
            if step:
                report_progress(step, item_index / total)
            else:
                checkpoint()
            pending.append(pool.submit(copy_context().run, function, item))
            if len(pending) > thread_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def prefetch_items[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Computes the next item in a background thread while the caller processes the current one."""
    with ThreadPoolExecutor(1) as pool:
        fetch = partial(copy_context().run, lambda: list(islice(items, 1)))
        future = pool.submit(fetch)
        while ready := future.result():
            future = pool.submit(fetch)
            yield ready.pop()


@contextmanager
def interruptible(interrupt: Callable[[], None]) -> Iterator[None]:
    """Calls `interrupt` on cancellation of a call without checkpoints. It repeats, as DuckDB ignores an early one."""
    task = _current_task.get()
    done = threading.Event()

    def poll_cancellation() -> None:
        while task and not done.wait(0.05):
            if task.cancelled.is_set():
                interrupt()

    threading.Thread(target=poll_cancellation, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        checkpoint()
