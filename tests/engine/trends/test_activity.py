"""Counts by period with small chunk sizes."""

import pytest
import reference
from reference import make_tag_set, open_collection
from small_chunks import use_small_chunks


@pytest.mark.parametrize("seed", range(8))
def test_trends_in_small_chunks_match_brute_force(seed, monkeypatch):
    use_small_chunks(monkeypatch, seed)
    rows = reference.generate_random_rows(seed, 220)
    collection = open_collection(rows, support=3)
    all_posts = reference.build_posts(rows)
    items = {
        "topics": reference.mine_topics(all_posts, 3),
        "tags": {make_tag_set(tag) for post in all_posts for tag in post.tags},
    }
    for of, sets in items.items():
        occurrences = {
            tags: [(post, post.get_entry_time(tags)) for post in reference.filter_by_tags(all_posts, tags)]
            for tags in sets
        }
        counts = reference.count_by_period(occurrences, "bookmarks", "month")
        expected = reference.compute_trend_scores(counts, "month", 1, "interestingness", falling=False)
        trends = collection.trending(of, "month", "bookmarks")
        table = trends.table(None, 1, "interestingness")
        actual = {
            (trend_row["period"], make_tag_set(trend_row[trends.item_column])): (trend_row["f0"], trend_row["f1"])
            for trend_row in table
        }
        assert actual
        assert actual == {key: (f0, f1) for key, (f0, f1, _) in expected.items()}
