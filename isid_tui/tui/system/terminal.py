"""Detects the terminal's capabilities and remote sessions, and opens the browser."""

import contextlib
import os
import shutil
import subprocess
import sys


def run_tmux(*arguments: str) -> str:
    if os.environ.get("TMUX"):
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            return subprocess.run(
                ["tmux", *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=1
            ).stdout
    return ""


def is_remote() -> bool:
    # A tmux session may have been started locally and attached later over SSH.
    has_ssh_variable = any(os.environ.get(name) for name in ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"))
    return has_ssh_variable or run_tmux("show-environment", "SSH_CONNECTION").startswith("SSH_CONNECTION=")


def open_in_browser(url: str) -> bool:
    """Returns False, opening nothing, if there is no desktop or opener, or the session is remote."""
    has_desktop = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    opener = shutil.which("open" if sys.platform == "darwin" else "xdg-open")
    if not has_desktop or not opener or is_remote():
        return False
    devnull = subprocess.DEVNULL
    subprocess.Popen([opener, url], stdin=devnull, stdout=devnull, stderr=devnull, start_new_session=True)
    return True


def has_256_colours() -> bool:
    return "256" in os.environ.get("TERM", "") or bool(os.environ.get("COLORTERM"))
