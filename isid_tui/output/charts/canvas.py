"""A grid of characters to draw on: braille for lines and dots, blocks for bars."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

BLOCKS = " ▁▂▃▄▅▆▇█"
AXIS = -1
# Text, and the series that it belongs to, or AXIS.
Span = tuple[str, int]
# In dots, from the bottom left.
Point = tuple[int, int]

_GAP_CHARACTER = "░"
_MARKER_CHARACTER = "┊"
_LEVELS_PER_CELL = 8
# A braille character has two columns of four dots. These are their bits, from the bottom up.
_BRAILLE_BLANK = 0x2800
_BRAILLE_BITS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))
DOTS_PER_CELL_X = 2
DOTS_PER_CELL_Y = 4


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        # The bottom row comes first.
        self._cells: list[list[Span]] = [[(" ", AXIS)] * width for _ in range(height)]

    def render_lines(self) -> list[list[Span]]:
        """Returns the rows from the top down, with adjacent cells of one series merged into a span."""
        return [_merge_spans(row) for row in reversed(self._cells)]

    def set_character(self, point: Point, character: str, series: int) -> None:
        x, y = point
        self._cells[y // DOTS_PER_CELL_Y][x // DOTS_PER_CELL_X] = character, series

    def draw_dot(self, point: Point, series: int) -> None:
        x, y = point
        character, _ = self._cells[y // DOTS_PER_CELL_Y][x // DOTS_PER_CELL_X]
        existing_dots = max(ord(character), _BRAILLE_BLANK)
        self.set_character(point, chr(existing_dots | _BRAILLE_BITS[x % DOTS_PER_CELL_X][y % DOTS_PER_CELL_Y]), series)

    def draw_polyline(self, points: list[Point], series: int) -> None:
        """Draws the dots between each point and the next."""
        for (x0, y0), (x1, y1) in pairwise(points):
            steps = max(abs(x1 - x0), abs(y1 - y0))
            for step in range(1, steps):
                x = x0 + round((x1 - x0) * step / steps)
                y = y0 + round((y1 - y0) * step / steps)
                self.draw_dot((x, y), series)

    def draw_marker(self, column: int) -> None:
        for row in self._cells:
            row[column] = _MARKER_CHARACTER, AXIS

    def shade_gaps(self, columns: Iterable[int]) -> None:
        """Shades `columns` as missing data, except those in which something is drawn."""
        for column in columns:
            if all(row[column][0] == " " for row in self._cells):
                for row in self._cells:
                    row[column] = _GAP_CHARACTER, AXIS

    def draw_bars(self, values: Sequence[float], max_value: float) -> list[int]:
        """Draws a bar per value and returns their start columns. Values that share a column show their maximum."""
        bar_width = max(1, self.width // len(values))
        spacing = min(bar_width // 3, 2)
        starts = [index * self.width // len(values) for index in range(len(values))]
        heights = [0] * self.width
        for value, (start, next_start) in zip(values, pairwise([*starts, self.width]), strict=True):
            height = math.ceil(value / max_value * self.height * _LEVELS_PER_CELL - 1e-9)
            end = max(start + 1, next_start) - spacing
            for column in range(start, end):
                heights[column] = max(heights[column], height)
        for row in range(self.height):
            self._cells[row] = [(_get_block_character(height - _LEVELS_PER_CELL * row), 0) for height in heights]
        return starts


def _get_block_character(eighths: int) -> str:
    return BLOCKS[min(_LEVELS_PER_CELL, max(0, eighths))]


def _merge_spans(cells: list[Span]) -> list[Span]:
    return [("".join(text for text, _ in run), series) for series, run in groupby(cells, key=lambda cell: cell[1])]
