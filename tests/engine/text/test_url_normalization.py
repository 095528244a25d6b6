"""URL canonicalization: equivalent raw URLs map to one canonical URL."""

import json
import random
from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pytest
import reference
from reference import make_row, open_collection

import isid_tui
from isid_tui.engine.numeric import chunks
from isid_tui.engine.text import url_normalization
from isid_tui.engine.text.url_normalization import compute_canonical_keys

EQUIVALENT_URL_GROUPS = [
    ["http://a.org", "https://a.org/", "HTTPS://WWW.A.ORG:443/index.html", "http://a.org:80/?", "http://a.org/#"],
    ["http://a.org/b", "http://a.org/b/", "http://a.org/b/index.htm", "http://a.org/%62?utm_source=x&fbclid=1"],
    ["http://a.org/B"],
    ["http://a.org/b/c"],
    ["http://a.org/b%2Fc", "http://a.org/b%2fc"],
    ["http://a.org/b%252Fc"],
    ["http://a.org/日本", "http://a.org/%E6%97%A5%E6%9C%AC", "http://a.org/%e6%97%a5本/"],
    ["http://a.org/caf%E9", "http://a.org/caf%e9"],
    ["http://a.org/caf%E8"],
    ["http://a.org/x_(y)", "http://a.org/x_%28y%29"],
    ["http://a.org/b?id=1", "http://a.org/b/?id=1", "http://a.org/b?UTM_medium=x&id=1&gclid=2", "http://a.org/b?id=1&"],
    ["http://a.org/b?id=1/"],
    ["http://a.org/b?id=2"],
    ["http://a.org/b?ref=x"],
    ["http://a.org/b?_game=1"],
    ["http://a.org/b?q=a+b"],
    ["http://a.org/b?q=a%2Bb"],
    ["http://a.org/b#one", "http://a.org/b/?utm_term=x#one"],
    ["http://a.org/b#/"],
    ["http://a.org/b#?utm_term=x"],
    ["http://a.org/myindex.html"],
    ["http://a.org:8080/b", "https://www.a.org:8080/b/"],
    ["http://a.org:443/b"],
    ["http://www2.a.org/b"],
    ["http://Ann@A.org/b", "http://Ann@a.org/b"],
    ["http://ann@a.org/b"],
    ["ftp://a.org/b"],
    ["ftp://a.org/b/"],
    ["c.org/b", "https://c.org/b/", "www.c.org/b?utm_source=x"],
    ["C.Org/b"],
    ["me@c.org"],
    ["10.1000/b"],
    ["10.1000/b/"],
    ["https://пример.рф/a", "http://xn--e1afmkfd.xn--p1ai/a", "http://www.ПРИМЕР.рф:80/a", "пример.рф/a"],
    ["http://faß.de", "http://xn--fa-hia.de", "http://fa%C3%9F.de"],
    ["http://fass.de"],
    ["http://youtube.com/watch?v=A", "http://www.youtube.com/watch?feature=share&v=A&si=1", "youtu.be/A?si=2"],
    ["http://youtube.com/watch?v=A&t=60", "https://youtu.be/A?t=60"],
    ["http://youtu.be/a"],
    ["http://notyoutu.be/A"],
    ["http://youtube.com/watch?v=A&size=1"],
    ["http://notyoutube.com/watch?v=A"],
    ["http://notyoutube.com/watch?v=A&feature=share"],
    ["http://youtube.com.a.org/?si=1"],
    ["http://youtube.com.a.org/"],
    ["http://old.reddit.com/r/a", "http://old.reddit.com/r/a/?share_id=z&rdt=1"],
    ["http://old.reddit.com/r/a?si=1"],
    ["http://x.com/a/status/1", "http://x.com/a/status/1?s=20&t=z"],
    ["http://amazon.co.uk/dp/1", "http://amazon.co.uk/dp/1?ref_=z"],
    ["http://aws.amazon.com/blogs?tag=s3"],
    ["http://aws.amazon.com/blogs"],
    ["42"],
]


def test_canonical_keys_are_equal_only_for_equivalent_urls():
    keys = [set(compute_canonical_keys(pa.array(group)).to_pylist()) for group in EQUIVALENT_URL_GROUPS]
    assert [group for group, group_keys in zip(EQUIVALENT_URL_GROUPS, keys, strict=True) if len(group_keys) > 1] == []
    assert len(set.union(*keys)) == len(EQUIVALENT_URL_GROUPS)


