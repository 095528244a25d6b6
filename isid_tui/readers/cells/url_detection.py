"""Detects URLs, and non-link values in URL columns."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells.arrow_columns import to_mask

URL_PATTERN = re.compile(r"(?:[a-z][\w+.-]{0,30}+://|www\.(?=\w)|doi:(?=10\.)|about:|mailto:|view-source:)\S++", re.I)
_SCHEME_SEPARATOR = re.compile(r"\w://")
_WEB_URL_IN_TEXT = re.compile(r"\b(?:https?|ftp)://[^\s<>\"]++", re.I)


def is_url(text: str) -> bool:
    return URL_PATTERN.fullmatch(text) is not None


def contains_url(text: str) -> bool:
    return _SCHEME_SEPARATOR.search(text) is not None


def extract_urls(text: str) -> tuple[list[str], str]:
    """Returns the web URLs in `text`, without trailing punctuation, and the remaining text."""
    urls = []
    for url in _WEB_URL_IN_TEXT.findall(text):
        url = url.rstrip(".,;:!?'")
        for opening, closing in ("()", "[]"):
            if url.endswith(closing) and url.count(closing) > url.count(opening):
                url = url[:-1]
        urls.append(url)
    return urls, _WEB_URL_IN_TEXT.sub(" ", text)


def get_non_link_mask(urls: pa.Array) -> np.ndarray:
    """Scripts, saved searches, Shaarli's notes, and the rule under a Markdown table's header."""
    return to_mask(pc.match_substring_regex(urls, r"(?i)^(place:|javascript:|data:|\?|/shaare/|:?---)"))


def get_separator_mask(urls: pa.Array) -> np.ndarray:
    """The placeholder bookmarks that floccus, Vivaldi and add-ons use as separators."""
    hosts = r"separator\.floccus\.org|separator\.mayastudios\.com|bookmark\.placeholder\.url"
    return to_mask(pc.match_substring_regex(urls, rf"^https?://({hosts})([/?#]|$)"))


def get_url_like_mask(urls: pa.Array) -> np.ndarray:
    return to_mask(pc.match_substring_regex(urls, r"^[\w+.-]*[.:/]\S"))
