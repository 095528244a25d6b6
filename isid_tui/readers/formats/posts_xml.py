"""The XML of Delicious, which Pinboard and Scuttle took over."""

import re
from collections.abc import Iterator
from dataclasses import replace

from isid_tui.model.entries import DocumentFormat
from isid_tui.readers.context import ReadContext
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.loose_markup import scan_elements, warn_truncated
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import NumberedRecord, RawBatch, Record, batch_records

POST_ELEMENT_PATTERN = re.compile(rb"<(posts?)(?=[\s>/])", re.I)
# The name decides which tags are private, so a file that could be Pinboard's starts with Pinboard.
_PINBOARD_OR_DELICIOUS = Layout(
    "Pinboard or Delicious",
    roles=build_tool_roles(title="description", notes="extended", tags="tag tags"),
    separator=" ",
    escapes_commas=True,
    private_when=("status", "^[1-9]"),  # Scuttle's levels of privacy.
    is_internal=True,
)
_DELICIOUS_SIGNATURE = re.compile(r'<post\s[^<>]*\sprivate="', re.I)
_SCUTTLE_SIGNATURE = re.compile(r'\s*+<\?xml version="1.0" standalone="yes" \?>\s*+<posts\s')
_PRIVACY_ATTRIBUTE = re.compile(r'\s(status|shared)="')


def _detect_posts_layout(head: str) -> Layout:
    if _SCUTTLE_SIGNATURE.match(head):
        return replace(
            _PINBOARD_OR_DELICIOUS, name="Scuttle", is_private_unless_marked=not _PRIVACY_ATTRIBUTE.search(head)
        )
    if _DELICIOUS_SIGNATURE.search(head):
        return replace(_PINBOARD_OR_DELICIOUS, name="Delicious")
    return _PINBOARD_OR_DELICIOUS


def _collect_root_facts(context: ReadContext, attributes: dict[str, str]) -> None:
    context.modification_times += [attributes[name] for name in ("dt", "update") if name in attributes]
    if attributes.get("tag"):  # The posts were filtered by this tag.
        context.facts.is_complete = False


def _iter_records(context: ReadContext) -> Iterator[NumberedRecord]:
    default_fields: Record = {"href": None}
    trailing_markup = ""
    for element in scan_elements(context, POST_ELEMENT_PATTERN):
        trailing_markup = element.trailing_markup
        if element.name == "post":
            yield element.line, default_fields | element.attributes
            continue
        if user := element.attributes.get("user"):
            default_fields["user"] = user
        _collect_root_facts(context, element.attributes)
    if "</posts" not in trailing_markup.lower():
        warn_truncated(context)


def _is_posts_xml(sample: FileSample) -> bool:
    if sample.root_element == "posts":
        # Other lists of posts, such as a blog's, have no URLs in their attributes.
        return "href" in sample.head.lower() or not re.search(r"<(?!/|posts\b)\w", sample.head, re.I)
    return sample.is_markup and re.search(r"<post\s[^<>]*?href", sample.head, re.I) is not None


def _read_posts_xml(sample: FileSample) -> Iterator[RawBatch]:
    sample.context.facts.document_format = DocumentFormat.POSTS_XML
    return batch_records(_iter_records(sample.context), _detect_posts_layout(sample.head))


POSTS_XML = InputFormat("XML", _is_posts_xml, _read_posts_xml, extensions=("xml",))
