"""Data goes to standard output; progress, notes and errors go to standard error."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
lazy import shutil

import click

lazy from isid_tui.api import AnyTable, Table
lazy from isid_tui.model.plot_data import Plot
lazy from isid_tui.output.charts.plots import AXIS, render_plot
lazy from isid_tui.output.export import table_formats
lazy from isid_tui.output.terminal import cells
lazy from isid_tui.text.escaping import sanitize_line

_PROGRESS_DELAY_SECONDS = 0.4
_UPDATE_INTERVAL_SECONDS = 0.1
_MIN_CHART_HEIGHT = 8
_MAX_CHART_HEIGHT = 24
_SERIES_COLORS = ("cyan", "yellow", "magenta", "green", "red", "blue")
_CLEAR_TO_END = "\x1b[K"


class ProgressLine:
    """A one-line progress indicator on a terminal, displayed after `_PROGRESS_DELAY_SECONDS`."""

    def __init__(self) -> None:
        self._next_update_time = time.monotonic() + _PROGRESS_DELAY_SECONDS
        self._is_visible = False

    def show(self, step: str, fraction: float | None) -> None:
        if time.monotonic() <= self._next_update_time or not sys.stderr.isatty():
            return
        suffix = "…" if fraction is None else f" {fraction:.0%}"
        text = sanitize_line(step) + suffix
        available_width = shutil.get_terminal_size().columns - 1
        print(f"\r{text[:available_width]}{_CLEAR_TO_END}", end="", file=sys.stderr, flush=True)
        self._next_update_time = time.monotonic() + _UPDATE_INTERVAL_SECONDS
        self._is_visible = True

    def clear(self) -> None:
        if self._is_visible:
            print(f"\r{_CLEAR_TO_END}", end="", file=sys.stderr, flush=True)
        self._is_visible = False


progress = ProgressLine()


def print_stderr(message: str) -> None:
    progress.clear()
    if message:
        for line in message.split("\n"):
            print(sanitize_line(line), file=sys.stderr)


def write_lines(lines: Iterable[str]) -> None:
    progress.clear()
    try:
        sys.stdout.writelines(line + "\n" for line in lines)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. Redirect stdout, or the flush at exit would raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(0) from None


def write_table(table: AnyTable, output_format: str) -> None:
    if output_format != "table":
        write_lines(table_formats.DATA_FORMATS[output_format](table))
    elif table.plot:
        write_lines(_iter_chart_lines(table.plot))
    elif len(table):
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        write_lines(table_formats.iter_aligned_lines(table, width))


def _iter_chart_lines(plot: Plot) -> Iterator[str]:
    size = shutil.get_terminal_size()
    height = max(_MIN_CHART_HEIGHT, min(_MAX_CHART_HEIGHT, size.lines - 4))
    has_colors = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for spans in render_plot(plot, size.columns, height):
        yield "".join(
            click.style(text, _SERIES_COLORS[series % len(_SERIES_COLORS)]) if has_colors and series != AXIS else text
            for text, series in spans
        ).rstrip()


def write_object(values: Mapping[str, object], output_format: str) -> None:
    if output_format in ("json", "jsonl"):
        write_lines([table_formats.format_json(values)])
        return
    row = _flatten_mapping(values)
    if output_format == "csv":
        write_table(Table.from_rows(list(row), [row]), output_format)
        return
    width = max(map(len, row))
    write_lines(f"{name:<{width}}  {cells.format_cell(name, value, [])}".rstrip() for name, value in row.items())


def _flatten_mapping(nested: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    """Flattens nested dictionaries to dotted keys such as top5.mean."""
    flat = {}
    for name, value in nested.items():
        if isinstance(value, dict):
            flat.update(_flatten_mapping(value, f"{prefix}{name}."))
        else:
            flat[prefix + name] = value
    return flat
