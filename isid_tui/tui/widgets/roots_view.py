"""The table of the tag tree's roots. Its cursor also moves horizontally, over the children of a row."""

from itertools import accumulate

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.strip import Strip

from isid_tui.model.keys import TagKey
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.messages import SubjectKey
from isid_tui.tui.widgets.columns import COLUMN_GAP
from isid_tui.tui.widgets.table_view import TableView

_SEPARATOR_WIDTH = len(", ")


class RootsView(TableView):
    # The index of the selected child in the cursor's row, or None.
    _selected_index: int | None = None

    @property
    def row_subject(self) -> SubjectKey | None:
        """The selected child, or the root if no child is selected."""
        if self.row is None:
            return None
        index = self._selected_index
        child_tags = [] if index is None else self.row["narrower"][index : index + 1]
        return TagKey(child_tags[0] if child_tags else self.row["tag"])

    def step_child(self, step: int) -> None:
        index = (-1 if self._selected_index is None else self._selected_index) + step
        self._select_child(min(index, len(self._get_child_spans()) - 1))

    def move_to(self, index: int) -> None:
        self._selected_index = None
        super().move_to(index)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        super().on_click(event)
        if offset := event.get_content_offset(self):
            self._select_child(
                next((index for index, span in enumerate(self._get_child_spans()) if offset.x in span), -1)
            )

    def _select_child(self, index: int) -> None:
        self._selected_index = index if index >= 0 else None
        self._refresh_row(self.cursor)
        self.post_message(self.Highlighted(self))

    def _get_child_spans(self) -> list[range]:
        """The range of screen columns of each visible child in the cursor's row."""
        if self.row is None or self._get_columns()[-1].name != "narrower":
            return []
        *before, last = self._get_columns()
        start = 1 + sum(column.width + COLUMN_GAP for column in before)
        widths = [cell_len(sanitize_line(tag)) for tag in self.row["narrower"]]
        starts = accumulate((width + _SEPARATOR_WIDTH for width in widths), initial=start)
        spans = [range(first, first + width) for first, width in zip(starts, widths, strict=False)]
        return [span for span in spans if span.start < start + last.width - 1]

    def _draw_result_line(self, y: int) -> Strip:
        line = super()._draw_result_line(y)
        is_cursor = self._top + y - self._header_lines == self.cursor
        spans = self._get_child_spans() if is_cursor and self._is_active and self._selected_index is not None else []
        if self._selected_index is None or self._selected_index >= len(spans):
            return line
        span = spans[self._selected_index]
        unstyled = Strip([Segment(line.text)])
        return Strip.join(
            [
                unstyled.crop(0, span.start).apply_style(self.theme_styles.selected),
                unstyled.crop(span.start, span.stop).apply_style(self.theme_styles.cursor),
                unstyled.crop(span.stop).apply_style(self.theme_styles.text),
            ]
        )
