"""A library's file: its location, its sources, and its associated curation and page files."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from isid_tui.engine.library_version import LibraryVersion
from isid_tui.library import database
from isid_tui.library.curation import locations, relocation
from isid_tui.library.curation.store import CurationStore
from isid_tui.library.sources import read_sources
from isid_tui.library.stored_settings import SETTINGS_SUFFIX, SettingsStore, get_settings_path
from isid_tui.model.errors import IsidError, NotFound
from isid_tui.model.rows import SourceRow
from isid_tui.model.timezones import normalize_timezone
from isid_tui.readers.context import LoadStatus, ReadOptions, SourceReport
from isid_tui.runtime import atomic_write, files
lazy from isid_tui.api.revising import describe_rules, mark_applied_edits, remove_applied_markers
lazy from isid_tui.api.tables.sources import build_source_table
lazy from isid_tui.api.tables.table import Table
lazy from isid_tui.library.loading.loader import load_files, remove_source
lazy from isid_tui.library.loading.registration import LoadResult

PathLike = str | os.PathLike[str]


class LibraryFile:
    """The base class of `Library`, without `open`, so that `Collection` can refer to it without an import cycle."""

    def __init__(self, path: PathLike | None = None) -> None:
        self.path = Path(path or files.get_data_directory() / "library.duckdb").expanduser().resolve()
        self.name = self.path.name
        key = f"{self.path.stem[:40]}-{files.compute_short_hash(self.path)}"
        self.location = locations.CollectionLocation(key, str(self.path), self.path)
        self.resolved_curation = relocation.RelocationResult(self.location.get_curation_store(), key)

    @property
    def curation(self) -> CurationStore:
        """The decision store. Opening the library may resolve it to another location."""
        return self.resolved_curation.curation

    @property
    def records_sole_user(self) -> bool:
        """Whether an edit in a single-user library records the user name, since other users may be added later."""
        return True

    @property
    def page_file(self) -> Path:
        """The path of the page database: beside the library, or per user if that directory is or was read-only."""
        personal_path = self.curation.get_personal_path(locations.PAGES_SUFFIX)
        if personal_path.exists() or not os.access(self.path.parent, os.W_OK):
            return personal_path
        return locations.get_pages_path(self.path)

    @property
    def settings_store(self) -> SettingsStore:
        """The files that store the time zone."""
        library = self.location.library
        personal_path = self.location.get_curation_store().get_personal_path(SETTINGS_SUFFIX)
        return SettingsStore(personal_path, get_settings_path(library) if library else None)

    def get_timezone(self) -> str:
        """Returns the name of the stored time zone, or UTC."""
        return self.settings_store.read_timezone()

    def set_timezone(self, timezone: str) -> str:
        """Stores `timezone` as the default of later queries. Returns a notice, or "" if it is already stored."""
        name = normalize_timezone(timezone)
        with contextlib.suppress(IsidError):  # An invalid file is replaced.
            if name == self.get_timezone():
                return ""
        self.settings_store.write_timezone(name)
        return f"The time zone of {self.name} is now {name}. It applies until you set another."

    def exists(self) -> bool:
        """Whether anything has been loaded into it."""
        return self.path.exists()

    def check_exists(self) -> None:
        """Raises IsidError unless the library exists. Deletes temporary files left by a killed process."""
        if not self.exists():
            raise IsidError(f"There is no library at {self.path}.\nAdd dumps with isid load FILE, or try isid demo.")
        database.remove_stale_staging_directory(self.path)
        atomic_write.remove_orphaned_files()

    def is_stale(self) -> bool:
        """Whether `update` has work to do."""
        return False

    def update(self) -> list[SourceReport]:
        """Reloads the input files of a temporary library, if they have changed."""
        return []

    def load(self, *paths: PathLike, options: ReadOptions | None = None) -> list[SourceReport]:
        """Atomically adds the files, directories or archives at `paths`, read with `options`.

        Returns a report for each file.
        """
        return self.run_load(lambda: load_files(self.path, list(map(Path, paths)), options or ReadOptions()))

    def run_load(self, add_sources: Callable[[], LoadResult]) -> list[SourceReport]:
        """Calls `add_sources`, which changes the library file, and updates the decisions for its new revisions."""
        had_library = database.is_duckdb(self.path)
        if had_library:
            self.open_version()  # Migrates decisions while a copied or moved library still matches its origin.
        else:
            self.location.clear_opened_marker()
        notices = [self.resolved_curation.notice] if had_library else []
        result = add_sources()
        relocation.rename_curation_users(self.curation, result.renamed_users)
        if result.revisions and self.curation.exists():
            revisions = [(source.content_key, source.user or "") for source in result.revisions]
            notices.append(mark_applied_edits(self.curation, self.open_version(), revisions))
        read_reports = [report for report in result.reports if report.status is LoadStatus.READ]
        if had_library and any(report.loaded and not report.previous_revision for report in read_reports):
            notices.append(describe_rules(self.curation))
        result.reports[-1].warnings += filter(None, notices)
        return result.reports

    def open_version(self) -> LibraryVersion:
        """Opens the current version. Locates its decisions, and migrates them if they were made at another path."""
        version = LibraryVersion(self.path, self.page_file)
        self.resolved_curation = relocation.relocate_curation(self.location, version.get_sketch)
        version.page_file = self.page_file
        if self.resolved_curation.is_revised:
            notice = mark_applied_edits(self.curation, version, [(version.get_sketch().content_key, "")])
            self.resolved_curation = replace(
                self.resolved_curation, notice=f"{self.resolved_curation.notice} {notice}".strip()
            )
        return version

    def sources(self) -> Table[SourceRow]:
        """The files that were loaded."""
        self.check_exists()
        with database.open_read_only(self.path) as connection:
            return build_source_table(connection, self.get_timezone())

    def remove(self, source: int | str) -> str:
        """Removes `source`, which is a source's id or name, and returns its name.

        Posts that other sources also contain are retained. A revision that it superseded becomes current again.
        """
        sources = list(self.sources())
        by_id = [row for row in sources if str(row["id"]) == str(source)]
        by_name = [row for row in sources if source in (row["name"], Path(row["name"]).name)]
        matches = by_id or by_name
        if len(matches) != 1:
            raise NotFound(f"{len(matches) or 'No'} sources are called {source}. Give an id from isid sources.")
        with database.open_read_only(self.path) as connection:
            [removed] = [
                stored_source for stored_source in read_sources(connection) if stored_source.id == matches[0]["id"]
            ]
        remove_source(self.path, removed.id)
        if removed.is_current:
            remove_applied_markers(self.curation, removed.content_key)
        return matches[0]["name"]
