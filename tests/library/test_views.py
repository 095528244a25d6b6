"""The library's SQL views, compared with `isid posts` and with reference counts."""

import gzip
import json
import re
import shutil
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import duckdb
import pytest
import reference
from reference import make_row

import isid_tui
from isid_tui import Library

TESTS_DIRECTORY = Path(__file__).parents[1]


def run_query(sql, path="l.duckdb"):
    with duckdb.connect(path, read_only=True) as connection:
        return connection.sql(sql).to_arrow_table().to_pylist()


def sort_posts(posts):
    return sorted(posts, key=lambda post: (post["user"], post["url"]))


def read_posts_view(path="l.duckdb"):
    time = "strftime(time, '%Y-%m-%dT%H:%M:%SZ') AS time"
    return sort_posts(run_query(f"SELECT * EXCLUDE (notes) REPLACE ({time}) FROM posts", path))


def run_posts_command(isid):
    return sort_posts(json.loads(isid("posts --db l.duckdb --output json").out))


def load_two_files(seed):
    rows = reference.generate_random_rows(seed, 200)
    for number, each in enumerate(rows):
        each["title"] = f"Title {number}" * (number % 3 == 0)
        each["private"] = number % 11 == 0
        each["url"] += "/" * (number % 7 == 0)
    isid_tui.load(reference.write_jsonl(rows[:120], "one.jsonl"), db="l.duckdb")
    isid_tui.load(reference.write_jsonl(rows[120:], "two.jsonl"), db="l.duckdb")
    return rows


@pytest.mark.parametrize("seed", range(4))
def test_posts_view_matches_posts_command(isid, seed):
    load_two_files(seed)
    assert read_posts_view() == run_posts_command(isid)
    Library("l.duckdb").remove(1)
    assert read_posts_view() == run_posts_command(isid) != []


def test_tag_views_match_reference_counts():
    first_times = {}
    for each in load_two_files(3):
        for tag in each["tags"]:
            key = each["user"], each["url"], tag
            first_times[key] = reference.find_earliest(first_times.get(key), each["time"])
    actual = {(each["user"], each["url"], each["tag"]): each["time"] for each in run_query("FROM post_tags")}
    assert actual == {key: time and datetime.fromisoformat(time) for key, time in first_times.items()}

    posts_by_tag = defaultdict(list)
    for user, url, tag in first_times:
        posts_by_tag[tag].append((user, url))
    expected = [
        {"tag": tag, "posts": len(posts), "users": len(dict(posts)), "urls": len({url for _, url in posts})}
        for tag, posts in posts_by_tag.items()
    ]
    assert run_query("FROM tags") == sorted(expected, key=lambda each: (-each["posts"], each["tag"]))


def test_posts_view_uses_first_nonempty_notes():
    rows = [make_row("ann", "http://a", "b", notes=notes) for notes in ("", "first", "second")]
    isid_tui.load(reference.write_jsonl([*rows, make_row("bo", "http://a", "")]), db="l.duckdb")
    assert run_query("SELECT notes FROM posts ORDER BY user") == [{"notes": "first"}, {"notes": None}]


def test_views_work_under_any_database_name(isid):
    load_two_files(1)
    expected = run_posts_command(isid)
    for name in ("posts", "saves", "users", "tags", "library", "it's a copy"):
        shutil.copy("l.duckdb", f"{name}.duckdb")
        assert read_posts_view(f"{name}.duckdb") == expected
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE saves (other INTEGER); ATTACH 'l.duckdb' AS theirs (READ_ONLY)")
        for view in ("posts", "post_tags", "tags"):
            assert len(connection.sql(f"FROM theirs.{view}").fetchall()) == len(run_query(f"FROM {view}"))


def test_a_library_stored_in_format_1_gains_the_views_on_its_next_load(isid):
    Path("l.duckdb").write_bytes(gzip.decompress((TESTS_DIRECTORY / "stored" / "format-1.duckdb.gz").read_bytes()))
    isid_tui.load(reference.write_jsonl([make_row("zed", "http://z", "b")]), db="l.duckdb")
    assert read_posts_view() == run_posts_command(isid)
    assert run_query("FROM isid") == [{"format": 2}]


def test_reloading_file_recreates_missing_views(isid):
    load_two_files(2)
    with duckdb.connect("l.duckdb") as connection:
        connection.execute("DROP VIEW posts; DROP VIEW post_tags; DROP VIEW tags")
    [report] = isid_tui.load("one.jsonl", db="l.duckdb")
    assert report.status == "already loaded"
    assert read_posts_view() == run_posts_command(isid)


def test_documented_sql_queries_return_rows():
    isid_tui.load(reference.write_jsonl([make_row("ann", "http://a", "python async", "2025-01-02")]), db="l.duckdb")
    [example] = re.findall(r"```sql\n(.*?)```", (TESTS_DIRECTORY.parent / "docs" / "storage.md").read_text(), re.S)
    for statement in example.strip().removesuffix(";").split(";"):
        assert run_query(statement), statement
