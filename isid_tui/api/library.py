"""Libraries: a named one, the default one, or a temporary one for a set of input files."""

import contextlib
import hashlib
import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any
lazy import shutil
lazy import tempfile

from isid_tui.api.collection import Collection, Settings
from isid_tui.api.library_file import LibraryFile, PathLike
from isid_tui.engine.cache import CacheDirectory
from isid_tui.library import database
from isid_tui.library.curation import locations, relocation
from isid_tui.library.sources import read_sources
from isid_tui.model.edits import ExportMarker, rename_users
from isid_tui.model.errors import IsidError
from isid_tui.model.timezones import normalize_timezone
from isid_tui.readers.context import ReadOptions, SourceReport
from isid_tui.readers.sources.input_files import find_lookup_files, list_files, spool_pipe
from isid_tui.runtime import files
from isid_tui.runtime.code_hash import get_code_hash
from isid_tui.runtime.model_files import describe_invalid_directory
lazy from isid_tui.api.sync.pulling import pull_into_library
lazy from isid_tui.library.loading.loader import load_files


class Library(LibraryFile):
    """A DuckDB file of posts, with its decisions and fetched pages. The default is in the user's data directory."""

    @classmethod
    def from_paths(cls, paths: Sequence[PathLike], options: ReadOptions | None = None) -> Library:
        """Returns the default library for no `paths`, the library at a DuckDB path, or else a `TemporaryLibrary`."""
        input_paths = list(map(Path, paths))
        if not input_paths:
            return Library()
        if len(input_paths) == 1 and (database.is_duckdb(input_paths[0]) or input_paths[0].suffix == ".duckdb"):
            return Library(input_paths[0])
        return TemporaryLibrary(input_paths, options or ReadOptions())

    def open(self, **settings: Any) -> Collection:
        """Returns a `Collection` for queries. `settings` are the fields of `Settings`."""
        parsed_settings = Settings(**settings)
        self.update()
        self.check_exists()
        version = self.open_version()
        notice = f"{self.resolved_curation.notice} {describe_invalid_directory()}".strip()
        return Collection(self, parsed_settings, version, notice)

    def pull_remote(self, name: str | None = None, force: bool = False) -> SourceReport:
        """Reads the account of the remote `name` as a new revision, as `isid_tui.pull_remote` does."""
        return pull_into_library(self, name, force)


def cache_piped_input(path: Path) -> Path:
    """Returns the absolute path of a file or directory, or of a cached copy of a pipe's content.

    The copy is content-addressed, so that the same input gets the same library and decisions.
    """
    if str(path) != "-" and (path.is_file() or path.is_dir()):
        return Path(os.path.abspath(path))
    with tempfile.TemporaryDirectory(
        dir=files.make_private_directory(files.get_cache_directory())
    ) as temporary_directory:
        copy = spool_pipe(path, Path(temporary_directory))
        with copy.open("rb") as file:
            cache = CacheDirectory.open_top_level("piped", hashlib.file_digest(file, "sha256").hexdigest())
        return Path(shutil.move(copy, cache.path / copy.name))


