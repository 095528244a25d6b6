"""Follows a redirect chain as a browser does."""

from collections.abc import Awaitable, Callable
from urllib.parse import quote_from_bytes

import ada_url
import httpx

from isid_tui.fetch.client import FetchResponse
from isid_tui.fetch.cookies import CookieStore
from isid_tui.fetch.errors import PermanentFetchError

_MAX_REDIRECTS = 5
_ASCII_BYTES = bytes(range(128))


async def follow_redirects(
    url: httpx.URL, get: Callable[[httpx.URL, CookieStore], Awaitable[FetchResponse]]
) -> FetchResponse:
    """The final response of the chain that starts at `url`. Each chain starts with no cookies."""
    cookies = CookieStore()
    for _ in range(1 + _MAX_REDIRECTS):
        if url.scheme not in ("http", "https") or not url.raw_host:
            raise PermanentFetchError("not an http(s) address")
        response = await get(url, cookies)
        # Raw bytes, because httpx guesses one encoding for all the headers of a response.
        locations = [value for name, value in response.headers.raw if name.lower() == b"location"]
        if response.status not in (301, 302, 303, 307, 308) or not locations:
            return response
        try:
            url = _resolve_location(url, locations[0])
        except httpx.InvalidURL, ValueError:
            raise PermanentFetchError("not an http(s) address") from None
    raise PermanentFetchError("too many redirects")


def _resolve_location(base_url: httpx.URL, location: bytes) -> httpx.URL:
    """Percent-encodes the non-ASCII bytes of `location` without transcoding, then applies the WHATWG URL parser."""
    return httpx.URL(ada_url.join_url(str(base_url), quote_from_bytes(location, safe=_ASCII_BYTES)))
