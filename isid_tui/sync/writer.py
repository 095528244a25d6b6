"""Writes one link: reads it, journals the intent, writes, reads it back and journals the result."""

import time
from collections.abc import Callable
from dataclasses import fields, replace
from datetime import UTC, datetime
from typing import NamedTuple

from isid_tui.model.remotes import PushStatus, RemoteLink
from isid_tui.runtime.progress import report_progress
from isid_tui.sync.errors import RejectedWrite, RemoteError, TransientRemoteError
from isid_tui.sync.interface import Client
from isid_tui.sync.journal import Journal, JournalRecord, WriteIntent, WriteResult
from isid_tui.sync.push_history import PushHistory
from isid_tui.sync.updates import LinkUpdate, TagComparator

# The delay before each retry of a link.
RETRY_DELAYS_SECONDS: tuple[float, ...] = (1, 2, 4, 8)
# A longer Retry-After stops the push, which the next run resumes.
_MAX_RETRY_AFTER_SECONDS = 120
_CANCELLATION_POLL_SECONDS = 0.1


class WriteOutcome(NamedTuple):
    status: PushStatus
    reason: str = ""


def read_pending_result(client: Client, intent: WriteIntent) -> WriteResult:
    """Determines how much of the interrupted write `intent` the server has applied."""
    return _infer_result(TagComparator(client.get_tag_key), intent.update, client.get_link(intent.update.id))


def _infer_result(comparator: TagComparator, update: LinkUpdate, link: RemoteLink | None) -> WriteResult:
    """The result omits changes of other tags than those of `update`, so they are still detected as conflicts."""
    if link is None or link.url != update.url:
        return WriteResult(update.old_tags, not update.archive, is_complete=False)
    applied = comparator.select_applied(update, link.tags, link.archived)
    return WriteResult(comparator.compute_new_tags(applied), link.archived, is_complete=applied == update)


