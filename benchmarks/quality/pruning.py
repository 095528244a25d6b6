"""Coverage of a pruned vocabulary, and holdout accuracy of the replacement tags against a ridge regression."""

import csv
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from unittest import mock

import numpy as np

import isid_tui
from benchmarks.quality.data import Experiment, format_table
from benchmarks.quality.link_sets import LinkSet, iter_link_sets, open_links
from benchmarks.quality.search import hash_url
from isid_tui.api.pruning.plan import PruningPlan
from isid_tui.engine.embeddings.encoder import find_encoder
from isid_tui.model.pruning import MIN_LIKELY_CONFIDENCE
from isid_tui.model.rows import LinkRow
from isid_tui.runtime.model_files import MODEL_VARIABLE

_MAX_TAGS = 150
_MAX_LINKS = 10_000


@dataclass(frozen=True)
class Holdout:
    """`collection` is a copy in which the links of `hidden_tags`, by URL, have only the tags that are removed."""

    collection: isid_tui.Collection
    vocabulary: list[str]
    hidden_tags: dict[str, set[str]]
    # For each link: its text with its removed tags, and its retained tags unless they are hidden.
    examples: list[tuple[LinkRow, str, set[str]]]

    def plan_pruning(self) -> PruningPlan:
        tags = set(self.collection.tags().column("tag"))
        keep = [tag for tag in self.vocabulary if tag in tags]
        # The copy can have workflow tags of its own, which are retained too.
        max_tags = len(keep) + len(set(self.collection.list_housekeeping_tags().column("tag")) - set(keep))
        return self.collection.curate.plan_pruning(max_tags, keep=keep)


def use_model(is_used: bool) -> mock._patch_dict:
    return mock.patch.dict(os.environ, {} if is_used else {MODEL_VARIABLE: "none/none"})


def plan_vocabulary(collection: isid_tui.Collection) -> PruningPlan:
    """A collection with few tags retains a third of them."""
    return collection.curate.plan_pruning(min(_MAX_TAGS, len(collection.tags()) // 3))


def build_holdout(experiment: Experiment, links: list[LinkRow], plan: PruningPlan, seed: int) -> Holdout:
    """Hides the retained tags, and those merged into them, on a fifth of the links that also have a removed tag."""
    targets = {row["tag"]: row["into"] or row["tag"] for row in plan if row["action"] != "remove"}
    workflow_tags = {row["tag"] for row in plan if row["reason"] == "workflow tag"}
    generator = random.Random(seed)
    copies = []
    hidden_tags = {}
    examples = []
    for link in links:
        retained = {targets[tag] for tag in link["tags"] if tag in targets} - workflow_tags
        removed = [tag for tag in link["tags"] if tag not in targets]
        is_hidden = bool(retained and removed) and generator.random() < 0.2
        if is_hidden:
            hidden_tags[link["url"]] = retained
        copies.append(link | {"tags": removed} if is_hidden else link)
        examples.append((link, " ".join([link["title"], link["notes"], *removed]), set() if is_hidden else retained))
    return Holdout(
        open_links(experiment, copies, exact_urls=True), sorted(set(targets.values())), hidden_tags, examples
    )


def _evaluate_ridge(holdout: Holdout) -> list[bool]:
    """The baseline: ridge regression on the embedding of each link's title, note and removed tags."""
    if (encoder := find_encoder()) is None:
        return []
    vectors = encoder.encode_supported_texts([text for _, text, _ in holdout.examples])
    labels = np.array([[tag in tags for tag in holdout.vocabulary] for _, _, tags in holdout.examples], np.float32)
    training = vectors[labels.any(axis=1)]
    weights = np.linalg.solve(training.T @ training + np.eye(encoder.dimension), vectors.T @ labels)
    return [
        holdout.vocabulary[column] in holdout.hidden_tags[link["url"]]
        for (link, _, _), column in zip(holdout.examples, (vectors @ weights).argmax(axis=1), strict=True)
        if link["url"] in holdout.hidden_tags
    ]


def _evaluate_replacements(holdout: Holdout) -> list[bool]:
    """A link that gets no tag counts as an error."""
    tags = {row["url"]: row["tags"] for row in holdout.plan_pruning().list_link_changes()}
    return [not hidden.isdisjoint(tags.get(url, [])[-1:]) for url, hidden in holdout.hidden_tags.items()]


def _build_row(experiment: Experiment, link_set: LinkSet) -> list[str]:
    links = link_set.links[:_MAX_LINKS]
    collection = open_links(experiment, links, exact_urls=True)
    links = list(collection.links())
    plan = plan_vocabulary(collection)
    holdouts = [build_holdout(experiment, links, plan, seed) for seed in experiment.seeds]
    top_tags = set(collection.tags()[: plan.summary.tags_after].column("tag"))
    coverages = [mean(not top_tags.isdisjoint(link["tags"]) for link in links)]
    outcomes = [[outcome for holdout in holdouts for outcome in _evaluate_ridge(holdout)]]
    for is_used in (True, False):
        with use_model(is_used):
            summary = plan_vocabulary(collection).summary
            coverages.append(summary.tagged_after / summary.tagged_before)
            outcomes.append([outcome for holdout in holdouts for outcome in _evaluate_replacements(holdout)])
    return [
        link_set.name,
        f"{plan.summary.tags_before:,} to {plan.summary.tags_after:,}",
        *(f"{coverage:.1%}" for coverage in coverages),
        *(f"{mean(results):.1%}" if results else "" for results in outcomes),
    ]


def _iter_label_rows(collection: isid_tui.Collection) -> Iterator[list[str]]:
    """Scores the replacement tags of the link blog's `collection` against the model-labelled acceptable tags."""
    with Path(__file__).with_name("replacement_labels.tsv").open() as file:
        labels = {row["url_hash"]: row for row in csv.DictReader(file, delimiter="\t")}
    for is_used in (True, False):
        with use_model(is_used):
            changes = plan_vocabulary(collection).list_link_changes()
        for part in ("tuning", "held-out"):
            outcomes: dict[bool, list[bool]] = {True: [], False: []}
            for row in changes:
                label = labels.get(hash_url(row["url"]))
                if label and label["part"] == part and row["confidence"] is not None:
                    is_acceptable = row["tags"][-1] in label["acceptable_tags"].split()
                    outcomes[row["confidence"] >= MIN_LIKELY_CONFIDENCE].append(is_acceptable)
            groups = (outcomes[True] + outcomes[False], outcomes[True], outcomes[False])
            yield [part, "yes" if is_used else "no", *(f"{sum(group)} of {len(group)}" for group in groups)]


def generate_report(experiment: Experiment) -> Iterator[str]:
    if find_encoder() is None:
        yield "The embedding model is absent, so no column uses it. Run isid model download.\n"
    headings = [
        *("collection", "tags"),
        *("tagged: most frequent tags", "tagged: isid", "tagged: no model"),
        *("accuracy: ridge", "accuracy: isid", "accuracy: no model"),
    ]
    yield from format_table(headings, (_build_row(experiment, link_set) for link_set in iter_link_sets(experiment)))
    if link_blog := experiment.find_data_set("link-blog"):
        yield ""
        headings = ["labels", "model", "acceptable replacements", "likely", "uncertain"]
        yield from format_table(headings, _iter_label_rows(link_blog.open()))
