"""Extracts a page's text and language from a response."""

import warnings

import httpx
import py3langid
from w3lib.encoding import html_to_unicode

from isid_tui.fetch.client import HTML_TYPES, FetchResponse, read_limited_body
from isid_tui.fetch.errors import PermanentFetchError, TransientFetchError
from isid_tui.library.pages import FetchedPage, FetchStatus

# Its own downloader, which is not used here, warns on import that SOCKS support is missing.
with warnings.catch_warnings(action="ignore"):
    import trafilatura

_MAX_PAGE_BYTES = 5 << 20
_LANGUAGE_SAMPLE_LENGTH = 5_000


async def read_html(response: httpx.Response) -> bytes:
    if not response.headers.get("content-type", "").lower().startswith(HTML_TYPES):
        raise PermanentFetchError("not HTML")
    body = await read_limited_body(response, _MAX_PAGE_BYTES)
    if len(body) > _MAX_PAGE_BYTES:
        raise PermanentFetchError(f"larger than {_MAX_PAGE_BYTES >> 20} MB")
    return body


def extract_page(url: str, response: FetchResponse) -> FetchedPage:
    try:
        _, html = html_to_unicode(response.headers.get("content-type"), response.body, url=str(response.url))
        text = trafilatura.extract(html, include_comments=False) or ""
        language = py3langid.classify(text[:_LANGUAGE_SAMPLE_LENGTH])[0] if text else ""
    except Exception as error:
        raise TransientFetchError("its text cannot be read") from error
    return FetchedPage(url, FetchStatus.OK, language=language, text=text)
