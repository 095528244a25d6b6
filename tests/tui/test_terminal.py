"""The installed command, in a real terminal."""

import contextlib
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
import reference
from polling import wait_until
from synthetic import LIBRARIES, generate_exponential_rows

from benchmarks.terminal import Terminal

ISID = str(Path(sys.executable).with_name("isid"))
ESCAPE = "\x1b"
LEAVE_THE_ALTERNATE_SCREEN = "\x1b[?1049l"


def test_the_demo_by_keyboard_and_mouse_through_a_resize():
    with Terminal([ISID, "demo"]) as terminal:
        terminal.go_to_topics()
        terminal.child.send("/sourdough\r")  # All at once, as over a slow link.
        terminal.wait_for_text("bread + sourdough")
        for keys, expected in (
            ("\r", "Earliest"),
            ("2", "lantern"),
            ("3", "Spellings"),
            ("4", "busiest month"),
            # Progress shortens the tabs, which moves the one to click.
            ("", "1 Topics"),
            ("\x1b[<0;23;1M\x1b[<0;23;1m", "/sourdough"),
        ):
            terminal.press(keys, idle_seconds=0.2 if keys else 1)
            terminal.wait_for_text(expected)
        terminal.screen.resize(40, 140)
        terminal.child.setwinsize(40, 140)
        terminal.wait_for_text("Overlap")
        assert any(terminal.press("", idle_seconds=1.5).byte_count == 0 for _ in range(10)), "it never falls silent"
        terminal.press("q")
        assert terminal.child.wait() == 0


# The keys of docs/tour.md, each with something that the screen then shows.
TOUR = [
    ("ll\t", "Narrower"),
    ("1l", "▾"),
    ("hjk/bread", "bread + sourdough"),
    (ESCAPE, "The roots cover"),
    ("v", "Topics 1,452"),
    ("c", "tags ≥ 2"),
    ("t", "› Themes"),
    ("\r", "› Themes › python"),
    ("\tlz", "First▲"),
    ("5/quill\r", "Quillbleed"),
    ("+\r", "Earliest 3"),
    ("5l", "Marrow"),
    ("2", "● lantern"),
    ("[J2025-11\r-", "ε = 0.5"),
    ("+\r", "› lantern"),
    ("x\r", "Wrote"),
    ("7", "Members"),
    ("@bread\r", "Experts on bread"),
    ("l", "Evidence"),
    ("6~", "More like this link"),
    ("6/quillbleed\r#", "Add to this link"),
    ("urgent\r", "add urgent to"),
    ("U", "Suggest"),
    ("y", "Press u to undo"),
    ("3/js\rmjava", "Merge js into: java"),
    ("\r", "Press u to undo"),
    ("u", "Undone"),
    ("R", "Redone"),
    ("D", "merge all"),
    ("B\r", "Wrote"),
    ("4", "busiest month"),
]


def test_the_tour():
    with Terminal([ISID, "demo"]) as terminal:
        terminal.wait_for_text("What it is about")
        for keys, expected in TOUR:
            terminal.child.send(keys)
            terminal.wait_for_text(expected, timeout=30)
    assert "lantern" in Path("lantern-in-2025-11.html").read_text()
    assert "urgent" in Path("bookmarks-tidied.html").read_text()


def test_ctrl_z_suspends_and_fg_repaints():
    with Terminal(["bash", "--norc", "-i"], PS1="shell> ", HISTFILE="/dev/null") as terminal:
        terminal.child.sendline(f"{ISID} demo")
        terminal.go_to_topics()
        terminal.child.send("\x1a")
        terminal.wait_for_output("Stopped")
        terminal.child.sendline("clear; fg")
        terminal.wait_for_output("Users▼")
        terminal.child.send("2")
        assert "rising tags" in terminal.wait_for_text("lantern")


@pytest.mark.parametrize("form", ["\x1b[200~{}\x1b[201~", "{}"], ids=["bracketed", "as keys"])
def test_a_long_paste_stays_in_the_filter(form):
    with Terminal([ISID, "demo"]) as terminal:
        terminal.go_to_topics()
        terminal.child.send("/")
        terminal.wait_for_text("#tag -tag OR")
        sender = threading.Thread(target=terminal.child.send, args=[form.format("quux " * 10_000)])
        sender.start()
        terminal.wait_for_text("Nothing matches")
        while sender.is_alive():
            terminal.read(0.05)
        terminal.child.send(ESCAPE)
        terminal.wait_for_text("Topics 1,452")


