"""Delimited text. Arrow parses regular blocks. Other blocks are parsed row by row, so that no row is lost."""

import contextlib
import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from isid_tui.model import limits
from isid_tui.readers.cells.url_detection import contains_url
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import iter_line_blocks
from isid_tui.readers.formats.headers import TableHeader, split_line
from isid_tui.readers.raw_rows import RawBatch
from isid_tui.readers.schema.own_tables import is_isid_export_header, parse_folder_cell
from isid_tui.text.escaping import FORMULA_PATTERN

_QUOTE = ord('"')
_NEWLINE = ord("\n")
_FORMAT_NAMES = {",": "CSV", ";": "CSV", "\t": "TSV"}


def read_delimited(context: ReadContext, header: TableHeader) -> Iterator[RawBatch]:
    context.report.format = _FORMAT_NAMES.get(header.delimiter, f"text separated by {header.delimiter}")
    if trace := context.trace:
        trace.delimiter = header.delimiter
        trace.column_names = header.names
        trace.header_line = header.line
    csv.field_size_limit(limits.MAX_RECORD_BYTES)
    remaining_blocks = iter_line_blocks(context)
    _, first_block = next(remaining_blocks)
    below_header = first_block.split(b"\n", header.line)[-1]
    blocks = chain([(header.line + 1, below_header)], remaining_blocks)
    for first_line, block in blocks:
        if block and (table := _parse_with_arrow(block, header)) is not None:
            rows = RawBatch(table, np.arange(first_line, first_line + len(table)), may_be_blank=True)
        else:
            rows = _FallbackParser(context, header, blocks).parse(first_line, block)
        yield _parse_exported_folders(_unescape_formulas(rows)) if is_isid_export_header(header.names) else rows


def _unescape_formulas(rows: RawBatch) -> RawBatch:
    """Removes the ' that isid's export puts before a cell that a spreadsheet would evaluate as a formula."""
    columns = [pc.replace_substring_regex(column, f"^'({FORMULA_PATTERN})", r"\1") for column in rows.table.columns]
    return replace(rows, table=pa.table(columns, names=rows.table.column_names))


def _parse_exported_folders(rows: RawBatch) -> RawBatch:
    index = rows.table.schema.get_field_index("folder")
    if index < 0:
        return rows
    paths = pa.array(map(parse_folder_cell, rows.table["folder"].to_pylist()), pa.list_(pa.string()))
    return replace(rows, table=rows.table.set_column(index, "folder", paths))


def _has_regular_quoting(block: bytes, delimiter: str) -> bool:
    """Whether every quote opens or closes a cell within its line, or is doubled."""
    if _QUOTE not in block:
        return True
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == _QUOTE)
    quotes_before_line_ends = np.searchsorted(quotes, np.flatnonzero(data == _NEWLINE))
    if (quotes_before_line_ends % 2).any():
        return False
    outside = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
    return bool(((outside == ord(delimiter)) | (outside == _QUOTE) | (outside == _NEWLINE)).all())


def _parse_with_arrow(block: bytes, header: TableHeader) -> pa.Table | None:
    if header.quoted and not _has_regular_quoting(block, header.delimiter):
        return None
    numbers = [str(number) for number in range(len(header.names))]
    try:
        return pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(column_names=numbers, block_size=len(block), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=header.delimiter, quote_char=header.quoted and '"', ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbers, pa.string()), check_utf8=False),
        ).rename_columns(header.names)
    except pa.ArrowInvalid:
        return None


def _strip_quotes(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


class _FallbackParser:
    """Parses row by row. If a quoted cell continues into later blocks, those are consumed too."""

    def __init__(
        self, context: ReadContext, header: TableHeader, remaining_blocks: Iterator[tuple[int, bytes]]
    ) -> None:
        self._report = context.report
        self._header = header
        self._column_count = len(header.names)
        self._remaining_blocks = remaining_blocks
        self._lines: list[str] = []
        # Lines before this index follow an unmatched quote. Each is parsed alone, to avoid quadratic rescanning.
        self._single_line_until = 0

    def parse(self, first_line: int, block: bytes) -> RawBatch:
        self._lines = list(io.StringIO(block.decode(), newline="\n"))
        rows = []
        row_numbers = []
        index = 0
        while index < len(self._lines):
            cells, line_count = self._parse_row(index)
            if not cells:
                self._report.skip("a quote is not closed", [first_line + index])
            elif any(cell.strip() for cell in cells[self._column_count :]):
                self._report.skip(f"more than the header's {self._column_count} cells", [first_line + index])
            else:
                rows.append(cells + [""] * (self._column_count - len(cells)))
                row_numbers.append(first_line + index)
            index += line_count
        columns = [pa.array([row[column] for row in rows], pa.string()) for column in range(self._column_count)]
        return RawBatch(pa.table(columns, names=self._header.names), np.array(row_numbers, int), may_be_blank=True)

    def _iter_lines(self, index: int) -> Iterator[str]:
        while True:
            if index == len(self._lines):
                if (block := next(self._remaining_blocks, None)) is None:
                    return
                self._lines += io.StringIO(block[1].decode(), newline="\n")
            yield self._lines[index]
            index += 1

    def _are_complete_rows(self, lines: list[str]) -> bool:
        """Whether each of `lines` has every cell and a URL. Two stray quotes would merge such rows into one cell."""
        rows = [line.split(self._header.delimiter) for line in lines if line.strip()]
        has_url_column = any(all(map(contains_url, column)) for column in zip(*rows, strict=False))
        return has_url_column and min(map(len, rows)) >= max(2, self._column_count)

    def _parse_row(self, start: int) -> tuple[list[str], int]:
        """Returns the cells and the line count of the row that begins at line index `start`."""
        delimiter = self._header.delimiter
        line = self._lines[start].rstrip("\n")
        raw_cells = line.split(delimiter)
        if '"' not in line or not self._header.quoted:
            return raw_cells, 1
        lines = self._iter_lines(start) if start >= self._single_line_until else [line]
        reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
        with contextlib.suppress(csv.Error):
            cells = next(reader)
            row_lines = self._lines[start : start + reader.line_num]
            if len(row_lines) == 1 or (len(cells) <= self._column_count and not self._are_complete_rows(row_lines)):
                return cells, len(row_lines)
        self._single_line_until = max(self._single_line_until, start + reader.line_num - 1)
        if len(raw_cells) == self._column_count:
            return list(map(_strip_quotes, raw_cells)), 1
        cells = split_line(line, delimiter)
        return (cells if len(cells) == self._column_count else []), 1
