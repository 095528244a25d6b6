"""Splits a feed into its entries and parses each with lxml, so that malformed XML affects only its own entry.

The parser never receives the DOCTYPE, so no entity is defined or expanded.
"""

import re
from collections.abc import Iterator
from typing import Any

lazy from lxml import etree

from isid_tui.model import limits
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import check_document_size, make_record_size_error, report_read_progress
from isid_tui.readers.formats.strict_xml import ENTITY_ERROR_MESSAGE, repair_references

# An lxml element.
type XmlElement = Any

_OPAQUE_SECTION = rb"!\[CDATA\[.*?(?:\]\]>|\Z)|!--.*?(?:-->|\Z)"
_FIRST_ELEMENT = re.compile(rb"<(?:!--.*?(?:-->|\Z)|(?P<name>[\w:.-]++)|(?P<entity>!ENTITY))", re.S)
_FIRST_ENTRY = re.compile(rb"<(?:%s|(?P<name>(?:\w++:)?(?:item|entry))[\s>])" % _OPAQUE_SECTION, re.S | re.I)
_INHERITED_ATTRIBUTE = re.compile(rb"""\s(xmlns(?::[\w.-]++)?|xml:base)\s*+=\s*+("[^"<]*+"|'[^'<]*+')""")
_UNESCAPED_HTML = re.compile(
    rb"<(?:%s)|<(?P<name>title|description|summary|content(?::encoded)?)(?P<attributes>\s[^<>]*+)?(?<!/)>"
    rb"(?P<text>(?:[^<]++|<(?!!\[CDATA\[|/?(?P=name)[\s>]))*+)(?P<end></(?P=name)>)?" % _OPAQUE_SECTION,
    re.S,
)
_PREDEFINED_ENTITY = re.compile(rb"<(?:%s)|&(amp|lt|gt|quot|apos);" % _OPAQUE_SECTION, re.S)
_CHARACTER_REFERENCES = frozendict(amp=b"&#38;", lt=b"&#60;", gt=b"&#62;", quot=b"&#34;", apos=b"&#39;")
# Children of an entry whose own children are not fields of the entry.
_CONTAINERS = ("author", "contributor", "source")
_PROGRESS_INTERVAL = 2000


def _wrap_in_cdata(match: re.Match[bytes]) -> bytes:
    if not match["end"] or b"<" not in match["text"]:
        return match[0]
    text = match["text"].replace(b"]]>", b"]]&gt;")
    return b'<%s type="html"><![CDATA[%s]]>%s' % (match["name"], text, match["end"])


def _repair_xml(xml: bytes) -> bytes:
    """libxml2 recovers by dropping text: a URL's query after a bare &, and every named entity after an error."""
    xml = repair_references(_UNESCAPED_HTML.sub(_wrap_in_cdata, xml))
    return _PREDEFINED_ENTITY.sub(lambda match: _CHARACTER_REFERENCES[match[1].decode()] if match[1] else match[0], xml)


def _flatten_entry(entry: XmlElement) -> None:
    """Makes the descendants of `entry` its children, since an unclosed element encloses the fields that follow it."""
    for element in list(entry.iterdescendants()):
        if not element.getparent().tag.endswith(_CONTAINERS):
            entry.append(element)


class FeedDocument:
    """`root` is the feed without its entries."""

    def __init__(self, context: ReadContext) -> None:
        check_document_size(context, "a feed")
        self._context = context
        self._data = context.path.read_bytes()
        self._parser = etree.XMLParser(
            encoding="utf-8", recover=True, resolve_entities=False, no_network=True, huge_tree=True,
            remove_comments=True, remove_pis=True, collect_ids=False,
        )  # fmt: skip
        # The offset of the first malformed entry.
        self._error_offset: int | None = None
        self._root_offset = self._find_root_offset()
        self._entry_spans = list(self._iter_entry_spans())
        starts = [self._root_offset, *(end for _, end in self._entry_spans)]
        ends = [*(start for start, _ in self._entry_spans), len(self._data)]
        metadata = b"".join(self._data[start:end] for start, end in zip(starts, ends, strict=True))
        self.root, self._is_root_malformed = self._parse_fragment(metadata)
        attributes = dict(_INHERITED_ATTRIBUTE.findall(metadata.partition(b">")[0]))
        self._wrapper = b"<feed %s>" % b" ".join(map(b"=".join, attributes.items()))

    @property
    def channel(self) -> XmlElement:
        """The element that contains the feed's metadata."""
        children = self.root.iterchildren(etree.Element)
        return next((child for child in children if child.tag.lower().endswith("channel")), self.root)

    def iter_entries(self) -> Iterator[XmlElement]:
        for index, (start, end) in enumerate(self._entry_spans):
            if index % _PROGRESS_INTERVAL == 0:
                report_read_progress(self._context, start)
            if end - start > limits.MAX_RECORD_BYTES:
                raise make_record_size_error(self._context, index + 1)
            wrapper, is_malformed = self._parse_fragment(self._wrapper + self._data[start:end] + b"</feed>")
            entry = next(iter(wrapper), wrapper)
            if is_malformed:
                self._error_offset = self._error_offset or start
                _flatten_entry(entry)
            yield entry
        self._warn_if_malformed()

    def _find_root_offset(self) -> int:
        for match in _FIRST_ELEMENT.finditer(self._data):
            if match["entity"]:
                raise self._context.make_error(ENTITY_ERROR_MESSAGE)
            if match["name"]:
                return match.start()
        return 0

    def _iter_entry_spans(self) -> Iterator[tuple[int, int]]:
        """Yields the byte range of each entry. One without an end tag extends to the next entry."""
        names = (match["name"] for match in _FIRST_ENTRY.finditer(self._data, self._root_offset))
        name = next(filter(None, names), b"item")
        pattern = re.compile(rb"<(?:%s|(%s)[\s>]|(/%s)\s*+>)" % (_OPAQUE_SECTION, name, name), re.S | re.I)
        start = None
        for match in pattern.finditer(self._data, self._root_offset):
            if match.lastindex:
                if start is not None:
                    yield start, match.start() if match[1] else match.end()
                start = match.start() if match[1] else None
        if start is not None:
            yield start, len(self._data)

    def _parse_fragment(self, xml: bytes) -> tuple[XmlElement, bool]:
        """Returns the root element of `xml`, and whether `xml` is malformed."""
        element = self._parse_xml(xml)
        if not self._parser.error_log.filter_from_fatals():
            return element, False
        return self._parse_xml(_repair_xml(xml)), True

    def _parse_xml(self, xml: bytes) -> XmlElement:
        try:
            element = etree.fromstring(xml, self._parser)
        except etree.XMLSyntaxError:
            element = None
        return etree.Element("feed") if element is None else element

    def _warn_if_malformed(self) -> None:
        if self._error_offset is None and not self._is_root_malformed:
            return
        location = ""
        if self._error_offset is not None:
            location = f" near line {self._data.count(b'\n', 0, self._error_offset) + 1}"
        self._context.add_warning(
            f"The XML is broken{location}, and was read as well as could be. Check that no link is missing."
        )
