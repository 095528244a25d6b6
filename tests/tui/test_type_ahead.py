"""Many keys at once, as over a slow link, and pasted text."""

import random

import pytest
import reference
from driver import Driver
from synthetic import LIBRARIES

from isid_tui.tui.widgets.text_input import MAX_INPUT_LENGTH

PASTE = "quit Hum u" * 5_000
# Out of any zoom, filter or other pane, since a prompt that does not apply drops the keys typed for it.
TO_TAGS = "3 escape escape escape"
PHRASES = [
    *"j j k G g s S tab tab l enter enter escape > z 1 2 3 4 t + c [ ] w v p H u R E ?".split(),
    "/ 'c' enter",
    "f 'd' enter",
    "d '2021' enter",
    f"{TO_TAGS} j m 'b' enter",
    f"{TO_TAGS} n 'quux' enter",
    "2 J '2021-01' enter",
    ": 'reverse' enter escape",
]


@pytest.mark.parametrize("seed", range(3))
def test_type_ahead_gives_the_same_screen_as_sequential_keys(seed, tmp_path, monkeypatch):
    keys = " ".join(random.Random(seed).choices(PHRASES, k=20))
    ends = []
    for typing in (Driver.press, Driver.press_one_by_one):
        directory = tmp_path / typing.__name__
        directory.mkdir()
        monkeypatch.chdir(directory)
        monkeypatch.setenv("XDG_DATA_HOME", str(directory / "data"))
        driver = Driver(reference.write_jsonl(LIBRARIES["full"]()))
        typing(driver, keys)
        # A notice stays until the next key, and so depends on how soon that came.
        ends.append((driver.press("f12"), driver.session.collection.curate.decisions().column("decision")))
        driver.close()
    assert ends[0] == ends[1], "\n".join([keys, ends[0][0], ends[1][0]])


def test_a_screen_opened_ahead_of_a_decision_starts_on_its_first_row(demo):
    demo.press("3 H")
    assert "Undone: hide web" in demo.press("H E X")


def paste_as_one_event(driver):
    return driver.paste(PASTE)


def paste_as_key_events(driver):
    return driver.press(f"'{PASTE.replace(' ', '␣')}'")


@pytest.mark.parametrize("paste", [paste_as_one_event, paste_as_key_events])
@pytest.mark.parametrize("opening", ["/", "f", "3 m", ":"])
def test_long_paste_is_truncated_and_runs_no_command(demo, opening, paste):
    demo.press(opening)
    paste(demo)
    assert demo.app.focused.value == PASTE[:MAX_INPUT_LENGTH]
    assert "Topics 1,452" in demo.press("escape 1")
    assert not demo.session.collection.curate.decisions()


@pytest.mark.parametrize("paste", [paste_as_one_event, paste_as_key_events])
def test_paste_without_a_focused_input_is_ignored(demo, paste):
    before = demo.press("3")
    paste(demo)
    assert demo.press("f12") == before


def test_pasted_lines_become_one_and_control_characters_are_harmless(demo):
    demo.press("/")
    demo.paste("python\nweb")
    assert demo.screen.main_view.table_state.filter == "python web"
    assert demo.row["tags"] == ["python", "web"]
    assert "[/b]" in demo.paste(" \x1b[2J[/b]")


def test_the_caret_moves_by_letters_and_words(demo):
    demo.press("/ 'web␣pthon' ctrl+left right y home delete delete delete enter")
    assert demo.screen.main_view.table_state.filter.strip() == "python"
