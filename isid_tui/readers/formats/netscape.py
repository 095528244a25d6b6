"""Bookmark HTML: the Netscape format, which nearly every tool writes, and the plain lists of Pocket and Instapaper."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from isid_tui.model import limits
from isid_tui.model.entries import DocumentFormat
from isid_tui.readers.cells.markup import decode_references
from isid_tui.readers.cells.tags import ARCHIVED_TAGS
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import make_nesting_error
from isid_tui.readers.formats import folders
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.loose_markup import MarkupElement, scan_elements, warn_truncated
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import (
    ON_TOOLBAR,
    SEPARATE_NOTES,
    UNSTORED_COLUMN,
    NumberedRecord,
    RawBatch,
    Record,
    batch_records,
)
from isid_tui.readers.schema.tools import INSTAPAPER

NETSCAPE_ELEMENT_PATTERN = re.compile(rb"<(?:dt\b[^<>]*+>\s*+(?:<p>\s*+)?<(a|h3)|(/?dl))(?=[\s>])", re.I)
LIST_ELEMENT_PATTERN = re.compile(rb"<(?:li\b[^<>]*+>\s*+<(a)|(h1))(?=[\s>])", re.I)
_LIST_END = re.compile(r"</(?:[ou]l|body|html)\b", re.I)
_ENTRY = re.compile(r"<dt>\s*+<(a\s++href|h3)", re.I)
_NOTE_START = re.compile(r"<dd\b[^<>]*+>", re.I)
_NOTE_MARKUP = re.compile(r"</?(?:dd|dt|hr|p|html|body)>|\[/?linkding-notes\]", re.I)
_TITLE = re.compile(r"<title>([^<]*+)", re.I)
_TITLE_OR_HEADING = re.compile(r"<(?:title|h1)>([^<]*+)", re.I)
_SCUTTLE_USER = re.compile(r"<h1[^<>]*+>Bookmarks for (\S++)[^<]{0,200}? from ", re.I)
_SEPARATOR = re.compile(r"<hr\b", re.I)
_SHAARLI_EXPORT = re.compile(
    r"Shaarli (?:export of )?(all|public|private) bookmarks (?:export )?on ([^<>]*?)\s*(?:<|-->)"
)
_READ_ATTRIBUTES = frozenset(
    "href tags add_date time_added last_modified private shared description toread data-important id hash guid".split()
)
# Every tool separates tags with commas. Only a file without a tool signature may use spaces.
_TOOL_SIGNATURE = re.compile(r'<meta\s|_FOLDER=|ICON_URI=|"place:|<title>(?:pinboard|raindrop|readeck)', re.I)

_DEFAULT_LAYOUT = Layout(
    "Netscape bookmark",
    roles=build_tool_roles(),
    escapes_commas=True,
    deleted_when=("title", r" \(DELETED\)$"),  # As buku marks them.
    is_internal=True,
)
# Tool-specific layouts, by a pattern in the text before the first entry.
_LAYOUTS_BY_PREAMBLE = {
    r"<title>\s*pinboard": replace(_DEFAULT_LAYOUT, name="Pinboard"),
    r"shaarli": replace(_DEFAULT_LAYOUT, name="Shaarli"),
    r"<title>\s*raindrop": replace(_DEFAULT_LAYOUT, name="Raindrop", is_private_unless_marked=True),
    r"<title>\s*readeck": replace(
        _DEFAULT_LAYOUT,
        name="Readeck",
        ignored_folders=("Favorite", "Favorites", "Archived", "Archive", "Uncategorized", "Unread"),
        flag_rules={
            "favorite": ("folder", "^Favorites?$"),
            "archived": ("folder", "^Archived?$"),
            "unread": ("folder", "^Unread$"),
        },
    ),
    _SCUTTLE_USER.pattern: replace(_DEFAULT_LAYOUT, name="Scuttle", is_private_unless_marked=True),
    r"file-1><meta [^<>]*+><title>Bookmarks</title><h1>Bookmarks</h1><dl>": replace(
        _DEFAULT_LAYOUT, name="Shiori", is_private_unless_marked=True
    ),
}
# Karakeep and Espial copy Chrome's header, Espial without the comment. Then comes a flat list, indented by 4 spaces.
_FLAT_LIST_HEADER = re.compile(
    r"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n(?P<comment><!-- This is an automatically generated file\.[^<>]*+>\n)?"
    r"<META [^<>]*+>\n<TITLE>Bookmarks</TITLE>\n<H1>Bookmarks</H1>\n<DL><p>\n++ {4}"
)
# They write none of these. A browser writes at least its toolbar folder or icons, and isid indents by 8 spaces.
_NOT_IN_FLAT_LIST = re.compile(r'<H3|" (?:ICON|ICON_URI|LAST_MODIFIED|LAST_VISIT|TOREAD)="|" PRIVATE="0"')
_LISTS_BY_TITLE = {
    "pocket export": Layout(
        "Pocket",
        roles=build_tool_roles(folder=""),
        separator=",",
        escapes_commas=True,
        is_internal=True,
        flag_rules={"unread": ("folder", "^Unread$"), "archived": ("folder", "^Read Archive$")},
    ),
    "instapaper: export": replace(INSTAPAPER, is_internal=True),
}


@dataclass
class _OpenFolder:
    """`name` is empty for a built-in root."""

    name: str = ""
    is_trash: bool = False
    is_heading: bool = False
    is_toolbar: bool = False
    is_reading_list: bool = False
    is_empty: bool = True


def _list_unstored_fields(anchor: MarkupElement) -> list[str]:
    names = [
        name.upper()
        for name, value in anchor.attributes.items()
        if name not in _READ_ATTRIBUTES and value.lower() not in ("", "0", "false")
    ]
    return [*names, SEPARATE_NOTES] if "[linkding-notes]" in anchor.trailing_markup else names


def _has_archived_tag(tags: str) -> bool:
    return "linkding:" in tags and any(tag in ARCHIVED_TAGS for tag in re.split(r"[,\s]", tags))


def _build_record(anchor: MarkupElement, folder_names: list[str]) -> Record:
    attributes = anchor.attributes
    notes = attributes.get("description")
    if note := _NOTE_START.search(anchor.trailing_markup):
        notes = decode_references(_NOTE_MARKUP.sub(" ", anchor.trailing_markup[note.end() :]))
    return {
        "url": attributes.get("href"),
        "title": anchor.text,
        "tags": attributes.get("tags"),
        "time": attributes.get("add_date") or attributes.get("time_added"),
        "private": attributes.get("private"),
        "shared": attributes.get("shared") or None,
        "notes": notes,
        "folder": folder_names,
        "unread": attributes.get("toread"),
        "archived": _has_archived_tag(attributes.get("tags", "")) or None,
        "favorite": attributes.get("data-important"),
        "LAST_MODIFIED": attributes.get("last_modified"),
        UNSTORED_COLUMN: _list_unstored_fields(anchor),
    }


def _parse_folder(heading: MarkupElement, parents: list[_OpenFolder]) -> _OpenFolder:
    name = heading.text
    is_marked_root = (
        "personal_toolbar_folder" in heading.attributes
        or "unfiled_bookmarks_folder" in heading.attributes
        or heading.attributes.get("id", "").startswith("com.apple.")
    )
    is_named_root = folders.is_root(name) and not any(parent.name for parent in parents)
    is_trash = folders.is_trash(name, at_top=not any(parent.is_heading for parent in parents))
    return _OpenFolder(
        "" if is_marked_root or is_named_root else name,
        is_trash,
        is_heading=True,
        is_toolbar="personal_toolbar_folder" in heading.attributes or (is_named_root and folders.is_toolbar(name)),
        is_reading_list=heading.attributes.get("id") == "com.apple.ReadingList"
        or (is_named_root and folders.is_reading_list(name)),
    )


def _read_bookmark_in_folders(anchor: MarkupElement, stack: list[_OpenFolder]) -> Record:
    record = _build_record(anchor, [folder.name for folder in stack if folder.name])
    for folder in stack:
        folder.is_empty = False
        if folder.is_trash:
            record["deleted"] = True
        if folder.is_reading_list:
            record["unread"] = record["unread"] or True
    if any(folder.is_toolbar for folder in stack):
        record[UNSTORED_COLUMN].append(ON_TOOLBAR)
    return record


def _collect_element_facts(context: ReadContext, element: MarkupElement) -> None:
    context.count_unstored_entries(folders.SEPARATOR, len(_SEPARATOR.findall(element.trailing_markup)))
    if element.name != "h3":
        return
    if modified := element.attributes.get("last_modified"):
        context.modification_times.append(modified)
    if (note := _NOTE_START.search(element.trailing_markup)) and _NOTE_MARKUP.sub(
        "", element.trailing_markup[note.end() :]
    ).strip():
        context.count_unstored_entries(folders.FOLDER_DESCRIPTION)


def _collect_shaarli_facts(context: ReadContext, preamble: str) -> None:
    if not (export := _SHAARLI_EXPORT.search(preamble)):
        return
    selection, export_time = export.groups()
    context.facts.is_complete = selection == "all"
    with contextlib.suppress(ValueError):
        export_time = datetime.strptime(export_time.partition(", ")[2], "%d %b %y %H:%M:%S %z").isoformat()
    context.modification_times.append(export_time)


def _iter_netscape_records(context: ReadContext, user: str | None) -> Iterator[NumberedRecord]:
    stack: list[_OpenFolder] = []
    # The list that follows a heading is that folder's.
    pending_folder = _OpenFolder()
    for element in scan_elements(context, NETSCAPE_ELEMENT_PATTERN):
        _collect_element_facts(context, element)
        if element.name == "a":
            record = _read_bookmark_in_folders(element, stack)
            if user:
                record["user"] = user
            yield element.line, record
        elif element.name == "dl":
            stack.append(pending_folder)
            if len(stack) > limits.MAX_NESTING_DEPTH:
                raise make_nesting_error(context, element.line)
        elif element.name == "/dl" and stack:
            closed = stack.pop()
            if closed.name and closed.is_empty:
                context.count_unstored_entries(folders.EMPTY_FOLDER)
        pending_folder = _parse_folder(element, stack) if element.name == "h3" else _OpenFolder()
    # Epiphany closes its one folder, but not the outer list.
    expected_depth = 1 if "Epiphany Bookmarks" in context.title else 0
    if len(stack) > expected_depth:
        warn_truncated(context)


def _detect_layout(preamble: str, head: str) -> Layout:
    """`preamble` is the part of `head` before the first entry."""
    if (header := _FLAT_LIST_HEADER.fullmatch(preamble)) and not _NOT_IN_FLAT_LIST.search(head):
        return replace(
            _DEFAULT_LAYOUT, name="Karakeep" if header["comment"] else "Espial", is_private_unless_marked=True
        )
    return next(
        (layout for pattern, layout in _LAYOUTS_BY_PREAMBLE.items() if re.search(pattern, preamble, re.I)),
        _DEFAULT_LAYOUT,
    )


def _read_netscape(sample: FileSample) -> Iterator[RawBatch]:
    first_entry = _ENTRY.search(sample.head)
    preamble = sample.head[: first_entry.start()] if first_entry else sample.head
    layout = _detect_layout(preamble, sample.head)
    if _TOOL_SIGNATURE.search(sample.head):
        layout = replace(layout, separator=",")
    user = _SCUTTLE_USER.search(preamble)
    sample.context.title = " ".join(_TITLE_OR_HEADING.findall(preamble))
    sample.context.facts.document_format = DocumentFormat.NETSCAPE_HTML
    _collect_shaarli_facts(sample.context, preamble)
    return batch_records(_iter_netscape_records(sample.context, user[1] if user else None), layout)


def _is_netscape(sample: FileSample) -> bool:
    return sample.is_markup and bool("netscape-bookmark-file" in sample.head.lower() or _ENTRY.search(sample.head))


def _detect_list_layout(sample: FileSample) -> Layout | None:
    title = _TITLE.search(sample.head) if sample.is_markup else None
    return _LISTS_BY_TITLE.get(title[1].strip().lower()) if title else None


def _iter_list_records(context: ReadContext) -> Iterator[NumberedRecord]:
    heading = ""
    trailing_markup = "</ul>"
    for element in scan_elements(context, LIST_ELEMENT_PATTERN):
        trailing_markup = element.trailing_markup
        if element.name == "a":
            yield element.line, _build_record(element, [heading])
        else:
            heading = element.text
    if not _LIST_END.search(trailing_markup):
        warn_truncated(context)


def _read_list(sample: FileSample) -> Iterator[RawBatch]:
    sample.context.facts.document_format = DocumentFormat.LIST_HTML
    return batch_records(_iter_list_records(sample.context), _detect_list_layout(sample))


NETSCAPE = InputFormat("HTML", _is_netscape, _read_netscape, extensions=("html", "htm"))
NETSCAPE_AFTER_TEXT = InputFormat("HTML", lambda sample: _ENTRY.search(sample.head), _read_netscape)
LINK_LIST = InputFormat("HTML", _detect_list_layout, _read_list)
