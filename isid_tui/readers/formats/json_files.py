"""JSON documents and JSON lines."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from isid_tui.model import limits
from isid_tui.model.entries import DocumentFormat
from isid_tui.readers.context import ReadContext, UnrecognisedFormatError
from isid_tui.readers.decoding import iter_line_blocks, make_nesting_error, read_text, report_read_progress
from isid_tui.readers.formats import csl_json
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.json_records import RecordFinder
from isid_tui.readers.formats.json_trees import TREE_FORMATS
from isid_tui.readers.layouts import GENERIC_LAYOUT
from isid_tui.readers.raw_rows import NumberedRecord, RawBatch, batch_records, filter_objects
from isid_tui.readers.schema import sensitive
from isid_tui.readers.schema.tools import detect_layout

_DOCUMENT_START = re.compile(r'\s*+(\{\s*+["}]|\[\s*+([\[{\]]|$)|\[\s*+("|\d|null)[^\n]*+\s*+[{\]"]|\["\w+://)')
# Markdown and org lists can start with a bracket too.
_LINK_START = re.compile(r"\s*+(\[\[\w++:|\[[^\n{]*?\]\(<?\w++://)")
# JSON after a comment or in a code fence is rejected as invalid JSON, with its line number.
_NON_JSON_PREFIX = re.compile(r"\A(?:\s*+(?://|```).*+)++")
_PAGE_LISTS = frozenset(["results", "_embedded", "items", "data", "bookmarks"])
_NEXT_PAGE_KEYS = ("next", "nextCursor", "next_cursor", "nextPageCursor", "has_more", "hasMore")
_SPACE = re.compile(r"\s*+")
# Numbers are kept as strings: the tag 1.10 is not 1.1, and an id may be of any length.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def _parse_line(line: str) -> Any:
    try:
        return _DECODER.decode(line)
    except ValueError, RecursionError:
        return None


def skip_non_objects(context: ReadContext, values: Iterable[tuple[int, Any]]) -> Iterator[NumberedRecord]:
    for row_number, value in values:
        if isinstance(value, dict):
            yield row_number, value
        else:
            context.report.skip("not a valid JSON object", [row_number])


def _is_json_lines(sample: FileSample) -> bool:
    """Whether an early line is a whole object, and the first does not open a document around it."""
    lines = [line.strip() for line in sample.non_blank_lines]
    if len(sample.lines) == 1 and lines[0].startswith('{"'):
        # A first line longer than the sample is ambiguous. Only JSON lines has another object after it.
        with sample.context.path.open("rb") as file:
            file.readline(2 * limits.MAX_RECORD_BYTES)
            return file.read(1) == b"{"
    opens_document = lines[0] == "{" or lines[0].startswith("[") or lines[0].endswith("[")
    if opens_document or len(lines) == 1:
        return False
    return any(line.startswith("{") and isinstance(_parse_line(line), dict) for line in lines[:5])


def _is_too_deep_for_arrow(block: bytes) -> bool:
    """Arrow's parser has no depth limit. A line's count of opening brackets is an upper bound on its depth."""
    data = np.frombuffer(block, np.uint8)
    openings = np.flatnonzero((data | 0x20) == ord("{"))  # Both kinds of bracket.
    before_line_ends = np.searchsorted(openings, np.flatnonzero(data == ord("\n")))
    return bool(np.diff(before_line_ends, prepend=0).max() > limits.MAX_NESTING_DEPTH)


def _is_lossless(table: pa.Table, overrides: Mapping[str, str]) -> bool:
    """Arrow infers timestamps from some strings, rounds numbers, and converts tags that are keys to struct fields."""
    for role, names in GENERIC_LAYOUT.assign_roles(table.column_names, overrides).items():
        for name in names if role != "time" else []:
            column_type = table.schema.field(name).type
            if (
                "timestamp" in str(column_type)
                or "double" in str(column_type)
                or (role == "tags" and pa.types.is_struct(column_type))
            ):
                return False
    return True


def _parse_with_arrow(block: bytes, overrides: Mapping[str, str]) -> pa.Table | None:
    """Fast path. Returns None unless each line is one object and all have the same field types."""
    if _is_too_deep_for_arrow(block):
        return None
    try:
        options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
        table = pyarrow.json.read_json(pa.BufferReader(block), options)
        table.validate(full=True)
    except pa.ArrowException, UnicodeError:
        return None
    is_complete = len(table) == block.count(b"\n") and table.num_columns > 0
    return table if is_complete and _is_lossless(table, overrides) else None


def _check_sensitive_content(context: ReadContext, text: str) -> None:
    if sensitive.json_has_passwords(text):
        raise sensitive.make_passwords_error(context)
    if sensitive.json_has_session(text):
        sensitive.mark_as_history(context, "a browser session")


def _read_lines(sample: FileSample) -> Iterator[RawBatch]:
    context = sample.context
    _check_sensitive_content(context, sample.head)
    for first_line, block in iter_line_blocks(context):
        if (table := _parse_with_arrow(block, context.options.columns)) is not None:
            yield RawBatch(table, np.arange(first_line, first_line + len(table)))
        else:
            lines = enumerate(block.decode().split("\n"), first_line)
            values = ((number, _parse_line(line)) for number, line in lines if line.strip())
            yield from batch_records(skip_non_objects(context, values))


def parse_json(context: ReadContext, text: str) -> Any:
    """Parses `text`. Concatenated documents, such as saved API pages, are returned as one list."""
    documents = []
    position = 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            document, position = _DECODER.raw_decode(text, space.end())
            documents.append(document)
    except json.JSONDecodeError as error:
        message = f"the JSON is invalid at column {error.colno} ({error.msg}). Correct it there, or export it again."
        raise context.make_error(message, error.lineno) from None
    return documents[0] if len(documents) == 1 else documents


def find_json_records(context: ReadContext, text: str) -> list[Any]:
    """Returns the records in the JSON `text`, which is not a browser's tree."""
    _check_sensitive_content(context, text)
    try:
        return RecordFinder(context.options.columns).find_records(parse_json(context, text))
    except RecursionError:
        raise make_nesting_error(context) from None


