"""Exporting, copying, and opening in a browser."""

import json
from pathlib import Path

import reference
from driver import Driver
from reference import make_row

import isid_tui
from isid_tui.tui.system import terminal


def test_export_confirms_overwrite_and_applies_the_filter(demo):
    assert "Wrote" in demo.press("/ 'heron' enter x 'out.json' enter")
    written = json.loads(Path("out.json").read_text())
    assert [each["tags"] for each in written] == demo.table.column("tags")
    assert all("heron" in each["tags"] for each in written)
    Path("out.json").write_text("mine")
    assert "Replace it?" in demo.press("x 'out.json' enter")
    demo.press("enter")
    assert Path("out.json").read_text() == "mine"
    demo.press("x 'out.json' enter down enter")
    assert json.loads(Path("out.json").read_text()) == written
    demo.press("tab x enter")
    assert len(isid_tui.open("heron.html").urls("heron")) == len(demo.table)


def test_digest_uses_the_period_selected_in_trends(demo):
    assert "Wrote" in demo.press("2 [ : 'digest' enter enter")
    assert "halloween" in Path("digest-2025-10.md").read_text()


def test_digest_sections_are_dropped_renamed_and_reordered(demo):
    first, second, _, *others = isid_tui.build_digest(demo.app.session.collection, "2025").sections
    assert first.links[0]["title"][:20] in demo.press("2 : 'digest' enter down down down enter")
    assert "Wrote" in demo.press("space j j K n '[b]Mine' enter enter enter")
    headings = [line[3:] for line in Path("digest-2025.md").read_text().splitlines() if line.startswith("## ")]
    assert headings[:2] == [r"\[b\]Mine", second.name] and len(headings) == len(others) + 2


def test_browse_copies_the_url_over_ssh_and_opens_it_locally(demo, monkeypatch):
    opened, copied = [], []
    monkeypatch.setattr(demo.app, "copy_to_clipboard", copied.append)
    demo.press("y tab y")
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(terminal.shutil, "which", str)
    monkeypatch.setattr(terminal.subprocess, "Popen", lambda command, **_: opened.append(command[1]))
    demo.press("o")
    url = demo.row["url"]
    monkeypatch.setenv("SSH_CONNECTION", "a b c d")
    assert "No browser can be opened" in demo.press("o")
    assert url in demo.unwrapped_text.replace(" ", "")
    assert (copied, opened) == (["web", url, url], [url])


def test_only_http_urls_are_opened():
    driver = Driver(reference.write_jsonl([make_row("me", f"file:///{n}", "b") for n in range(2)]))
    assert "Only http" in driver.press("tab o")
