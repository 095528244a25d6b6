"""Locates and edits attributes and elements in HTML and XML, by the readers' tolerant grammar."""

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from isid_tui.documents.changes import EntryChange, Replacement
from isid_tui.documents.escaping import Escaping
from isid_tui.documents.source import SourceDocument
from isid_tui.documents.tag_values import TagSyntax
from isid_tui.readers.cells.markup import decode_references
from isid_tui.readers.formats.loose_markup import ATTRIBUTE
from isid_tui.text.escaping import SMALL_COMMA, encode_unsafe_characters

_REFERENCE = re.compile(r"&#?\w{1,32};")
_DECLARED_ENCODING = re.compile(r"""<(?:meta|\?xml)\s[^<>]{0,200}?(?:charset|encoding)=["']?([\w-]++)""", re.I)
_HEAD_LENGTH = 2_000
# linkding ends its lines with LF and then CR.
_REST_OF_LINE = re.compile(r"[ \t]*+(?:\r\n|\n\r(?!\n)|\n|\r)")


class ElementSpan(NamedTuple):
    start: int
    # The end of the element's name, where its attributes start.
    name_end: int
    # Where the next element starts, or another upper bound of the element's end.
    limit: int


class StartTag(NamedTuple):
    # The matches of ATTRIBUTE, by lower-case name. Group 1 is the name, and groups 2 to 4 are the value.
    attributes: dict[str, re.Match[str]]
    attributes_end: int
    end: int


def find_elements(text: str, element_pattern: re.Pattern[bytes], name: str) -> list[ElementSpan]:
    """Returns the elements called `name` among the matches of `element_pattern`, whose last group is the name."""
    matches = [*re.finditer(element_pattern.pattern.decode(), text, re.I | re.A), None]
    return [
        ElementSpan(match.start(), match.end(), next_match.start() if next_match else len(text))
        for match, next_match in pairwise(matches)
        if match and match[match.lastindex or 0].lower() == name
    ]


def parse_start_tag(text: str, element: ElementSpan) -> StartTag:
    attributes = {}
    offset = element.name_end
    while (match := ATTRIBUTE.match(text, offset, element.limit)) and match[1]:
        attributes[match[1].lower()] = match
        offset = match.end()
    return StartTag(attributes, offset, match.end() if match else offset)


def delete_span(text: str, start: int, end: int) -> Replacement:
    """Deletes `text[start:end]`, with its indentation and line ending if nothing else is on its lines."""
    line_start = start
    while line_start and text[line_start - 1] in " \t":
        line_start -= 1
    rest_of_line = _REST_OF_LINE.match(text, end)
    if rest_of_line and text[line_start - 1 : line_start] in ("", "\r", "\n"):
        return Replacement(line_start, rest_of_line.end())
    return Replacement(start, end)


class TagAttributeEditor:
    """Rewrites, adds or removes the attribute that holds an element's tags.

    `name` is the attribute's name in lower case. With `is_required`, an untagged element keeps an empty attribute;
    otherwise only where the document has such attributes. Without `escapes_ampersands`, an ampersand is escaped only
    where the readers would decode a reference. With `reads_escaped_commas`, `&#44;` does not separate tags.
    """

    def __init__(
        self,
        document: SourceDocument,
        name: str,
        *,
        is_required: bool = False,
        escapes_ampersands: bool = True,
        reads_escaped_commas: bool = True,
    ) -> None:
        self._document = document
        self._name = name
        self._escapes_ampersands = escapes_ampersands
        self._reads_escaped_commas = reads_escaped_commas
        self._is_ascii_only = _is_ascii_only(document)
        self._escapings = {quote: self._create_escaping(quote) for quote in "\"'"}
        values = re.findall(rf'\s{name}="([^"]*+)"', document.text, re.I)
        self._keeps_empty_attribute = is_required or "" in values or len(values) >= len(document.trace.row_numbers)
        self.syntax = TagSyntax.from_document(document)
        self.syntax.learn_conventions(values, self._escapings['"'])

    def rewrite_attribute(self, element: ElementSpan, change: EntryChange) -> Replacement:
        start_tag = parse_start_tag(self._document.text, element)
        attribute = start_tag.attributes.get(self._name)
        if attribute is None:
            return self._add_attribute(start_tag, change)
        group = attribute.lastindex or 1
        quote = "'" if group == 3 else '"'
        raw = attribute[group].replace('"', "&quot;") if group == 4 else attribute[group]
        value = self.syntax.rewrite_value(raw, change, self._escapings[quote])
        if not value and not self._keeps_empty_attribute:
            return Replacement(*attribute.span())
        if group in (2, 3):
            return Replacement(*attribute.span(group), value)
        return Replacement(attribute.end(1), attribute.end(), f'="{value}"')

    def _add_attribute(self, start_tag: StartTag, change: EntryChange) -> Replacement:
        href = start_tag.attributes.get("href")
        name = self._name.upper() if href and href[1].isupper() else self._name
        value = self.syntax.rewrite_value("", change, self._escapings['"'])
        return Replacement(start_tag.attributes_end, start_tag.attributes_end, f' {name}="{value}"')

    def _create_escaping(self, quote: str) -> Escaping:
        return Escaping(_REFERENCE, self._decode_reference, cache(lambda tag: self._escape_tag(tag, quote)))

    def _decode_reference(self, reference: str) -> str:
        decoded = decode_references(reference)
        return SMALL_COMMA if decoded == "," and self._reads_escaped_commas else decoded

    def _escape_tag(self, tag: str, quote: str) -> str:
        if self._escapes_ampersands or decode_references(tag) != tag:
            tag = tag.replace("&", "&amp;")
        tag = tag.replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
        if quote == "'":
            tag = tag.replace("'", "&#39;")
        return "".join(map(self._escape_character, encode_unsafe_characters(tag)))

    def _escape_character(self, character: str) -> str:
        is_encodable = not self._is_ascii_only and self._document.encoding.can_encode(character)
        return character if character.isascii() or is_encodable else f"&#{ord(character)};"


def _is_ascii_only(document: SourceDocument) -> bool:
    """Whether the document is ASCII, which the readers detect as UTF-8, but declares another encoding."""
    declared = _DECLARED_ENCODING.search(document.text, 0, _HEAD_LENGTH)
    return declared is not None and declared[1].lower() not in ("utf-8", "utf8") and document.content.isascii()
