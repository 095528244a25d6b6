"""The write-ahead log of a remote's pushes: a JSON Lines file that is appended to, and compacted."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from isid_tui.model.errors import IsidError
from isid_tui.model.remotes import Remote
from isid_tui.runtime import atomic_write, files
from isid_tui.sync.updates import LinkUpdate, Operation

JOURNAL_FORMAT_VERSION = 1
_HEADER_KEY = "isid-journal"


@dataclass(frozen=True)
class PushStart:
    """Precedes a push. `marker_sources` has the source of each `AppliedMarker` that the decisions then had."""

    push: int
    marker_sources: tuple[str, ...]


@dataclass(frozen=True)
class WriteIntent:
    """Precedes a write. It belongs to the push number `push`, or with `is_rollback` to the rollback of that push."""

    push: int
    is_rollback: bool
    # The content key of the pull on which the plan was based.
    pull: str
    # ISO 8601, in UTC.
    time: str
    update: LinkUpdate


@dataclass(frozen=True)
class WriteResult:
    """The link's state after the preceding `WriteIntent`. `is_complete` is false if the write was interrupted."""

    tags: tuple[str, ...]
    archived: bool
    is_complete: bool


@dataclass(frozen=True)
class HeldUpdates:
    """Changes that a rollback has revoked, which a push repeats only on request."""

    updates: tuple[LinkUpdate, ...]


@dataclass(frozen=True)
class SpentDrops:
    """The decisions now record that the drops of the links with these `urls` were pushed."""

    urls: tuple[str, ...]


@dataclass(frozen=True)
class PushEnd:
    """The push number `push` was not interrupted, so the next write begins another."""

    push: int


@dataclass(frozen=True)
class RepeatedPull:
    """A pull had the content key `pull` again, so it supersedes the earlier writes that were based on that key."""

    pull: str


type OperationsByLink = tuple[tuple[tuple[str, str], tuple[Operation, ...]], ...]


@dataclass(frozen=True)
class JournalSummary:
    """Ends a compacted journal, with the state of `PushHistory` that the deleted records contributed to."""

    push_count: int
    held_operations: OperationsByLink
    reverted_operations: OperationsByLink
    unspent_drop_urls: tuple[str, ...]


type JournalRecord = (
    PushStart | WriteIntent | WriteResult | HeldUpdates | SpentDrops | PushEnd | RepeatedPull | JournalSummary
)

_RECORD_TYPES: frozendict[str, type[JournalRecord]] = frozendict(
    {
        "start": PushStart,
        "intent": WriteIntent,
        "result": WriteResult,
        "hold": HeldUpdates,
        "spent": SpentDrops,
        "end": PushEnd,
        "pull": RepeatedPull,
        "summary": JournalSummary,
    }
)
_RECORD_NAMES = frozendict({record_type: name for name, record_type in _RECORD_TYPES.items()})


class Journal:
    """`append_record` and `replace_records` may be called only within `lock`."""

    def __init__(self, remote: Remote) -> None:
        self._remote_name = remote.name
        self.path = _get_journal_path(remote.name, remote.url)

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Excludes other pushes to the remote. Raises IsidError if one is running."""
        files.make_private_directory(self.path.parent)
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(files.lock_path(self.path, None))
            except BlockingIOError:
                raise IsidError(f"Another push to {self._remote_name} is running. Try again when it ends.") from None
            yield

    def read_records(self) -> list[JournalRecord]:
        """A last line without a newline is ignored: it was torn, so its write was never sent."""
        try:
            *lines, _ = self.path.read_bytes().split(b"\n")
        except FileNotFoundError:
            return []
        records = []
        for line_number, line in enumerate(lines, 1):
            try:
                if line_number == 1:
                    self._check_version(json.loads(line)[_HEADER_KEY])
                else:
                    records.append(_parse_record(json.loads(line)))
            except ValueError, KeyError, TypeError, msgspec.ValidationError:
                raise IsidError(
                    f"{self.path}, line {line_number}: the journal of {self._remote_name} is damaged. Move that file "
                    "away and run isid pull. Earlier pushes can then not be rolled back."
                ) from None
        return records

    def append_record(self, record: JournalRecord) -> None:
        """Returns once `record` is on disk."""
        with open(self.path, "a+b", opener=lambda path, flags: os.open(path, flags, files.OWNER_ONLY_MODE)) as file:
            is_new = _truncate_torn_line(file) == 0
            file.write(self._encode_records([record], has_header=is_new))
            file.flush()
            os.fsync(file.fileno())
        if is_new:
            files.flush_to_disk(self.path.parent)

    def replace_records(self, records: Iterable[JournalRecord]) -> None:
        """Atomically replaces the whole journal."""
        with atomic_write.write_atomically(self.path, files.OWNER_ONLY_MODE) as temporary_file:
            temporary_file.write_bytes(self._encode_records(records, has_header=True))

    def move_from(self, remote_name: str, remote_url: str) -> None:
        """Takes the journal that the account had under another name or URL, unless this journal exists."""
        old_path = _get_journal_path(remote_name, remote_url)
        if old_path.exists() and not self.path.exists():
            with files.lock_path(old_path, f"Waiting for the push to {remote_name}"), self.lock():
                files.replace_durably(old_path, self.path)

    def record_pull(self, pull: str, signature: files.FileSignature | None) -> None:
        """Supersedes the writes based on the content key `pull`. `signature` is the file's when the pull began.

        It does nothing if a push has run since then, because the pull may have missed its writes.
        """
        with contextlib.suppress(BlockingIOError), files.lock_path(self.path, None):
            if files.get_file_signature(self.path) != signature:
                return
            records = [
                record
                for record in self.read_records()
                if isinstance(record, WriteIntent | RepeatedPull) and record.pull == pull
            ]
            if records and isinstance(records[-1], WriteIntent):
                self.append_record(RepeatedPull(pull))

    def _encode_records(self, records: Iterable[JournalRecord], has_header: bool) -> bytes:
        entries = [{"record": _RECORD_NAMES[type(record)], **asdict(record)} for record in records]
        if has_header:
            entries.insert(0, {_HEADER_KEY: JOURNAL_FORMAT_VERSION, "remote": self._remote_name})
        return "".join(json.dumps(entry) + "\n" for entry in entries).encode()

    def _check_version(self, version: int) -> None:
        if version > JOURNAL_FORMAT_VERSION:
            raise IsidError(
                f"{self.path} has a newer format than this isid reads ({JOURNAL_FORMAT_VERSION}). Upgrade isid."
            )


def _get_journal_path(remote_name: str, remote_url: str) -> Path:
    return files.get_data_directory() / "journals" / f"{files.compute_short_hash(remote_name, remote_url)}.jsonl"


def _truncate_torn_line(file: BinaryIO) -> int:
    """Removes an unterminated last line of `file`, and returns the resulting size."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - 1))
    if file.read(1) in (b"", b"\n"):
        return size
    file.seek(0)
    return file.truncate(file.read().rfind(b"\n") + 1)


def _parse_record(entry: dict[str, Any]) -> JournalRecord:
    return msgspec.convert(entry, _RECORD_TYPES[entry["record"]])
