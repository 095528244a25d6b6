"""The client of Karakeep's REST API."""

import re
from collections.abc import Collection, Sequence
from typing import override
from urllib.parse import quote

from msgspec import Struct

from isid_tui.model.remotes import Remote, RemoteLink, RemoteTag
from isid_tui.sync.clients.common import (
    AwareDatetime,
    create_listing_error,
    format_utc_time,
    is_older_version,
    report_listing_progress,
)
from isid_tui.sync.clients.karakeep_rules import read_rules
from isid_tui.sync.errors import RejectedWrite
from isid_tui.sync.failures import FailureTranslator
from isid_tui.sync.interface import Client
from isid_tui.sync.session import RemoteSession, TokenAuth

# The first version that reports its version.
MINIMUM_VERSION = "0.29"
# The server's maximum.
PAGE_SIZE = 100
_NOT_FOUND_PATTERN = r"\b(Bookmark|Tag) not found\b"


class _KarakeepVersion(Struct):
    version: str


class _KarakeepUser(Struct):
    id: str


class _KarakeepStatistics(Struct, rename="camel"):
    num_bookmarks: int


class _KarakeepTag(Struct):
    id: str
    name: str


class _KarakeepTagUsage(_KarakeepTag, rename="camel"):
    num_bookmarks: int


class _KarakeepAttachedTag(_KarakeepTag, rename="camel"):
    attached_by: str = "human"


class _KarakeepTags(Struct):
    tags: list[_KarakeepTag]


class _KarakeepContent(Struct):
    type: str
    url: str = ""
    title: str | None = None

    def __post_init__(self) -> None:
        if self.type == "link" and not self.url:
            raise ValueError("A link has no `url`")


class _KarakeepBookmark(Struct, rename="camel"):
    id: str
    created_at: AwareDatetime
    archived: bool
    favourited: bool
    tags: list[_KarakeepAttachedTag]
    content: _KarakeepContent
    title: str | None = None
    note: str | None = None


class _KarakeepPage(Struct, rename="camel"):
    bookmarks: list[_KarakeepBookmark]
    next_cursor: str | None


class _KarakeepList(Struct):
    name: str
    query: str | None = None


class _KarakeepLists(Struct):
    lists: list[_KarakeepList]


