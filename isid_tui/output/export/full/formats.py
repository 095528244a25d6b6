"""The formats in which the whole collection can be written."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from isid_tui.model.entries import ExportEntry
from isid_tui.output.export.full import netscape, pinboard, tables, xbel


@dataclass(frozen=True)
class ExportFormat:
    name: str
    description: str
    # Lowercase, without the dot. If formats share an extension, the first in EXPORT_FORMATS is the default.
    extensions: tuple[str, ...]
    # Takes the entries, and a sentence about private ones that it includes as a comment if the format has comments.
    write_lines: Callable[[Sequence[ExportEntry], str], Iterator[str]]


EXPORT_FORMATS = frozendict(
    {
        export_format.name: export_format
        for export_format in [
            ExportFormat("html", "browser HTML", ("html", "htm"), netscape.write_browser_lines),
            ExportFormat("linkding", "linkding HTML", ("html", "htm"), netscape.write_linkding_lines),
            ExportFormat("pinboard", "Pinboard JSON", ("json",), pinboard.write_json_lines),
            ExportFormat("xml", "Pinboard XML", ("xml",), pinboard.write_xml_lines),
            ExportFormat("xbel", "XBEL", ("xbel",), xbel.write_lines),
            ExportFormat("csv", "CSV", ("csv",), tables.write_csv_lines),
            ExportFormat("markdown", "Markdown", ("md", "markdown"), tables.write_markdown_lines),
        ]
    }
)
