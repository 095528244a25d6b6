"""XBEL, as floccus, KDE and buku write it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from isid_tui.model.entries import DocumentFormat
from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats import folders
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.strict_xml import XmlReader
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import ON_TOOLBAR, UNSTORED_COLUMN, RawBatch, Record, batch_records

_LAYOUT = Layout(
    "", roles=build_tool_roles(time="added modified"), separator=",", escapes_commas=True, is_internal=True
)
_READ_ATTRIBUTES = ("href", "tags", "added", "modified", "id")
# Elements inside a bookmark that are read, or that only contain others.
_READ_ELEMENTS = ("title", "desc", "info", "metadata", "bookmark:private", "id")


@dataclass
class _Node:
    """A folder or a bookmark. The parser delivers its texts in chunks."""

    line: int
    attributes: dict[str, str]
    title: list[str] = field(default_factory=list)
    description: list[str] = field(default_factory=list)
    is_private: bool = False
    is_empty: bool = True
    unread_elements: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return " ".join("".join(self.title).split())

    @property
    def is_toolbar(self) -> bool:
        return self.attributes.get("toolbar") == "yes"


class _XbelReader(XmlReader):
    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._nodes: list[_Node] = []

    def handle_start(self, name: str, attributes: dict[str, str]) -> None:
        if name in ("folder", "bookmark"):
            self._nodes.append(_Node(self.line, {key.lower(): value for key, value in attributes.items()}))
        elif name == "bookmark:private" and self._nodes:  # From the desktop bookmark specification.
            self._nodes[-1].is_private = True
        elif name in ("separator", "alias"):
            self.context.count_unstored_entries(name)
        elif self._nodes and name not in _READ_ELEMENTS and self.open_elements[-2] in ("bookmark", "info", "metadata"):
            self._nodes[-1].unread_elements.append(name)

    def handle_text(self, text: str) -> None:
        match self.open_elements[-2:]:
            case ["folder" | "bookmark", "title"]:
                self._nodes[-1].title.append(text)
            case ["folder" | "bookmark", "desc"]:
                self._nodes[-1].description.append(text)

    def handle_end(self, name: str) -> None:
        if name == "folder":
            self._collect_folder_facts(self._nodes.pop())
        elif name == "bookmark":
            bookmark = self._nodes.pop()
            self.pending_records.append((bookmark.line, self._build_record(bookmark)))
            for folder in self._nodes:
                folder.is_empty = False

    def _collect_folder_facts(self, folder: _Node) -> None:
        if folder.is_empty and not folder.is_toolbar and not folders.is_root(folder.name):
            self.context.count_unstored_entries(folders.EMPTY_FOLDER)
        if "".join(folder.description).strip():
            self.context.count_unstored_entries(folders.FOLDER_DESCRIPTION)
        if modified := folder.attributes.get("modified"):
            self.context.modification_times.append(modified)

    def _build_record(self, bookmark: _Node) -> Record:
        unstored = [name for name, value in bookmark.attributes.items() if value and name not in _READ_ATTRIBUTES]
        if any(folder.is_toolbar for folder in self._nodes):
            unstored.append(ON_TOOLBAR)
        return {
            "url": bookmark.attributes.get("href"),
            "title": bookmark.name,
            "notes": "".join(bookmark.description),
            "tags": bookmark.attributes.get("tags"),
            "added": bookmark.attributes.get("added"),
            "modified": bookmark.attributes.get("modified"),
            "folder": folders.path_to_tags([folder.name for folder in self._nodes if not folder.is_toolbar]),
            "private": bookmark.is_private,
            "deleted": folders.is_in_trash([folder.name for folder in self._nodes]),
            UNSTORED_COLUMN: list(dict.fromkeys(unstored + bookmark.unread_elements)),
        }


def _read_xbel(sample: FileSample) -> Iterator[RawBatch]:
    sample.context.facts.document_format = DocumentFormat.XBEL
    return batch_records(_XbelReader(sample.context).iter_records(), _LAYOUT)


XBEL = InputFormat("XBEL", lambda sample: sample.root_element == "xbel", _read_xbel, final_extensions=("xbel",))
