"""Records, in the data directory, of the location of each collection with decisions and a sketch of its content."""

import contextlib
import json
import os
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from isid_tui.library.curation.minhash import Sketch
from isid_tui.library.curation.store import CurationStore, SharedCurationStore
from isid_tui.runtime import files

PAGES_SUFFIX = ".pages.sqlite"
MAX_RECORDS_PER_LOCATION = 8
# The JSON key of each field of a record whose name differs from it.
_STORED_KEYS = frozendict(location="place", input_paths="dumps", file_signatures="stamps")


@dataclass(frozen=True)
class CollectionLocation:
    """A library, or the input files that are opened without one.

    `key` is derived from the paths, and is the prefix of its file names.
    """

    key: str
    name: str
    library: Path | None = None
    input_paths: tuple[Path, ...] = ()

    @property
    def paths(self) -> tuple[Path, ...]:
        return (self.library,) if self.library else self.input_paths

    def get_curation_store(self, stem: str | None = None) -> CurationStore:
        stem_path = _get_directory() / (stem or self.key)
        return SharedCurationStore(self.library, stem_path) if self.library else CurationStore(stem_path)

    def get_file_signatures(self) -> list[files.FileSignature]:
        """Returns the file signature of each of `paths` that exists."""
        return [signature for signature in map(files.get_file_signature, self.paths) if signature]

    def get_arrival_time(self) -> int:
        """Returns the earliest time at which the files are known to have been here, in nanoseconds since 1970."""
        change_time = max((signature.changed for signature in self.get_file_signatures()), default=0)
        marker_signature = files.get_file_signature(self._marker_path)
        return min(change_time, marker_signature.modified) if marker_signature else change_time

    def was_opened(self) -> bool:
        return self._marker_path.exists()

    def mark_opened(self) -> None:
        """Persists the arrival time, which would otherwise advance with each load or change of permissions."""
        if not self.was_opened():
            arrival_time = self.get_arrival_time()
            with contextlib.suppress(OSError):
                files.make_private_directory(self._marker_path.parent)
                self._marker_path.touch(files.OWNER_ONLY_MODE)
                os.utime(self._marker_path, ns=(arrival_time, arrival_time))

    def clear_opened_marker(self) -> None:
        with contextlib.suppress(OSError):
            self._marker_path.unlink()

    @property
    def _marker_path(self) -> Path:
        return _get_directory() / "opened" / files.compute_short_hash(self.key)


@dataclass(frozen=True)
class LocationRecord:
    """The content observed at one location.

    `stem` is the name prefix of its curation file, and `pages_stem` that of its database of fetched pages.
    """

    location: CollectionLocation
    stem: str
    sketch: Sketch
    pages_stem: str
    # When this content was first seen here with decisions, in nanoseconds since 1970.
    recorded: int = field(default_factory=time.time_ns)
    file_signatures: list[files.FileSignature] = field(default_factory=list)
    # The file that this record was read from.
    file: Path | None = None

    @property
    def curation_store(self) -> CurationStore:
        return self.location.get_curation_store(self.stem)

    @property
    def is_missing(self) -> bool:
        return bool(self.location.paths) and not self.location.get_file_signatures()

    def write(self) -> None:
        """Writes the record. Does nothing if the data directory is not writable."""
        path = _get_record_path(self.location, self.sketch)
        with contextlib.suppress(OSError):
            files.make_private_directory(path.parent)
            path.write_text(json.dumps(asdict(self, dict_factory=_rename_to_stored_keys) | {"file": None}, default=str))

    def delete(self) -> None:
        if self.file:
            with contextlib.suppress(OSError):
                self.file.unlink()


def find_location_record(location: CollectionLocation, sketch: Sketch) -> LocationRecord | None:
    """Returns the record of exactly this content at `location`, if any."""
    return _read_location_record(_get_record_path(location, sketch))


def has_location_records() -> bool:
    return any((_get_directory() / "seen").glob("*.json"))


def list_location_records(location: CollectionLocation | None = None) -> list[LocationRecord]:
    """Returns the records of `location`, or of all locations if it is None, newest first."""
    paths = (_get_directory() / "seen").glob(
        f"{files.compute_short_hash(location.key)}-*.json" if location else "*.json"
    )
    return sorted(filter(None, map(_read_location_record, paths)), key=lambda record: record.recorded, reverse=True)


def get_pages_path(library: Path) -> Path:
    return library.with_name(library.name.removesuffix(".duckdb") + PAGES_SUFFIX)


def _get_directory() -> Path:
    return files.get_data_directory() / "curation"


def _get_record_path(location: CollectionLocation, sketch: Sketch) -> Path:
    content = (
        sketch.content_key,
        sketch.user_hashes if location.library or any(map(Path.is_dir, location.input_paths)) else None,
    )
    return (
        _get_directory() / "seen" / f"{files.compute_short_hash(location.key)}-{files.compute_short_hash(content)}.json"
    )


def _rename_to_stored_keys(items: list[tuple[str, object]]) -> dict[str, object]:
    return {_STORED_KEYS.get(name, name): value for name, value in items}


def _read_location_record(path: Path) -> LocationRecord | None:
    """Returns None if the file is unreadable. Keys with a default are absent from files of release 0.2.0."""
    try:
        stored = json.loads(path.read_bytes())
        stored_location = stored["place"]
        library = Path(stored_location["library"]) if stored_location["library"] else None
        return LocationRecord(
            location=CollectionLocation(
                stored_location["key"],
                stored_location["name"],
                library,
                tuple(map(Path, stored_location.get("dumps", ()))),
            ),
            stem=stored["stem"],
            sketch=Sketch(**{name: value for name, value in stored["sketch"].items() if name != "tags"}),
            pages_stem=stored.get("pages_stem", stored["stem"]),
            recorded=stored.get("recorded", path.stat().st_mtime_ns),
            file_signatures=[files.FileSignature(*signature) for signature in stored.get("stamps", ())],
            file=path,
        )
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return None
