"""Recommended links: their ranking, exclusions and reasons."""

import json
import random
import re

import numpy as np
import pytest
from reference import make_row, open_collection, write_jsonl

from isid_tui.engine.recommendations import collaborative, content, ranking
from isid_tui.library import pages


def generate_community_rows():
    """Two groups of six users, who save the links of their own subject."""
    rng = random.Random(1)
    return [
        make_row(f"{subject}{user}", f"http://{subject}{link}.example/", [subject, f"{subject}-{'abc'[link % 3]}"])
        for subject in ("jazz", "rust")
        for user in range(6)
        for link in rng.sample(range(15), 6)
    ]


def list_saved_urls(rows, user):
    return {row["url"] for row in rows if row["user"] == user}


def test_recommendations_are_unsaved_links_of_the_users_group_with_true_reasons():
    rows = generate_community_rows()
    table = open_collection(rows).recommend_links("jazz0")
    saved_urls = list_saved_urls(rows, "jazz0")
    assert set(table.column("url")) == {row["url"] for row in rows} - saved_urls
    is_jazz = ["jazz" in url for url in table.column("url")]
    assert is_jazz == sorted(is_jazz, reverse=True)
    assert table.column("score") == sorted(table.column("score"), reverse=True)
    for row in table[: sum(is_jazz)]:
        pattern = r"tagged (\S+), like (\d) of their 6 links; (\w+) saved it and (\d) of the 6"
        tag, tag_count, saver, shared_count = re.fullmatch(pattern, row["reason"]).groups()
        tagged_urls = {post["url"] for post in rows if tag in post["tags"]}
        assert row["url"] in tagged_urls & list_saved_urls(rows, saver)
        assert int(tag_count) == len(tagged_urls & saved_urls)
        assert int(shared_count) == len(list_saved_urls(rows, saver) & saved_urls)
    assert table[-1]["reason"].startswith("no match, but saved by ")
    assert table.sort("reason").column("reason") in (
        sorted(table.column("reason")),
        sorted(table.column("reason"), reverse=True),
    )


def test_tag_coefficients_are_the_weighted_ridge_solution():
    rows = generate_community_rows()
    collection = open_collection(rows)
    view = collection.snapshot.tag_view
    urls = sorted({row["url"] for row in rows})
    tags = view.get_index().get_names(np.arange(view.get_index().totals.tags))
    counts = np.array([[sum(row["url"] == url and tag in row["tags"] for row in rows) for tag in tags] for url in urls])
    features = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
    weights = np.sqrt([sum(row["url"] == url for row in rows) for url in urls])
    gram = features.T @ (weights[:, None] * features) + content._PENALTIES[0] * np.eye(len(tags))
    expected = np.linalg.solve(gram, features[:4].sum(axis=0))
    model = content.get_content_model(view, False)
    coefficients = model.fit_coefficients(model.vectors.take(view.get_posts().find_urls(urls[:4])))
    assert coefficients[: len(tags)] == pytest.approx(expected, abs=1e-6)


def test_one_post_per_url_matches_by_tag_word_and_site():
    rows = [
        make_row("ann", "http://blog.example/1", "garden", title="Pruning"),
        make_row("bob", "http://a.example/", "garden", title="Soil", score=1),
        make_row("bob", "http://b.example/", "garden", title="Seeds", score=90),
        make_row("bob", "http://c.example/", "trees", title="Pruning"),
        make_row("bob", "http://blog.example/2", "diary", title="Holiday"),
        make_row("bob", "http://d.example/", "cars", title="Engine", score=500),
    ]
    reasons = {row["url"]: row["reason"] for row in open_collection(rows).recommend_links("ann")}
    assert reasons == {
        "http://a.example/": "tagged garden, like their 1 link",
        "http://b.example/": "tagged garden, like their 1 link",
        "http://c.example/": reasons["http://c.example/"],
        "http://blog.example/2": "from blog.example, like their 1 link",
        "http://d.example/": "no match, but saved by 1 user, with a score of 500",
    }
    assert reasons["http://c.example/"].lower() == "mentions pruning, like their 1 link"
    order = list(reasons)
    assert order.index("http://b.example/") < order.index("http://a.example/")
    assert order[-1] == "http://d.example/"


