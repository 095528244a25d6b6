"""The tables in which a pruning plan is reviewed: its tags by action, and its links with their old and new tags."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from isid_tui.api.pruning.plan import PruningPlan
from isid_tui.api.tables.columns import build_list_column
from isid_tui.api.tables.row_filter import match_rows
from isid_tui.api.tables.table import AnyTable, Table
from isid_tui.engine.numeric.arrays import Array
from isid_tui.model.pruning import PruningChangeRow
from isid_tui.model.rows import Row

_CHANGE_COLUMNS = ("title", "url", "user", "change", "old_tags", "new_tags", "confidence", "reason")


class PruningReview:
    """`overrides` maps each tag that the user has overruled to a description of the override."""

    def __init__(self, plan: PruningPlan, overrides: Mapping[str, str]) -> None:
        self.plan = plan
        self._overrides = overrides

    def list_tags(self, action: str = "") -> AnyTable:
        """Returns the tags with `action`, or by default all tags."""
        return _select_rows(self._tags, "action", lambda value: action in ("", value))

    def list_kept(self) -> AnyTable:
        # A table with an `expanded` column is indented by `depth`.
        return self.list_tags("keep").with_columns(expanded=build_list_column([None] * len(self.plan)))

    def list_overridden(self) -> AnyTable:
        return _select_rows(self._tags, "override", bool)

    def list_merged_into(self, tag: str) -> AnyTable:
        return _select_rows(self._tags, "into", lambda into: into == tag)

    def list_changes(self) -> AnyTable:
        return self._changes

    def list_changes_of(self, tag: str) -> AnyTable:
        """Returns the changed links that have `tag` before or after the pruning."""
        pairs = zip(self._changes.column("old_tags"), self._changes.column("new_tags"), strict=True)
        return self._changes.at([index for index, (old, new) in enumerate(pairs) if tag in old or tag in new])

    def list_replaced_links(self) -> AnyTable:
        return _select_rows(self._changes, "change", lambda change: change == "replaced")

    def list_untagged_links(self) -> AnyTable:
        return _select_rows(self._changes, "change", lambda change: change == "untagged")

    @cached_property
    def _tags(self) -> AnyTable:
        names = self.plan.column("tag")
        merged_counts = Counter(self.plan.column("into"))

        def match_names(text: str, positions: Array) -> Array:
            """Ignores the other columns, so that a filter followed by `mark_all` selects tags by their names."""
            return match_rows(text, ["tag"], ({"tag": names[position]} for position in positions.tolist()))

        return replace(self.plan, note="", matcher=match_names).with_columns(
            merged=np.array([merged_counts[name] for name in names]),
            override=build_list_column([self._overrides.get(name, "") for name in names]),
        )

    @cached_property
    def _changes(self) -> AnyTable:
        rows = list(map(_build_change_row, self.plan.list_link_changes()))
        return Table.from_rows(_CHANGE_COLUMNS, rows).with_key_columns("user", "url")


def _select_rows(table: AnyTable, column: str, predicate: Callable[[object], bool]) -> AnyTable:
    return table.at([index for index, value in enumerate(table.column(column)) if predicate(value)])


def _build_change_row(change: PruningChangeRow) -> Row:
    """The tags that differ come first in both lists, since a narrow pane truncates them."""
    unchanged = [tag for tag in change["tags"] if tag not in change["add_tags"]]
    return {**change, "old_tags": change["remove_tags"] + unchanged, "new_tags": change["add_tags"] + unchanged}
