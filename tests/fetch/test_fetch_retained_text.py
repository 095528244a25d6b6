"""Stored text is replaced only by newer, non-empty text."""

import pytest
from reference import make_row, open_collection
from synthetic_web import Reply, build_article, redirect

from isid_tui.library import pages


def read_texts(web):
    return [record for batch in pages.iter_text_batches(web.page_file) for record in batch]


@pytest.mark.parametrize(
    ("path", "reply", "expected_status"),
    [
        ("page", Reply(404), "dead"),
        ("page", Reply(410), "dead"),
        ("page", Reply(500), "ok"),
        ("page", Reply(204, body=b""), "ok"),
        ("page", Reply(body=b"<html><body> \n </body></html>"), "ok"),
        ("page", Reply(headers={"Content-Type": "application/pdf"}), "skipped"),
        ("page", Reply(body=b" " * (6 << 20)), "skipped"),
        ("page", redirect("/page"), "skipped"),
        ("page", redirect("mailto:someone"), "skipped"),
        ("robots.txt", Reply(body=b"User-agent: *\nDisallow: /"), "skipped"),
        ("robots.txt", Reply(body=b"User-agent: *\nCrawl-delay: 600"), "skipped"),
    ],
)
def test_an_outcome_without_text_retains_the_stored_text_and_language(web, path, reply, expected_status):
    web.fetch("a.test/page")
    [expected] = read_texts(web)
    web.serve(f"a.test/{path}", reply)
    web.fetch("a.test/page", again=True)
    assert web.get_targets_with_status(expected_status) == {"a.test/page"}
    assert read_texts(web) == [expected]


def test_text_is_retained_when_a_host_stops_resolving_and_then_returns_errors(web):
    web.fetch("a.test/page")
    [expected] = read_texts(web)
    web.serve("b.test/page", Reply(404))
    web.can_resolve = lambda name: name != "a.test"
    web.fetch("a.test/page", "b.test/page", again=True)
    assert "a.test/page" in web.get_targets_with_status("dead")
    assert read_texts(web) == [expected]
    web.can_resolve = lambda name: True
    web.serve("a.test/page", Reply(500))
    web.fetch("a.test/page")
    assert web.get_targets_with_status("failed") == {"a.test/page"}
    assert read_texts(web) == [expected]


def test_new_text_replaces_retained_text_and_language(web):
    sentence = "Le morse dort sur la glace, et les pêcheurs le regardent depuis leurs bateaux."
    web.serve("a.test/page", Reply(), Reply(404), Reply(body=build_article(sentence)))
    for _ in range(3):
        web.fetch("a.test/page", again=True)
    [(_, language, text)] = read_texts(web)
    assert web.get_targets_with_status("ok") == {"a.test/page"}
    assert language == "fr"
    assert sentence in text
    assert "walrus" not in text


def test_the_text_of_a_dead_link_serves_search_and_keywords(web):
    url = web.url("127.0.0.1/page")
    collection = open_collection([make_row("me", url, "b", title="Saved title")])
    web.serve("127.0.0.1/page", Reply(), Reply(404))
    collection.fetch(allow_local=True, delay=0)
    assert collection.fetch(allow_local=True, delay=0, again=True) == {"dead: HTTP 404": 1}
    assert collection.urls("b").column("dead") == [True]
    assert "walrus" in collection.insights.keywords(url).column("keyword")
    assert url in collection.search("walrus").column("name")
