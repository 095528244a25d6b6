"""The links in the body of a Markdown document. Headings, and the items that a list is nested in, serve as folders."""

from collections.abc import Iterator

from isid_tui.model import limits
from isid_tui.readers.cells.url_detection import contains_url
from isid_tui.readers.context import ReadContext
from isid_tui.readers.decoding import make_nesting_error
from isid_tui.readers.formats import folders, outlines
from isid_tui.readers.formats.hashtags import split_tag_cell
from isid_tui.readers.formats.markdown_blocks import MarkdownScanner
from isid_tui.readers.formats.markdown_inline import InlineToken, MarkdownEntry, join_text, parse_entries
from isid_tui.readers.layouts import GENERIC_LAYOUT
from isid_tui.readers.raw_rows import NumberedRecord, Record
from isid_tui.readers.schema.own_tables import is_isid_export_header, parse_folder_cell
from isid_tui.runtime.progress import checkpoint
from isid_tui.text.escaping import SMALL_COMMA

# A longer item is a sentence, not the name of the list under it.
_MAX_FOLDER_WORDS = 5
_TABLE_ROLES = ("user", "tags", "tag", "time", "private", "shared", "deleted")
_HEADING_LEVELS = {f"H{level}": level for level in range(1, 7)}


def _join_cells(cells: list[list[InlineToken]]) -> list[InlineToken]:
    return [token for cell in cells for token in [*cell, ("Text", " | ")]]


class MarkdownParser:
    """Tracks the open headings and list items of one document."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._headings: dict[int, str] = {}
        self._open_items: list[str] = []
        self._table_header: list[str] = []
        self._is_isid_table = False
        self._role_by_column: dict[str, str] = {}
        # The names of the level 1 headings so far.
        self.top_headings: list[str] = []

    def iter_records(self, text: str, first_line: int) -> Iterator[NumberedRecord]:
        cells: list[list[InlineToken]] = []
        for kind, line, tokens in MarkdownScanner(self._context, text).iter_blocks(first_line):
            if kind == "/TableCell":
                cells.append(tokens)
            elif tokens:
                yield from self._parse_block(tokens, line, _HEADING_LEVELS.get(kind, 0))
            match kind:
                case "Item":
                    self._open_items.append("")
                    if len(self._open_items) > limits.MAX_NESTING_DEPTH:
                        raise make_nesting_error(self._context, line)
                case "/Item":
                    self._open_items.pop()
                case "/TableHead":
                    self._set_table_header(list(map(join_text, cells)))
                    yield from self._parse_block(_join_cells(cells), line, heading_level=0)
                    cells = []
                case "/TableRow":
                    yield from self._parse_table_row(cells, line)
                    cells = []

    def _set_table_header(self, names: list[str]) -> None:
        self._table_header = names
        self._is_isid_table = is_isid_export_header(names)
        roles = GENERIC_LAYOUT.assign_roles(names, {})
        self._role_by_column = {roles[role][0]: role for role in _TABLE_ROLES if role in roles}

    def _parse_table_row(self, cells: list[list[InlineToken]], line: int) -> Iterator[NumberedRecord]:
        """Columns of known names mean what they do in any table. The links and their titles are in the others."""
        if self._is_isid_table:
            yield line, self._parse_exported_row(cells)
            return
        fields = {}
        other_cells = []
        for name, cell in zip(self._table_header, cells, strict=False):
            if name in self._role_by_column:
                fields[self._role_by_column[name]] = join_text(cell)
            else:
                other_cells.append(cell)
        for line_number, record in self._parse_block(_join_cells(other_cells), line, heading_level=0):
            tags = record["tags"] + split_tag_cell(fields.get("tags") or fields.get("tag", ""))
            yield line_number, record | fields | {"tags": tags}

    def _parse_exported_row(self, cells: list[list[InlineToken]]) -> Record:
        """A row of isid's own export, where each cell is just its text."""
        record = dict(zip(self._table_header, map(join_text, cells), strict=True))
        tags = [tag.replace(SMALL_COMMA, ",") for tag in record["tags"].split(",")]
        return record | {"tags": tags, "folder": parse_folder_cell(record.get("folder", ""))}

    def _parse_block(self, tokens: list[InlineToken], line: int, heading_level: int) -> Iterator[NumberedRecord]:
        checkpoint()
        entries = parse_entries(tokens, line)
        first_entry = entries[0]
        if heading_level:
            self._headings = {level: name for level, name in self._headings.items() if level < heading_level}
        path = folders.path_to_tags([*self._headings.values(), *self._open_items[:-1]])
        for entry in entries:
            yield from self._iter_entry_records(entry, path)

        if heading_level:
            self._open_heading(first_entry, heading_level)
        elif self._open_items and not first_entry.links and len(first_entry.text.split()) <= _MAX_FOLDER_WORDS:
            self._open_items[-1] = self._open_items[-1] or outlines.remove_emoji(first_entry.raw_text)

    def _open_heading(self, entry: MarkdownEntry, level: int) -> None:
        if any(contains_url(link.url) and not link.has_badge for link in entry.links):
            return
        name = outlines.remove_emoji(entry.raw_text)
        self._headings[level] = name or outlines.remove_emoji(" ".join(link.title for link in entry.links))
        if level == 1:
            self.top_headings.append(self._headings[level])

    def _iter_entry_records(self, entry: MarkdownEntry, path: list[str]) -> Iterator[NumberedRecord]:
        notes = entry.text
        tags = outlines.truncate_tags(entry.tags)
        for link in entry.links:
            if link.has_badge and not link.title.strip():
                self._context.report.skip("a badge", [entry.line])
                continue
            if not contains_url(link.url) and not link.url.startswith("www."):
                self._context.report.skip("a link within the document or its directory", [entry.line])
                continue
            title = link.title.strip()
            if title in (link.url, "Untitled"):
                title = ""
            if not title and len(entry.links) == 1:
                title = notes
                notes = ""
            yield entry.line, {"url": link.url, "title": title, "notes": notes, "tags": tags, "folder": path}
            notes = ""  # A line's text is the note of its first link only.
