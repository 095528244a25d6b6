"""Collects the bursts of tags and of words with their posts, and drops redundant or uncorroborated ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.negative_binomial import NegativeBinomial
from isid_tui.engine.stories.bursts import Bursts
from isid_tui.engine.stories.events import find_events
from isid_tui.engine.stories.occurrences import PostOrder, build_occurrences
from isid_tui.engine.stories.phases import find_phases
from isid_tui.engine.text.tag_normalization import make_loose_key
from isid_tui.engine.trends.significance import PSEUDOCOUNTS
from isid_tui.model.settings import StoryKind, Subjects, TrendOf
from isid_tui.runtime.progress import checkpoint

# −log10(0.5): under the null hypothesis, fewer than half of all collections would have a burst with this score.
MIN_BURST_SCORE = 0.3
# An event is compared with this many days on either side of it, and a phase with all other days.
_CONTEXT_DAYS = 180
# A burst has an onset or an end if its rate is this multiple of the adjacent interval's, with a p-value below this.
_BOUNDARY_RATE_RATIO = 3
_BOUNDARY_P_VALUE = 0.003
# A word corroborates a tag if it is on this fraction of the burst's posts, at this multiple of its rate elsewhere.
_CORROBORATION_FRACTION = 0.25
_CORROBORATION_RATE_RATIO = 2.5
# Titles can corroborate tags if this fraction of the tag occurrences are of tags that are also words.
_MIN_TAG_WORD_OVERLAP = 0.3
_COMPARED_TAGS = 200


@dataclass(frozen=True, eq=False)
class BurstCandidate:
    """One burst. `has_onset` and `has_ended` are true if the rate was significantly lower before and after it."""

    kind: StoryKind
    subjects: Subjects
    item: int
    name: str
    first_day: int
    last_day: int
    occurrence_count: int
    expected_count: float
    score: float
    has_onset: bool
    has_ended: bool
    posts: Array
    # The earliest of `posts`.
    first_post: int

    @property
    def key(self) -> str:
        """A normalized name, which is equal for a tag and a word with the same text."""
        return make_loose_key(self.name)

    def overlaps(self, other: BurstCandidate) -> bool:
        return self.first_day <= other.last_day and other.first_day <= self.last_day

    def compute_time_overlap(self, other: BurstCandidate) -> float:
        """Returns the intersection over union of the two intervals, which is negative if they are disjoint."""
        intersection_days = min(self.last_day, other.last_day) - max(self.first_day, other.first_day)
        return intersection_days / max(1, max(self.last_day, other.last_day) - min(self.first_day, other.first_day))


class _IntervalCounts(NamedTuple):
    """The occurrences in an interval: of one item, and of all items (`elapsed`, in clock ticks)."""

    occurrence_count: int
    elapsed: int


class _CandidateFinder:
    """Finds the bursts in one index, of tags or of words."""

    def __init__(self, index: TagIndex, post_order: PostOrder) -> None:
        self.index = index
        self.occurrences = build_occurrences(index, post_order, PSEUDOCOUNTS[TrendOf(index.scope.subjects)])

    def collect_candidates(self) -> list[BurstCandidate]:
        phases = self._build_candidates(StoryKind.PHASE, find_phases(self.occurrences, MIN_BURST_SCORE))
        events = self._build_candidates(StoryKind.EVENT, find_events(self.occurrences, MIN_BURST_SCORE))
        candidates_by_item: dict[int, list[BurstCandidate]] = {}
        for candidate in (*phases, *events):
            candidates_by_item.setdefault(candidate.item, []).append(candidate)
        return [
            candidate
            for item_candidates in candidates_by_item.values()
            for candidate in _drop_redundant_bursts(item_candidates)
        ]

    def count_occurrences(self, item: int, first: int, last: int) -> _IntervalCounts:
        days = self.occurrences.post_order.day[self.occurrences.by_item[item]]
        start, stop = np.searchsorted(days, [first, last + 1])
        clock_start, clock_end = self.occurrences.count_before(np.array([first, last + 1]))
        return _IntervalCounts(int(stop - start), int(clock_end - clock_start))

    def _build_candidates(self, kind: StoryKind, bursts: Bursts) -> list[BurstCandidate]:
        return [self._build_candidate(kind, bursts, burst_index) for burst_index in range(len(bursts))]

    def _build_candidate(self, kind: StoryKind, bursts: Bursts, burst_index: int) -> BurstCandidate:
        checkpoint()
        item, first, last = (int(column[burst_index]) for column in (bursts.item, bursts.first_day, bursts.last_day))
        post_order = self.occurrences.post_order
        context_days = _CONTEXT_DAYS if kind is StoryKind.EVENT else post_order.span.last - post_order.span.first
        inside = self.count_occurrences(item, first, last)
        posts = self.index.postings.by_tag[item]
        days = self.index.posts.day[posts]
        posts = posts[(days >= first) & (days <= last)]
        [name] = self.index.get_names(np.array([item]))
        return BurstCandidate(
            kind=kind,
            subjects=self.index.scope.subjects,
            item=item,
            name=name,
            first_day=first,
            last_day=last,
            occurrence_count=inside.occurrence_count,
            expected_count=float(bursts.expected_count[burst_index]),
            score=float(bursts.score[burst_index]),
            has_onset=_is_significantly_higher(
                inside, adjacent=self.count_occurrences(item, first - context_days, first - 1)
            ),
            has_ended=_is_significantly_higher(
                inside, adjacent=self.count_occurrences(item, last + 1, last + context_days)
            ),
            posts=posts,
            first_post=int(posts[post_order.rank_by_post[posts].argmin()]),
        )


def _drop_redundant_bursts(item_candidates: list[BurstCandidate]) -> list[BurstCandidate]:
    """Drops one item's phases that consist mostly of its events, and events that only start a phase."""
    events = [candidate for candidate in item_candidates if candidate.kind is StoryKind.EVENT]
    phases = []
    for phase in item_candidates:
        in_events = sum(event.occurrence_count for event in events if event.has_ended and event.overlaps(phase))
        if phase.kind is StoryKind.PHASE and 2 * in_events < phase.occurrence_count:
            phases.append(phase)
    return [*phases, *(event for event in events if event.has_ended or not any(map(event.overlaps, phases)))]


