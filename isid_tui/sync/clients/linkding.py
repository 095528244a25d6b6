"""The client of linkding's REST API."""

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
from isid_tui.sync.errors import InconsistentListing, RejectedWrite
from isid_tui.sync.failures import FailureTranslator
from isid_tui.sync.interface import Client
from isid_tui.sync.session import RemoteSession, TokenAuth

# The first version that reports its version.
MINIMUM_VERSION = "1.39"
TAG_DELETION_VERSION = "1.46"
MAX_TAG_LENGTH = 64
PAGE_SIZE = 2500
# The server has no maximum for `limit`.
_UNLIMITED = 1_000_000_000
_ACTIVE_PATH = "api/bookmarks/"
_ARCHIVED_PATH = "api/bookmarks/archived/"
_NOT_FOUND_PATTERN = r'^\{\s*"detail":\s*"(No \w+ matches the given query|Not found)\."'


class _LinkdingProfile(Struct):
    theme: str
    version: str = ""


class _LinkdingBookmark(Struct):
    id: int
    url: str
    title: str
    description: str
    notes: str
    tag_names: tuple[str, ...]
    is_archived: bool
    unread: bool
    shared: bool
    date_added: AwareDatetime
    date_modified: str


class _LinkdingTag(Struct):
    id: int
    name: str


class _LinkdingBundle(Struct):
    name: str
    search: str
    any_tags: str
    all_tags: str
    excluded_tags: str


class _LinkdingPage[Row](Struct):
    count: int
    results: list[Row]