def test_a_termination_signal_restores_the_terminal():
    with Terminal([ISID, "demo"]) as terminal:
        terminal.go_to_topics()
        terminal.child.kill(signal.SIGTERM)
        terminal.wait_for_output(LEAVE_THE_ALTERNATE_SCREEN)
        assert terminal.child.wait() == 0


def test_a_dump_on_standard_input_still_takes_keys():
    with Terminal(
        ["sh", "-c", f"cat {reference.write_jsonl(reference.generate_random_rows(3, 100))} | {ISID} -"]
    ) as terminal:
        terminal.go_to_topics()
        terminal.child.send("2")
        assert "rising tags" in terminal.wait_for_text("Score")


@pytest.mark.parametrize("redirection", ["2>log", "2>&-"])
def test_the_screen_reaches_the_terminal_when_stderr_is_redirected(redirection):
    Path("log").touch()
    with Terminal(["sh", "-c", f"exec {ISID} demo {redirection}"]) as terminal:
        terminal.go_to_topics()
        terminal.child.send("q")
        terminal.wait_for_output(LEAVE_THE_ALTERNATE_SCREEN)
        assert terminal.child.wait() == 0
    assert Path("log").read_text() == ""


def test_redirected_stderr_receives_only_the_error():
    Path("bad.json").write_text("[{")
    with Terminal(["sh", "-c", f"{ISID} bad.json 2>log; echo status $?"]) as terminal:
        terminal.wait_for_output("status 1")
    log = Path("log").read_text()
    assert log.startswith("isid: ") and "JSON is invalid" in log
    assert ESCAPE not in log


def test_an_unusable_file_ends_with_its_error():
    Path("bad.json").write_text("[{")
    with Terminal([ISID, "bad.json"]) as terminal:
        terminal.wait_for_output("JSON is invalid")
        assert terminal.child.wait() == 1


@pytest.mark.parametrize(
    ("environment", "forbidden"),
    [
        ({"NO_COLOR": "1"}, rb"\x1b\[[\d;]*(38;|48;|3[0-7]m)"),
        ({"TERM": "xterm", "COLORTERM": ""}, rb"[34]8;[25];"),
        ({}, rb"38;2;"),
    ],
)
def test_hostile_text_and_limited_colours(environment, forbidden):
    with Terminal([ISID, str(reference.write_jsonl(LIBRARIES["hostile"]()))], **environment) as terminal:
        terminal.wait_for_output("What it is about")
        terminal.press("1jjj\r", idle_seconds=0.5), terminal.press("3", idle_seconds=0.5)
        sent = terminal.unparsed_output
        terminal.wait_for_text("[/b]")
    assert not re.search(forbidden, sent)
    assert re.search(rb"[\[;]7[;m]|48;5;25", sent), "the cursor is visible"
    assert not any(code.encode() in sent for code in ("\x9b", "\u202e", "\0"))


def test_a_dropped_connection_leaves_no_process():
    with Terminal([ISID, str(reference.write_jsonl(generate_exponential_rows(40))), "--support", "2"]) as terminal:
        terminal.wait_for_text("What it is about")
        parent = psutil.Process(terminal.child.pid)
        # Reading keeps the explorer from blocking on its output.
        processes = [parent, *wait_until(lambda: (terminal.read(0.05), parent.children())[1])]
        terminal.child.ptyproc.fileobj.close()
        assert wait_until(lambda: not any(map(is_alive, processes)), timeout=10)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_copying_reaches_tmux():
    def tmux(*arguments):
        return subprocess.run(
            ["tmux", "-S", "socket", "-f", "/dev/null", *arguments], capture_output=True, text=True
        ).stdout

    def wait_for_output(expected, *arguments):
        return wait_until(lambda: expected in tmux(*arguments), interval=0.1)

    tmux("new-session", "-d", f"{ISID} demo")
    try:
        assert wait_for_output("programming", "capture-pane", "-p")
        tmux("send-keys", "j", "y")
        assert wait_for_output("web", "show-buffer")
        assert wait_for_output("tmux's paste buffer", "capture-pane", "-p")
    finally:
        tmux("kill-server")
