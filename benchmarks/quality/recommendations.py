"""Holdout accuracy of `recommend_links`, compared with popularity and with implicit's ALS."""

import itertools
import os
import shutil
from collections.abc import Iterator
from statistics import mean

import numpy as np
import pyarrow as pa

from benchmarks.quality.data import Experiment, format_table, load_data_set
from benchmarks.quality.peers import run_peer
from benchmarks.quality.recommendation_splits import (
    MIN_USER_POSTS,
    RANK_CUTOFF,
    Rankings,
    Split,
    split_by_time,
    split_randomly,
)

_EXTRA_DUMPS = frozendict({"lastfm": "lastfm", "movielens": "movielens/tags.csv"})
_EARLIER_FRACTIONS = (0.7, 0.8, 0.9)
_MIN_TESTED_USERS = 5
_ALS_PYTHON = os.environ.get("ISID_ALS_PEER", "")
# `bm25_b` is BM25's length normalization, or None for no weighting. The best regularization grows with `alpha`.
_ALS_GRID = [
    {"factors": factors, "bm25_b": bm25_b, "alpha": alpha, "regularization": regularization}
    for factors, bm25_b, (alpha, regularization) in itertools.product(
        (32, 128, 256), (None, 0.35, 0.8), ((1, 15), (1, 25), (2, 40), (4, 80), (5, 20))
    )
]

type AlsSettings = dict[str, float | None]


def generate_report(experiment: Experiment) -> Iterator[str]:
    collections = {data_set.name: data_set.posts for data_set in experiment.data_sets}
    for name, relative_path in _EXTRA_DUMPS.items():
        if (dump := experiment.data_directory / relative_path).exists():
            collections[name] = load_data_set(f"recommendations-{name}", dump, experiment.temporary_directory).posts
    communities = {
        name: posts for name, posts in collections.items() if _count_active_users(posts) >= _MIN_TESTED_USERS
    }

    yield f"nDCG@{RANK_CUTOFF}, with a random fifth of the posts of users with {MIN_USER_POSTS} or more hidden.\n"
    rows = (_evaluate_random_splits(experiment, name, posts) for name, posts in communities.items() if name != "lastfm")
    yield from format_table(["collection", "users", "isid", "popularity"], rows)
    if "lastfm" in communities:
        yield ""
        yield from _compare_with_als(experiment, communities["lastfm"])
    if lobsters := experiment.find_data_set("lobsters"):
        yield "\nLobsters: each user's later posts, among all links.\n"
        rows = (_evaluate_time_split(experiment, lobsters.posts, fraction) for fraction in _EARLIER_FRACTIONS)
        yield from format_table(["later posts", "users", "isid", "popularity", "popularity among later links"], rows)


def _count_active_users(posts: pa.Table) -> int:
    return int((posts["user"].value_counts().field("counts").to_numpy() >= MIN_USER_POSTS).sum())


def _evaluate_isid(experiment: Experiment, split: Split) -> float:
    collection = experiment.open(split.posts)
    rankings = {user: collection.recommend_links(user)[:RANK_CUTOFF].column("url") for user in split.hidden_urls}
    return split.compute_ndcg(rankings)


def _evaluate_random_splits(experiment: Experiment, name: str, posts: pa.Table) -> list[str]:
    splits = [split_randomly(posts, seed) for seed in experiment.seeds]
    return [
        name,
        f"{mean(len(split.hidden_urls) for split in splits):,.0f}",
        f"{mean(_evaluate_isid(experiment, split) for split in splits):.3f}",
        f"{mean(split.compute_ndcg(split.rank_by_popularity()) for split in splits):.3f}",
    ]


def _evaluate_time_split(experiment: Experiment, posts: pa.Table, earlier_fraction: float) -> list[str]:
    first_later_post = int(earlier_fraction * len(posts))
    split = split_by_time(posts, first_later_post)
    since = posts["time"][first_later_post]
    baselines = [split.compute_ndcg(split.rank_by_popularity(start)) for start in (None, since)]
    results = [f"{ndcg:.3f}" for ndcg in (_evaluate_isid(experiment, split), *baselines)]
    return [f"the last {1 - earlier_fraction:.0%}", f"{len(split.hidden_urls):,}", *results]


def _compare_with_als(experiment: Experiment, posts: pa.Table) -> Iterator[str]:
    """ALS is tuned on the hidden posts of the first split, which favours it there."""
    splits = {seed: split_randomly(posts, seed) for seed in experiment.seeds}
    grid_results = _evaluate_als(splits[experiment.seeds[0]], _ALS_GRID)
    best_settings = [_ALS_GRID[int(np.argmax(grid_results))]] if grid_results else []
    if best_settings:
        yield f"lastfm. The best of {len(_ALS_GRID)} ALS settings is {best_settings[0]}.\n"
    else:
        yield "lastfm. ALS is skipped: ISID_ALS_PEER must name a Python with implicit, which needs Python 3.14.\n"

    def build_row(seed: int, split: Split) -> list[object]:
        ndcg = _evaluate_isid(experiment, split)
        als_cells = ["", ""]
        if best_settings:
            [als_ndcg] = _evaluate_als(split, best_settings)
            als_cells = [f"{als_ndcg:.3f}", f"{ndcg / als_ndcg - 1:+.1%}"]
        popularity = split.compute_ndcg(split.rank_by_popularity())
        return [seed, len(split.hidden_urls), f"{ndcg:.3f}", f"{popularity:.3f}", *als_cells]

    headings = ["seed", "users", "isid", "popularity", "ALS", "isid against ALS"]
    yield from format_table(headings, itertools.starmap(build_row, splits.items()))


def _evaluate_als(split: Split, settings: list[AlsSettings]) -> list[float]:
    """Returns the nDCG of each of `settings`, or an empty list if implicit is not installed."""
    if not shutil.which(_ALS_PYTHON):
        return []
    users, user_ids = np.unique(split.posts["user"].to_pylist(), return_inverse=True)
    urls, url_ids = np.unique(split.posts["url"].to_pylist(), return_inverse=True)
    payload = {
        "users": user_ids.tolist(),
        "items": url_ids.tolist(),
        "queries": np.searchsorted(users, list(split.hidden_urls)).tolist(),
        "settings": settings,
        "count": RANK_CUTOFF,
    }
    output = run_peer("als", payload, _ALS_PYTHON) or {"rankings": []}
    rankings: list[Rankings] = [
        dict(zip(split.hidden_urls, urls[ids].tolist(), strict=True)) for ids in output["rankings"]
    ]
    return list(map(split.compute_ndcg, rankings))
