"""A collection's events and phases, as a table and individually."""

import math
import re
from dataclasses import dataclass

import numpy as np

from isid_tui.api.cluster import Cluster
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables.columns import Column, LazyColumn, build_date_column, build_label_column, build_text_column
from isid_tui.api.tables.table import AnyTable, RowKeyMapper, Table
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.calendar import DaySpan, parse_day_span
from isid_tui.engine.search.filters import QueryFilter
from isid_tui.engine.stories.names import get_story_name, list_term_names
from isid_tui.engine.stories.timeline import Timeline, get_timeline
from isid_tui.model.errors import NotFound
from isid_tui.model.keys import RowKey, StoryKey
from isid_tui.model.plot_data import Plot
from isid_tui.model.rows import NotedUrlRow, StoryRow
from isid_tui.model.settings import StoryKind, StoryState, Subjects, Unit
lazy from isid_tui.engine.search.syntax import FilterTerm
lazy from isid_tui.engine.search.tag_matching import match_tags
lazy from isid_tui.engine.stories.growth_phases import get_timeline_with_growth
lazy from isid_tui.engine.stories.records import collect_term_posts
lazy from isid_tui.engine.stories.titles import select_distinct_links
lazy from isid_tui.text.matching import normalize_for_search

_MAX_LISTED_LINKS = 5
# Repeated titles are removed among this many of the best links.
_MAX_DEDUPLICATED_LINK_COUNT = 1_000
_DAYS_BEFORE = 14
_DAYS_AFTER = 28


@dataclass(frozen=True)
class Story:
    """An event or phase. `cluster` has its posts; `term_posts` has all posts with any of its terms, at any date."""

    row: StoryRow
    cluster: Cluster
    term_posts: Selection

    def plot(self) -> Plot | None:
        """Plots daily counts around an event, or monthly counts over the full date range for a phase."""
        span = self.term_posts.index.span
        if self.row["kind"] == StoryKind.PHASE or span is None:
            return self.term_posts.build_timeline()
        first = max(span.first, parse_day_span(self.row["start"]).first - _DAYS_BEFORE)
        last = min(span.last, parse_day_span(self.row["end"]).last + _DAYS_AFTER)
        return self.term_posts.build_timeline(by=Unit.DAY, span=DaySpan(first, last))


class _StoryCluster(Cluster):
    def best(self) -> Table[NotedUrlRow]:
        """Like `Cluster.best`, with only the best of the URLs that have the same title."""
        table = super().best()
        urls = self.selection.urls.ids[table.order[:_MAX_DEDUPLICATED_LINK_COUNT]]
        posts = self.selection.posts
        _, first_indices = np.unique(self.selection.index.posts.url[posts], return_index=True)
        distinct = select_distinct_links(
            self.snapshot.view, posts[first_indices[np.searchsorted(self.selection.urls.ids, urls)]]
        )
        return table.at(np.concatenate([distinct, np.arange(len(urls), len(table))]))