def _is_significantly_higher(inside: _IntervalCounts, adjacent: _IntervalCounts) -> bool:
    if not adjacent.elapsed:
        return False
    prior_count = np.array([adjacent.occurrence_count + 1.0])
    distribution = NegativeBinomial(prior_count * inside.elapsed / adjacent.elapsed, prior_count)
    # The interval was chosen to start at the first occurrence, so that one is not counted.
    count = np.array([inside.occurrence_count - 1.0])
    return bool(
        count >= _BOUNDARY_RATE_RATIO * distribution.mean
        and distribution.log_upper_tail(count) < np.log(_BOUNDARY_P_VALUE)
    )


def find_candidates(tags: TagIndex, words: TagIndex, post_order: PostOrder) -> list[BurstCandidate]:
    """Returns the bursts of `tags` and `words` in descending order of score."""
    word_finder = _CandidateFinder(words, post_order)
    tag_candidates = _CandidateFinder(tags, post_order).collect_candidates()
    if _has_tag_word_overlap(tags, words):
        # A tag burst without both an onset and an end may be only a change in tagging habits.
        tag_candidates = [
            tag_candidate
            for tag_candidate in tag_candidates
            if (tag_candidate.has_onset and tag_candidate.has_ended) or _is_corroborated(tag_candidate, word_finder)
        ]
    return sorted([*word_finder.collect_candidates(), *tag_candidates], key=lambda candidate: -candidate.score)


def _has_tag_word_overlap(tags: TagIndex, words: TagIndex) -> bool:
    most_frequent = np.flatnonzero(tags.counts[:_COMPARED_TAGS])
    is_word = np.array([words.find_tag(name) is not None for name in tags.get_names(most_frequent)], bool)
    return bool(tags.counts[most_frequent[is_word]].sum() > _MIN_TAG_WORD_OVERLAP * tags.counts[most_frequent].sum())


def _is_corroborated(tag: BurstCandidate, word_finder: _CandidateFinder) -> bool:
    words, shared_counts = arrays.count_unique(word_finder.index.postings.by_post.take(tag.posts).values)
    for word in words[shared_counts >= max(2, _CORROBORATION_FRACTION * len(tag.posts))].tolist():
        occurrence_count, elapsed = word_finder.count_occurrences(word, tag.first_day, tag.last_day)
        other_count = len(word_finder.occurrences.by_item[word]) - occurrence_count
        other_elapsed = word_finder.occurrences.total - elapsed
        if occurrence_count * other_elapsed >= _CORROBORATION_RATE_RATIO * (other_count + 1) * elapsed:
            return True
    return False