class LinkdingClient(Client):
    HAS_ARCHIVE = True

    def __init__(self, remote: Remote) -> None:
        super().__init__(remote)
        self._failures = FailureTranslator(remote, "linkding's Settings > Integrations")
        auth = TokenAuth("Token", remote.token, self._failures)
        self._session = RemoteSession(remote, auth, self._failures, _NOT_FOUND_PATTERN)

    @override
    def close(self) -> None:
        self._session.close()

    @override
    def check_connection(self) -> str:
        version = self._session.read_json("api/user/profile/", _LinkdingProfile).version
        if not version or is_older_version(version, MINIMUM_VERSION):
            raise self._failures.create_version_error(MINIMUM_VERSION)
        return self._failures.create_excerpt(version)

    @override
    def list_links(self) -> list[RemoteLink]:
        try:
            return self._list_both_lists(PAGE_SIZE)
        except InconsistentListing:
            # PostgreSQL may order links with equal dates differently for each page, even in an idle account.
            return self._list_both_lists(_UNLIMITED)

    def _list_both_lists(self, page_size: int) -> list[RemoteLink]:
        report_listing_progress(self.remote)
        heads = self._read_list_heads()
        total_count = sum(head.count for head in heads)
        bookmarks: list[_LinkdingBookmark] = []
        for path, head in zip((_ACTIVE_PATH, _ARCHIVED_PATH), heads, strict=True):
            rows: list[_LinkdingBookmark] = []
            while len(rows) < head.count:
                rows += self._read_next_page(path, rows, head.count, page_size)
                report_listing_progress(self.remote, len(bookmarks) + len(rows), total_count)
            bookmarks += rows
        if len({bookmark.id for bookmark in bookmarks}) != total_count or self._read_list_heads() != heads:
            raise create_listing_error(self.remote)
        return [_convert_bookmark(bookmark) for bookmark in bookmarks]

    def _read_list_heads(self) -> list[_LinkdingPage[_LinkdingBookmark]]:
        """Returns each list's count and last modified link. A link that moves between the lists changes the latter."""
        return [self._read_page(path, limit=1, sort="modified_desc") for path in (_ACTIVE_PATH, _ARCHIVED_PATH)]

    def _read_next_page(
        self, path: str, rows: list[_LinkdingBookmark], expected_count: int, page_size: int
    ) -> list[_LinkdingBookmark]:
        """Returns the links after `rows`. Pages overlap by one link, which detects a shift that keeps the count."""
        overlap = rows[-1:]
        page = self._read_page(path, limit=page_size + len(overlap), offset=len(rows) - len(overlap))
        new_rows = page.results[len(overlap) :]
        if page.count != expected_count or not new_rows or (overlap and page.results[0].id != overlap[0].id):
            raise create_listing_error(self.remote)
        return new_rows

    def _read_page(self, path: str, **parameters: str | int) -> _LinkdingPage[_LinkdingBookmark]:
        return self._session.read_json(path, _LinkdingPage[_LinkdingBookmark], parameters)

    @override
    def get_link(self, link_id: str) -> RemoteLink | None:
        bookmark = self._session.find_record(_get_link_path(link_id), _LinkdingBookmark)
        return _convert_bookmark(bookmark) if bookmark else None

    @override
    def update_link(self, link: RemoteLink, tags: Sequence[str], archived: bool, ai_tags: Sequence[str] = ()) -> None:
        path = _get_link_path(link.id)
        if hazard := self.describe_update_hazard(link, tags):
            raise RejectedWrite(self._failures.format_message(f"{hazard}."))
        # Every PATCH applies the auto-tagging rules. The archive actions do not.
        if set(tags) != set(link.tags):
            self._session.write_json("PATCH", path, {"tag_names": list(tags)})
        if archived != link.archived:
            self._session.write_json("POST", f"{path}archive/" if archived else f"{path}unarchive/")

    @override
    def convert_tag(self, name: str) -> str:
        words = re.findall(r"[^\s,\0]+", name)
        return "-".join(words)[:MAX_TAG_LENGTH]

    @override
    def get_tag_key(self, name: str) -> str:
        return "".join(map(_fold_character, name))

    @override
    def describe_update_hazard(self, link: RemoteLink, tags: Sequence[str]) -> str:
        unstable_tags = [tag for tag in tags if tag != tag.strip() or " " in tag or "," in tag]
        if not unstable_tags or set(tags) == set(link.tags):
            return ""
        return f'linkding would rewrite the tag "{unstable_tags[0]}", which has a space or comma; rename it'

    @override
    def list_side_effects(self, tags: Collection[str]) -> list[str]:
        # Bundles exist from version 1.41.
        if not tags or not self._session.has_route("api/bundles/"):
            return []
        sentences = []
        page = self._session.read_json("api/bundles/", _LinkdingPage[_LinkdingBundle], {"limit": _UNLIMITED})
        for bundle in page.results:
            names = f"{bundle.any_tags} {bundle.all_tags} {bundle.excluded_tags}".split()
            keys = {self.get_tag_key(name) for name in names + re.findall(r"#([^\s()]+)", bundle.search)}
            bundle_name = self._failures.create_excerpt(bundle.name)
            sentences += [
                f'The bundle "{bundle_name}" names the tag {tag}. Edit it in linkding.'
                for tag in sorted(tags)
                if self.get_tag_key(tag) in keys
            ]
        return sentences

    @override
    def list_tags(self) -> list[RemoteTag]:
        page = self._session.read_json("api/tags/", _LinkdingPage[_LinkdingTag], {"limit": _UNLIMITED})
        return [RemoteTag(str(tag.id), tag.name) for tag in page.results]

    @override
    def delete_unused_tag(self, tag: RemoteTag) -> bool:
        if is_older_version(self.check_connection(), TAG_DELETION_VERSION):
            return False
        path = f"api/tags/{quote(tag.id, safe='')}/"
        current_tag = self._session.find_record(path, _LinkdingTag)
        if not current_tag or current_tag.name != tag.name or self._is_tag_used(tag.name):
            return False
        try:
            self._session.write_json("DELETE", path)
        except RejectedWrite:
            return False
        return True

    def _is_tag_used(self, name: str) -> bool:
        # A name with other characters may be a syntax error in a search, which matches no link.
        if not re.fullmatch(r"[\w.:/+-]+", name):
            return any(name in link.tags for link in self.list_links())
        # The third search finds a link that was unarchived between the first two.
        paths = (_ACTIVE_PATH, _ARCHIVED_PATH, _ACTIVE_PATH)
        return any(self._read_page(path, limit=1, q=f"#{name}").count for path in paths)


def _get_link_path(link_id: str) -> str:
    return f"{_ACTIVE_PATH}{quote(link_id, safe='')}/"


def _fold_character(character: str) -> str:
    """Unicode's simple case folding, which the server's database applies: ß and ss stay distinct."""
    return next(form for form in (character.casefold(), character.lower(), character) if len(form) == 1)


def _convert_bookmark(bookmark: _LinkdingBookmark) -> RemoteLink:
    return RemoteLink(
        id=str(bookmark.id),
        url=bookmark.url,
        tags=bookmark.tag_names,
        title=bookmark.title,
        notes="\n\n".join(filter(None, (bookmark.description, bookmark.notes))),
        time=format_utc_time(bookmark.date_added),
        private=not bookmark.shared,
        unread=bookmark.unread,
        archived=bookmark.is_archived,
    )
