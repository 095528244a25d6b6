"""Maps the elements of RSS 0.9 to 2.0, Atom 0.3 and 1.0 and their common extensions to one set of fields."""

import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urljoin

lazy from lxml import etree

from isid_tui.readers.cells.markup import strip_html
from isid_tui.readers.formats.feed_xml import XmlElement

_CORE_NAMESPACE = re.compile(r"|.*(/atom\b.*|/rss/1\.0/?|userland\.com/.*|netscape\.com/.*|/tech/rss)", re.I)
# Extensions whose elements are read, by a part of their namespace. A feed can give them any prefix.
_PREFIXES = frozendict(
    {"/dc/elements": "dc", "/dc/terms": "dcterms", "/modules/content": "content", "itunes": "itunes", "/mrss": "media"}
)
_ELEMENTS_BY_FIELD = frozendict(
    id="guid",
    title="dc_title",
    published="pubdate issued dcterms_issued",
    created="dcterms_created",
    updated="modified lastbuilddate dc_date dcterms_modified",
    author="dc_creator dc_author itunes_author",
    summary="description dc_description itunes_summary media_description",
    content="content_encoded fullitem body",
    subtitle="tagline",
    category="dc_subject media_category itunes_category",
    keywords="tags itunes_keywords media_keywords",
)
_FIELD_NAMES = frozendict({name: field for field, names in _ELEMENTS_BY_FIELD.items() for name in names.split()})
_HTML_MARKER = re.compile(r"</(?:a|b|i|u|em|strong|span|code|su[bp]|p|div|font)>|&#?\w++;", re.I)


@lru_cache(maxsize=1024)
def _get_field_name(tag: str, prefix: str | None) -> str:
    """`tag` is "{namespace}name", or "prefix:name" if the feed does not declare the prefix."""
    namespace, _, name = tag.removeprefix("{").rpartition("}")
    prefix = next((known for part, known in _PREFIXES.items() if part in namespace.lower()), prefix)
    if prefix and not _CORE_NAMESPACE.fullmatch(namespace):
        name = f"{prefix}:{name}"
    name = name.lower().removeprefix("atom:").replace(":", "_")
    return _FIELD_NAMES.get(name, name)


def _get_plain_text(element: XmlElement) -> str:
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()


class FeedFields:
    """The child elements of an entry or a channel, by field name."""

    def __init__(self, parent: XmlElement, is_atom: bool) -> None:
        self.parent = parent
        self._is_atom = is_atom
        self.elements: dict[str, list[XmlElement]] = defaultdict(list)
        for child in parent.iterchildren(etree.Element):
            self.elements[_get_field_name(child.tag, child.prefix)].append(child)
        # YouTube nests the description.
        for group in self.elements.pop("media_group", ()):
            for child in group.iterchildren(etree.Element):
                self.elements[_get_field_name(child.tag, child.prefix)].append(child)

    def get_text(self, name: str) -> str:
        for element in self.elements.get(name, ()):
            if text := _get_plain_text(element):
                return text
        return ""

    def list_markup(self, name: str) -> list[str]:
        """The HTML of each element, whether it is escaped or inline."""
        return [
            etree.tostring(element, encoding=str, with_tail=False) if len(element) else _get_plain_text(element)
            for element in self.elements.get(name, ())
        ]

    def extract_text(self, name: str) -> str:
        """The first `name` element without its HTML. Only Atom declares whether an element is HTML."""
        if name not in self.elements:
            return ""
        element = self.elements[name][0]
        if len(element):
            return strip_html(self.list_markup(name)[0])
        text = (element.text or "").strip()
        is_html = "html" in element.get("type", "")
        if not self._is_atom and not is_html:
            is_html = name == "summary" or _HTML_MARKER.search(text) is not None
        return strip_html(text) if is_html else text

    def get_link(self, relation: str = "alternate") -> str:
        """The last link of `relation` to a web page."""
        for element in reversed(self.elements.get("link", [])):
            url = (element.get("href") or element.text or "").strip()
            if url and element.get("rel", "alternate") == relation and "html" in element.get("type", "html"):
                return url if "://" in url else _resolve_url(element, url)
        return ""

    def list_link_urls(self) -> list[str]:
        return [element.get("href") or element.text or "" for element in self.elements.get("link", ())]

    def list_tags(self) -> list[str]:
        tags = [
            element.get("term") or element.text or element.get("label") or element.get("text") or ""
            for element in self.elements.get("category", ())
        ]
        for element in self.elements.get("keywords", ()):
            tags += (element.text or "").split(",")
        return list(dict.fromkeys(tags))

    def get_author(self) -> str:
        for element in self.elements.get("author", ()):
            return (element.findtext("{*}name") or element.text or "").strip()
        return ""


def _resolve_url(element: XmlElement, url: str) -> str:
    """Resolves `url` against the `xml:base` of `element`, if it has one."""
    with suppress(ValueError):
        if "://" in (element.base or ""):
            return urljoin(element.base, url)
    return url
