"""All input formats, in detection order. The first that matches a file reads it."""

import re
from collections.abc import Iterator

from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats import (
    bibtex,
    community,
    feeds,
    hatena,
    json_files,
    markdown,
    netscape,
    note_directories,
    opml,
    org,
    parquet,
    posts_xml,
    ris,
    safari,
    spreadsheets,
    sqlite,
    stack_exchange,
    text_tables,
    unsupported,
    url_lists,
    xbel,
    yaml_files,
)
from isid_tui.readers.formats.interface import FileSample
from isid_tui.readers.raw_rows import RawBatch

FORMATS = [
    # Detected by magic bytes.
    sqlite.SQLITE,
    parquet.PARQUET,
    spreadsheets.SPREADSHEET,
    safari.BINARY_PLIST,
    unsupported.ENCRYPTED_BOOKMARKS,
    unsupported.OFFICE_DOCUMENT,
    unsupported.LIBRARY,
    unsupported.BINARY,
    unsupported.EMPTY,
    # Detected by syntax.
    xbel.XBEL,
    opml.OPML,
    safari.XML_PLIST,
    hatena.SEARCH_DATA,
    bibtex.BIBTEX,
    ris.RIS,
    feeds.FEED,
    stack_exchange.STACK_EXCHANGE,
    netscape.LINK_LIST,
    netscape.NETSCAPE,
    posts_xml.POSTS_XML,
    unsupported.WEB_PAGE,
    json_files.JSON_LINES,
    json_files.JSON,
    # Detected by line structure, the most reliable test first.
    unsupported.PASSWORDS,
    unsupported.HISTORY,
    community.HETREC,
    yaml_files.YAML,
    unsupported.TECHNICAL_TEXT,
    org.ORG,
    markdown.MARKDOWN,
    text_tables.WITH_HEADER,
    *community.HEADERLESS,
    text_tables.DIIGO_WITHOUT_HEADER,
    netscape.NETSCAPE_AFTER_TEXT,
    text_tables.WITHOUT_HEADER,
    url_lists.URL_LIST,
    markdown.MARKDOWN_PROSE,
    unsupported.UNKNOWN_FORMAT,
]

_ARCHIVE_EXTENSIONS = ("gz", "zip")
_EXTENSION_PATTERN = "|".join(
    [*_ARCHIVE_EXTENSIONS, *(extension for format in FORMATS for extension in format.extensions)]
)
_FINAL_EXTENSION_PATTERN = "|".join(extension for format in FORMATS for extension in format.final_extensions)
_DATA_EXTENSIONS = tuple(
    f".{extension}"
    for format in FORMATS
    if not format.has_generic_extension
    for extension in format.extensions + format.final_extensions
)


def read_raw_batches(context: ReadContext) -> Iterator[RawBatch]:
    if context.dump.error_message:
        raise context.make_error(context.dump.error_message)
    if context.dump.is_note_directory:
        return note_directories.read_note_directory(context)
    sample = FileSample(context)
    format = next(format for format in FORMATS if format.detect(sample))
    context.report.format = format.name
    return format.read(sample)


def strip_extensions(name: str, is_directory: bool = False) -> str:
    final_pattern = "" if is_directory else rf"(\.({_FINAL_EXTENSION_PATTERN}))?"
    return re.sub(rf"(\.({_EXTENSION_PATTERN}))*{final_pattern}$", "", name, count=1, flags=re.I)


def has_data_extension(name: str) -> bool:
    return name.lower().endswith((*_DATA_EXTENSIONS, ".gz"))
