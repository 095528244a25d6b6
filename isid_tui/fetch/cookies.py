"""The cookies of one redirect chain."""

from collections import defaultdict
from dataclasses import dataclass
from http.client import HTTPResponse
from http.cookiejar import CookieJar
from typing import Self, cast
from urllib.request import Request

import httpx


class CookieStore:
    """Has one jar per host, so a cookie returns only to the host that set it, whatever its `Domain` attribute.

    Values round-trip byte for byte. `httpx.Cookies` would re-encode those that are not ASCII.
    """

    def __init__(self) -> None:
        self._jars: dict[bytes, CookieJar] = defaultdict(CookieJar)

    def store_cookies(self, url: httpx.URL, headers: httpx.Headers) -> None:
        """Applies the `Set-Cookie` fields in `headers`, which are those of the response from `url`."""
        # One field per call, because `CookieJar` applies the deletions in a response before its other fields.
        for name, value in headers.raw:
            if name.lower() == b"set-cookie":
                response = cast(HTTPResponse, _ResponseAdapter(value.decode("ascii", "surrogateescape")))
                self._jars[url.raw_host].extract_cookies(response, _build_request(url))

    def build_headers(self, url: httpx.URL) -> list[tuple[bytes, bytes]]:
        """The `Cookie` header for a request to `url`, or an empty list if no cookie applies."""
        request = _build_request(url)
        self._jars[url.raw_host].add_cookie_header(request)
        value = request.get_header("Cookie")
        return [(b"Cookie", value.encode("ascii", "surrogateescape"))] if value else []


@dataclass(frozen=True)
class _ResponseAdapter:
    """The part of urllib's response interface that `CookieJar.extract_cookies` calls."""

    set_cookie: str

    def info(self) -> Self:
        return self

    def get_all(self, name: str, default: list[str]) -> list[str]:
        return [self.set_cookie] if name.lower() == "set-cookie" else default


def _build_request(url: httpx.URL) -> Request:
    """Omits the userinfo of `url`, which `CookieJar` would treat as part of the host name."""
    return Request(str(url.copy_with(userinfo=b"")))
