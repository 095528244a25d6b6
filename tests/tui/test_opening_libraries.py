"""Welcome, adding dumps, the load report and Sources."""

from pathlib import Path

import reference
from driver import Driver
from reference import make_row

import isid_tui


def three_posts():
    return [make_row("me", f"http://{n}", "b c") for n in range(3)]


def test_welcome_screen_opens_the_sample(sample):
    driver = Driver()
    assert "Explore a synthetic sample" in driver.wait_until_idle()
    assert f"synthetic sample {sample.stats()['posts']:,} posts" in " ".join(driver.press("j enter").split())


def test_welcome_screen_opens_a_file_picker_and_reports_each_load():
    Path("in").mkdir()
    reference.write_jsonl([*three_posts(), {"url": ""}], "in/mine.jsonl")
    Path("in/bad.json").write_text("[{")
    driver = Driver()
    assert "3 new posts, 0 merged, 1 skipped" in driver.press("enter 'in' enter 'mi' enter")
    assert "b + c" in driver.press("escape")
    assert "3 new posts, 0 merged, 1 skipped" in driver.press("L")
    driver.press("a 'in/bad' enter")
    assert "line 1: the JSON" in driver.unwrapped_text
    assert len(isid_tui.open().posts()) == 3


def test_source_is_removed_only_after_confirmation():
    isid_tui.load(
        reference.write_jsonl(three_posts()),
        reference.write_jsonl([make_row("you", "http://1", "b c")], "theirs.jsonl"),
    )
    driver = Driver()
    assert "Sources 2" in driver.press("A")
    assert list(driver.table) == list(isid_tui.open().sources())
    driver.press("X enter")
    assert len(isid_tui.open().posts()) == 4
    assert "Sources 1" in driver.press("X down enter")
    assert len(isid_tui.open().posts()) == 1
    driver.press("X down enter")
    assert len(isid_tui.open().posts()) == 0


def test_adding_a_file_to_a_temporary_library_keeps_the_decisions():
    driver = Driver(reference.write_jsonl(three_posts()))
    reference.write_jsonl([make_row("you", "http://1", "b c")], "more.jsonl")
    driver.press("3 n 'new' enter a 'more' enter")
    assert "new + c" in driver.press("escape 1 v")
    assert "4 posts" in driver.press("0")


def test_ambiguous_dates_prompt_for_the_date_order():
    Path("dates.csv").write_text("url,tags,date\nhttp://a,b,03/04/2020\n")
    driver = Driver("dates.csv")
    assert "could be day first or month first" in driver.unwrapped_text
    driver.press("down enter")
    assert driver.session.profile.first == "2020-03-04"
