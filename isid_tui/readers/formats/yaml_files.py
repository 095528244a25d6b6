"""Bookmarks in YAML: lists, mappings keyed or grouped by category, and streams of several documents."""

import re
from collections.abc import Iterator
from typing import Any

from isid_tui.readers.cells.url_detection import is_url
from isid_tui.readers.context import ReadContext, UnrecognisedFormatError
from isid_tui.readers.decoding import make_nesting_error, read_document
from isid_tui.readers.formats import outlines
from isid_tui.readers.formats.front_matter import find_body
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.json_files import skip_non_objects
from isid_tui.readers.formats.json_records import RecordFinder
from isid_tui.readers.formats.yaml_values import parse_yaml
from isid_tui.readers.layouts import is_known_column, normalize_name
from isid_tui.readers.raw_rows import RawBatch, batch_records, filter_objects
from isid_tui.readers.schema import sensitive

EXTENSIONS = (".yml", ".yaml")
_KEY_LINE = re.compile(r"""\s*+(?:- ++)*+["']?(\w[\w .&/-]{0,60}+|\w++://\S+?)["']?:(?: ++(\S.*)?)?$""")
_OTHER_LINE = re.compile(r"\s|- |---|\.\.\.|%YAML")
_FLOW_RECORD = re.compile(r"""\s*+- \{ *+["']?\w++["']?: """)
# In a configuration file, records with a URL are a small part of the values.
_MIN_RECORD_SHARE = 0.5


def _has_yaml_structure(lines: list[str]) -> bool:
    """Whether `lines` are YAML. Those that are also a Markdown list or titled URLs are left to those readers."""
    lines = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if not all(_KEY_LINE.match(line) or _OTHER_LINE.match(line) for line in lines):
        return False
    if any("](" in line and not _KEY_LINE.match(line) for line in lines) or any("- [" in line[:8] for line in lines):
        return False
    keys = [match for line in lines if (match := _KEY_LINE.match(line))]
    top_level_keys = [match[1] for match in keys if match.start(1) == 0]
    if len(set(top_level_keys)) < len(top_level_keys) and "---" not in lines:
        return False
    column_names = {match[1] for match in keys if is_known_column(match[1])}
    has_nested_keys = any(not match[2] for match in keys) and any(match[0].startswith("  ") for match in keys)
    has_field_lines = any("- " not in match[0][: match.start(1)] for match in keys)
    return (has_field_lines and (len(column_names) > 1 or has_nested_keys)) or any(map(_FLOW_RECORD.match, lines))


def _is_yaml(sample: FileSample) -> bool:
    if sample.has_extension(*EXTENSIONS):
        return not sample.non_blank_lines[0].count(",") or not outlines.is_table(sample)
    if sample.has_extension(*outlines.MARKDOWN_EXTENSIONS, ".org"):
        return False
    body = find_body(sample.head)
    return _has_yaml_structure(sample.lines if body is None else body.split("\n", 60)[:60])


def _iter_scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iter_scalars(item)
    else:
        yield value


def _count_scalars(value: Any) -> int:
    return sum(1 for _ in _iter_scalars(value))


def _has_url(value: Any) -> bool:
    return any(isinstance(scalar, str) and is_url(scalar) for scalar in _iter_scalars(value))


def _is_url_key(key: str) -> bool:
    return normalize_name(key) in ("url", "href", "link", "uri")


def _expand_titled_urls(value: Any, is_list_item: bool = False) -> Any:
    """Replaces each mapping of titles to URLs with records."""
    if isinstance(value, list):
        return [_expand_titled_urls(item, is_list_item=True) for item in value]
    if not isinstance(value, dict):
        return value
    if value and all(isinstance(item, str) and is_url(item) and not _is_url_key(key) for key, item in value.items()):
        records = [{"title": title, "url": url} for title, url in value.items()]
        return records[0] if is_list_item and len(records) == 1 else records
    return {key: _expand_titled_urls(item) for key, item in value.items()}


def _is_configuration(document: Any, records: list[Any]) -> bool:
    if records == [document]:
        return 3 * sum(map(is_known_column, document)) <= len(document)
    return _count_scalars(records) < _MIN_RECORD_SHARE * _count_scalars(document)


def find_yaml_records(context: ReadContext, text: str) -> list[Any]:
    documents = parse_yaml(context, text)
    document = documents[0] if len(documents) == 1 else documents
    if sensitive.yaml_has_passwords(text):
        raise sensitive.make_passwords_error(context)
    finder = RecordFinder(context.options.columns)
    try:
        records = finder.find_records(document)
        if "url" in context.options.columns or not document:
            return records
        if not records or not all(map(finder.has_url, records)):
            records = finder.find_records(_expand_titled_urls(document))
        if not _has_url(filter_objects(records)):
            raise context.make_error("this YAML holds no list of bookmarks.", error_type=UnrecognisedFormatError)
        if _is_configuration(document, records):
            message = "this YAML seems to be configuration. If it holds bookmarks, copy them to a file of their own."
            raise context.make_error(message, error_type=UnrecognisedFormatError)
    except RecursionError:
        raise make_nesting_error(context) from None
    return records


def _read_yaml(sample: FileSample) -> Iterator[RawBatch]:
    context = sample.context
    records = find_yaml_records(context, read_document(context, "YAML"))
    context.report.unit = "entry"
    return batch_records(skip_non_objects(context, enumerate(records, 1)))


YAML = InputFormat("YAML", _is_yaml, _read_yaml, extensions=("yml", "yaml"))