class TemporaryLibrary(Library):
    """A library of input files opened directly. The database is a cache; decisions persist in the data directory."""

    def __init__(self, paths: list[Path], options: ReadOptions) -> None:
        self.paths = sorted(set(map(cache_piped_input, paths)))
        self.options = options
        self._cache = CacheDirectory.open_top_level("dumps", (self.paths, options))
        super().__init__(self._cache.path / "library.duckdb")
        self._signature_file = self.path.with_name("library.signatures")
        self.name = _format_library_name(self.paths)
        real_paths = sorted(path.resolve() for path in self.paths)
        key = f"{self.paths[0].name[:40]}-{files.compute_short_hash(real_paths)}"
        self.location = locations.CollectionLocation(key, self.name, input_paths=tuple(real_paths))
        self.resolved_curation = relocation.RelocationResult(self.location.get_curation_store(), key)

    def __reduce__(self) -> tuple[type[TemporaryLibrary], tuple[list[Path], ReadOptions]]:
        return TemporaryLibrary, (self.paths, self.options)

    @property
    def page_file(self) -> Path:
        """The path of the fetched pages."""
        return self.location.get_curation_store(self.resolved_curation.pages_stem).get_personal_path(
            locations.PAGES_SUFFIX
        )

    @property
    def records_sole_user(self) -> bool:
        """True only with a directory, which may gain other users' files.

        A single file's only user is named after the file, or by --user.
        """
        return any(path.is_dir() for path in self.paths)

    def is_stale(self) -> bool:
        """Returns whether an input file or the code has changed since the last load."""
        with contextlib.suppress(OSError, ValueError):
            return (
                self._signature_file.read_text()
                != f"{self._hash_input_signatures()} {files.get_file_signature(self.path)}"
            )
        return True

    def update(self) -> list[SourceReport]:
        """Loads the input files again if the library is stale, and returns their reports."""
        if not self.is_stale():
            return []
        self._cache.mark_used()
        with files.lock_path(self._signature_file, "Waiting for another isid to read these files"):
            if not self.is_stale():
                return []
            input_hash = self._hash_input_signatures()
            reports = load_files(self.path, self.paths, self.options, is_cache=True).reports
            self.path.chmod(files.OWNER_ONLY_MODE)
            self._signature_file.touch(files.OWNER_ONLY_MODE)
            self._signature_file.write_text(f"{input_hash} {files.get_file_signature(self.path)}")
        return reports

    def with_input_file(self, path: Path) -> TemporaryLibrary:
        """Returns a library of these files and `path`, initialized with the current decisions."""
        extended = TemporaryLibrary([*self.paths, path], self.options)
        if not extended.settings_store.personal_path.exists():
            extended.set_timezone(self.get_timezone())
        if (
            not extended.curation.exists()
            and not locations.list_location_records(extended.location)
            and (decisions := self.curation.read())
        ):
            with database.open_read_only(self.path) as connection:
                users = {source.user for source in read_sources(connection)}
            # Edits made on a single-user file must not apply to the posts of the added file.
            user_renames = {"": users.pop() or ""} if len(users) == 1 else {}
            with extended.curation.edit_decisions() as copied_decisions:
                copied_decisions += [
                    rename_users(decision, user_renames)
                    for decision in decisions
                    if not isinstance(decision, ExportMarker)
                ]
        return extended

    def load(self, *paths: PathLike, options: ReadOptions | None = None) -> list[SourceReport]:
        """Raises IsidError: only a stored library accepts more sources."""
        raise IsidError("These files are shown alone, not in a library. Name a library with --db to add to it.")

    def pull_remote(self, name: str | None = None, force: bool = False) -> SourceReport:
        """Raises IsidError: only a stored library accepts a pull."""
        raise IsidError("These files are shown alone, not in a library. Run isid pull, and then isid to open it.")

    def remove(self, source: int | str) -> str:
        """Raises IsidError: only a stored library's sources can be removed."""
        raise IsidError("These files are shown alone, not in a library. Open them again without that one.")

    def _hash_input_signatures(self) -> str:
        """Returns a hash of the code version and the signature of every file that the readers depend on."""
        inputs: list[Path] = []
        for path in self.paths:
            if path.is_dir():
                inputs += list_files(path)
            else:
                inputs += [path, Path(f"{path}-wal"), *find_lookup_files(path).values()]
        return files.compute_short_hash(get_code_hash(), [(file, files.get_file_signature(file)) for file in inputs])


def _format_library_name(paths: list[Path]) -> str:
    if paths == [files.SAMPLE_PATH]:
        return "synthetic sample"
    first, *others = paths
    return f"{first.name} and {len(others)} more" if others else first.name


def open(*paths: PathLike, **options: Any) -> Collection:
    """Opens a library file or input files at `paths`, or the default library: `open("bookmarks.html", support=5)`.

    `options` are the fields of `Settings` and of `ReadOptions`.
    """
    read_option_names = {field.name for field in fields(ReadOptions)}
    read_options = {name: value for name, value in options.items() if name in read_option_names}
    settings = {name: value for name, value in options.items() if name not in read_option_names}
    return Library.from_paths(paths, ReadOptions(**read_options)).open(**settings)


def load(
    *paths: PathLike, db: PathLike | None = None, timezone: str | None = None, **options: Any
) -> list[SourceReport]:
    """Adds the files at `paths` to the library `db`, or to the default one, and returns a report for each.

    `timezone` is stored as the library's time zone. `options` are the fields of `ReadOptions`.
    """
    library = Library(db)
    zone_name = None if timezone is None else normalize_timezone(timezone)
    reports = library.load(*paths, options=ReadOptions(**options))
    if zone_name:
        library.set_timezone(zone_name)
    return reports
