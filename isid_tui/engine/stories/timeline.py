"""Builds and caches the stories of a view."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.stories.occurrences import PROGRESS_LABEL, PostOrder
from isid_tui.engine.trends.significance import FDR_THRESHOLD, compute_q_values
from isid_tui.engine.view import View
from isid_tui.model.settings import StoryKind, StoryState, Subjects
from isid_tui.runtime import files
lazy from isid_tui.engine.stories.candidates import find_candidates
lazy from isid_tui.engine.stories.clustering import cluster_bursts
lazy from isid_tui.engine.stories.records import StoryRecord, Term, build_story_record
lazy from isid_tui.engine.stories.synonyms import merge_synonymous_stories
lazy from isid_tui.engine.stories.titles import select_distinct_links

# Events and phases, of tags and of words.
_SEARCH_COUNT = 4
_MIN_LINK_COUNT = 3
# Titles are compared only in a story with at most this many URLs. A larger one is never a few links repeated.
_MAX_COMPARED_URL_COUNT = 12


@dataclass(frozen=True, eq=False)
class Timeline(CacheEntry):
    """`StoryRecord`s as arrays, with one value per story, in descending order of score."""

    # Its word and tag ids in descending order of score, and a mask, parallel to `items.values`, of the tags.
    items: Ragged
    is_tag: Array
    # Its posts, in order.
    posts: Ragged
    # Indices into StoryKind and StoryState.
    kind: Array
    state: Array
    first: Array
    last: Array
    users: Array
    first_user: Array
    expected_count: Array
    q_value: Array
    annual_change: Array

    @classmethod
    def from_records(cls, records: list[StoryRecord], all_posts: Posts) -> Timeline:
        def to_column(values: list[int]) -> Array:
            return np.array(values, np.int32)

        first_posts = to_column([record.posts[all_posts.time[record.posts].argmin()] for record in records])
        return cls(
            items=Ragged.from_rows([to_column([term.item for term in record.terms]) for record in records]),
            is_tag=np.array([term.subjects is Subjects.TAGS for record in records for term in record.terms], bool),
            posts=Ragged.from_rows([record.posts for record in records]),
            kind=to_column([list(StoryKind).index(record.kind) for record in records]),
            state=to_column([list(StoryState).index(record.state) for record in records]),
            first=to_column([record.first_day for record in records]),
            last=to_column([record.last_day for record in records]),
            users=to_column([len(np.unique(all_posts.user[record.posts])) for record in records]),
            first_user=all_posts.user[first_posts],
            expected_count=np.array([record.expected_count for record in records], float),
            q_value=np.array([record.q_value for record in records], float),
            annual_change=np.array([record.annual_change for record in records], float),
        )

    def get_record(self, story: int) -> StoryRecord:
        is_tag = Ragged(self.items.offsets, self.is_tag)[story]
        return StoryRecord(
            terms=[
                Term(Subjects.TAGS if item_is_tag else Subjects.WORDS, item)
                for item_is_tag, item in zip(is_tag, self.items[story].tolist(), strict=True)
            ],
            kind=list(StoryKind)[self.kind[story]],
            state=list(StoryState)[self.state[story]],
            first_day=int(self.first[story]),
            last_day=int(self.last[story]),
            posts=self.posts[story],
            expected_count=self.expected_count[story],
            q_value=self.q_value[story],
            annual_change=self.annual_change[story],
        )

    @cached_property
    def names(self) -> dict[int, str]:
        """Story names by index, filled on demand because building one reads the titles."""
        return {}


@memoized
def get_timeline(view: View, excluded_tags: tuple[int, ...]) -> Timeline:
    """Returns the cached stories of `view`, which must have no date range. `excluded_tags` are in no story."""

    def build(_: EntryBuilder) -> Timeline:
        return Timeline.from_records(_find_stories(view, set(excluded_tags)), view.get_posts())

    name = f"stories-{files.compute_short_hash(excluded_tags)}"
    return view.cache.get_or_build_entry(name, Timeline, build, PROGRESS_LABEL)


def _find_stories(view: View, excluded_tags: set[int]) -> list[StoryRecord]:
    tags = view.with_expanded_subjects(Subjects.TAGS).get_index()
    if tags.span is None:
        return []
    words = view.with_expanded_subjects(Subjects.WORDS).get_index()
    candidates = [
        candidate
        for candidate in find_candidates(tags, words, PostOrder.from_index(tags, tags.span))
        if candidate.subjects is Subjects.WORDS or candidate.item not in excluded_tags
    ]
    records = []
    e_values = []
    for clusters in merge_synonymous_stories(view, cluster_bursts(candidates)):
        record = build_story_record(view, clusters, tags.span, excluded_tags)
        if _has_enough_links(view, record.posts):
            records.append(record)
            e_values.append(_SEARCH_COUNT * 10 ** -clusters[0][0].score)
    q_values = compute_q_values(np.array(e_values)).tolist()
    return [
        replace(record, q_value=q_value)
        for record, q_value in zip(records, q_values, strict=True)
        if q_value <= FDR_THRESHOLD
    ]


def _has_enough_links(view: View, posts: Array) -> bool:
    if len(np.unique(view.get_posts().url[posts])) > _MAX_COMPARED_URL_COUNT:
        return True
    return len(select_distinct_links(view, posts)) >= _MIN_LINK_COUNT
