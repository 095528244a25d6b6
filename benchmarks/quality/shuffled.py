"""Significant trends and stories on the true dates, and false positives on shuffled dates."""

from collections.abc import Iterator
from statistics import mean

import isid_tui
from benchmarks.quality.data import DataSet, Experiment, format_table, shuffle_dates

KINDS = ("tags", "topics", "words")


def count_significant_rows(collection: isid_tui.Collection, of: str) -> tuple[int, float]:
    """The number of significant rows in all months, and the share of months that have any."""
    table = collection.trends(of=of, measure="surprise")
    periods = table.column("period")
    significant = [
        period for period, is_significant in zip(periods, table.column("real"), strict=True) if is_significant
    ]
    return len(significant), len(set(significant)) / max(1, len(set(periods)))


def _build_row(experiment: Experiment, data: DataSet) -> list[str]:
    collection = data.open()
    copies = [experiment.open(shuffle_dates(data.posts, seed)) for seed in experiment.seeds]
    cells = [data.name]
    for of in KINDS:
        shares = [count_significant_rows(copy, of)[1] for copy in copies]
        cells.append(f"{count_significant_rows(collection, of)[0]}; {mean(shares):.1%} ({max(shares):.1%})")
    return [*cells, f"{len(collection.stories())}; {mean(len(copy.stories()) for copy in copies):.1f}"]


def generate_report(experiment: Experiment) -> Iterator[str]:
    yield "Trends: significant rows on true dates; share of months with any on shuffled dates (worst seed)."
    yield "Stories: count on true dates; mean count on shuffled dates.\n"
    yield from format_table(
        ["collection", *KINDS, "stories"], (_build_row(experiment, data) for data in experiment.data_sets)
    )
