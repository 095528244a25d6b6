"""Locates and edits rows and cells in delimited text."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from isid_tui.documents.changes import Replacement
from isid_tui.documents.source import SourceDocument

_LINE_ENDING = re.compile(r"[\r\n](?:(?<=\r)\n)?")
_BOMS = re.compile("\ufeff*+")
# A spreadsheet may split at a comma or a semicolon whatever the delimiter is, which would expose a formula.
_NEEDS_QUOTES = re.compile(r'["\t\r\n]|[,;]\s*+[-=+@]')


class CsvCell(NamedTuple):
    start: int
    end: int
    value: str
    is_quoted: bool


@dataclass(frozen=True, slots=True)
class CsvRow:
    cells: list[CsvCell]

    def get_value(self, column: int) -> str:
        return self.cells[column].value if column < len(self.cells) else ""


class CsvText:
    """The rows of `document`, by the line numbers at which the readers found them."""

    def __init__(self, document: SourceDocument) -> None:
        self._text = document.text
        self._trace = document.trace
        self._delimiter = document.trace.delimiter
        delimiter = re.escape(self._delimiter)
        self._bare_cell = re.compile(rf"[^{delimiter}\r\n]*+")
        self._quoted_cell = re.compile(rf' *+"((?:[^"]++|"")*+)"(?=[{delimiter}\r\n]|\Z)')
        boms = _BOMS.match(self._text)
        self._line_starts = [boms.end() if boms else 0, *map(re.Match.end, _LINE_ENDING.finditer(self._text))]
        skipped_lines = (line for lines in document.report.skipped.values() for line in lines)
        # The line of each row, in ascending order.
        self._lines = sorted({self._trace.header_line, *self._trace.row_numbers, *skipped_lines} - {0})

    def parse_row(self, line: int) -> CsvRow:
        offset = self._line_starts[line - 1]
        next_row = bisect_right(self._lines, line)
        limit = self._line_starts[self._lines[next_row] - 1] if next_row < len(self._lines) else len(self._text)
        cells = []
        while True:
            match = self._quoted_cell.match(self._text, offset, limit) or self._bare_cell.match(self._text, offset)
            assert match
            value = match[1].replace('""', '"') if match.lastindex else match[0]
            cells.append(CsvCell(offset, match.end(), value, is_quoted=bool(match.lastindex)))
            if not self._text.startswith(self._delimiter, match.end()):
                return CsvRow(cells)
            offset = match.end() + 1

    def delete_row(self, row: CsvRow) -> Replacement:
        line_ending = _LINE_ENDING.match(self._text, row.cells[-1].end)
        return Replacement(row.cells[0].start, line_ending.end() if line_ending else row.cells[-1].end)

    def set_cells(self, row: CsvRow, values: Mapping[int, str], min_width: int = 0) -> Iterator[Replacement]:
        """Writes `values` by column index, and appends empty cells to a row of fewer than `min_width`."""
        for column, value in values.items():
            if column < len(row.cells) and value != (cell := row.cells[column]).value:
                yield Replacement(cell.start, cell.end, self._format_cell(value, cell.is_quoted))
        width = max([min_width, *(column + 1 for column, value in values.items() if value)])
        if width > len(row.cells):
            is_quoted = all(cell.is_quoted for cell in row.cells)
            added = (self._format_cell(values.get(column, ""), is_quoted) for column in range(len(row.cells), width))
            yield Replacement(row.cells[-1].end, row.cells[-1].end, self._delimiter + self._delimiter.join(added))

    def add_columns(self, names: list[str], excluded_lines: Container[int]) -> Iterator[Replacement]:
        """Appends `names` to the header, and an empty cell for each to the full rows not in `excluded_lines`."""
        old_width = len(self._trace.column_names)
        if self._trace.header_line:
            yield from self.set_cells(self.parse_row(self._trace.header_line), dict(enumerate(names, old_width)))
        for line in self._trace.row_numbers:
            if line not in excluded_lines:
                row = self.parse_row(line)
                if len(row.cells) == old_width and row.cells[0].start < row.cells[-1].end:
                    yield from self.set_cells(row, {}, old_width + len(names))

    def _format_cell(self, value: str, is_quoted: bool) -> str:
        if is_quoted or self._needs_quotes(value):
            return '"' + value.replace('"', '""') + '"'
        return value

    def _needs_quotes(self, value: str) -> bool:
        return self._delimiter in value or _NEEDS_QUOTES.search(value) is not None
