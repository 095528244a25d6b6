"""Plots any tags, topics and words over time, as counts or as shares of posts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from isid_tui.api.cluster import Cluster
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables.table import Table
from isid_tui.engine.numeric import calendar
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.model.errors import IsidError
from isid_tui.model.plot_data import Plot, Series
from isid_tui.model.rows import TermPeriodRow
from isid_tui.model.settings import Subjects, Unit

_COLUMNS = ("term", "period", "posts", "share")
# A legible chart has at most this many periods, and its largest series has this many posts in an average one.
_MAX_PERIOD_COUNT = 48
_MIN_MEAN_POST_COUNT = 5
# A longer unit is not chosen for its counts if it leaves fewer periods than this.
_MIN_PERIOD_COUNT = 6


@dataclass(frozen=True, eq=False)
class _TermSeries:
    """Arrays have shape (period_count,). `exposure` counts the posts that could have had the term."""

    name: str
    is_tag: bool
    counts: Array
    exposure: Array
    is_gap: Array

    @property
    def shares(self) -> Array:
        # A tag that was added to an old post counts on a later day than its post, so a share could exceed 1.
        return np.minimum(1, self.counts / np.maximum(1, self.exposure))


def plot_terms(
    snapshot: Snapshot, terms: Sequence[str], share: bool, by: Unit | None, as_words: bool
) -> Table[TermPeriodRow]:
    """Implements `Collection.plot_terms`."""
    terms = list(dict.fromkeys(filter(None, map(str.strip, terms))))
    if not terms:
        raise IsidError("Name at least one tag, topic or word to plot.")
    span = snapshot.tag_view.get_index().span
    if span is None:
        return Table.from_rows(_COLUMNS, [], "No post here has a date, so there is nothing to plot.")
    clusters = [_find_term(snapshot, term, as_words) for term in terms]
    note = " ".join(cluster.note for cluster in clusters if cluster.note)
    by = by or _choose_unit(span, max(map(len, clusters)))
    all_series = [_count_term(cluster, term, span, by) for term, cluster in zip(terms, clusters, strict=True)]
    all_series = [series for series, cluster in zip(all_series, clusters, strict=True) if not cluster.note]
    labels = [calendar.format_period(by, period) for period in span.get_periods(by)]
    rows = [row for series in all_series for row in _list_rows(series, labels)]
    table = Table.from_rows(_COLUMNS, rows, note).with_key_columns("term", "period")
    return replace(table, plot=_build_plot(all_series, labels, share, by)) if all_series else table


def _choose_unit(span: DaySpan, post_count: int) -> Unit:
    """Returns the shortest unit that is legible for a series of `post_count` posts."""
    for unit, longer_unit in pairwise((Unit.DAY, Unit.WEEK, Unit.MONTH, Unit.QUARTER, Unit.YEAR)):
        period_count = len(span.get_periods(unit))
        has_enough_posts = post_count >= _MIN_MEAN_POST_COUNT * period_count
        is_longest_useful = len(span.get_periods(longer_unit)) < _MIN_PERIOD_COUNT
        if period_count <= _MAX_PERIOD_COUNT and (has_enough_posts or is_longest_useful):
            return unit
    return Unit.YEAR


def _find_term(snapshot: Snapshot, term: str, as_words: bool) -> Cluster:
    """Returns the posts of the tag or topic `term`, or else those with its words. If it has none, `note` says why."""
    tag_snapshot = snapshot.with_subjects(Subjects.TAGS)

    def find_tag_posts() -> Cluster:
        return Cluster.from_query(tag_snapshot, [term])

    def find_word_posts() -> Cluster:
        return Cluster.from_query(tag_snapshot, []).with_words(*term.replace(" + ", " ").split())

    if as_words:
        return find_word_posts()
    prefers_words = snapshot.subjects is Subjects.WORDS
    preferred = find_word_posts() if prefers_words else find_tag_posts()
    if not preferred.note:
        return preferred
    fallback = find_tag_posts() if prefers_words else find_word_posts()
    return preferred if fallback.note else fallback


def _count_term(cluster: Cluster, term: str, span: DaySpan, by: Unit) -> _TermSeries:
    index = cluster.selection.index
    is_tag = bool(cluster.tag_ids)
    posts_by_day = index.tagged_by_day if is_tag else index.posts_by_day
    periods = span.get_periods(by)
    is_gap = np.zeros(len(periods), bool)
    is_gap[calendar.find_gaps(posts_by_day, span, by, periods)] = True
    counts = calendar.count_posts_by_period(np.bincount(cluster.selection.days, minlength=span.last + 1), by, span)
    name = cluster.name if is_tag else term
    return _TermSeries(name or term, is_tag, counts, calendar.count_posts_by_period(posts_by_day, by, span), is_gap)


def _list_rows(series: _TermSeries, labels: list[str]) -> list[TermPeriodRow]:
    rows: list[TermPeriodRow] = []
    for label, count, share, exposure, is_gap in zip(
        labels, series.counts, series.shares, series.exposure, series.is_gap, strict=True
    ):
        posts = None if is_gap else int(count)
        rows.append({"term": series.name, "period": label, "posts": posts, "share": float(share) if exposure else None})
    return rows


def _build_plot(all_series: list[_TermSeries], labels: list[str], share: bool, by: Unit) -> Plot:
    """A series has no point in its own gaps. `Plot.gaps` are those common to all."""
    lines = []
    for series in all_series:
        indices = np.flatnonzero(series.exposure > 0 if share else ~series.is_gap)
        heights = 100 * series.shares if share else series.counts
        lines.append(Series(series.name, indices.tolist(), heights[indices].tolist()))
    y_name = f"% of posts, by {by}" if share else f"posts a {by}"
    if len(lines) == 1:
        y_name = f"{lines[0].name}: {y_name}"
    gaps = np.flatnonzero(np.logical_and.reduce([series.is_gap for series in all_series]))
    return Plot(lines, y_name=y_name, labels=labels, gaps=gaps.tolist(), y_unit="%" if share else "")
