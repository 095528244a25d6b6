"""Runs headless Chromium with a temporary profile, and controls one page through the DevTools protocol on a pipe."""

import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

from external_tools import get_isolation_prefix

TIMEOUT_SECONDS = 120
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]
# Chromium reads commands from descriptor 3, and writes to descriptor 4.
REDIRECTION = ["sh", "-c", 'exec "$@" 3<&0 4>&0 </dev/null', "sh"]


class Chromium:
    """`events` are the DevTools events since the last navigation."""

    def __init__(self, connection):
        self._connection = connection
        self._buffer = b""
        self._message_id = 0
        self._session = {}
        self.events = []
        target = self.send_command("Target.createTarget", url="about:blank")
        self._session = self.send_command("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log"):
            self.send_command(f"{domain}.enable")

    def open_page(self, path):
        self.events = []
        self.send_command("Page.navigate", url=path.absolute().as_uri())
        while not self.list_events("Page.loadEventFired"):
            self.events.append(self._read_message())

    def set_viewport_width(self, width):
        self.send_command(
            "Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False
        )

    def evaluate(self, expression):
        outcome = self.send_command("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in outcome, outcome
        return outcome["result"].get("value")

    def list_events(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def send_command(self, method, **parameters):
        self._message_id += 1
        command = {"id": self._message_id, "method": method, "params": parameters, **self._session}
        self._connection.sendall(json.dumps(command).encode() + b"\0")
        while (message := self._read_message()).get("id") != self._message_id:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _read_message(self):
        while b"\0" not in self._buffer:
            data = self._connection.recv(1 << 20)
            assert data, "Chromium closed the DevTools pipe; see chromium.log"
            self._buffer += data
        message, _, self._buffer = self._buffer.partition(b"\0")
        return json.loads(message)


@contextmanager
def run_chromium(executable, directory):
    """Yields a `Chromium` whose home directory, profile and log are in `directory`."""
    command = [executable, *FLAGS, f"--user-data-dir={directory / 'profile'}"]
    if os.geteuid() == 0:
        # Chromium's sandbox refuses root, which the namespace would also make of any other user.
        command = [*get_isolation_prefix(), *command, "--no-sandbox"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(directory)}
    connection, child_connection = socket.socketpair()
    with child_connection, (directory / "chromium.log").open("wb") as log:
        process = subprocess.Popen(
            [*REDIRECTION, *command],
            stdin=child_connection,
            stdout=log,
            stderr=log,
            env=environment,
            start_new_session=True,
        )
    try:
        connection.settimeout(TIMEOUT_SECONDS)
        yield Chromium(connection)
    finally:
        connection.close()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
