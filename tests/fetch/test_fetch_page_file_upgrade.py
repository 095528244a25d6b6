"""Page files in previous formats lose no data, and their unreliable outcomes are retried once."""

import sqlite3
from contextlib import closing

import pytest
from synthetic_web import redirect


def write_page_file(web, file_format, records):
    with closing(sqlite3.connect(web.page_file, isolation_level=None)) as database:
        database.execute("CREATE TABLE pages (url, status, detail, language, text, PRIMARY KEY (url))")
        database.execute(f"PRAGMA user_version = {file_format}")
        for target, *fields in records:
            database.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", [web.url(target), *fields])


@pytest.mark.parametrize("file_format", [0, 1])
def test_texts_and_dead_links_are_intact_before_and_after_the_upgrade(web, file_format):
    records = [("a.test/live", "ok", "", "en", "An okapi"), ("a.test/dead", "dead", "HTTP 404", "", "")]
    write_page_file(web, file_format, records)
    expected = (["An okapi"], {"a.test/dead"})
    assert (web.read_texts(), web.get_targets_with_status("dead")) == expected
    assert web.fetch("a.test/live", "a.test/dead") == {"fetched before": 2}
    assert (web.read_texts(), web.get_targets_with_status("dead")) == expected


@pytest.mark.parametrize("file_format", [0, 1])
@pytest.mark.parametrize(
    "detail",
    [
        "too many redirects",
        "not an http(s) address",
        "robots.txt forbids it",
        "robots.txt asks for over 30 s between pages",
    ],
)
def test_an_unreliable_skip_is_retried_once(web, file_format, detail):
    targets = ["a.test/page", "a.test/loop"]
    write_page_file(web, file_format, [(target, "skipped", detail, "", "") for target in targets])
    web.serve("a.test/loop", redirect("/loop"))
    assert web.fetch(*targets) == {"kept": 1, "skipped: too many redirects": 1}
    assert web.fetch(*targets) == {"fetched before": 2}
