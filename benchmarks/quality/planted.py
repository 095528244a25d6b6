"""Bursts injected among shuffled dates, and how many each method misses at the same number of false alarms."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

import isid_tui
from benchmarks.quality import detectors
from benchmarks.quality.data import DataSet, Experiment, format_table, replace_column, shuffle_dates
from benchmarks.quality.detectors import Detections
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric.calendar import UNIX_DAY
from isid_tui.model.settings import Subjects, Unit

SIZES = (3, 5, 8, 13, 21)
BURSTS_PER_SIZE = 24
# Ranges of the number of posts that have a burst's word before the injection.
BACKGROUND_COUNT_RANGES = ((0, 0), (3, 15), (30, 300))
DAYS = (2, 7, 21)
FALSE_ALARMS = 5
ISID = "isid"
PUBLISHED_SETTINGS = frozendict({"paper": "month, ε = 1", "Kleinberg": "week, s = 2"})


@dataclass(frozen=True)
class InjectedBurst:
    word: str
    size: int
    first: int
    last: int


def inject_bursts(posts: pa.Table, words: TagIndex, seed: int) -> tuple[pa.Table, list[InjectedBurst]]:
    """Adds each burst's word to the titles of some posts of its days. `words` indexes the original posts."""
    random = np.random.default_rng(seed)
    day = posts["time"].cast(pa.date32()).cast(pa.int32()).to_numpy() + UNIX_DAY
    titles = posts["title"].to_pylist()
    unused = [
        iter(random.permutation(_find_words_by_count(words, *count_range))) for count_range in BACKGROUND_COUNT_RANGES
    ]
    bursts = []
    for number, size in enumerate(np.repeat(SIZES, BURSTS_PER_SIZE).tolist()):
        word = next(unused[number % len(BACKGROUND_COUNT_RANGES)])
        first = int(random.choice(day))
        last = first + DAYS[number // len(BACKGROUND_COUNT_RANGES) % len(DAYS)] - 1
        # Widen the interval until the burst is at most a third of its posts.
        while len(inside := np.flatnonzero((day >= first) & (day <= last))) < 3 * size:
            first -= 1
            last += 1
        for post in random.choice(inside, size, replace=False):
            titles[post] = f"{word}: {titles[post]}"
        bursts.append(InjectedBurst(word, size, first, last))
    return replace_column(posts, "title", titles), bursts


def _find_words_by_count(words: TagIndex, min_count: int, max_count: int) -> list[str]:
    if not max_count:
        return [f"planted{number}x" for number in range(len(SIZES) * BURSTS_PER_SIZE)]
    return words.get_names(np.flatnonzero((words.counts >= min_count) & (words.counts <= max_count)))


def count_misses(detections: Detections, bursts: list[InjectedBurst], words: TagIndex) -> Counter[int]:
    """Counts missed bursts by size, at the lowest threshold that allows at most FALSE_ALARMS false alarms."""
    is_false = np.ones(len(detections.word), bool)
    scores = []
    for burst in bursts:
        is_match = (
            (detections.word == words.find_tag(burst.word))
            & (detections.first <= burst.last)
            & (detections.last >= burst.first)
        )
        is_false &= ~is_match
        scores.append(detections.score[is_match].max(initial=-np.inf))
    false_scores = np.sort(detections.score[is_false])[::-1]
    threshold = false_scores[FALSE_ALARMS] if len(false_scores) > FALSE_ALARMS else -np.inf
    return Counter(burst.size for burst, score in zip(bursts, scores, strict=True) if score <= threshold)


def run_detectors(collection: isid_tui.Collection) -> Iterator[tuple[str, str, Detections]]:
    """Each method under each of its settings."""
    view = collection.snapshot.view
    words = collection.snapshot.tag_view.with_subjects(Subjects.WORDS).get_index()
    yield ISID, "default", detectors.detect_with_isid(words)
    for by in (Unit.WEEK, Unit.MONTH):
        for epsilon in (0.2, 1, 5, 100):
            yield "paper", f"{by}, ε = {epsilon}", detectors.detect_with_gaussian_score(view, by, epsilon)
    for by in (Unit.DAY, Unit.WEEK):
        for scaling in (2, 8, 32, 128):
            yield "Kleinberg", f"{by}, s = {scaling}", detectors.detect_with_kleinberg(words, by, scaling)


def _build_rows(experiment: Experiment, data: DataSet) -> Iterator[list[object]]:
    original_words = data.open().snapshot.tag_view.with_subjects(Subjects.WORDS).get_index()
    misses: dict[str, dict[str, Counter[int]]] = defaultdict(lambda: defaultdict(Counter))
    for seed in experiment.seeds:
        posts, bursts = inject_bursts(shuffle_dates(data.posts, seed), original_words, seed)
        collection = experiment.open(posts)
        words = collection.snapshot.tag_view.with_subjects(Subjects.WORDS).get_index()
        for method, setting, detections in run_detectors(collection):
            misses[method][setting] += count_misses(detections, bursts, words)

    bursts_per_size = BURSTS_PER_SIZE * len(experiment.seeds)
    for method, by_setting in misses.items():
        best = min(by_setting, key=lambda setting: by_setting[setting].total())
        for setting in dict.fromkeys([PUBLISHED_SETTINGS.get(method, best), best]):
            counts = by_setting[setting]
            shares = [f"{counts[size] / bursts_per_size:.0%}" for size in SIZES]
            yield [data.name, method, setting, *shares, f"{counts.total() / bursts_per_size / len(SIZES):.0%}"]


def generate_report(experiment: Experiment) -> Iterator[str]:
    yield f"Miss rate by burst size in posts, at {FALSE_ALARMS} false positives per collection."
    yield "Each baseline is shown with its published setting, and with the best setting on the test data.\n"
    rows = (row for data in experiment.data_sets for row in _build_rows(experiment, data))
    yield from format_table(["collection", "method", "setting", *map(str, SIZES), "all"], rows)
