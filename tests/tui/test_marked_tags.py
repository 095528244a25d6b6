"""Marks on the Tags screen, and the decisions about several tags."""

import pytest
import reference
from driver import Driver
from reference import make_row

import isid_tui

TAGS = ["web css", "web css", "web html", "web html", "web", "css", "html css", "bread", "bread cake", "cake toread"]


@pytest.fixture
def path():
    return reference.write_jsonl([make_row("me", f"http://a/{n}", tags, "2020-01-01") for n, tags in enumerate(TAGS)])


def list_tags(collection):
    return sorted(collection.tags().column("tag"))


def test_marks_survive_filters_and_sorting_and_one_undo_reverts_the_removal(path):
    driver = Driver(path, screen="tags")
    assert "✓ 2" in driver.press("3 / 'css' enter * escape s / 'html' enter space escape S")
    driver.press("X")
    assert "Remove 2 tags (css, html) of 6 links? 2 links would be left with no tag." in driver.unwrapped_text
    assert "✓ 2" in driver.press("enter")
    assert "✓" not in driver.press("X 'y' enter")
    assert list_tags(driver.session.collection) == ["bread", "cake", "toread", "web"]
    assert len(driver.session.collection.links().filter("is:untagged")) == 2
    driver.press("u")
    assert len(driver.table) == 6


def test_marked_tags_are_merged_moved_hidden_and_marked_as_housekeeping(path):
    driver = Driver(path, screen="tags")
    assert "✓" not in driver.press("3 * *")
    for keys, expected in [
        ("m enter", "merge css into web"),
        ("N 'bread' enter", "move web, css under bread"),
        ("H", "hide web, css"),
        ("O", "mark web, css as housekeeping"),
    ]:
        assert f"Saved: {expected}." in driver.press(f"g space space {keys} 'y' enter")
        assert "Undone" in driver.press("u")
    assert not driver.session.collection.curate.decisions()


def test_a_rule_for_several_tags_is_stored_and_applies_to_each(path):
    curate = isid_tui.open(path).curate
    curate.move(["cake", "css"], "bread")
    curate.mark_housekeeping(["bread", "css"])
    curate.hide(["html", "toread"])
    collection = isid_tui.open(path)
    assert list_tags(collection) == ["bread", "cake", "css", "web"]
    assert sorted(collection.build_tag_tree("bread").column("tag")) == ["bread", "cake", "css"]
    assert collection.is_housekeeping("bread") and collection.is_housekeeping("css")
    with pytest.raises(isid_tui.IsidError, match="cycle"):
        collection.curate.move(["web", "bread"], "cake")


def test_a_link_that_another_user_has_tagged_is_not_counted_as_losing_its_last_tag():
    rows = [make_row(user, "http://a/", "x y", "2020-01-01") for user in ("ann", "bob")]
    collection = isid_tui.open(reference.write_jsonl(rows))
    assert collection.curate.count_usage(["x", "y"]) == (1, 1)
    assert collection.curate.count_usage(["x", "y"], user="ann") == (1, 0)
    collection.curate.remove(["x", "y"], user="ann")
    assert collection.tags().column("posts") == [1, 1]
