"""How often a link's similar links share one of its tags, when all tags are hidden."""

import random
from collections.abc import Iterator

import isid_tui
from benchmarks.quality.data import Experiment, format_table
from benchmarks.quality.link_sets import LinkSet, iter_link_sets, open_links
from benchmarks.quality.without_model import disable_model

_QUERY_COUNT = 300
_NEIGHBOR_COUNT = 10


def _compute_precision(collection: isid_tui.Collection, link_set: LinkSet, seed: int) -> float:
    tags_of_url = {link["url"]: set(link["tags"]) for link in link_set.links}
    queries = random.Random(seed).sample(list(tags_of_url), min(_QUERY_COUNT, len(tags_of_url)))
    hit_count = sum(
        not tags_of_url[url].isdisjoint(tags_of_url.get(neighbor, ()))
        for url in queries
        for neighbor in collection.similar_links(url)[:_NEIGHBOR_COUNT].column("url")
    )
    return hit_count / (_NEIGHBOR_COUNT * len(queries))


def _build_row(experiment: Experiment, link_set: LinkSet) -> list[str]:
    collection = open_links(experiment, [link | {"tags": []} for link in link_set.links], exact_urls=True)
    with disable_model():
        baseline = _compute_precision(collection, link_set, experiment.seeds[0])
    return [link_set.name, f"{baseline:.1%}", f"{_compute_precision(collection, link_set, experiment.seeds[0]):.1%}"]


def generate_report(experiment: Experiment) -> Iterator[str]:
    yield f"All tags are removed. The score is the precision at {_NEIGHBOR_COUNT}, where a hit shares a tag.\n"
    variants = (variant for link_set in iter_link_sets(experiment) for variant in link_set.list_note_variants())
    rows = (_build_row(experiment, link_set) for link_set in variants)
    yield from format_table(["collection", "without the model", "with the model"], rows)
