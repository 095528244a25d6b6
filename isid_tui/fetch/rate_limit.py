"""Per-host rate limiting: one request at a time, a minimum delay between requests, and Retry-After backoff."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

import httpx

from isid_tui.fetch.errors import TransientFetchError
from isid_tui.library.pages import HOST_PAUSED
from isid_tui.runtime.http_headers import parse_retry_after

_MAX_BACKOFF_SECONDS = 60.0
_INITIAL_BACKOFF_SECONDS = 2.0
_MAX_CONSECUTIVE_BACKOFFS = 5


class RateLimiter:
    """Limits one host. If its backoff is too long or too frequent, its remaining requests fail until the next run."""

    def __init__(self, delay: float) -> None:
        self._delay = delay
        self._lock = asyncio.Lock()
        self._last_request_time = float("-inf")
        self._backoff_seconds = 0.0
        self._consecutive_backoffs = 0

    @contextlib.asynccontextmanager
    async def acquire(self) -> AsyncIterator[None]:
        async with self._lock:
            if self._backoff_seconds > _MAX_BACKOFF_SECONDS or self._consecutive_backoffs >= _MAX_CONSECUTIVE_BACKOFFS:
                raise TransientFetchError(HOST_PAUSED)
            next_request_time = self._last_request_time + max(self._delay, self._backoff_seconds)
            await asyncio.sleep(max(0, next_request_time - time.monotonic()))
            self._backoff_seconds = 0.0
            try:
                yield
            finally:
                self._last_request_time = time.monotonic()

    def set_min_delay(self, delay: float) -> None:
        self._delay = max(self._delay, delay)

    def apply_retry_after(self, status: int, headers: httpx.Headers) -> bool:
        """Updates the backoff from a response's `status` and `headers`. Returns whether to retry after it."""
        backoff_seconds = parse_retry_after(headers) if status in (429, 503) else None
        if backoff_seconds is None and status == 429:
            backoff_seconds = _INITIAL_BACKOFF_SECONDS * 2**self._consecutive_backoffs
        if backoff_seconds is None:
            # A redirect often comes from a reverse proxy, regardless of the state of the backend.
            if not httpx.codes.is_redirect(status):
                self._consecutive_backoffs = 0
            return False
        self._backoff_seconds = backoff_seconds
        self._consecutive_backoffs += 1
        return backoff_seconds <= _MAX_BACKOFF_SECONDS and self._consecutive_backoffs < _MAX_CONSECUTIVE_BACKOFFS