class StoryQueries:
    """Stories are detected over the full history. A date range only limits which are listed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._date_range = snapshot.tag_view.scope.days
        self._snapshot = snapshot.without_date_range().with_subjects(Subjects.TAGS)
        self._excluded_tags = snapshot.get_housekeeping_tags(self._snapshot.view)

    def list_stories(self, kind: StoryKind | None, state: StoryState | None, period: str | None) -> Table[StoryRow]:
        """Returns the stories of this `kind` and `state` that overlap `period`. None matches any."""
        queries = self._query_timeline(with_growth=state in (StoryState.RISING, StoryState.FADED))
        return queries.list_stories(kind, state, parse_day_span(period) if period else self._date_range)

    def get_story(self, key: StoryKey) -> Story:
        """Returns the story for `key`, which may predate a decision or a load, or come from a private view."""
        story = self._query_timeline(with_growth=False).find_story(key)
        if key.kind == StoryKind.PHASE and (story is None or StoryKey.from_row(story.row) != key):
            story = self._query_timeline(with_growth=True).find_story(key)
        if story is None:
            raise NotFound("That story is not in this collection.")
        return story

    def _query_timeline(self, with_growth: bool) -> _TimelineQueries:
        get = get_timeline_with_growth if with_growth else get_timeline
        return _TimelineQueries(self._snapshot, get(self._snapshot.view, self._excluded_tags))


class _TimelineQueries:
    """`snapshot` is a tag snapshot without a date range, and `timeline` has its stories."""

    def __init__(self, snapshot: Snapshot, timeline: Timeline) -> None:
        self._snapshot = snapshot
        self._view = snapshot.view
        self._timeline = timeline

    def list_stories(self, kind: StoryKind | None, state: StoryState | None, days: DaySpan | None) -> Table[StoryRow]:
        timeline = self._timeline
        is_selected = np.ones(len(timeline.kind), bool)
        if kind:
            is_selected &= timeline.kind == list(StoryKind).index(kind)
        if state:
            is_selected &= timeline.state == list(StoryState).index(state)
        if days:
            is_selected &= (timeline.first <= days.last) & (timeline.last >= days.first)
        note = "" if is_selected.any() else self._explain_empty_result(state)
        return self._build_table(np.flatnonzero(is_selected)).with_note(note)

    def find_story(self, key: StoryKey) -> Story | None:
        all_stories = np.arange(len(self._timeline.kind))
        matches = all_stories[self._match_key(key, all_stories)]
        if not len(matches):
            return None
        index = self._view.get_index()
        term_posts = collect_term_posts(self._view, self._timeline.get_record(matches[0]).terms)
        [story_row] = self._build_table(matches[:1])
        cluster = self._build_cluster(matches[0], story_row["name"])
        return Story(story_row, cluster, Selection(index, term_posts, index.posts.day[term_posts]))

    def _build_table(self, stories: Array) -> Table[StoryRow]:
        timeline = self._timeline
        data: dict[str, Column] = {
            "name": LazyColumn(lambda positions: [self._get_name(story) for story in positions.tolist()]),
            "kind": build_label_column(timeline.kind, lambda code: list(StoryKind)[code].value),
            "start": build_date_column(timeline.first),
            "end": build_date_column(timeline.last),
            "posts": timeline.posts.sizes,
            "users": timeline.users,
            "usual": timeline.expected_count,
            "chance": build_label_column(np.arange(len(timeline.q_value)), timeline.q_value.item),
            "state": build_label_column(timeline.state, lambda code: list(StoryState)[code].value),
            "first_user": build_text_column(self._view.get_posts().users, timeline.first_user),
            "words": LazyColumn(lambda positions: [self._get_words(story) for story in positions.tolist()]),
            "links": LazyColumn(lambda positions: [self._get_top_urls(story) for story in positions.tolist()]),
            "annual_change": LazyColumn(
                lambda positions: [
                    None if math.isnan(change) else change for change in timeline.annual_change[positions].tolist()
                ],
                lambda positions: np.nan_to_num(timeline.annual_change[positions]),
            ),
        }
        table: AnyTable = Table(
            data, stories, matcher=self._match_filter, identity=RowKeyMapper(self._get_keys, self._match_key)
        )
        return table.cast_rows(StoryRow)

    def _get_words(self, story: int) -> list[str]:
        return list_term_names(self._view, self._timeline.get_record(story))

    def _get_name(self, story: int) -> str:
        return get_story_name(self._view, self._timeline, story)

    def _get_top_urls(self, story: int) -> list[str]:
        return self._build_cluster(story).best()[:_MAX_LISTED_LINKS].column("url")

    def _build_cluster(self, story: int, name: str = "") -> Cluster:
        index = self._view.get_index()
        posts = self._timeline.posts[story]
        return _StoryCluster(self._snapshot, Selection(index, posts, index.posts.day[posts]), subject=name)

    def _get_keys(self, stories: Array) -> list[RowKey]:
        return list(map(StoryKey.from_row, self._build_table(stories).without("name", "links")))

    def _match_key(self, key: RowKey, stories: Array) -> Array:
        """Returns a mask over `stories` for the one with the kind and word of `key` and the nearest start day."""
        matches = np.zeros(len(stories), bool)
        if not isinstance(key, StoryKey):
            return matches
        timeline = self._timeline
        has_word = self._match_term(FilterTerm(key.word, exact=True))
        indices = np.flatnonzero((has_word & (timeline.kind == list(StoryKind).index(StoryKind(key.kind))))[stories])
        if len(indices):
            matches[indices[np.abs(timeline.first[stories[indices]] - parse_day_span(key.start).first).argmin()]] = True
        return matches

    def _match_filter(self, text: str, stories: Array) -> Array:
        """A word matches a story's terms, or the start of a word of its name. So does the whole name, verbatim."""
        names = {story: normalize_for_search(self._get_name(story)) for story in stories.tolist()}

        def match_word(term: FilterTerm) -> Array:
            word = re.escape(normalize_for_search(term.text).strip())
            pattern = re.compile(rf"(?<!\w){word}(?!\w)" if term.exact or term.negated else rf"(?<!\w){word}")
            matches = self._match_term(term)
            matches[[story for story, name in names.items() if word and pattern.search(name)]] = True
            return matches

        posts = self._timeline.posts
        matches = QueryFilter(self._view, text).mask_items(len(posts), match_word, posts.mask_rows_containing)
        matches[[story for story, name in names.items() if name == normalize_for_search(text).strip()]] = True
        return matches[stories]

    def _match_term(self, term: FilterTerm) -> Array:
        """Returns a mask of the stories that have a word or tag matching `term`."""
        items = self._timeline.items
        is_tag = self._timeline.is_tag
        matches = np.zeros(len(is_tag), bool)
        for subjects, entries in ((Subjects.TAGS, is_tag), (Subjects.WORDS, ~is_tag)):
            matches[entries] = match_tags(self._view.with_expanded_subjects(subjects), term)[items.values[entries]]
        return Ragged(items.offsets, np.arange(len(matches))).mask_rows_containing(matches)

    def _explain_empty_result(self, state: StoryState | None) -> str:
        if self._view.get_index().span is None:
            return "No post has a date, so there are no stories."
        if state is StoryState.RISING:
            return "Nothing is rising significantly now."
        if state is StoryState.FADED:
            return "Nothing has faded."
        if len(self._timeline.kind):
            return "There are no such stories."
        return "No burst of posts is significant, so there are no stories."
