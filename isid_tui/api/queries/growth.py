"""The table of long-term growth."""

from dataclasses import dataclass, replace

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import Column, LazyColumn, build_label_column
from isid_tui.api.tables.table import AnyTable, Table
from isid_tui.engine.growth import estimation
from isid_tui.engine.growth.estimation import NO_PEAK, GrowthEstimates, GrowthKind
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.sparklines import compute_share_sparklines
from isid_tui.engine.view import View
from isid_tui.model.rows import GrowthRow
from isid_tui.model.settings import Subjects, TrendOf, make_invalid_choice_error

_MAX_NAMES_IN_NOTE = 3
# The significant changes that are omitted although a user would look for them, with the reason to give.
_OMISSION_REASONS = frozendict(
    {
        GrowthKind.INTRODUCED: "introduced as a tag",
        GrowthKind.RETIRED: "retired as a tag",
        GrowthKind.FLOOD: "mostly one user's",
        GrowthKind.SEASONAL: "seasonal",
    }
)


@dataclass(frozen=True)
class GrowthQueries:
    """Growth of the tags, topics or words of `snapshot`, within its date range."""

    snapshot: Snapshot
    of: TrendOf

    def __post_init__(self) -> None:
        if self.of is TrendOf.URLS:
            raise make_invalid_choice_error("of", self.of, [TrendOf.TAGS, TrendOf.TOPICS, TrendOf.WORDS])

    def list_growth(self, falling: bool) -> Table[GrowthRow]:
        estimates = self._get_estimates()
        if estimates is None:
            return self._build_empty_table().with_note(self._explain_short_history())
        rows = np.flatnonzero(estimates.kind == (GrowthKind.FALLING if falling else GrowthKind.RISING))
        notes = [self.snapshot.get_subjects_note() if self.of is not TrendOf.WORDS else ""]
        if not len(rows):
            notes.append(self._explain_empty_result(estimates, falling))
        notes.append(self._describe_omissions(estimates, falling))
        return self._build_table(estimates, rows).with_note(" ".join(filter(None, notes)))

    @property
    def _view(self) -> View:
        return self.snapshot.view.with_subjects(Subjects.WORDS) if self.of is TrendOf.WORDS else self.snapshot.view

    def _get_estimates(self) -> GrowthEstimates | None:
        support = self.snapshot.get_topics().support if self.of is TrendOf.TOPICS else None
        return estimation.estimate_growth(self._view, support)

    def _build_item_table(self, items: Array, **columns: Column) -> AnyTable:
        if self.of is TrendOf.TOPICS:
            return builders.build_topic_table(self._view, self.snapshot.get_topics(), items, **columns)
        if self.of is TrendOf.WORDS:
            return builders.build_word_table(self._view, items, **columns)
        return builders.build_tag_table(self._view, items, **columns)

    def _build_table(self, estimates: GrowthEstimates, rows: Array) -> Table[GrowthRow]:
        axis = estimates.axis
        q_values = estimates.q_value[rows]
        table = self._build_item_table(
            estimates.item[rows],
            annual_change=estimates.annual_change[rows],
            start_share=estimates.start_share[rows],
            end_share=estimates.end_share[rows],
            q_value=LazyColumn(lambda positions: q_values[positions].tolist(), lambda positions: q_values[positions]),
            since=build_label_column(estimates.start[rows], axis.format_period),
            until=build_label_column(estimates.end[rows], axis.format_period),
            peak=build_label_column(
                estimates.peak[rows], lambda index: None if index == NO_PEAK else axis.format_period(index)
            ),
            posts=estimates.counts[rows].sum(axis=1),
        )

        def get_sparkline_levels(positions: Array) -> Array:
            return compute_share_sparklines(estimates.counts[rows[positions]], axis.exposure, axis.periods)

        return replace(table, get_sparkline_levels=get_sparkline_levels).cast_rows(GrowthRow)

    def _build_empty_table(self) -> Table[GrowthRow]:
        names = [*self._build_item_table(np.zeros(0, np.int64)).columns, *GrowthRow.__required_keys__]
        return Table.from_rows([name for name in GrowthRow.__annotations__ if name in names], [])

    def _explain_short_history(self) -> str:
        if not self._view.get_index().totals.dated:
            return "No post here has a date, so there is no growth."
        return f"Growth needs posts with {self.of} in at least {estimation.MIN_PERIOD_COUNT} different months."

    def _explain_empty_result(self, estimates: GrowthEstimates, falling: bool) -> str:
        if not estimates.tested_count:
            return f"Growth needs {self.of} with at least {estimation.MIN_POST_COUNT} posts, and there are none."
        return f"Nothing is {'losing' if falling else 'gaining'} share significantly."

    def _describe_omissions(self, estimates: GrowthEstimates, falling: bool) -> str:
        parts = []
        for kind, reason in _OMISSION_REASONS.items():
            items = estimates.item[(estimates.kind == kind) & ((estimates.annual_change < 0) == falling)]
            table = self._build_item_table(items[:_MAX_NAMES_IN_NOTE])
            names = [" + ".join(name) if isinstance(name, list) else name for name in table.column(table.columns[0])]
            if names:
                more = f" and {len(items) - len(names):,} more" if len(items) > len(names) else ""
                parts.append(f"{', '.join(names)}{more} ({reason})")
        return f"Not listed: {'; '.join(parts)}." if parts else ""
