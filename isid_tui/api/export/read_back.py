"""Reads an exported file as a load would, without a library, a cache or the data directory."""

import tempfile
from pathlib import Path

lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.api.export.save_entries import build_entries
from isid_tui.model.entries import ExportEntry
from isid_tui.readers.context import Dump, ReadContext, ReadOptions
from isid_tui.readers.schema.private_tags import get_private_prefixes
lazy from isid_tui.readers.saves import read_saves


def read_entries(path: Path, default_user: str = "") -> list[ExportEntry]:
    """Returns an entry for each save in the uncompressed file at `path`. Raises IsidError if it cannot be read.

    `default_user` is the user of entries for which the file names none.
    """
    with tempfile.TemporaryDirectory(prefix="isid-") as temporary_directory:
        context = ReadContext(Dump(path, str(path), default_user), ReadOptions(), Path(temporary_directory))
        return [
            entry
            for saves in read_saves(context)
            for entry in _convert_saves(saves, get_private_prefixes(context.report.format))
        ]


def _convert_saves(saves: pa.Table, private_tag_prefixes: tuple[str, ...]) -> list[ExportEntry]:
    entries = build_entries(saves.append_column("has_page_text", pc.not_equal(saves["text"].fill_null(""), "")))
    if private_tag_prefixes:
        for entry in entries:
            entry.private_tags = [tag for tag in entry.tags if tag.startswith(private_tag_prefixes)]
    return entries
