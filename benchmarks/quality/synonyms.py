"""The precision, recall and calibration of duplicate scores on model-labelled tag pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from statistics import mean

import isid_tui
from benchmarks.quality.data import Experiment, format_table
from benchmarks.quality.duplicate_labels import is_held_out, open_labelled_collections, read_labels
from isid_tui.runtime.model_files import find_model_directory

_THRESHOLDS = (0.9, 0.5)
_BIN_EDGES = (0.2, 0.5, 0.7, 0.9, 1.0)
_RECALL_COLLECTION = "link-blog"


@dataclass(frozen=True)
class LabelledPair:
    """`relation` is empty and `score` is 0 for a pair that is not listed. `label` is empty for an unlabelled pair."""

    collection: str
    is_held_out: bool
    label: str
    relation: str
    score: float


def _join_labels(name: str, collection: isid_tui.Collection, semantic: bool) -> Iterator[LabelledPair]:
    rows = collection.curate.duplicates(semantic=semantic)
    predictions = {(row["tag"], row["into"]): (row["relation"], row["score"]) for row in rows}
    labels = read_labels(name)
    for pair in labels | predictions:
        yield LabelledPair(name, is_held_out(pair), labels.get(pair, ""), *predictions.get(pair, ("", 0.0)))


def _format_fraction(outcomes: list[bool]) -> str:
    return f"{mean(outcomes):.1%} ({sum(outcomes)} of {len(outcomes)})" if outcomes else "none"


def _iter_accuracy_rows(pairs: list[LabelledPair]) -> Iterator[list[object]]:
    halves = {"held out": [pair for pair in pairs if pair.is_held_out], "all": pairs}
    for (half, selected), threshold in product(halves.items(), _THRESHOLDS):
        accepted = [pair for pair in selected if pair.relation == "synonym" and pair.score >= threshold]
        synonyms = [pair for pair in selected if pair.label == "synonym" and pair.collection == _RECALL_COLLECTION]
        yield [
            half,
            threshold,
            _format_fraction([pair.label == "synonym" for pair in accepted if pair.label]),
            sum(not pair.label for pair in accepted),
            _format_fraction([pair.relation == "synonym" and pair.score >= threshold for pair in synonyms]),
        ]


def _iter_calibration_rows(pairs: list[LabelledPair]) -> Iterator[list[str]]:
    held_out = [pair for pair in pairs if pair.is_held_out and pair.label]
    for relation, (low, high) in product(("synonym", "narrower"), pairwise(_BIN_EDGES)):
        if selected := [pair for pair in held_out if pair.relation == relation and low <= pair.score < high]:
            mean_score = mean(pair.score for pair in selected)
            outcomes = [pair.label == relation for pair in selected]
            yield [relation, f"{low} to {high}", f"{mean_score:.0%}", _format_fraction(outcomes)]


def generate_report(experiment: Experiment) -> Iterator[str]:
    collections = list(open_labelled_collections(experiment.data_directory, experiment.temporary_directory))
    if not collections:
        yield "The directory has none of the labelled collections."
        return
    for semantic in (True, False) if find_model_directory() else (False,):
        pairs = [pair for name, collection in collections for pair in _join_labels(name, collection, semantic)]
        yield f"{'With' if semantic else 'Without'} the embedding model:\n"
        headings = ["pairs", "minimum score", "true synonyms", "unlabelled", "recall on the link blog"]
        yield from format_table(headings, _iter_accuracy_rows(pairs))
        yield ""
        headings = ["relation", "score", "mean score", "relation holds (held out)"]
        yield from format_table(headings, _iter_calibration_rows(pairs))
        yield ""
