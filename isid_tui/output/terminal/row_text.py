"""Selects a table's visible columns and formats its rows, for both the explorer and HTML pages."""

import re
from collections.abc import Sequence

from isid_tui.api import AnyTable, Row
from isid_tui.model.rows import APPROXIMATE_MARK
from isid_tui.output.terminal import cells
from isid_tui.output.terminal.formatting import format_short_story_dates
from isid_tui.text.escaping import pluralize, sanitize_line
lazy from isid_tui.api.curation.curator import select_accepted_tags

ACTIVITY_COLUMN = "activity"
# A story's first and last day, in one column.
WHEN_COLUMN = "when"
DATE_COLUMNS = ("first", "last", "time", "loaded", WHEN_COLUMN)
TREE_INDENT = "  "
# The marker of an outline row, by its `expanded` value.
_TREE_MARKERS = frozendict({None: "  ", False: "▸ ", True: "▾ "})
_GROUP_NOUNS = frozendict({"more_tags": "tag", "more_topics": "topic"})
_HIDDEN_COLUMNS = {"period", "incomplete", "pinned", "housekeeping", "dead"}
_SCHEME = re.compile(r"^https?://(www\.)?")


def select_column_names(requested: Sequence[str], table: AnyTable, is_personal: bool) -> list[str]:
    """The `requested` columns that `table` has, or all its columns if none is requested.

    With `is_personal`, columns that are uninformative for a single user are omitted.
    """
    present = table.columns
    if table.get_sparkline_levels:
        present.append(ACTIVITY_COLUMN)
    if "start" in present:
        present.append(WHEN_COLUMN)
    hidden = set(_HIDDEN_COLUMNS)
    if is_personal and ("posts" in present or "url" in present):
        hidden |= {"user", "users", "urls"}
    if "match" in present:
        hidden |= {"tags", "site"}  # Only one text column fits beside a title.
    return [name for name in requested or present if name in present and name not in hidden]


def format_row_cell(name: str, row: Row, columns: list[str]) -> str:
    if name in ("title", "url") and "url" in row:
        short_url = _SCHEME.sub("", row["url"])
        if name == "title":
            return sanitize_line(row["title"] or short_url)
        return sanitize_line(short_url) if row["title"] else ""
    if name == "tags" and "node" in row:
        return _format_node(row, columns)
    if name == "suggested":
        return sanitize_line(", ".join(select_accepted_tags(row)))
    if name == "confidence" and isinstance(row[name], list):
        return cells.format_cell(name, row[name][:1], columns)
    if name == WHEN_COLUMN:
        return format_short_story_dates(row)
    if name == "time":
        return (row[name] or "")[:10]
    if name == "lift" and len(row["tags"]) == 1:
        return ""  # Lift measures co-occurrence, so it needs at least two tags.
    return cells.format_cell(name, row[name], columns)


def is_group_row(row: Row) -> bool:
    """Whether `row` is an outline row that stands for further tags or topics."""
    return row.get("node") in _GROUP_NOUNS


def _format_node(row: Row, columns: list[str]) -> str:
    if is_group_row(row):
        return pluralize(row["folded"], f"{'more' if row['tags'] else 'other'} {_GROUP_NOUNS[row['node']]}")
    name = cells.format_cell("tags", row["tags"], columns)
    return f"{name} ({row['folded']:,} folded)" if row["folded"] else name


def format_markers(row: Row) -> str:
    markers = TREE_INDENT * row["depth"] + _TREE_MARKERS[row["expanded"]] if "expanded" in row else ""
    if row.get("approximate"):
        markers += f"{APPROXIMATE_MARK} "
    if row.get("dead"):
        markers += "✗ "
    if row.get("real"):
        markers += "● "
    if row.get("housekeeping"):
        markers += "⌂ "
    if row.get("private"):
        markers += "(private) "
    if row.get("override"):
        markers += "★ "
    if (pin := row.get("pinned")) is not None:
        markers += f"★ {sanitize_line(pin)}: " if pin else "★ "
    return markers
