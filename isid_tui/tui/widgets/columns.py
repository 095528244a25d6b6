"""A table's rows as text, and its columns fitted to a width."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from isid_tui.api import AnyTable, Row
from isid_tui.model.keys import RowKey, WordKey
from isid_tui.output.charts.plots import render_sparkline
from isid_tui.output.terminal import cells
from isid_tui.output.terminal.row_text import ACTIVITY_COLUMN, DATE_COLUMNS, format_markers, format_row_cell

COLUMN_GAP = 2
_MAX_CELL_LENGTH = 400
# The minimum width of a text column other than the first.
_MIN_TEXT_WIDTH = 14
# A shorter part of a reason is uninformative.
_MIN_REASON_WIDTH = 32
# In a narrower table, a link's date is truncated to the month.
_MIN_WIDTH_FOR_FULL_DATES = 70
_MONTH_WIDTH = len("2011-03")
# These have the percent sign in the heading, so that three tables of a comparison fit in 80 columns.
_PERCENT_HEADINGS = frozendict({"share_a": "A %", "share_b": "B %"})


@dataclass(frozen=True)
class TextRow:
    key: RowKey
    values: Row
    texts: list[str]


@dataclass(frozen=True)
class RowWindow:
    """The formatted rows around the visible ones. They are built off the UI thread, since some cells need analysis."""

    start: int
    rows: list[TextRow]
    widths: list[int]

    @classmethod
    def from_table(cls, table: AnyTable, names: Sequence[str], start: int, stop: int) -> RowWindow:
        table_slice = table[start:stop].without_expensive_columns(keep=names)
        rows = list(table_slice)
        columns = [_format_column(name, table_slice, rows) for name in names]
        columns[0] = [format_markers(row) + text for row, text in zip(rows, columns[0], strict=True)]
        texts = zip(table_slice.row_keys(), rows, map(list, zip(*columns, strict=True)), strict=True)
        widths = [max(map(cell_len, column), default=0) for column in columns]
        return cls(start, [TextRow(*fields) for fields in texts], widths)

    @property
    def stop(self) -> int:
        return self.start + len(self.rows)

    def get_row(self, index: int) -> TextRow | None:
        return self.rows[index - self.start] if self.start <= index < self.stop else None


def _format_column(name: str, table: AnyTable, rows: list[Row]) -> list[str]:
    if name == ACTIVITY_COLUMN:
        return list(map(render_sparkline, table.get_sparklines() or []))
    if name in _PERCENT_HEADINGS:
        return [_format_percent(row[name]) for row in rows]
    columns = table.columns
    return [format_row_cell(name, row, columns)[:_MAX_CELL_LENGTH] for row in rows]


def _format_percent(share: float) -> str:
    """Formats `share` as a percentage of at most three characters."""
    percent = round(100 * share, 1)
    return f"{percent:.1f}" if share > 0 and percent < 10 else f"{100 * share:.0f}"


@dataclass
class ColumnLayout:
    """`index` is the position of its text in `TextRow.texts`. The text is truncated to `max_length` characters."""

    name: str
    index: int
    heading: str
    width: int
    is_number: bool
    is_sorted: bool
    max_length: int | None = None

    @property
    def is_flexible(self) -> bool:
        return not self.is_number and self.name not in (ACTIVITY_COLUMN, "confidence", *DATE_COLUMNS)


def fit_columns(
    table: AnyTable, names: Sequence[str], window: RowWindow, widths: list[int], available_width: int
) -> list[ColumnLayout]:
    """Drops columns from the end until the first has its minimum width. Text columns share the remaining width."""
    columns = [
        _build_column(table, name, index, window, widths[index], available_width) for index, name in enumerate(names)
    ]
    first = columns[0]
    others = [column for column in columns[1:] if widths[column.index] or column.is_sorted or column.name == "rating"]
    min_width = _get_min_width(first, available_width, is_growth="annual_change" in names)
    while others and min_width + sum(map(_get_required_width, others)) > available_width:
        droppable = [column for column in others if not column.is_sorted] or others
        if droppable[-1].is_sorted:
            if available_width - _get_required_width(droppable[-1]) >= _MIN_TEXT_WIDTH * 3 // 4:
                break
            first.heading = f"by {droppable[-1].heading.lower()}"
        others.remove(droppable[-1])
    _distribute_width([first, *others], available_width)
    return [first, *others]


def _build_column(
    table: AnyTable, name: str, index: int, window: RowWindow, width: int, available_width: int
) -> ColumnLayout:
    heading = _PERCENT_HEADINGS.get(name) or cells.format_heading(name, table.columns)
    if name == "expected" and available_width < 64:
        heading = "Exp."
    elif name == "effective_users" and available_width < 64:
        heading = "Eff."
    elif name == "first" and "url" in table.columns:
        heading = "Saved"
    elif name == "tag" and window.rows and isinstance(window.rows[0].key, WordKey):
        heading = "Word"
    is_sorted = table.sorted_by is not None and table.sorted_by[0] == name
    if table.sorted_by and is_sorted:
        heading += "▼" if table.sorted_by[1] else "▲"
    is_number = name in table.columns and any(cells.is_number(row.values[name]) for row in window.rows)
    if name == "first" and available_width < _MIN_WIDTH_FOR_FULL_DATES and "url" in table.columns:
        return ColumnLayout(name, index, heading, _MONTH_WIDTH, is_number, is_sorted, max_length=_MONTH_WIDTH)
    return ColumnLayout(name, index, heading, max(width, cell_len(heading)), is_number, is_sorted)


def _get_min_width(first: ColumnLayout, available_width: int, is_growth: bool) -> int:
    preferred_width = min(32, available_width // 2 + 4)
    if first.name in ("tag", "word") or is_growth:
        preferred_width = available_width // 4
    elif first.name == "name":
        preferred_width = available_width // 2
    return min(first.width, max(10, preferred_width))


def _get_required_width(column: ColumnLayout) -> int:
    min_text_width = _MIN_REASON_WIDTH if column.name == "reason" else _MIN_TEXT_WIDTH
    return COLUMN_GAP + (min(column.width, min_text_width) if column.is_flexible else column.width)


def _distribute_width(columns: list[ColumnLayout], available_width: int) -> None:
    flexible = [column for column in columns if column.is_flexible] or columns[:1]
    available_width -= COLUMN_GAP * (len(columns) - 1) + sum(
        column.width for column in columns if column not in flexible
    )
    widths = cells.allocate_widths([column.width for column in flexible], available_width)
    if flexible[0].name == "title" and len(flexible) == 2:
        # The title takes priority over the end of a site name or of a tag list.
        tenths = 5 if flexible[1].name in ("match", "reason") else 7
        title = min(flexible[0].width, max(widths[0], available_width * tenths // 10))
        widths = [title, min(flexible[1].width, available_width - title)]
    for column, width in zip(flexible, widths, strict=True):
        column.width = width
    ends_in_text = len(flexible) > 1 and columns[-1] is flexible[-1] and flexible[0].name != "title"
    widest = flexible[-1] if ends_in_text else flexible[0]
    widest.width += max(0, available_width - sum(widths))
