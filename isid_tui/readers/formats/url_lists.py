"""One URL per line, with an optional title before it or, in OneTab's format, after it."""

import re
from collections.abc import Iterator

from isid_tui.readers.cells.url_detection import URL_PATTERN, is_url
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import iter_numbered_lines
from isid_tui.readers.formats.headers import has_unknown_header
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.outlines import reject_readme
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import NumberedRecord, RawBatch, Record, batch_records

_LAYOUT = Layout("", roles=build_tool_roles(), is_internal=True)
_HOST_AND_PATH = re.compile(r"(?:[a-z0-9-]++\.)+[a-z]{2,}(?:/\S*)?")
_URL_FIRST = re.compile(rf"""\s*+["<]?(?P<url>{URL_PATTERN.pattern})(?:\s++(?:\||-\s))?(?P<title>.*)""", re.I)


def is_from_onetab(lines: list[str]) -> bool:
    """OneTab's lines are not a table, since their titles can contain more `|` characters."""
    return any(re.match(r"\s*+\w++://\S++ \| ", line) for line in lines)


def _parse_line(context: ReadContext, line: str) -> Record | None:
    if match := _URL_FIRST.match(line):
        return {"url": match["url"].rstrip('">'), "title": match["title"]}
    *words, last_word = line.split()
    if is_url(last_word) and not line.lstrip().startswith("#") and words[-1:] != ["="]:
        return {"url": last_word, "title": " ".join(words).strip(" -–—:|")}
    # In a directory, a list of hosts cannot be distinguished from a list of file names.
    if not words and not context.dump.is_optional and _HOST_AND_PATH.fullmatch(last_word):
        return {"url": last_word}
    return None


def _is_url_list(sample: FileSample) -> bool:
    """Half of the lines suffice, since a list may have a title line above each URL. Comments are ignored."""
    lines = [line for line in sample.non_blank_lines if not line.lstrip().startswith("#")]
    url_count = sum(_parse_line(sample.context, line) is not None for line in lines)
    return 0 < len(lines) <= 2 * url_count and (is_from_onetab(lines) or not has_unknown_header(lines))


def iter_url_records(context: ReadContext) -> Iterator[NumberedRecord]:
    for line_number, line in iter_numbered_lines(context):
        if not line.strip():
            continue
        if record := _parse_line(context, line):
            yield line_number, record
        else:
            context.report.skip("not an address", [line_number])


def _read_url_list(sample: FileSample) -> Iterator[RawBatch]:
    reject_readme(sample.context)
    return batch_records(iter_url_records(sample.context), _LAYOUT)


URL_LIST = InputFormat(
    "list of addresses", _is_url_list, _read_url_list, extensions=("txt",), has_generic_extension=True
)
