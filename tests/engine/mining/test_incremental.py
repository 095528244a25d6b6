"""Incremental mining must give exactly the topics of a full mining run."""

import contextlib
import random
import shutil

import pytest
import reference
from reference import make_row, open_collection
from synthetic import generate_exponential_rows, generate_stationary_rows

import isid_tui
from isid_tui import IsidError, TooManyTopics
from isid_tui.engine.cache import eviction
from isid_tui.engine.mining import incremental, miner


def snapshot_topics(topics):
    return list(topics), topics.get_sparklines(), topics.sort("tags").column("tags")


def apply_random_decision(collection, rng):
    curate = collection.curate
    tags = collection.tags().column("tag")[:25]
    links = list(collection.links())
    sampled_urls = [link["url"] for link in rng.sample(links, min(len(links), rng.choice([1, 3, 30])))]
    choices = [
        lambda: curate.merge(rng.choice(tags), rng.choice(tags)),
        lambda: curate.hide(rng.choice(tags)),
        lambda: curate.remove(rng.choice(tags)),
        lambda: curate.tag(sampled_urls, rng.choice([*tags, "new"])),
        lambda: curate.tag(collection.urls(rng.choice(tags)), rng.choice(["twin", *tags])),
        lambda: curate.untag(sampled_urls, rng.choice(tags)),
        lambda: curate.rename(rng.choice(tags), f"name{rng.randrange(9)}"),
        lambda: curate.drop(sampled_urls[0]),
        lambda: curate.mute(rng.choice(links)["user"]),
        lambda: curate.prune(curate.plan_pruning(len(collection.tags()) - 3)),
        curate.undo,
    ]
    with contextlib.suppress(IsidError, IndexError, ValueError):
        rng.choice(choices)()


@pytest.fixture
def incremental_runs(monkeypatch):
    """The number of changed posts in each incremental mining run."""
    changed_post_counts = []
    merge_topics = incremental.IncrementalUpdate.merge_topics

    def record_call(self, itemsets):
        changed_post_counts.append(len(self.changed_posts))
        return merge_topics(self, itemsets)

    monkeypatch.setattr(incremental.IncrementalUpdate, "merge_topics", record_call)
    return changed_post_counts


@pytest.mark.parametrize("seed", range(6))
def test_incremental_topics_equal_full_mining_after_random_decisions(seed, incremental_runs, monkeypatch, tmp_path):
    rng = random.Random(seed)
    # A view of so small a library is most of its cache, so only the two most recent views would be kept.
    monkeypatch.setattr(eviction, "evict_views", lambda _: None)
    # Late tags and tags that always go together, among many that an edit leaves alone.
    rows = reference.generate_random_rows(seed, 250) + generate_stationary_rows(seed, 700)
    path = reference.write_jsonl([row | {"private": index % 9 == 0} for index, row in enumerate(rows)])
    scope = [{}, {"private": False}, {"until": "2021-01"}][seed % 3]
    collection = isid_tui.open(path, support=2, **scope)
    collection.topics()
    for iteration in range(4):
        for _ in range(rng.randint(1, 2)):
            apply_random_decision(collection, rng)
        collection = collection.using(support=2 + iteration // 2)
        actual = snapshot_topics(collection.topics())
        with monkeypatch.context() as fresh:
            fresh.setenv("XDG_CACHE_HOME", str(tmp_path / "fresh"))
            assert actual == snapshot_topics(isid_tui.open(path, support=collection.support, **scope).topics())
            shutil.rmtree(tmp_path / "fresh")
    assert incremental_runs


def test_hiding_tag_recomputes_sparklines_of_truncated_topics(incremental_runs):
    rows = [make_row(f"u{n}", "http://x", "early", "2020-01-01") for n in range(4)]
    rows += [make_row(f"u{n}", "http://x", "late", "2020-12-01") for n in range(4)]
    collection = open_collection(
        rows + [make_row("me", f"http://y/{n}", "other", "2020-12-01") for n in range(9)], support=2
    )
    assert collection.topics("early").get_sparklines() == [[0] * 11 + [8]]
    collection.curate.hide("late")
    assert collection.topics("early").get_sparklines() == [[8] + [0] * 11]
    assert incremental_runs == [0]


def test_merge_mines_only_posts_of_merged_tag(incremental_runs):
    collection = open_collection(generate_stationary_rows(1, 1000), support=3)
    collection.topics()
    collection.curate.merge("t20q", "t21q")
    collection.topics()
    assert incremental_runs == [len(collection.cluster("t21q"))]


def test_edit_that_exceeds_topic_limit_raises_too_many_topics(monkeypatch):
    monkeypatch.setattr(miner.limits, "MAX_TOPICS", 400)
    others = [make_row("me", f"http://y/{n}", "other") for n in range(6000)]
    collection = open_collection(generate_exponential_rows(10) + others, support=2)
    for tag in ("t0", "t1", "t2"):
        collection.curate.hide(tag)
    assert len(collection.topics()) == 2**7
    for _ in range(3):
        collection.curate.undo()
    with pytest.raises(TooManyTopics):
        collection.topics()


def test_consecutive_edits_are_mined_incrementally_in_small_library(incremental_runs):
    collection = open_collection(
        [make_row("me", f"http://x/{n}", f"t{n % 9} u{n % 7} v{n % 5}") for n in range(900)], support=3
    )
    collection.curate.tag(collection.links(), "everywhere")
    collection.topics()
    for number in range(4):
        collection.curate.tag(f"http://x/{number}", "t8")
        collection.topics()
    assert len(incremental_runs) == 4
