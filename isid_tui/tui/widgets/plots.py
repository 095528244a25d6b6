"""Views that draw their result: a plot, a cluster's summary, and one of the paper's figures."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rich.segment import Segment
from textual.geometry import Size
from textual.strip import Strip

from isid_tui.api import AnyTable
from isid_tui.model.plot_data import Plot
from isid_tui.output.charts import plots
from isid_tui.output.terminal.cells import fit_to_width
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.query_view import QueryView, ViewRequest, wrap_text

_MARGIN = 1
_MIN_HEIGHT_FOR_PLOT = 32
_MAX_SENTENCE_LINES = 3
_MAX_HEIGHT_WITHOUT_LEGEND = 8


class CanvasView[Result](QueryView[Result | None, Result | None]):
    """A result of None is displayed as the view's `empty_text`."""

    def __init__(
        self, session: Session, title: str, query: Query[Result | None] | None = None, empty_text: str = ""
    ) -> None:
        super().__init__(session, title, query, empty_text)
        self.result: Result | None = None
        self._line_cache: tuple[object, list[Strip]] = None, []

    def redraw(self) -> None:
        self._line_cache = None, []
        self.refresh()

    @abstractmethod
    def _draw_lines(self, result: Result, width: int, height: int) -> list[Strip]:
        """Returns the lines of `result`. If there are more than `height`, the view scrolls."""

    def _create_work(self, request: ViewRequest[Result | None]) -> Callable[[], Result | None]:
        return self._bind_query(request.query)

    def _apply_result(self, prepared: Result | None) -> None:
        self.result = prepared
        self.redraw()
        self._notify_changed()

    def _clear_result(self) -> None:
        self.result = None

    def _get_empty_reason(self) -> str | None:
        return self.empty_text if self.result is None else None

    def _draw_result_line(self, y: int) -> Strip:
        assert self.result is not None
        if self._line_cache[0] != (key := (self.size, self.app.theme)):
            lines = self._draw_lines(self.result, self.size.width - 2 * _MARGIN, self.size.height)
            self._line_cache = key, lines
            if len(lines) > self.size.height or self.max_scroll_y:
                self.virtual_size = Size(0, len(lines))
        lines = self._line_cache[1]
        y += self.scroll_offset.y
        return Strip.blank(_MARGIN, self.theme_styles.text) + lines[y] if y < len(lines) else Strip([])

    def _colorize_spans(self, spans: Iterable[plots.Span]) -> list[Segment]:
        dim = self.theme_styles.dim
        series = self.theme_styles.series
        return [
            Segment(text, dim if series_index == plots.AXIS else series[series_index % len(series)])
            for text, series_index in spans
        ]

    def _draw_plot(self, plot: Plot, width: int, height: int, with_legend: bool = True) -> list[Strip]:
        return [Strip(self._colorize_spans(line)) for line in plots.render_plot(plot, width, height, with_legend)]


class PlotView(CanvasView[Plot]):
    def _draw_lines(self, result: Plot, width: int, height: int) -> list[Strip]:
        return self._draw_plot(result, width, height, with_legend=height > 6 or len(result.series) > 1)


class TablePlotView(CanvasView[AnyTable]):
    """The plot of a table of series, above the table's note."""

    def _get_empty_reason(self) -> str | None:
        if self.result is None:
            return ""
        return None if self.result.plot else self.result.note

    def _draw_lines(self, result: AnyTable, width: int, height: int) -> list[Strip]:
        assert result.plot
        note = wrap_text(result.note, width, self.theme_styles.warning)[:_MAX_SENTENCE_LINES] if result.note else []
        with_legend = height > _MAX_HEIGHT_WITHOUT_LEGEND or len(result.plot.series) > 1
        return [*self._draw_plot(result.plot, width, height - len(note), with_legend), *note]


@dataclass(frozen=True)
class ClusterSummary:
    """`pin` is None if the cluster is not pinned."""

    name: str
    pin: str | None
    totals: str
    plot: Plot | None
    sentence: str = ""


