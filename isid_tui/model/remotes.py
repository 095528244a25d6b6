"""A bookmark server's configuration, and the links and tags that it stores."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypedDict


class RemoteKind(StrEnum):
    LINKDING = "linkding"
    KARAKEEP = "karakeep"
    SHAARLI = "shaarli"


@dataclass(frozen=True)
class Remote:
    """One account on one server. `url` is the server's base URL, without a trailing slash."""

    name: str
    url: str
    kind: RemoteKind
    token: str = field(repr=False)
    # The path of a PEM file with the certificate of a private CA, or "".
    ca_file: str = ""
    # Whether the user consented to unencrypted HTTP beyond loopback.
    allows_http: bool = False


@dataclass(frozen=True, slots=True)
class RemoteLink:
    """A bookmark as the server stores it. `id` is the server's, and may be reused after a deletion."""

    id: str
    url: str
    tags: tuple[str, ...]
    title: str = ""
    notes: str = ""
    # The save time, as ISO 8601 in UTC.
    time: str | None = None
    private: bool = False
    unread: bool = False
    archived: bool = False
    favorite: bool = False
    # Those of `tags` that the server's AI attached. A pull does not store them.
    ai_tags: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True, slots=True)
class RemoteTag:
    id: str
    name: str


class PushStatus(StrEnum):
    """The status of a link in a push. docs/sync.md defines each value."""

    PENDING = "pending"
    WRITTEN = "written"
    UNCHANGED = "unchanged"
    ADJUSTED = "adjusted"
    CONFLICT = "conflict"
    SKIPPED = "skipped"
    HELD = "held"
    FAILED = "failed"


class PushRow(TypedDict):
    url: str
    title: str
    add_tags: list[str]
    remove_tags: list[str]
    # The new value of the archived flag, or None if it is retained.
    archive: bool | None
    # A value of `PushStatus`.
    status: str
    reason: str
