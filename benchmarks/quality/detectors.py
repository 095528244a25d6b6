"""Three burst detectors that return scored detections. All use isid's word index."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import calendar
from isid_tui.engine.numeric.arrays import expand_row_indices
from isid_tui.engine.stories.events import find_events
from isid_tui.engine.stories.occurrences import PostOrder, build_occurrences
from isid_tui.engine.trends.activity import TrendKind
from isid_tui.engine.trends.measures import MEASURES
from isid_tui.engine.trends.scoring import ScoredTrends, score_period
from isid_tui.engine.trends.significance import PSEUDOCOUNTS
from isid_tui.engine.view import View
from isid_tui.model.settings import Count, TrendOf, Unit

# Far below what isid would show, so that any rate of false alarms can be chosen afterwards.
_MIN_SCORE = -2.0
_MIN_OCCURRENCES = 3


@dataclass(frozen=True)
class Detections:
    """Parallel arrays: each detection's word index, first day, last day and score."""

    word: np.ndarray
    first: np.ndarray
    last: np.ndarray
    score: np.ndarray


def detect_with_isid(words: TagIndex) -> Detections:
    events = find_events(
        build_occurrences(words, PostOrder.from_index(words, words.span), PSEUDOCOUNTS[TrendOf.WORDS]), _MIN_SCORE
    )
    return Detections(events.item, events.first_day, events.last_day, events.score)


def detect_with_gaussian_score(view: View, by: Unit, epsilon: float) -> Detections:
    """Wetzker et al.'s Gaussian score, of posts."""
    kind = TrendKind(TrendOf.WORDS, Count.BOOKMARKS, by)
    activity = view.get_activity(kind)
    periods = [period for period in activity.periods.tolist() if activity.has_scores(period)]
    rows = ScoredTrends.concatenate(
        [score_period(activity, kind, period, MEASURES["gaussian"], epsilon, False) for period in periods]
    )
    first_days = np.array([calendar.get_first_day(by, period) for period in range(max(periods) + 2)])
    return Detections(rows.item, first_days[rows.period], first_days[rows.period + 1] - 1, rows.score)


def detect_with_kleinberg(words: TagIndex, by: Unit, scaling: float) -> Detections:
    """The automaton of two states for batches, with γ = 1, from "Bursty and Hierarchical Structure in Streams" (2002).

    A burst's score is its weight: what the second state saves over the first.
    """
    period_of_day = calendar.get_period_by_day(by)
    periods, batch = np.unique(period_of_day[words.posts.day], return_inverse=True)
    sizes = np.bincount(batch)
    items = np.flatnonzero(words.counts >= _MIN_OCCURRENCES)
    occurrences = words.postings.by_tag.take(items)
    counts = np.zeros((len(periods), len(items)), np.float32)
    np.add.at(counts, (batch[occurrences.values], expand_row_indices(occurrences.sizes)), 1)

    low = occurrences.sizes / sizes.sum()
    high = np.minimum(scaling * low, 0.99)
    cost_savings = counts * np.log(high / low) + (sizes[:, None] - counts) * np.log((1 - high) / (1 - low))
    is_bursting = _decode_states(cost_savings, entry_cost=np.log(len(periods)))

    edges = np.diff(is_bursting.T.astype(np.int8), axis=1, prepend=0, append=0)
    item, start = np.nonzero(edges == 1)
    _, stop = np.nonzero(edges == -1)
    sums = np.vstack([np.zeros(len(items)), np.cumsum(cost_savings, axis=0)])
    first_days = np.array([calendar.get_first_day(by, period) for period in periods[start].tolist()], int)
    last_days = np.array([calendar.get_last_day(by, period) for period in periods[stop - 1].tolist()], int)
    return Detections(items[item], first_days, last_days, sums[stop, item] - sums[start, item])


def _decode_states(cost_savings: np.ndarray, entry_cost: float) -> np.ndarray:
    """The Viterbi algorithm, on the margin of the best path that ends in a burst over the best that does not.

    `cost_savings` has shape (batches, words). The result has the same shape, and is True in a burst.
    """
    margins = np.zeros_like(cost_savings)
    margin = np.full(cost_savings.shape[1], -entry_cost)
    for batch, gain in enumerate(cost_savings):
        margin = margins[batch] = np.maximum(margin, -entry_cost) - np.maximum(margin, 0) + gain
    states = np.zeros(cost_savings.shape, bool)
    next_states = np.zeros(cost_savings.shape[1], bool)
    for batch in reversed(range(len(cost_savings))):
        next_states = states[batch] = margins[batch] > np.where(next_states, -entry_cost, 0)
    return states
