"""CSV and Markdown tables, which have the same columns."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from isid_tui.model.entries import ExportEntry
from isid_tui.model.rows import FULL_EXPORT_COLUMNS, OPTIONAL_FULL_EXPORT_COLUMNS
from isid_tui.output.export.full.safety import needs_private_flag
from isid_tui.output.export.table_formats import format_json, format_markdown_row
from isid_tui.text.escaping import (
    escape_formula,
    escape_markdown,
    replace_commas,
    sanitize_http_url,
    sanitize_multiline,
)

# With any of these in a tag, a comma-separated cell would be split differently when it is read.
_AMBIGUOUS_IN_TAG_LIST = re.compile(r'[,;|"\[{，、；\t\n]')


def write_csv_lines(entries: Sequence[ExportEntry], privacy_note: str) -> Iterator[str]:
    columns = _select_columns(entries)
    yield ",".join(columns)
    line = io.StringIO()
    writer = csv.writer(line)
    for entry in entries:
        cells = _build_cells(entry, columns, _format_csv_tags(entry.tags))
        line.seek(0)
        line.truncate()
        writer.writerow(map(_escape_csv_cell, columns, cells, strict=True))
        yield line.getvalue().removesuffix("\r\n")


def write_markdown_lines(entries: Sequence[ExportEntry], privacy_note: str) -> Iterator[str]:
    columns = _select_columns(entries)
    yield "# Bookmarks\n"
    if privacy_note:
        yield f"{privacy_note}\n"
    yield format_markdown_row(columns)
    yield format_markdown_row(["---"] * len(columns))
    for entry in entries:
        url, *other_cells = _build_cells(entry, columns, ", ".join(map(replace_commas, entry.tags)))
        url_cell = f"<{url}>" if sanitize_http_url(url) == url else _format_markdown_cell(url)
        yield format_markdown_row([url_cell, *map(_format_markdown_cell, other_cells)])


def _escape_csv_cell(column: str, cell: str) -> str:
    """A negative score is a number to a spreadsheet, not a formula."""
    return cell if column == "score" else escape_formula(sanitize_multiline(cell))


def _select_columns(entries: Sequence[ExportEntry]) -> list[str]:
    used_columns = (name for name in OPTIONAL_FULL_EXPORT_COLUMNS if any(_has_value(entry, name) for entry in entries))
    return [*FULL_EXPORT_COLUMNS, *used_columns]


def _has_value(entry: ExportEntry, name: str) -> bool:
    return entry.score is not None if name == "score" else bool(getattr(entry, name))


def _build_cells(entry: ExportEntry, columns: list[str], tags_cell: str) -> list[str]:
    overrides = {"tags": tags_cell, "private": needs_private_flag(entry), "folder": _format_folder(entry.folder)}
    values = (overrides.get(name, getattr(entry, name)) for name in columns)
    return [value if isinstance(value, str) else _format_value(value) for value in values]


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)


def _format_folder(path: list[str]) -> str:
    is_ambiguous = any("/" in name or name.startswith('["') for name in path)
    return format_json(path) if is_ambiguous else "/".join(path)


def _format_csv_tags(tags: list[str]) -> str:
    if _AMBIGUOUS_IN_TAG_LIST.search("".join(tags)):
        return format_json(tags)
    # A comma after a lone tag shows that its spaces are not separators.
    is_lone_multi_word_tag = len(tags) == 1 and " " in tags[0]
    return f"{tags[0]}," if is_lone_multi_word_tag else ", ".join(tags)


def _format_markdown_cell(text: str) -> str:
    return "<br>".join(escape_markdown(line, preserve_invisible=True) for line in sanitize_multiline(text).split("\n"))
