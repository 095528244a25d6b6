"""Adds input files to a library and removes sources from it. Each operation is atomic."""

import contextlib
import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from isid_tui.library import database, views
from isid_tui.library.loading.copying import copy_excluding_sources
from isid_tui.library.loading.registration import LoadResult, NewSource, register_sources
from isid_tui.library.loading.revision_reports import describe_earlier_revision
from isid_tui.library.sources import READ_OPTIONS_KEY_LENGTH, SourceRecord, SourceRole, read_sources
from isid_tui.library.writer import SaveWriter
from isid_tui.model.errors import AmbiguousDates, Cancelled, IsidError
from isid_tui.readers.context import (
    Dump,
    LoadStatus,
    ReadContext,
    ReadOptions,
    SensitiveFileError,
    SourceReport,
    UnrecognisedFormatError,
)
from isid_tui.readers.formats.note_directories import compute_directory_key
from isid_tui.readers.formats.registry import has_data_extension
from isid_tui.readers.layouts import DEFAULT_COLUMN_NAMES
from isid_tui.readers.saves import read_saves
from isid_tui.readers.sources.archives import find_dumps
from isid_tui.runtime import files

# Increment when the readers produce different posts from the same file. Loading it again then replaces its source.
READER_VERSION = 6


@dataclass(frozen=True)
class _StoredSource:
    """A source in the library. `read_options_key` is the key of its reader version and options."""

    id: int
    read_options_key: str
    source: SourceRecord


@dataclass
class _PendingFile:
    """The state of one input file during a load."""

    dump: Dump
    # The user of its posts, if it names none.
    user: str
    # The key of the reader version and options.
    read_options_key: str
    previous: _StoredSource | None = None
    failure: IsidError | None = None

    @cached_property
    def digest(self) -> str:
        if self.dump.is_note_directory:
            return _compute_directory_digest(self.dump)
        digest = hashlib.sha256(ascii(self.dump.sheet).encode() if self.dump.sheet else b"")
        wal_path = self.dump.path.with_name(self.dump.path.name + "-wal")
        for path in [self.dump.path, *sorted(self.dump.lookup_files.values()), *filter(Path.exists, [wal_path])]:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()

    def get_identity(self, has_embedded_user_names: bool) -> str:
        """Returns the content hash, followed by `user` unless the file contains its own user names."""
        return self.digest if has_embedded_user_names else f"{self.digest}:{self.user}"

    def find_stored_source(self, sources: dict[str, _StoredSource]) -> _StoredSource | None:
        if not sources or self.dump.error_message:
            return None
        return sources.get(self.get_identity(has_embedded_user_names=True)) or sources.get(
            self.get_identity(has_embedded_user_names=False)
        )

    @property
    def retains_previous_source(self) -> bool:
        """Whether the file failed and its previous source stays. That of a sensitive file is removed."""
        return self.failure is not None and not isinstance(self.failure, SensitiveFileError)


def _compute_file_digest(path: Path) -> str:
    """Returns "" for an unreadable file, which the reader reports."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _compute_directory_digest(dump: Dump) -> str:
    """The names are included, since a note's name can give its title and its date."""
    members = [
        (member.name.removeprefix(dump.name), _compute_file_digest(member.path)) for member in dump.members or ()
    ]
    return hashlib.sha256(ascii(members).encode()).hexdigest()


def get_version_prefix() -> str:
    return f"r{READER_VERSION:03d}"


def _get_read_options_key(dump: Dump, options: ReadOptions) -> str:
    """Returns a key of everything that affects the posts read from the same bytes, except the user name."""
    ignores_privacy_marks = dump.is_only_input and bool({"private", "shared"} & options.columns.keys())
    options_key = files.compute_short_hash(replace(options, user=options.user and "given"), ignores_privacy_marks)
    return (get_version_prefix() + options_key)[:READ_OPTIONS_KEY_LENGTH]


