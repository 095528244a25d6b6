"""Links in Emacs org files. Headings serve as folders, and their tags are inherited by their subtrees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from isid_tui.model import limits
from isid_tui.readers.cells.url_detection import contains_url, extract_urls
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import iter_numbered_lines, make_nesting_error
from isid_tui.readers.formats import folders, outlines
from isid_tui.readers.formats.hashtags import extract_hashtags
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.raw_rows import UNSTORED_COLUMN, NumberedRecord, RawBatch, Record, batch_records

_LINK = re.compile(r"\[\[([^\[\]]++)\](?:\[(.{0,2000}?\]*)\])?\]")
_HEADING = re.compile(r"(\*++)[ \t]++(?:(?:TODO|DONE)\s++)?(?:\[#\w\]\s++)?(.*)")
_TAGS = re.compile(r"(?<!\S):((?:[\w@#%-]++:)++)\s*+$")
_PROPERTY = re.compile(r"\s*+:([\w-]++):(?:\s++(.*))?$")
_KEYWORD = re.compile(r"\s*+#\+(\w++):?(.*)")
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)(?: [^\d\]>]++)?(\d\d?:\d\d)?")
_BULLET = re.compile(r"\s*+(?:[-+*]|\d++[.)])\s++(?:\[[ X-]\]\s++)?")
_TIME_PROPERTIES = ("created", "added", "date", "captured")
# Org's own exporter leaves out `noexport`, and org-crypt encrypts `crypt`.
_PRIVATE_TAGS = {"noexport", "crypt", "private"}
_ORG_SIGNATURE = re.compile(r"\[\[\w++://|^#\+\w++:|^\*++ .*\s:[\w@:]+:[ \t]*+$|^:PROPERTIES:", re.M)


@dataclass
class _Heading:
    level: int
    name: str = ""
    tags: list[str] = field(default_factory=list)
    is_comment: bool = False
    time: str | None = None
    # The heading's links, buffered until its properties and notes have been read.
    links: list[NumberedRecord] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unread_properties: list[str] = field(default_factory=list)


def _extract_tags(text: str) -> tuple[list[str], str]:
    match = _TAGS.search(text)
    tags = match[1].split(":") if match else []
    text = text[: match.start()] if match else text
    # Hashtags in a link's own description are part of its title.
    before, brackets, after = text.rpartition("]]")
    hashtags, after = extract_hashtags(after) if contains_url(text) else ([], after)
    return outlines.truncate_tags(tags + hashtags), before + brackets + after


def _extract_links(text: str) -> tuple[list[Record], str]:
    """The links in a line, and the rest of it."""
    links = [{"url": url, "title": "" if title == "Untitled" else title} for url, title in _LINK.findall(text)]
    urls, remaining_text = extract_urls(_LINK.sub(" ", text))
    remaining_text = " ".join(remaining_text.split()).strip(" -:|")
    if len(urls) == 1 and not links:
        return [{"url": urls[0], "title": remaining_text}], ""
    return links + [{"url": url} for url in urls], remaining_text


class _OrgParser:
    def __init__(self, context: ReadContext) -> None:
        self._context = context
        # The level 0 heading represents the file.
        self._headings = [_Heading(level=0)]
        self._is_in_code = False

    def iter_records(self) -> Iterator[NumberedRecord]:
        for line_number, line in iter_numbered_lines(self._context):
            if heading := _HEADING.match(line):
                yield from self._close_heading()
                self._open_heading(line_number, len(heading[1]), heading[2])
            elif keyword := _KEYWORD.match(line):
                self._parse_keyword(keyword[1].lower(), keyword[2])
            elif self._is_in_code or line.lstrip().startswith("# "):
                continue
            elif property_match := _PROPERTY.match(line):
                self._parse_property(line_number, property_match[1].lower(), property_match[2] or "")
            else:
                yield from self._parse_text_line(line_number, line)
        yield from self._close_heading()

    def _open_heading(self, line_number: int, level: int, text: str) -> None:
        tags, text = _extract_tags(text)
        links, name = _extract_links(text)
        heading = _Heading(level, tags=tags, is_comment=text.startswith("COMMENT "))
        heading.links = [(line_number, link) for link in links]
        if links:
            heading.notes.append(name)
        else:
            heading.name = outlines.remove_emoji(text)
        self._headings = [outer for outer in self._headings if outer.level < level] + [heading]
        self._is_in_code = False
        if len(self._headings) > limits.MAX_NESTING_DEPTH:
            raise make_nesting_error(self._context, line_number)

    def _close_heading(self) -> Iterator[NumberedRecord]:
        heading = self._headings[-1]
        if heading.links:
            heading.links[0][1]["notes"] = "\n".join(heading.notes)
            heading.links[0][1][UNSTORED_COLUMN] = heading.unread_properties
        for line_number, link in heading.links:
            yield from self._emit_record(line_number, link, [])
        heading.links = []

    def _parse_keyword(self, name: str, value: str) -> None:
        if name == "filetags":
            self._headings[0].tags += re.split(r"[\s:]+", value)
        elif name == "title":
            self._context.title = value.strip()
        elif name in ("begin_src", "begin_example", "end_src", "end_example"):
            self._is_in_code = name.startswith("begin")

    def _parse_property(self, line_number: int, name: str, value: str) -> None:
        heading = self._headings[-1]
        if name in _TIME_PROPERTIES:
            timestamp = _TIMESTAMP.search(value)
            heading.time = " ".join(filter(None, timestamp.groups())) if timestamp else value
        elif contains_url(value) and not heading.links:
            # The heading is then the title of a link, and no folder.
            heading.links = [(line_number, link | {"title": heading.name}) for link in _extract_links(value)[0]]
            heading.name = ""
        elif value and name not in ("id", "custom_id"):
            heading.unread_properties.append(name.upper())

    def _parse_text_line(self, line_number: int, line: str) -> Iterator[NumberedRecord]:
        bullet = _BULLET.match(line)
        tags, text = _extract_tags(line[bullet.end() :] if bullet else line)
        links, remaining_text = _extract_links(text)
        if links:
            links[0]["notes"] = remaining_text
        for link in links:
            yield from self._emit_record(line_number, link, tags)
        if not links and self._headings[-1].links:
            self._headings[-1].notes.append(remaining_text)

    def _emit_record(self, line_number: int, link: Record, line_tags: list[str]) -> Iterator[NumberedRecord]:
        if not contains_url(link["url"]):
            self._context.report.skip("a link within the document or its folder", [line_number])
            return
        tags = [tag for heading in self._headings for tag in heading.tags] + line_tags
        is_commented_out = any(heading.is_comment for heading in self._headings)
        inherited_fields = {
            "tags": tags,
            "folder": folders.path_to_tags([heading.name for heading in self._headings]),
            "time": self._headings[-1].time,
            "private": is_commented_out or not _PRIVATE_TAGS.isdisjoint(map(str.lower, tags)),
        }
        yield line_number, link | inherited_fields


def _is_org(sample: FileSample) -> bool:
    if not contains_url(sample.head) or sample.has_extension(*outlines.MARKDOWN_EXTENSIONS):
        return False
    starts_like_org = sample.head.lstrip().startswith(("*", "#+", "- ", "[[", ":PROPERTIES:"))
    has_signature = _ORG_SIGNATURE.search(sample.head) and (starts_like_org or "[[http" in "".join(sample.lines))
    return bool(has_signature or (starts_like_org and sample.has_extension(".org"))) and not outlines.is_table(sample)


def iter_org_records(context: ReadContext) -> Iterator[NumberedRecord]:
    return _OrgParser(context).iter_records()


def _read_org(sample: FileSample) -> Iterator[RawBatch]:
    outlines.reject_readme(sample.context)
    return batch_records(iter_org_records(sample.context), outlines.LAYOUT)


ORG = InputFormat("org", _is_org, _read_org, final_extensions=("org",), has_generic_extension=True)
