"""Stories as labelled bars in lanes, under one time axis. Events fill the lanes from the top, and phases from below."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from rich.cells import cell_len

from isid_tui.api import Row
from isid_tui.model.settings import StoryKind
from isid_tui.output.charts.time_axis import AxisRange
from isid_tui.output.terminal.cells import fit_to_width
from isid_tui.text.escaping import sanitize_line

_EVENT_CHARACTER = "◆"
_LONG_EVENT_CHARACTER = "■"
_PHASE_CHARACTER = "━"
_MAX_LABEL_WIDTH = 26
_MIN_BAR_SPACING = 2
# A few long phases could fill every lane, so phases use the remaining lanes only after all events are placed.
_PHASE_LANE_FRACTION = 0.6


@dataclass(frozen=True)
class StoryBar:
    """The text of one story, `prefix + label + suffix`, starting at `column`."""

    story_index: int
    is_phase: bool
    column: int
    prefix: str
    label: str
    suffix: str

    @property
    def stop(self) -> int:
        return self.column + len(self.prefix) + cell_len(self.label) + len(self.suffix)

    def overlaps(self, other: StoryBar) -> bool:
        return self.column < other.stop + _MIN_BAR_SPACING and other.column < self.stop + _MIN_BAR_SPACING


def lay_out_bars(stories: Iterable[Row], visible_range: AxisRange, width: int, height: int) -> list[list[StoryBar]]:
    """Assigns bars to lanes by first fit, in the order of `stories`. Bars that fit nowhere are dropped.

    Returns the non-empty lanes, each sorted by column.
    """
    lanes: list[list[StoryBar]] = [[] for _ in range(height)]
    phase_lanes = lanes[::-1][: max(1, round(_PHASE_LANE_FRACTION * height))]
    bars = [_make_bar(story_index, story, visible_range, width) for story_index, story in enumerate(stories)]
    unplaced = [bar for bar in bars if not _insert_first_fit(bar, phase_lanes if bar.is_phase else lanes)]
    for bar in unplaced:
        _insert_first_fit(bar, lanes[::-1])
    return [sorted(lane, key=lambda bar: bar.column) for lane in lanes if lane]


def _insert_first_fit(bar: StoryBar, lanes: list[list[StoryBar]]) -> bool:
    """Appends `bar` to the first lane in which it overlaps no other. Returns whether there was one."""
    for lane in lanes:
        if not any(map(bar.overlaps, lane)):
            lane.append(bar)
            return True
    return False


def _make_bar(story_index: int, story: Row, visible_range: AxisRange, width: int) -> StoryBar:
    story_range = AxisRange.from_iso_dates(story["start"], story["end"])
    clipped_range = visible_range.intersect(story_range)
    start = visible_range.get_column(clipped_range.first, width)
    length = max(1, visible_range.get_column(clipped_range.last + timedelta(1), width) - start)
    is_phase = story["kind"] == StoryKind.PHASE
    event_mark = _EVENT_CHARACTER if length == 1 else _LONG_EVENT_CHARACTER
    line = (_PHASE_CHARACTER if is_phase else event_mark) * length
    if story_range.first < visible_range.first:
        line = "◂" + line[1:]
    if story_range.last > visible_range.last:
        line = line[:-1] + "▸"

    name = sanitize_line(story["name"])
    name = fit_to_width(name, min(cell_len(name), _MAX_LABEL_WIDTH, width // 2 - 2))
    label_width = cell_len(name) + 1
    if length >= label_width + 3:
        return StoryBar(story_index, is_phase, start, line[0], f" {name} ", line[label_width + 2 :])
    if start + length + label_width <= width:
        return StoryBar(story_index, is_phase, start, line, f" {name}", "")
    return StoryBar(story_index, is_phase, max(0, start - label_width), "", f"{name} ", line)
