"""BibTeX and BibLaTeX, as Zotero, JabRef, BibDesk, Mendeley and publishers write them."""

import logging
import re
from collections.abc import Iterator
from typing import Any

lazy import bibtexparser

from isid_tui.model import limits
from isid_tui.readers.cells.latex import latex_to_text, unescape_url
from isid_tui.readers.cells.url_detection import contains_url, extract_urls
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import read_document
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.references import REFERENCE_LAYOUT, normalize_date, select_url, split_keywords
from isid_tui.readers.raw_rows import UNSTORED_COLUMN, NumberedRecord, RawBatch, Record, batch_records

_ENTRY_START = re.compile(r"^[ \t]*+@[a-z]++[ \t]*+[{(]", re.I | re.M)
_OTHER_SYNTAX = re.compile(r'\s*+[#`~*<{\["+-]')
_MAX_PREAMBLE_LINES = 5
_VALUE_DELIMITER = re.compile(r'\\.|[{}"#]', re.S)
_URL_COMMAND = re.compile(r"\\(?:url|href)\s*+\{([^{}]++)\}")
_ARXIV_ID = r"\d{4}\.\d{4,5}(?:v\d+)?|[a-z-]{2,20}(?:\.[A-Z]{2})?/\d{7}(?:v\d+)?"
_ARXIV_EPRINT = re.compile(rf"(?:arXiv:)?({_ARXIV_ID})", re.I)
_ARXIV_CITATION = re.compile(rf"(?:arXiv: ?|\babs/)({_ARXIV_ID})", re.I)
_EPRINT_URLS = frozendict(
    pubmed="https://pubmed.ncbi.nlm.nih.gov/", jstor="https://www.jstor.org/stable/", hdl="https://hdl.handle.net/"
)
_ACCESS_NOTE = re.compile(r"\b(?:accessed|visited|retrieved)(?: on)?:? (\d{4}-\d\d-\d\d)", re.I)
_URL_FIELDS = ("url", "doi", "howpublished", "bdsk-url-1", "link", "ee", "note")
# `date` and `year` are those of the publication.
_TIME_FIELDS = ("date-added", "creationdate", "added-at", "urldate", "lastchecked", "lastaccessed", "timestamp")
_KEYWORD_FIELDS = ("keywords", "keyword", "tags", "mendeley-tags", "author_keywords")
_NOTE_FIELDS = ("annote", "annotation", "comment", "review", "note")
_READ_FIELDS = frozenset([*_URL_FIELDS, *_TIME_FIELDS, *_KEYWORD_FIELDS, *_NOTE_FIELDS, "title", "abstract", "groups"])

# The parser logs each invalid entry, which the report already lists.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())


def _split_concatenation(value: str) -> Iterator[str]:
    """Yields the operands of `#` in a raw field value."""
    depth = 0
    start = 0
    is_quoted = False
    for match in _VALUE_DELIMITER.finditer(value) if "#" in value else ():
        depth += (match[0] == "{") - (match[0] == "}")
        is_quoted ^= match[0] == '"' and not depth
        if match[0] == "#" and not depth and not is_quoted:
            yield value[start : match.start()].strip()
            start = match.end()
    yield value[start:].strip()


