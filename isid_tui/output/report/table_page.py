"""A table or a chart as a self-contained HTML page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from isid_tui.api import AnyTable, Collection, Row
from isid_tui.api.tables.local_times import localize_times
from isid_tui.output.charts.svg_plots import build_sparkline_path, lay_out_plot
from isid_tui.output.charts.svg_timeline import SvgTimeline, lay_out_timelines
from isid_tui.output.charts.time_axis import AxisRange
from isid_tui.output.report.templating import render_template
from isid_tui.output.terminal import cells, formatting, row_text

MAX_PAGE_ROW_COUNT = 5_000
_MAX_TIMELINE_STORY_COUNT = 60
_MAX_CELL_LENGTH = 400
_MAX_UNWRAPPED_LENGTH = 20
_STORY_COLUMNS = frozenset({"name", "kind", "start", "end", "state"})
_MARKER_MEANINGS = frozendict({"✗": "dead link", "●": "beyond chance", "★": "pinned", "⌂": "housekeeping tag"})
# These repeat other columns, or are too wide for a cell.
_OMITTED_BY_DEFAULT = ("links", "words", "private", row_text.WHEN_COLUMN)


@dataclass(frozen=True)
class PageLayout:
    """`columns` are the table's visible columns, by default all. `date_range` is a timeline's zoomed range."""

    columns: Sequence[str] = ()
    date_range: AxisRange | None = None


@dataclass(frozen=True)
class _PageCell:
    text: str = ""
    url: str = ""
    sparkline: str | None = None


@dataclass(frozen=True)
class _PageColumn:
    heading: str
    css_class: str
    cells: list[_PageCell]


def render_table_page(
    collection: Collection, table: AnyTable, title: str, privacy_note: str, layout: PageLayout
) -> str:
    """Renders the chart of `table` if it has one, and otherwise its first `MAX_PAGE_ROW_COUNT` rows."""
    subtitle = f"Based on {formatting.describe_scope(collection.stats(), collection.is_personal)}"
    render = partial(render_template, title=title, subtitle=subtitle, privacy_note=privacy_note)
    if table.plot and (plot := lay_out_plot(table.plot)):
        # The table's note is omitted, since it names the terms that were not found, which may be private.
        return render("plot.html", plot=plot)
    columns = _build_columns(localize_times(table[:MAX_PAGE_ROW_COUNT], collection.timezone), layout, collection)
    timelines = _build_timelines(table, layout.date_range)
    notes = [table.note if table else "There are no rows."]
    if timelines and len(table) > _MAX_TIMELINE_STORY_COUNT:
        notes.append(f"The chart shows the first {_MAX_TIMELINE_STORY_COUNT} stories.")
    if len(table) > MAX_PAGE_ROW_COUNT:
        notes.append(f"These are the first {MAX_PAGE_ROW_COUNT:,} of {len(table):,} rows.")
    notes.append(_explain_markers(columns[0]) if columns else "")
    rows = zip(*(column.cells for column in columns), strict=True)
    return render("table.html", timelines=timelines, columns=columns, rows=rows, notes=notes)


def _explain_markers(first_column: _PageColumn) -> str:
    prefixes = {cell.text[:2] for cell in first_column.cells}
    return "; ".join(f"{marker} {meaning}" for marker, meaning in _MARKER_MEANINGS.items() if f"{marker} " in prefixes)


def _build_timelines(table: AnyTable, date_range: AxisRange | None) -> list[SvgTimeline]:
    if not table or not _STORY_COLUMNS.issubset(table.columns):
        return []
    stories = table[:_MAX_TIMELINE_STORY_COUNT].without("links")
    story_range = AxisRange.from_iso_dates(min(stories.column("start")), max(stories.column("end")))
    # `date_range` may begin or end at the date of a private post, so it only narrows the range.
    return lay_out_timelines(list(stories), story_range.intersect(date_range or story_range))


def _build_columns(table: AnyTable, layout: PageLayout, collection: Collection) -> list[_PageColumn]:
    """Returns the columns that have any content."""
    names = row_text.select_column_names(layout.columns, table, collection.is_personal)
    if not layout.columns:
        names = [name for name in names if name not in _OMITTED_BY_DEFAULT]
        if "period" in table.columns:
            names.insert(0, "period")
    if "title" in names and "url" in names:
        names.remove("url")  # The title links to it.
    rows = list(table.without("links"))
    columns = [_build_column(name, table, rows, has_markers=index == 0) for index, name in enumerate(names)]
    return [column for column in columns if any(cell.text or cell.sparkline for cell in column.cells)]


def _build_column(name: str, table: AnyTable, rows: list[Row], has_markers: bool) -> _PageColumn:
    heading = cells.format_heading(name, table.columns)
    if name == row_text.ACTIVITY_COLUMN:
        paths = map(build_sparkline_path, table.get_sparklines() or [])
        return _PageColumn(heading, "", [_PageCell(sparkline=path) for path in paths])
    column_cells = [_build_cell(name, row, table.columns, has_markers) for row in rows]
    if any(cells.is_number(row.get(name)) for row in rows):
        return _PageColumn(heading, "number", column_cells)
    is_short = all(len(cell.text) <= _MAX_UNWRAPPED_LENGTH for cell in column_cells)
    return _PageColumn(heading, "short" if is_short else "long", column_cells)


def _build_cell(name: str, row: Row, columns: list[str], has_markers: bool) -> _PageCell:
    markers = row_text.format_markers(row) if has_markers else ""
    text = row_text.format_row_cell(name, row, columns)
    if len(text) > _MAX_CELL_LENGTH:
        text = text[:_MAX_CELL_LENGTH] + "…"
    if name == "name" and row.get("kind") == "url":
        return _PageCell(markers + text, row[name])
    return _PageCell(markers + text, row.get("url", "") if name in ("title", "url") else "")
