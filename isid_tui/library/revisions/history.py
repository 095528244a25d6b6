"""Exports opened without a library, retained in the data directory as baselines for the next export.

Their library is only a cache, and the file itself is usually overwritten by the next export.
"""

import contextlib
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pyarrow as pa
from duckdb import DuckDBPyConnection

from isid_tui.library import own_exports
from isid_tui.library.revisions.evidence import NamePrior, are_names_related, is_same_collection
from isid_tui.library.revisions.ordering import GetLinks, Revision, is_newer
from isid_tui.library.revisions.source_links import SaveReader
from isid_tui.library.sources import SourceRecord, SourceRole
from isid_tui.library.writer import insert_earlier_saves
from isid_tui.model.entries import SourceFacts
from isid_tui.runtime import atomic_write, files

# A directory with more accounts than this is treated as a community dataset, and is not recorded.
MAX_ACCOUNTS = 20
_MAX_RECORDS = 100
_MAX_BYTES = 500 << 20
_SAMPLE_SIZE = 64
# Reading a record takes time, so only the most recent few that may be of the same account are compared.
_MAX_CANDIDATES = 4


@dataclass(frozen=True)
class _ExportRecord:
    """The metadata of one export. The field names are stored JSON keys. `sample` has its lowest link keys."""

    name: str
    format: str
    digest: str
    rows: int
    user: str
    file_modified: float | None
    last_modified: int | None
    options_key: str
    sample: list[int]
    first_opened: float

    @property
    def path(self) -> Path:
        return _get_directory() / files.compute_short_hash(self.digest, self.options_key)


def add_baselines(connection: DuckDBPyConnection, sources: list[SourceRecord], get_links: GetLinks) -> None:
    """Gives each export the earlier revision that was last opened, and records the export itself.

    A baseline is appended to `sources`, and its rows go into `earlier_saves`.
    """
    exports = [source for source in sources if source.role is SourceRole.REVISION and source.is_current]
    if not 0 < len(exports) <= MAX_ACCOUNTS:
        return
    records = sorted(_iter_records(), key=lambda record: record.first_opened, reverse=True)
    next_id = max(source.id for source in sources) + 1
    reader = SaveReader(connection)
    for source in exports:
        record = _make_record(source, get_links)
        stored = next((each for each in records if each.path == record.path), None)
        if not source.previous:
            ids = range(next_id, next_id + _MAX_CANDIDATES)
            next_id = ids.stop
            candidates = _load_candidates(connection, source, record, records, ids, get_links)
            _select_baseline(source, stored or record, candidates, sources, get_links)
        if not stored and not own_exports.find_own_export(source.content_key):
            # Skip the record if the data directory is not writable.
            with contextlib.suppress(OSError):
                _write_record(record, reader.read_table([source.id]).drop_columns("source"))
    connection.execute("DELETE FROM earlier_saves WHERE NOT list_contains(?, source)", [[each.id for each in sources]])


def _make_record(source: SourceRecord, get_links: GetLinks) -> _ExportRecord:
    return _ExportRecord(
        name=source.name,
        format=source.format,
        digest=source.content_key,
        rows=source.rows,
        user=source.user or "",
        file_modified=source.file_modified,
        last_modified=source.facts.last_modified if source.facts else None,
        options_key=files.compute_short_hash(replace(source.options, user=None)),
        sample=get_links(source.id).distinctive_links.keys[:_SAMPLE_SIZE].tolist(),
        first_opened=time.time(),
    )


def _load_candidates(
    connection: DuckDBPyConnection,
    source: SourceRecord,
    source_record: _ExportRecord,
    records: Sequence[_ExportRecord],
    ids: range,
    get_links: GetLinks,
) -> list[tuple[SourceRecord, _ExportRecord]]:
    """Stores the rows of the records that may be of the same account as `source`, under these ids."""
    keys = set(get_links(source.id).distinctive_links.keys.tolist())
    similar = (
        record
        for record in records
        if record.options_key == source_record.options_key
        and record.digest != source_record.digest
        and 4 * len(keys.intersection(record.sample)) >= max(1, len(record.sample))
    )
    candidates = []
    for source_id, record in zip(ids, similar, strict=False):
        with contextlib.suppress(OSError, pa.ArrowException), pa.OSFile(str(record.path.with_suffix(".arrow"))) as file:
            insert_earlier_saves(connection, source_id, pa.ipc.open_file(file).read_all())
            baseline = replace(
                source,
                id=source_id,
                name=record.name,
                format=record.format,
                digest="",
                rows=record.rows,
                role=SourceRole.BASELINE,
                revision=None,
                is_current=False,
                file_modified=record.file_modified,
                facts=SourceFacts(last_modified=record.last_modified),
            )
            candidates.append((baseline, record))
    return candidates


def _select_baseline(
    source: SourceRecord,
    source_record: _ExportRecord,
    candidates: list[tuple[SourceRecord, _ExportRecord]],
    sources: list[SourceRecord],
    get_links: GetLinks,
) -> None:
    revision = Revision(source, get_links(source.id))
    earlier = []
    for baseline, record in candidates:
        other = Revision(baseline, get_links(baseline.id))
        prior = NamePrior.RELATED if are_names_related(record.user, source_record.user) else NamePrior.UNRELATED
        if not is_same_collection(revision.content.distinctive_links, other.content.distinctive_links, prior):
            continue
        was_opened_later = source_record.first_opened > record.first_opened
        if (was_opened_later and record.name == source.name) or (
            is_newer(revision, other) if was_opened_later else not is_newer(other, revision)
        ):
            earlier.append(other)
    if earlier:
        # Prefer the export that this file overwrote, then the most recently modified.
        best = max(earlier, key=lambda other: (other.source.name == source.name, other.source.file_modified or 0))
        source.revision = 1
        source.previous = [best.source.id]
        sources.append(best.source)


def _get_directory() -> Path:
    return files.get_data_directory() / "revisions"


def _iter_records() -> Iterator[_ExportRecord]:
    for path in _get_directory().glob("*.json"):
        with contextlib.suppress(OSError, ValueError, TypeError):
            yield _ExportRecord(**json.loads(path.read_bytes()))


def _write_record(record: _ExportRecord, saves: pa.Table) -> None:
    files.make_private_directory(_get_directory())
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with (
        atomic_write.write_atomically(record.path.with_suffix(".arrow"), files.OWNER_ONLY_MODE) as temporary_file,
        pa.ipc.new_file(str(temporary_file), saves.schema, options=options) as writer,
    ):
        writer.write_table(saves)
    record.path.with_suffix(".json").write_text(json.dumps(asdict(record)))
    _evict_records()


def _evict_records() -> None:
    signatures = {
        path: signature for path in _get_directory().glob("*.arrow") if (signature := files.get_file_signature(path))
    }
    total_bytes = 0
    for index, path in enumerate(sorted(signatures, key=lambda path: signatures[path].modified, reverse=True)):
        total_bytes += signatures[path].size
        if index >= _MAX_RECORDS or (index > 1 and total_bytes > _MAX_BYTES):
            path.with_suffix(".json").unlink(missing_ok=True)
            path.unlink(missing_ok=True)
