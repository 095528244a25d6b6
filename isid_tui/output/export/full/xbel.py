"""XBEL, with tags in a `tags` attribute and the private flag of the desktop bookmark specification."""

from collections.abc import Iterator, Sequence

from isid_tui.model.entries import ExportEntry
from isid_tui.output.export.full.folder_tree import write_tree_lines
from isid_tui.output.export.full.safety import is_script_url, needs_private_flag
from isid_tui.output.export.full.xml_text import escape_text, format_attributes, write_prolog_lines
from isid_tui.text.escaping import replace_commas

_ROOT_START = '<xbel version="1.0" xmlns:bookmark="http://www.freedesktop.org/standards/desktop-bookmarks">'
_PRIVATE_INFO = '<info><metadata owner="http://freedesktop.org"><bookmark:private/></metadata></info>'


def write_lines(entries: Sequence[ExportEntry], privacy_note: str) -> Iterator[str]:
    links = (entry for entry in entries if not is_script_url(entry.url))
    yield from write_prolog_lines(privacy_note)
    yield _ROOT_START
    yield from write_tree_lines(links, _format_bookmark, _format_folder_start, "</folder>")
    yield "</xbel>"


def _format_folder_start(name: str) -> str:
    return f"<folder><title>{escape_text(name)}</title>"


def _format_bookmark(entry: ExportEntry) -> str:
    attributes = {"href": entry.url, "added": entry.time, "tags": ",".join(map(replace_commas, entry.tags))}
    start = f"  <bookmark{format_attributes({name: value for name, value in attributes.items() if value})}>"
    info = _PRIVATE_INFO if needs_private_flag(entry) else ""
    description = f"<desc>{escape_text(entry.notes)}</desc>" if entry.notes else ""
    return f"{start}<title>{escape_text(entry.title)}</title>{info}{description}</bookmark>"