class _LoadJob:
    def __init__(
        self, staged_library: database.StagedLibrary, paths: Sequence[Path], options: ReadOptions, is_cache: bool
    ) -> None:
        self._staged_library = staged_library
        self._options = options
        self._is_adding = staged_library.had_library and not is_cache
        self._is_cache = is_cache
        self._stored_by_identity = self._read_stored_sources()
        ids_by_directory = {path: ids for path in paths if (ids := self._find_note_directory_ids(path))}
        dumps = find_dumps(paths, staged_library.staging_directory, options, ids_by_directory.keys())
        self.files = [
            _PendingFile(dump, options.user or dump.owner, _get_read_options_key(dump, options)) for dump in dumps
        ]
        for file in self.files:
            file.previous = file.find_stored_source(self._stored_by_identity)
        self._superseded_ids = {source_id for file in self.files for source_id in self._find_superseded_ids(file)}
        if options.lists == "users" and self.files:
            self._superseded_ids.update(*ids_by_directory.values())

    def _find_note_directory_ids(self, path: Path) -> list[int]:
        """Returns the ids of the sources that read `path` as a directory of notes."""
        key = compute_directory_key(path)
        sources = (stored.source for stored in self._stored_by_identity.values())
        return [source.id for source in sources if source.facts and source.facts.directory == key]

    def _find_superseded_ids(self, file: _PendingFile) -> list[int]:
        """For a directory of notes: the sources that are one of its files, or a state to which it has reverted."""
        if not file.dump.is_note_directory or not self._stored_by_identity:
            return []
        paths = {member.name: member.path for member in file.dump.members or ()}
        source_ids = [
            stored.id
            for identity, stored in self._stored_by_identity.items()
            if stored.source.name in paths
            and identity.partition(":")[0] == _compute_file_digest(paths[stored.source.name])
        ]
        if file.previous and not file.previous.source.is_current and file.dump.path.is_dir():
            source_ids.append(file.previous.id)
            file.previous = None
        return source_ids

    def _read_stored_sources(self) -> dict[str, _StoredSource]:
        if not self._is_adding:
            return {}
        with database.open_read_only(self._staged_library.path) as library:
            sources = read_sources(library)
        return {
            source.digest[READ_OPTIONS_KEY_LENGTH:]: _StoredSource(
                source.id, source.digest[:READ_OPTIONS_KEY_LENGTH], source
            )
            for source in sources
        }

    def run(self) -> LoadResult:
        while (result := self._attempt_load()) is None:
            self._staged_library.exit_stack.close()
            self._staged_library.file.unlink()
        return result

    def _get_outdated_ids(self) -> set[int]:
        """Returns the ids of the sources that this load replaces or removes."""
        return self._superseded_ids | {
            file.previous.id
            for file in self.files
            if file.previous
            and file.previous.read_options_key != file.read_options_key
            and not file.retains_previous_source
        }

    def _attempt_load(self) -> LoadResult | None:
        """Returns None if a file failed after modifying the staged library. The next attempt skips that file."""
        outdated_ids = self._get_outdated_ids()
        if outdated_ids:
            connection = copy_excluding_sources(
                self._staged_library, outdated_ids, "Removing the previously loaded posts"
            )
        else:
            connection = self._staged_library.open_new_file(copy=self._is_adding)
        writer = self._staged_library.exit_stack.enter_context(SaveWriter(connection))
        current_by_identity = {
            identity: source for identity, source in self._stored_by_identity.items() if source.id not in outdated_ids
        }
        next_id = max((source.id for source in self._stored_by_identity.values()), default=0) + 1
        reports = []
        added: list[NewSource] = []
        duplicate_reports: dict[int, SourceReport] = {}
        has_orphan_rows = False
        for file in self.files:
            if not file.failure and (stored := file.find_stored_source(current_by_identity)):
                reports.append(SourceReport(file.dump.name, LoadStatus.ALREADY_LOADED))
                duplicate_reports[stored.id] = reports[-1]
                continue
            if not file.failure:
                read_context = self._read_file(file, next_id, writer)
                has_orphan_rows |= file.failure is not None and read_context.report.merged > 0
            if file.failure:
                reports.append(_make_skipped_report(file))
                continue
            identity = file.get_identity(has_embedded_user_names=not read_context.report.user)
            source = _make_source_record(next_id, file.read_options_key + identity, file, read_context)
            current_by_identity[identity] = _StoredSource(next_id, file.read_options_key, source)
            previous_source = file.previous.source if file.previous else None
            added.append(NewSource(source, file.dump, read_context.report, previous_source))
            reports.append(read_context.report)
            next_id += 1
        if has_orphan_rows or outdated_ids != self._get_outdated_ids():
            return None
        writer.flush()
        result = register_sources(self._staged_library, added, self._is_cache) if added else LoadResult()
        sources = read_sources(self._staged_library.connection) if duplicate_reports else []
        for source in sources:
            if source.id in duplicate_reports and not source.is_current:
                duplicate_reports[source.id].warnings.append(describe_earlier_revision(source, sources, self._is_cache))
        needs_views = not views.has_views(connection) and any(not file.failure for file in self.files)
        if added or outdated_ids or needs_views:
            self._staged_library.commit()
        return replace(result, reports=_merge_note_reports(self.files, reports))

    def _read_file(self, file: _PendingFile, source_id: int, writer: SaveWriter) -> ReadContext:
        """Stores the file's rows. If the file is optional, an error is recorded in `file.failure` and not raised."""
        read_context = ReadContext(file.dump, self._options, self._staged_library.staging_directory)
        with ThreadPoolExecutor(1) as executor:
            executor.submit(lambda: file.digest)
            try:
                for saves in read_saves(read_context):
                    writer.add_saves(source_id, saves)
                    read_context.report.merged += len(saves)
            except Cancelled, AmbiguousDates:
                raise
            except IsidError as error:
                if isinstance(error, SensitiveFileError) and file.previous and not file.dump.is_optional:
                    fix = f"run isid sources --remove {file.previous.id} on it"
                    raise SensitiveFileError(
                        f"{error} The library still has its posts from an earlier load: {fix}."
                    ) from None
                if not file.dump.is_optional:
                    raise
                file.failure = error
        if file.previous:
            is_same_version = file.previous.read_options_key.startswith(get_version_prefix())
            difference = "with other options" if is_same_version else "by another version of isid"
            read_context.add_warning(f"This file was loaded before {difference}. This load replaces that one.")
        if not read_context.report.merged:
            read_context.add_warning(f"This {'directory' if file.dump.is_note_directory else 'file'} has no links.")
        return read_context


