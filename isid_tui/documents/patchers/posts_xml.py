"""The XML of Delicious, Pinboard and Scuttle."""

import re

from isid_tui.documents.markup import ElementSpan, TagAttributeEditor, find_elements, parse_start_tag
from isid_tui.documents.patchers.markup_base import MarkupPatcher
from isid_tui.documents.source import SourceDocument
from isid_tui.readers.formats.posts_xml import POST_ELEMENT_PATTERN

_END_TAG = re.compile(r"</post\s*+>", re.I)


class PostsXmlPatcher(MarkupPatcher):
    def __init__(self, document: SourceDocument) -> None:
        elements = find_elements(document.text, POST_ELEMENT_PATTERN, "post")
        name = _choose_attribute_name(document.text, elements)
        editor = TagAttributeEditor(document, name, is_required=True, reads_escaped_commas=name == "tags")
        super().__init__(document, elements, editor)

    def find_entry_end(self, element: ElementSpan) -> int:
        start_tag_end = parse_start_tag(self.document.text, element).end
        end_tag = _END_TAG.search(self.document.text, start_tag_end, element.limit)
        return end_tag.end() if end_tag else start_tag_end


def _choose_attribute_name(text: str, elements: list[ElementSpan]) -> str:
    """As in the readers, `tag` takes precedence over `tags`."""
    name = "tag"
    for element in elements:
        attributes = parse_start_tag(text, element).attributes
        if "tag" in attributes:
            return "tag"
        if "tags" in attributes:
            name = "tags"
    return name
