"""Writes a table for sharing. By default, private bookmarks are excluded and existing files are not overwritten."""

import os
from collections.abc import Callable
from pathlib import Path

from isid_tui.api import AnyTable, Collection
from isid_tui.model.errors import IsidError
from isid_tui.output.export.table_formats import BOOKMARK_FORMATS, DATA_FORMATS, TITLED_FORMATS
from isid_tui.output.sharing import apply_privacy_filter, write_lines
from isid_tui.text.escaping import pluralize, sanitize_http_url
lazy from isid_tui.output.report.table_page import MAX_PAGE_ROW_COUNT, PageLayout, render_table_page


def export(
    collection: Collection,
    query: Callable[[Collection], AnyTable],
    path: str | os.PathLike[str],
    title: str | Callable[[Collection], str] = "Bookmarks",
    private: bool = False,
    overwrite: bool = False,
    layout: PageLayout | None = None,
) -> str:
    """Writes the rows of `query(collection)` in the format that the extension of `path` selects. Returns a report.

    Private bookmarks are excluded unless `private`. `query` is a function so that every value can be recomputed without
    them, and so is a `title` that names something in the collection. An existing file is an error unless `overwrite`.

    .html gives bookmarks for a list of links, and otherwise a web page, as .page.html always does. `layout` selects
    the columns of a page.
    """
    path = Path(path).expanduser()
    extension = path.suffix.lower().lstrip(".")
    if extension not in DATA_FORMATS | TITLED_FORMATS:
        raise IsidError(f"{path}: the name must end in .csv, .json, .jsonl, .md or .html, which selects the format.")
    collection, note = apply_privacy_filter(collection, private)
    table = query(collection)
    if not table and note and not private:
        raise IsidError(f"There is nothing to write. {note} To include them, use --private, or the explorer's palette.")
    is_page = extension in BOOKMARK_FORMATS and (path.stem.lower().endswith(".page") or not _is_link_list(table))
    table = _add_link_columns(collection, table, "" if is_page else extension, bool(note))
    summary = pluralize(len(table), "row")
    if extension in DATA_FORMATS:
        lines = DATA_FORMATS[extension](table)
    else:
        heading = title if isinstance(title, str) else title(collection)
        if is_page:
            lines = iter([render_table_page(collection, table, heading, note, layout or PageLayout())])
            summary = _describe_page(table)
        else:
            lines = TITLED_FORMATS[extension](table, heading, note)
    write_lines(path, lines, overwrite, owner_only=private and bool(note))
    return f"Wrote {summary} to {path}. {note}".strip()


def _is_link_list(table: AnyTable) -> bool:
    """Whether `table` can be written as bookmarks. Items that have ids and no URLs cannot."""
    return "url" in table.columns and (not table or any(map(sanitize_http_url, table.column("url"))))


def _add_link_columns(collection: Collection, table: AnyTable, extension: str, has_private: bool) -> AnyTable:
    """Adds the columns that a list of links has in the format of `extension`."""
    if "url" not in table.columns:
        return table
    # Importers treat a link as public unless it is flagged.
    if extension in BOOKMARK_FORMATS:
        return collection.add_bookmark_columns(table, "private", "tags", "time", "notes")
    columns = ["notes"] if extension in TITLED_FORMATS else []
    if has_private and collection.settings.private:
        columns.append("private")
    return collection.add_bookmark_columns(table, *columns) if columns else table


def _describe_page(table: AnyTable) -> str:
    if table.plot:
        return "a chart"
    if len(table) > MAX_PAGE_ROW_COUNT:
        return f"the first {MAX_PAGE_ROW_COUNT:,} of {len(table):,} rows, the most that a page holds,"
    return f"a page of {pluralize(len(table), 'row')}"
