"""Netscape bookmark HTML."""

import re

from isid_tui.documents import tag_rules
from isid_tui.documents.markup import ElementSpan, TagAttributeEditor, find_elements, parse_start_tag
from isid_tui.documents.patchers.markup_base import MarkupPatcher
from isid_tui.documents.source import SourceDocument
from isid_tui.documents.tag_rules import TagRule
from isid_tui.readers.cells.markup import decode_references
from isid_tui.readers.formats.netscape import NETSCAPE_ELEMENT_PATTERN

_ANCHOR_END = re.compile(r"</a\s*+>(?:\s*+</dt\s*+>)?", re.I)
_REST_OF_LINE = re.compile(r"[^\r\n]*+")
_NOTE_START = re.compile(r"<dd\b", re.I)
# Markup after a note that is not part of it: a separator, or the end of the document.
_STRUCTURAL_TAG = re.compile(r"<(?:hr|dt|/body|/html)\b[^<>]*+>", re.I)
_FIREFOX_SIGNATURES = (
    "<H1>Bookmarks Menu<",
    '<meta http-equiv="Content-Security-Policy"',
    'UNFILED_BOOKMARKS_FOLDER="',
    'HREF="place:',
)
_TOOLS_WITHOUT_SPACES = ("Pinboard", "Shaarli")
_SHAARLI_REFERENCES = TagRule(
    "Shaarli does not decode HTML character references, so it will show them in tags that must be escaped",
    is_misread_by_tool=lambda tag: bool(set(tag) & set('"<>')) or decode_references(tag) != tag,
)


class NetscapeHtmlPatcher(MarkupPatcher):
    def __init__(self, document: SourceDocument) -> None:
        editor = TagAttributeEditor(document, "tags", escapes_ampersands=document.layout.name != "Shaarli")
        super().__init__(document, find_elements(document.text, NETSCAPE_ELEMENT_PATTERN, "a"), editor)

    def get_tag_rules(self) -> list[TagRule]:
        tool = self.document.layout.name
        rules = []
        if tool in _TOOLS_WITHOUT_SPACES and not self._has_tags_with_spaces():
            rules.append(tag_rules.NO_SPACES)
        if tool == "Shaarli":
            rules.append(_SHAARLI_REFERENCES)
        elif any(signature in self.document.text for signature in _FIREFOX_SIGNATURES):
            rules.append(tag_rules.FIREFOX_MAX_LENGTH)
        return rules + super().get_tag_rules()

    def find_entry_end(self, element: ElementSpan) -> int:
        text = self.document.text
        title_start = parse_start_tag(text, element).end
        if _NOTE_START.search(text, title_start, element.limit):
            return _find_note_end(text, title_start, element.limit)
        if anchor_end := _ANCHOR_END.search(text, title_start, element.limit):
            return anchor_end.end()
        line = _REST_OF_LINE.match(text, title_start, element.limit)
        return _find_note_end(text, title_start, line.end() if line else title_start)

    def _has_tags_with_spaces(self) -> bool:
        """Shaarli can be configured to allow them."""
        return any(" " in tag for entry in self.document.iter_entries() for tag in entry.own_tags)


def _find_note_end(text: str, start: int, end: int) -> int:
    """The end of `text[start:end]` without its trailing whitespace and structural tags."""
    while True:
        while end > start and text[end - 1] in " \t\r\n":
            end -= 1
        tag_start = text.rfind("<", start, end)
        if tag_start < 0 or not _STRUCTURAL_TAG.fullmatch(text, tag_start, end):
            return end
        end = tag_start
