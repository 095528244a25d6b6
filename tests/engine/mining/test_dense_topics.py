"""Posts with many tags each: mining stays within its budget, and suggests a feasible support."""

import random
import threading

import psutil
import pytest
import reference
from reference import make_row, open_collection
from synthetic import generate_exponential_rows
from test_mining import compute_expected_topics, summarize_topics

import isid_tui
from isid_tui import Cancelled, Task, TooManyTopics
from isid_tui.engine.mining import cost_estimation, miner
from isid_tui.engine.mining.cost_estimation import CostEstimator
from isid_tui.engine.numeric import chunks
from isid_tui.model import limits


def make_uniform_rows(post_count, tags_per_post, tag_count):
    rng = random.Random(1)
    return [
        make_row(f"m{n}", "http://m", [f"t{k}" for k in rng.sample(range(tag_count), tags_per_post)])
        for n in range(post_count)
    ]


def make_zipf_rows(post_count, draws, tag_count):
    rng = random.Random(1)
    tags = [f"t{k}" for k in range(tag_count)]
    weights = [1 / (k + 1) for k in range(tag_count)]
    return [make_row(f"z{n}", "http://z", sorted(set(rng.choices(tags, weights, k=draws)))) for n in range(post_count)]


DENSE_DATASETS = {
    "all but one of 16": lambda: generate_exponential_rows(16),
    "all but one of 40": lambda: generate_exponential_rows(40),
    "uniform": lambda: make_uniform_rows(400, 30, 150),
    "zipf": lambda: make_zipf_rows(600, 40, 500),
    "a few among ordinary posts": lambda: make_zipf_rows(4_000, 3, 2_000) + generate_exponential_rows(30)[:30],
}


def make_cost_estimator(collection):
    return CostEstimator(collection.snapshot.view.get_index().postings)


def get_suggested_support(collection):
    with pytest.raises(TooManyTopics, match="--support") as caught:
        collection.topics()
    assert not psutil.Process().children()
    return caught.value.suggestion


@pytest.fixture
def mined_supports(monkeypatch):
    supports = []
    mine = miner._Miner.run

    def record_support(mining, support, *rest):
        supports.append(support)
        return mine(mining, support, *rest)

    monkeypatch.setattr(miner._Miner, "run", record_support)
    return supports


@pytest.mark.parametrize("shape", DENSE_DATASETS)
def test_suggested_support_is_feasible_and_near_minimum(shape, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TOPICS", 20_000)
    collection = open_collection(DENSE_DATASETS[shape](), support=2)
    suggestion = get_suggested_support(collection)
    assert 0 < len(collection.using(support=suggestion).topics()) <= 20_000
    assert get_suggested_support(collection.using(support=max(2, int(0.8 * suggestion) - 1))) == pytest.approx(
        suggestion, abs=1
    )


def test_rejection_and_suggested_support_share_one_mining_run(mined_supports):
    collection = open_collection(make_uniform_rows(2_000, 100, 1_000), support=4)
    suggestion = get_suggested_support(collection)
    assert suggestion <= 9
    assert len(collection.using(support=suggestion).topics()) > 490_000  # Nearly every pair of the tags.
    assert mined_supports == [suggestion]


def test_exceeding_step_budget_raises_too_many_topics(monkeypatch):
    monkeypatch.setattr(cost_estimation, "BASE_STEPS", 1e7)
    assert get_suggested_support(open_collection(generate_exponential_rows(14), support=2)) > 200


def test_topic_limit_catches_underestimated_cost(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TOPICS", 1_000)
    monkeypatch.setattr(CostEstimator, "fits_budget", lambda *_: True)
    collection = open_collection(generate_exponential_rows(12), support=150)
    assert 0 < len(collection.using(support=get_suggested_support(collection)).topics()) <= 1_000


@pytest.mark.parametrize("seed", range(4))
def test_support_rises_to_lowest_feasible_value_in_one_run(seed, monkeypatch, mined_supports):
    rows = make_uniform_rows(60 + seed, 4, 8)
    all_posts = reference.build_posts(rows)
    monkeypatch.setattr(limits, "MAX_TOPICS", 75)
    monkeypatch.setattr(chunks, "sizes", chunks.ChunkSizes(batch_posts=1))
    monkeypatch.setattr(CostEstimator, "fits_budget", lambda *_: True)
    collection = open_collection(rows, support=2)
    suggestion = get_suggested_support(collection)
    assert summarize_topics(collection.using(support=suggestion).topics()) == compute_expected_topics(
        all_posts, suggestion
    )
    assert mined_supports == [2]
    assert (
        make_cost_estimator(collection).estimate_cost(suggestion).sets
        <= 75
        < make_cost_estimator(collection).estimate_cost(suggestion - 1).sets
    )


def test_memory_budget_catches_underestimated_cost(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TOPICS", 1_000)
    monkeypatch.setattr(CostEstimator, "fits_budget", lambda _, support, share: support == 2 or support > 1_130)
    assert get_suggested_support(open_collection(generate_exponential_rows(40), support=2)) > 1_130


@pytest.mark.parametrize("seed", range(10))
def test_cost_estimate_is_exact_for_small_search_tree(seed):
    rows = reference.generate_random_rows(seed)
    support = 1 + seed % 4
    collection = open_collection(rows)
    index = collection.snapshot.view.get_index()
    # Mining finds a topic once under each tag that, with the topic's more frequent tags, has all its posts.
    all_posts = reference.build_posts(rows)
    sizes = []
    for topic, posts in reference.mine_topics(all_posts, support).items():
        tags = sorted(topic, key=index.find_tag)
        sizes += [
            size
            for size in range(1, len(tags) + 1)
            if len(reference.filter_by_tags(all_posts, tags[:size])) == len(posts)
        ]
    cost = make_cost_estimator(collection).estimate_cost(support)
    assert (cost.sets, cost.tags) == (len(sizes), sum(sizes))


def test_sampled_cost_estimate_is_within_30_percent(monkeypatch):
    collection = open_collection(make_zipf_rows(3_000, 10, 500), support=3)
    monkeypatch.setattr(cost_estimation, "SAMPLED_ENTRIES", 20_000)
    assert make_cost_estimator(collection).estimate_cost(3).sets == pytest.approx(len(collection.topics()), rel=0.3)


def test_lastfm_at_support_1_fits_30_percent_of_budget(real):
    assert make_cost_estimator(isid_tui.open(real / "lastfm")).fits_budget(1, max_fraction=0.3)


def test_mining_can_be_cancelled(monkeypatch):
    monkeypatch.setattr(CostEstimator, "fits_budget", lambda *_: True)
    collection = open_collection(generate_exponential_rows(40), support=2)
    collection.stats()
    with pytest.raises(Cancelled), Task(lambda step, _: threading.Timer(0.2, task.cancel).start()) as task:
        collection.topics()
    assert not psutil.Process().children()