def _is_partial_response(document: Any) -> bool:
    """Whether `document` is an API response, or a sequence of them, that omits earlier or later pages."""
    pages = [document] if isinstance(document, dict) else filter_objects(document)
    if not pages or _PAGE_LISTS.isdisjoint(pages[0]):
        return False
    page_count = str(pages[0].get("pages"))
    has_more = any(pages[-1].get(key) for key in _NEXT_PAGE_KEYS) or (
        page_count.isdigit() and int(page_count) > len(pages)
    )
    return has_more or bool(pages[0].get("previous"))


def _collect_list_facts(context: ReadContext, document: Any, records: list[Any]) -> None:
    if _is_partial_response(document):
        context.facts.is_complete = False
        context.add_warning("This is one page of a longer list. Load the other pages too.")
    if detect_layout({key for record in filter_objects(records[:100]) for key in record}).name != "Pinboard":
        return
    if records == document:
        context.facts.document_format = DocumentFormat.PINBOARD_JSON
    elif isinstance(document, dict) and "date" in document:  # A response of posts/recent or posts/get.
        context.facts.is_complete = False


def _parse_document_batches(context: ReadContext) -> Iterator[RawBatch]:
    text = read_text(context)
    document = parse_json(context, text)
    context.report.unit = "entry"
    # These readers take only bookmarks, whatever else the file says about its account.
    for tree in TREE_FORMATS if isinstance(document, dict) else []:
        if tree.detect(document):
            tree.collect_facts(context, document)
            if tree.document_format and not sensitive.json_has_passwords(text):
                context.facts.document_format = tree.document_format
            return batch_records(enumerate(tree.iter_records(document), 1), tree.layout)
    _check_sensitive_content(context, text)
    if items := csl_json.find_items(document):
        return csl_json.read_items(context, items)
    records = RecordFinder(context.options.columns).find_records(document)
    if document and not filter_objects(records):
        raise context.make_error("this JSON holds no list of bookmarks.", error_type=UnrecognisedFormatError)
    _collect_list_facts(context, document, records)
    return batch_records(skip_non_objects(context, enumerate(records, 1)))


def _read_document(sample: FileSample) -> Iterator[RawBatch]:
    context = sample.context
    if context.path.stat().st_size > limits.MAX_DOCUMENT_BYTES:
        raise context.make_error(
            f"a JSON document may be {limits.MAX_DOCUMENT_BYTES >> 20:,} MB at most. Use JSON lines."
        )
    report_read_progress(context, 0)
    try:
        yield from _parse_document_batches(context)
    except RecursionError:
        raise make_nesting_error(context) from None


def _is_document(sample: FileSample) -> bool:
    head = _NON_JSON_PREFIX.sub("", sample.head, count=1)
    return bool(_DOCUMENT_START.match(head)) and not _LINK_START.match(head)


JSON_LINES = InputFormat("JSON lines", _is_json_lines, _read_lines, extensions=("jsonl", "ndjson"))
JSON = InputFormat("JSON", _is_document, _read_document, extensions=("json", "jsonlz4"))
