"""Hatena Bookmark's search.data.

It has three lines for each bookmark (title, comment, URL), and then one line for each (count, tab, time).
"""

import os
import re
from collections.abc import Iterator
from itertools import groupby

from isid_tui.readers.cells.url_detection import URL_PATTERN
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import iter_numbered_lines
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import NumberedRecord, RawBatch, Record, batch_records

# The format has no privacy mark.
_LAYOUT = Layout("Hatena", roles=build_tool_roles(), is_private_unless_marked=True, is_internal=True)
_COUNT_AND_TIME = re.compile(r"(\d++)\t(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)\s*+")
_TAG_PREFIX = re.compile(r"(?:\[[^\[\]]++\])*+")
_TAIL_BYTES = 4096


def _build_record(preceding_lines: list[str], url: str) -> Record:
    """`preceding_lines` are the title and the comment, either of which can be empty, and any extra blank lines."""
    if len(preceding_lines) > 2:
        preceding_lines = [*filter(None, preceding_lines), "", ""]
    title, comment = preceding_lines[:2]
    prefix = _TAG_PREFIX.match(comment)
    assert prefix
    return {"url": url, "title": title, "tags": prefix[0][1:-1].split("]["), "notes": comment[prefix.end() :]}


def _iter_parsed_lines(context: ReadContext) -> Iterator[tuple[int, Record]]:
    """Yields a record with a `url` for each bookmark, and one without for each line with a count and a time."""
    preceding_lines: list[str] = []
    for number, line in iter_numbered_lines(context):
        if match := _COUNT_AND_TIME.fullmatch(line):
            preceding_lines = []
            yield number, {"score": match[1], "time": "{}-{}-{}T{}:{}:{}+09:00".format(*match.groups()[1:])}
        elif len(preceding_lines) >= 2 and URL_PATTERN.match(line):
            yield number, _build_record(preceding_lines, line)
            preceding_lines = []
        else:
            preceding_lines.append(line.strip())


def _iter_records(context: ReadContext) -> Iterator[NumberedRecord]:
    """Concatenated pages alternate between the two sections."""
    bookmarks: list[NumberedRecord] = []
    for has_urls, group in groupby(_iter_parsed_lines(context), lambda item: "url" in item[1]):
        if has_urls:
            bookmarks = list(group)
            continue
        details = [fields for _, fields in group]
        if len(details) != len(bookmarks):
            context.add_warning(
                f"It has {len(bookmarks):,} URLs and {len(details):,} times, so they are undated. Download it again."
            )
            details = [{}] * len(bookmarks)
        yield from ((line, record | fields) for (line, record), fields in zip(bookmarks, details, strict=True))
        bookmarks = []
    yield from bookmarks


def _is_search_data(sample: FileSample) -> bool:
    if not any(URL_PATTERN.match(line) for line in sample.non_blank_lines[:3]):
        return False
    with sample.context.path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        last_lines = file.read().decode(errors="replace").strip().splitlines()[-2:]
    return any(map(_COUNT_AND_TIME.fullmatch, last_lines))


def _read_search_data(sample: FileSample) -> Iterator[RawBatch]:
    return batch_records(_iter_records(sample.context), _LAYOUT)


SEARCH_DATA = InputFormat(
    "search.data", _is_search_data, _read_search_data, final_extensions=("data",), has_generic_extension=True
)
