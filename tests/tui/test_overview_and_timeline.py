import json
from datetime import date
from pathlib import Path

import pytest
from driver import Driver, block_calls

from isid_tui.engine.stories import timeline
from isid_tui.output.charts.story_bars import lay_out_bars
from isid_tui.output.charts.time_axis import AxisRange
from isid_tui.runtime.files import SAMPLE_PATH


def test_initial_screen_is_the_overview_then_the_last_used_screen():
    driver = Driver(SAMPLE_PATH, screen=None)
    assert all(title in driver.unwrapped_text for title in ("What it is about", "What happened", "Who"))
    driver.press("3")
    driver.close()
    assert Driver(SAMPLE_PATH, screen=None).screen.heading == "Tags"


def test_overview_shows_roots_while_story_detection_runs(own_cache):
    with block_calls(timeline, "find_candidates"):
        driver = Driver(SAMPLE_PATH, screen=None, wait=False)
        assert "Lantern" not in driver.wait_for_text("programming, async")
    assert "Lantern" in driver.wait_until_idle()


@pytest.mark.parametrize(
    ("keys", "heading"),
    [
        ("enter", "python"),
        ("l l enter", "async"),
        ("l h enter", "python"),
        ("l j enter", "web"),
        ("tab enter", "Lantern"),
        ("tab tab enter", "ada"),
    ],
)
def test_every_item_of_the_overview_opens(demo, keys, heading):
    demo.press(f"0 {keys}")
    assert demo.screen.heading == heading


def test_a_narrower_tag_and_a_bar_can_be_clicked(demo):
    demo.press("0")
    demo.click("typing", times=2)
    assert demo.screen.heading == "typing"
    demo.press("5")
    demo.click("e-ink")
    assert "e-ink" in demo.get_table_view("Links").row["title"].lower()


def test_timeline_cursor_moves_chronologically_and_shows_story_links(demo):
    demo.press("5 g")
    starts = []
    for _ in range(4):
        starts.append(demo.row["start"])
        assert demo.get_table_view("Links").row["url"] == demo.session.collection.story(demo.row).row["links"][0]
        demo.press("j")
    assert starts == sorted(set(starts))


def test_timeline_zooms_on_the_selected_story_and_pans(demo):
    demo.press("5 / 'quillbleed' enter")
    whole = demo.press("escape")
    assert "8 Jul" in demo.press("+ + + + + +") or "15 Jul" in demo.unwrapped_text
    assert "quillbleed" in demo.row["words"]
    assert "Quillbleed" not in demo.press("] ] ] ]")
    assert demo.press("[ [ [ [ - - - - - -").split("\n")[2] == whole.split("\n")[2]


def test_timeline_lists_rising_and_faded_stories_and_exports_filtered_rows(demo):
    demo.press("5 l")
    assert "Marrow" in demo.table.column("name")
    demo.press("l")
    changes = dict(zip(demo.table.column("name"), demo.table.column("annual_change"), strict=True))
    assert changes["e-ink"] is None and changes["vim"] < 0 and "heron" not in changes
    demo.press("/ 'e-ink' enter")
    assert demo.table.column("name") == ["e-ink"] and "e-ink" in demo.get_table_view("Links").row["title"].lower()
    demo.press("l l / 'cumulus' enter x 'stories.json' enter tab x 'links.json' enter")
    [story] = json.loads(Path("stories.json").read_text())
    assert [link["url"] for link in json.loads(Path("links.json").read_text())][:5] == story["links"]


def test_tags_screen_shows_and_toggles_the_housekeeping_mark(demo):
    assert "⌂ toread" in demo.press("3 / 'toread' enter")
    assert "⌂ toread" not in demo.press("O")
    assert "⌂ toread" in demo.press("u")


def test_significant_word_trend_is_marked_and_opens(demo):
    text = demo.press("2 w w w J '2025-04' enter")
    assert "● cumulus" in text
    assert "beyond chance" in demo.press("/ 'cumulus' enter enter")
    assert "None of these is beyond chance" in demo.press("2 escape J '2024-08' enter")


@pytest.mark.parametrize("width", [12, 40, 76, 200])
def test_story_bars_stay_in_bounds_and_do_not_overlap(sample, width):
    stories = list(sample.stories().without("links"))
    for shown in (AxisRange(date(2023, 1, 1), date(2025, 12, 17)), AxisRange(date(2025, 11, 20), date(2025, 12, 17))):
        inside = [each for each in stories if each["end"] >= shown.first.isoformat()]
        for lane in lay_out_bars(inside, shown, width, 9):
            edges = [edge for bar in lane for edge in (bar.column, bar.stop)]
            assert edges == sorted(set(edges)) and edges[0] >= 0 and edges[-1] <= width
