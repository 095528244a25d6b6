"""Polling with a deadline, for tests that watch another process."""

import time


def wait_until(condition, interval=0.002, timeout=60):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"The condition was still false after {timeout} s."
        time.sleep(interval)
    return result
