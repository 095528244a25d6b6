"""The client of Shaarli's REST API."""

import re
import time
import warnings
from collections.abc import Generator, Sequence
from typing import override
from urllib.parse import quote

import httpx
import jwt
from msgspec import Struct

from isid_tui.model.remotes import Remote, RemoteLink
from isid_tui.runtime.http_headers import parse_http_date
from isid_tui.sync.clients.common import AwareDatetime, format_utc_time, report_listing_progress
from isid_tui.sync.errors import RejectedWrite
from isid_tui.sync.failures import FailureTranslator
from isid_tui.sync.interface import Client
from isid_tui.sync.session import RemoteSession

# The server accepts an `iat` claim that is 0 to 540 s old. The midpoint tolerates the most clock skew.
_TOKEN_AGE_SECONDS = 270
_NOT_FOUND_PATTERN = r'"Link not found"'
# The characters that PHP's `trim` removes.
_TRIMMED_CHARACTERS = " \t\n\r\0\v"
# The URLs that the server parses and reassembles unchanged, apart from tracking parameters.
_STABLE_URL = re.compile(r"https?://([^/?#@:]+(:[^/?#@]+)?@)?([^/?#@:]+|\[[\w:.]+\])(:[1-9][0-9]*)?([/?#].*)?")
_TRACKING_PARAMETER_PREFIXES = (
    *("action_object_map=", "action_ref_map=", "action_type_map=", "fb_", "fb=", "PHPSESSID="),
    *("__scoop", "utm_", "xtor=", "campaign_"),
)
_TRACKING_FRAGMENT_PREFIXES = ("xtor=RSS-", "tk.rss_all")


class _ShaarliInfo(Struct):
    global_counter: int


class _ShaarliBookmark(Struct):
    id: int
    url: str
    shorturl: str
    title: str | None
    description: str
    # PHP encodes an array with gaps in its keys as an object.
    tags: list[str] | dict[str, str]
    private: bool
    created: AwareDatetime


class _JwtAuth(httpx.Auth):
    """Signs each request with `secret`. After a 401 from a server with another clock, it signs once more."""

    def __init__(self, secret: str, failures: FailureTranslator) -> None:
        self._clock_offset_seconds = 0.0
        try:
            self._key = jwt.Key.load(secret, "HS512")
        except jwt.InvalidKeyError:
            raise failures.create_invalid_token_error() from None

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response]:
        request.headers["Authorization"] = self._create_header()
        response = yield request
        if response.status_code == 401 and self._adopt_server_clock(response):
            request.headers["Authorization"] = self._create_header()
            yield request

    def _create_header(self) -> str:
        issue_time = int(time.time() + self._clock_offset_seconds - _TOKEN_AGE_SECONDS)
        # The server generates secrets of 12 characters.
        with warnings.catch_warnings(action="ignore", category=jwt.InsecureKeyLengthWarning):
            return f"Bearer {jwt.encode({'iat': issue_time}, self._key)}"

    def _adopt_server_clock(self, response: httpx.Response) -> bool:
        """Sets the clock offset from the Date header of `response`. Returns whether it changed significantly."""
        server_time = parse_http_date(response.headers.get("Date", ""))
        if server_time is None:
            return False
        offset_seconds = server_time.timestamp() - time.time()
        has_changed = abs(offset_seconds - self._clock_offset_seconds) > _TOKEN_AGE_SECONDS / 2
        self._clock_offset_seconds = offset_seconds
        return has_changed


