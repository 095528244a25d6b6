"""Holdout accuracy of the tag suggestions, compared with a ridge regression."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import mean

from benchmarks.quality.data import Experiment, format_table
from benchmarks.quality.link_sets import LinkSet, iter_link_sets, open_links
from benchmarks.quality.peers import run_peer
from benchmarks.quality.without_model import disable_model

HIGH_CONFIDENCE = 0.8


@dataclass
class _Outcomes:
    """Accumulated over all seeds. Each list holds whether each prediction of that kind was correct."""

    top: list[bool] = field(default_factory=list)
    top_without_model: list[bool] = field(default_factory=list)
    ridge: list[bool] = field(default_factory=list)
    confident: list[bool] = field(default_factory=list)
    confident_link_count: int = 0


def _evaluate_holdout(experiment: Experiment, link_set: LinkSet, seed: int, outcomes: _Outcomes) -> None:
    links = random.Random(seed).sample(link_set.links, len(link_set.links))
    held_out = links[: len(links) // 10]
    tagged = links[len(held_out) :]
    true_tags = {link["url"]: link["tags"] for link in held_out}
    untagged = [link | {"tags": []} for link in held_out]
    collection = open_links(experiment, tagged + untagged, exact_urls=True)
    # The copy may display a tag under a different raw form.
    index = collection.snapshot.tag_view.get_index()

    def is_correct(url: str, tag: str) -> bool:
        return index.find_tag(tag) in map(index.find_tag, true_tags[url])

    with disable_model():
        outcomes.top_without_model += [
            bool(row["suggested"]) and is_correct(row["url"], row["suggested"][0])
            for row in collection.insights.suggestions()
        ]
    for row in collection.insights.suggestions():
        confident = [
            tag
            for tag, confidence in zip(row["suggested"], row["confidence"], strict=True)
            if confidence >= HIGH_CONFIDENCE
        ]
        outcomes.top.append(bool(row["suggested"]) and is_correct(row["url"], row["suggested"][0]))
        outcomes.confident += [is_correct(row["url"], tag) for tag in confident]
        outcomes.confident_link_count += bool(confident)
    if peer := run_peer("ridge", {"tagged": tagged, "untagged": untagged}):
        outcomes.ridge += map(is_correct, true_tags, peer["predictions"], strict=True)


def _build_row(experiment: Experiment, link_set: LinkSet) -> list[str]:
    outcomes = _Outcomes()
    for seed in experiment.seeds:
        _evaluate_holdout(experiment, link_set, seed, outcomes)
    shares = [
        f"{mean(results):.1%}" if results else ""
        for results in (outcomes.top, outcomes.top_without_model, outcomes.ridge, outcomes.confident)
    ]
    return [
        link_set.name,
        f"{len(link_set.links):,}",
        *shares,
        f"{outcomes.confident_link_count / len(outcomes.top):.0%}",
    ]


def generate_report(experiment: Experiment) -> Iterator[str]:
    yield (
        "A tenth of the tagged links have their tags held out. "
        f"A confident suggestion has a confidence of {HIGH_CONFIDENCE} or more.\n"
    )
    headings = [
        "collection",
        "links",
        "top-1 accuracy",
        "without the model",
        "ridge top-1 accuracy",
        "precision of confident suggestions",
        "links with a confident suggestion",
    ]
    rows = (
        _build_row(experiment, variant)
        for link_set in iter_link_sets(experiment)
        for variant in link_set.list_note_variants()
    )
    yield from format_table(headings, rows)