class KarakeepClient(Client):
    HAS_ARCHIVE = True
    HAS_PUBLIC_LINKS = False

    def __init__(self, remote: Remote) -> None:
        super().__init__(remote)
        self._failures = FailureTranslator(remote, "Karakeep's User Settings > API Keys, with full access")
        auth = TokenAuth("Bearer", remote.token, self._failures)
        self._session = RemoteSession(remote, auth, self._failures, _NOT_FOUND_PATTERN)

    @override
    def close(self) -> None:
        self._session.close()

    @override
    def check_connection(self) -> str:
        self._session.read_json("api/v1/users/me", _KarakeepUser)
        if self._session.has_route("api/version"):
            version = self._session.read_json("api/version", _KarakeepVersion).version
            if not is_older_version(version, MINIMUM_VERSION):
                return self._failures.create_excerpt(version)
        raise self._failures.create_version_error(MINIMUM_VERSION)

    @override
    def list_links(self) -> list[RemoteLink]:
        return [link for bookmark in self._list_bookmarks() if (link := _convert_bookmark(bookmark))]

    def _list_bookmarks(self) -> list[_KarakeepBookmark]:
        """Lists oldest first: saving a known URL again resets its date, which then repeats it instead of hiding it."""
        report_listing_progress(self.remote)
        initial_count = self._count_bookmarks()
        bookmarks: dict[str, _KarakeepBookmark] = {}
        parameters: dict[str, str | int] = {"limit": PAGE_SIZE, "sortOrder": "asc", "includeContent": "false"}
        used_cursors = set()
        while True:
            page = self._session.read_json("api/v1/bookmarks", _KarakeepPage, parameters)
            bookmarks |= {bookmark.id: bookmark for bookmark in page.bookmarks}
            report_listing_progress(self.remote, len(bookmarks), initial_count)
            if not page.bookmarks or not page.next_cursor or page.next_cursor in used_cursors:
                break
            used_cursors.add(page.next_cursor)
            parameters["cursor"] = page.next_cursor
        # The counts detect a bookmark whose date was moved before the cursor.
        if not initial_count <= len(bookmarks) == self._count_bookmarks():
            raise create_listing_error(self.remote)
        return list(bookmarks.values())

    def _count_bookmarks(self) -> int:
        return self._session.read_json("api/v1/users/me/stats", _KarakeepStatistics).num_bookmarks

    @override
    def get_link(self, link_id: str) -> RemoteLink | None:
        bookmark = self._session.find_record(_get_link_path(link_id), _KarakeepBookmark)
        return _convert_bookmark(bookmark) if bookmark else None

    @override
    def update_link(self, link: RemoteLink, tags: Sequence[str], archived: bool, ai_tags: Sequence[str] = ()) -> None:
        path = _get_link_path(link.id)
        # Only the difference is sent, so the other tags keep their `attachedBy`.
        if added := sorted(set(tags) - set(link.tags)):
            entries = [{"tagName": name, "attachedBy": "ai" if name in ai_tags else "human"} for name in added]
            self._session.write_json("POST", f"{path}/tags", {"tags": entries})
        if removed := sorted(set(link.tags) - set(tags)):
            self._session.write_json("DELETE", f"{path}/tags", {"tags": [{"tagName": name} for name in removed]})
        # Archiving an archived link would run the server's rules again.
        if archived != link.archived:
            self._session.write_json("PATCH", path, {"archived": archived})

    @override
    def convert_tag(self, name: str) -> str:
        # JavaScript's `trim` also removes U+FEFF.
        return re.sub(r"^[\s\ufeff#]+|[\s\ufeff]+$", "", name.replace("\0", ""))

    @override
    def get_tag_key(self, name: str) -> str:
        return name

    @override
    def list_side_effects(self, tags: Collection[str]) -> list[str]:
        return self._describe_smart_lists(tags) + self._describe_rules(tags) if tags else []

    def _describe_smart_lists(self, tags: Collection[str]) -> list[str]:
        sentences = []
        for smart_list in self._session.read_json("api/v1/lists", _KarakeepLists).lists:
            matches = re.findall(r'(?:#|\btag:)(?:"([^"]+)"|([^\s()]+))', smart_list.query or "")
            list_name = self._failures.create_excerpt(smart_list.name)
            sentences += [
                f'The smart list "{list_name}" names the tag {tag}. Edit it in Karakeep.'
                for tag in sorted({quoted or bare for quoted, bare in matches}.intersection(tags))
            ]
        return sentences

    def _describe_rules(self, tags: Collection[str]) -> list[str]:
        rules = read_rules(self._session)
        if rules is None:
            return [
                "Karakeep's rules could not be read, so no tag will be deleted. Check whether one names an old tag."
            ]
        affected_tags = [tag for tag in self.list_tags() if tag.name in tags]
        return [
            f'The rule "{self._failures.create_excerpt(rule.name)}" names the tag {tag.name}. Edit it in Karakeep.'
            for rule in rules
            for tag in affected_tags
            if rule.has_tag(tag.id)
        ]

    @override
    def list_tags(self) -> list[RemoteTag]:
        return [RemoteTag(tag.id, tag.name) for tag in self._session.read_json("api/v1/tags", _KarakeepTags).tags]

    @override
    def delete_unused_tag(self, tag: RemoteTag) -> bool:
        # Deleting a tag also deletes the rules and rule actions that name it.
        rules = read_rules(self._session)
        if rules is None or any(rule.has_tag(tag.id) for rule in rules):
            return False
        path = f"api/v1/tags/{quote(tag.id, safe='')}"
        usage = self._session.find_record(path, _KarakeepTagUsage)
        if not usage or usage.name != tag.name or usage.num_bookmarks:
            return False
        try:
            self._session.write_json("DELETE", path)
        except RejectedWrite:
            return False
        return True


def _get_link_path(link_id: str) -> str:
    return f"api/v1/bookmarks/{quote(link_id, safe='')}"


def _convert_bookmark(bookmark: _KarakeepBookmark) -> RemoteLink | None:
    """Returns None for a note or an uploaded file."""
    if bookmark.content.type != "link":
        return None
    return RemoteLink(
        id=bookmark.id,
        url=bookmark.content.url,
        tags=tuple(sorted(tag.name for tag in bookmark.tags)),
        title=bookmark.title or bookmark.content.title or "",
        notes=bookmark.note or "",
        time=format_utc_time(bookmark.created_at),
        archived=bookmark.archived,
        favorite=bookmark.favourited,
        ai_tags=tuple(tag.name for tag in bookmark.tags if tag.attached_by == "ai"),
    )
