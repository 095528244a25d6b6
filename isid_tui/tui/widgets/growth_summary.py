"""The Overview's summary of what is gaining and losing share."""

from dataclasses import dataclass

from rich.cells import cell_len
from rich.segment import Segment
from textual.strip import Strip

from isid_tui.api import AnyTable, Collection
from isid_tui.output.terminal.cells import fit_to_width, format_number
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.widgets.plots import CanvasView

_MAX_ITEM_COUNT = 12
_HEADINGS = ("Growing", "Declining")


def _format_items(table: AnyTable) -> list[str]:
    rows = table[:_MAX_ITEM_COUNT]
    return [f"{sanitize_line(row['tag'])} {format_number('annual_change', row['annual_change'])}" for row in rows]


@dataclass(frozen=True)
class GrowthSummary:
    """Each item is a tag with its change per year."""

    growing: list[str]
    declining: list[str]

    @classmethod
    def from_collection(cls, collection: Collection) -> GrowthSummary:
        return cls(_format_items(collection.estimate_growth()), _format_items(collection.estimate_growth(falling=True)))


class GrowthSummaryView(CanvasView[GrowthSummary], can_focus=False):
    """A line for each direction, with as many items as fit."""

    def _draw_lines(self, result: GrowthSummary, width: int, height: int) -> list[Strip]:
        lines = []
        for heading, items in zip(_HEADINGS, (result.growing, result.declining), strict=True):
            prefix = f"{heading:<{max(map(len, _HEADINGS)) + 1}}"
            suffix = " a year" if items else "nothing significantly"
            available_width = width - len(prefix) - len(suffix)
            while len(items) > 1 and cell_len(", ".join(items)) > available_width:
                items = items[:-1]
            text = ", ".join(items)
            text = fit_to_width(text, min(cell_len(text), available_width))
            dim = self.theme_styles.dim
            lines.append(Strip([Segment(prefix, dim), Segment(text, self.theme_styles.text), Segment(suffix, dim)]))
        return lines[:height]

    def _get_placeholder_lines(self) -> list[Strip] | None:
        """Shows no placeholder, since the top bar shows the progress."""
        return None if self.result else []