class SummaryView(CanvasView[ClusterSummary], can_focus=False):
    """The name, the totals, an optional sentence, and monthly activity in the remaining height.

    At a height of one line, it shows only the name and the activity.
    """

    def __init__(
        self, session: Session, query: Query[ClusterSummary | None] | None = None, shows_name: bool = True
    ) -> None:
        super().__init__(session, "", query)
        self.status_text = ""
        # A line under the name, which is reserved unless it is None.
        self.detail_text: str | None = None
        self._shows_name = shows_name

    def fit_height(self, sentence: str = "") -> None:
        """Sets the height to fit `sentence` and a plot, or a one-line bar strip if the terminal is short."""
        width, height = self.app.size
        sentence_lines = min(_MAX_SENTENCE_LINES, -(-len(sentence) // max(1, width - 2)))
        sentence_lines += self.detail_text is not None
        self.styles.height = (2 if height < _MIN_HEIGHT_FOR_PLOT else height // 5 + 1) + sentence_lines

    def _apply_result(self, prepared: ClusterSummary | None) -> None:
        self.title = prepared.name if prepared else ""
        super()._apply_result(prepared)

    def _draw_lines(self, result: ClusterSummary, width: int, height: int) -> list[Strip]:
        if height == 1:
            return [self._draw_name_line(result, self._draw_month_strip(result.plot, width * 2 // 3), width)]
        totals = sanitize_line(" · ".join(filter(None, [result.totals, self.status_text])))
        if self._shows_name:
            lines = [self._draw_name_line(result, Strip([Segment(totals, self.theme_styles.dim)]), width)]
        else:
            lines = wrap_text(totals, width, self.theme_styles.dim)[: height - 1]
        if self.detail_text is not None:
            lines.append(Strip([Segment(fit_to_width(self.detail_text, width), self.theme_styles.accent)]))
        if result.sentence:
            lines += wrap_text(result.sentence, width, self.theme_styles.accent)
        available_height = height - len(lines)
        if result.plot and available_height > 3:
            lines += self._draw_plot(result.plot, width, available_height, with_legend=False)
        else:
            lines.append(self._draw_month_strip(result.plot, width))
        return lines[:height]

    def _draw_name_line(self, summary: ClusterSummary, right: Strip, width: int) -> Strip:
        name = summary.name
        if summary.pin is not None:
            name = f"★ {summary.pin}: {name}" if summary.pin else f"★ {name}"
        return Strip(
            [
                Segment(
                    fit_to_width(sanitize_line(name), width - right.cell_length - 2) + "  ", self.theme_styles.strong
                ),
                *right,
            ]
        )

    def _draw_month_strip(self, plot: Plot | None, width: int) -> Strip:
        if plot is None or not plot.labels or not plot.series or width < 28:
            return Strip([])
        first = f"{plot.labels[0]} "
        last = f" {plot.labels[-1]}"
        bars = self._colorize_spans(plots.render_bar_strip(plot, width - len(first) - len(last)))
        return Strip([Segment(first, self.theme_styles.dim), *bars, Segment(last, self.theme_styles.dim)])

    def _get_placeholder_lines(self) -> list[Strip] | None:
        """Shows no placeholder, since the adjacent lists explain an empty result."""
        return None if self.result else []


@dataclass(frozen=True)
class FigureContent:
    """The result for this collection, the paper's finding, and a hint at the key for details."""

    plot: Plot | None
    sentence: str
    paper: str
    hint: str


class FigureView(CanvasView[FigureContent]):
    def _draw_lines(self, result: FigureContent, width: int, height: int) -> list[Strip]:
        theme_styles = self.theme_styles
        texts = (
            (result.sentence, theme_styles.text),
            (result.paper, theme_styles.dim),
            (result.hint, theme_styles.accent),
        )
        text_lines = [line for text, style in texts if text for line in wrap_text(text, width, style)]
        plot = self._draw_plot(result.plot, width, max(6, height - len(text_lines) - 1)) if result.plot else []
        return [*plot, Strip([]), *text_lines]
