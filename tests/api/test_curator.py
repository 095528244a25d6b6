"""Decisions: their effects, undo, and concurrent curators."""

import json
import subprocess
import sys

import pytest
import reference
from reference import make_row, open_collection

import isid_tui
from isid_tui import IsidError


def open_with_tags(*tags, **settings):
    return open_collection([make_row("me", f"http://x/{n}", [tag]) for n, tag in enumerate(tags)], **settings)


def get_tag_counts(collection):
    return {entry["tag"]: entry["posts"] for entry in collection.tags()}


def test_every_decision_takes_effect_and_can_be_undone():
    collection = open_with_tags("js", "js", "javascript", "cat", "cats", "cats", "junk")
    stored_posts, states = list(collection.posts()), [get_tag_counts(collection)]
    steps = [
        (lambda curate: curate.merge("JS", "javascript"), {"javascript": 3, "cats": 3, "junk": 1}),
        (lambda curate: curate.rename("js", "ECMAScript"), {"ECMAScript": 3, "cats": 3, "junk": 1}),
        (lambda curate: curate.keep_apart("cat", "cats"), {"ECMAScript": 3, "cats": 2, "cat": 1, "junk": 1}),
        (lambda curate: curate.hide("ecmascript"), {"cats": 2, "cat": 1, "junk": 1}),
        (lambda curate: curate.mute("me"), {}),
    ]
    for step, expected in steps:
        step(collection.curate)
        assert get_tag_counts(collection) == expected
        assert list(collection.posts()) == stored_posts
        states.append(expected)
    for expected in states[-2::-1]:
        collection.curate.undo()
        assert get_tag_counts(collection) == expected
    with pytest.raises(IsidError, match="nothing to undo"):
        collection.curate.undo()


@pytest.mark.parametrize("seed", range(4))
def test_decisions_match_an_equivalently_edited_input_file(seed):
    rows = [*reference.generate_random_rows(seed + 7, 200), make_row("u0", "http://all", "b c d e", "2021-01-01")]
    collection = open_collection(rows, support=2)
    collection.curate.merge("d", "b"), collection.curate.hide("e"), collection.curate.mute("u0")
    edited_rows = [
        entry | {"tags": [{"d": "b"}.get(tag, tag) for tag in map(str.lower, entry["tags"]) if tag != "e"]}
        for entry in rows
        if entry["user"] != "u0"
    ]
    expected_collection = isid_tui.open(reference.write_jsonl(edited_rows, "edited.jsonl"), support=2)
    for run_query in (
        lambda c: {(reference.make_tag_set(entry["tags"]), entry["posts"], entry["users"]) for entry in c.topics()},
        lambda c: {
            (entry["period"], entry["tag"].lower(), round(entry["score"], 9)) for entry in c.trends(count="users")
        },
    ):
        assert run_query(collection) == run_query(expected_collection)


def test_duplicates_are_suggested_until_merged_or_kept_apart():
    collection = open_with_tags(
        "hip'hop", "hip-hop", "hip-hop", "testing", "testing", "tests", *["photography"] * 3, "photograpy", "c", "c++"
    )
    suggested = {(entry["tag"], entry["into"], entry["reason"]) for entry in collection.curate.duplicates()}
    assert suggested == {
        ("hip'hop", "hip-hop", "punctuation"),
        ("tests", "testing", "same stem"),
        ("photograpy", "photography", "near spelling"),
    }
    collection.curate.merge("hip'hop", "hip-hop"), collection.curate.keep_apart("tests", "testing")
    assert collection.curate.duplicates().column("tag") == ["photograpy"]


def test_pinned_topic_is_listed_first_with_its_name(sample):
    sample.curate.pin(["bread", "sourdough"], "Loaves")
    assert (set(sample.topics()[0]["tags"]), sample.topics()[0]["pinned"]) == ({"bread", "sourdough"}, "Loaves")
    sample.curate.unpin(["sourdough", "bread"])
    assert "pinned" not in sample.topics().columns


def test_decisions_survive_a_changed_file_and_a_cleared_cache(tmp_path, monkeypatch):
    open_with_tags("js", "javascript").curate.merge("js", "javascript")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another cache"))
    assert get_tag_counts(open_with_tags("js", "js", "javascript")) == {"javascript": 3}


def test_concurrent_curators_retain_all_decisions_and_undo_only_their_own():
    first = open_with_tags("b", "c", "d")
    second = isid_tui.open("posts.jsonl")
    first.curate.hide("b"), second.curate.hide("c"), first.curate.undo()
    assert second.refresh()
    assert get_tag_counts(first) == get_tag_counts(second) == {"b": 1, "d": 1}


def test_concurrent_processes_lose_no_decisions():
    collection = open_with_tags("b")
    script = (
        "import isid_tui, sys; c = isid_tui.open('posts.jsonl'); [c.curate.pin(['b'], f'{sys.argv[1]}{n}') for n in "
        "range(15)]"
    )
    assert [child.wait() for child in [subprocess.Popen([sys.executable, "-c", script, name]) for name in "xyz"]] == [
        0
    ] * 3
    collection.refresh()
    assert len(set(collection.curate.decisions().column("decision"))) == 45


def test_curation_file_is_versioned_jsonl_and_never_overwritten_if_invalid():
    collection = open_with_tags("b", "c")
    collection.curate.merge("b", "c")
    path = collection.library.curation.path
    valid_text = path.read_text()
    assert list(map(json.loads, valid_text.splitlines())) == [
        {"isid-curation": 3},
        {"do": "merge", "tag": "b", "into": "c"},
    ]
    for invalid_text, message in (
        (valid_text + '{"do": "merge"}\n', "line 3"),
        (valid_text.replace(": 3", ": 4"), "Upgrade"),
    ):
        path.write_text(invalid_text)
        with pytest.raises(IsidError, match=message):
            collection.curate.hide("c")
        assert path.read_text() == invalid_text


@pytest.mark.parametrize(
    ("method", "arguments", "expected_message"),
    [
        ("merge_all", [[]], "nothing to merge"),
        ("rename", ["python", " "], "name"),
        ("keep_apart", ["python", "Python"], "differ only in case"),
        ("unpin", [["python"]], "is not pinned"),
        ("rate", [["python"], "https://example.org/", 6], "from 1"),
        ("undo", [7], "no decision 7|nothing to undo"),
        ("pin", [[]], "at least one tag"),
    ],
)
def test_an_invalid_decision_raises_and_is_not_stored(sample, method, arguments, expected_message):
    with pytest.raises(IsidError, match=expected_message):
        getattr(sample.curate, method)(*arguments)
    assert not sample.curate.decisions()
