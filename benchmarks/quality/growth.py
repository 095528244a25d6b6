"""Growth on shuffled dates, and the recall of planted drifts beside the Mann-Kendall test on shares."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa
from scipy import stats

import isid_tui
from benchmarks.quality.data import DataSet, Experiment, format_table, replace_column, shuffle_dates
from isid_tui.engine.growth import estimation
from isid_tui.engine.growth.counting import SeriesCounter
from isid_tui.engine.growth.time_axis import DAYS_PER_YEAR, TimeAxis
from isid_tui.engine.numeric.arrays import Ragged

KINDS = ("tags", "topics", "words")
SHUFFLES_PER_SEED = 4
POST_COUNTS = (25, 100, 400)
# The share's growth per year. Half of the tags decline at the inverse rate. Those with 0 are the null series.
ANNUAL_CHANGES = (0, 0.15, 0.3, 0.6)
TAGS_PER_SIZE = 8
NULL_TAGS_PER_SIZE = 40
FALSE_ALARM_RATE = 0.01


@dataclass(frozen=True)
class PlantedTag:
    name: str
    post_count: int
    annual_change: float
    direction: int


@dataclass(frozen=True)
class Outcome:
    """`is_listed` is isid's own decision. A p-value is 1 if a drift's fitted direction is wrong."""

    tag: PlantedTag
    is_listed: bool
    isid_p_value: float
    mann_kendall_p_value: float


def plant_drifts(posts: pa.Table, seed: int) -> tuple[pa.Table, list[PlantedTag]]:
    """Adds synthetic tags to tagged posts, with a probability that is exponential in time."""
    random = np.random.default_rng(seed)
    tags = posts["tags"].to_pylist()
    years = posts["time"].cast(pa.date32()).cast(pa.int32()).to_numpy() / DAYS_PER_YEAR
    is_tagged = np.array(list(map(bool, tags)))
    planted = []
    for post_count, annual_change in product(POST_COUNTS, ANNUAL_CHANGES):
        for number in range(TAGS_PER_SIZE if annual_change else NULL_TAGS_PER_SIZE):
            tag = PlantedTag(f"planted{len(planted)}x", post_count, annual_change, (-1) ** number)
            weights = is_tagged * (1 + annual_change) ** (tag.direction * (years - years.mean()))
            for index in random.choice(len(tags), post_count, replace=False, p=weights / weights.sum()):
                tags[index].append(tag.name)
            planted.append(tag)
    return replace_column(posts, "tags", tags), planted


def evaluate_planted_tags(collection: isid_tui.Collection, planted: list[PlantedTag]) -> Iterator[Outcome]:
    listed = {
        (name, direction)
        for direction in (1, -1)
        for name in collection.estimate_growth(falling=direction < 0).column("tag")
    }
    index = collection.snapshot.view.get_index()
    axis = TimeAxis.from_daily_counts(index.tagged_by_day, index.span)
    sets = Ragged.from_rows([np.array([index.find_tag(tag.name)]) for tag in planted])
    counts = SeriesCounter(index, axis).count_posts(sets)
    p_values = estimation.combine_p_values(*estimation.compute_p_values(counts, axis))
    for tag, series, p_value in zip(planted, counts, p_values, strict=True):
        kendall = stats.kendalltau(axis.years, series / axis.exposure)
        drift = series @ axis.years / series.sum() - axis.exposure @ axis.years / axis.exposure.sum()
        directions = [tag.direction] if tag.annual_change else [1, -1]
        yield Outcome(
            tag,
            any((tag.name, direction) in listed for direction in directions),
            p_value if np.sign(drift) in directions else 1,
            kendall.pvalue if np.sign(kendall.statistic) in directions else 1,
        )


def _iter_recall_rows(experiment: Experiment, data: DataSet) -> Iterator[list[str]]:
    outcomes = defaultdict(list)
    for seed in experiment.seeds:
        posts, planted = plant_drifts(shuffle_dates(data.posts, seed), seed)
        for outcome in evaluate_planted_tags(experiment.open(posts), planted):
            outcomes[outcome.tag.annual_change].append(outcome)
    nulls = outcomes.pop(0)
    yield _format_recall_row(f"{data.name}: as listed", nulls, outcomes, lambda outcome: outcome.is_listed)
    for name, field in (("isid's test", "isid_p_value"), ("Mann-Kendall", "mann_kendall_p_value")):
        threshold = sorted(getattr(outcome, field) for outcome in nulls)[round(FALSE_ALARM_RATE * len(nulls))]
        yield _format_recall_row(
            name, nulls, outcomes, lambda outcome, field=field, limit=threshold: getattr(outcome, field) < limit
        )


def _format_recall_row(
    name: str, nulls: list[Outcome], outcomes: dict[float, list[Outcome]], is_detected: Callable[[Outcome], bool]
) -> list[str]:
    def format_recall(annual_change: float, post_count: int) -> str:
        drifts = [outcome for outcome in outcomes[annual_change] if outcome.tag.post_count == post_count]
        return f"{100 * np.mean(list(map(is_detected, drifts))):.0f}"

    cells = [", ".join(format_recall(annual_change, count) for count in POST_COUNTS) for annual_change in outcomes]
    overall = np.mean([is_detected(outcome) for drifts in outcomes.values() for outcome in drifts])
    return [name, f"{np.mean(list(map(is_detected, nulls))):.1%}", *cells, f"{overall:.0%}"]


def _count_listed_rows(collection: isid_tui.Collection, of: str) -> int:
    return sum(len(collection.estimate_growth(of, falling)) for falling in (False, True))


def _build_shuffled_row(experiment: Experiment, data: DataSet) -> list[str]:
    false_run_counts = dict.fromkeys(KINDS, 0)
    seeds = [SHUFFLES_PER_SEED * seed + offset for seed in experiment.seeds for offset in range(SHUFFLES_PER_SEED)]
    for seed in seeds:
        copy = experiment.open(shuffle_dates(data.posts, seed))
        for of in KINDS:
            false_run_counts[of] += bool(_count_listed_rows(copy, of))
    collection = data.open()
    return [
        data.name,
        *(f"{_count_listed_rows(collection, of)}; {false_run_counts[of]} of {len(seeds)}" for of in KINDS),
    ]


def generate_report(experiment: Experiment) -> Iterator[str]:
    yield "Rows listed on true dates; runs with any row on shuffled dates.\n"
    yield from format_table(
        ["collection", *KINDS], (_build_shuffled_row(experiment, data) for data in experiment.data_sets)
    )
    yield f"\nPercent of planted drifts found, among tags of {', '.join(map(str, POST_COUNTS))} posts.\n"
    yield from format_table(
        ["method", "false alarms", *(f"{change:.0%} a year" for change in ANNUAL_CHANGES if change), "all"],
        (row for data in experiment.data_sets for row in _iter_recall_rows(experiment, data)),
    )
