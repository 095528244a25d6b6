"""A row key identifies its item after the table is reordered or rebuilt."""

import pytest
from reference import make_row, open_collection

from isid_tui.model.keys import TagKey, TopicKey

TABLES = {
    "tags": lambda c: c.tags(),
    "topics": lambda c: c.topics(),
    "urls": lambda c: c.urls("python"),
    "users": lambda c: c.users("python"),
    "sites": lambda c: c.cluster("python").sites(),
    "posts": lambda c: c.cluster("python").posts(),
    "trends": lambda c: c.trends("2025-11", of="topics"),
    "duplicates": lambda c: c.curate.duplicates(),
    "review": lambda c: c.insights.review(),
}


@pytest.mark.parametrize("name", TABLES)
def test_each_key_finds_its_row_in_a_reversed_table(sample, name):
    table = TABLES[name](sample)[:12]
    keys = table.row_keys()
    assert [table[::-1].find(key) for key in keys] == list(range(len(table)))[::-1]
    assert table[1:].find(keys[0]) is None


def test_key_resolves_after_a_merge_but_not_after_a_hide():
    collection = open_collection(
        [make_row("me", f"http://{n}", tags) for n, tags in enumerate(["js b", "js b", "javascript b", "c"])]
    )
    collection.curate.merge("js", "javascript")
    collection.curate.hide("c")
    tags, topics = collection.tags(), collection.topics()
    assert tags[tags.find(TagKey("js"))]["tag"] == "javascript"
    assert set(topics[topics.find(TopicKey(("js",)))]["tags"]) == {"javascript", "b"}
    assert tags.find(TagKey("c")) is None


def test_urls_with_equal_counts_are_sorted_newest_first():
    times = {"old": "2003-01-01", "none": None, "new": "2011-01-01", "twice": "2001-01-01"}
    rows = [make_row("me", f"http://www.{name}.org/x", "b", time) for name, time in times.items()]
    urls = open_collection([*rows, make_row("you", "http://twice.org/x", "b")]).urls("b")
    assert urls.column("site") == ["twice.org", "new.org", "old.org", "none.org"]
    assert urls.column("first") == ["2001-01-01", "2011-01-01", "2003-01-01", None]
