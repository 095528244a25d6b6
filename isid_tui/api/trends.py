"""Trend tables, plots and explanations for one item type, counting method and period unit."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import Column, LazyColumn, build_label_column
from isid_tui.api.tables.table import AnyTable, Table
from isid_tui.engine.numeric import calendar
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.trends.activity import TrendKind
from isid_tui.engine.trends.measures import MEASURES, Measure
from isid_tui.engine.trends.scoring import ScoredTrends
from isid_tui.engine.trends.significance import FDR_THRESHOLD
from isid_tui.engine.trends.user_cap import PerUserCap
from isid_tui.model.errors import IsidError, NotFound
from isid_tui.model.plot_data import Plot, Series
from isid_tui.model.rows import Row, TrendRow
from isid_tui.model.settings import (
    DEFAULT_MEASURE,
    Comparison,
    Count,
    Subjects,
    TrendOf,
    Unit,
    make_invalid_choice_error,
    parse_enum,
)
lazy from isid_tui.api.cluster import Cluster

_MIN_EPSILON = 1e-100
_MAX_EPSILON = 1e100
_PAPER_EPSILONS = (0.2, 1.0, 100.0)
_ITEM_COLUMNS = frozendict({TrendOf.TAGS: "tag", TrendOf.TOPICS: "tags", TrendOf.URLS: "url", TrendOf.WORDS: "word"})


class ScoringVariant(NamedTuple):
    """The scoring parameters of one column of a comparison."""

    epsilon: float
    measure: str


def normalize_period(text: str) -> tuple[Unit, str]:
    """Returns the unit and canonical label of the period `text`: "2011-3" gives a month and "2011-03"."""
    by, number = calendar.parse_period(text)
    return by, calendar.format_period(by, number)


def get_period_bounds(period: str) -> tuple[str, str]:
    """Returns the labels of the first and last day of `period`."""
    days = calendar.parse_day_span(period)
    return calendar.format_period(Unit.DAY, days.first), calendar.format_period(Unit.DAY, days.last)


def validate_epsilon(epsilon: float) -> float:
    """Returns `epsilon` as a float. Raises IsidError if it is NaN or outside [1e-100, 1e100]."""
    if math.isnan(epsilon) or not _MIN_EPSILON <= epsilon <= _MAX_EPSILON:
        raise IsidError(f"ε is a positive number, such as 0.2, 1 or 100, not {epsilon:g}.")
    return float(epsilon)


class Trends:
    """Trends for one item type (`of`), period unit (`by`) and counting method (`count`).

    `item_column` is the column that names an item. `observation_unit` is what a row's `actual` and `usual` count:
    "user" in a community, otherwise "post".

    A date range limits only the listed periods. Counts use the full history, or every user would count as new.
    """

    def __init__(
        self, snapshot: Snapshot, of: TrendOf | str, by: Unit | str, count: Count | str | None, within: Sequence[str]
    ) -> None:
        self.of = parse_enum(TrendOf, of, "of")
        self.by = parse_enum(Unit, by, "by")
        self.count = parse_enum(Count, count, "count") if count else snapshot.get_default_count()
        self.within = list(within)
        self.item_column = _ITEM_COLUMNS[self.of]
        self._date_range = snapshot.view.scope.days
        self._snapshot = snapshot.without_date_range()
        self._view = self._snapshot.view
        within_ids = tuple(self._snapshot.get_tag_ids(within))
        support = self._snapshot.get_topics().support if self.of is TrendOf.TOPICS else 0
        self._kind = TrendKind(self.of, self.count, self.by, within_ids, support)
        self._activity = self._view.get_activity(self._kind)
        self.observation_unit = PerUserCap.from_user_count(self._view.get_index().totals.users).count_unit

    @cached_property
    def periods(self) -> list[str]:
        """Every period from the first post to the last, including empty ones."""
        return [self._format_period(number) for number in self._period_numbers]

    @cached_property
    def latest(self) -> str | None:
        """The latest complete period with scores; else the latest with scores; else the latest of all."""
        return self._find_latest_period(self._activity.has_scores)

    @cached_property
    def latest_with_posts(self) -> str | None:
        """Like `latest`, but a period needs only posts, so it may follow an empty one."""
        return self._find_latest_period(self._activity.has_posts)

    def is_incomplete(self, period: str) -> bool:
        """Whether the data ends before the end of `period`."""
        return self._is_partial_period(self._parse_period(period))

    def table(
        self,
        period: str | None = None,
        epsilon: float = 1.0,
        measure: str = DEFAULT_MEASURE,
        falling: bool = False,
        limit: int | None = None,
        filter: str = "",
    ) -> Table[TrendRow]:
        """Returns the items of `period` by descending score, or those of every period if it is None.

        `epsilon` is the smoothing constant and `measure` a key of `MEASURES`. With `falling`, decreases are ranked
        instead of increases. `filter` is a query on the items, and `limit` the maximum row count per period.
        """
        epsilon = validate_epsilon(epsilon)
        if measure not in MEASURES:
            raise make_invalid_choice_error("measure", measure, MEASURES)
        requested_period = None if period is None else self._parse_period(period)
        numbers = (
            self._filter_by_date_range(self._activity.periods.tolist())
            if requested_period is None
            else [requested_period]
        )
        is_scored = self._activity.has_history if MEASURES[measure].uses_history else self._activity.has_scores
        parts = []
        has_significant_item = False
        for number in numbers:
            if is_scored(number):
                scored = self._view.get_trend_scores(self._kind, number, MEASURES[measure], epsilon, falling)
                has_significant_item |= bool((scored.chance <= FDR_THRESHOLD).any())
                matching_positions = self._build_item_table(scored.item).filter(filter).order
                parts.append(scored.select_top(matching_positions, limit))

        table = self._build_trend_table(ScoredTrends.concatenate(parts))
        if period:
            table = table.mark_as_sorted("score", descending=True)
        if not parts:
            return table.with_note(self._explain_missing_scores(requested_period, MEASURES[measure]))
        if not table and not filter:
            return table.with_note("Nothing fell." if falling else "Nothing rose.")
        notes = [self._snapshot.get_support_note()] if self.of is TrendOf.TOPICS else []
        if self.of is TrendOf.TAGS:
            notes.append(self._snapshot.get_subjects_note())
        if not has_significant_item:
            notes.append("None of these is beyond chance.")
        return table.with_note(" ".join(notes).strip())

    def get_variants(self, what: Comparison | str, epsilon: float, measure: str) -> dict[str, ScoringVariant]:
        """Returns the ε and measure of each column of a comparison, keyed by heading.

        `what` is the parameter to vary, "epsilon" or "measure". The other has the value `epsilon` or `measure`.
        """
        if parse_enum(Comparison, what, "what") is Comparison.MEASURE:
            return {other: ScoringVariant(epsilon, other) for other in MEASURES}
        return {f"ε = {other:g}": ScoringVariant(other, measure) for other in sorted({*_PAPER_EPSILONS, epsilon})}

    def compare(
        self,
        what: Comparison | str,
        period: str | None,
        epsilon: float = 1.0,
        measure: str = DEFAULT_MEASURE,
        *,
        falling: bool = False,
        limit: int | None = None,
        filter: str = "",
    ) -> AnyTable:
        """Returns `period` ranked under several values of `what`, "epsilon" or "measure", in a column each.

        `epsilon`, `measure`, `falling`, `limit` and `filter` are as in `table`.
        """
        columns = {
            heading: self.table(period, variant.epsilon, variant.measure, falling, limit, filter)
            for heading, variant in self.get_variants(what, epsilon, measure).items()
        }
        row_count = max(len(table) for table in columns.values())
        rows: list[dict[str, object]] = [{"rank": rank} for rank in range(1, row_count + 1)]
        for heading, table in columns.items():
            for row, trend_row in zip(rows, table, strict=False):
                row[heading] = (
                    f"{self.get_item_name(trend_row)} {trend_row['score']:,.2f} ({trend_row['f0']}/{trend_row['f1']})"
                )
        first_table, *_ = columns.values()
        return Table.from_rows(["rank", *columns], rows, first_table.note)

    def get_item_name(self, row: Row) -> str:
        """Returns the display name of a row's item: its tag, its tags, or its title or URL."""
        if self.of is TrendOf.TOPICS:
            return " + ".join(row["tags"])
        return row.get("title") or row[self.item_column]

    def plot(self, rows: Sequence[Row], period: str | None = None) -> Plot:
        """Plots the count per period of the item of each of `rows`. `period` is highlighted."""
        series = []
        for item in self._iter_item_ids(rows):
            # The row may come from a view with private bookmarks, so the name is looked up in this view.
            [item_row] = self._build_item_table(np.array([item]))
            counts = self._activity.get_item_counts(item)
            heights: list[float] = [counts.get(number, 0) for number in self._period_numbers]
            series.append(Series(self.get_item_name(item_row), list(range(len(heights))), heights))
        index = self._view.get_item_view(self._kind).get_index()
        daily_counts = index.posts_by_day if self.of is TrendOf.URLS else index.tagged_by_day
        return Plot(
            series,
            y_name=f"{self.count.plural} a {self.by}",
            labels=self.periods,
            marked=self.periods.index(period) if period in self.periods else None,
            gaps=calendar.find_gaps(daily_counts, index.span, self.by, self._period_numbers),
        ).drop_gap_points()

    def why(self, row: Row, counted: bool = False) -> Cluster:
        """Returns the posts of the item of `row` in its period. With `counted`, only those of new users or URLs."""
        if self.of is TrendOf.URLS:
            cluster = Cluster.from_query(self._snapshot, self.within, url=row["url"])
        elif self.of is TrendOf.WORDS:
            cluster = Cluster.from_query(self._snapshot, self.within).with_words(row["word"], in_phrases=False)
        else:
            tags = row["tags"] if self.of is TrendOf.TOPICS else [row["tag"]]
            cluster = Cluster.from_query(self._snapshot, [*tags, *self.within])
        return cluster.counted_in(row["period"], self.count if counted else Count.BOOKMARKS)

    # Methods on period numbers.

    @cached_property
    def _period_numbers(self) -> list[int]:
        span = self._view.get_index().span
        return self._filter_by_date_range(span.get_periods(self.by)) if span else []

    def _find_latest_period(self, is_eligible: Callable[[int], bool]) -> str | None:
        eligible = list(filter(is_eligible, self._period_numbers))
        complete = [number for number in eligible[-2:] if not self._is_partial_period(number)]
        candidates = complete or eligible or self._period_numbers
        return self._format_period(candidates[-1]) if candidates else None

    def _filter_by_date_range(self, numbers: Sequence[int]) -> list[int]:
        if self._date_range is None:
            return list(numbers)
        visible_periods = self._date_range.get_periods(self.by)
        return [number for number in numbers if number in visible_periods]

    def _format_period(self, number: int) -> str:
        return calendar.format_period(self.by, number)

    def _parse_period(self, period: str) -> int:
        by, number = calendar.parse_period(period)
        if by is not self.by:
            raise IsidError(f"{period} is a {by}, but these trends are by {self.by}.")
        return number

    def _is_partial_period(self, number: int) -> bool:
        span = self._view.get_index().span
        if span is None:
            return False
        return calendar.get_first_day(self.by, number) <= span.last < calendar.get_last_day(self.by, number)

    def _explain_missing_scores(self, number: int | None, measure: Measure) -> str:
        if not len(self._activity.periods):
            return self._explain_missing_counts()
        if number is None:
            periods = f"two {self.by}s" if measure.uses_history else f"two {self.by}s in a row"
            return f"No {periods} have posts, so there are no scores."
        name = self._format_period(number)
        if measure.uses_history and self._activity.has_posts(number):
            return f"{name} has no scores: there is no earlier {self.by} to compare it with."
        if not self._activity.has_counts(number):
            return f"{name} has no {self.count.plural}, so it has no scores."
        previous_label = self._format_period(max(0, number - 1))
        return f"{name} has no scores: {previous_label} has no {self.count.plural} to compare it with."

    def _explain_missing_counts(self) -> str:
        index = self._view.get_item_view(self._kind).get_index()
        totals = index.totals
        if not totals.dated:
            return "There are no dated posts here, so there are no trends."
        if not totals.tagged and index.scope.subjects is Subjects.WORDS:
            return "No dated post here has a title or a note, so there are no trends in words."
        if self.of is TrendOf.TOPICS and totals.tagged:
            return "No dated post here is in a topic. Lower the support."
        return "No dated post here has a tag. Try the trends in words."

    # Methods on item ids.

    @cached_property
    def _topic_ids(self) -> Array:
        return self._view.get_trend_topics(self._kind)

    def _build_item_table(self, items: Array, **columns: Column) -> AnyTable:
        if self.of is TrendOf.TOPICS:
            return builders.build_topic_table(
                self._view, self._snapshot.get_topics(), self._topic_ids[items], **columns
            )
        if self.of is TrendOf.URLS:
            return builders.build_url_table(self._snapshot, items, **columns)
        if self.of is TrendOf.WORDS:
            return builders.build_word_table(self._view.get_item_view(self._kind), items, **columns)
        return builders.build_tag_table(self._view, items, **columns)

    def _build_trend_table(self, scored: ScoredTrends) -> Table[TrendRow]:
        score_columns = {name: values for name, values in vars(scored).items() if name not in ("period", "item")}
        table = self._build_item_table(scored.item, **score_columns, real=scored.chance <= FDR_THRESHOLD)
        incomplete = LazyColumn(
            lambda positions: [self._is_partial_period(number) for number in scored.period[positions].tolist()]
        )
        data = {
            "period": build_label_column(scored.period, self._format_period),
            **table.data,
            "incomplete": incomplete,
        }
        return replace(table, data=data).cast_rows(TrendRow)

    def _get_item_id(self, row: Row) -> int:
        if self.of is TrendOf.URLS:
            return self._snapshot.get_url_id(row["url"])
        if self.of is TrendOf.TAGS:
            return self._snapshot.get_tag_id(row["tag"])
        if self.of is TrendOf.WORDS:
            return self._snapshot.with_subjects(Subjects.WORDS).get_tag_id(row["word"])
        topic = self._snapshot.get_topics().find_closure(self._snapshot.get_tag_ids([*row["tags"], *self.within]))
        if topic is None:
            raise NotFound(
                f"{self.get_item_name(row)} is not a topic at support {self._kind.support}. Lower the support."
            )
        return int(np.searchsorted(self._topic_ids, topic))

    def _iter_item_ids(self, rows: Sequence[Row]) -> Iterator[int]:
        """Yields the item id of each row. A public view skips items that do not exist in it."""
        for row in rows:
            try:
                yield self._get_item_id(row)
            except NotFound:
                if self._view.scope.private:
                    raise
