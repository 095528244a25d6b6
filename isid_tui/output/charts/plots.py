"""Plots in text, with their axes and legends. Counts always start from zero."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

lazy from rich.cells import cell_len

from isid_tui.api.tables.columns import LazyColumn
from isid_tui.api.tables.table import AnyTable
from isid_tui.model.plot_data import Plot, Series
from isid_tui.output.terminal.cells import allocate_widths, fit_to_width
from isid_tui.text.escaping import sanitize_line
lazy from isid_tui.output.charts.canvas import AXIS, BLOCKS, DOTS_PER_CELL_X, DOTS_PER_CELL_Y, Canvas, Point, Span
lazy from isid_tui.output.charts.scales import AxisScale, format_tick

__all__ = ["AXIS", "Span", "render_bar_strip", "render_plot", "render_plot_text", "render_sparkline"]

# A column, and the text that starts there.
_Label = tuple[int, str]

_MIN_CANVAS_WIDTH = 7
# The least distance, in columns, between two numbers of one series.
_NUMBER_SPACING = 9
# With months, these label quarters, half years and years.
_LABEL_STEPS = (1, 3, 6, 12, 24)
_QUARTER_LABEL_STEPS = (1, 2, 4, 8, 12, 20)
_QUARTER_PATTERN = re.compile(r"\d{4}-Q([1-4])")


def render_sparkline(levels: Sequence[int]) -> str:
    # Bars stop below the full cell height, so that adjacent rows do not touch.
    return "".join(BLOCKS[math.ceil(level * 6 / 8)] for level in levels)


def add_sparkline_column(table: AnyTable) -> AnyTable:
    """Returns `table` with each row's sparkline as a `history` column of text."""
    if not (get_levels := table.get_sparkline_levels):
        return table
    return table.with_columns(history=LazyColumn(lambda positions: list(map(render_sparkline, get_levels(positions)))))


def render_bar_strip(plot: Plot, width: int) -> list[Span]:
    """Renders the bars of `plot` on a single line."""
    values = _list_bar_heights(plot)
    bar_width = 2 if width >= 2 * len(values) else 1
    canvas = Canvas(min(width, len(values) * bar_width), 1)
    # The highest bar stops an eighth short of the line above.
    max_y = (max(values) or 1) * 8 / 7
    columns = canvas.draw_bars(values, max_y)
    canvas.shade_gaps(_iter_gap_columns(plot, columns, canvas.width))
    [line] = canvas.render_lines()
    return line


def render_plot(plot: Plot, width: int, height: int, with_legend: bool = True) -> Iterator[list[Span]]:
    """Yields `height` lines: the legend, the plot, and the x labels. Yields nothing if the size is too small."""
    xs = [x for series in plot.series for x in series.x]
    if xs and plot.labels:
        xs = [0, len(plot.labels) - 1]
    ys = [y for series in plot.series for y in series.y]
    x_scale = AxisScale.from_values(xs, plot.log_x, from_zero=False)
    y_scale = AxisScale.from_values(ys, plot.log_y, from_zero=True)
    row_count = height - 2 if with_legend else height - 1
    y_labels = {row: label + plot.y_unit for row, label in _make_y_labels(y_scale, row_count).items()}
    margin = max(3, *map(len, y_labels.values()))
    canvas = Canvas(width - margin - 1, row_count)
    if row_count < 1 or canvas.width < _MIN_CANVAS_WIDTH or not xs:
        return

    if plot.style == "bars":
        columns = canvas.draw_bars(_list_bar_heights(plot), y_scale.high)
    else:
        _draw_curves(plot, canvas, x_scale, y_scale)
        columns = [_get_column(index, x_scale, canvas) for index in range(len(plot.labels))]
    canvas.shade_gaps(_iter_gap_columns(plot, columns, canvas.width))
    x_labels = (
        _make_category_labels(plot.labels, columns, canvas.width)
        if plot.labels
        else _make_numeric_labels(x_scale, canvas)
    )

    if with_legend:
        yield _render_legend(plot, width)
    for row, spans in enumerate(canvas.render_lines()):
        axis = f"{y_labels[row]:>{margin}}┤" if row in y_labels else " " * margin + "│"
        yield [(axis, AXIS), *spans]
    yield [(" " * (margin + 1) + _format_label_line(x_labels, canvas.width), AXIS)]


def render_plot_text(plot: Plot, width: int, height: int) -> list[str]:
    return ["".join(text for text, _ in line).rstrip() for line in render_plot(plot, width, height)]


def _list_bar_heights(plot: Plot) -> list[float]:
    """A gap has no bar, and is shaded afterwards."""
    return [y or 0 for _, y in plot.list_points(plot.series[0])]


def _get_column(x: float, x_scale: AxisScale, canvas: Canvas) -> int:
    return x_scale.get_position(x, canvas.width * DOTS_PER_CELL_X) // DOTS_PER_CELL_X


