"""Runs a program in a real pseudo-terminal, and reads its screen. The tests and the screenshots use it too."""

import contextlib
import os
import time
from typing import NamedTuple

import pexpect
import pyte

# Output of up to this many bytes is only cursor movement, not a frame.
_MIN_FRAME_BYTES = 60


class KeyTiming(NamedTuple):
    """The seconds from a key to the first frame and to the last byte, and the number of bytes."""

    first: float
    last: float
    byte_count: int


class Terminal:
    def __init__(self, command: list[str], size: tuple[int, int] = (80, 24), **environment: str) -> None:
        self.screen = pyte.Screen(*size)
        self.stream, self.unparsed_output = pyte.ByteStream(self.screen), b""
        inherited = {
            name: value for name, value in os.environ.items() if name not in ("TMUX", "NO_COLOR", "COLUMNS", "LINES")
        }
        variables = inherited | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"} | environment
        self.start_time = time.perf_counter()
        self.child = pexpect.spawn(command[0], command[1:], dimensions=size[::-1], env=variables)
        self.child.delaybeforesend = None

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *error: object) -> None:
        self.child.close(force=True)

    def read(self, timeout: float) -> bytes:
        with contextlib.suppress(pexpect.TIMEOUT, pexpect.EOF):
            data = self.child.read_nonblocking(1 << 20, timeout)
            self.unparsed_output += data
            return data
        return b""

    @property
    def text(self) -> str:
        self.stream.feed(self.unparsed_output)
        self.unparsed_output = b""
        return "\n".join(self.screen.display)

    def wait_for_output(self, *markers: str, timeout: float = 60) -> float:
        """Returns the `perf_counter` time at which one of `markers` arrives. Screen emulation is deferred, so it adds
        no delay.
        """
        received, deadline = b"", time.monotonic() + timeout
        while not any(marker.encode() in received for marker in markers):
            if time.monotonic() > deadline or self.child.flag_eof:
                raise TimeoutError(f"{markers!r} was not received:\n{self.text}")
            received = received[-200:] + self.read(0.05)
        return time.perf_counter()

    def wait_for_text(self, expected: str, timeout: float = 60) -> str:
        deadline = time.monotonic() + timeout
        while expected not in self.text:
            if time.monotonic() > deadline or self.child.flag_eof:
                raise TimeoutError(f"{expected!r} was not displayed:\n{self.text}")
            self.read(0.05)
        return self.text

    def go_to_topics(self, timeout: float = 60) -> str:
        """Waits for the Overview, where a new collection opens, then opens the flat topic list. Returns its text."""
        self.wait_for_text("What it is about", timeout)
        self.child.send("1v")
        return self.wait_for_text("Users▼", timeout)

    def press(self, keys: str, idle_seconds: float = 0.2) -> KeyTiming:
        """Sends `keys`, and reads until there has been no output for `idle_seconds`."""
        start = time.perf_counter()
        self.child.send(keys)
        first = last = 0.0
        byte_count = 0
        while data := self.read(idle_seconds):
            last = time.perf_counter() - start
            byte_count += len(data)
            if not first and byte_count > _MIN_FRAME_BYTES:
                first = last
        return KeyTiming(first or last, last, byte_count)
