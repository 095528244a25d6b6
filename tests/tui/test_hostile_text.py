"""Users' text is never markup. The driver also checks each screen for control characters and broken lines."""

import pytest
import reference
from driver import Driver
from reference import make_row
from synthetic import HOSTILE_STRINGS

from isid_tui.text.escaping import sanitize_line

MARKUP = ["[/b]", "[@click=app.quit]x[/]", "[$a]\\[x\\"]


def make_library(text):
    """The text is the commonest tag, and names a user, a link and the file."""
    rows = [
        make_row(user, f"http://x.example/{n}", [text, "b"] if n else [text], f"2020-0{n + 1}-28", title=text)
        for user in (text, "other")
        for n in range(3)
    ]
    return reference.write_jsonl(rows, "[b]posts.jsonl")


@pytest.mark.parametrize("text", MARKUP)
def test_markup_is_literal_in_lists_titles_dialogs_and_notifications(text):
    driver = Driver(make_library(text), size=(120, 24))
    for keys, expected in (
        ("3", "[b]posts"),
        ("g", f"│ {text} "),
        ("y", f"\n{text} "),
        ("m", f"Merge {text} into:"),
        ("escape enter", f"› {text}"),
        (f"escape / '{text}' enter", f"/{text}"),
        ("escape g p", f"Saved: pin {text}"),
        ("E", f"pin {text}"),
        ("1 tab i", f"Title: {text}"),
        ("2 W", f"{text} + b"),
        (f"escape d '{text}' enter", "not a period"),
        (f"escape : '{text}'", text),
    ):
        assert expected in driver.press(keys), keys


def test_no_text_reaches_the_terminal_as_control_characters():
    rows = [
        make_row(user, f"http://x/{text}", [text], f"2020-0{month}-28", title=text)
        for text in HOSTILE_STRINGS
        for month, user in enumerate((text, "other"), 1)
    ]
    driver = Driver(reference.write_jsonl(rows), size=(120, 30))
    driver.press("3")
    for _ in range(len(driver.table)):
        start = sanitize_line(driver.row["tag"])[:20]
        assert f"\n{start}" in driver.press("y")
        assert f"Rename {start}" in driver.press("n")
        assert f"› {start}" in driver.press("escape enter")
        driver.press("escape j")


def test_markup_is_literal_in_notification_and_pane_title_with_multiple_panes():
    rows = [make_row(f"u{n}", f"http://x/{n}", "[b]testing" if n % 3 else "[b]tests", "2020-01-01") for n in range(9)]
    driver = Driver(reference.write_jsonl(rows))
    text = driver.press("D")
    assert "─ [b]tests 3 " in text
    assert "─ [b]testing 6 " in text
    assert "merge [b]tests into [b]testing" in driver.press("y")


def test_a_completed_name_matches_but_its_control_characters_are_not_displayed():
    tag = "esc\x1b[2J\x07\u202e"
    driver = Driver(
        reference.write_jsonl([make_row("me", "http://x/1", [tag]), make_row("me", "http://x/2", ["other"])])
    )
    assert '"esc\ufffd[2J' in driver.press("3 / 'es' tab")
    assert driver.table.column("tag") == [tag]
