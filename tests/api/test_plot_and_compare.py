"""`plot_terms` and `compare_clusters` against counts in plain Python."""

import json
import math
import random

import pytest
import reference
from reference import make_row

import isid_tui

MONTHS = ["2020-01", "2020-02", "2020-05", "2020-06", "2021-01"]


def generate_rows():
    """March and April have no posts, and May has no tags."""
    generator = random.Random(0)
    rows = []
    for number in range(400):
        user, month = generator.choice(["ann", "bob"]), generator.choice(MONTHS)
        rates = {"common": 0.5, "rye": 0.6 if user == "ann" else 0.05, "chess": 0.05 if user == "ann" else 0.5}
        tags = [tag for tag, rate in rates.items() if generator.random() < rate and month != "2020-05"]
        row = make_row(user, f"http://{user}.example/{number}", tags, f"{month}-10")
        rows.append(row | {"title": generator.choice(["Sourdough", "Gambit"])})
    return rows


ROWS = generate_rows()


@pytest.fixture
def collection():
    return isid_tui.open(reference.write_jsonl(ROWS))


def test_plot_counts_tags_topics_and_words_with_nulls_in_gaps(collection, isid):
    predicates = {
        "rye": lambda row: "rye" in row["tags"],
        "common + rye": lambda row: {"common", "rye"} <= set(row["tags"]),
        "sourdough": lambda row: row["title"] == "Sourdough",
    }
    table = collection.plot_terms(*predicates, "unknown", share=True)
    assert "There is no tag unknown" in table.note
    assert len(table) == 3 * 13
    for row in table:
        posts = [post for post in ROWS if post["time"].startswith(row["period"])]
        posts = [post for post in posts if post["tags"] or row["term"] == "sourdough"]
        count = sum(map(predicates[row["term"]], posts))
        assert (row["posts"], row["share"]) == ((count, count / len(posts)) if posts else (None, None))
    assert [[x for x, _ in run] for run in table.plot.iter_runs(table.plot.series[0])] == [[0, 1], [5], [12]]

    assert "rye,2020-03,,\n" in isid("plot rye --output csv --from posts.jsonl").out
    chart = isid("plot rye gambit --share --from posts.jsonl").out
    assert chart.startswith("1 rye  2 gambit  % of posts")
    assert "░" in chart


def test_compare_matches_the_log_odds_formula(collection):
    table = collection.compare_clusters("user:ann", "user:bob")
    assert [(row["tag"], row["side"]) for row in table] == [("rye", "a"), ("common", "both"), ("chess", "b")]
    tagged = [row for row in ROWS if row["tags"]]
    for row in table:
        prior = (sum(row["tag"] in post["tags"] for post in tagged) + 0.5) / (len(tagged) + 1)
        cells = []
        for user, suffix in (("ann", "a"), ("bob", "b")):
            flags = [row["tag"] in post["tags"] for post in tagged if post["user"] == user]
            assert (row[f"posts_{suffix}"], row[f"share_{suffix}"]) == (sum(flags), sum(flags) / len(flags))
            cells += [sum(flags) + 20 * prior + 0.5, flags.count(False) + 20 * (1 - prior) + 0.5]
        log_odds_ratio = math.log(cells[0] * cells[3] / cells[1] / cells[2])
        assert row["z_score"] == pytest.approx(log_odds_ratio / math.sqrt(sum(1 / cell for cell in cells)))
    assert list(collection.compare_clusters("site:ann.example", "site:bob.example")) == list(table)


def test_compare_takes_periods_and_tags_and_explains_an_empty_side(collection, isid):
    assert list(collection.compare_clusters("2020", "2021")) == list(
        collection.compare_clusters("date:2020", "date:2021")
    )
    assert collection.compare_clusters("rye", "#chess").column("tag") == ["common"]
    empty = collection.compare_clusters("rye", "user:nobody")
    assert (len(empty), empty.note) == (0, "No post passes the filter user:nobody.")

    header, first_line = isid("compare user:ann -user:ann --from posts.jsonl").out.splitlines()
    assert header.split("  ")[0] == "More in user:ann"
    assert [word for word in first_line.split() if word.isalpha()] == ["rye", "common", "chess"]
    rows = json.loads(isid("compare user:bob user:ann --output json --from posts.jsonl").out)
    assert rows[0]["tag"] == "chess"
    assert rows[0]["z_score"] > 2


def test_the_note_of_a_comparison_counts_only_tagged_posts_as_the_base_of_shares():
    rows = [make_row("ann", f"http://x/{index}", "rust" if index else "") for index in range(3)]
    collection = reference.open_collection([*rows, make_row("bob", "http://x/0", "ruby")])
    note = collection.compare_clusters("user:ann", "user:bob").note
    assert note == "Shares are of user:ann (2 of 3 posts), then of user:bob (1 post)."
