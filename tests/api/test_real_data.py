import csv

import pytest

import isid_tui


@pytest.mark.parametrize(
    ("path", "totals", "support", "topics", "multi_tag_count", "topic", "counts"),
    [
        ("lastfm", [71_064, 1_892, 12_523, 9_743], 30, 4_283, 3_625, {"alternative", "rock"}, [2_309, 323, 872]),
        ("movielens/tags.csv", [1_775, 58, 1_572, 1_475], 5, 214, 32, {"atmospheric", "surreal"}, [10, 5, 9]),
        ("onstartups/posts.jsonl.gz", [9_925, 4_668, 9_925, 607], 10, 690, 329, {"marketing", "sales"}, [123, 93, 123]),
    ],
)
def test_totals_and_topic_counts_match_known_values(
    real, path, totals, support, topics, multi_tag_count, topic, counts
):
    collection = isid_tui.open(real / path, stemming="none", support=support)
    assert [collection.stats()[name] for name in ("posts", "users", "urls", "tags")] == totals
    assert (len(collection.topics()), len(collection.topics(min_tags=2))) == (topics, multi_tag_count)
    [topic_row] = [row for row in collection.topics(*topic) if set(row["tags"]) == topic]
    assert [topic_row["posts"], topic_row["users"], topic_row["urls"]] == counts


@pytest.mark.parametrize(
    ("path", "month", "epsilon", "expected"),
    [
        ("onstartups", "2011-03", 0.2, ["mobile", 0, 6, 63.959]),
        ("onstartups", "2011-03", 100, ["marketing", 13, 26, 3.982]),
        ("lastfm", "2010-06", 100, ["post-hardcore", 2, 7, 3.355]),
    ],
)
def test_top_trend_matches_known_values(real, path, month, epsilon, expected):
    top = isid_tui.open(real / path, stemming="none").trends(month, epsilon=epsilon)[0]
    assert [top["tag"], top["f0"], top["f1"], round(top["score"], 3)] == expected


def test_every_export_loads_with_the_expected_counts(real):
    with (real / "exports" / "EXPECTED.tsv").open() as file:
        for expected in csv.DictReader(file, delimiter="\t"):
            posts = isid_tui.open(real / "exports" / expected["file"], folders=False, stemming="none").posts()
            web_posts = [post for post in posts if post["url"].startswith(("http://", "https://"))]
            actual = {
                "web_links": len(web_posts),
                "with_tags": sum(bool(p["tags"]) for p in web_posts),
                "dated": sum(bool(p["time"]) for p in web_posts),
            }
            assert all(expected[name] in ("", str(count)) for name, count in actual.items()), (expected["file"], actual)
