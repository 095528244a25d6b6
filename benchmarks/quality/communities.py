"""The stability of communities under resampling, and the recovery of planted ones, by the adjusted Rand index."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import comb

import isid_tui
from benchmarks.quality.data import DataSet, Experiment, format_table, list_multi_user_data_sets, replace_column

_RETAINED_FRACTION = 0.8
_PLANTED_USER_COUNT = 600
_PLANTED_COMMUNITY_COUNTS = (3, 8, 20)
# The probability that a post is about its user's own community, and not a random one.
_OWN_POST_FRACTIONS = (0.8, 0.5, 0.3)
_TAGS_PER_COMMUNITY = 25
_COMMON_TAG_COUNT = 200


def compute_adjusted_rand_index(labels_a: dict[str, object], labels_b: dict[str, object]) -> float:
    """Compares two partitions on the users that both contain. Without two such users, it is 0."""
    users = sorted(labels_a.keys() & labels_b.keys())
    if len(users) < 2:
        return 0
    row, column = (
        np.unique([labels[user] for user in users], return_inverse=True)[1] for labels in (labels_a, labels_b)
    )
    table = np.zeros((row.max() + 1, column.max() + 1))
    np.add.at(table, (row, column), 1)
    pairs_a, pairs_b = (comb(table.sum(axis), 2).sum() for axis in (1, 0))
    expected = pairs_a * pairs_b / comb(len(users), 2)
    return (comb(table, 2).sum() - expected) / ((pairs_a + pairs_b) / 2 - expected)


def _label_users(collection: isid_tui.Collection) -> dict[str, str]:
    names = collection.find_communities().column("name")
    return {user: name for name in names for user in collection.get_community(name).members.column("user")}


def _iter_resampled_copies(posts: pa.Table, seed: int) -> Iterator[pa.Table]:
    """Yields a sample of the users, a sample of the posts, and the posts shuffled among the users."""
    random = np.random.default_rng(seed)
    users = pc.unique(posts["user"])
    yield posts.filter(pc.is_in(posts["user"], users.filter(random.random(len(users)) < _RETAINED_FRACTION)))
    yield posts.filter(random.random(len(posts)) < _RETAINED_FRACTION)
    yield replace_column(posts, "user", posts["user"].take(random.permutation(len(posts))).combine_chunks())


def _build_stability_row(experiment: Experiment, data: DataSet) -> list[object]:
    labels = _label_users(data.open())
    runs = [
        [_label_users(experiment.open(copy)) for copy in _iter_resampled_copies(data.posts, seed)]
        for seed in experiment.seeds
    ]
    *samples, shuffles = zip(*runs, strict=True)
    indices = [[compute_adjusted_rand_index(labels, other) for other in sample] for sample in samples]
    return [
        data.name,
        len(set(labels.values())),
        f"{len(labels):,}",
        *(f"{np.mean(each):.2f} ({min(each):.2f} to {max(each):.2f})" for each in indices),
        f"{sum(map(bool, shuffles))} of {len(shuffles)}",
    ]


def generate_planted_posts(community_count: int, own_fraction: float, seed: int) -> tuple[pa.Table, dict[str, int]]:
    """Returns synthetic posts, each with its own URL, and each user's community. Sizes and activity are skewed."""
    random = np.random.default_rng(seed)
    sizes = random.uniform(1, 4, community_count)
    community = random.choice(community_count, _PLANTED_USER_COUNT, p=sizes / sizes.sum())
    user = np.repeat(np.arange(_PLANTED_USER_COUNT), 3 + random.lognormal(2.5, 1, _PLANTED_USER_COUNT).astype(int))
    is_own = random.random(len(user)) < own_fraction
    subjects = np.where(is_own, community[user], random.choice(community, len(user)))
    subject_ranks = random.zipf(1.3, (len(user), 2)) % _TAGS_PER_COMMUNITY
    common_ranks = random.zipf(1.2, len(user)) % _COMMON_TAG_COUNT
    tags = [
        [*(f"subject{subject}x{rank}" for rank in ranks), f"common{common_rank}"]
        for subject, ranks, common_rank in zip(subjects, subject_ranks, common_ranks, strict=True)
    ]
    urls = [f"https://example.org/{number}" for number in range(len(user))]
    posts = pa.table({"user": [f"u{number}" for number in user], "url": urls, "tags": tags})
    return posts, {f"u{number}": label for number, label in enumerate(community.tolist())}


def _format_recovery(experiment: Experiment, community_count: int, own_fraction: float) -> str:
    indices = []
    found_counts = []
    for seed in experiment.seeds:
        posts, expected = generate_planted_posts(community_count, own_fraction, seed)
        labels = _label_users(experiment.open(posts))
        # A user in no community counts as a community of one.
        indices.append(compute_adjusted_rand_index(expected, {user: labels.get(user, user) for user in expected}))
        found_counts.append(len(set(labels.values())))
    return f"{np.mean(indices):.2f}; {np.median(found_counts):.0f}"


def generate_report(experiment: Experiment) -> Iterator[str]:
    yield f"Adjusted Rand index with the communities of {_RETAINED_FRACTION:.0%} of the users or posts.\n"
    yield from format_table(
        ["collection", "communities", "members", "users resampled", "posts resampled", "shuffles with communities"],
        (_build_stability_row(experiment, data) for data in list_multi_user_data_sets(experiment)),
    )
    yield "\nAdjusted Rand index with planted communities; the median number found.\n"
    yield from format_table(
        ["planted", *(f"{fraction:.0%} own posts" for fraction in _OWN_POST_FRACTIONS)],
        (
            [count, *(_format_recovery(experiment, count, fraction) for fraction in _OWN_POST_FRACTIONS)]
            for count in _PLANTED_COMMUNITY_COUNTS
        ),
    )
