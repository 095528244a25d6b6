"""XBEL."""

import re

from isid_tui.documents.markup import ElementSpan, TagAttributeEditor
from isid_tui.documents.patchers.markup_base import MarkupPatcher
from isid_tui.documents.source import SourceDocument

# The readers have verified that the document is well-formed, so any other < starts another element's tag.
_BOOKMARK_TAG = re.compile(
    r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>"
    r"""|(?P<start><bookmark)(?=[\s/>])(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>|(?P<end></bookmark\s*+>)""",
    re.I | re.S,
)


class XbelPatcher(MarkupPatcher):
    def __init__(self, document: SourceDocument) -> None:
        editor = TagAttributeEditor(document, "tags", reads_escaped_commas=False)
        super().__init__(document, _find_bookmarks(document.text), editor)

    def find_entry_end(self, element: ElementSpan) -> int:
        return element.limit


def _find_bookmarks(text: str) -> list[ElementSpan]:
    """In the order of their end tags, as the reader yields them. Each `limit` is the exact end."""
    bookmarks = []
    start_tags = []
    for match in _BOOKMARK_TAG.finditer(text):
        if match["start"]:
            start_tags.append(match)
        if start_tags and (match["end"] or (match["start"] and match[0].endswith("/>"))):
            bookmarks.append(ElementSpan(*start_tags.pop().span("start"), match.end()))
    return bookmarks
