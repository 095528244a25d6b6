"""The geometry of a timeline of stories in SVG. The template charts.html draws it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from isid_tui.api import Row
from isid_tui.model.settings import StoryKind
from isid_tui.output.charts import svg_axes
from isid_tui.output.charts.svg_axes import ChartWidth, SvgLabel
from isid_tui.output.charts.time_axis import AxisRange
from isid_tui.output.terminal.formatting import format_day_range, format_story_dates

_MAX_LABEL_CELL_COUNT = 30
_LABEL_SPACING = "  "


@dataclass(frozen=True)
class SvgStoryBar:
    """A bar from `start` to `end`, with its label above. `extent` covers both. All are percentages."""

    story_index: int
    tooltip: str
    is_phase: bool
    start: float
    end: float
    label: SvgLabel
    extent: tuple[float, float]
    lane: int = 0


@dataclass(frozen=True)
class SvgTimeline:
    width: ChartWidth
    title: str
    ticks: list[SvgLabel]
    bars: list[SvgStoryBar]
    lane_count: int


def lay_out_timelines(stories: Sequence[Row], date_range: AxisRange) -> list[SvgTimeline]:
    """Returns a layout of all `stories` for each chart width. Bars are clipped to `date_range`."""
    title = f"Timeline of stories, {format_day_range(date_range.first, date_range.last)}"
    timelines = []
    for width in ChartWidth:
        bars = _assign_lanes([_build_bar(index, story, date_range, width) for index, story in enumerate(stories)])
        lane_count = 1 + max((bar.lane for bar in bars), default=0)
        timelines.append(SvgTimeline(width, title, svg_axes.build_date_ticks(date_range, width), bars, lane_count))
    return timelines


def _build_bar(story_index: int, story: Row, date_range: AxisRange, width: ChartWidth) -> SvgStoryBar:
    days = date_range.intersect(AxisRange.from_iso_dates(story["start"], story["end"]))
    start = svg_axes.get_date_position(days.first, date_range)
    end = svg_axes.get_date_position(days.last + timedelta(1), date_range)
    text = svg_axes.truncate_label(story["name"], _MAX_LABEL_CELL_COUNT)
    text_width = svg_axes.measure_text(text, width)
    if start + text_width <= 100:
        label = SvgLabel(text, start, "start")
        text_start = start
    else:
        label = SvgLabel(text, min(100, max(end, text_width)), "end")
        text_start = label.x - text_width
    extent = min(start, text_start), max(end, text_start + text_width) + svg_axes.measure_text(_LABEL_SPACING, width)
    tooltip = f"{story['name']}: {format_story_dates(story)}"
    return SvgStoryBar(story_index, tooltip, story["kind"] == StoryKind.PHASE, start, end, label, extent)


def _assign_lanes(bars: list[SvgStoryBar]) -> list[SvgStoryBar]:
    """Greedy interval partitioning, in chronological order."""
    lane_ends: list[float] = []
    assigned_bars = []
    for bar in sorted(bars, key=lambda bar: bar.start):
        left, right = bar.extent
        lane = next((index for index, end in enumerate(lane_ends) if end <= left), len(lane_ends))
        lane_ends[lane : lane + 1] = [right]
        assigned_bars.append(replace(bar, lane=lane))
    return assigned_bars
