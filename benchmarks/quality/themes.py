"""How well the themes from a personal collection's words recover its tags, compared with BERTopic's groups."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import mean

from benchmarks.quality.data import Experiment, format_table
from benchmarks.quality.link_sets import LinkSet, iter_link_sets, open_links
from benchmarks.quality.peers import run_peer

_TOP_TAG_COUNT = 30
_OUTLIER_GROUP = -1


def compute_mean_f1(link_set: LinkSet, groups: list[set[str]]) -> float:
    """The mean, over the most frequent tags, of each one's best F1 with any group of URLs."""
    scores = []
    for tag, _ in Counter(tag for link in link_set.links for tag in link["tags"]).most_common(_TOP_TAG_COUNT):
        tagged_urls = {link["url"] for link in link_set.links if tag in link["tags"]}
        scores.append(
            max((2 * len(tagged_urls & group) / (len(tagged_urls) + len(group)) for group in groups), default=0)
        )
    return mean(scores)


def _build_row(experiment: Experiment, link_set: LinkSet) -> list[str]:
    start = time.perf_counter()
    collection = open_links(experiment, [link | {"tags": []} for link in link_set.links], exact_urls=True)
    groups = [set(collection.urls(theme["tag"]).column("url")) for theme in collection.themes()]
    seconds = time.perf_counter() - start
    extended_groups = [
        group | set(collection.list_assigned_links(theme["tag"]).column("url"))
        for group, theme in zip(groups, collection.themes(), strict=True)
    ]
    scores = [f"{compute_mean_f1(link_set, each):.2f}" for each in (groups, extended_groups)]
    cells = [link_set.name, f"{len(link_set.links):,}", *scores]

    peer = run_peer("topics", [f"{link['title']} {link['notes']}".strip() for link in link_set.links])
    if not peer:
        return [*cells, "not installed", "", ""]
    peer_groups = defaultdict(set)
    for link, group in zip(link_set.links, peer["groups"], strict=True):
        if group != _OUTLIER_GROUP:
            peer_groups[group].add(link["url"])
    return [
        *cells,
        f"{compute_mean_f1(link_set, list(peer_groups.values())):.2f}",
        str(len(peer_groups)),
        f"{seconds / peer['seconds']:.3f}",
    ]


def generate_report(experiment: Experiment) -> Iterator[str]:
    yield f"All tags are removed. The score is the mean best-match F1 of the {_TOP_TAG_COUNT} most frequent tags.\n"
    personal = (
        variant
        for link_set in iter_link_sets(experiment)
        if link_set.is_personal
        for variant in link_set.list_note_variants()
    )
    headings = [
        "collection",
        "links",
        "48 themes",
        "with assigned links",
        "BERTopic",
        "BERTopic groups",
        "isid time ÷ BERTopic time",
    ]
    yield from format_table(headings, (_build_row(experiment, link_set) for link_set in personal))
