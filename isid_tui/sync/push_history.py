"""The state that results from replaying a journal."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from isid_tui.sync.journal import (
    HeldUpdates,
    JournalRecord,
    JournalSummary,
    OperationsByLink,
    PushEnd,
    PushStart,
    RepeatedPull,
    SpentDrops,
    WriteIntent,
    WriteResult,
)
from isid_tui.sync.updates import LinkUpdate, Operation, TagComparator, invert_update

# The tag that marks a dropped link on a server without an archive.
DROP_TAG = "isid-dropped"


class LinkWrite(NamedTuple):
    """`applied` is the part of the intent's update that took effect."""

    intent: WriteIntent
    result: WriteResult
    applied: LinkUpdate


def removes_drop_mark(update: LinkUpdate) -> bool:
    return update.archive is False or DROP_TAG in update.remove_tags


class PushHistory:
    """The mappings are keyed by `LinkUpdate.link_key`."""

    def __init__(self, records: Iterable[JournalRecord], comparator: TagComparator) -> None:
        self._comparator = comparator
        # The last intent, if it has no result. Its write may have been applied in part, in full or not at all.
        self.pending_intent: WriteIntent | None = None
        self.writes: dict[tuple[str, str], list[LinkWrite]] = {}
        # The operations that were rolled back, and those that the server reverted.
        self.held_operations: dict[tuple[str, str], set[Operation]] = defaultdict(set)
        self.reverted_operations: dict[tuple[str, str], set[Operation]] = defaultdict(set)
        # The links whose drop was pushed, but is not yet spent in the decisions.
        self.unspent_drop_urls: set[str] = set()
        # The last intent that took effect, other than in a rollback.
        self.last_push: WriteIntent | None = None
        self._push_starts: dict[int, PushStart] = {}
        self._push_count = 0
        self.is_interrupted = False
        for record in records:
            self.replay_record(record)

    @property
    def next_push_number(self) -> int:
        """An interrupted push is resumed under its own number."""
        return self._push_count if self.is_interrupted else self._push_count + 1

    @property
    def last_push_start(self) -> PushStart | None:
        return self._push_starts.get(self.last_push.push) if self.last_push else None

    def replay_record(self, record: JournalRecord) -> None:
        match record:
            case PushStart():
                self._push_starts[record.push] = record
            case WriteIntent():
                self.pending_intent = record
                self._push_count = max(self._push_count, record.push)
                self.is_interrupted = not record.is_rollback
            case WriteResult() if self.pending_intent:
                self._add_write(self.pending_intent, record)
                self.pending_intent = None
            case HeldUpdates():
                self.is_interrupted = False
                for update in record.updates:
                    self.held_operations[update.link_key] |= self._comparator.list_operations(update)
            case SpentDrops():
                self.unspent_drop_urls.difference_update(record.urls)
            case PushEnd():
                self.is_interrupted = False
            case RepeatedPull():
                self._supersede_writes(record.pull)
            case JournalSummary():
                self._restore_summary(record)

    def create_summary(self) -> JournalSummary:
        held = _dump_operations(self.held_operations)
        reverted = _dump_operations(self.reverted_operations)
        return JournalSummary(self._push_count, held, reverted, tuple(sorted(self.unspent_drop_urls)))

    def list_rolled_back_updates(self) -> list[LinkUpdate]:
        """Returns what the rollbacks of the last push have applied."""
        return [
            write.applied
            for writes in self.writes.values()
            for write in writes
            if write.intent.is_rollback and self.last_push and write.intent.push == self.last_push.push
        ]

    def list_resumed_removals(self) -> list[str]:
        """Returns the tags that an interrupted push has removed from any link."""
        return [
            tag
            for writes in self.writes.values()
            for write in writes
            if self.is_interrupted and write.intent.push == self._push_count
            for tag in write.applied.remove_tags
        ]

    def list_rollback_updates(self) -> list[LinkUpdate]:
        """Returns the inverse of the last push that wrote anything, except for the links already rolled back."""
        updates = []
        for link_writes in self.writes.values():
            writes = [write for write in link_writes if self.last_push and write.intent.push == self.last_push.push]
            is_rolled_back = any(write.intent.is_rollback and write.result.is_complete for write in writes)
            if writes and not is_rolled_back and not (update := self._invert_writes(writes)).is_empty:
                updates.append(update)
        return updates

    def _invert_writes(self, writes: list[LinkWrite]) -> LinkUpdate:
        """Inverts the net effect of `writes`, so that edits which the user made between them are retained."""
        subtract_tags = self._comparator.subtract_tags
        net = replace(writes[0].applied, old_tags=writes[-1].result.tags)
        for update in (write.applied for write in writes[1:]):
            added = (*net.add_tags, *subtract_tags(update.add_tags, net.remove_tags))
            removed = (*net.remove_tags, *subtract_tags(update.remove_tags, net.add_tags))
            net = replace(
                net,
                add_tags=subtract_tags(added, update.remove_tags),
                remove_tags=subtract_tags(removed, update.add_tags),
                archive=net.archive if update.archive is None else update.archive or None,
                ai_tags=net.ai_tags + subtract_tags(update.ai_tags, net.ai_tags),
            )
        return self._comparator.compute_remainder(invert_update(net), net.old_tags, writes[-1].result.archived)

    def _restore_summary(self, summary: JournalSummary) -> None:
        self.is_interrupted = False
        self._push_count = summary.push_count
        self.held_operations = _load_operations(summary.held_operations)
        self.reverted_operations = _load_operations(summary.reverted_operations)
        self.unspent_drop_urls = set(summary.unspent_drop_urls)

    def _supersede_writes(self, pull: str) -> None:
        def clear_pull(intent: WriteIntent) -> WriteIntent:
            return replace(intent, pull="") if intent.pull == pull else intent

        self.pending_intent = self.pending_intent and clear_pull(self.pending_intent)
        for writes in self.writes.values():
            writes[:] = [write._replace(intent=clear_pull(write.intent)) for write in writes]

    def _add_write(self, intent: WriteIntent, result: WriteResult) -> None:
        comparator = self._comparator
        link_key = intent.update.link_key
        applied = comparator.select_applied(intent.update, result.tags, result.archived)
        if applied.is_empty and not result.is_complete:
            return
        self.writes.setdefault(link_key, []).append(LinkWrite(intent, result, applied))
        if intent.is_rollback:
            if removes_drop_mark(applied):
                self.unspent_drop_urls.discard(applied.url)
            return
        if not applied.is_empty:
            self.last_push = intent
        if applied.archive or DROP_TAG in applied.add_tags:
            self.unspent_drop_urls.add(applied.url)
        operations = comparator.list_operations(intent.update)
        self.held_operations[link_key] -= operations
        self.reverted_operations[link_key] -= operations
        if result.is_complete:
            self.reverted_operations[link_key] |= operations - comparator.list_operations(applied)


def _dump_operations(operations: dict[tuple[str, str], set[Operation]]) -> OperationsByLink:
    return tuple((link_key, tuple(sorted(values))) for link_key, values in operations.items() if values)


def _load_operations(operations: OperationsByLink) -> dict[tuple[str, str], set[Operation]]:
    return defaultdict(set, {link_key: set(values) for link_key, values in operations})
