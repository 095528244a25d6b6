"""The geometry of a `Plot` and of sparklines in SVG. The template charts.html draws it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from isid_tui.model.plot_data import Plot, Series
from isid_tui.output.charts import svg_axes
from isid_tui.output.charts.scales import AxisScale, format_tick
from isid_tui.output.charts.svg_axes import ChartWidth, SvgLabel

type _Point = tuple[float, float]

_PLOT_HEIGHT = 220
_MAX_Y_TICK_COUNT = 5
_MARKERS_PER_LINE = 6
_BAR_WIDTH_FRACTION = 0.8
_MAX_SPARKLINE_LEVEL = 8


@dataclass(frozen=True)
class SvgSeries:
    """`path` is SVG path data for its line or bars. It and `markers` have x in percent and y in pixels."""

    name: str
    path: str
    markers: list[_Point]


@dataclass(frozen=True)
class SvgPlot:
    """`y_ticks` are (y, text) pairs, `gaps` are (x, width) pairs, and `marked_x` is the x of `Plot.marked`."""

    title: str
    description: str
    x_name: str
    y_name: str
    style: str
    series: list[SvgSeries]
    x_ticks: dict[ChartWidth, list[SvgLabel]]
    y_ticks: list[tuple[float, str]]
    gaps: list[tuple[float, float]]
    gap_label: str
    marked_x: float | None
    height: int = _PLOT_HEIGHT


@dataclass(frozen=True)
class SvgCategoryBars:
    """Horizontal bars, which leave room for long names. Each is (name, formatted value, length in percent)."""

    title: str
    bars: list[tuple[str, str, float]]


@dataclass(frozen=True)
class _Projection:
    x_scale: AxisScale
    y_scale: AxisScale

    @classmethod
    def from_plot(cls, plot: Plot) -> _Projection:
        xs = [x for series in plot.series for x in series.x]
        ys = [y for series in plot.series for y in series.y]
        if plot.labels:
            xs = [-0.5, len(plot.labels) - 0.5]
        elif plot.style == "bars":
            xs = [min(xs) - 0.5, max(xs) + 0.5]
        return cls(
            AxisScale.from_values(xs, plot.log_x, from_zero=False),
            AxisScale.from_values(ys, plot.log_y, from_zero=True),
        )

    def project_x(self, x: float) -> float:
        return round(100 * self.x_scale.get_fraction(x), 2)

    def project_y(self, y: float) -> float:
        return round(_PLOT_HEIGHT * (1 - self.y_scale.get_fraction(y)), 1)

    def project_points(self, points: Iterable[_Point]) -> list[_Point]:
        """Omits a point that coincides with its predecessor, which bounds the size of a long series."""
        return [point for point, _ in groupby((self.project_x(x), self.project_y(y)) for x, y in points)]


def lay_out_plot(plot: Plot, gap_label: str = "no data") -> SvgPlot | SvgCategoryBars | None:
    """Returns None if `plot` has no points. `gap_label` explains its gaps in the legend."""
    plot = replace(plot, series=[_drop_gap_points(plot, series) for series in plot.series])
    if not any(len(series.x) for series in plot.series):
        return None
    projection = _Projection.from_plot(plot)
    title = " by ".join(filter(None, [plot.y_name, plot.x_name])) or "Chart"
    if plot.style == "bars" and len(plot.series) == 1 and plot.labels and not svg_axes.find_date_range(plot.labels):
        return SvgCategoryBars(title, list(_iter_category_bars(plot, projection.y_scale)))
    lay_out_series = {"lines": _lay_out_line, "dots": _lay_out_dots, "bars": _lay_out_bars}[plot.style]
    y_values = projection.y_scale.get_ticks(_MAX_Y_TICK_COUNT)
    return SvgPlot(
        title,
        " ".join(_describe_series(plot, series) for series in plot.series if len(series.x)),
        _format_axis_name(plot.x_name, plot.log_x),
        _format_axis_name(plot.y_name, plot.log_y),
        plot.style,
        [lay_out_series(plot, index, projection) for index in range(len(plot.series))],
        {width: _build_x_ticks(plot, projection.x_scale, width) for width in ChartWidth},
        [
            (projection.project_y(value), format_tick(value) + plot.y_unit)
            for value in _drop_fractional_counts(plot, y_values)
        ],
        list(_iter_gap_ranges(plot, projection)),
        gap_label,
        None if plot.marked is None else projection.project_x(plot.marked),
    )


def build_sparkline_path(levels: Sequence[int]) -> str:
    """Returns path data with a vertical stroke for each nonzero level, in a box of `len(levels)` by 8."""
    return "".join(f"M{index + 0.5} {_MAX_SPARKLINE_LEVEL}v-{level}" for index, level in enumerate(levels) if level)


def _drop_gap_points(plot: Plot, series: Series) -> Series:
    """A value in a gap must affect neither the scale nor the description."""
    points = [point for run in plot.iter_runs(series) for point in run]
    return Series(series.name, [x for x, _ in points], [y for _, y in points])


def _lay_out_line(plot: Plot, index: int, projection: _Projection) -> SvgSeries:
    """Markers distinguish several lines without colour, and show a point that has a gap on both sides."""
    series = plot.series[index]
    runs = [projection.project_points(run) for run in plot.iter_runs(series)]
    markers = [run[0] for run in runs if len(run) == 1]
    if len(plot.series) > 1:
        points = [point for run in runs for point in run]
        step = max(1, len(points) // _MARKERS_PER_LINE)
        # Each series has another offset, so that the markers of coinciding lines remain visible.
        markers += points[step * index // len(plot.series) :: step]
    path = "".join("M" + "L".join(f"{x:g} {y:g}" for x, y in run) for run in runs)
    return SvgSeries(series.name, path, markers)


def _lay_out_dots(plot: Plot, index: int, projection: _Projection) -> SvgSeries:
    series = plot.series[index]
    points = projection.project_points(zip(series.x, series.y, strict=True))
    # One dot for each cell of a grid that is finer than a dot.
    points_by_cell = {(round(2 * x), round(y / 3)): (x, y) for x, y in points}
    return SvgSeries(series.name, "", list(points_by_cell.values()))


def _lay_out_bars(plot: Plot, index: int, projection: _Projection) -> SvgSeries:
    """The bars of several series stand side by side, in the order of the legend."""
    series = plot.series[index]
    width = _BAR_WIDTH_FRACTION / len(plot.series)
    offset = index * width - _BAR_WIDTH_FRACTION / 2
    path = "".join(
        f"M{projection.project_x(x + offset):g} {_PLOT_HEIGHT}V{min(projection.project_y(y), _PLOT_HEIGHT - 1):g}"
        f"H{projection.project_x(x + offset + width):g}V{_PLOT_HEIGHT}z"
        for x, y in zip(series.x, series.y, strict=True)
        if y > 0
    )
    return SvgSeries(series.name, path, [])


def _iter_category_bars(plot: Plot, scale: AxisScale) -> Iterator[tuple[str, str, float]]:
    [series] = plot.series
    values = dict(zip(series.x, series.y, strict=True))
    for index, label in enumerate(plot.labels):
        name = svg_axes.truncate_label(label, ChartWidth.NARROW.value - 6)
        if index in values:
            yield name, format_tick(values[index]), round(100 * scale.get_fraction(values[index]), 2)
        else:
            yield name, "no data", 0


def _build_x_ticks(plot: Plot, scale: AxisScale, width: ChartWidth) -> list[SvgLabel]:
    return svg_axes.build_label_ticks(plot.labels, width) if plot.labels else svg_axes.build_numeric_ticks(scale, width)


def _drop_fractional_counts(plot: Plot, ticks: list[float]) -> list[float]:
    if all(isinstance(y, int) for series in plot.series for y in series.y):
        return [tick for tick in ticks if float(tick).is_integer()]
    return ticks


def _iter_gap_ranges(plot: Plot, projection: _Projection) -> Iterator[tuple[float, float]]:
    for _, run in groupby(enumerate(sorted(plot.gaps)), key=lambda pair: pair[1] - pair[0]):
        indices = [index for _, index in run]
        start = projection.project_x(indices[0] - 0.5)
        yield start, round(projection.project_x(indices[-1] + 0.5) - start, 2)


def _format_axis_name(name: str, is_logarithmic: bool) -> str:
    return f"{name} (log scale)".strip() if is_logarithmic else name


def _describe_series(plot: Plot, series: Series) -> str:
    """Summarizes `series` for a screen reader."""

    def describe_point(index: int) -> str:
        x = series.x[index]
        return f"{format_tick(series.y[index])} at {plot.labels[int(x)] if plot.labels else format_tick(x)}"

    peak_index = max(range(len(series.y)), key=series.y.__getitem__)
    return f"{series.name}: from {describe_point(0)} to {describe_point(-1)}, highest {describe_point(peak_index)}."
