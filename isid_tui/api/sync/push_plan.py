"""The table that presents a push."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from isid_tui.api.tables.table import Table
from isid_tui.model.remotes import PushRow, PushStatus, Remote, RemoteKind
from isid_tui.sync.updates import LinkUpdate
from isid_tui.text.escaping import pluralize

_SECONDS_PER_WRITE = 0.15
# Shaarli loads its whole datastore on each request, so a write is slower by this much for each stored link.
_SHAARLI_SECONDS_PER_STORED_LINK = 1e-4


class PlannedUpdate(NamedTuple):
    update: LinkUpdate
    title: str
    status: PushStatus = PushStatus.PENDING
    reason: str = ""


# Receives an index into `PlanSource.updates`, and that update with its final status.
type OutcomeCallback = Callable[[int, PlannedUpdate], object]


@dataclass(frozen=True)
class PlanSource:
    """What `apply_push` needs. `updates` is indexed by the table's column positions."""

    remote: Remote
    # Identifies the pull on which the plan is based.
    pull: str
    link_count: int
    updates: Sequence[PlannedUpdate]
    is_rollback: bool = False
    # For a rollback: the number of its push, and the changes that this push had left to write.
    push_number: int | None = None
    unwritten_updates: Sequence[LinkUpdate] = ()


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PushPlan(Table[PushRow]):
    """A row for each link that differs from the decisions. A filtered or sliced plan writes only its own rows."""

    warnings: list[str]
    # The tags that no link will have afterwards, and those of them that `apply_push` has deleted.
    unused_tags: list[str]
    deleted_tags: list[str] = field(default_factory=list)
    source: PlanSource = field(repr=False)

    @property
    def pending_count(self) -> int:
        """The number of links that `apply_push` would write."""
        return self.column("status").count(PushStatus.PENDING)

    @property
    def estimated_seconds(self) -> float:
        """The expected duration of `apply_push`, for a server on the local network."""
        seconds = _SECONDS_PER_WRITE
        if self.source.remote.kind is RemoteKind.SHAARLI:
            seconds += _SHAARLI_SECONDS_PER_STORED_LINK * self.source.link_count
        return seconds * self.pending_count

    def describe_statuses(self) -> str:
        """Returns a sentence with the number of rows of each status."""
        counts = Counter(self.column("status"))
        parts = [f"{counts[status]:,} {status}" for status in PushStatus if counts[status]]
        account_size = pluralize(max(self.source.link_count, len(self)), "link")
        return f"Changes to {len(self):,} of {account_size} on {self.source.remote.name}: {', '.join(parts)}."

    def with_updates(self, updates: Sequence[PlannedUpdate]) -> PushPlan:
        """Returns a copy in which `updates` replace those of `source`, with a note on their statuses."""
        plan = replace(self, data=_build_table(updates).data, source=replace(self.source, updates=updates))
        return plan.with_note(plan.describe_statuses()) if plan else plan


def build_push_plan(source: PlanSource, warnings: list[str], unused_tags: list[str], empty_note: str) -> PushPlan:
    table = _build_table(source.updates)
    plan = PushPlan(table.data, table.order, empty_note, warnings=warnings, unused_tags=unused_tags, source=source)
    return plan.with_note(plan.describe_statuses()) if plan else plan


def _build_table(updates: Sequence[PlannedUpdate]) -> Table[PushRow]:
    rows = [
        PushRow(
            url=update.url,
            title=title,
            add_tags=list(update.add_tags),
            remove_tags=list(update.remove_tags),
            archive=update.archive,
            status=status.value,
            reason=reason,
        )
        for update, title, status, reason in updates
    ]
    return Table.from_rows(list(PushRow.__annotations__), rows)


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return pluralize(max(1, round(seconds)), "second")
    return pluralize(round(seconds / 60), "minute")
