"""Links as Netscape bookmark HTML, which every browser imports."""

from collections.abc import Iterable, Iterator
from datetime import datetime
lazy import html

from isid_tui.api import AnyTable, Row
from isid_tui.text.escaping import (
    encode_unsafe_characters,
    escape_html,
    replace_commas,
    sanitize_http_url,
    sanitize_line,
    sanitize_multiline,
)

FOLDER_END = "    </DL><p>"


def iter_bookmark_lines(table: AnyTable, title: str, note: str) -> Iterator[str]:
    """Returns sanitized lines for sharing. Each row needs `url`, `tags`, `time`, `private` and `notes`."""
    links = [row for row in table if sanitize_http_url(row["url"])]
    entries = list(map(_format_sanitized_entry, links))
    if folder := _find_common_tag(links):
        entries = [format_folder_start(sanitize_line(folder)), *entries, FOLDER_END]
    return iter_document_lines(entries, title, note)


def iter_document_lines(entries: Iterable[str], title: str, note: str) -> Iterator[str]:
    # Some importers detect the format only by this first line.
    yield "<!DOCTYPE NETSCAPE-Bookmark-file-1>"
    yield '<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">'
    if note:
        yield f"<!-- {note} -->"
    yield f"<TITLE>Bookmarks</TITLE>\n<H1>{escape_html(title)}</H1>\n<DL><p>"
    yield from entries
    yield "</DL><p>"


def format_folder_start(name: str) -> str:
    return f"    <DT><H3>{escape_text(name)}</H3>\n    <DL><p>"


def _format_sanitized_entry(link: Row) -> str:
    sanitized = {
        "url": sanitize_http_url(link["url"]),
        "title": sanitize_line(link.get("title") or link["url"]),
        "tags": list(map(sanitize_line, link["tags"])),
        "notes": sanitize_line(link["notes"]),
    }
    return format_entry({**link, **sanitized})


def format_entry(link: Row) -> str:
    attributes = [f'HREF="{escape_attribute(link["url"])}"']
    if link["time"]:
        attributes.append(f'ADD_DATE="{datetime.fromisoformat(link["time"]).replace(microsecond=0).timestamp():.0f}"')
    # linkding treats a link without this attribute as private.
    attributes.append('PRIVATE="1"' if link["private"] else 'PRIVATE="0"')
    if link.get("unread"):
        attributes.append('TOREAD="1"')
    if tags := ",".join(map(replace_commas, link["tags"])):
        attributes.append(f'TAGS="{escape_attribute(tags)}"')
    entry = f"        <DT><A {' '.join(attributes)}>{escape_text(link['title'])}</A>"
    # A note keeps its line breaks as they are, since some importers stop at a <br>.
    return f"{entry}\n        <DD>{escape_text(link['notes'])}" if link["notes"] else entry


def escape_text(text: str) -> str:
    """Leaves quotes as they are, since Shaarli never decodes character references."""
    if text.isprintable() and "&" not in text and "<" not in text and ">" not in text:
        return text
    return encode_unsafe_characters(html.escape(sanitize_multiline(text), quote=False))


def escape_attribute(value: str) -> str:
    return escape_text(value).replace('"', "&quot;")


def _find_common_tag(links: list[Row]) -> str | None:
    """Importers turn a folder into a tag, so only a tag that every link has may name one."""
    if not links:
        return None
    for tag in links[0]["tags"]:
        if "," not in tag and all(tag in link["tags"] for link in links):
            return tag
    return None
