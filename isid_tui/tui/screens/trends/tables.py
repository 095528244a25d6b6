"""The row of trend tables: a period between its neighbours, or under several scorings side by side."""

from dataclasses import dataclass, replace

from textual.app import ComposeResult
from textual.containers import Grid
from textual.message import Message

from isid_tui.api import MEASURES, AnyTable, Collection
from isid_tui.model.settings import Comparison, TrendOf
from isid_tui.tui.screens.breakpoints import WIDE_MIN_WIDTH
from isid_tui.tui.screens.trends.options import TrendPeriods, TrendScoring, TrendSpec
from isid_tui.tui.state.queries import Query, ViewExport
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.table_view import TableView

_NAME_COLUMNS = frozendict({TrendOf.TAGS: "tag", TrendOf.TOPICS: "tags", TrendOf.URLS: "title", TrendOf.WORDS: "word"})
_MAX_NEIGHBOURS = 6
_MIN_COMPARED_WIDTH = 24
_COMPARED_ROWS = 100


@dataclass(frozen=True)
class _TableRequest:
    """The parameters of one trend table. A `period` of None means the latest period."""

    spec: TrendSpec
    period: str | None
    scoring: TrendScoring
    limit: int | None = None
    filter: str = ""

    def build_table(self, collection: Collection) -> AnyTable:
        trends = self.spec.get_trends(collection)
        scoring = self.scoring
        period = self.period or trends.latest
        return trends.table(period, scoring.epsilon, scoring.measure, scoring.falling, self.limit, self.filter)


@dataclass(frozen=True)
class _Slot:
    """One table of the row. `step` is a neighbour's distance from the period that is shown."""

    title: str
    request: _TableRequest
    columns: tuple[str, ...]
    width: int = 1
    step: int = 0
    export: ViewExport | None = None


class _NeighbourPane(Pane):
    step = 0

    def on_click(self) -> None:
        if self.step:
            self.post_message(TrendTables.Stepped(self.step))


class TrendTables(Grid):
    """A grid of trend tables. `main` is the same view at any position in the grid."""

    @dataclass
    class Stepped(Message):
        """A neighbouring period was clicked."""

        step: int

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.main = TableView(session, "Trends")
        self.main.is_master = True
        self._main_pane = Pane(self.main)
        self._neighbour_panes: list[_NeighbourPane] = []
        self._grid = "", 0

    def compose(self) -> ComposeResult:
        yield self._main_pane

    def show_period(
        self, spec: TrendSpec, scoring: TrendScoring, period: str | None, calendar: TrendPeriods | None
    ) -> None:
        """Show `period` between its neighbours. For the first or last period, all neighbours are on one side."""
        width = self.app.size.width
        main_width, side_width = _get_table_widths(spec, width)
        title = calendar.format_label(period) if calendar and period else "Trends"
        name = f"{'Falling' if scoring.falling else 'Rising'} {spec.of} in {period or 'the latest period'}"
        # The latest period is requested as None, so that its table need not wait for the calendar.
        request = _TableRequest(spec, None if calendar is None or period == calendar.latest else period, scoring)
        export = ViewExport(name, replace(request, period=period).build_table)
        main_slot = _Slot(title, request, _select_columns(scoring, self._session), main_width, export=export)
        if calendar is None and self._neighbour_panes:
            # The other panes stay in position until their periods are known.
            self._show_slot(self._main_pane, main_slot)
            return
        periods = calendar.periods if calendar else []
        period_index = periods.index(period) if period in periods else 0
        neighbour_count = max(0, min(_MAX_NEIGHBOURS, (width - main_width) // side_width))
        first = max(0, min(period_index - (neighbour_count + 1) // 2, len(periods) - neighbour_count - 1))
        slots = []
        for index in range(first, min(len(periods), first + neighbour_count + 1)):
            request = _TableRequest(spec, periods[index], scoring, self.app.size.height, self.main.table_state.filter)
            slots.append(
                main_slot
                if index == period_index
                else _Slot(periods[index], request, ("score",), side_width, index - period_index)
            )
        self._arrange_slots(slots or [main_slot], main_slot, rows=1)

    def show_comparison(
        self, comparison: Comparison, scoring: TrendScoring, period: str | None, calendar: TrendPeriods
    ) -> None:
        spec = calendar.spec

        def build_comparison(collection: Collection) -> AnyTable:
            trends = spec.get_trends(collection)
            return trends.compare(
                comparison, period, scoring.epsilon, scoring.measure, falling=scoring.falling, limit=_COMPARED_ROWS
            )

        export = ViewExport(f"Trends in {period} by {comparison}", build_comparison)
        slots = [
            _Slot(
                title,
                _TableRequest(spec, period, TrendScoring(*variant, scoring.falling)),
                ("score", "f0", "f1"),
                export=export,
            )
            for title, variant in calendar.trends.get_variants(comparison, scoring.epsilon, scoring.measure).items()
        ]
        main_slot = next(slot for slot in slots if slot.request.scoring == scoring)
        needs_two_rows = self.app.size.width < _MIN_COMPARED_WIDTH * len(slots)
        self._arrange_slots(slots, main_slot, rows=2 if needs_two_rows else 1)

    def _arrange_slots(self, slots: list[_Slot], main_slot: _Slot, rows: int) -> None:
        while len(self._neighbour_panes) < len(slots) - 1:
            self._neighbour_panes.append(_NeighbourPane(TableView(self._session, "")))
            self.mount(self._neighbour_panes[-1])
        other_slots = [slot for slot in slots if slot is not main_slot]
        for index, pane in enumerate(self._neighbour_panes):
            pane.display = index < len(other_slots)
            if pane.display:
                pane.step = other_slots[index].step
                pane.view.can_focus = not pane.step
                self._show_slot(pane, other_slots[index])
            else:
                pane.view.set_query(None)
        self._show_slot(self._main_pane, main_slot)
        panes: list[Pane] = list(self._neighbour_panes)
        panes.insert(slots.index(main_slot), self._main_pane)
        if list(self.children) != panes:
            self.sort_children(key=panes.index)  # type: ignore[arg-type]
        columns = -(-len(slots) // rows)
        widths = " ".join(f"{slot.width}fr" for slot in slots[:columns])
        if (widths, rows) != self._grid:
            self._grid = widths, rows
            self.styles.grid_size_columns = columns
            self.styles.grid_columns = widths
            self.set_class(rows > 1, "-crowded")

    def _show_slot(self, pane: Pane, slot: _Slot) -> None:
        view = pane.view
        assert isinstance(view, TableView)
        view.title = slot.title
        view.columns = (_NAME_COLUMNS[slot.request.spec.of], *slot.columns)
        view.set_query(Query(slot.request.build_table, (slot.request, slot.columns), slot.export))
        if view.shows_requested_query:
            pane.update_title()


def _select_columns(scoring: TrendScoring, session: Session) -> tuple[str, ...]:
    if MEASURES[scoring.measure].uses_history:
        return "actual", "usual", "chance", "score"
    if session.profile.is_personal:
        return "f0", "f1", "usual", "chance", "score", "expected", "sigmas"
    # In a community, the usual count is of all who took part, and not only of those who were new.
    return "f0", "f1", "chance", "score", "actual", "usual", "sigmas", "expected"


def _get_table_widths(spec: TrendSpec, width: int) -> tuple[int, int]:
    """Return the widths, in cells, of the main table and of a neighbour's table."""
    if spec.of in (TrendOf.TOPICS, TrendOf.URLS):
        return (width, width) if width < WIDE_MIN_WIDTH else (80, 30)
    return (50, 15) if width < WIDE_MIN_WIDTH else (74, 22)
