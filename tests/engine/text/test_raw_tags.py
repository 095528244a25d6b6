"""Separators and nesting: which raw tags are merged, and which tags count for a parent."""

import random

import pytest
import reference
from reference import make_row, open_collection

import isid_tui
from isid_tui import NotFound


def open_with_tags(*tags, **settings):
    return open_collection([make_row("me", f"http://x/{n}", [tag]) for n, tag in enumerate(tags)], **settings)


def get_tag_counts(collection):
    return {record["tag"]: record["posts"] for record in collection.tags()}


EQUIVALENT_TAG_GROUPS = [
    ["machine learning", "machine-learning", "Machine_Learning", "machinelearning", "#machine‐learning"],
    ["node.js", "nodejs", "node js"],
    ["web app", "web-apps", "webapps"],
    ["web 2.0", "web2.0"],
    ["1-10", "1 10"],
    ["rust", "#rust"],
    ["機械 学習", "機械学習"],
]
DISTINCT_TAGS = ".net net c c# c++ c-- 1.0 10 110 11-0 -1 1 init __init__ # io i-os".split()


@pytest.mark.parametrize("stemming", ["plurals", "porter"])
def test_tags_differing_only_in_separators_are_merged(stemming):
    collection = open_with_tags(
        *(tag for group in EQUIVALENT_TAG_GROUPS for tag in [group[0], *group]), stemming=stemming
    )
    assert get_tag_counts(collection) == {group[0]: len(group) + 1 for group in EQUIVALENT_TAG_GROUPS}


def test_significant_punctuation_keeps_tags_distinct():
    assert get_tag_counts(open_with_tags(*DISTINCT_TAGS)) == dict.fromkeys(DISTINCT_TAGS, 1)


def test_stemming_none_disables_separator_merging_and_hierarchy():
    tags = [*(tag for group in EQUIVALENT_TAG_GROUPS for tag in group), "dev/python", "dev/rust"]
    collection = open_with_tags(*tags, stemming="none")
    assert get_tag_counts(collection) == dict.fromkeys(tags, 1)
    assert "There is no tag dev" in collection.urls("dev").note
    assert not collection.urls("node_js")


def test_tag_lookup_ignores_separators():
    collection = open_with_tags("machine-learning", "machine_learning", "nodejs")
    assert len(collection.urls("machine learning")) == 2
    assert len(collection.urls("Node.js")) == 1


def test_keep_apart_splits_merged_raw_tags():
    collection = open_with_tags("re-sign", "resign", "resign")
    collection.curate.keep_apart("re-sign", "resign")
    assert get_tag_counts(collection) == {"resign": 2, "re-sign": 1}
    with pytest.raises(NotFound, match="No post spells it"):
        collection.curate.keep_apart("re_sign", "resign")


def test_rejected_duplicate_pair_stays_distinct_under_other_stemming():
    collection = open_with_tags("re-sign", "resign", "resign", stemming="none")
    assert "not a duplicate" in collection.curate.keep_apart("re-sign", "resign")
    assert get_tag_counts(collection.using(stemming="plurals")) == {"resign": 2, "re-sign": 1}


def test_hash_and_nested_case_files_give_expected_counts(cases):
    assert get_tag_counts(isid_tui.open(cases / "hash.csv")) == {"#rust": 2, "cli": 2, "c#": 1, "c++": 1, "c": 1}
    assert len(isid_tui.open(cases / "nested.csv").urls("programming")) == 2


def test_slash_alone_does_not_create_hierarchy():
    flat_tags = [
        "tcp/ip",
        "tcp/udp",
        "tcp",
        "AC/DC",
        "AC/DC live",
        "a/b testing",
        "a/v",
        "24/7",
        "24/96",
        "c/c++",
        "c/objc",
    ]
    flat_tags += [
        "singer/songwriter",
        "singer",
        "songwriter",
        "km/h",
        "http://a/b",
        "http://a/c",
        "w/ lyrics",
        "him / her",
    ]
    assert get_tag_counts(open_with_tags(*flat_tags, "dev/go", "dev/tcp/ip")) == dict.fromkeys(
        [*flat_tags, "dev/go", "dev/tcp/ip"], 1
    ) | {"dev": 2}


def test_single_child_counts_for_existing_parent_tag():
    assert get_tag_counts(open_with_tags("Cooking", "Cooking", "cooking/bread")) == {"Cooking": 3, "cooking/bread": 1}


def test_hidden_or_separated_child_does_not_count_for_parent():
    collection = open_with_tags("dev/go", "dev/rust", "dev/zig", "dev/c")
    collection.curate.hide("dev/go")
    collection.curate.keep_apart("dev/rust", "dev")
    assert get_tag_counts(collection) == {"dev": 2, "dev/rust": 1, "dev/zig": 1, "dev/c": 1}


@pytest.mark.parametrize("seed", range(5))
def test_nested_tags_give_same_results_as_explicit_parent_tags(seed):
    paths = {"b": "dev/go", "c": "dev/py/web", "d": "dev/py/data", "e": "dev", "f": "art/ink", "g": "art/oil"}
    rng = random.Random(seed)
    nested = [
        record | {"tags": [paths.get(tag.lower(), "misc") for tag in record["tags"]]}
        for record in reference.generate_random_rows(seed)
    ]
    nested += [make_row("u0", f"http://all/{n}", [path], "2021-01-01") for n, path in enumerate(paths.values())]
    rng.shuffle(nested)

    def add_parents(tags):
        return [*tags, *(tag[:index] for tag in tags for index, character in enumerate(tag) if character == "/")]

    explicit_path = reference.write_jsonl(
        [record | {"tags": add_parents(record["tags"])} for record in nested], "typed.jsonl"
    )
    collection, expected = open_collection(nested, support=2), isid_tui.open(explicit_path, support=2, stemming="none")
    for query in (lambda c: c.tags(), lambda c: c.topics(), lambda c: c.trends(count="users")):
        assert sorted(map(str, query(collection))) == sorted(map(str, query(expected)))
    assert "dev/py" not in [tag for tags in collection.posts().column("tags") for tag in tags]
    assert "dev/py" not in [tag for tags in collection.cluster().bookmarks().column("tags") for tag in tags]
