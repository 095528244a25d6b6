"""JSON of any shape, and the databases of tools."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import writer_parts
from reader_helpers import load_column, load_content, read_case

import isid_tui


def test_invalid_json_lines_are_skipped_with_line_numbers():
    posts, report = load_content(
        '{"url": "http://a", "tags": ["b"]}\n{"url": \n\n[1]\n{"url": "http://b", "tags": "c,d", "private": '
        '1}\n{"tags": ["b"]}\n'
    )
    assert [(post["tags"], post["private"]) for post in posts] == [(["b"], False), (["c", "d"], True)]
    assert report.skipped == {"not a valid JSON object": [2, 4], "no address": [6]}


def test_locked_firefox_database_is_read_with_its_wal():
    with closing(sqlite3.connect("places.sqlite")) as browser:
        browser.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL")
        writer_parts.populate_firefox_database(
            browser, [{"url": "http://a", "title": "t", "tags": ["b"], "time": "2020-01-01T00:00:00Z"}]
        )
        browser.commit()
        before = Path("places.sqlite").read_bytes()
        assert isid_tui.open("places.sqlite").posts().column("tags") == [["b"]]
        assert Path("places.sqlite").read_bytes() == before


A = {"url": "http://a"}
B = {"url": "http://b"}


@pytest.mark.parametrize(
    ("document", "tags"),
    [
        (["http://a", "http://b"], [[], []]),
        ({"saves": [A, B]}, [[], []]),
        ({"url": "http://feed", "title": "Mine", "items": [A, B]}, [[], []]),
        ({"data": {"viewer": {"url": "http://me", "edges": [{"node": A}, {"node": B}]}}}, [[], []]),
        ({"user": {"url": "http://me"}, "links": [A | {"images": [{"url": "http://no"}]}, B]}, [[], []]),
        ({"meta": {"url": "http://feed"}, "data": {"items": [A, B]}}, [[], []]),
        ({"Dev": {"count": 2, "x1": A, "x2": B}}, [["Dev"], ["Dev"]]),
        ([A | {"name": "Dev", "items": [B]}], [[], ["Dev"]]),
        ({"x1": A, "x2": B}, [[], []]),
        ({"http://a": ["t"], "http://b": {"tags": ["u"]}}, [["t"], ["u"]]),
        ({"Tools": [A], "images": [B], "empty": []}, [["Tools"], ["images"]]),
        ({"Dev": {"Go": [A], "C": ["http://b"]}}, [["Dev", "Go"], ["Dev", "C"]]),
        ({"Tools": {"1": A}, "News": {"2": B}}, [["Tools"], ["News"]]),
        (
            [{"name": "Dev", "links": [A], "groups": [{"title": "Go", "items": [B]}]}, {"name": "None", "links": []}],
            [["Dev"], ["Dev", "Go"]],
        ),
        ([{"page": A, "tags": ["t"]}, {"page": B}], [["t"], []]),
    ],
)
def test_records_are_found_in_any_wrapper_structure(document, tags):
    posts, report = load_content(json.dumps(document))
    assert [(post["url"], post["tags"]) for post in posts] == list(zip(["http://a", "http://b"], tags, strict=True))
    assert report.skipped == {}


def test_concatenated_api_pages_are_read_as_one_list():
    assert load_column(json.dumps([A]) + json.dumps([B], indent=1), "url") == ["http://a", "http://b"]


@pytest.mark.parametrize(
    ("name", "url", "tags"),
    [
        ("pocket-api.json", "https://example.org/1", ["cli"]),
        ("grouped.json", "https://example.org/1", ["Tools"]),
        ("shiori.db", "https://example.org/1", ["cli"]),
        ("github-stars.json", "https://example.org/acme/one", ["cli"]),
    ],
)
def test_case_files_have_expected_user_url_and_tags(name, url, tags):
    [post], _ = read_case(name)
    assert (post["user"], post["url"], post["tags"]) == (Path(name).stem, url, tags)


def test_repository_creation_time_is_not_used_as_star_time():
    assert read_case("github-stars.json")[0][0]["time"] is None


def test_opera_custom_roots_are_read():
    roots = {"custom_root": {"userRoot": {"children": [A]}, "trash": {"children": [B]}}}
    assert load_column(json.dumps({"roots": roots}), "url") == ["http://a"]
