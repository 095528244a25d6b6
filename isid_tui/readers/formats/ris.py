"""RIS, as Zotero, EndNote, Mendeley and publishers write it."""

import re
from collections.abc import Iterator

lazy import rispy

from isid_tui.readers.cells.markup import html_to_text
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import iter_numbered_lines
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.references import REFERENCE_LAYOUT, normalize_date, select_url
from isid_tui.readers.raw_rows import UNSTORED_COLUMN, NumberedRecord, RawBatch, Record, batch_records

# The specification requires upper case and two spaces. Concatenated files have a BOM before each first entry.
_FIELD = re.compile(r"\ufeff?\s*+([A-Z][A-Z0-9](?=\s\s?[-–])|[A-Za-z][A-Za-z0-9](?=\s\s-))\s++[-–](?:\s|$)(.*)")
_URL_SEPARATOR = re.compile(r";?\s+|;(?=https?://)")
_URL_TAGS = ("UR", "DO", "L2", "LK", "L3", "M3")
_TITLE_TAGS = ("TI", "T1", "CT", "BT", "ST")
_READ_TAGS = frozenset(["TY", "ID", "UR", "DO", "TI", "T1", "KW", "Y2", "N1", "RN", "AB", "N2"])
_MAX_PREAMBLE_LINES = 10
_UNTERMINATED = "an entry has no ER line"


def _iter_entries(context: ReadContext) -> Iterator[tuple[int, list[str]]]:
    """Yields the line number and the normalized lines of each entry.

    rispy gives no line numbers, and would merge an entry that has no ER line with the next.
    """
    first_line = 0
    lines: list[str] = []
    for number, line in iter_numbered_lines(context):
        field = _FIELD.match(line)
        tag = field[1].upper() if field else None
        if tag == "TY":
            context.report.skip(_UNTERMINATED, [first_line] if lines else [])
            first_line = number
            lines = []
        if field and (lines or tag == "TY"):
            lines.append(f"{tag}  - {field[2]}")
        elif len(lines) > 1 and line.strip():
            lines.append(f"      {line}")
        if tag == "ER" and lines:
            yield first_line, lines
            lines = []
    if lines:
        context.report.skip(_UNTERMINATED, [first_line])
        context.facts.is_complete = False


def _parse_entry(lines: list[str]) -> dict[str, list[str]]:
    """Returns the lines of each field, by its tag."""
    tags = {line[:2]: line[:2] for line in lines}
    parser = rispy.RisParser(mapping=tags, list_tags=list(tags), delimiter_tags_mapping={})
    [fields] = parser.parse_lines(iter(lines))
    return fields


def _build_record(context: ReadContext, fields: dict[str, list[str]]) -> Record:
    def join_lines(*tags: str) -> str:
        return " ".join(next(filter(None, map(fields.get, tags)), []))

    urls = [url for tag in _URL_TAGS for line in fields.get(tag, []) for url in _URL_SEPARATOR.split(line)]
    keywords = fields.get("KW", [])
    return {
        "url": select_url(*urls),
        "title": join_lines(*_TITLE_TAGS),
        # A keyword on its own line can contain a comma, as in "Bread, Rye".
        "tags": [tag for line in keywords for tag in line.split(context.options.tag_separator or ";")],
        # Y2 is the access date. PY, Y1 and DA are those of the publication.
        "time": normalize_date(fields.get("Y2", [""])[0]),
        "notes": html_to_text(" ".join(fields.get("N1", []) + fields.get("RN", []))),
        "text": join_lines("AB", "N2"),
        UNSTORED_COLUMN: [tag for tag, lines in fields.items() if tag not in _READ_TAGS and any(lines)],
    }


def _is_ris(sample: FileSample) -> bool:
    """Publishers put a few lines such as "Provider: ..." before the first entry."""
    fields = [_FIELD.match(line) for line in sample.non_blank_lines]
    tags = [field[1].upper() if field else None for field in fields]
    if "TY" not in tags[:_MAX_PREAMBLE_LINES]:
        return False
    start = tags.index("TY")
    is_quoted = any(line.startswith(("```", "~~~")) for line in sample.non_blank_lines[:start])
    return any(tags[start + 1 : start + 3]) and not is_quoted


def _iter_records(context: ReadContext) -> Iterator[NumberedRecord]:
    for line, lines in _iter_entries(context):
        yield line, _build_record(context, _parse_entry(lines))


def _read_ris(sample: FileSample) -> Iterator[RawBatch]:
    return batch_records(_iter_records(sample.context), REFERENCE_LAYOUT)


RIS = InputFormat("RIS", _is_ris, _read_ris, final_extensions=("ris",))
