"""Safari's Bookmarks.plist, in its binary and its XML form."""

import mmap
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from xml.parsers.expat import ErrorString, ExpatError
lazy import plistlib

from isid_tui.model import limits
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import check_document_size, make_nesting_error, read_document
from isid_tui.readers.formats import folders
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.strict_xml import ENTITY_ERROR_MESSAGE
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import (
    ON_TOOLBAR,
    UNSTORED_COLUMN,
    RawBatch,
    Record,
    batch_records,
    filter_objects,
    to_text,
)

_LAYOUT = Layout("Safari", roles=build_tool_roles(), is_internal=True)
_BINARY_MAGIC = b"bplist00"
_TYPE_KEY = "WebBookmarkType"
_READING_LIST = "com.apple.ReadingList"
_TOOLBAR = "BookmarksBar"
_ROOTS = (_TOOLBAR, "BookmarksMenu", _READING_LIST)
_DECLARATION = re.compile(r"\A(\s*+)<\?xml\s[^<>]*+>")
_EXPORT_ADVICE = "In Safari, choose File > Export, and load that file."


def _parse_plist(sample: FileSample) -> Any:
    context = sample.context
    check_document_size(context, "a property list")
    try:
        if sample.magic.startswith(_BINARY_MAGIC):
            return plistlib.loads(context.path.read_bytes())
        if "<!ENTITY" in sample.head.partition("<plist")[0]:
            raise context.make_error(ENTITY_ERROR_MESSAGE)
        # The text is UTF-8 by now, whatever its declaration says.
        text = _DECLARATION.sub(r"\1", read_document(context, "a property list"))
        return plistlib.loads(text.encode(), fmt=plistlib.FMT_XML)
    except ExpatError as error:
        message = f"the XML is invalid ({ErrorString(error.code)}). {_EXPORT_ADVICE}"
        raise context.make_error(message, error.lineno) from None
    except RecursionError:
        raise make_nesting_error(context) from None
    except ValueError, LookupError, AttributeError, TypeError, OverflowError, MemoryError:
        raise context.make_error(f"the property list is corrupt. {_EXPORT_ADVICE}") from None


def _get_object(node: Record, key: str) -> Record:
    return node[key] if isinstance(node.get(key), dict) else {}


def _build_record(leaf: Record, path: tuple[str, ...]) -> Record:
    reading_list = _get_object(leaf, "ReadingList")
    root = path[0] if path and path[0] in _ROOTS else None
    time = reading_list.get("DateAdded") or leaf.get("dateAdded") or leaf.get("DateAdded")
    unstored = [ON_TOOLBAR] if root == _TOOLBAR else []
    return {
        "url": to_text(leaf.get("URLString")),
        "title": to_text(_get_object(leaf, "URIDictionary").get("title") or leaf.get("Title")),
        "time": time.isoformat() if isinstance(time, datetime) else None,
        "notes": to_text(reading_list.get("PreviewText") or leaf.get("previewText")),
        "folder": folders.path_to_tags(list(path[1:] if root else path)),
        "unread": root == _READING_LIST,
        UNSTORED_COLUMN: unstored + [key for key in ("DateLastViewed",) if key in reading_list],
    }


def _iter_records(context: ReadContext, node: Record, path: tuple[str, ...], visited_ids: set[int]) -> Iterator[Record]:
    """A binary plist can refer to one list many times, so `visited_ids` has the lists that were read."""
    if len(path) > limits.MAX_NESTING_DEPTH:
        raise make_nesting_error(context)
    children = node.get("Children")
    if not children and path and path[-1] not in _ROOTS:
        context.count_unstored_entries(folders.EMPTY_FOLDER)
    if id(children) in visited_ids:
        return
    visited_ids.add(id(children))
    for child in filter_objects(children):
        if child.get(_TYPE_KEY) == "WebBookmarkTypeProxy":  # History, Bonjour and the address book.
            continue
        if "Children" in child or child.get(_TYPE_KEY) == "WebBookmarkTypeList":
            yield from _iter_records(context, child, (*path, to_text(child.get("Title")) or ""), visited_ids)
        else:
            yield _build_record(child, path)


def _read_plist(sample: FileSample) -> Iterator[RawBatch]:
    document = _parse_plist(sample)
    sample.context.report.unit = "entry"
    root = document if isinstance(document, dict) else {"Children": document}
    return batch_records(enumerate(_iter_records(sample.context, root, (), set()), 1), _LAYOUT)


def _is_binary_bookmarks(sample: FileSample) -> bool:
    if not sample.magic.startswith(_BINARY_MAGIC):
        return False
    with sample.context.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(_TYPE_KEY.encode()) >= 0


def _is_xml_bookmarks(sample: FileSample) -> bool:
    return sample.root_element == "plist" and _TYPE_KEY in sample.head


BINARY_PLIST = InputFormat("plist", _is_binary_bookmarks, _read_plist)
XML_PLIST = InputFormat("plist", _is_xml_bookmarks, _read_plist, extensions=("plist",), has_generic_extension=True)
