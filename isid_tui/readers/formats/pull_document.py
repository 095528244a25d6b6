"""isid's own JSON document of a pulled account. It has the server's ids, and no token."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import fields
from datetime import datetime

from isid_tui.model.remotes import RemoteKind, RemoteLink
from isid_tui.readers.context import ReadContext
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import Record, filter_objects

_HEADER_KEY = "isid-pull"
_FORMAT_VERSION = 1
_LINK_FIELDS = tuple(field.name for field in fields(RemoteLink) if field.compare)
# A layout has the name that the tool's export file gets, since that name selects the prefixes of private tags.
LAYOUTS = frozendict(
    {
        RemoteKind.LINKDING: Layout("linkding", roles=build_tool_roles(favorite=""), is_internal=True),
        RemoteKind.KARAKEEP: Layout(
            "Karakeep", roles=build_tool_roles(unread=""), is_private_unless_marked=True, is_internal=True
        ),
        RemoteKind.SHAARLI: Layout(
            "Shaarli", roles=build_tool_roles(unread="", archived="", favorite=""), is_internal=True
        ),
    }
)


def encode_document(kind: RemoteKind, links: Iterable[RemoteLink], pull_time: datetime) -> bytes:
    """`pull_time` gives each pull its own content key, even if the account has returned to an earlier state."""
    records = [{name: getattr(link, name) for name in _LINK_FIELDS} for link in links]
    document = {_HEADER_KEY: _FORMAT_VERSION, "kind": kind, "pulled": pull_time.isoformat(), "links": records}
    return json.dumps(document).encode()


def decode_links(content: bytes) -> list[RemoteLink]:
    return [RemoteLink(**record | {"tags": tuple(record["tags"])}) for record in json.loads(content)["links"]]


def is_pull_document(kind: RemoteKind, document: Record) -> bool:
    return _HEADER_KEY in document and document.get("kind") == kind


def iter_records(document: Record) -> Iterator[Record]:
    for link in filter_objects(document.get("links")):
        yield {name: value for name, value in link.items() if name != "id"}


def set_report_format(kind: RemoteKind, context: ReadContext, document: Record) -> None:
    context.report.format = f"{LAYOUTS[kind].name} API"
