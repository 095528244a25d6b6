"""Search and completion by partial name."""

import pytest
from reference import make_row, open_collection

from isid_tui import IsidError


def test_completion_and_search_match_partial_names(sample):
    assert sample.complete_filter("web -pyt")[0] == ("python", 'web -"python" ')
    assert sample.complete_filter("site:pyno") == [("pynotes.example.com", 'site:"pynotes.example.com" ')]
    assert ("ada", 'user:"ada" ') in sample.complete_filter("user:ad")
    results = {(result["kind"], result["name"]) for result in sample.search("lantern")}
    assert ("tag", "lantern") in results
    assert {name for kind, name in results if kind == "url"} >= set(sample.urls("lantern").column("url"))
    assert sample.search("BESTDEALS").column("kind") == ["user"]


@pytest.fixture
def collection():
    rows = [make_row("annabel", f"http://a.example/{n}", "javascript js", title="Ann on Java") for n in range(3)]
    rows += [make_row("Ann", "http://www.b.example/", "java"), make_row("bo", "http://c.example/", [], title="\u0301")]
    return open_collection(rows)


@pytest.mark.parametrize(
    ("query", "expected_urls"),
    [
        ("site:b.example", {"http://www.b.example/"}),
        ("-js", {"http://www.b.example/", "http://c.example/"}),
        ("is:untagged", {"http://c.example/"}),
        ("user:bo", {"http://c.example/"}),
    ],
)
def test_a_query_without_a_search_term_lists_its_links_first(collection, query, expected_urls):
    results = list(collection.search(query))
    assert {result["name"] for result in results[: len(expected_urls)]} == expected_urls
    assert "url" not in {result["kind"] for result in results[len(expected_urls) :]}


@pytest.mark.parametrize("term", ["\u0301", "\u00b4", "-\u0301", '"\u0301"', "site:www.", "-site:WWW."])
def test_a_term_with_nothing_to_match_is_ignored(collection, term):
    assert list(collection.links(term)) == list(collection.links())
    assert list(collection.search(f"{term} java")) == list(collection.search("java"))
    assert len(collection.cluster().sites().filter(term)) == 3


def test_a_tag_that_is_a_lone_accent_is_found_in_quotes():
    collection = open_collection(
        [make_row("me", "http://a.example/", ["\u0301"]), make_row("me", "http://b.example/", "b")]
    )
    assert [result["url"] for result in collection.links('"\u0301"')] == ["http://a.example/"]


def test_an_exact_name_comes_before_more_frequent_matches(collection):
    assert collection.search("java", "tags").column("tag") == ["java", "javascript"]
    assert collection.search("ann", "users").column("user") == ["Ann", "annabel"]


def test_an_exact_user_name_comes_before_tags_that_only_start_with_it():
    collection = open_collection(
        [make_row("ann", "http://a.example/", "annual"), make_row("Ann", "http://b.example/", "annual")]
    )
    assert collection.search("Ann").column("name")[:3] == ["Ann", "ann", "annual"]
    assert collection.search("ann").column("name")[:3] == ["ann", "Ann", "annual"]


def test_completion_handles_a_closing_quote_and_a_www_prefix(collection):
    assert collection.complete_filter('"js"javas') == [("javascript", '"js" "javascript" ')]
    assert collection.complete_filter("site:www.b") == [("b.example", 'site:"b.example" ')]


def test_table_without_an_index_supports_exclusion_and_field_filters(collection):
    sites = collection.cluster().sites()
    assert set(sites.filter("-a.example").column("site")) == {"b.example", "c.example"}
    assert set(sites.filter('site:a.example site:"www.b.example"').column("site")) == {"a.example", "b.example"}
    with pytest.raises(IsidError, match="cannot be filtered by user:"):
        sites.filter("user:bo")
