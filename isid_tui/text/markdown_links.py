"""Formats URLs, and text that contains them, as Markdown."""

import re

from isid_tui.text.escaping import escape_markdown, sanitize_http_url

_URL_PATTERN = re.compile(r"(https?://[!#-;=?-~]*[A-Za-z0-9/])")


def format_markdown_link(url: str, title: str = "") -> str:
    safe_url = sanitize_http_url(url)
    if not safe_url:
        return escape_markdown(title or url)
    if title in ("", url):
        return f"<{safe_url}>"
    # Inside a link, Markdown would decode character references such as &copy;.
    return f"[{escape_markdown(title)}](<{safe_url.replace('&', '&amp;')}>)"


def format_markdown_text(text: str) -> str:
    """Formats one line of text. URLs become links, and everything else is escaped."""
    parts = _URL_PATTERN.split(text)
    return "".join(
        format_markdown_link(part) if index % 2 else escape_markdown(part) for index, part in enumerate(parts)
    )
