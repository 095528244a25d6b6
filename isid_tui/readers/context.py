"""The inputs of a reader (file and options) and its outputs (report and trace)."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from isid_tui.model.entries import SourceFacts
from isid_tui.model.errors import IsidError
from isid_tui.readers.layouts import PRIVACY_ROLES, Layout


@dataclass(frozen=True)
class ReadOptions:
    """Settings that a file may not specify. Each field is the command-line option of the same name."""

    user: str | None = None
    folders: bool = True
    encoding: str | None = None
    tag_separator: str | None = None
    dates: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    append: bool = False
    # What the lists in a directory are named after: "users" or "subjects".
    lists: str | None = None


@dataclass(frozen=True)
class Dump:
    """One unpacked file, or one sheet of a workbook."""

    path: Path
    name: str
    # The default user, for rows without one.
    owner: str
    # True for a member of a directory, a zip or a workbook. The load continues if it cannot be read.
    is_optional: bool = False
    lookup_files: dict[str, Path] = field(default_factory=dict)
    sheet: str | None = None
    # Why unpacking failed. Empty on success.
    error_message: str = ""
    # False in a load of several paths, and for a member of a directory, a zip or a workbook.
    is_only_input: bool = True
    # It was named explicitly, but lies in a browser profile and is not one of its bookmark files.
    is_profile_data: bool = False
    # If `path` is a directory or a zip of one person's notes: those files, and the number of its unrelated files.
    members: tuple[Dump, ...] | None = None
    unread_count: int = 0
    # The name of the directory of notes that this file is in, if any.
    note_directory: str = ""
    # For a list that is named after its subject: the folder path of its links.
    subject_path: tuple[str, ...] = ()
    # A warning for the report, on how its directory was interpreted.
    notice: str = ""

    @property
    def is_note_directory(self) -> bool:
        return self.members is not None


class LoadStatus(StrEnum):
    READ = "read"
    ALREADY_LOADED = "already loaded"
    PASSED_OVER = "passed over"


@dataclass
class SourceReport:
    """Every row is `loaded` as a new post, `merged` into one already there, or listed in `skipped`."""

    name: str
    status: LoadStatus = LoadStatus.READ
    format: str = ""
    encoding: str = ""
    tag_separator: str = ""
    user: str = ""
    user_column: str = ""
    unit: str = "line"
    private: int = 0
    loaded: int = 0
    merged: int = 0
    skipped: dict[str, list[int]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    # For a table: the columns that were read for each role, and the other columns.
    columns: dict[str, list[str]] = field(default_factory=dict)
    unread_columns: list[str] = field(default_factory=list)
    # If the file is a revision of an account: the name of the previous one, and the links that differ from it.
    previous_revision: str = ""
    added: int = 0
    removed: int = 0
    modified: int = 0
    # The title, root folders or wrapper keys that nearly every link is under. They are not tags.
    root_labels: list[str] = field(default_factory=list)
    # For a directory of notes: the relative names of its files, and the number of files that gave no link.
    member_names: list[str] = field(default_factory=list)
    files_without_links: int = 0

    def format_position(self, row_number: int) -> str:
        """Returns `row_number` as text. In a directory of notes, that is the name of its file."""
        return self.member_names[row_number - 1] if self.member_names else str(row_number)

    @property
    def skipped_rows(self) -> int:
        """How many rows were skipped, for whatever reason."""
        return sum(map(len, self.skipped.values()))

    @property
    def rows(self) -> int:
        """How many rows were read."""
        return self.loaded + self.merged + self.skipped_rows

    def skip(self, reason: str, row_numbers: Iterable[int]) -> None:
        """Records that the rows with `row_numbers` were skipped for `reason`."""
        if numbers := [int(row_number) for row_number in row_numbers]:
            self.skipped.setdefault(reason, []).extend(numbers)


class UnrecognisedFormatError(IsidError):
    """The file is in no supported bookmark format. It may be an image, for example."""


class SensitiveFileError(IsidError):
    """The file contains passwords or browsing history. No option makes it readable."""


@dataclass
class ReadTrace:
    """How a file was parsed, so that `documents` can locate each save in it. Recorded only on request."""

    # For each raw row: its line or entry number, whether it became a save, and the number of its own tags.
    row_numbers: list[int] = field(default_factory=list)
    keep_mask: list[bool] = field(default_factory=list)
    own_tag_counts: list[int] = field(default_factory=list)
    layout: Layout | None = None
    # The tag separator that was given or detected.
    separator: str | None = None
    # Of delimited text: the delimiter, the column names, and the line of the header (0 without one).
    delimiter: str = ""
    column_names: list[str] = field(default_factory=list)
    header_line: int = 0


@dataclass
class ReadContext:
    """The state of reading one dump. If the dump is not UTF-8, `path` is set to a UTF-8 copy."""

    dump: Dump
    options: ReadOptions
    temporary_directory: Path
    path: Path = field(init=False)
    report: SourceReport = field(init=False)
    facts: SourceFacts = field(default_factory=SourceFacts)
    trace: ReadTrace | None = None
    # Overrides `Layout.is_private_unless_marked`: posts without a privacy mark are public.
    is_public_by_default: bool = field(init=False)
    # Unparsed modification and export times that belong to no row, such as a folder's.
    modification_times: list[str] = field(default_factory=list)
    # The document's own title, if the reader finds one.
    title: str = ""

    def __post_init__(self) -> None:
        self.path = self.dump.path
        self.report = SourceReport(self.dump.name, warnings=[self.dump.notice] if self.dump.notice else [])
        self.is_public_by_default = self.options.columns.get("private") == ""
        if not self.dump.is_only_input:
            # The option may be meant for another file, so it cannot turn off this file's privacy marks.
            columns = {role: name for role, name in self.options.columns.items() if name or role not in PRIVACY_ROLES}
            self.options = replace(self.options, columns=columns)

    def add_warning(self, warning: str) -> None:
        if warning not in self.report.warnings:
            self.report.warnings.append(warning)

    def count_unstored_entries(self, kind: str, count: int = 1) -> None:
        """Counts entries that are neither posts nor skipped rows, such as separators."""
        if count:
            self.facts.unstored_entries[kind] = self.facts.unstored_entries.get(kind, 0) + count

    def make_error(
        self, message: str, row_number: int | None = None, error_type: type[IsidError] = IsidError
    ) -> IsidError:
        location = "" if row_number is None else f", {self.report.unit} {self.report.format_position(row_number)}"
        return error_type(f"{self.dump.name}{location}: {message}")
