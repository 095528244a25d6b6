"""Scores of posts and URLs: their columns, the ranking that they give, and exports."""

import csv
import json
from pathlib import Path

import duckdb
import pytest
from reference import make_row, open_collection

import isid_tui
from isid_tui.output.terminal.cells import format_cell

SCORES_CSV = (
    "url,title,tags,time,Points\n"
    "https://a.example/low,Low,x,2024-01-05,-3\n"
    'https://a.example/high,High,x,2024-01-01,"1,234"\n'
    "https://a.example/text,Text,x,2024-01-06,many\n"
    "https://a.example/zero,Zero,x,2024-01-04,0\n"
    "https://a.example/decimal,Decimal,x,2024-01-03,12.25\n"
)


@pytest.fixture
def scored():
    Path("scores.csv").write_text(SCORES_CSV)
    return isid_tui.open("scores.csv")


def make_scored_row(user, name, score, **fields):
    return make_row(user, f"https://a.example/{name}", "x", "2024-01-01", title=name, score=score, **fields)


def test_scores_rank_urls_and_sort_links_with_missing_scores_last(scored):
    expected = "[1234, 12.25, 0, -3, null]"
    for table in (
        scored.urls("x"),
        scored.cluster("x").best(),
        scored.links().sort("score"),
        scored.posts().sort("score"),
    ):
        assert json.dumps(table.column("score")) == expected
    assert scored.search("high", "urls")[0]["score"] == 1234


def test_column_option_selects_the_score_and_invalid_cells_get_a_warning():
    Path("scores.csv").write_text(SCORES_CSV.replace("Points", "Hearts"))
    [report] = isid_tui.load("scores.csv", db="library.duckdb", columns={"score": "Hearts"})
    assert "Scores that are not numbers are left empty: 1 row, from line 4." in report.warnings
    assert isid_tui.open("library.duckdb").urls("x")[0]["score"] == 1234
    with duckdb.connect("library.duckdb", read_only=True) as connection:
        assert connection.execute("SELECT max(score) FROM posts").fetchall() == [(1234,)]


def test_collection_without_scores_has_no_score_column(sample):
    assert not any("score" in table.columns for table in (sample.links(), sample.urls("python"), sample.posts()))


@pytest.mark.parametrize(("single_post_count", "expected"), [(20, ["top", "reposted"]), (2, ["reposted", "top"])])
def test_score_outranks_saves_only_if_nearly_every_url_has_one_post(single_post_count, expected):
    rows = [
        make_scored_row("ann", "reposted", 5),
        make_scored_row("bo", "reposted", 7),
        make_scored_row("cy", "top", 90),
    ]
    rows += [make_scored_row("cy", f"other{index}", 1) for index in range(single_post_count)]
    cluster = open_collection(rows).cluster("x")
    for table in (cluster.urls(), cluster.best()):
        assert table[:2].column("title") == expected
        assert sorted(table[:2].column("score")) == [7, 90]


def test_private_scores_do_not_reach_public_exports():
    rows = [make_scored_row("ann", "shared", None), make_scored_row("bo", "shared", 98765, private=True)]
    collection = open_collection(rows)
    assert collection.urls("x").column("score") == [98765]
    isid_tui.export(collection, lambda public: public.urls("x"), "urls.json")
    isid_tui.export_all(collection, "all.csv", public=True)
    assert "score" not in Path("urls.json").read_text() + Path("all.csv").read_text()
    collection = open_collection([*rows, make_scored_row("cy", "shared", 2)])
    assert collection.public().urls("x").column("score") == [2]
    assert collection.public().search("shared", "urls").column("score") == [2]


def test_full_exports_keep_scores_or_count_them_as_lost(scored):
    for name in ("all.csv", "all.md"):
        assert "score" not in str(isid_tui.export_all(scored, name, public=True))
        assert isid_tui.open(name).urls("x").column("score") == [1234, 12.25, 0, -3, None]
    with Path("all.csv").open(encoding="utf-8-sig") as file:
        assert [row["score"] for row in csv.DictReader(file)] == ["-3", "1234", "", "0", "12.25"]
    assert "4 links: the score is lost." in str(isid_tui.export_all(scored, "all.html"))


def test_changed_score_is_not_a_modification():
    Path("old.csv").write_text(SCORES_CSV)
    Path("new.csv").write_text(SCORES_CSV.replace("1,234", "99") + "https://a.example/new,New,x,2024-02-01,1\n")
    for name in ("old.csv", "new.csv"):
        isid_tui.load(name, db="library.duckdb", user="ann")
    collection = isid_tui.open("library.duckdb")
    assert collection.list_changes().column("change") == ["added"]
    assert collection.urls("x")[0]["score"] == 99


def test_link_scores_keep_their_precision_and_computed_scores_are_rounded():
    assert format_cell("score", 1234.25, ["url", "score", "first"]) == "1,234.25"
    assert format_cell("score", 12.345, ["period", "url", "score"]) == "12.3"
