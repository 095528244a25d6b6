"""Unsupported formats, detected only to give a specific error message."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePath

from isid_tui.readers.cells.url_detection import is_url
from isid_tui.readers.context import UnrecognisedFormatError
from isid_tui.readers.decoding import UTF16_BOMS
from isid_tui.readers.formats import headers
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.spreadsheets import OLE2_MAGIC, ZIP_MAGIC
from isid_tui.readers.raw_rows import RawBatch
from isid_tui.readers.schema import sensitive

_TECHNICAL_EXTENSIONS = tuple(
    f".{extension}"
    for extension in """py js mjs ts jsx tsx c h cpp java go rs rb php sh ps1 css scss sql lua swift kt cs ini cfg conf
    toml properties env lock log""".split()
)
# A log entry, an assignment or a section of a configuration file, and a statement.
_TECHNICAL_LINE = re.compile(
    r"\[?(?:\d{4}[-/]\d\d[-/]\d\d|\w{3} [ \d]\d)[ T]\d\d:\d\d.{0,40}?\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"
    r"|\S++ \S++ \S++ \[\d\d/\w{3}/\d{4}:"
    r"|\s*+(?:(?:export|const|let|var) )?[A-Za-z_][\w.-]*+ *+=|\[[\w .\"-]++\]\s*+$"
    r"|\s*+(?:import|from \S++ import|def|return|#include) |.*(?:[{}]|\);)\s*+$"
)


def _make_rejecting_format(detect: Callable[[FileSample], object], message: str) -> InputFormat:
    def reject(sample: FileSample) -> Iterator[RawBatch]:
        raise sample.context.make_error(message, error_type=UnrecognisedFormatError)

    return InputFormat("", detect, reject)


def _is_binary(sample: FileSample) -> bool:
    if sample.context.options.encoding or sample.magic.startswith(UTF16_BOMS):
        return False
    return sample.magic.count(0) > len(sample.magic) / 500 + 3


def _is_technical_text(sample: FileSample) -> bool:
    """Whether the file is source code, configuration or a log. Their URLs are not bookmarks."""
    if sample.has_extension(".md", ".markdown", ".mdx", ".org") or "url" in sample.context.options.columns:
        return False
    lines = [line[:1000] for line in sample.non_blank_lines if not line.lstrip().startswith(("#", "/", "*", ";"))]
    has_technical_lines = 2 * sum(bool(_TECHNICAL_LINE.match(line)) for line in lines) > len(lines)
    has_evidence = (
        sample.has_extension(*_TECHNICAL_EXTENSIONS)
        or sample.head.startswith("#!/")
        or (has_technical_lines and not headers.build_numbered_header(sample.lines, {}))
    )
    if not has_evidence or headers.find_header(sample.lines, {}):
        return False
    return not all(is_url(line.split()[0]) for line in sample.non_blank_lines)


def _reject_passwords(sample: FileSample) -> Iterator[RawBatch]:
    raise sensitive.make_passwords_error(sample.context)


def _reject_history(sample: FileSample) -> Iterator[RawBatch]:
    raise sensitive.make_history_error(sample.context)


def _reject_unknown_format(sample: FileSample) -> Iterator[RawBatch]:
    if sample.is_markup:
        return WEB_PAGE.read(sample)
    raise headers.make_no_header_error(sample.context, sample.non_blank_lines)


def _reject_encrypted_bookmarks(sample: FileSample) -> Iterator[RawBatch]:
    raise sample.context.make_error(
        "the browser encrypted these bookmarks. Open chrome://bookmarks in it, choose Export bookmarks in the menu, "
        "and load that HTML file."
    )


def _is_encrypted_bookmark_file(sample: FileSample) -> bool:
    return sensitive.ENCRYPTED_BOOKMARK_FILE.fullmatch(PurePath(sample.context.dump.name).name) is not None


ENCRYPTED_BOOKMARKS = InputFormat("", _is_encrypted_bookmark_file, _reject_encrypted_bookmarks)
OFFICE_DOCUMENT = _make_rejecting_format(
    lambda sample: sample.magic.startswith((ZIP_MAGIC, OLE2_MAGIC)),
    "this is an office document, or a spreadsheet that is locked or damaged. Save its table as CSV.",
)
LIBRARY = _make_rejecting_format(
    lambda sample: sample.magic[8:12] == b"DUCK",
    "this is a DuckDB file, not a dump. Open a library by itself, or with --db.",
)
BINARY = _make_rejecting_format(
    _is_binary, "this is not a bookmark file. If it is text, name its encoding, as in --encoding utf-16le"
)
EMPTY = _make_rejecting_format(lambda sample: not sample.head.strip(), "the file is empty. Export it again.")
# Markdown can open with a comment or a centred title, so other markup is rejected last.
WEB_PAGE = _make_rejecting_format(
    lambda sample: sample.root_element == "html" or sample.head.lstrip().lower().startswith(("<?xml", "<!doctype")),
    "this HTML or XML is not a bookmark export. docs/formats.md lists those that are.",
)
TECHNICAL_TEXT = _make_rejecting_format(
    _is_technical_text,
    "this is source code, configuration or a log, not bookmarks. To load its URLs, list them in a .txt file.",
)
PASSWORDS = InputFormat("", lambda sample: headers.has_password_header(sample.lines), _reject_passwords)
HISTORY = InputFormat(
    "", lambda sample: sample.context.dump.is_optional and headers.has_history_header(sample.lines), _reject_history
)
UNKNOWN_FORMAT = InputFormat("", lambda sample: True, _reject_unknown_format)
