"""Sets of posts with their URL, user and tag counts. Clusters are computed from the index on demand, not stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays, calendar
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.model.settings import Unit
lazy from isid_tui.model.plot_data import Plot, Series


class ValueCounts(NamedTuple):
    """Sorted URL, user or tag ids, and the post count of each."""

    ids: Array
    post_counts: Array


@dataclass(frozen=True, eq=False)
class Selection:
    """Sorted post ids. `days`, parallel to `posts`, is the day on which each post entered the selection."""

    index: TagIndex
    posts: Array
    days: Array

    @classmethod
    def from_query(
        cls, index: TagIndex, tags: Sequence[int], url: int | None = None, user: int | None = None
    ) -> Selection:
        """Selects the posts in scope that have all `tags`, and `url` and `user` unless None. All are ids."""
        if tags:
            posts, days = index.postings.intersect_tags(tags)
        else:
            posts = _find_candidate_posts(index, url, user)
            posts = posts[index.included_mask[posts]]
            days = index.posts.day[posts]
        selection = cls(index, posts, days)
        if url is not None:
            selection = selection.filter_posts(index.posts.url[selection.posts] == url)
        if user is not None:
            selection = selection.filter_posts(index.posts.user[selection.posts] == user)
        return selection

    @classmethod
    def empty(cls, index: TagIndex) -> Selection:
        empty_array = np.zeros(0, np.int32)
        return cls(index, empty_array, empty_array)

    def filter_posts(self, keep_mask: Array) -> Selection:
        return Selection(self.index, self.posts[keep_mask], self.days[keep_mask])

    @cached_property
    def urls(self) -> ValueCounts:
        return ValueCounts(*arrays.count_unique(self.index.posts.url[self.posts]))

    @cached_property
    def users(self) -> ValueCounts:
        # Posts are in order of user already.
        return ValueCounts(*arrays.run_length_encode(self.index.posts.user[self.posts]))

    @cached_property
    def first_days(self) -> Array:
        """The first day of each of the `users`."""
        if not len(self.posts):
            return self.days
        starts = arrays.compute_offsets(self.users.post_counts)[:-1]
        return np.minimum.reduceat(self.days, starts)

    @cached_property
    def post_tags(self) -> Ragged:
        """Each post's tags."""
        return self.index.postings.by_post.take(self.posts)

    @cached_property
    def tags(self) -> ValueCounts:
        return ValueCounts(*arrays.count_unique(self.post_tags.values))

    def select_period(self, by: Unit, period: int, distinct_by: Array | None) -> Selection:
        """Select the posts of `period`.

        `distinct_by` is the user or URL id of every post. If given, only posts whose id first occurs in the
        selection in `period` are kept.
        """
        period_of_day = calendar.get_period_by_day(by)
        keep_mask = period_of_day[self.days] == period
        if distinct_by is not None:
            keys = distinct_by[self.posts]
            one_row = np.zeros(len(self.posts), np.int64)
            _, distinct_keys, first_day = arrays.select_earliest(one_row, keys, self.days)
            new_keys = distinct_keys[period_of_day[first_day] == period]
            keep_mask &= np.isin(keys, new_keys)
        return self.filter_posts(keep_mask)

    def build_timeline(
        self, is_of_tags: bool = False, by: Unit = Unit.MONTH, span: DaySpan | None = None
    ) -> Plot | None:
        """Returns a plot of the post count per period, or None if no post has a date.

        Args:
            is_of_tags: Whether a period with posts but no tagged post is a data gap.
            by: The period length.
            span: The range of days. By default, that of the index.
        """
        span = span or self.index.span
        if span is None:
            return None
        periods = span.get_periods(by)
        period_index = calendar.get_period_by_day(by)[self.days] - periods.start
        is_within = (period_index >= 0) & (period_index < len(periods))
        counts = np.bincount(period_index[is_within], minlength=len(periods))
        daily_counts = self.index.tagged_by_day if is_of_tags else self.index.posts_by_day
        return Plot(
            [Series("posts", list(range(len(periods))), counts.tolist())],
            "bars",
            y_name=f"posts a {by}",
            labels=[calendar.format_period(by, period) for period in periods],
            gaps=calendar.find_gaps(daily_counts, self.index.span, by, periods),
        ).drop_gap_points()


def _find_candidate_posts(index: TagIndex, url: int | None, user: int | None) -> Array:
    """Return a cheaply computed superset of the posts with this `url` and `user`."""
    if user is not None:
        return index.posts.find_by_user(user)
    if url is not None:
        return np.flatnonzero(index.posts.url == url)
    return np.flatnonzero(index.included_mask)
