"""Names, repeated titles, synonyms, gaps, annual events and long-term changes in the list of stories."""

import random

import pytest
from reference import open_collection
from synthetic import generate_burst_rows, generate_stationary_rows

from isid_tui.engine.stories import names
from isid_tui.engine.stories.names import shorten_title
from isid_tui.output.terminal.formatting import describe_story

REPEATED_TITLE = "Quillet claims are wildly overstated"


def generate_titled_rows(titles, first, days=2, tags="t0q"):
    rows = generate_burst_rows(titles[0], first, days, len(titles), tags)
    return [row | {"title": title} for row, title in zip(rows, titles, strict=True)]


def generate_context_rows(term, context, first, seed):
    rng = random.Random(seed)
    titles = [", ".join([term, *rng.sample(context, 2)]) + f", {number}" for number in range(12)]
    return generate_titled_rows(titles, first, days=20)


@pytest.fixture
def collection():
    """Synthetic bursts in different months of one stationary community."""
    rows = generate_stationary_rows(7, posts=2500)
    beating = ["Beating the odds with mead: a memoir", "Beating mead taxes", "Beating eggs", "Beating a drum"]
    rows += generate_titled_rows(beating, "2021-01-10")
    rows += generate_titled_rows([f"Rails Rumble {word}" for word in "entry winners recap rules".split()], "2021-02-10")
    rows += generate_titled_rows([REPEATED_TITLE] * 4, "2021-03-10")
    variants = ["Plinth is mostly harmless", "Plinth Is Mostly Harmless!", "Plinth is mostly harmless (2019) [pdf]"]
    rows += generate_titled_rows([*variants, variants[0].upper()], "2021-04-10")
    rows += generate_titled_rows([*["Zorb leak hits banks"] * 2, *(f"Zorb, w{n}q" for n in range(5))], "2021-05-10")
    # The context words are too frequent to be bursts themselves.
    rows += generate_context_rows("Vorvid", ["w20q", "w21q", "w22q", "w23q"], "2021-07-01", 1)
    rows += generate_context_rows("Crownvirus", ["w20q", "w21q", "w22q", "w23q"], "2021-07-03", 2)
    rows += generate_context_rows("Cumulus", ["w24q", "w25q", "w26q", "w27q"], "2021-07-02", 3)
    rows += generate_burst_rows("Yule, w{}q", "2020-12-01", 10, 4) + generate_burst_rows(
        "Yule, w{}q", "2021-12-01", 10, 14
    )
    rows += generate_burst_rows("Chess, w{}q", "2020-04-01", 200, 50)
    rows += generate_burst_rows("w{}q", "2020-01-05", 700, 40, tags="chess")
    return open_collection(rows)


def test_story_is_named_by_shared_phrase_or_central_title_and_found_by_that_name(collection):
    names = {row["start"][:7]: row["name"] for row in collection.stories("event")}
    assert names["2021-02"] == "Rails Rumble"
    assert names["2021-01"] in ("Beating the odds with mead", "Beating mead taxes")
    stories = collection.stories()
    for name in stories.column("name"):
        assert name in stories.filter(name).column("name")
    assert stories.filter('"rails rumble"').column("name") == ["Rails Rumble"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Show: a trillion rows in a second (2019)", "a trillion rows in a second"),
        ("Trillion: a history", "Trillion: a history"),
        (
            "How we stored a trillion messages at the end of a long year",
            "How we stored a trillion messages at the end…",
        ),
    ],
)
def test_title_is_shortened_to_the_clause_with_the_term(title, expected):
    assert shorten_title(title, "trillion") == expected


def test_repeated_title_is_one_link(collection):
    assert not collection.stories(period="2021-03") and not collection.stories(period="2021-04")
    [row] = collection.stories().filter("zorb")
    titles = collection.story(row).cluster.best().column("title")
    assert (row["posts"], len(titles), len(set(titles))) == (7, 6, 6)


def test_concurrent_bursts_are_merged_only_if_they_share_a_context(collection):
    stories = collection.stories().filter("vorvid OR crownvirus OR cumulus")
    names = {frozenset(row["name"].split(" and ")): row["posts"] for row in stories}
    assert names == {frozenset(["Vorvid", "Crownvirus"]): 24, frozenset(["Cumulus"]): 12}


def test_story_counts_the_posts_of_the_tag_with_its_name(collection):
    [row] = collection.stories("phase").filter("chess")
    in_interval = collection.using(since=row["start"], until=row["end"])
    assert row["posts"] == len(in_interval.cluster("chess")) + len(in_interval.cluster().with_words("chess")) > 55


def test_annual_event_is_seasonal_and_not_rising(collection):
    rows = list(collection.stories().filter("yule"))
    assert {row["state"] for row in rows} == {"seasonal"}
    assert "seasonal" in describe_story(rows[0], is_personal=False)


@pytest.mark.parametrize("is_tagging_gap", [False, True])
def test_phase_does_not_span_a_gap(is_tagging_gap):
    rows = generate_stationary_rows(7, posts=3000, days=3650)
    rows += generate_burst_rows("w{}q", "2022-03-01", 300, 60, "pottery")
    rows += generate_burst_rows("w{}q", "2026-01-01", 120, 20, "pottery")
    gap_rows = [row | {"tags": []} for row in rows if "2023" <= row["time"] < "2026" and is_tagging_gap]
    collection = open_collection([row for row in rows if not "2023" <= row["time"] < "2026"] + gap_rows)
    years = [(row["start"][:4], row["end"][:4]) for row in collection.stories("phase").filter("pottery")]
    assert years[0] == ("2022", "2022") and all(start == end for start, end in years)


def test_long_term_changes_are_listed_only_as_rising_or_faded():
    rng = random.Random(4)
    rows = sorted(generate_stationary_rows(7, days=2200), key=lambda row: row["time"])
    for number, row in enumerate(rows):
        position = number / len(rows)
        row["tags"] += ["kiln"] * (rng.random() < 0.04 + 0.08 * position) + ["loom"] * (
            rng.random() < 0.12 - 0.08 * position
        )
    collection = open_collection(rows)
    assert not collection.stories().filter("kiln OR loom")
    for state, name, falling in (("rising", "kiln", False), ("faded", "loom", True)):
        [row] = collection.stories(state=state)
        [growth] = collection.estimate_growth(falling=falling)
        assert (row["name"], row["kind"], row["annual_change"]) == (name, "phase", growth["annual_change"])
        story = collection.story(row)
        assert len(story.cluster) == len(collection.using(since=row["start"], until=row["end"]).cluster(name))
        assert story.plot() and row["links"] and "a year" in describe_story(row, is_personal=False)


def test_cached_names_equal_built_names(collection, monkeypatch):
    monkeypatch.setattr(names, "_CACHED_NAME_COUNT", 0)
    expected = collection.stories().column("name")
    monkeypatch.setattr(names, "_CACHED_NAME_COUNT", 20)
    assert collection.library.open().stories().column("name") == expected
    monkeypatch.setattr(names, "_build_story_name", lambda *_: pytest.fail("named again"))
    assert collection.library.open().stories().column("name") == expected
    assert len(expected) > 2
