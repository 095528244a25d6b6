"""Crash reports give exception types and stacks, and no user data."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import reference
from driver import Driver

from benchmarks.terminal import Terminal
from isid_tui.runtime.crash_reports import format_stacks
from isid_tui.runtime.files import SAMPLE_PATH
from isid_tui.runtime.processes import run_in_subprocess

SECRET = "secret-tag"
# Each script makes one function fail with the data at hand, and then runs the real entry point.
SCRIPT = """
import sys, threading
from isid_tui.cli.main import main
def fail(*arguments, **options):
    tag = "secret" + "-tag"
    raise KeyError(tag)
{}
main()
"""


def raise_key_error(tag):
    error = KeyError(tag)
    error.add_note(tag)
    raise error


def capture_error(function, *arguments):
    with pytest.raises(Exception) as caught:
        function(*arguments)
    return caught.value


def assert_is_safe_report(text):
    assert "secret" not in text
    assert "isid crashed" in text
    assert re.search(r"KeyError\r?\n(  .*\n)*  script\.py:6 in fail", text), text


@pytest.fixture
def build_command():
    def build(patch, *arguments):
        Path("script.py").write_text(SCRIPT.format(patch))
        rows = [
            reference.make_row("secret-user", f"http://secret.example/{n}", SECRET, title="secret") for n in range(3)
        ]
        return [sys.executable, "script.py", *arguments, str(reference.write_jsonl(rows))]

    return build


def test_causes_and_group_members_are_reported_without_messages():
    group = ExceptionGroup(SECRET, [capture_error(raise_key_error, SECRET)])
    group.__cause__ = FileNotFoundError(2, SECRET, SECRET)
    group.__cause__.__context__ = group
    report = format_stacks(group)
    line_number = raise_key_error.__code__.co_firstlineno + 3
    assert report.startswith("ExceptionGroup\nCaused by FileNotFoundError (ENOENT)\nContaining KeyError\n")
    assert report.endswith(f"\n  test_crash_reports.py:{line_number} in raise_key_error")
    assert SECRET not in report


def test_a_recursive_stack_is_truncated():
    def recurse():
        recurse()

    report = format_stacks(capture_error(recurse))
    assert "outer frames omitted" in report
    assert len(report.splitlines()) == 62


def test_an_error_from_a_child_process_keeps_both_stacks():
    report = format_stacks(capture_error(run_in_subprocess, raise_key_error, SECRET))
    assert re.search(
        r"(?s)isid_tui/runtime/processes\.py:\d+ in run_in_subprocess.*child process.*in raise_key_error", report
    )
    assert SECRET not in report


@pytest.mark.parametrize(
    ("replacement", "expected_status"),
    [
        ("fail", 1),
        ("lambda _: (thread := threading.Thread(target=fail), thread.start(), thread.join()) and {'posts': 0}", 0),
        ("lambda _: type('Finalized', (), {'__del__': fail})() and {'posts': 0}", 0),
    ],
    ids=["main thread", "other thread", "finalizer"],
)
def test_a_command_reports_no_user_data(build_command, replacement, expected_status):
    command = build_command(f"import isid_tui; isid_tui.Collection.stats = {replacement}", "stats", "--from")
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == expected_status
    assert_is_safe_report(result.stderr)


@pytest.mark.parametrize(
    ("patch", "keys"),
    [
        ("from isid_tui.tui.app import IsidApp; IsidApp.action_sources = fail", "A"),
        ("import isid_tui; isid_tui.Collection.sources = fail", "A"),
        ("from isid_tui.tui.screens.text import Scroller; Scroller.render_lines = fail", "?"),
        ("from textual._xterm_parser import XTermParser; XTermParser._sequence_to_key_events = fail", "A"),
    ],
    ids=["action", "worker", "rendering", "input thread"],
)
def test_the_explorer_reports_no_user_data(build_command, patch, keys):
    with Terminal(["sh", "-c", '"$@" 2>log; echo status $?', "sh", *build_command(patch)]) as terminal:
        terminal.wait_for_text("What it is about")
        terminal.child.send(keys)
        terminal.wait_for_output("status 1")
    assert_is_safe_report(Path("log").read_text())
    assert "\x1b" not in Path("log").read_text()


def test_a_failed_export_is_reported_at_exit_without_user_data(capsys):
    driver = Driver(SAMPLE_PATH)
    driver.session.exports[driver.session.start_job(lambda: raise_key_error(SECRET))] = Path("out.csv")
    driver.close()
    stderr = capsys.readouterr().err
    assert re.search(r"(?s)out\.csv was not written.*KeyError.*in raise_key_error", stderr)
    assert SECRET not in stderr
