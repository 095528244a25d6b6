"""Derives a story's leading term, dates, posts and state from its bursts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isid_tui.engine.growth.seasons import NO_SEASON, find_seasons
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays, calendar
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.engine.stories.candidates import BurstCandidate
from isid_tui.engine.text.tag_normalization import make_loose_key
from isid_tui.engine.view import View
from isid_tui.model.settings import StoryKind, StoryState, Subjects, Unit

# A burst whose expected count exceeds this fraction of its observed count adds too many unrelated posts to a story.
_MAX_EXPECTED_FRACTION = 0.25
# Above this fraction, a burst's first post may be unrelated, so the burst does not set the story's dates.
_MAX_EXPECTED_FRACTION_FOR_DATES = 0.04
# A phrase replaces a word if it is on this fraction of the word's posts.
_MIN_PHRASE_FRACTION = 0.8
# A story with no observed end is ongoing if it has a post within this many days of the collection's last.
_ONGOING_DAYS = frozendict({StoryKind.EVENT: 28, StoryKind.PHASE: 240})
# An ongoing story is rising if it began at most this many days ago.
_RISING_DAYS = 450
# Outside its busiest year, an annual event has this many posts, and this fraction, within a month of its season.
_MIN_RECURRING_POST_COUNT = 4
_MIN_RECURRING_FRACTION = 0.7


class Term(NamedTuple):
    """A tag or a word, by its id in the index of `subjects` with expanded phrases."""

    subjects: Subjects
    item: int

    def get_index(self, view: View) -> TagIndex:
        return view.with_expanded_subjects(self.subjects).get_index()

    def get_name(self, view: View) -> str:
        return self.get_index(view).get_names(np.array([self.item]))[0]

    def get_posts(self, view: View) -> Array:
        return self.get_index(view).postings.by_tag[self.item]


@dataclass(frozen=True, eq=False)
class StoryRecord:
    """One story. Both days are inclusive. `expected_count` and `q_value` are those of its leading burst."""

    terms: list[Term]
    kind: StoryKind
    state: StoryState
    first_day: int
    last_day: int
    posts: Array
    expected_count: float
    q_value: float = math.nan
    # NaN unless the story is a long-term change instead of a burst.
    annual_change: float = math.nan


def collect_term_posts(view: View, terms: list[Term]) -> Array:
    """Returns the sorted posts that have any of `terms`, at any date."""
    posts, _ = arrays.count_unique(np.concatenate([term.get_posts(view) for term in terms]))
    return posts


def build_story_record(
    view: View, clusters: list[list[BurstCandidate]], span: DaySpan, excluded_tags: set[int]
) -> StoryRecord:
    """Builds one story, without its q-value, from synonymous `clusters` of bursts in descending order of score."""
    members = [member for bursts in clusters for member in _select_bursts(bursts, _MAX_EXPECTED_FRACTION)]
    date_sources = [source for bursts in clusters for source in _select_date_sources(bursts)]
    days = DaySpan(min(source.first_day for source in date_sources), max(source.last_day for source in date_sources))
    leaders = [bursts[0] for bursts in clusters]
    leader = next((leader for leader in leaders if leader.kind is StoryKind.PHASE), leaders[0])
    terms = [Term(member.subjects, member.item) for member in _resolve_phrase_overlaps(members)]
    leading_terms = [terms[0], *_find_same_name_terms(view, terms[0], excluded_tags)]
    terms = list(dict.fromkeys([*terms, *leading_terms]))
    posts = collect_term_posts(view, [*terms, *(Term(member.subjects, member.item) for member in members)])
    post_days = view.get_posts().day[posts]
    is_annual = _is_annual(
        view.get_posts().day[collect_term_posts(view, leading_terms)], terms[0].get_index(view), span
    )
    return StoryRecord(
        terms=terms,
        kind=leader.kind,
        state=StoryState.SEASONAL if is_annual else _classify_state(leader, days, span.last),
        first_day=days.first,
        last_day=days.last,
        posts=posts[(post_days >= days.first) & (post_days <= days.last)],
        expected_count=leader.expected_count,
    )


def _select_bursts(bursts: list[BurstCandidate], max_expected_fraction: float) -> list[BurstCandidate]:
    leader, *others = bursts
    return [
        leader,
        *(other for other in others if other.expected_count <= max_expected_fraction * other.occurrence_count),
    ]


def _select_date_sources(bursts: list[BurstCandidate]) -> list[BurstCandidate]:
    leader = bursts[0]
    if leader.kind is StoryKind.EVENT:
        return _select_bursts(bursts, _MAX_EXPECTED_FRACTION_FOR_DATES)
    # The bursts of a phase have independent dates. Prefer the leader's word to its tag, which is usually created later.
    same_name_terms = [member for member in _select_bursts(bursts, _MAX_EXPECTED_FRACTION) if member.key == leader.key]
    return [next((member for member in same_name_terms if member.subjects is Subjects.WORDS), leader)]


def _find_same_name_terms(view: View, term: Term, excluded_tags: set[int]) -> list[Term]:
    """Returns the tag with the name of the word `term`, or the reverse. It need not have a burst of its own."""
    subjects = Subjects.WORDS if term.subjects is Subjects.TAGS else Subjects.TAGS
    index = view.with_expanded_subjects(subjects).get_index()
    item = index.find_tag(term.get_name(view))
    if item is None or not index.counts[item] or (subjects is Subjects.TAGS and item in excluded_tags):
        return []
    return [Term(subjects, item)]


def _is_annual(post_days: Array, index: TagIndex, span: DaySpan) -> bool:
    """Whether `post_days`, the days of all posts with a story's terms, recur in one season.

    One burst supplies most of a season by itself, so the posts of the other years must be seasonal too.
    """
    [season] = find_seasons(np.zeros(len(post_days), np.int64), post_days, 1, index.tagged_by_day, span)
    if season == NO_SEASON:
        return False
    month = calendar.get_period_by_day(Unit.MONTH)[post_days[post_days <= span.last]]
    years_from_season, offset = np.divmod(month - season + 1, 12)
    is_in_season = offset <= 2
    is_other_year = years_from_season != np.bincount(years_from_season[is_in_season]).argmax()
    other_count = np.count_nonzero(is_in_season & is_other_year)
    return bool(other_count >= max(_MIN_RECURRING_POST_COUNT, _MIN_RECURRING_FRACTION * is_other_year.sum()))


def _classify_state(leader: BurstCandidate, days: DaySpan, last_day: int) -> StoryState:
    if not leader.has_ended and last_day - days.last <= _ONGOING_DAYS[leader.kind]:
        is_recent = leader.has_onset and last_day - days.first <= _RISING_DAYS
        return StoryState.RISING if is_recent else StoryState.ONGOING
    return StoryState.FADED if leader.has_ended and leader.kind is StoryKind.PHASE else StoryState.OVER


def _resolve_phrase_overlaps(members: list[BurstCandidate]) -> list[BurstCandidate]:
    """Replaces words by their phrase if it covers all of them. Otherwise drops the phrase and the covered words."""
    dropped = []
    for phrase in members:
        parts = set(map(make_loose_key, phrase.name.split())) if " " in phrase.name else set()
        words = [word for word in members if word.key in parts and word.subjects is Subjects.WORDS]
        covered_words = [word for word in words if len(phrase.posts) >= _MIN_PHRASE_FRACTION * len(word.posts)]
        dropped += covered_words if covered_words == words else [phrase, *covered_words]
    return [member for member in members if member not in dropped] or members