class ShaarliClient(Client):
    HAS_ARCHIVE = False

    def __init__(self, remote: Remote) -> None:
        super().__init__(remote)
        token_source = "Shaarli's Tools > Configure > API secret, and enable the REST API there"
        self._failures = FailureTranslator(remote, token_source)
        auth = _JwtAuth(remote.token, self._failures)
        self._session = RemoteSession(remote, auth, self._failures, _NOT_FOUND_PATTERN)

    @override
    def close(self) -> None:
        self._session.close()

    @override
    def check_connection(self) -> str:
        self._session.read_json("api/v1/info", _ShaarliInfo)
        return ""

    @override
    def list_links(self) -> list[RemoteLink]:
        report_listing_progress(self.remote)
        # One request reads the whole datastore once, so the list is consistent.
        bookmarks = self._session.read_json("api/v1/links", list[_ShaarliBookmark], {"limit": "all"})
        return [_convert_bookmark(bookmark) for bookmark in bookmarks if not self._is_note(bookmark)]

    @override
    def get_link(self, link_id: str) -> RemoteLink | None:
        bookmark = self._session.find_record(_get_link_path(link_id), _ShaarliBookmark)
        return _convert_bookmark(bookmark) if bookmark and not self._is_note(bookmark) else None

    def _is_note(self, bookmark: _ShaarliBookmark) -> bool:
        """The API gives a note its permalink as the URL. An imported note keeps the permalink of its origin."""
        permalink_paths = (f"/shaare/{bookmark.shorturl}", f"/?{bookmark.shorturl}")
        imported_permalink = re.escape(self.remote.url) + r"/(shaare/|\?)[\w-]{6}"
        return bookmark.url.endswith(permalink_paths) or re.fullmatch(imported_permalink, bookmark.url) is not None

    @override
    def update_link(self, link: RemoteLink, tags: Sequence[str], archived: bool, ai_tags: Sequence[str] = ()) -> None:
        if problem := "Shaarli has no archive" if archived else self.describe_update_hazard(link, tags):
            raise RejectedWrite(self._failures.format_message(f"{problem}. Edit the link in Shaarli instead."))
        if set(tags) == set(link.tags):
            return
        # PUT resets each of these fields if it is omitted. It keeps the creation date, the thumbnail and `sticky`.
        fields = {"url": link.url, "title": link.title, "description": link.notes, "private": link.private}
        self._session.write_json("PUT", _get_link_path(link.id), fields | {"tags": list(tags)})

    @override
    def convert_tag(self, name: str) -> str:
        # The API stores a space, but the edit form would split the tag there. PHP filters "0" out as empty.
        tag = "-".join(name.replace("\0", "").split()).lstrip("-")
        return "" if tag == "0" else tag

    @override
    def get_tag_key(self, name: str) -> str:
        return name

    @override
    def describe_update_hazard(self, link: RemoteLink, tags: Sequence[str]) -> str:
        if _has_tracking_parameters(link.url):
            return "Shaarli would remove tracking parameters from the URL"
        if not _STABLE_URL.fullmatch(link.url) or re.search(r"[\0-\x1f\x7f]| $", link.url):
            return "Shaarli would rewrite the URL"
        if link.title in ("", "0") or link.title != link.title.strip(_TRIMMED_CHARACTERS):
            return "Shaarli would rewrite the title"
        if any(tag == "0" or tag.startswith("-") for tag in link.tags):
            return "Shaarli would rewrite a tag that is 0 or starts with a hyphen"
        return ""


def _get_link_path(link_id: str) -> str:
    return f"api/v1/links/{quote(link_id, safe='')}"


def _has_tracking_parameters(url: str) -> bool:
    address, _, fragment = url.partition("#")
    parameters = address.partition("?")[2].split("&")
    has_parameter = any(parameter.startswith(_TRACKING_PARAMETER_PREFIXES) for parameter in parameters)
    return has_parameter or fragment.startswith(_TRACKING_FRAGMENT_PREFIXES)


def _convert_bookmark(bookmark: _ShaarliBookmark) -> RemoteLink:
    tags = bookmark.tags.values() if isinstance(bookmark.tags, dict) else bookmark.tags
    return RemoteLink(
        id=str(bookmark.id),
        url=bookmark.url,
        tags=tuple(filter(None, tags)),
        title=bookmark.title or "",
        notes=bookmark.description,
        time=format_utc_time(bookmark.created),
        private=bookmark.private,
    )
