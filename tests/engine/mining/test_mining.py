"""Topics and their clusters, against brute force."""

import math
import random
from collections import Counter

import pytest
import reference
from reference import make_row, make_tag_set, open_collection
from small_chunks import use_small_chunks
from synthetic import generate_exponential_rows

import isid_tui
from isid_tui.engine.mining import cost_estimation, miner
from isid_tui.engine.mining.topics import compute_default_support
from isid_tui.engine.numeric import chunks
from isid_tui.runtime.processes import WorkerPool


def summarize_topics(table):
    return {make_tag_set(row["tags"]): (row["posts"], row["users"], row["urls"]) for row in table}


def compute_expected_topics(all_posts, support):
    return {
        tags: (
            len(matching_posts),
            len({post.user for post in matching_posts}),
            len({post.url for post in matching_posts}),
        )
        for tags, matching_posts in reference.mine_topics(all_posts, support).items()
    }


def test_paper_example_yields_only_the_closed_set():
    collection = open_collection([make_row(f"u{n}", "http://x", "food recipes") for n in range(100)], support=30)
    assert summarize_topics(collection.topics()) == {make_tag_set(["food", "recipes"]): (100, 100, 1)}


@pytest.mark.parametrize("seed", range(40))
def test_topics_match_brute_force(seed, monkeypatch):
    if seed % 2:
        use_small_chunks(monkeypatch, seed // 2)
    rows, support = reference.generate_random_rows(seed), 1 + seed % 5
    collection, all_posts = open_collection(rows, support=support), reference.build_posts(rows)
    for min_support in (support, support + 3):
        table = collection.using(support=min_support).topics()
        assert len(table) == len(summarize_topics(table))
        assert summarize_topics(table) == compute_expected_topics(all_posts, min_support)
        assert table.column("users") == sorted(table.column("users"), reverse=True)
    tagged = [post for post in all_posts if post.tags]
    for row in collection.topics():
        independent_probability = math.prod(
            len(reference.filter_by_tags(tagged, [tag])) / len(tagged) for tag in make_tag_set(row["tags"])
        )
        assert row["lift"] == pytest.approx(row["posts"] / len(tagged) / independent_probability)


@pytest.mark.parametrize("seed", range(15))
def test_every_query_matches_brute_force(seed, monkeypatch):
    if seed % 3:
        use_small_chunks(monkeypatch, seed)
    rows, rng = reference.generate_random_rows(seed, 200), random.Random(seed)
    collection, all_posts = open_collection(rows, support=3), reference.build_posts(rows)
    topics = reference.mine_topics(all_posts, 3)
    for post in rng.sample([post for post in all_posts if post.tags], 3):
        tags = rng.sample(sorted(post.tags), rng.randint(1, len(post.tags)))
        matching_posts, cluster = reference.filter_by_tags(all_posts, tags), collection.cluster(*tags)
        assert {row["url"]: row["users"] for row in cluster.urls()} == Counter(p.url for p in matching_posts)
        assert {row["user"]: row["urls"] for row in cluster.users()} == Counter(p.user for p in matching_posts)
        assert {row["site"]: row["posts"] for row in cluster.sites()} == Counter(
            p.url.split("/")[2] for p in matching_posts
        )
        assert {row["tag"].lower(): row["posts"] for row in cluster.tags()} == Counter(
            t for p in matching_posts for t in p.tags if t not in tags
        )
        for row in cluster.users():
            first = reference.find_earliest(*(p.get_entry_time(tags) for p in matching_posts if p.user == row["user"]))
            assert row["first"] == (first and first[:10])
        assert set(collection.users(*tags, url=post.url).column("user")) == {
            p.user for p in matching_posts if p.url == post.url
        }
        assert set(collection.urls(*tags, user=post.user).column("url")) == {
            p.url for p in matching_posts if p.user == post.user
        }
        assert summarize_topics(collection.topics(*tags)).keys() == {topic for topic in topics if topic >= set(tags)}
        assert summarize_topics(cluster.narrower()).keys() == {topic for topic in topics if topic > set(tags)}
        if len(set(tags)) > 1:
            assert summarize_topics(cluster.broader()).keys() == {topic for topic in topics if topic < set(tags)}
        for field in ("url", "user"):
            query_value = getattr(post, field)
            matches = Counter(
                topic for topic, members in topics.items() for p in members if getattr(p, field) == query_value
            )
            assert {
                make_tag_set(row["tags"]): row["matches"] for row in collection.topics(**{field: query_value})
            } == matches
        shared = {
            topic: len(reference.filter_by_tags(matching_posts, topic)) for topic in topics if topic.isdisjoint(tags)
        }
        overlaps = {topic: n / (len(matching_posts) + len(topics[topic]) - n) for topic, n in shared.items() if n}
        assert {make_tag_set(row["tags"]): row["overlap"] for row in cluster.related()} == pytest.approx(overlaps)


def test_depth_sums_count_more_frequent_co_occurring_tags(monkeypatch):
    use_small_chunks(monkeypatch, 0)
    rows = reference.generate_random_rows(5, 200)
    index = open_collection(rows).snapshot.view.get_index()
    expected = Counter()
    for post in reference.build_posts(rows):
        expected.update({tag: depth for depth, tag in enumerate(sorted(map(index.find_tag, post.tags)))})
    assert index.postings.depth_sums.tolist() == [expected[tag] for tag in range(len(index.counts))]


@pytest.mark.parametrize(("sampled_entries", "max_steps", "expected"), [(10**6, 1e8, 0), (10**6, 0, 1), (50, 1e8, 1)])
def test_only_a_brief_job_with_an_exact_cost_runs_without_a_worker(sampled_entries, max_steps, expected, monkeypatch):
    class CountingPool(WorkerPool):
        def run(self, *arguments):
            runs.append(arguments)
            return super().run(*arguments)

    runs = []
    monkeypatch.setattr(miner, "WorkerPool", CountingPool)
    monkeypatch.setattr(miner, "MAX_IN_PROCESS_STEPS", max_steps)
    monkeypatch.setattr(cost_estimation, "SAMPLED_ENTRIES", sampled_entries)
    assert len(open_collection(generate_exponential_rows(8), support=2).topics()) == 2**8 - 2
    assert len(runs) == expected


def test_child_process_uses_parent_chunk_sizes(monkeypatch):
    class RecordingPool(WorkerPool):
        def run(self, *arguments):
            for number, parts in super().run(*arguments):
                part_sizes.extend(len(part.post_counts) for part in parts)
                yield number, parts

    part_sizes = []
    monkeypatch.setattr(miner, "MAX_IN_PROCESS_STEPS", 0)
    monkeypatch.setattr(miner, "WorkerPool", RecordingPool)
    monkeypatch.setattr(chunks, "sizes", chunks.ChunkSizes(itemsets_per_chunk=4))
    assert len(open_collection(generate_exponential_rows(6), support=2).topics()) == sum(part_sizes) == 2**6 - 2
    assert max(part_sizes) == 4


@pytest.mark.parametrize("seed", range(5))
def test_date_range_mines_only_posts_in_range(seed):
    rows = reference.generate_random_rows(seed, 250)
    all_posts = [post for post in reference.build_posts(rows) if post.time and "2020-12" <= post.time < "2021-02"]
    for post in all_posts:
        post.tags = {tag: time for tag, time in post.tags.items() if time and time < "2021-02"}
    collection = open_collection(rows, support=2, since="2020-12", until="2021-01")
    assert collection.stats()["posts"] == len(all_posts)
    assert summarize_topics(collection.topics()) == compute_expected_topics(all_posts, 2)


def test_default_support_grows_with_post_count():
    assert list(map(compute_default_support, [0, 100, 6_700, 71_064, 4_300_000, 43_000_000])) == [2, 2, 8, 27, 30, 300]


def test_cached_topics_are_reused_for_higher_support(monkeypatch):
    path = reference.write_jsonl(reference.generate_random_rows(1, 200))
    lower = len(isid_tui.open(path, support=2).topics())
    monkeypatch.setattr(miner, "build_topics", lambda *_: pytest.fail("mined again"))
    assert 0 < len(isid_tui.open(path, support=20).topics()) < len(isid_tui.open(path, support=2).topics()) == lower
