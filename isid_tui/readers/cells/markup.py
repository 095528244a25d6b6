"""Extracts text from HTML."""

import html
import html.entities
import re

import pyarrow as pa
import pyarrow.compute as pc

_REFERENCE = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{1,32});")
_TAG = r"<[^<>]*>"
_INLINE_TAG = re.compile(r"</?(?:a|b|i|u|s|em|strong|span|sub|sup|code|mark|small|font)(?:\s[^<>]*+)?>", re.I)
_BLOCK_TAG = re.compile(
    r"</?(?:p|div|br|hr|h[1-6]|[ou]l|li|blockquote|pre|img|table|tbody|thead|t[rdh]|jats:\w++)(?:[\s/][^<>]*+)?>", re.I
)
_SCRIPT = r"(?is)<(script|style)\b.*?</(script|style)>"


def _decode_reference(match: re.Match[str]) -> str:
    is_known = match[1].startswith("#") or f"{match[1]};" in html.entities.html5
    return html.unescape(match[0]) if is_known else match[0]


def decode_references(text: str) -> str:
    """Decodes only character references that end in `;`, so that `&region=` in a URL is unchanged."""
    return _REFERENCE.sub(_decode_reference, text) if "&" in text else text


def strip_html(fragment: str) -> str:
    return " ".join(decode_references(re.sub(_TAG, " ", fragment)).split())


def html_to_text(fragment: str) -> str:
    """Like `strip_html`, for text that may be plain: keeps "a < b > c", and adds no space around inline elements."""
    if "<" in fragment:
        fragment = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", fragment))
    return " ".join(decode_references(fragment).split())


def strip_html_column(pages: pa.Array) -> pa.Array:
    without_tags = pc.replace_substring_regex(pages, f"{_SCRIPT}|{_TAG}", " ")
    return pa.array([" ".join(decode_references(page).split()) for page in without_tags.to_pylist()], pa.string())
