"""Stores a collection's decisions in a JSON Lines file. They are applied in order."""

import contextlib
import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from isid_tui.model.decision_parsing import InvalidDecisionError, parse_decision
from isid_tui.model.decisions import Decision
from isid_tui.model.errors import IsidError
from isid_tui.runtime import atomic_write, files

CURATION_FORMAT_VERSION = 3
_MIN_FORMAT_VERSION = 1
_LINE_CACHE_SIZE = 1 << 17
_CURATION_SUFFIX = ".curation.jsonl"
_HEADER_KEY = "isid-curation"


class _NewerFormatError(Exception):
    pass


def read_decisions(path: Path) -> list[Decision]:
    try:
        lines = path.read_bytes().splitlines()
    except FileNotFoundError:
        return []
    decisions = []
    for line_number, line in enumerate(lines, 1):
        try:
            decisions += _parse_line(line)
        except _NewerFormatError:
            raise IsidError(
                f"{path} has a newer format than this isid reads ({CURATION_FORMAT_VERSION}). Upgrade isid."
            ) from None
        except InvalidDecisionError as error:
            raise IsidError(f"{path}, line {line_number}: {error}. Fix or delete that line.") from None
    return decisions


@lru_cache(_LINE_CACHE_SIZE)
def _parse_line(line: bytes) -> list[Decision]:
    """Returns one decision, or none for a blank line or the header. Cached, since each change rereads the file."""
    try:
        text = line.decode("utf-8-sig").strip()
        if not text:
            return []
        entry = json.loads(text)
    except UnicodeError:
        raise InvalidDecisionError("it is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise InvalidDecisionError(f"the JSON is invalid at column {error.colno} ({error.msg})") from None
    except ValueError, RecursionError:
        raise InvalidDecisionError("it is not a decision") from None
    if not isinstance(entry, dict) or _HEADER_KEY not in entry:
        return [parse_decision(entry, text)]
    if not isinstance(entry[_HEADER_KEY], int | float) or entry[_HEADER_KEY] < _MIN_FORMAT_VERSION:
        raise InvalidDecisionError(f'it must be {{"{_HEADER_KEY}": {CURATION_FORMAT_VERSION}}}')
    if entry[_HEADER_KEY] not in range(_MIN_FORMAT_VERSION, CURATION_FORMAT_VERSION + 1):
        raise _NewerFormatError
    return []


def _write_lines(path: Path, lines: list[str], mode: int = files.OWNER_ONLY_MODE) -> None:
    files.make_private_directory(path.parent)
    with atomic_write.write_atomically(path.resolve(), files.OWNER_ONLY_MODE) as temporary_file:
        temporary_file.write_text("".join(line + "\n" for line in lines), "utf-8", "backslashreplace")
        temporary_file.chmod(mode)


def _write_decisions(path: Path, decisions: list[Decision], mode: int = files.OWNER_ONLY_MODE) -> None:
    _write_lines(
        path,
        [json.dumps({_HEADER_KEY: CURATION_FORMAT_VERSION}), *(decision.to_line() for decision in decisions)],
        mode,
    )


def subtract_decisions(decisions: list[Decision], others: list[Decision]) -> list[Decision]:
    """Returns the multiset difference, in order: each of `others` removes one equal decision."""
    counts = Counter(others)
    remaining = []
    for decision in decisions:
        if counts[decision]:
            counts[decision] -= 1
        else:
            remaining.append(decision)
    return remaining


@dataclass(frozen=True)
class RedoEntry:
    """An undone decision, its index in the list, and the number of equal decisions that remained.

    It can be redone only while that count is unchanged, so a partly saved undo or redo cannot duplicate a decision.
    """

    index: int
    decision: Decision
    remaining_count: int = 0


class CurationStore:
    """The decisions about input files opened without a library. `stem` is the path prefix of this user's files."""

    def __init__(self, stem: Path) -> None:
        self.stem = stem
        self.path = self.get_personal_path(_CURATION_SUFFIX)

    def get_personal_path(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + suffix)

    def get_paths(self) -> list[Path]:
        """The files that `read` depends on."""
        return [self.path]

    def exists(self) -> bool:
        return any(path.exists() for path in self.get_paths())

    def read(self) -> list[Decision]:
        return read_decisions(self.path)

    def read_last_known(self) -> list[Decision]:
        return self.read()

    @contextlib.contextmanager
    def edit_decisions(self) -> Iterator[list[Decision]]:
        """Locks and rereads the file, yields its decisions, and writes them back, so concurrent edits are not lost."""
        files.make_private_directory(self.path.parent)
        with files.lock_path(self.path, "Waiting to save"):
            decisions = self.read()
            yield decisions
            _write_decisions(self.path, decisions)

    @contextlib.contextmanager
    def edit_markers(self) -> Iterator[list[Decision]]:
        """Like `edit_decisions`, for a write that is not a user's decision, so the decided time is preserved."""
        decided_time = self.get_decided_time()
        with self.edit_decisions() as decisions:
            yield decisions
        self.set_decided_time(decided_time)

    def get_decided_time(self) -> int:
        """When a decision was last made or undone, in nanoseconds since 1970; or 0."""
        return max(
            (signature.modified for signature in map(files.get_file_signature, self.get_paths()) if signature),
            default=0,
        )

    def set_decided_time(self, time: int) -> None:
        """Restores the modification time after a write that was not a user's decision."""
        with contextlib.suppress(OSError):
            os.utime(self.path, ns=(time, time))

    def delete_files(self) -> None:
        """Deletes the store's files. Call it only after the decisions are stored elsewhere."""
        for path in (*self.get_paths(), *map(self.get_personal_path, (".base.jsonl", ".copy.jsonl", ".undone.jsonl"))):
            with contextlib.suppress(OSError):
                path.unlink()

    def read_redo_stack(self) -> list[RedoEntry]:
        """Returns the entries that this user can redo, the most recent last."""
        try:
            entries = map(json.loads, self.get_personal_path(".undone.jsonl").read_bytes().splitlines())
            return [
                RedoEntry(int(index), parse_decision(json.loads(line), line), *count) for index, line, *count in entries
            ]
        except FileNotFoundError, ValueError, TypeError:
            return []

    def write_redo_stack(self, redo_stack: list[RedoEntry]) -> None:
        path = self.get_personal_path(".undone.jsonl")
        if redo_stack:
            _write_lines(
                path,
                [json.dumps([entry.index, entry.decision.to_line(), entry.remaining_count]) for entry in redo_stack],
            )
        else:
            path.unlink(missing_ok=True)


class SharedCurationStore(CurationStore):
    """The decisions about a library, stored next to it and shared by all its users.

    A user without write access has a local list, and a copy of the shared list that it was based on. Reading
    performs a three-way merge with the current shared list. The result is written there once the directory is
    writable.
    """

    def __init__(self, library: Path, stem: Path) -> None:
        super().__init__(stem)
        self.library = library
        self.path = library.with_name(library.name.removesuffix(".duckdb") + _CURATION_SUFFIX)
        self._local_path = self.get_personal_path(_CURATION_SUFFIX)
        self._base_path = self.get_personal_path(".base.jsonl")
        self._backup_path = self.get_personal_path(".copy.jsonl")

    def get_paths(self) -> list[Path]:
        return [self.path, self._local_path]

    def is_writable(self) -> bool:
        return os.access(self.path.parent, os.W_OK)

    def get_file_mode(self) -> int:
        """Returns the library's permission bits, so that whoever can read it can read the decisions."""
        return self.library.stat().st_mode & 0o666 | 0o200 if self.library.exists() else files.OWNER_ONLY_MODE

    def read(self) -> list[Decision]:
        return self._merge_local(read_decisions(self.path))

    def read_last_known(self) -> list[Decision]:
        """Reads the decisions, or their backup if the shared file is missing."""
        return self.read() if self.path.exists() else read_decisions(self._backup_path)

    def has_local_decisions(self) -> bool:
        return self._local_path.exists()

    def read_unshared_decisions(self) -> list[Decision]:
        """This user's decisions that the shared file lacks."""
        local = read_decisions(self._local_path)
        return subtract_decisions(local, self._get_merge_base(local, read_decisions(self.path)))

    @contextlib.contextmanager
    def edit_decisions(self) -> Iterator[list[Decision]]:
        is_writable = self.is_writable()
        target = self.path if is_writable else self._local_path
        files.make_private_directory(target.parent)
        with files.lock_path(target, "Waiting to save"):
            shared = read_decisions(self.path)
            decisions = self._merge_local(shared)
            yield decisions
            if is_writable:
                _write_decisions(self.path, decisions, self.get_file_mode())
                self._local_path.unlink(missing_ok=True)
                self._base_path.unlink(missing_ok=True)
            else:
                _write_decisions(self._local_path, decisions)
                _write_decisions(self._base_path, shared)
            self.write_backup(decisions)

    def write_backup(self, decisions: list[Decision]) -> None:
        """Backs up `decisions` in case the library is moved without them. Write errors are ignored."""
        with contextlib.suppress(OSError, IsidError):
            if read_decisions(self._backup_path) != decisions:
                _write_decisions(self._backup_path, decisions)

    def _merge_local(self, shared: list[Decision]) -> list[Decision]:
        if not self.has_local_decisions():
            return shared.copy()
        local = read_decisions(self._local_path)
        base = self._get_merge_base(local, shared)
        if base == shared:
            return local
        return subtract_decisions(shared, subtract_decisions(base, local)) + subtract_decisions(local, base)

    def _get_merge_base(self, local: list[Decision], shared: list[Decision]) -> list[Decision]:
        """Returns the stored merge base, or else the intersection of `local` and `shared`."""
        return (
            read_decisions(self._base_path)
            if self._base_path.exists()
            else subtract_decisions(local, subtract_decisions(local, shared))
        )
