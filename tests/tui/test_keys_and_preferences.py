"""keys.toml, the footer, the palette, and what is remembered between runs."""

import pytest
from driver import Driver

from isid_tui import IsidError
from isid_tui.runtime import files
from isid_tui.runtime.files import SAMPLE_PATH


def write_keys(text):
    (files.make_private_directory(files.get_config_directory()) / "keys.toml").write_text(text)


def test_remapped_keys_appear_in_footer_help_and_palette():
    write_keys('sort = "q"\nquit = "Q"')
    demo = Driver(SAMPLE_PATH, size=(140, 60))
    text = demo.press("q")
    for part in ("URLs▼", "q sort", "Q quit"):
        assert part in text
    assert "URLs▼" in demo.press("s").split("\n")[2]
    assert [line for line in demo.press("?").split("\n") if "Sort by the next" in line and " q " in line]
    assert [line for line in demo.press("escape : 'quit'").split("\n") if "Quit" in line and " Q" in line]
    demo.press("enter")
    assert demo.app.return_code == 0


def test_action_accepts_multiple_keys_punctuation_or_no_key():
    write_keys('down = ["f5", ",", "ctrl+n"]\nstemming = "!"\nhide = ""\nundo = "U"')
    demo = Driver(SAMPLE_PATH)
    demo.press("3 f5 , ctrl+n j")
    assert demo.screen.main_view.cursor == 3
    assert "Saved" not in demo.press("H").replace("Saved ", "")
    assert "Press U to undo" in demo.press(": 'hide' enter")
    assert "Stemming:" in demo.press("!")


@pytest.mark.parametrize(
    ("text", "problem"), [('srot = "q"', "no action srot"), ("sort = q", "line 1"), ("sort = 1", "in quotes")]
)
def test_invalid_key_file_raises_a_descriptive_error(text, problem):
    write_keys(text)
    with pytest.raises(IsidError, match=rf"keys\.toml.*{problem}"):
        Driver(SAMPLE_PATH)


def test_the_footer_shows_the_focused_panes_keys():
    demo = Driver(SAMPLE_PATH, size=(200, 50))
    for keys, expected in (("3", "m merge"), ("tab", "o browser"), ("1 tab tab", "M mute")):
        demo.press(keys)
        assert [hint for hint in ("m merge", "o browser", "M mute") if hint in demo.footer] == [expected]


def test_palette_lists_only_enabled_actions(demo):
    assert "Mute this user" not in demo.press(": 'mute'")
    assert "Mute this user" in demo.press("escape tab tab : 'mute'")


def test_theme_and_last_screen_persist_between_runs(demo, monkeypatch):
    demo.press("2 + b : 'theme' enter 'light' enter")
    demo.close()
    again = Driver(SAMPLE_PATH)
    for part in ("ε = 2", "a quarter"):
        assert part in again.wait_until_idle()
    assert again.app.theme == "light"
    monkeypatch.setenv("NO_COLOR", "1")
    assert Driver(SAMPLE_PATH).app.theme == "no colour"
