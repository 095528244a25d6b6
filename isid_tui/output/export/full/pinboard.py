"""Pinboard's JSON and XML, which have the same fields."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from isid_tui.model.entries import ExportEntry
from isid_tui.output.export.full.xml_text import format_attributes, write_prolog_lines
from isid_tui.output.export.table_formats import format_json, iter_json_array_lines

_PRIVATE_TAG_PREFIXES = (".", "for:")
_TAG_SEPARATORS = re.compile(r'\s+|[,"]')


def write_json_lines(entries: Sequence[ExportEntry], privacy_note: str) -> Iterator[str]:
    has_several_users = len({entry.user for entry in entries}) > 1
    return iter_json_array_lines(
        (format_json(_build_post(entry, "tags", has_several_users)) for entry in entries), len(entries)
    )


def write_xml_lines(entries: Sequence[ExportEntry], privacy_note: str) -> Iterator[str]:
    users = {entry.user for entry in entries}
    yield from write_prolog_lines(privacy_note)
    yield f"<posts{format_attributes({'user': entries[0].user} if len(users) == 1 else {})}>"
    for entry in entries:
        yield f"  <post{format_attributes(_build_post(entry, 'tag', len(users) > 1))} />"
    yield "</posts>"


def _build_post(entry: ExportEntry, tags_key: str, includes_user: bool) -> dict[str, str]:
    has_visible_private_tag = not all(tag.startswith(_PRIVATE_TAG_PREFIXES) for tag in entry.private_tags)
    post = {
        "href": entry.url,
        "description": entry.title,
        "extended": entry.notes,
        "hash": hashlib.md5(entry.url.encode(), usedforsecurity=False).hexdigest(),
        "time": entry.time or "",
        "shared": "no" if entry.private or has_visible_private_tag else "yes",
        "toread": "yes" if entry.unread else "no",
        tags_key: " ".join(_TAG_SEPARATORS.sub("_", tag) for tag in entry.tags),
    }
    return post | {"user": entry.user} if includes_user else post
