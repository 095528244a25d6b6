"""The links, tags and words in one block of Markdown."""

import re
from dataclasses import dataclass, field
from typing import Any

from isid_tui.readers.cells.markup import decode_references
from isid_tui.readers.cells.url_detection import extract_urls
from isid_tui.readers.formats.hashtags import extract_hashtags

_BUKU_TAGS = re.compile(r"<!--\s*+TAGS:(.*?)-->", re.I | re.S)
_ANCHOR = re.compile(r"""<a\s[^<>]*?href=["']([^"']++)""", re.I)
_BADGE = re.compile(r"shields\.io|badge|licensebuttons|creativecommons|/cc0\b|travis-ci|/workflows/", re.I)
_NOTE_STRIP_CHARACTERS = " \t\n-–—:|,.()"

# (kind, value). The kinds are Text, Code, InlineHtml, Link and Image (whose value is the URL), LinkEnd and Break.
type InlineToken = tuple[str, Any]


@dataclass(slots=True)
class MarkdownLink:
    url: str
    title: str = ""
    has_badge: bool = False


@dataclass(slots=True)
class MarkdownEntry:
    """A line of a list or a table, or a heading."""

    line: int
    links: list[MarkdownLink] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    raw_text: str = ""

    @property
    def text(self) -> str:
        return " ".join(self.raw_text.split()).strip(_NOTE_STRIP_CHARACTERS)


def join_text(tokens: list[InlineToken]) -> str:
    """Returns the plain text of `tokens`."""
    parts = []
    for kind, value in tokens:
        if kind in ("Text", "Code"):
            parts.append(value)
        elif value == "<br>":
            parts.append("\n")
    return "".join(parts)


def parse_entries(tokens: list[InlineToken], line: int) -> list[MarkdownEntry]:
    """Returns an entry for each line that has a link. A line without one continues the previous entry."""
    entries = [MarkdownEntry(line)]
    link: MarkdownLink | None = None
    is_on_new_line = False

    def add_links(*links: MarkdownLink) -> None:
        nonlocal is_on_new_line
        if is_on_new_line and entries[-1].links:
            entries.append(MarkdownEntry(line))
        is_on_new_line = False
        entries[-1].links += links

    for kind, value in tokens:
        if link and kind in ("Text", "Code"):
            link.title += value
        elif link and (kind == "Image" or str(value).lower().startswith("<img")):
            link.has_badge |= bool(_BADGE.search(value))
        elif kind == "Text":
            if "://" in value:
                urls, value = extract_urls(value)
                if urls:
                    add_links(*map(MarkdownLink, urls))
            tags, value = extract_hashtags(value)
            entries[-1].tags += tags
            entries[-1].raw_text += value
        elif kind == "Link":
            link = MarkdownLink(value)
            add_links(link)
        elif kind == "LinkEnd":
            link = None
        elif kind == "Break":
            line += 1
            is_on_new_line = link is None
            if link:
                link.title += " "
            entries[-1].raw_text += " "
        elif kind == "Code":
            entries[-1].raw_text += value
        elif comment := _BUKU_TAGS.match(value):
            entries[-1].tags += comment[1].split(",")
        elif anchor := _ANCHOR.match(value):
            link = MarkdownLink(decode_references(anchor[1]))
            add_links(link)
        elif value.lower() == "</a>":
            link = None
    return entries