def _draw_curves(plot: Plot, canvas: Canvas, x_scale: AxisScale, y_scale: AxisScale) -> None:
    def to_point(x: float, y: float) -> Point:
        return x_scale.get_position(x, canvas.width * DOTS_PER_CELL_X), y_scale.get_position(
            y, canvas.height * DOTS_PER_CELL_Y
        )

    def iter_segments(series: Series) -> Iterator[list[Point]]:
        """The points between one gap and the next, without repeats."""
        for run in plot.iter_runs(series):
            yield [point for point, _ in groupby(to_point(x, y) for x, y in run)]

    if plot.marked is not None:
        canvas.draw_marker(_get_column(plot.marked, x_scale, canvas))
    # The first series is drawn last, and so lies on top.
    points_by_series: dict[int, list[Point]] = {}
    for series_index in reversed(range(len(plot.series))):
        points_by_series[series_index] = []
        for points in iter_segments(plot.series[series_index]):
            for point in points:
                canvas.draw_dot(point, series_index)
            if plot.style == "lines":
                canvas.draw_polyline(points, series_index)
            points_by_series[series_index] += points
    if len(points_by_series) > 1:
        _number_series(canvas, points_by_series, repeats_numbers=bool(plot.labels))


def _number_series(canvas: Canvas, points_by_series: dict[int, list[Point]], repeats_numbers: bool) -> None:
    """Numbers each series at its peak, so that no plot depends on colour, and optionally at intervals along it."""
    series_by_cell: dict[Point, int] = {}

    def draw_number(point: Point, series_index: int) -> bool:
        cell = point[0] // DOTS_PER_CELL_X, point[1] // DOTS_PER_CELL_Y
        # Adjacent digits would read as one number.
        if any((cell[0] + offset, cell[1]) in series_by_cell for offset in (-1, 0, 1)):
            return False
        series_by_cell[cell] = series_index
        canvas.set_character(point, str(series_index + 1), series_index)
        return True

    for series_index, points in sorted(points_by_series.items()):
        # Ties go to the point nearest `preferred_x`, which separates the numbers of flat curves.
        preferred_x = canvas.width * (series_index + 1) / 3
        for point in sorted(points, key=lambda point: (-point[1], abs(point[0] - preferred_x))):
            if draw_number(point, series_index):
                break
    for series_index, points in sorted(points_by_series.items()) if repeats_numbers else []:
        for point in reversed(points):
            columns = (column for (column, _), index in series_by_cell.items() if index == series_index)
            if all(abs(point[0] // DOTS_PER_CELL_X - column) >= _NUMBER_SPACING for column in columns):
                draw_number(point, series_index)


def _iter_gap_columns(plot: Plot, columns: list[int], width: int) -> Iterator[int]:
    """Yields the columns that `plot.gaps` covers. `columns` has the start column of each x index."""
    ends = [*columns[1:], width]
    for index in plot.gaps:
        yield from range(columns[index], max(ends[index], columns[index] + 1))


def _make_y_labels(y_scale: AxisScale, row_count: int) -> dict[int, str]:
    """Maps row indices, from the top, to labels. If two ticks share a row, the higher value is used."""
    has_round_half = y_scale.high % 2 == 0 or y_scale.high < 1
    if y_scale.is_logarithmic:
        ticks = y_scale.get_ticks(2)
    elif row_count > 4 and has_round_half:
        ticks = [0, y_scale.high / 2, y_scale.high]
    else:
        ticks = [0, y_scale.high]
    return {
        row_count - 1 - y_scale.get_position(tick, row_count * DOTS_PER_CELL_Y) // DOTS_PER_CELL_Y: format_tick(tick)
        for tick in ticks
    }


def _make_category_labels(names: list[str], columns: list[int], width: int) -> list[_Label]:
    """Returns evenly spaced labels, as many as fit in `width`."""
    max_label_width = max(7, width // len(columns) - 2, min(10, len(names[0])))
    texts = [fit_to_width(sanitize_line(name), max_label_width).rstrip() for name in names]
    total_width = len(texts) * (cell_len(texts[0]) + 2)
    quarter = _QUARTER_PATTERN.fullmatch(names[0])
    steps = _QUARTER_LABEL_STEPS if quarter else _LABEL_STEPS
    step = min((step for step in steps if step * width >= total_width), default=len(texts) // 3 + 1)
    # The labelled quarters include the first of a year.
    start = (1 - int(quarter[1])) % min(step, 4) if quarter else 0
    return list(zip(columns, texts, strict=True))[start::step]


def _make_numeric_labels(x_scale: AxisScale, canvas: Canvas) -> list[_Label]:
    max_count = min(canvas.width // 10, math.ceil(x_scale.high - x_scale.low))
    return [(_get_column(tick, x_scale, canvas), format_tick(tick)) for tick in x_scale.get_ticks(max_count)]


def _format_label_line(labels: Sequence[_Label], width: int) -> str:
    """Places each label at its column, skipping overlapping ones. The last may shift left by up to 3 columns."""
    line = ""
    for column, text in labels:
        overflow = max(0, column + cell_len(text) - width)
        column -= overflow
        first_free = cell_len(line) + 2 if line else 0
        if column >= first_free and overflow <= 3:
            line += " " * (column - cell_len(line)) + text
    return line


def _render_legend(plot: Plot, width: int) -> list[Span]:
    names = [sanitize_line(series.name) for series in plot.series] if len(plot.series) > 1 else []
    axes = " by ".join(name for name in (plot.y_name, plot.x_name) if name)
    if plot.log_y:
        axes += " (log)"
    # Each name also takes four cells for its number and spaces.
    *name_widths, axes_width = allocate_widths([*map(cell_len, names), len(axes)], width - 4 * len(names))
    spans = []
    for series_index, name in enumerate(names):
        spans.append((f"{series_index + 1} {fit_to_width(name, name_widths[series_index])}  ", series_index))
    return [*spans, (fit_to_width(axes, axes_width), AXIS)]
