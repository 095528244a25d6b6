"""An export is written completely, or not at all and with an error message."""

import html
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import reference
from driver import Driver

import isid_tui
from isid_tui.output.export import table_export
from isid_tui.runtime.files import SAMPLE_PATH

KILLED_WHILE_WRITING = """
import os, pathlib, signal
from isid_tui.output.export.table_export import write_lines
write_lines(pathlib.Path("out/links.md"), (os.kill(os.getpid(), signal.SIGKILL) for _ in range(1)), False, False)
"""


@pytest.mark.parametrize("command", ["posts", "urls"])
def test_bookmark_round_trip_adds_and_splits_no_tags(cases, isid, command):
    isid(command, "--from", cases / "roundtrip.json", "--export", "out.html")
    before, after = (isid_tui.open(path).posts().sort("url") for path in (cases / "roundtrip.json", "out.html"))
    for name in ("url", "title", "tags", "time"):
        assert after.column(name) == before.column(name)
    # Other importers decode the attribute first, split it at each comma, and add the folders.
    text = Path("out.html").read_text()
    counts = [len(html.unescape(tags).strip(",").split(",")) for tags in re.findall('TAGS="(.*?)"', text)]
    assert sorted(counts) == [1, 1, 2]
    assert "<H3>" not in text


def test_reading_list_folder_is_named_after_common_tag(isid):
    isid("urls sourdough --export out.html --from", SAMPLE_PATH)
    assert "<H3>sourdough</H3>" in Path("out.html").read_text()


def test_temporary_file_of_killed_export_is_removed_by_next_run(own_cache):
    Path("out").mkdir()
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING]).returncode == -signal.SIGKILL
    assert os.listdir("out")
    reference.open_collection([reference.make_row("me", "http://a", "b")])
    assert os.listdir("out") == []


def test_temporary_file_of_running_export_is_not_removed(own_cache):
    def iter_lines():
        yield "first"
        reference.open_collection([reference.make_row("me", "http://a", "b")])
        yield "second"

    table_export.write_lines(Path("out.md"), iter_lines(), overwrite=False, owner_only=False)
    assert Path("out.md").read_text() == "first\nsecond\n"


@pytest.mark.parametrize("output_exists", [False, True])
def test_quitting_waits_for_export_and_reports_its_result(monkeypatch, capsys, output_exists):
    quit_event, write_lines = threading.Event(), table_export.write_lines

    def write_after_quit(*arguments, **keywords):
        quit_event.wait()
        write_lines(*arguments, **keywords)

    monkeypatch.setattr(table_export, "write_lines", write_after_quit)
    driver = Driver(SAMPLE_PATH)
    driver.press("x 'out.csv'")
    driver.send("enter")
    driver.wait_for(lambda: driver.session.exports)
    if output_exists:
        Path("out.csv").touch()
    threading.Timer(0.5, quit_event.set).start()
    driver.close()
    stdout, stderr = capsys.readouterr()
    assert ("out.csv was not written" in stderr) if output_exists else ("Wrote" in stdout and not stderr)
    assert ("python" in Path("out.csv").read_text()) != output_exists
