"""Excel and OpenDocument workbooks. Each sheet is read as a table of its own."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
lazy from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, HyperlinksNotSupported, SheetTypeEnum

from isid_tui.readers.cells.url_detection import contains_url
from isid_tui.readers.context import Dump, ReadContext, UnrecognisedFormatError
from isid_tui.readers.formats import headers
from isid_tui.readers.formats.interface import HEAD_LINES, FileSample, InputFormat
from isid_tui.readers.layouts import DEFAULT_COLUMN_NAMES, is_known_column, normalize_name
from isid_tui.readers.raw_rows import BATCH_SIZE, RawBatch
from isid_tui.readers.schema import sensitive
from isid_tui.runtime.progress import report_progress

ZIP_MAGIC = b"PK\x03\x04"
OLE2_MAGIC = b"\xd0\xcf\x11\xe0"
# The target of each cell that is a link, by its row and column from 0.
_Links = dict[tuple[int, int], str]


class _CorruptWorkbookError(Exception):
    pass


@contextlib.contextmanager
def _open_workbook(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        # Given a path, calamine would select the format by its extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            yield workbook
    except BaseException as error:
        # A Rust panic is not an Exception subclass, and its class cannot be imported.
        if isinstance(error, CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise _CorruptWorkbookError(error) from None
        raise


def list_sheet_dumps(dump: Dump) -> list[Dump]:
    """A dump for each sheet. Any other office document is returned as it is."""
    try:
        with _open_workbook(dump.path) as workbook:
            names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    except _CorruptWorkbookError:
        return [dump]
    if len(names) == 1:
        return [replace(dump, sheet=names[0])]
    return [
        replace(dump, sheet=name, name=f"{dump.name}/{name}", is_optional=True, is_only_input=False) for name in names
    ] or [dump]


def _format_cell(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def _read_hyperlinks(sheet: CalamineSheet) -> _Links:
    links: _Links = {}
    for link in sheet.hyperlinks:
        (top, left), (bottom, _) = link.range
        if link.target and contains_url(link.target):
            fragment = f"#{link.location}" if link.location else ""
            last_row = min(bottom, sheet.total_height)
            links |= {(row, left): link.target + fragment for row in range(top, last_row + 1)}
    return links


def _load_sheet(context: ReadContext) -> tuple[Iterator[list[str]], _Links]:
    name = context.dump.sheet or ""
    with _open_workbook(context.path) as workbook:
        try:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=True)
            links = _read_hyperlinks(sheet)
        except HyperlinksNotSupported:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            links = {}
        rows = sheet.to_python(skip_empty_area=False)
    return ([_format_cell(cell) for cell in row] for row in rows), links


def _append_url_column(rows: Iterator[list[str]], links: _Links) -> Iterator[list[str]]:
    """Appends a `url` column with the targets of the column that has the most hyperlinks."""
    [(link_column, _)] = Counter(column for _, column in links).most_common(1)
    first_linked_row = min(row for row, column in links if column == link_column)
    for row_index, row in enumerate(rows):
        if row_index < first_linked_row and any(map(is_known_column, row)):
            # A column named Link contains the link texts, which are the titles.
            yield ["title" if normalize_name(name) in DEFAULT_COLUMN_NAMES["url"].split() else name for name in row] + [
                "url"
            ]
        else:
            yield [*row, links.get((row_index, link_column), "")]


def _format_tsv_line(row: list[str]) -> str:
    quoted = ('"' + " ".join(cell.split()).replace('"', '""') + '"' for cell in row)
    return "\t".join(quoted)


def _detect_header(context: ReadContext, rows: list[list[str]]) -> headers.TableHeader:
    lines = list(map(_format_tsv_line, rows))
    if not any(map(any, rows)):
        raise context.make_error("the sheet is empty.", error_type=UnrecognisedFormatError)
    if headers.has_password_header(lines):
        raise sensitive.make_passwords_error(context)
    if context.dump.is_optional and headers.has_history_header(lines):
        raise sensitive.make_history_error(context)
    overrides = context.options.columns
    header = headers.find_header(lines, overrides, "\t") or headers.build_numbered_header(lines, overrides, "\t")
    if header is None:
        raise headers.make_no_header_error(context, lines)
    return header


def _read_sheet(sample: FileSample) -> Iterator[RawBatch]:
    context = sample.context
    context.report.unit = "row"
    report_progress(f"Reading {Path(context.dump.name).name}")
    try:
        rows, links = _load_sheet(context)
    except _CorruptWorkbookError as error:
        raise context.make_error(f"the sheet cannot be read ({error}). Save it as CSV.") from None
    first_rows = list(islice(rows, HEAD_LINES))
    if links and not any(contains_url(cell) or "www." in cell for row in first_rows for cell in row):
        rows = _append_url_column(chain(first_rows, rows), links)
        first_rows = list(islice(rows, HEAD_LINES))
    header = _detect_header(context, first_rows)
    layout = headers.build_inferred_layout(context, header)
    body = chain(first_rows[header.line :], rows)
    row_number = header.line + 1
    while batch := list(islice(body, BATCH_SIZE)):
        report_progress(f"Reading {Path(context.dump.name).name}")
        columns = [pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)]
        table = pa.table(columns[: len(header.names)], names=header.names)
        yield RawBatch(table, np.arange(row_number, row_number + len(batch)), layout, may_be_blank=True)
        row_number += len(batch)


SPREADSHEET = InputFormat(
    "spreadsheet",
    lambda sample: sample.context.dump.sheet is not None,
    _read_sheet,
    final_extensions=("xlsx", "xls", "ods"),
)
