"""Markdown files. A note whose front matter has a URL is one link. Any other file gives the links in its body."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath

from isid_tui.model.rows import FULL_EXPORT_COLUMNS
from isid_tui.readers.cells.url_detection import contains_url
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import read_document
from isid_tui.readers.formats import folders, outlines
from isid_tui.readers.formats.front_matter import FrontMatter, find_body, parse_front_matter
from isid_tui.readers.formats.hashtags import extract_hashtags
from isid_tui.readers.formats.headers import has_unknown_header
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.markdown_links import MarkdownParser
from isid_tui.readers.raw_rows import NumberedRecord, RawBatch, Record, batch_records

_LISTED_LINK = re.compile(r"^[ \t>]*+(?:(?:[-*+]|\d++[.)])[ \t].*?\w://|[\[|#].*?\]\(<?\w++://)", re.M)
_ANY_LINK = re.compile(r"\](?:\(<?|: *+)\w++://")
_LEADING_HEADING = re.compile(r"\s*+# ++(.++)")
_CODE_FENCE = re.compile(r"^[ \t]*+(?:```|~~~)", re.M)
_TAG_LINE = re.compile(r"^(?:tags::?+ *+)?(#\w.*+)", re.I | re.M)
_ISID_EXPORT_HEADER = f"\n| {' | '.join(FULL_EXPORT_COLUMNS)} |"
_STATE_ROLES = ("unread", "archived", "favorite", "deleted")


def _get_shared_fields(context: ReadContext, front_matter: FrontMatter) -> Record:
    """Returns the non-empty fields that apply to every link of a note."""
    fields = {
        "time": front_matter.get_time() or outlines.find_date_in_name(context.dump.name),
        "tags": outlines.truncate_tags(front_matter.list_labels("tags")),
        "grouped under": outlines.truncate_tags(front_matter.list_labels("category")),
        "private": front_matter.is_private() or "_drafts" in PurePath(context.dump.name).parts,
    }
    return {name: value for name, value in fields.items() if value}


def _list_body_tags(body: str) -> list[str]:
    """Returns the tags on lines that have only hashtags. Those within a clipped page's prose are not the user's."""
    prose = "\n".join(_CODE_FENCE.split(body)[::2])
    parsed_lines = map(extract_hashtags, _TAG_LINE.findall(prose))
    return [tag for tags, remaining_text in parsed_lines if not remaining_text.strip(" ,") for tag in tags]


def _build_note_record(context: ReadContext, front_matter: FrontMatter, url: str) -> Record:
    heading = _LEADING_HEADING.match(front_matter.body)
    path = PurePath(context.dump.name)
    default_title = path.parent.name if path.stem == "index" else path.stem
    shared_fields = _get_shared_fields(context, front_matter)
    return {
        "url": url,
        "title": front_matter.get_text("title") or (heading[1] if heading else default_title),
        "notes": f"{front_matter.get_text('notes')}\n{front_matter.body.strip()}",
        **{role: front_matter.get_text(role) or None for role in _STATE_ROLES},
        **shared_fields,
        "tags": outlines.truncate_tags(shared_fields.get("tags", []) + _list_body_tags(front_matter.body)),
    }


def _iter_body_records(parser: MarkdownParser, front_matter: FrontMatter) -> Iterator[NumberedRecord]:
    """Puts the few links above a document's only title under it, so that the title is recognized as a root."""
    records = parser.iter_records(front_matter.body, front_matter.body_line)
    title_offset = front_matter.body.find("\n# ")
    if title_offset < 0 or front_matter.body.startswith("# ") or not contains_url(front_matter.body[:title_offset]):
        return records
    buffered = list(records)
    leading_records = [record for _, record in buffered if not record["folder"]]
    if len(parser.top_headings) == 1 and 2 * len(leading_records) < len(buffered):
        for record in leading_records:
            record["folder"] = folders.path_to_tags(parser.top_headings)
    return iter(buffered)


def iter_markdown_records(context: ReadContext, text: str) -> Iterator[NumberedRecord]:
    """Sets `context.title` after the last record."""
    front_matter = parse_front_matter(context, text)
    if url := front_matter.get_url():
        yield 1, _build_note_record(context, front_matter, url)
        return
    shared_fields = _get_shared_fields(context, front_matter)
    parser = MarkdownParser(context)
    for line, record in _iter_body_records(parser, front_matter):
        if shared_fields:
            record = shared_fields | record | {"tags": record["tags"] + shared_fields.get("tags", [])}
            record["private"] = shared_fields.get("private") or record.get("private")
        yield line, record
    if len(parser.top_headings) == 1:
        context.title = parser.top_headings[0]


def _read_markdown(sample: FileSample) -> Iterator[RawBatch]:
    context = sample.context
    outlines.reject_readme(context)
    return batch_records(iter_markdown_records(context, read_document(context, "Markdown")), outlines.LAYOUT)


def _is_link_list(sample: FileSample) -> bool:
    if _ISID_EXPORT_HEADER in sample.head:
        return True
    if find_body(sample.head) is not None:
        return True
    if sample.has_extension(*outlines.MARKDOWN_EXTENSIONS):
        return contains_url(sample.head) and not outlines.is_table(sample)
    lines = list(islice(filter(contains_url, sample.head.split("\n")), 200))
    list_item_count = sum(bool(_LISTED_LINK.match(line)) for line in lines)
    return 2 * list_item_count > len(lines) and not outlines.is_table(sample)


def _has_links(sample: FileSample) -> bool:
    """Tested after the table formats, whose cells can contain Markdown."""
    has_links = _LISTED_LINK.search(sample.head) or _ANY_LINK.search(sample.head)
    return bool(has_links) and not has_unknown_header(sample.non_blank_lines)


MARKDOWN = InputFormat(
    "Markdown", _is_link_list, _read_markdown, final_extensions=("md", "markdown", "mdx"), has_generic_extension=True
)
MARKDOWN_PROSE = InputFormat("Markdown", _has_links, _read_markdown)
