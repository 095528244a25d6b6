"""The posts of a period, optionally within a topic, from which a digest is built."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from isid_tui.api.cluster import Cluster
from isid_tui.api.snapshot import Snapshot
from isid_tui.engine.analysis import url_ranking
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric import arrays, calendar
from isid_tui.engine.numeric.arrays import UNDATED
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.engine.text.tag_normalization import make_loose_key
from isid_tui.model.errors import NotFound
from isid_tui.model.settings import Subjects, Unit

# The case-folded names of a topic's tags, without separators.
type TopicNames = frozenset[str]


def make_topic_names(*names: str) -> TopicNames:
    return frozenset(make_loose_key(name) or name for name in names)


def make_title_key(title: str) -> str:
    """Returns a key that is equal for titles that differ only in case, spacing and separators."""
    return make_loose_key(title)


def get_url_ids(cluster: Cluster) -> set[int]:
    return set(cluster.selection.urls.ids.tolist())


@dataclass(frozen=True)
class PinnedTopic:
    name: str
    tags: list[str]
    cluster: Cluster


@dataclass(frozen=True)
class PeriodPosts:
    """`topic` has the posts in scope at any date. `days` is None for all posts, including undated ones.

    `unit` is None unless `days` is exactly one calendar period.
    """

    topic: Cluster
    days: DaySpan | None
    unit: Unit | None = None
    excluded_url_ids: Set[int] = frozenset()

    @classmethod
    def from_query(cls, snapshot: Snapshot, period: str | None, within: Sequence[str]) -> PeriodPosts:
        """Selects `period`, or the date range of `snapshot` if it is None. Raises NotFound for an unknown tag."""
        topic = Cluster.from_query(snapshot.without_date_range(), within)
        if topic.note:
            raise NotFound(topic.note)
        if period is None:
            return cls(topic, snapshot.tag_view.scope.days)
        return cls(topic, None).with_period(period)

    def with_period(self, period: str) -> PeriodPosts:
        unit, _ = calendar.parse_period(period)
        return PeriodPosts(self.topic, calendar.parse_day_span(period), unit)

    def with_dates(self, first: str, last: str) -> PeriodPosts:
        """Selects the days from the start of the period `first` to the end of the period `last`."""
        days = DaySpan(calendar.parse_day_span(first).first, calendar.parse_day_span(last).last)
        return PeriodPosts(self.topic, days)

    def without_urls(self, url_ids: Set[int]) -> PeriodPosts:
        return replace(self, excluded_url_ids=url_ids) if url_ids else self

    @cached_property
    def cluster(self) -> Cluster:
        cluster = self._select_days(self.topic, self.days)
        selection = cluster.selection
        is_excluded = np.isin(selection.index.posts.url[selection.posts], list(self.excluded_url_ids))
        return replace(cluster, selection=selection.filter_posts(~is_excluded))

    @property
    def topic_tags(self) -> list[str]:
        return self.topic.selection.index.get_names(np.array(self.topic.tag_ids, int))

    @property
    def label(self) -> str | None:
        """The canonical label of the calendar period, or None for any other range."""
        return self.list_periods(self.unit)[0] if self.unit else None

    @property
    def bounds(self) -> tuple[str, str] | None:
        """The first and last day, limited to the range of the data unless this is a calendar period."""
        if (days := self._bounded_days) is None:
            return None
        return calendar.format_period(Unit.DAY, days.first), calendar.format_period(Unit.DAY, days.last)

    @property
    def has_data(self) -> bool:
        """False in a gap of the whole collection, or outside its range. An empty day in an active month is data."""
        index = self.topic.selection.index
        if len(self.cluster) or self.days is None:
            return index.totals.posts > 0
        if index.span is None or self.days.last < index.span.first or self.days.first > index.span.last:
            return False
        months = self.days.get_periods(Unit.MONTH)
        first_day = calendar.get_first_day(Unit.MONTH, months[0])
        last_day = min(UNDATED - 1, calendar.get_last_day(Unit.MONTH, months[-1]))
        return bool(index.posts_by_day[first_day : last_day + 1].any())

    @property
    def is_incomplete(self) -> bool:
        """Whether the data ends within the calendar period."""
        span = self.topic.selection.index.span
        return bool(self.unit and self.days and span and self.days.first <= span.last < self.days.last)

    @property
    def has_popularity(self) -> bool:
        """Whether scores or save counts distinguish the links."""
        save_counts = self.cluster.selection.urls.post_counts
        return url_ranking.has_scores(self.topic.snapshot.view) or bool((save_counts > 1).any())

    def list_periods(self, unit: Unit) -> list[str]:
        """Returns the labels of the periods of `unit` that overlap `bounds`."""
        days = self._bounded_days
        return [calendar.format_period(unit, number) for number in days.get_periods(unit)] if days else []

    def restrict(self, cluster: Cluster) -> Cluster:
        """Returns the posts of `cluster` that are in the topic and the period."""
        return _intersect_clusters(cluster, self.cluster)

    def truncate(self, cluster: Cluster) -> Cluster:
        """Returns the posts of `cluster` that are in the topic and not after the period."""
        days = DaySpan(0, self.days.last) if self.days else None
        return self.select_topic(self._select_days(cluster, days))

    def select_topic(self, cluster: Cluster) -> Cluster:
        """Returns the posts of `cluster` that are in the topic, at any date."""
        return _intersect_clusters(cluster, self.topic)

    def get_comparison_periods(self) -> tuple[PeriodPosts, PeriodPosts] | None:
        """Returns the previous calendar period and this one, or else the two halves of the range."""
        if (days := self._bounded_days) is None or days.first == 0:
            return None
        if self.unit:
            return self.with_period(calendar.format_period(self.unit, days.get_periods(self.unit)[0] - 1)), self
        middle = (days.first + days.last) // 2
        first_half = PeriodPosts(self.topic, DaySpan(days.first, middle))
        return first_half, PeriodPosts(self.topic, DaySpan(middle + 1, days.last))

    def select_terms(self, subjects: Subjects) -> Selection:
        """Returns the period's posts in the index of `subjects`."""
        index = self.topic.snapshot.tag_view.with_subjects(subjects).get_index()
        return replace(self.cluster.selection, index=index)

    def iter_pinned_topics(self) -> Iterator[PinnedTopic]:
        """Yields each visible pin, of tags or of words, with its posts in the topic and the period."""
        snapshot = self.topic.snapshot
        seen_names = set()
        for subjects in dict.fromkeys([Subjects.TAGS, snapshot.subjects]):
            term_snapshot = snapshot.with_subjects(subjects)
            for tag_ids, name in term_snapshot.pins.items():
                tags = term_snapshot.view.get_index().get_names(np.array(sorted(tag_ids), int))
                if make_topic_names(*tags) not in seen_names:
                    seen_names.add(make_topic_names(*tags))
                    cluster = Cluster(term_snapshot, term_snapshot.view.get_selection(tuple(tag_ids), None, None))
                    yield PinnedTopic(name or " + ".join(tags), tags, self.restrict(cluster))

    @property
    def _bounded_days(self) -> DaySpan | None:
        if self.unit:
            return self.days
        span = self.topic.selection.index.span
        if span is None or self.days is None:
            return span
        days = DaySpan(max(span.first, self.days.first), min(span.last, self.days.last))
        return days if days.first <= days.last else None

    @staticmethod
    def _select_days(cluster: Cluster, days: DaySpan | None) -> Cluster:
        if days is None:
            return cluster
        selection = cluster.selection
        return replace(
            cluster, selection=selection.filter_posts((selection.days >= days.first) & (selection.days <= days.last))
        )


def _intersect_clusters(cluster: Cluster, other: Cluster) -> Cluster:
    _, is_shared = arrays.search_sorted(other.selection.posts, cluster.selection.posts)
    return replace(cluster, selection=cluster.selection.filter_posts(is_shared))
