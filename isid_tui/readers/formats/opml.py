"""OPML: the subscriptions of feed readers, and outlines with links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from isid_tui.readers.cells.markup import decode_references, html_to_text
from isid_tui.readers.cells.url_detection import extract_urls
from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats import folders
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.strict_xml import XmlReader
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import UNSTORED_COLUMN, RawBatch, Record, batch_records

_LAYOUT = Layout(
    "",
    roles=build_tool_roles(),
    ignored_folders=("Uncategorized", "Uncategorised", "uncategorized"),
    # The URL of a paid or personal feed contains its credentials.
    private_when=("url", r"(?i)://[^/]*@|[?&]\w*(auth|token|key|secret|passw(or)?d)="),
    is_internal=True,
)
# The site of a feed has priority over the feed itself.
_URL_ATTRIBUTES = ("htmlurl", "url", "xmlurl")
_NOTE_ATTRIBUTES = ("description", "_note")
_READ_ATTRIBUTES = frozenset([*_NOTE_ATTRIBUTES, "text", "title", "type", "version", "category", "tags", "created"])
_ANCHOR = re.compile(r"""<a\s[^<>]*?href=["']([^"'<>]++)""", re.I)


@dataclass
class _Outline:
    line: int
    attributes: dict[str, str]
    # Its name in the folder path of its children. Empty if it is a link.
    folder_name: str = ""
    has_children: bool = False
    is_link: bool = False


def _find_link(attributes: dict[str, str]) -> tuple[str, str]:
    """Returns the URL, or "", and the title. Outliners write a link into the text."""
    text = attributes.get("text") or attributes.get("title", "")
    title = html_to_text(text)
    if url := next(filter(None, map(attributes.get, _URL_ATTRIBUTES)), None):
        return url, title
    if anchor := _ANCHOR.search(text):
        return decode_references(anchor[1]), title
    urls, remaining_text = extract_urls(title)
    return (urls[0], remaining_text.strip(" :-[]()")) if urls else ("", title)


class _OpmlReader(XmlReader):
    repairs_references = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._outlines: list[_Outline] = []

    def handle_start(self, name: str, attributes: dict[str, str]) -> None:
        if name != "outline":
            return
        outline = _Outline(self.line, {key.lower(): value.strip() for key, value in attributes.items()})
        url, title = _find_link(outline.attributes)
        if url:
            outline.is_link = True
            self.pending_records.append((outline.line, self._build_record(outline.attributes, url, title)))
        else:
            outline.folder_name = title
        if self._outlines:
            self._outlines[-1].has_children = True
        self._outlines.append(outline)

    def handle_end(self, name: str) -> None:
        if name != "outline":
            return
        outline = self._outlines.pop()
        if not outline.is_link and not outline.has_children:
            self.pending_records.append((outline.line, {"url": None}))

    def _build_record(self, attributes: dict[str, str], url: str, title: str) -> Record:
        path = [outline.folder_name for outline in self._outlines]
        # `category` lists paths, as in "/Food/Bread,/Hobbies".
        categories = re.split(r"[,/]", attributes.get("category", ""))
        return {
            "url": url,
            "title": title,
            "tags": categories + attributes.get("tags", "").split(","),
            "time": attributes.get("created"),
            "notes": "\n".join(html_to_text(attributes.get(name, "")) for name in _NOTE_ATTRIBUTES),
            "folder": folders.path_to_tags(path),
            UNSTORED_COLUMN: [
                name for name, value in attributes.items() if value not in ("", url) and name not in _READ_ATTRIBUTES
            ],
        }


def _read_opml(sample: FileSample) -> Iterator[RawBatch]:
    return batch_records(_OpmlReader(sample.context).iter_records(), _LAYOUT)


OPML = InputFormat("OPML", lambda sample: sample.root_element == "opml", _read_opml, final_extensions=("opml",))
