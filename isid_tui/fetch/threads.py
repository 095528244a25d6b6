"""Runs blocking calls so that cancelling need not wait for them."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future


async def run_in_daemon_thread[Result](function: Callable[[], Result]) -> Result:
    """Unlike `asyncio.to_thread`, uses no pool, which hung DNS lookups would exhaust and keep from shutting down."""
    future: Future[Result] = Future()

    def run() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
