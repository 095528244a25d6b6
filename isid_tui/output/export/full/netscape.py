"""Netscape bookmark HTML, for browsers and for linkding."""

from collections.abc import Iterator, Sequence

from isid_tui.model.entries import ExportEntry
from isid_tui.output.export import bookmark_html
from isid_tui.output.export.full.folder_tree import write_tree_lines
from isid_tui.output.export.full.safety import is_script_url, needs_private_flag

_LINKDING_ARCHIVED_TAG = "linkding:bookmarks.archived"


def write_browser_lines(entries: Sequence[ExportEntry], privacy_note: str) -> Iterator[str]:
    links = (entry for entry in entries if not is_script_url(entry.url))
    lines = write_tree_lines(links, _format_entry, bookmark_html.format_folder_start, bookmark_html.FOLDER_END)
    return bookmark_html.iter_document_lines(lines, "Bookmarks", privacy_note)


def write_linkding_lines(entries: Sequence[ExportEntry], privacy_note: str) -> Iterator[str]:
    """A flat list, since linkding ignores folders."""
    links = (entry for entry in entries if not is_script_url(entry.url))
    lines = (_format_entry(entry, [_LINKDING_ARCHIVED_TAG] if entry.archived else []) for entry in links)
    return bookmark_html.iter_document_lines(lines, "Bookmarks", privacy_note)


def _format_entry(entry: ExportEntry, pseudo_tags: Sequence[str] = ()) -> str:
    return bookmark_html.format_entry(
        {
            "url": entry.url,
            "title": entry.title,
            "notes": entry.notes,
            "time": entry.time,
            "private": needs_private_flag(entry),
            "unread": entry.unread,
            "tags": [*entry.tags, *pseudo_tags],
        }
    )
