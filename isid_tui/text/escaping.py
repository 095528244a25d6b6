"""Output escaping. Every tag, title, URL or name that is displayed or written passes through this module."""

import re
from collections.abc import Sequence
lazy import html
lazy from urllib.parse import quote, urlsplit

# Control codes, and bidirectional and zero-width characters. ZWJ and ZWNJ are allowed, for emoji and Persian.
UNSAFE_CHARACTERS = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
# The subset that is never valid text: surrogates, and control codes other than tab and newline.
_CONTROL_CODES = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# A formula prefix (CSV injection). Text that already looks escaped is escaped again, so unescaping removes one '.
FORMULA_PATTERN = r"'*\s*[-=+@]"
_FORMULA = re.compile(FORMULA_PATTERN)
# Stands for a comma inside a tag, where commas separate tags.
SMALL_COMMA = "\N{SMALL COMMA}"
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_{}\[\]<>#|~&$@]|(?<=:)/|(?<=www)\.|^[-+=]|(?<=^\d)\.")
_LINK_TERMINATORS = re.compile(r'[\s<>"`\\|]|' + UNSAFE_CHARACTERS.pattern)


def sanitize_line(text: str) -> str:
    """One line that is safe on a terminal."""
    if text.isprintable():
        return text
    return UNSAFE_CHARACTERS.sub(_get_replacement, text)


def _get_replacement(match: re.Match[str]) -> str:
    return " " if match[0] in "\t\n\r" else "\ufffd"


def escape_json(encoded: str) -> str:
    """Replaces the unsafe characters in the JSON text `encoded` with equivalent Unicode escapes."""
    if encoded.isprintable():
        return encoded
    return UNSAFE_CHARACTERS.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded)


def sanitize_multiline(text: str) -> str:
    """For importable files: replaces control codes, and preserves line breaks and invisible format characters."""
    if text.isprintable():
        return text
    return _CONTROL_CODES.sub("\ufffd", re.sub("\r\n?", "\n", text))


def escape_formula(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def escape_spreadsheet_cell(text: str) -> str:
    return escape_formula(sanitize_line(text))


def escape_markdown(text: str, preserve_invisible: bool = False) -> str:
    """With `preserve_invisible`, unsafe characters become numeric character references instead of being replaced."""
    escaped = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text if preserve_invisible else sanitize_line(text))
    return encode_unsafe_characters(escaped)


def encode_unsafe_characters(markup: str) -> str:
    """Encodes the unsafe characters of HTML or Markdown, except newlines, as numeric character references."""
    if markup.isprintable():
        return markup
    return UNSAFE_CHARACTERS.sub(lambda match: match[0] if match[0] == "\n" else f"&#{ord(match[0])};", markup)


def replace_commas(tag: str) -> str:
    """Importers split at a comma even if it is escaped. The small comma is similar, and isid reads it back as one."""
    return tag.replace(",", SMALL_COMMA)


def escape_html(text: str) -> str:
    return html.escape(sanitize_line(text))


def sanitize_http_url(url: str) -> str | None:
    """`url` with link-terminating characters percent-encoded, or None unless it is http(s). All links use this."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if not url.lower().startswith(("http://", "https://")) or not parts.hostname:
        return None
    return _LINK_TERMINATORS.sub(lambda match: quote(match[0], errors="replace"), url)


def pluralize(count: int, noun: str) -> str:
    """`count` with `noun` in the matching number: "1 post", "1,200 posts"."""
    suffix = "" if count == 1 else "s"
    return f"{count:,} {noun}{suffix}"


def format_share(share: float) -> str:
    """`share` as a percentage, with a decimal only below 1%: "42%", "0.3%"."""
    if 0 < share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"


def format_tag_names(tags: Sequence[str], max_count: int = 4) -> str:
    """Lists `tags`. If there are more than `max_count`, the last item is a count: "a, b, c and 9 more"."""
    if len(tags) <= max_count:
        return ", ".join(tags)
    return f"{', '.join(tags[: max_count - 1])} and {len(tags) - max_count + 1:,} more"
