"""Tables of text, with a header or without."""

import re
from collections.abc import Iterator
from dataclasses import replace

from isid_tui.model.entries import DocumentFormat
from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats.community import add_movie_titles
from isid_tui.readers.formats.delimited import read_delimited
from isid_tui.readers.formats.headers import (
    TableHeader,
    build_inferred_layout,
    build_numbered_header,
    find_header,
    split_line,
)
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.url_lists import is_from_onetab
from isid_tui.readers.layouts import normalize_name
from isid_tui.readers.raw_rows import RawBatch

_DIIGO_COLUMNS = ["title", "url", "tags", "description", "comments", "annotations", "created_at"]
_DIIGO_LINE = re.compile(r',"?https?://.*,"?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"?$')


def detect_header(sample: FileSample) -> TableHeader | None:
    overrides = sample.context.options.columns
    header = find_header(sample.lines, overrides)
    url_column = overrides.get("url", "")
    # In a directory, a numeric --column url may be meant for another file.
    if url_column.isdigit() and not (header and (url_column in header.names or sample.context.dump.is_optional)):
        return build_numbered_header(sample.lines, overrides) if _allows_numbered_columns(sample) else None
    return header


def _allows_numbered_columns(sample: FileSample) -> bool:
    if not sample.context.dump.is_optional:
        return True
    return build_numbered_header(sample.lines, {}) is not None


def _read_table(context: ReadContext, header: TableHeader) -> Iterator[RawBatch]:
    is_movielens = "movieid" in map(normalize_name, header.names)
    if not is_movielens:
        context.facts.document_format = DocumentFormat.CSV
    return read_delimited(context, header)


def _read_with_header(sample: FileSample) -> Iterator[RawBatch]:
    header = detect_header(sample)
    assert header
    return add_movie_titles(sample.context, _read_table(sample.context, header))


def _is_diigo(sample: FileSample) -> bool:
    lines = sample.non_blank_lines[:5]
    return any(len(split_line(line, ",")) == len(_DIIGO_COLUMNS) and _DIIGO_LINE.search(line[-2000:]) for line in lines)


def _infer_header(sample: FileSample) -> TableHeader | None:
    header = build_numbered_header(sample.lines, sample.context.options.columns)
    if header and header.delimiter == "|" and is_from_onetab(sample.lines):
        return None
    return header


def _read_without_header(sample: FileSample) -> Iterator[RawBatch]:
    header = _infer_header(sample)
    assert header
    layout = build_inferred_layout(sample.context, header)
    return (replace(rows, layout=layout) for rows in _read_table(sample.context, header))


WITH_HEADER = InputFormat("CSV", detect_header, _read_with_header, extensions=("csv", "tsv", "tab"))
WITHOUT_HEADER = InputFormat("CSV", _infer_header, _read_without_header)
DIIGO_WITHOUT_HEADER = InputFormat(
    "CSV", _is_diigo, lambda sample: _read_table(sample.context, TableHeader(",", _DIIGO_COLUMNS, 0))
)
