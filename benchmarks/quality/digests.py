"""Counts the sections of the digest of every month that has enough links to fill one."""

import statistics
from collections.abc import Iterator

import isid_tui
from benchmarks.quality.data import DataSet, Experiment, format_table

_MIN_LINK_COUNT = 100


def _build_row(data_set: DataSet) -> list[object]:
    collection = data_set.open()
    posts = collection.cluster()
    months = [
        month
        for month in collection.trending("urls").periods
        if posts.counted_in(month).stats()["urls"] >= _MIN_LINK_COUNT
    ]
    section_counts = [len(isid_tui.build_digest(collection, month).sections) for month in months]
    if not months:
        return [data_set.name, 0, "", ""]
    return [data_set.name, len(months), min(section_counts), f"{statistics.median(section_counts):g}"]


def generate_report(experiment: Experiment) -> Iterator[str]:
    headings = ["collection", f"months with {_MIN_LINK_COUNT} links", "fewest sections", "median"]
    yield from format_table(headings, map(_build_row, experiment.data_sets))