class _MacroTable:
    """The @string macros of a file. Their total expansion is limited, since each can repeat the previous one."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._values: dict[str, str] = {}
        self._remaining_characters = limits.MAX_RECORD_BYTES + 10 * context.path.stat().st_size

    def define_macro(self, name: str, value: str, line: int) -> None:
        self._values[name.lower()] = self.expand_value(value, line)

    def expand_value(self, value: str, line: int) -> str:
        parts = [
            part[1:-1] if part.startswith(("{", '"')) else self._values.get(part.lower(), part)
            for part in _split_concatenation(value)
        ]
        self._remaining_characters -= sum(map(len, parts))
        if self._remaining_characters < 0:
            message = f"its @string macros expand to over {limits.MAX_RECORD_BYTES >> 20} MB, the limit. Remove them."
            raise self._context.make_error(message, line)
        return "".join(parts)


def _read_fields(entry: Any, macros: _MacroTable, line: int) -> dict[str, str]:
    """Returns the LaTeX of each field, by its name in lower case. Some publishers repeat `keywords`."""
    keyword_values = []
    fields: dict[str, str] = {}
    for field in entry.fields:
        value = macros.expand_value(field.value, line)
        fields.setdefault(field.key.lower(), value)
        if field.key.lower() == "keywords":
            keyword_values.append(value)
    if len(keyword_values) > 1:
        fields["keywords"] = ";".join(keyword_values)
    return fields


def _extract_url(name: str, value: str) -> str:
    if command := _URL_COMMAND.search(value):
        return unescape_url(command[1])
    value = unescape_url(value)
    if name in ("url", "doi"):
        return next(iter(value.split()), "") if contains_url(value) else value
    return next(iter(extract_urls(value)[0]), "")


def _build_eprint_url(fields: dict[str, str]) -> str:
    eprint = unescape_url(fields.get("eprint") or fields.get("arxivid", ""))
    archive = (fields.get("eprinttype") or fields.get("archiveprefix") or "arxiv").strip("{}").lower()
    if eprint and archive in _EPRINT_URLS:
        return _EPRINT_URLS[archive] + eprint
    citation = " ".join(fields.get(name, "") for name in ("journal", "journaltitle", "volume", "note", "howpublished"))
    match = (archive == "arxiv" and _ARXIV_EPRINT.fullmatch(eprint)) or _ARXIV_CITATION.search(citation)
    return f"https://arxiv.org/abs/{match[1]}" if match else eprint


def _get_save_time(fields: dict[str, str]) -> str:
    # In a record from dblp, `timestamp` is when dblp edited it.
    names = _TIME_FIELDS[:-1] if "dblp" in fields.get("bibsource", "") + fields.get("biburl", "") else _TIME_FIELDS
    if value := next(filter(None, map(fields.get, names)), None):
        return normalize_date(value.strip("{} "))
    match = _ACCESS_NOTE.search(f"{fields.get('note', '')} {fields.get('howpublished', '')}")
    return match[1] if match else ""


def _build_record(context: ReadContext, fields: dict[str, str]) -> Record:
    urls = [_extract_url(name, fields[name]) for name in _URL_FIELDS if name in fields]
    url = select_url(*urls) or select_url(_build_eprint_url(fields))
    notes = [latex_to_text(fields[name]) for name in _NOTE_FIELDS if name in fields]
    keywords = [latex_to_text(fields[name]) for name in _KEYWORD_FIELDS if name in fields]
    if "bibsonomy" in fields.get("biburl", ""):
        keywords = " ".join(keywords).split()  # BibSonomy separates tags with spaces.
    return {
        "url": url,
        "title": latex_to_text(fields.get("title", "")),
        "tags": [tag for value in keywords for tag in split_keywords(context, value)],
        "groups": latex_to_text(fields.get("groups", "")).split(","),
        "time": _get_save_time(fields),
        "notes": "\n".join(note for note in notes if note != url),
        "text": latex_to_text(fields.get("abstract", "")),
        UNSTORED_COLUMN: [name for name, value in fields.items() if value and name not in _READ_FIELDS],
    }


def _iter_records(context: ReadContext) -> Iterator[NumberedRecord]:
    macros = _MacroTable(context)
    model = bibtexparser.model
    library = bibtexparser.entrypoint.parse_string(read_document(context, "a BibTeX file"), parse_stack=[])
    for block in library.blocks:
        line = (block.start_line or 0) + 1
        content: Any = block
        # A repeated key or field name does not affect the link.
        while isinstance(content, model.ParsingFailedBlock):
            content = content.ignore_error_block
        if content is None:
            context.report.skip("not a valid BibTeX entry", [line])
        elif isinstance(content, model.String):
            macros.define_macro(content.key, content.value, line)
        elif isinstance(content, model.Entry):
            yield line, _build_record(context, _read_fields(content, macros, line))


def _is_bibtex(sample: FileSample) -> bool:
    """Whether an entry follows a short preamble. Markdown and tables can quote an entry further down."""
    if "@" not in sample.head or not (entry := _ENTRY_START.search(sample.head)):
        return False
    lines = [line for line in sample.head[: entry.start()].split("\n") if line.strip()[:1] not in ("", "%")]
    has_other_syntax = any(contains_url(line) or _OTHER_SYNTAX.match(line) for line in lines[:_MAX_PREAMBLE_LINES])
    return sample.has_extension(".bib", ".bibtex") or (len(lines) <= _MAX_PREAMBLE_LINES and not has_other_syntax)


def _read_bibtex(sample: FileSample) -> Iterator[RawBatch]:
    return batch_records(_iter_records(sample.context), REFERENCE_LAYOUT)


BIBTEX = InputFormat("BibTeX", _is_bibtex, _read_bibtex, final_extensions=("bib", "bibtex"))
