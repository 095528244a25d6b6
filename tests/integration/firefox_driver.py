"""Runs headless Firefox with a temporary profile, and executes privileged scripts in it through Marionette."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from external_tools import get_isolation_prefix

TIMEOUT_SECONDS = 120
LAUNCHER = Path(__file__).with_name("namespace_launcher.py")
PREFERENCES = {
    # Firefox selects a free port, and writes it to MarionetteActivePort in the profile.
    "marionette.port": 0,
    # No background networking, also where there is no network namespace.
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "browser.startup.page": 0,
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
SCRIPT_TEMPLATE = """
const [argument, resolve] = arguments;
const importModule = name => ChromeUtils.importESModule(`resource://gre/modules/${name}.sys.mjs`)[name];
const [PlacesUtils, BookmarkJSONUtils, BookmarkHTMLUtils] =
  ["PlacesUtils", "BookmarkJSONUtils", "BookmarkHTMLUtils"].map(importModule);
(async () => { %s })().then(value => resolve({value: value ?? null}), error => resolve({error: String(error)}));
"""


class Firefox:
    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._message_id = 0
        self._read_message()
        self._send_command("WebDriver:NewSession", {"timeouts": {"script": TIMEOUT_SECONDS * 1000}})
        self._send_command("Marionette:SetContext", {"value": "chrome"})

    def run_script(self, body, argument=None):
        """Runs `body` as an async function in which `argument` and the bookmark modules are defined."""
        parameters = {"script": SCRIPT_TEMPLATE % body, "args": [argument]}
        outcome = self._send_command("WebDriver:ExecuteAsyncScript", parameters)["value"]
        assert "error" not in outcome, outcome["error"]
        return outcome["value"]

    def close(self):
        self._stream.close()

    def _send_command(self, name, parameters):
        self._message_id += 1
        message = json.dumps([0, self._message_id, name, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read_message()
        assert error is None, error
        return result

    def _read_message(self):
        digits = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, "Firefox closed the Marionette connection"
            digits += byte
        return json.loads(self._stream.read(int(digits)))


@contextmanager
def run_firefox(executable, directory):
    """Yields a `Firefox` whose home directory, profile and log are in `directory`."""
    profile = directory / "profile"
    profile.mkdir()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines))
    command = [executable, "--headless", "--no-remote", "--marionette", "--remote-allow-system-access"]
    process, connection = _start_process([*command, "--profile", profile], directory)
    try:
        connection.settimeout(TIMEOUT_SECONDS)
        connection.connect(("127.0.0.1", _wait_for_port(process, directory)))
        firefox = Firefox(connection)
        yield firefox
        firefox.close()
    finally:
        connection.close()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _start_process(command, directory):
    """The process, which leads a new process group, and an unconnected socket in its network namespace."""
    # Firefox honours `services.settings.server` only with MOZ_REMOTE_SETTINGS_DEVTOOLS.
    environment = {"PATH": os.environ["PATH"], "HOME": str(directory), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with (directory / "firefox.log").open("wb") as log:
        options = {"env": environment, "stdout": log, "stderr": log, "start_new_session": True}
        if not (prefix := get_isolation_prefix()):
            return subprocess.Popen(command, **options), socket.socket()
        receiver, sender = socket.socketpair()
        with receiver:
            with sender:
                launcher = [*prefix, sys.executable, LAUNCHER, str(sender.fileno())]
                process = subprocess.Popen([*launcher, *command], pass_fds=[sender.fileno()], **options)
            descriptors = socket.recv_fds(receiver, 1, 1)[1]
    assert descriptors, (directory / "firefox.log").read_text()
    return process, socket.socket(fileno=descriptors[0])


def _wait_for_port(process, directory):
    port_file = directory / "profile" / "MarionetteActivePort"
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if port_file.exists() and (port := port_file.read_text().strip()):
            return int(port)
        time.sleep(0.1)
    raise AssertionError(f"Marionette did not start:\n{(directory / 'firefox.log').read_text()}")
