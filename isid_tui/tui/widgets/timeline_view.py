"""A table of stories, drawn as bars on one time axis. Its rows are the stories that fit, in chronological order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

from rich.segment import Segment
from textual import events
from textual.strip import Strip

from isid_tui.api import AnyTable, Collection
from isid_tui.model.keys import RowKey
from isid_tui.output.charts.story_bars import StoryBar, lay_out_bars
from isid_tui.output.charts.time_axis import AxisRange
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.columns import RowWindow
from isid_tui.tui.widgets.query_view import ViewRequest
from isid_tui.tui.widgets.table_rows import TableRows, TableState
from isid_tui.tui.widgets.table_view import TableView

# The number of stories considered per lane. Lower-ranked ones would rarely fit.
_CANDIDATES_PER_LANE = 16
_ZOOM_FACTOR = 2.5
_GRID = "┊"
# On a narrower chart, lines between the bars would only clutter it.
_MIN_WIDTH_FOR_GRID = 100


@dataclass(frozen=True)
class _Viewport(TableState):
    """If `date_range` is None, the collection's full date range is shown."""

    date_range: AxisRange | None = None
    width: int = 0
    lane_count: int = 0

    def apply_to(self, table: AnyTable) -> AnyTable:
        table = table.filter(self.filter)
        if self.date_range is None:
            return table
        first = self.date_range.first.isoformat()
        last = self.date_range.last.isoformat()
        dates = enumerate(zip(table.column("start"), table.column("end"), strict=True))
        return table.at([index for index, (start, end) in dates if start <= last and end >= first])


@dataclass(frozen=True)
class _TimelineRows(TableRows):
    """Each bar in `lanes` holds the index of its row in `table`."""

    full_range: AxisRange | None = None
    lanes: tuple[list[StoryBar], ...] = ()


def _build_timeline_rows(
    request: ViewRequest[AnyTable], collection: Collection, selected: RowKey | None
) -> _TimelineRows:
    viewport = request.view_state
    assert isinstance(viewport, _Viewport)
    unfiltered = request.query.run(collection)
    in_range = viewport.apply_to(unfiltered)
    stats = collection.stats()
    if not in_range or stats["first"] is None or stats["last"] is None:
        full_range = (
            AxisRange.from_iso_dates(stats["first"], stats["last"]) if stats["first"] and stats["last"] else None
        )
        return _TimelineRows(request, unfiltered, in_range[:0], ["name"], 0, 0, RowWindow(0, [], []), [], full_range)
    full_range = AxisRange.from_iso_dates(stats["first"], stats["last"])

    # The selected story is laid out first, so that it always fits.
    first = (in_range.find(selected) if selected else None) or 0
    others = [
        index for index in range(min(len(in_range), _CANDIDATES_PER_LANE * viewport.lane_count)) if index != first
    ]
    candidates = in_range.at([first, *others])
    stories = list(candidates)
    lanes = lay_out_bars(stories, viewport.date_range or full_range, viewport.width, viewport.lane_count)
    chronological = sorted(
        (bar.story_index for lane in lanes for bar in lane), key=lambda index: stories[index]["start"]
    )
    row_by_index = {index: row for row, index in enumerate(chronological)}
    lanes = [[replace(bar, story_index=row_by_index[bar.story_index]) for bar in lane] for lane in lanes]
    omitted_count = len(in_range) - len(chronological)
    table = candidates.at(chronological).with_note(f"{omitted_count:,} more, if you zoom in" if omitted_count else "")
    window = RowWindow.from_table(table, ["name"], 0, len(table))
    return _TimelineRows(
        request, unfiltered, table, ["name"], row_by_index[0], 0, window, window.widths, full_range, tuple(lanes)
    )