class LinkWriter:
    """The caller holds the lock of `journal`. `pull` identifies the pull on which the updates are based."""

    def __init__(self, client: Client, journal: Journal, pull: str, is_rollback: bool) -> None:
        self._client = client
        self._journal = journal
        self._pull = pull
        self._is_rollback = is_rollback
        self._comparator = TagComparator(client.get_tag_key)
        self.history = PushHistory(journal.read_records(), self._comparator)
        # The link as it was read before the last write request, until that write has a result.
        self._link_before_write: RemoteLink | None = None
        # The tags that an interrupted write left on its link, which are no conflict.
        self._recovered_tags: dict[tuple[str, str], tuple[str, ...]] = {}

    def append_record(self, record: JournalRecord) -> None:
        self._journal.append_record(record)
        self.history.replay_record(record)

    def recover_pending_write(self) -> None:
        """Journals the result of a write that an earlier run left without one."""
        if intent := self.history.pending_intent:
            result = self._call_with_retries(lambda: read_pending_result(self._client, intent))
            self.append_record(result)
            self._recovered_tags[intent.update.link_key] = result.tags

    def write_update(self, update: LinkUpdate) -> WriteOutcome:
        """Raises RemoteError if the server remains unavailable, or if the write changed another field."""
        return self._call_with_retries(lambda: self._attempt_update(update))

    def _attempt_update(self, update: LinkUpdate) -> WriteOutcome:
        link = self._client.get_link(update.id)
        if self._link_before_write and link and self._infer_pending_result(link).is_complete:
            return self._verify_write(link)
        if link is None or (outcome := self._check_precondition(update, link)):
            self._abandon_write(link)
            return outcome if link and outcome else WriteOutcome(PushStatus.CONFLICT, "the link no longer exists")
        tags = self._comparator.compute_new_tags(update)
        remainder = self._compute_remainder(update, link)
        if not self._link_before_write:
            removed_ai_tags = tuple(tag for tag in link.ai_tags if tag in remainder.remove_tags)
            self._append_intent(replace(remainder, ai_tags=update.ai_tags + removed_ai_tags))
        archived = link.archived if update.archive is None else update.archive
        self._link_before_write = link
        try:
            self._client.update_link(link, tags, archived, update.ai_tags)
        except RejectedWrite as error:
            self._abandon_write(self._client.get_link(update.id))
            return WriteOutcome(PushStatus.FAILED, str(error))
        if (written := self._client.get_link(update.id)) is None:
            self._abandon_write(None)
            return WriteOutcome(PushStatus.CONFLICT, "the link was deleted during the write")
        return self._verify_write(written)

    def _check_precondition(self, update: LinkUpdate, link: RemoteLink) -> WriteOutcome | None:
        """Returns why `link` must not be written, or None."""
        if link.url != update.url:
            return WriteOutcome(PushStatus.CONFLICT, "its id now names another URL")
        if self._compute_remainder(update, link).is_empty:
            return WriteOutcome(PushStatus.UNCHANGED, "the server has this change already")
        if not self._has_expected_tags(update, link):
            event = "push" if self._is_rollback else "pull"
            return WriteOutcome(PushStatus.CONFLICT, f"its tags changed since the {event}")
        if hazard := self._client.describe_update_hazard(link, self._comparator.compute_new_tags(update)):
            return WriteOutcome(PushStatus.SKIPPED, hazard)
        return None

    def _has_expected_tags(self, update: LinkUpdate, link: RemoteLink) -> bool:
        comparator = self._comparator
        if self._link_before_write and (intent := self.history.pending_intent):
            return comparator.is_on_path(intent.update, link.tags)
        recovered_tags = self._recovered_tags.get(update.link_key, update.old_tags)
        if comparator.are_equal(link.tags, recovered_tags) and comparator.is_on_path(update, link.tags):
            return True
        expected = update.old_tags, comparator.compute_new_tags(update)
        return any(comparator.are_equal(link.tags, tags) for tags in expected)

    def _compute_remainder(self, update: LinkUpdate, link: RemoteLink) -> LinkUpdate:
        return self._comparator.compute_remainder(update, link.tags, link.archived)

    def _append_intent(self, update: LinkUpdate) -> None:
        last_push = self.history.last_push
        number = last_push.push if self._is_rollback and last_push else self.history.next_push_number
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self.append_record(WriteIntent(number, self._is_rollback, self._pull, now, update))

    def _infer_pending_result(self, link: RemoteLink | None) -> WriteResult:
        assert self.history.pending_intent
        return _infer_result(self._comparator, self.history.pending_intent.update, link)

    def _abandon_write(self, link: RemoteLink | None) -> None:
        if self._link_before_write:
            self.append_record(self._infer_pending_result(link))
            self._link_before_write = None

    def _verify_write(self, link: RemoteLink) -> WriteOutcome:
        before = self._link_before_write
        assert before and self.history.pending_intent
        update = self.history.pending_intent.update
        self.append_record(WriteResult(link.tags, link.archived, is_complete=True))
        self._link_before_write = None
        if changes := _describe_field_changes(before, link, update):
            raise RemoteError(
                f"The push to {self._client.remote.name} was stopped, because {update.url} changed during its write: "
                f"{changes}. Unless that was your own edit, restore the link on the server and report this."
            )
        if differences := self._describe_differences(update, link):
            return WriteOutcome(PushStatus.ADJUSTED, f"the server {differences}")
        return WriteOutcome(PushStatus.WRITTEN)

    def _describe_differences(self, update: LinkUpdate, link: RemoteLink) -> str:
        tags = self._comparator.compute_new_tags(update)
        differences = []
        if extra_tags := self._comparator.subtract_tags(link.tags, tags):
            differences.append(f"added {', '.join(extra_tags)}")
        if missing_tags := self._comparator.subtract_tags(tags, link.tags):
            differences.append(f"omitted {', '.join(missing_tags)}")
        if update.archive not in (None, link.archived):
            differences.append("ignored the archived flag")
        return " and ".join(differences)

    def _call_with_retries[Result](self, function: Callable[[], Result]) -> Result:
        for delay in RETRY_DELAYS_SECONDS:
            try:
                return function()
            except TransientRemoteError as error:
                if (error.retry_after or 0) > _MAX_RETRY_AFTER_SECONDS:
                    raise
                self._wait_for_retry(max(delay, error.retry_after or 0))
        return function()

    def _wait_for_retry(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (remaining_seconds := deadline - time.monotonic()) > 0:
            report_progress(f"{self._client.remote.name} is unavailable; retrying in {remaining_seconds:.0f} s")
            time.sleep(min(remaining_seconds, _CANCELLATION_POLL_SECONDS))


def _describe_field_changes(before: RemoteLink, after: RemoteLink, update: LinkUpdate) -> str:
    """Describes each field that differs although `update` does not set it, with its old value."""
    written = ("tags",) if update.archive is None else ("tags", "archived")
    return ", ".join(
        f"{field.name} was {getattr(before, field.name)!r}"
        for field in fields(RemoteLink)
        if field.compare and field.name not in written and getattr(before, field.name) != getattr(after, field.name)
    )
