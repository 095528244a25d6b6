"""The HTML lists of Pocket and Instapaper."""

import re

from isid_tui.documents.markup import ElementSpan, TagAttributeEditor, find_elements, parse_start_tag
from isid_tui.documents.patchers.markup_base import MarkupPatcher
from isid_tui.documents.source import SourceDocument
from isid_tui.readers.formats.netscape import LIST_ELEMENT_PATTERN

# The closing tag of a list item is optional.
_ITEM_END = re.compile(r"</li\s*+>|(?=<li\b|</(?:ul|ol|body|html)\b)|\Z", re.I)


class ListHtmlPatcher(MarkupPatcher):
    def __init__(self, document: SourceDocument) -> None:
        super().__init__(
            document, find_elements(document.text, LIST_ELEMENT_PATTERN, "a"), TagAttributeEditor(document, "tags")
        )

    def find_entry_end(self, element: ElementSpan) -> int:
        text = self.document.text
        title_start = parse_start_tag(text, element).end
        item_end = _ITEM_END.search(text, title_start, element.limit)
        return title_start + len(text[title_start : item_end.end() if item_end else element.limit].rstrip())
