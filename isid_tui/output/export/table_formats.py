"""Formats a table in each output format, line by line."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

lazy from rich.cells import cell_len

from isid_tui.api import AnyTable, Row
from isid_tui.model.rows import APPROXIMATE_MARK
from isid_tui.output.export.bookmark_html import iter_bookmark_lines
from isid_tui.output.terminal import cells
from isid_tui.text.escaping import escape_json, escape_markdown, escape_spreadsheet_cell
from isid_tui.text.markdown_links import format_markdown_link, format_markdown_text

# Column widths are computed from this many rows, so that output of a long table starts immediately.
_WIDTH_SAMPLE_SIZE = 2_000
_GUTTER = "  "
_JSON_ENCODER = json.JSONEncoder(ensure_ascii=False)


def format_json(value: object) -> str:
    return escape_json(_JSON_ENCODER.encode(value))


def _iter_jsonl_lines(table: AnyTable) -> Iterator[str]:
    return map(format_json, table)


def _iter_json_lines(table: AnyTable) -> Iterator[str]:
    return iter_json_array_lines(_iter_jsonl_lines(table), len(table))


def iter_json_array_lines(items: Iterable[str], item_count: int) -> Iterator[str]:
    yield "["
    for item_number, line in enumerate(items, 1):
        comma = "," if item_number < item_count else ""
        yield f"  {line}{comma}"
    yield "]"


def _iter_csv_lines(table: AnyTable) -> Iterator[str]:
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="")

    def format_row(values: Iterable[object]) -> str:
        line.seek(0)
        line.truncate()
        writer.writerow(map(_format_csv_cell, values))
        return line.getvalue()

    yield format_row(table.columns)
    for row in table:
        yield format_row(row.values())


def _format_csv_cell(value: object) -> object:
    if isinstance(value, list):
        value = ", ".join(map(_format_csv_item, value))
    if isinstance(value, str):
        return escape_spreadsheet_cell(value)
    if isinstance(value, bool):
        return json.dumps(value)
    return value


def _format_csv_item(item: object) -> str:
    """Quotes a tag that contains a separator, so that it is not split when the file is loaded again."""
    tag = str(item)
    has_separator = any(separator in tag for separator in ", ;|")
    return f'"{tag}"' if has_separator and '"' not in tag else tag


def _select_nonempty_columns(table: AnyTable) -> list[str]:
    """Omits columns whose cells are all empty, unless the table has over `_WIDTH_SAMPLE_SIZE` rows."""
    columns = table.columns
    if not 0 < len(table) <= _WIDTH_SAMPLE_SIZE:
        return columns
    return [name for name in columns if any(cells.format_cell(name, value, columns) for value in table.column(name))]


def iter_aligned_lines(table: AnyTable, width: int | None = None) -> Iterator[str]:
    """Yields the table as aligned columns. If `width` is None, as for a pipe, nothing is truncated."""
    columns = table.columns
    names = [name for name in _select_nonempty_columns(table) if name != "approximate"]

    def format_cells(row: Row) -> list[str]:
        texts = [cells.format_cell(name, row[name], columns) for name in names]
        if row.get("approximate"):
            texts[0] = f"{APPROXIMATE_MARK} {texts[0]}"
        return texts

    top_rows = list(table[:_WIDTH_SAMPLE_SIZE])
    header = [cells.format_heading(name, columns) for name in names]
    sample = [header, *map(format_cells, top_rows)]
    is_numeric_column = [any(cells.is_number(row[name]) for row in top_rows) for name in names]
    widths = [max(map(cell_len, column)) for column in zip(*sample, strict=True)]
    if width:
        widths = cells.allocate_widths(widths, width - len(_GUTTER) * (len(widths) - 1))

    def align_text(text: str, column_width: int, is_number: bool) -> str:
        may_truncate = width and not is_number
        if not may_truncate:
            column_width = max(column_width, cell_len(text))
        return cells.fit_to_width(text, column_width, align_right=is_number)

    for texts in chain(sample, map(format_cells, table[_WIDTH_SAMPLE_SIZE:])):
        yield _GUTTER.join(map(align_text, texts, widths, is_numeric_column, strict=True)).rstrip()


def _iter_markdown_lines(table: AnyTable, title: str, note: str) -> Iterator[str]:
    columns = table.columns
    # A match excerpt is truncated at any position, so a URL in it could become a broken link.
    names = [name for name in _select_nonempty_columns(table) if name != "match"]
    if "url" in columns and "title" in names:
        names = [name for name in names if name != "title"]  # It is the text of the link.

    def format_value(row: Row, name: str) -> str:
        if name == "url":
            return format_markdown_link(row["url"], row.get("title", ""))
        if name == "links":
            return " ".join(map(format_markdown_link, row[name]))
        if name == "name" and row.get("kind") == "url":
            return format_markdown_link(row[name])
        return format_markdown_text(cells.format_cell(name, row[name], columns))

    yield f"# {escape_markdown(title)}\n"
    if note:
        yield f"{note}\n"
    yield format_markdown_row(escape_markdown(cells.format_heading(name, columns)) for name in names)
    yield format_markdown_row(["---"] * len(names))
    for row in table:
        yield format_markdown_row(format_value(row, name) for name in names)


def format_markdown_row(texts: Iterable[str]) -> str:
    return "| " + " | ".join(texts) + " |"


# Keyed by file extension. The titled formats also take a title and a note.
DATA_FORMATS: frozendict[str, Callable[[AnyTable], Iterator[str]]] = frozendict(
    {
        "csv": _iter_csv_lines,
        "json": _iter_json_lines,
        "jsonl": _iter_jsonl_lines,
    }
)
BOOKMARK_FORMATS = frozendict({"html": iter_bookmark_lines, "htm": iter_bookmark_lines})
TITLED_FORMATS = frozendict({"md": _iter_markdown_lines, "markdown": _iter_markdown_lines, **BOOKMARK_FORMATS})