def _make_skipped_report(file: _PendingFile) -> SourceReport:
    warnings = []
    # Give the reason only for files that look like data, not for images and other unrelated files.
    if not isinstance(file.failure, UnrecognisedFormatError) or has_data_extension(file.dump.name) or file.dump.sheet:
        reason = str(file.failure).removeprefix(file.dump.name).lstrip(":, ")
        warnings.append(f"Passed over: {reason}")
        if " --" in reason:
            warnings.append("Load it by itself for that, since an option applies to every file of a load.")
    if file.previous:
        outcome = "kept" if file.retains_previous_source else "removed"
        warnings.append(f"It was loaded before. Its posts from that load are {outcome}.")
    return SourceReport(file.dump.name, LoadStatus.PASSED_OVER, warnings=warnings)


def _merge_note_reports(input_files: list[_PendingFile], reports: list[SourceReport]) -> list[SourceReport]:
    """Counts the unrelated files of a directory of notes in its report, and omits their own reports."""
    pairs = list(zip(input_files, reports, strict=True))
    directory_reports = {file.dump.name: report for file, report in pairs if file.dump.is_note_directory}
    merged = []
    for file, report in pairs:
        is_unrelated = isinstance(file.failure, UnrecognisedFormatError) and not file.previous
        has_advice = any(" --" in warning for warning in report.warnings)
        if file.dump.note_directory and is_unrelated and not has_advice:
            directory_reports[file.dump.note_directory].files_without_links += 1
        else:
            merged.append(report)
    return merged


def _get_modified_time(dump: Dump) -> float | None:
    """None for a pipe or a member of a zip, whose `path` is only a temporary copy."""
    path = Path(dump.name)
    return path.stat().st_mtime if path.is_file() else None


def _make_source_record(source_id: int, digest: str, file: _PendingFile, read_context: ReadContext) -> SourceRecord:
    is_revision = read_context.facts.is_complete and not read_context.options.append
    return SourceRecord(
        id=source_id,
        name=read_context.report.name,
        format=read_context.report.format,
        digest=digest,
        loaded=datetime.now(UTC).replace(tzinfo=None),
        rows=read_context.report.merged,
        role=SourceRole.REVISION if is_revision else SourceRole.ADDITION,
        is_user_named=bool(read_context.options.user) or not read_context.report.user,
        file_modified=_get_modified_time(file.dump),
        options=read_context.options,
        facts=read_context.facts,
    )


def load_files(library: Path, paths: Sequence[Path], options: ReadOptions, is_cache: bool = False) -> LoadResult:
    """Adds the files at `paths`, read with `options`, to the DuckDB file `library`.

    With `is_cache`, the library is a cache of exactly these files, and its previous content is discarded.
    """
    if unknown := options.columns.keys() - DEFAULT_COLUMN_NAMES.keys():
        raise IsidError(f"--column has no role {min(unknown)}. The roles are {', '.join(DEFAULT_COLUMN_NAMES)}.")
    if options.lists not in (None, "users", "subjects"):
        raise IsidError(f"--lists takes users or subjects, not {options.lists}.")
    with database.stage_library(library) as staged_library:
        job = _LoadJob(staged_library, paths, options, is_cache)
        result = job.run()
    if all(file.failure and not file.previous for file in job.files):
        reasons = [
            f"{source_report.name}: {warning}" for source_report in result.reports for warning in source_report.warnings
        ]
        problem = f"{', '.join(map(os.fspath, paths))}: no bookmark files were found in it."
        raise IsidError("\n".join([problem, *reasons[:10]]))
    return result


def remove_source(library: Path, source_id: int) -> None:
    """Rewrites the DuckDB file `library` without the source `source_id`."""
    with database.stage_library(library) as staged_library:
        copy_excluding_sources(staged_library, [source_id], "Removing the source")
        staged_library.commit()
