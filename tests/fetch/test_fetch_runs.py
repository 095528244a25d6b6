"""Whole runs: their outcomes, resuming and cancelling."""

import gzip
import threading
from itertools import pairwise

import pytest
import reference
from driver import Driver
from reference import make_row, open_collection
from synthetic_web import ENGLISH, Reply, build_article, redirect

from isid_tui import Cancelled, Task

FRENCH = build_article("Le morse dort sur la glace, et les pêcheurs le regardent depuis leurs bateaux. ")
SITE = {
    "robots.txt": Reply(200, {"Content-Type": "text/plain"}, b"User-agent: *\nDisallow: /forbidden"),
    "english": Reply(),
    "packed": Reply(200, {"Content-Encoding": "gzip"}, gzip.compress(ENGLISH)),
    "french": Reply(body=FRENCH),
    "moved": Reply(301, {"Location": "/english"}),
    "sneaky": redirect("/forbidden"),
    "loop": redirect("/loop"),
    "file": redirect("file:///x"),
    "pdf": Reply(200, {"Content-Type": "application/pdf"}, b"%PDF"),
    "bomb": Reply(200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * (20 << 20))),
    "broken": Reply(500),
    "slow": Reply(streams_forever=True),
    "missing": Reply(404),
}
NO_DELAY_OPTIONS = {"allow_local": True, "delay": 0}


def build_bookmarks(web, paths, **options):
    return [make_row("me", web.url(f"127.0.0.1/{path}"), "b", title="Saved title", **options) for path in paths.split()]


def test_run_reports_every_outcome_and_resumes_with_failed_pages(web):
    for path, reply in SITE.items():
        web.serve(f"127.0.0.1/{path}", reply)
    paths = "english packed french moved forbidden sneaky loop file pdf bomb broken slow missing"
    collection = open_collection(
        [*build_bookmarks(web, paths), *build_bookmarks(web, "secret", private=True), make_row("me", "42", "b")]
    )
    assert collection.fetch(timeout=2, **NO_DELAY_OPTIONS) == {
        "kept": 4,
        "skipped: robots.txt forbids it": 2,
        "skipped: too many redirects": 1,
        "skipped: not an http(s) address": 1,
        "skipped: not HTML": 1,
        "skipped: larger than 5 MB": 1,
        "failed: HTTP 500": 1,
        "failed: timed out": 1,
        "dead: HTTP 404": 1,
        "not a web address": 1,
    }
    assert web.get_requested_targets().count("127.0.0.1/robots.txt") == 1
    assert not {"127.0.0.1/forbidden", "127.0.0.1/secret"} & set(web.get_requested_targets())
    words = collection.insights.keywords(web.url("127.0.0.1/packed")).column("keyword")
    assert "walrus" in words
    assert not {"hidden", "saved"} & set(words)
    assert not collection.insights.keywords(web.url("127.0.0.1/french"))
    assert [each["url"] for each in collection.urls("b") if each["dead"]] == [web.url("127.0.0.1/missing")]
    assert "✗ Saved title" in Driver("posts.jsonl", size=(140, 60)).wait_until_idle()
    web.requests.clear()
    web.serve("127.0.0.1/slow", Reply())
    collection.fetch(**NO_DELAY_OPTIONS)
    assert set(web.get_requested_targets()) == {"127.0.0.1/robots.txt", "127.0.0.1/broken", "127.0.0.1/slow"}


def test_delay_is_applied_and_a_cancelled_run_retains_its_pages(web):
    collection = open_collection(build_bookmarks(web, " ".join(f"page{n}" for n in range(40))))
    with pytest.raises(Cancelled), Task(lambda _, done: done and done > 0.07 and task.cancel()) as task:
        collection.fetch(allow_local=True, delay=0.1)
    # The server timestamps a request on arrival, so an interval gets a tolerance of 10%.
    assert min(later.time - earlier.time for earlier, later in pairwise(web.requests)) >= 0.09
    assert 3 <= collection.fetch(**NO_DELAY_OPTIONS)["fetched before"] < 40


def test_loopback_is_refused_by_default_and_fetched_when_allowed(web):
    driver = Driver(reference.write_jsonl(build_bookmarks(web, "one two")))
    assert "2 refused: a loopback" in driver.press(": 'fetch' enter down enter")
    assert web.requests == []
    assert driver.session.collection.fetch(**NO_DELAY_OPTIONS) == {"kept": 2}


def test_failing_pages_do_not_exhaust_the_limit(web):
    web.serve("a.test/broken", Reply(500))
    assert web.fetch("a.test/broken", "a.test/good", limit=1) == {"failed: HTTP 500": 1}
    assert web.fetch("a.test/broken", "a.test/good", limit=1) == {"kept": 1}


def test_cancellation_does_not_wait_for_a_blocked_dns_query(web):
    released = threading.Event()
    ended = threading.Event()

    def block_dns_query(name):
        task.cancel()
        released.wait(10)
        ended.set()

    web.can_resolve = block_dns_query
    with pytest.raises(Cancelled), Task() as task:
        web.fetch("a.test/page")
    assert not ended.is_set()
    released.set()