def test_links_without_tags_titles_or_sites_match_by_shared_users():
    saves = {"ann": "12", "bob": "123", "cy": "45", "di": "4"}
    rows = [make_row(user, f"http://example.org/{link}", "") for user, links in saves.items() for link in links]
    best = open_collection(rows).recommend_links("ann")[0]
    assert (best["url"], best["reason"]) == ("http://example.org/3", "bob saved it and 2 of their 2 links")


def test_dropped_dead_muted_and_out_of_range_saves_are_omitted():
    rows = [make_row("ann", "http://new", "x", "2021-01-01"), make_row("ann", "http://old", "x", "2019-01-01")]
    rows += [make_row("bob", f"http://{name}", "x", "2021-01-01") for name in ("old", "dead", "dropped", "kept")]
    collection = open_collection([*rows, make_row("cy", "http://muted", "x", "2021-01-01")], since="2020")
    collection.curate.drop("http://dropped")
    collection.curate.mute("cy")
    with pages.open_page_database(collection.library.page_file, write=True) as database:
        pages.save_page(database, pages.FetchedPage("http://dead", pages.FetchStatus.DEAD))
    collection.refresh()
    assert collection.recommend_links("ann").column("url") == ["http://kept"]
    assert set(collection.recommend_similar_links("http://new").column("url")) == {"http://kept", "http://old"}
    assert "muted" in collection.recommend_links("cy").note


def test_public_results_are_those_of_the_public_posts_alone():
    rows = generate_community_rows()
    for row in rows[::3]:
        row.update(private=True, tags=[*row["tags"], "secret"], title="Secret")

    def list_results(collection):
        tables = [collection.recommend_links("jazz0"), collection.recommend_similar_links(rows[1]["url"])]
        return [{row["url"]: round(row["score"], 5) for row in table} for table in tables]

    actual = list_results(open_collection(rows).public())
    assert actual == list_results(open_collection([row for row in rows if not row.get("private")]))


def test_query_limits_keep_the_best_matches(monkeypatch):
    monkeypatch.setattr(collaborative, "_MAX_POSTS_READ", 3)
    for name in ("_MAX_PROFILE_URLS", "_MAX_QUERY_TERMS", "_MAX_URLS_PER_TERM", "_CANDIDATES_PER_SIGNAL"):
        monkeypatch.setattr(ranking, name, 2)
    rows = generate_community_rows()
    urls = open_collection(rows).recommend_links("rust0").column("url")
    assert "rust" in urls[0]
    assert not set(urls) & list_saved_urls(rows, "rust0")


def test_command_in_a_one_person_collection(isid):
    tags = {"1": "x b", "2": "x c", "3": "b c", "4": "x", "5": "z"}
    path = write_jsonl([make_row("ann", f"http://example.org/{link}", text) for link, text in tags.items()])
    assert "--like" in isid("recommend ann --from", path).err
    result = isid("recommend --like example.org/1 http://unknown http://example.org/2 --output json --from", path)
    assert {row["url"][-1] for row in json.loads(result.out)} == {"3", "4"}
    assert "URL 2 of the 3" in result.err
    assert "--like" in isid("recommend ann bob --from", path, status=2).err
    assert "one user" in isid("similar ann --from", path).err


def test_unknown_user_or_url_gives_no_rows_and_a_hint():
    collection = open_collection(generate_community_rows())
    for query in (collection.recommend_links, collection.similar_users, collection.recommend_similar_links):
        table = query("nobody")
        assert (len(table), "isid search" in table.note, "reason" in table.columns) == (0, True, True)


def test_a_user_with_one_link_is_not_the_most_similar():
    rows = [make_row("ann", f"http://a/{link}", "rust") for link in range(12)]
    rows += [make_row("bob", f"http://b/{link}", "rust" if link < 8 else "go") for link in range(12)]
    table = open_collection([*rows, make_row("cy", "http://c", "rust")]).similar_users("ann")
    assert table.column("user") == ["bob", "cy"]
    assert table[0]["reason"] == "rust on 8 of theirs, 12 of ann's"


def test_housekeeping_tags_are_no_evidence():
    saves = {"ann": "inbox rust", "bob": "inbox rust", "cy": "inbox"}
    collection = open_collection([make_row(user, f"http://{user}", tags) for user, tags in saves.items()])
    collection.curate.mark_housekeeping("inbox")
    assert collection.similar_users("ann").column("reason") == ["rust on 1 of theirs, 1 of ann's"]
    assert collection.recommend_similar_links("http://ann").column("url") == ["http://bob"]
