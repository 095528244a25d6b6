"""The Prune screen: the number of tags, the overrides, and applying the plan."""

import pytest
import reference
from driver import Driver
from reference import make_row

from isid_tui.tui.state import preferences
from isid_tui.tui.state.pruning_draft import Override, PruningDraft

TAG_COUNTS = {"web": 8, "web css": 4, "bread": 7, "bread rye": 3, "music": 6, "zebra": 1}


@pytest.fixture
def path():
    tags = [tags for tags, count in TAG_COUNTS.items() for _ in range(count)]
    return reference.write_jsonl([make_row("me", f"http://s{n}/", text, "2020-01-01") for n, text in enumerate(tags)])


def list_tags(driver):
    return sorted(driver.session.collection.tags().column("tag"))


def test_plan_with_overrides_is_applied_as_one_decision(path, monkeypatch):
    monkeypatch.setattr("isid_tui.api.queries.cleanup_tasks._MAX_UNPRUNED_TAG_COUNT", 5)
    driver = Driver(path, screen=None)
    assert "6 → 6 tags" in driver.press("tab tab enter")
    assert "Z prune" in driver.press("3")
    assert "6 → 3 tags" in driver.press("Z e '3' enter")
    assert sorted(driver.table.column("tag")) == ["bread", "music", "web"]
    driver.press("h h / 'css' enter p escape / 'rye' enter m 'web' enter escape / 'zebra' enter X")
    text = driver.press("e '4' enter l")
    assert "6 → 4 tags" in text and "3 overrides" in text
    overrides = {row["tag"]: row["override"] for row in driver.table}
    assert overrides == {"css": "keep", "rye": "merge into web", "zebra": "remove"}
    assert not driver.session.collection.curate.decisions()
    driver.press("Y")
    assert "Prune 6 tags to 4" in driver.unwrapped_text and "1 link would be left with no tag." in driver.unwrapped_text
    assert "Saved: prune" in driver.press("'y' enter")
    assert list_tags(driver) == ["bread", "css", "music", "web"]
    assert "1 override" in driver.press("Z")
    assert "nothing to apply" in driver.press("Y")
    driver.press("escape u")
    assert len(list_tags(driver)) == 6


def test_overrides_of_marked_tags_are_reversible_outlast_the_screen_and_can_be_refused(path):
    driver = Driver(path, screen="tags")
    driver.session.collection.curate.pin(["web"])
    assert "2 overrides" in driver.press("Z e '5' enter space space p")
    assert "1 override" in driver.press("g c")
    assert "2 overrides" in driver.press("u")
    assert "Press Z to continue with your 2 overrides" in driver.press("escape")
    assert "no new override" in driver.press("Z u")
    assert "6 → 5 tags" in (text := driver.get_screen_text()) and "2 overrides" in text
    assert len(driver.session.collection.curate.decisions()) == 1
    assert "must be retained" in driver.press("* p e '2' enter")
    assert "does not apply" in driver.press("Y")
    assert "6 → 2 tags" in driver.press("u")


def test_replacements_are_listed_with_their_confidence():
    rows = [make_row("me", f"http://s{n}/", tag, "2020-01-01") for n, tag in enumerate(["bread", "web"] * 5 + ["rye"])]
    titles = {"bread": "sourdough crust", "web": "browser engine"}
    titled_rows = [row | {"title": titles["web" if n % 2 else "bread"]} for n, row in enumerate(rows)]
    driver = Driver(reference.write_jsonl(titled_rows), screen="tags")
    text = driver.press("Z e '2' enter tab tab l")
    [row] = driver.table
    assert (row["old_tags"], row["new_tags"]) == (["rye"], ["bread"])
    assert f"{row['confidence']:.0%}" in text


def test_an_override_updates_the_merges_that_would_contradict_it():
    draft = PruningDraft().with_override(["a"], Override("merge", "b")).with_override(["c"], Override("remove"))
    assert draft.with_override(["b"], Override("remove")).list_tags("remove") == ["a", "c", "b"]
    assert draft.with_override(["b"], Override("merge", "c")).overrides == dict.fromkeys("ab", ("merge", "c"))
    assert draft.with_override(["b"], Override("merge", "a")).overrides == {"c": ("remove", ""), "b": ("merge", "a")}


def test_invalid_saved_overrides_are_ignored():
    preferences.save_preferences("pruning:key", {"max_tags": 9, "overrides": {"a": ["keep", ""], "b": ["merge", 3]}})
    assert PruningDraft.load("key") == PruningDraft(9, frozendict(a=Override("keep")))
