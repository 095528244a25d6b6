"""Title words as the term source instead of tags."""

import random

import pytest
import reference
from reference import make_row, open_collection

import isid_tui

NOUNS = "violin garden python rocket bread".split()


def build_titled_rows(seed, tagged_fraction=0.0):
    rng = random.Random(seed)
    return [
        make_row(
            "me",
            f"http://x/{n}",
            "own" if n < tagged_fraction * 60 else "",
            f"2020-{n % 12 + 1:02}-01",
            title=", ".join(rng.sample(NOUNS, rng.randint(1, 3))),
        )
        for n in range(60)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_words_and_equivalent_tags_give_the_same_topics_and_scores(seed):
    rows = build_titled_rows(seed)
    word_collection = open_collection(rows, support=3)
    tagged_rows = [entry | {"tags": entry["title"].split(", ")} for entry in rows]
    tag_collection = isid_tui.open(reference.write_jsonl(tagged_rows, "tagged.jsonl"), support=3)

    def get_results(collection):
        topics = {frozenset(topic["tags"]): topic["posts"] for topic in collection.topics()}
        scores = {(entry["period"], entry["tag"]): entry["score"] for entry in collection.trends()}
        return topics, scores, collection.urls("violin", "bread").column("url")

    assert get_results(word_collection) == get_results(tag_collection)


def test_subjects_default_to_words_with_a_note_if_under_a_third_is_tagged():
    collection = open_collection(build_titled_rows(1, 0.3))
    assert (collection.subjects, "words" in collection.themes().note, "words" in collection.topics().note) == (
        "words",
        True,
        True,
    )
    assert collection.tags().column("tag") == ["own"] and len(collection.urls("own")) == 18
    assert collection.using(subjects="tags").themes().column("tag") == ["own"]
    assert {"own", "violin"} <= {
        tag for tags in collection.using(subjects="both").topics().column("tags") for tag in tags
    }
    assert isid_tui.open(reference.write_jsonl(build_titled_rows(1, 0.34), "more.jsonl")).subjects == "tags"


def test_words_are_exported_only_after_being_added_as_tags():
    collection = open_collection(build_titled_rows(2))
    isid_tui.export_all(collection, "all.html")
    isid_tui.export(collection, lambda c: c.urls("violin"), "some.html")
    assert [isid_tui.open(name).stats()["tags"] for name in ("all.html", "some.html")] == [0, 0]
    collection.curate.tag(collection.urls("violin"), "violin")
    isid_tui.export_all(collection, "all.html", overwrite=True)
    assert isid_tui.open("all.html").tags().column("tag") == ["violin"]


def test_empty_table_notes_give_the_specific_reason():
    collection = open_collection([make_row("me", f"http://x/{n}", "", "2020-01-01") for n in range(5)])
    assert collection.topics().note == collection.themes().note
    assert "No link has tags, a title or notes" in collection.topics().note
    assert "No dated post here has a title" in collection.trends().note
    assert "--subjects words" in collection.using(subjects="tags").topics().note
    assert collection.tags().note == "No link has tags yet."