class TimelineView(TableView):
    table_state: _Viewport

    def __init__(self, session: Session, query: Query[AnyTable]) -> None:
        super().__init__(session, "Timeline", query, ("name",), "No story falls in these dates.")
        self.table_state = _Viewport()

    @property
    def date_range(self) -> AxisRange | None:
        return self.table_state.date_range or self._full_range

    def zoom(self, is_zoom_in: bool) -> None:
        """Zooms around the selected story."""
        if self.date_range:
            story = AxisRange.from_iso_dates(self.row["start"], self.row["end"]) if self.row else self.date_range
            center_range = self.date_range.intersect(story)
            self._set_date_range(
                center_range,
                self.date_range.day_count / _ZOOM_FACTOR if is_zoom_in else self.date_range.day_count * _ZOOM_FACTOR,
            )

    def pan(self, step: int) -> None:
        if self.date_range:
            shift = timedelta(step * self.date_range.day_count // 2)
            self._set_date_range(
                AxisRange(self.date_range.first + shift, self.date_range.last + shift), self.date_range.day_count
            )

    def update(self) -> None:
        if self.table_state.width:
            super().update()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("sort", "reverse")

    def on_resize(self) -> None:
        self.table_state = replace(
            self.table_state, width=max(10, self.size.width - 2), lane_count=max(1, self.size.height - 1)
        )
        self.update()

    @property
    def _full_range(self) -> AxisRange | None:
        return self.rows.full_range if isinstance(self.rows, _TimelineRows) else None

    def _set_date_range(self, center_range: AxisRange, days: float) -> None:
        if self._full_range:
            date_range = self._full_range.get_window(center_range.midpoint, days)
            self.table_state = replace(
                self.table_state, date_range=None if date_range == self._full_range else date_range
            )
            self.update()

    def _create_work(self, request: ViewRequest[AnyTable]) -> Callable[[], TableRows]:
        collection = self.collection
        is_filtering = self.rows is not None and self.table_state.filter not in ("", _get_viewport(self.rows).filter)
        selected = self.current.key if self.current and not is_filtering else None
        return lambda: _build_timeline_rows(request, collection, selected)

    def _get_clicked_index(self, event: events.Click) -> int | None:
        offset = event.get_content_offset(self)
        lane = self._get_lane(offset.y) if offset else []
        return next((bar.story_index for bar in lane if offset and bar.column <= offset.x - 1 < bar.stop), None)

    def _scroll_to_row(self, top: int) -> None:
        """Does nothing, since the chart does not scroll."""

    def _update_scrollbar(self, top: int) -> None:
        """Does nothing, since the chart does not scroll."""

    def _refresh_row(self, index: int) -> None:
        for y in range(self.size.height):
            if any(bar.story_index == index for bar in self._get_lane(y)):
                self.refresh_line(y)

    def _get_lane(self, y: int) -> list[StoryBar]:
        lanes = self.rows.lanes if isinstance(self.rows, _TimelineRows) else ()
        return lanes[y - 1] if 0 < y <= len(lanes) else []

    def _draw_result_line(self, y: int) -> Strip:
        assert self.rows and self._full_range
        viewport = _get_viewport(self.rows)
        ticks = (viewport.date_range or self._full_range).get_ticks(viewport.width)
        background = " " * viewport.width
        has_grid = y == 0 or viewport.width >= _MIN_WIDTH_FOR_GRID
        for column, label in ticks if has_grid else []:
            mark = _GRID + label if y == 0 and column + len(label) < viewport.width else _GRID
            background = background[:column] + mark + background[column + len(mark) :]
        segments = [Segment(" ", self.theme_styles.dim)]
        column = 0
        for bar in self._get_lane(y):
            segments += [Segment(background[column : bar.column], self.theme_styles.dim), *self._draw_bar(bar)]
            column = bar.stop
        return Strip([*segments, Segment(background[column:], self.theme_styles.dim)]).simplify()

    def _draw_bar(self, bar: StoryBar) -> list[Segment]:
        theme_styles = self.theme_styles
        if bar.story_index == self.cursor:
            return [
                Segment(
                    bar.prefix + bar.label + bar.suffix,
                    theme_styles.cursor if self._is_active else theme_styles.selected,
                )
            ]
        line = theme_styles.series[0] if bar.is_phase else theme_styles.series[1 % len(theme_styles.series)]
        return [Segment(bar.prefix, line), Segment(bar.label, theme_styles.text), Segment(bar.suffix, line)]


def _get_viewport(rows: TableRows) -> _Viewport:
    assert isinstance(rows.request.view_state, _Viewport)
    return rows.request.view_state
