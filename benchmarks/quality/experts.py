"""Expert rankings and spam detection on planted users, beside volume and plain SPEAR."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import isid_tui
from benchmarks.quality.data import DataSet, Experiment, format_table, list_multi_user_data_sets
from benchmarks.quality.planted_users import USERS_PER_ROLE, UserPlanter, get_role

_SPEAR_ITERATIONS = 100
_MIN_SPAM_POSTS = 10
_TOP_COUNT = 10
_EXPERT_ROLES = ("specialist", "generalist", "flooder", "promoter")
_SPAM_ROLES = ("promoter", "flooder", "stuffer", "importer", "host reader", "generalist")


def compute_spear_scores(cluster: isid_tui.Cluster) -> dict[str, float]:
    """SPEAR: HITS on the user-URL graph, in which an edge weighs √(1 + the URL's later posts in `cluster`)."""
    selection = cluster.selection
    posts = selection.index.posts
    users, user = np.unique(posts.user[selection.posts], return_inverse=True)
    _, url = np.unique(posts.url[selection.posts], return_inverse=True)
    keys = url.astype(np.int64) << 32 | selection.days
    sorted_keys = np.sort(keys)
    later_counts = np.searchsorted(sorted_keys, (url + 1) << 32) - np.searchsorted(sorted_keys, keys, "right")
    credit = np.sqrt(1 + later_counts)
    quality = np.ones(url.max() + 1)
    for _ in range(_SPEAR_ITERATIONS):
        expertise = np.bincount(user, credit * quality[url])
        expertise /= expertise.sum()
        quality = np.bincount(url, credit * expertise[user])
        quality /= quality.sum()
    return dict(zip(posts.users.take(users), expertise.tolist(), strict=True))


def _rank_topic_users(cluster: isid_tui.Cluster) -> dict[str, list[str]]:
    spear_scores = compute_spear_scores(cluster)
    return {
        "isid": cluster.users().sort("expertise").column("user"),
        "volume": cluster.users().column("user"),
        "SPEAR": sorted(spear_scores, key=spear_scores.get, reverse=True),
    }


def _iter_expert_rows(experiment: Experiment, data: DataSet) -> Iterator[list[str]]:
    ranks = defaultdict(lambda: defaultdict(list))
    for seed in experiment.seeds:
        planter = UserPlanter(data.posts, seed)
        makers = (
            planter.make_specialist,
            planter.make_generalist,
            planter.make_topic_flooder,
            planter.make_topic_promoter,
        )
        collection = experiment.open(planter.plant_users(dict(zip(_EXPERT_ROLES, makers, strict=True))))
        for method, users in _rank_topic_users(collection.cluster(planter.topic)).items():
            for rank, user in enumerate(users, 1):
                ranks[method][get_role(user)].append(rank)
    for method, ranks_by_role in ranks.items():
        role_ranks = [np.array(ranks_by_role[role]) for role in _EXPERT_ROLES]
        yield [data.name, method, *(f"{np.median(each):.0f}; {np.mean(each <= _TOP_COUNT):.0%}" for each in role_ranks)]


def _list_suspected_users(collection: isid_tui.Collection) -> dict[str, list[str]]:
    """Each baseline lists as many users as isid: the most active, or those with the least SPEAR score per post."""
    listed = list(set(collection.detect_spam().column("user")))
    post_counts = {row["user"]: row["urls"] for row in collection.users() if row["urls"] >= _MIN_SPAM_POSTS}
    spear_scores = compute_spear_scores(collection.cluster())
    by_spear = sorted(post_counts, key=lambda user: spear_scores[user] / post_counts[user])
    return {"isid": listed, "volume": list(post_counts)[: len(listed)], "SPEAR": by_spear[: len(listed)]}


def _iter_spam_rows(experiment: Experiment, data: DataSet) -> Iterator[list[str]]:
    listed_roles = defaultdict(list)
    for seed in experiment.seeds:
        planter = UserPlanter(data.posts, seed)
        spammers = planter.make_promoter, planter.make_flooder, planter.make_stuffer
        others = planter.make_importer, planter.make_host_reader, planter.make_generalist
        collection = experiment.open(planter.plant_users(dict(zip(_SPAM_ROLES, spammers + others, strict=True))))
        for method, users in _list_suspected_users(collection).items():
            listed_roles[method] += map(get_role, users)
    run_count = len(experiment.seeds)
    for method, roles in listed_roles.items():
        fractions = (f"{roles.count(role) / (USERS_PER_ROLE * run_count):.0%}" for role in _SPAM_ROLES)
        yield [data.name, method, *fractions, f"{roles.count(None) / run_count:.0f}"]


def generate_report(experiment: Experiment) -> Iterator[str]:
    data_sets = list_multi_user_data_sets(experiment)
    yield f"Median rank of planted users in a topic; the fraction of them in the top {_TOP_COUNT}.\n"
    yield from format_table(
        ["collection", "method", *_EXPERT_ROLES],
        (row for data in data_sets for row in _iter_expert_rows(experiment, data)),
    )
    yield "\nThe fraction of planted users who are listed as spam, and the number of real users listed.\n"
    yield from format_table(
        ["collection", "method", *_SPAM_ROLES, "real users"],
        (row for data in data_sets for row in _iter_spam_rows(experiment, data)),
    )
