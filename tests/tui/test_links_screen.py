"""Links, Suggested tags, and the edits that they lead to."""

from pathlib import Path

import pytest
import reference
from driver import Driver
from reference import make_row
from textual import events

import isid_tui

MUSIC = [make_row("me", f"http://m/{n}", "music", f"2020-01-{n + 1:02}", title=f"Violin lesson {n}") for n in range(12)]
FOOD = [make_row("me", f"http://f/{n}", "food", f"2020-02-{n + 1:02}", title=f"Bread recipe {n}") for n in range(12)]
UNTAGGED = [
    make_row("me", "http://u/0", "", "2021-03-03", title="Old violin", notes="Found in [the] attic of a café"),
    make_row("me", "http://u/1", "", "2021-02-02", title="Rye bread"),
    make_row("me", "http://u/2", "", "2021-01-01", title="More bread"),
]


@pytest.fixture
def links_driver():
    return Driver(reference.write_jsonl(MUSIC + FOOD + UNTAGGED), screen=None)


def get_link_tags(driver, *urls):
    links = {link["url"]: link["tags"] for link in driver.session.collection.links()}
    return [links.get(url) for url in urls]


def test_note_search_finds_the_link_and_displays_the_full_note(links_driver):
    text = links_driver.press("6 G / 'cafe' space 'attic' enter")
    assert links_driver.table.column("url") == ["http://u/0"]
    assert "Found in [the] attic of a café" in text and "No tags." in text
    assert "Found in [the] attic of a café" in links_driver.press("enter")
    assert links_driver.get_table_view("Similar").table[0]["title"].startswith("Violin")


def test_a_partly_typed_date_filters_by_its_valid_prefix(links_driver):
    for keys, row_count in (("6 / 'date:20'", 27), ("'20-0'", 24), ("'2.'", 12), ("'.'", 15)):
        assert "not a period" not in links_driver.press(keys)
        assert len(links_driver.table) == row_count


def test_tags_are_added_with_completion_and_removed(links_driver):
    assert "a new tag" in links_driver.press("6 # 'mus'")
    assert "Saved: add music, old to http://u/0" in links_driver.press("tab ',old' enter")
    assert links_driver.row["tags"] == ["music", "old"]
    links_driver.press("! 'ol' enter j # 'foo' enter")
    assert get_link_tags(links_driver, "http://u/0", "http://u/1") == [["music"], ["foo"]]


def test_edit_of_marked_links_is_reverted_by_one_undo(links_driver):
    assert "✓ 2" in links_driver.press("6 space j space")
    assert "✓" not in links_driver.press("# 'kept' enter")
    assert get_link_tags(links_driver, "http://u/0", "http://u/1", "http://u/2") == [["kept"], [], ["kept"]]
    links_driver.press("u")
    assert get_link_tags(links_driver, "http://u/0", "http://u/2") == [[], []]


def test_filtered_links_are_dropped_after_confirmation(links_driver):
    assert "Drop 2 marked links" in links_driver.press("6 / 'is:unt' tab enter * space X")
    links_driver.press("'y' enter")
    assert get_link_tags(links_driver, "http://u/0", "http://u/1", "http://u/2") == [[], None, None]


def test_a_tag_is_removed_everywhere(links_driver):
    assert "remove music from every link" in links_driver.press("3 / 'music' enter X")
    assert get_link_tags(links_driver, "http://m/0") == [[]]


def test_suggestions_are_accepted_individually_or_in_bulk(links_driver):
    assert "Suggested tags 3" in links_driver.press("6 U")
    first = links_driver.row
    links_driver.press("y")
    assert get_link_tags(links_driver, first["url"]) == [first["suggested"][:1]] and len(links_driver.table) == 2
    assert "Every link has tags." in links_driver.press("Y '30' enter")
    assert get_link_tags(links_driver, "http://u/0", "http://u/1", "http://u/2") == [["music"], ["food"], ["food"]]


def test_overview_cleanup_tasks_open_their_screens(links_driver):
    assert "untagged links" in links_driver.press("0")
    assert "Links 3 /is:untagged" in links_driver.press("shift+tab enter")


def test_full_export_writes_the_collection(links_driver):
    assert "Wrote 27 links" in links_driver.press("B enter")
    assert len(isid_tui.open("bookmarks-tidied.html").links("attic")) == 1
    assert not Path("bookmarks-tidied.html").stat().st_mode & 0o077


def test_tagging_a_word_theme_keeps_words_as_the_term_source():
    driver = Driver(reference.write_jsonl([each | {"tags": []} for each in MUSIC + FOOD + UNTAGGED]), screen=None)
    assert "made of words" in driver.press("0")
    themes = driver.table.column("tag")
    assert "made of words" in driver.press("# j #")
    driver.press("3")
    assert sorted(driver.table.column("tag")) == sorted(themes[:2])
    driver.press("6 / 'Rye' enter # 'lone' enter 3 / 'lone' enter")
    assert driver.get_table_view("URLs").table.column("url") == ["http://u/1"]


def test_trends_label_words_when_words_are_the_term_source():
    driver = Driver(reference.write_jsonl([each | {"tags": []} for each in MUSIC + FOOD + UNTAGGED]))
    assert "rising words" in driver.press("2")


def test_ideographic_space_separates_search_terms(links_driver):
    links_driver.press("6 / 'attic'")
    links_driver.run(lambda: links_driver.app.post_message(events.Key("ideographic_space", "\N{IDEOGRAPHIC SPACE}")))
    assert "Links 1 /attic violin" in links_driver.press("'violin'")
