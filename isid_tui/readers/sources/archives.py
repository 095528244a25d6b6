"""Unpacks zip, gzip and Firefox's LZ4 within size and depth limits, and splits a workbook into sheets."""

import gzip
import lzma
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Protocol

lazy import lz4.block

from isid_tui.model import limits
from isid_tui.readers.context import Dump, ReadOptions
from isid_tui.readers.formats import spreadsheets
from isid_tui.readers.sources.input_files import is_hidden
from isid_tui.readers.sources.note_detection import group_notes
from isid_tui.readers.sources.owners import iter_input_dumps, iter_member_dumps
from isid_tui.readers.sources.profiles import find_excluded_files
from isid_tui.runtime.progress import report_progress

_FIREFOX_LZ4 = b"mozLz40\0"
# Members that distinguish office documents from other zips.
_OFFICE_MARKER_FILES = {"[Content_Types].xml", "mimetype"}
_CORRUPTION_ERRORS = (
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
)


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class _UnpackLimitError(Exception):
    pass


def find_dumps(
    paths: Sequence[Path],
    temporary_directory: Path,
    options: ReadOptions | None = None,
    note_directories: Collection[Path] = (),
) -> Iterator[Dump]:
    """Yields a dump for every file under `paths`. One that cannot be unpacked has an `error_message`.

    `note_directories` are those of `paths` that an earlier load read as notes.
    """
    options = options or ReadOptions()
    for dump in iter_input_dumps(paths, temporary_directory, options, note_directories):
        max_bytes = max(limits.MAX_UNPACKED_BYTES, limits.MAX_UNPACKED_RATIO * dump.path.stat().st_size)
        yield from _Unpacker(temporary_directory, max_bytes, options).unpack(dump, depth=0)


def _describe_error(error: Exception) -> str:
    if "encrypted" in str(error):
        return "it is encrypted. Unpack it first, with its password."
    if isinstance(error, NotImplementedError):
        return f"the archive cannot be unpacked ({error}). Unpack it first, with another program."
    return f"the archive cannot be unpacked ({error}). Get a new copy of it."


def _list_visible_files(archive: zipfile.ZipFile) -> dict[PurePath, zipfile.ZipInfo]:
    entries = {}
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        name = PurePath(entry.filename.lstrip("/"))
        if name.parts and not entry.is_dir() and not any(is_hidden(part) for part in name.parts if part != ".."):
            entries[name] = entry
    return entries


@dataclass
class _Unpacker:
    """Unpacks one file and its nested archives, which share the budget `remaining_bytes`."""

    temporary_directory: Path
    remaining_bytes: int
    options: ReadOptions

    def unpack(self, dump: Dump, depth: int) -> list[Dump]:
        if dump.error_message or dump.is_note_directory:
            return [dump]
        try:
            return self._extract_dumps(dump, depth)
        except _UnpackLimitError as error:
            error_message = str(error)
        except PermissionError:
            if not dump.is_optional:
                raise
            error_message = "it may not be read. Check its permissions."
        except _CORRUPTION_ERRORS as error:
            error_message = _describe_error(error)
        return [replace(dump, error_message=error_message)]

    def _extract_dumps(self, dump: Dump, depth: int) -> list[Dump]:
        with dump.path.open("rb") as file:
            magic = file.read(8)
        extract: Callable[[Dump], list[Dump]]
        if magic.startswith(spreadsheets.OLE2_MAGIC):
            return spreadsheets.list_sheet_dumps(dump)
        if magic.startswith(spreadsheets.ZIP_MAGIC):
            if self._is_office_document(dump):
                return spreadsheets.list_sheet_dumps(dump)
            extract = self._unzip
        elif magic.startswith(b"\x1f\x8b"):
            extract = self._gunzip
        elif magic.startswith(_FIREFOX_LZ4):
            extract = self._decompress_lz4
        else:
            return [dump]
        if depth == limits.MAX_ARCHIVE_DEPTH:
            raise _UnpackLimitError(f"archives are nested more than {depth} deep, the limit. Unpack it first.")
        report_progress(f"Unpacking {PurePath(dump.name).name}")
        return [inner for member in extract(dump) for inner in self.unpack(member, depth + 1)]

    def _is_office_document(self, dump: Dump) -> bool:
        with zipfile.ZipFile(dump.path) as archive:
            if _OFFICE_MARKER_FILES.isdisjoint(archive.namelist()):
                return False
            size = sum(entry.file_size for entry in archive.infolist())
        if size > self.remaining_bytes:
            raise _UnpackLimitError(f"it unpacks to {size >> 20:,} MB, which is over the limit. Save it as CSV.")
        return True

    def _consume_budget(self, size: int) -> None:
        self.remaining_bytes -= size
        if self.remaining_bytes < 0:
            raise _UnpackLimitError(
                f"it unpacks to more than {limits.MAX_UNPACKED_BYTES >> 20:,} MB and {limits.MAX_UNPACKED_RATIO} "
                "times its size, the limit. If it is genuine, unpack it first."
            )

    def _create_temporary_file(self) -> Path:
        descriptor, name = tempfile.mkstemp(dir=self.temporary_directory)
        os.close(descriptor)
        return Path(name)

    def _copy_stream(self, source: _Readable, path: Path) -> None:
        with path.open("wb") as target:
            while block := source.read(1 << 22):
                self._consume_budget(len(block))
                target.write(block)

    def _gunzip(self, dump: Dump) -> list[Dump]:
        path = self._create_temporary_file()
        with gzip.open(dump.path) as source:
            self._copy_stream(source, path)
        return [replace(dump, path=path)]

    def _unzip(self, dump: Dump) -> list[Dump]:
        files: dict[PurePath, Path] = {}
        error_messages: dict[Path, str] = {}
        with zipfile.ZipFile(dump.path) as archive:
            if len(archive.infolist()) > limits.MAX_ARCHIVE_MEMBERS:
                raise _UnpackLimitError(
                    f"it has over {limits.MAX_ARCHIVE_MEMBERS:,} files, the limit. Unpack it first."
                )
            entries = _list_visible_files(archive)
            excluded_names = {name for names in find_excluded_files(entries).values() for name in names}
            for name, entry in entries.items():
                if name in excluded_names:
                    files[name] = dump.path  # It is only counted, so it is not extracted.
                    continue
                files[name] = self._create_temporary_file()
                try:
                    if entry.header_offset < 0:  # zipfile would raise OSError, as for a failing disk.
                        raise zipfile.BadZipFile("bad offset of a file")
                    with archive.open(entry) as source:
                        self._copy_stream(source, files[name])
                except _CORRUPTION_ERRORS as error:
                    error_messages[files[name]] = _describe_error(error)
        dumps = []
        for member in iter_member_dumps(dump, files):
            required_paths = [member.path, *member.lookup_files.values()]
            error_message = next((error_messages[path] for path in required_paths if path in error_messages), "")
            dumps.append(replace(member, error_message=member.error_message or error_message))
        return group_notes(dump, dumps, self.options)

    def _decompress_lz4(self, dump: Dump) -> list[Dump]:
        compressed = dump.path.read_bytes().removeprefix(_FIREFOX_LZ4)
        self._consume_budget(int.from_bytes(compressed[:4], "little"))
        path = self._create_temporary_file()
        try:
            path.write_bytes(lz4.block.decompress(compressed))
        except lz4.block.LZ4BlockError as error:
            raise ValueError(error) from None
        return [replace(dump, path=path)]
