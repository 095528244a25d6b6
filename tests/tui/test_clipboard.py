"""`y` says "Copied" only after a clipboard program has succeeded. The programs here are stubs."""

import os
import sys
from pathlib import Path

import pytest
import reference
from driver import Driver
from reference import make_row

from isid_tui.tui.system.clipboard import copy_text


@pytest.fixture
def install_stub(tmp_path, monkeypatch):
    """Returns a function that installs a program, which writes its input to NAME.txt. PATH has only these."""
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "env").symlink_to("/usr/bin/env")

    def install(name, condition="true"):
        path = tmp_path / name
        path.write_text(f'#!/bin/sh\n[ "$1" != show-environment ] && {condition} && /bin/cat > "$0.txt"\n')
        path.chmod(0o755)

    return install


@pytest.mark.parametrize(
    ("environment", "expected_description", "is_sent"),
    [
        ({}, "Asked the terminal to copy", True),
        ({"TERM": "screen-256color"}, "Asked the terminal to copy", True),
        ({"TMUX": "stale"}, "Asked the terminal to copy", True),
        ({"DISPLAY": ":0"}, "Asked the terminal to copy", True),
        ({"STY": "1.pts-0"}, "Not copied: GNU screen", False),
        ({"TERM": "linux"}, "Not copied: the Linux console", False),
        ({"TERM": "vt220"}, "Not copied: this terminal", False),
        ({"TERM_PROGRAM": "Apple_Terminal"}, "Probably not copied: macOS Terminal", True),
        ({"VTE_VERSION": "7600"}, "Probably not copied: this VTE terminal", True),
    ],
)
def test_osc52_is_never_confirmed(install_stub, monkeypatch, environment, expected_description, is_sent):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    sent_texts = []
    result = copy_text("café", sent_texts.append)
    assert not result.is_confirmed
    assert result.description.startswith(expected_description)
    assert sent_texts == (["café"] if is_sent else [])


@pytest.mark.parametrize(
    ("platform", "variable", "program"),
    [
        ("linux", "WAYLAND_DISPLAY", "wl-copy"),
        ("linux", "DISPLAY", "xclip"),
        ("linux", "DISPLAY", "xsel"),
        ("darwin", "DISPLAY", "pbcopy"),
    ],
)
def test_a_clipboard_program_confirms_only_a_local_success(install_stub, monkeypatch, platform, variable, program):
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setenv(variable, "stub")
    install_stub(program, condition="false")
    assert not copy_text("failed", len).is_confirmed
    install_stub(program)
    assert copy_text("café", len).is_confirmed
    monkeypatch.setenv("SSH_TTY", os.devnull)
    assert not copy_text("remote", len).is_confirmed
    assert Path(f"{program}.txt").read_text() == "café"


@pytest.mark.parametrize("condition", ["true", '[ "$2" != -w ]'], ids=["with -w", "without -w"])
def test_tmux_confirms_only_its_paste_buffer(install_stub, monkeypatch, condition):
    monkeypatch.setenv("TMUX", "stub")
    install_stub("tmux", condition)
    result = copy_text("web", len)
    assert (result.is_confirmed, Path("tmux.txt").read_text()) == (False, "web")
    assert "tmux's paste buffer" in result.description


def test_confirmed_copy_shows_copied_notification(demo, install_stub, monkeypatch):
    assert "Copied" not in demo.press("y")
    monkeypatch.setenv("DISPLAY", "stub")
    install_stub("pbcopy" if sys.platform == "darwin" else "xclip")
    assert "Copied web" in demo.press("y")


def test_copy_notification_names_the_terminal_selection_modifier(demo, monkeypatch):
    assert "Shift-drag selects" in demo.press("y")
    monkeypatch.setenv("TERM_PROGRAM", "Apple_Terminal")
    assert "Fn-drag selects" in demo.press("y")


@pytest.mark.parametrize("length", [10, 200, 1200])
def test_an_unconfirmed_copy_displays_the_text_without_margins(monkeypatch, length):
    monkeypatch.setenv("TERM", "linux")
    url = "http://a.example/" + "x" * length
    screen_text = Driver(reference.write_jsonl([make_row("me", url, "b", title="Title")])).press("6 y")
    assert "Not copied: the Linux console" in screen_text
    assert f"\n{url[:20]}" in screen_text
    assert url in screen_text.replace("\n", "")