def test_fast_path_gives_same_keys_as_full_normalization(monkeypatch):
    rng = random.Random(1)
    parts = "/ / ? & # = a B . % %2f %41 : 80 443 @ www. index.html utm_a _ga fbclid é x.com ?s= &t".split()
    starts = ["http://", "https://", "HTTP://", "httpS://", "https://www."]
    texts = pa.array(rng.choice(starts) + "".join(rng.choices(parts, k=rng.randint(1, 7))) for _ in range(20_000))
    fast_path_keys = compute_canonical_keys(texts).to_pylist()
    monkeypatch.setattr(url_normalization, "_NEEDS_NORMALIZATION", "")
    assert fast_path_keys == compute_canonical_keys(texts).to_pylist()


def test_same_page_case_has_four_pages_under_any_spelling(cases):
    collection = isid_tui.open(cases / "readers/same-page.csv")
    assert len(collection.urls()) == 4
    for url in ("http://xn--e1afmkfd.example/a/", "http://пример.example/a/", "www.d.example"):
        assert len(collection.cluster(url=url)) == 1
    assert len(collection.links("site:d.example")) == 1


def test_short_youtube_url_finds_the_watch_page():
    collection = reference.open_collection([reference.make_row("me", "https://www.youtube.com/watch?v=A", "x")])
    assert len(collection.cluster(url="https://youtu.be/A")) == 1


def test_six_raw_urls_merge_into_two_unless_exact_urls(cases, isid):
    def get_user_counts(*options):
        rows = json.loads(isid("urls python --output json --from", cases / "url-slash.csv", *options).out)
        return {record["url"]: record["users"] for record in rows}

    assert get_user_counts() == {"https://example.org": 3, "https://example.org/guide": 3}
    assert list(get_user_counts("--exact-urls").values()) == [1] * 6


def make_url_variant(url, rng):
    url = url.replace("http://", rng.choice(["http://", "https://", "http://www."]))
    return url + rng.choice(["", "", "/", "?utm_source=feed"])


@pytest.mark.parametrize("seed", range(8))
def test_url_variants_give_same_results_as_canonical_urls(seed, monkeypatch):
    monkeypatch.setattr(chunks, "sizes", replace(chunks.sizes, chunk_rows=5))
    monkeypatch.setattr(url_normalization, "_CHUNK_SIZE", 7)
    rng, rows = random.Random(seed), reference.generate_random_rows(seed, 200)
    varied = [record | {"url": make_url_variant(record["url"], rng)} for record in rows]
    canonical_url = {new["url"]: old["url"] for old, new in zip(rows, varied, strict=True)}
    expected = isid_tui.open(reference.write_jsonl(rows, "plain.jsonl"), support=2)
    collection = open_collection(varied, support=2)

    assert collection.stats() == expected.stats()
    assert list(collection.topics()) == list(expected.topics())
    assert list(collection.trends(count="urls")) == list(expected.trends(count="urls"))
    assert [(canonical_url[record["url"]], record["users"]) for record in collection.urls()] == [
        (record["url"], record["users"]) for record in expected.urls()
    ]

    expected_posts = {
        (post.user, post.url): (post.time and post.time + "Z", set(post.tags)) for post in reference.build_posts(varied)
    }
    actual_posts = collection.posts()
    assert len(actual_posts) == len(expected_posts) == collection.using(exact_urls=True).stats()["posts"]
    assert {
        (p["user"], p["url"]): (p["time"], reference.make_tag_set(p["tags"])) for p in actual_posts
    } == expected_posts

    post_counts = Counter(url for _, url in expected_posts)
    for displayed_url in collection.urls().column("url"):
        assert post_counts[displayed_url] == max(
            count for url, count in post_counts.items() if canonical_url[url] == canonical_url[displayed_url]
        )


def test_lookup_by_equivalent_url_finds_all_users_and_notes():
    collection = open_collection(
        [
            make_row("ann", "http://a.org/x", "b", notes="walrus"),
            make_row("bo", "https://a.org/x/", "b", notes="violin"),
            make_row("bo", "https://a.org/y", "b", notes="other"),
        ]
    )
    query_url = "HTTP://www.a.org/x/index.html"
    assert collection.users(url=query_url).column("user") == ["ann", "bo"]
    assert set(collection.insights.keywords(query_url).column("keyword")) == {"walrus", "violin"}
    assert not collection.using(exact_urls=True).users(url=query_url)
    collection.curate.rate(["b"], query_url, 4)
    assert {record["url"]: record["rating"] for record in collection.insights.review()}["https://a.org/x/"] == 4
