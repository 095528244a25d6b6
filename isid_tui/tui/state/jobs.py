"""Cancellable background jobs that report progress.

Textual's async workers await them. Its thread workers are unsuitable: one inside a long NumPy call blocks the exit,
and loading starts before Textual is imported.
"""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from isid_tui.runtime import memory
from isid_tui.runtime.progress import Task

# A job that ends sooner shows no progress, which avoids flicker.
PROGRESS_DELAY_SECONDS = 0.15


class Job[Result]:
    """Runs `work` on a daemon thread, immediately or once the job `after` has ended."""

    def __init__(self, work: Callable[[], Result], after: Job[Any] | None = None) -> None:
        self.step = "Working"
        self.fraction: float | None = None
        self.future: Future[Result] = Future()
        self.future.set_running_or_notify_cancel()
        self._start_time = time.monotonic()
        self._task = Task(self._record_progress)
        threading.Thread(target=self._run, args=(work, after), daemon=True).start()

    @property
    def is_running(self) -> bool:
        return not self.future.done()

    @property
    def elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time

    @property
    def is_slow(self) -> bool:
        return self.is_running and self.elapsed_seconds > PROGRESS_DELAY_SECONDS

    def was_slow_at(self, timestamp: float) -> bool:
        return self.is_running and timestamp - self._start_time > PROGRESS_DELAY_SECONDS

    def cancel(self) -> None:
        self._task.cancel()

    def wait(self, timeout: float | None = None) -> None:
        wait([self.future], timeout)

    async def wait_for_result(self) -> Result:
        """Returns the result of `work`, or raises its exception."""
        await self.wait_until_done()
        return self.future.result()

    async def wait_until_done(self) -> None:
        if not self.is_running:
            return
        loop = asyncio.get_running_loop()
        done_event = asyncio.Event()

        def set_done_event(_: object) -> None:
            with contextlib.suppress(RuntimeError):  # The app has ended.
                loop.call_soon_threadsafe(done_event.set)

        self.future.add_done_callback(set_done_event)
        await done_event.wait()

    def _record_progress(self, step: str, fraction: float | None) -> None:
        self.step = step
        self.fraction = fraction

    def _run(self, work: Callable[[], Result], after: Job[Any] | None) -> None:
        try:
            if after:
                after.wait()
            with self._task, memory.translate_memory_errors():
                result = work()
        except BaseException as error:
            self.future.set_exception(error)
        else:
            self.future.set_result(result)
