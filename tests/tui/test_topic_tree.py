"""The collapsible tree of Topics, the Tree tab of a tag's page, and moving a tag."""

import json
from pathlib import Path

import pytest
from driver import Driver
from reference import make_row, open_collection, write_jsonl

from isid_tui.model.keys import ExpansionChange, NodeAction, NodeKey, NodeKind, TagKey

POST_COUNTS = {"rock": 12, "rock punk": 6, "rock punk oi": 3, "jazz": 10, "jazz bebop": 4, "folk": 14}
ROOTS = ["rock", "jazz", "folk"]


def make_rows():
    return [
        make_row("ann", f"http://example.org/{tags.replace(' ', '-')}/{number}", tags.split(), title=tags)
        for tags, count in POST_COUNTS.items()
        for number in range(count)
    ]


@pytest.fixture
def driver():
    return Driver(write_jsonl(make_rows()), topics="tree", support=4)


def list_labels(table):
    return [" " * row["depth"] + "+".join(row["tags"]) for row in table]


def test_nodes_expand_collapse_sort_and_export(driver):
    assert list_labels(driver.table) == ROOTS
    assert "▾ rock" in driver.press("l l l j")
    assert list_labels(driver.table) == ["rock", " punk", "  oi", "  rock+punk", "jazz", "folk"]
    assert len(driver.get_table_view("URLs").table) == POST_COUNTS["rock punk oi"]
    driver.press("h h s")
    assert driver.row["tags"] == ["punk"]
    assert list_labels(driver.table) == ["folk", "jazz", "rock", " punk"]
    driver.press("x 'tree.json' enter")
    assert list_labels(json.loads(Path("tree.json").read_text())) == list_labels(driver.table)
    assert "▾ jazz" in driver.click(" ▸ jazz")


def test_filter_finds_a_collapsed_tag_below_the_support_and_escape_reveals_it(driver):
    driver.press("/ 'oi' enter")
    assert list_labels(driver.table) == ["oi"]
    driver.press("escape")
    assert (driver.row["tags"], driver.row["depth"]) == (["oi"], 2)
    driver.press("k enter")
    neighbors = driver.get_table_view("Tree").table
    assert [(row["tag"], row["relation"]) for row in neighbors] == [("rock", "parent"), ("oi", "child")]
    driver.press("tab enter")
    assert driver.screen.heading == "rock"


def test_cursor_and_expansion_survive_moves_renames_and_undo(driver):
    assert "move punk under jazz" in driver.press("l j N 'ja' enter")
    assert list_labels(driver.table)[driver.screen.main_view.cursor] == " punk"
    assert "▾ jazz" in driver.press("f12")
    driver.press("N enter")
    assert (driver.row["tags"], driver.row["depth"]) == (["punk"], 0)
    driver.press("u u")
    assert "▾ stone" in driver.press("h n 'stone' enter")
    assert "▸ stone" in driver.press("h")


def test_new_collection_opens_the_tree_of_words_and_remembers_the_list():
    path = write_jsonl([row | {"tags": []} for row in make_rows()])
    driver = Driver(path, screen=None)
    assert "v flat list" in driver.press("1 l")
    assert list_labels(driver.table)[:2] == ["rock", " punk"]
    assert "v tree" in driver.press("v")
    driver.close()
    reopened = Driver(path, screen=None)
    assert list(reopened.table) == list(reopened.session.collection.topics())


def test_expanded_groups_list_all_children_and_folded_topics():
    children = [f"child{number}x" for number in range(12)]
    periods = [str(year) for year in range(2001, 2009)]
    rows = [
        make_row("ann", f"http://example.org/{tag}/{number}", ["rock", tag] if tag != "folk" else [tag])
        for tag, count in (dict.fromkeys(children + periods, 4) | {"folk": 400}).items()
        for number in range(count)
    ]
    tree = open_collection(rows, support=2).tag_tree
    keys = [TagKey("rock"), NodeKey(NodeKind.MORE_TAGS, ("rock",)), NodeKey(NodeKind.MORE_TOPICS, ("rock",))]
    changes = [ExpansionChange(key, NodeAction.EXPAND) for key in keys]
    assert {"more_tags", "more_topics"} <= set(tree.list_outline(changes[:1]).column("node"))
    rows = [row for row in tree.list_outline(changes) if row["depth"]]
    assert sorted(row["tags"][0] for row in rows if row["node"] == "tag") == sorted(children)
    assert sorted(row["tags"] for row in rows if row["node"] == "topic") == [["rock", period] for period in periods]


def test_topic_with_a_descendant_is_listed_only_under_it(driver):
    driver.press("l")
    assert list_labels(driver.table) == ["rock", " punk", "jazz", "folk"]
    driver.press("j N enter")
    assert " rock+punk" in list_labels(driver.table)
