"""Copies text by every available method, and reports no more than is known about the result.

A terminal never acknowledges OSC 52, so only the exit status of a clipboard program confirms a copy.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from isid_tui.tui.system.terminal import is_remote

_TIMEOUT_SECONDS = 1
# By the environment variable that names their display server.
_DISPLAY_COMMANDS = frozendict(
    {
        "WAYLAND_DISPLAY": [["wl-copy"]],
        "DISPLAY": [["xclip", "-selection", "clipboard"], ["xsel", "--clipboard", "--input"]],
    }
)
# By default tmux drops a program's OSC 52, but sends its own for -w. Before version 3.2 it has no -w.
_TMUX_COMMANDS = [["tmux", "load-buffer", "-w", "-"], ["tmux", "load-buffer", "-"]]


@dataclass(frozen=True)
class CopyResult:
    """`is_confirmed` means that the system clipboard has the text. Otherwise `description` says what was done."""

    is_confirmed: bool
    description: str = ""


def copy_text(text: str, send_osc52: Callable[[str], None]) -> CopyResult:
    is_in_tmux_buffer = bool(os.environ.get("TMUX")) and _run_until_success(_TMUX_COMMANDS, text)
    blocker = _find_osc52_blocker()
    if not blocker:
        send_osc52(text)
    if (commands := _list_clipboard_commands()) and not is_remote() and _run_until_success(commands, text):
        return CopyResult(True)
    if is_in_tmux_buffer:
        return CopyResult(False, "Put in tmux's paste buffer; the clipboard may not have it.")
    if blocker:
        return CopyResult(False, f"Not copied: {blocker}.")
    if terminal := _find_terminal_without_osc52():
        return CopyResult(False, f"Probably not copied: {terminal} ignores OSC 52.")
    return CopyResult(False, "Asked the terminal to copy; it does not confirm.")


def get_selection_modifier() -> str:
    """The key that makes the terminal select text itself while a program receives mouse events."""
    return {"Apple_Terminal": "Fn", "iTerm.app": "Option"}.get(os.environ.get("TERM_PROGRAM", ""), "Shift")


def _find_osc52_blocker() -> str:
    """Why OSC 52 cannot reach a clipboard, or "" if it may."""
    terminal_type = os.environ.get("TERM", "")
    if os.environ.get("STY"):
        return "GNU screen does not pass on OSC 52"
    if terminal_type.startswith("linux"):
        return "the Linux console has no clipboard"
    if terminal_type.startswith(("dumb", "vt1", "vt2")):
        return "this terminal has no clipboard"
    return ""


def _find_terminal_without_osc52() -> str:
    """A terminal started from one of these inherits its variables, so the sequence is still worth sending."""
    if os.environ.get("TERM_PROGRAM") == "Apple_Terminal":
        return "macOS Terminal"
    return "this VTE terminal" if os.environ.get("VTE_VERSION") else ""


def _list_clipboard_commands() -> list[list[str]]:
    if sys.platform == "darwin":
        # pbcopy decodes its input by the locale.
        return [["env", "LC_ALL=en_US.UTF-8", "pbcopy"]]
    return [command for name, commands in _DISPLAY_COMMANDS.items() if os.environ.get(name) for command in commands]


def _run_until_success(commands: Sequence[Sequence[str]], input_text: str) -> bool:
    """Tries `commands` in order, and returns whether one exited with status 0."""
    for command in commands:
        try:
            # xclip and wl-copy leave a daemon, which must outlive the terminal and would keep an output pipe open.
            subprocess.run(
                command,
                input=input_text.encode(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_TIMEOUT_SECONDS,
                start_new_session=True,
                check=True,
            )
        except OSError, subprocess.SubprocessError:
            continue
        return True
    return False
