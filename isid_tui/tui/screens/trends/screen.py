"""One period's trends between its neighbours, above a plot."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from isid_tui.api import MEASURES, Collection, Row
from isid_tui.api.trends import normalize_period
from isid_tui.model.keys import RowKey
from isid_tui.model.plot_data import Plot
from isid_tui.model.settings import Comparison, Count, TrendOf, Unit
from isid_tui.tui.dialogs.prompt import Prompt
from isid_tui.tui.input.choices import get_next_choice
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.messages import OpenScreen
from isid_tui.tui.notifications import notify_user
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.breakpoints import WIDE_MIN_WIDTH
from isid_tui.tui.screens.cluster_views import convert_plot_to_table
from isid_tui.tui.screens.input_gate import InputGate
from isid_tui.tui.screens.trends.controls import TrendControls
from isid_tui.tui.screens.trends.options import (
    EPSILONS,
    TrendPeriods,
    TrendScoring,
    TrendSpec,
    parse_epsilon,
)
from isid_tui.tui.screens.trends.tables import TrendTables
from isid_tui.tui.state.preferences import Preferences
from isid_tui.tui.state.queries import Query, QueryRunner, ViewExport
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.plots import PlotView
from isid_tui.tui.widgets.table_view import TableView
lazy from isid_tui.tui.dialogs.tags import TopicDialog
lazy from isid_tui.tui.screens.trends.growth import GrowthScreen
lazy from isid_tui.tui.screens.trends.why import create_why_screen

_MAX_PLOTTED_ROWS = 5


class TrendsScreen(ExplorerScreen):
    FEATURED_ACTIONS = ("growth", "of", "by")
    FOOTER_LABELS = frozendict({"more": "ε"})
    main_view: TableView

    def __init__(self, session: Session, preferences: Preferences) -> None:
        super().__init__(session, "Trends")
        self.spec = TrendSpec.from_preferences(preferences, session.profile.unit)
        self.scoring = TrendScoring.from_preferences(preferences)
        self._selected_period: str | None = None
        self._is_jumping = False
        self._comparison: Comparison | None = None
        self._pinned_rows: dict[RowKey, Row] = {}
        self._calendar: TrendPeriods | None = None
        self._calendar_key: object = None
        self._calendar_runner: QueryRunner[TrendPeriods] = QueryRunner(self, session, self._on_calendar)
        self._controls = TrendControls()
        self._tables = TrendTables(session)
        self.main_view = self._tables.main
        self._plot = PlotView(session, "Plot", empty_text=" ")
        self._plot_pane = Pane(self._plot, classes="lower")
        self.commands.register(
            {
                "earlier": ScreenCommand(partial(self._step_period, -1)),
                "later": ScreenCommand(partial(self._step_period, 1)),
                "jump": ScreenCommand(self._prompt_for_period),
                "growth": ScreenCommand(self._open_growth),
                "of": ScreenCommand(self._cycle_item_type),
                "by": ScreenCommand(self._cycle_unit),
                "count": ScreenCommand(self._cycle_count),
                "measure": ScreenCommand(self._cycle_measure),
                "falling": ScreenCommand(self._toggle_falling),
                "compare": ScreenCommand(self._cycle_comparison),
                "within": ScreenCommand(self._prompt_for_topic),
                "less": ScreenCommand(self._decrease_epsilon),
                "more": ScreenCommand(self._increase_epsilon),
                "exact": ScreenCommand(self._select_epsilon),
                "plot": ScreenCommand(self._toggle_plotted_row, self.cursor.has_row),
                "open": ScreenCommand(self._explain_row, self.cursor.has_row),
            }
        )

    @property
    def calendar(self) -> TrendPeriods | None:
        return self._calendar if self._calendar and self._calendar.spec == self.spec else None

    @property
    def period(self) -> str | None:
        if self.calendar is None:
            return None
        return self._selected_period if self._selected_period in self.calendar.periods else self.calendar.latest

    def get_preferences(self) -> Preferences:
        """Return the preferences to store. `by` is None if it equals the default, which depends on the data."""
        by = None if self.spec.by == self.session.profile.unit else self.spec.by
        scoring = {"epsilon": self.scoring.epsilon, "measure": self.scoring.measure}
        return {"of": self.spec.of, "by": by, "count": self.spec.count, **scoring}

    def compose_panes(self) -> ComposeResult:
        yield self._controls
        yield self._tables
        yield self._plot_pane

    def update_views(self) -> None:
        if self._calendar_key != (calendar_key := (self.spec, self.session.version)):
            self._calendar_key = calendar_key
            self._calendar_runner.run_query(partial(TrendPeriods.from_collection, self.spec))
        self._show_tables()
        super().update_views()

    def on_resize(self) -> None:
        self._show_tables()

    def on_table_view_highlighted(self, event: TableView.Highlighted) -> None:
        self._show_plot()

    def handle_pane_activated(self, pane: Pane) -> None:
        self._show_plot()

    def on_trend_tables_stepped(self, event: TrendTables.Stepped) -> None:
        self._step_period(event.step)

    def handle_input_text(self, text: str) -> None:
        super().handle_input_text(text)
        self._show_tables()

    def _open_growth(self) -> None:
        self.post_message(OpenScreen(GrowthScreen(self.session, self.spec.of, self.scoring.falling)))

    def _prompt_for_period(self) -> None:
        dialog = Prompt(self.session, "Jump to:", normalize_period, "2011-03, or 2011, 2011-Q1, 2011-W09, 2011-03-04")
        dialog.show(self.app, lambda target: self._jump_to_period(*target))

    def _increase_epsilon(self) -> None:
        epsilon = self.scoring.epsilon
        self._set_epsilon(next((step for step in EPSILONS if step > epsilon), epsilon))

    def _decrease_epsilon(self) -> None:
        epsilon = self.scoring.epsilon
        self._set_epsilon(max((step for step in EPSILONS if step < epsilon), default=epsilon))

    def _select_epsilon(self, epsilon: float | None = None) -> None:
        """Sets `epsilon`, which a click on the slider provides, or prompts for it if it is None."""
        if epsilon is None:
            dialog = Prompt(self.session, "ε:", parse_epsilon, "small favours the new, large the popular")
            dialog.show(self.app, self._set_epsilon)
        else:
            self._set_epsilon(epsilon)

    def _set_epsilon(self, epsilon: float) -> None:
        self._set_scoring(replace(self.scoring, epsilon=epsilon))

    def _cycle_measure(self) -> None:
        self._set_scoring(replace(self.scoring, measure=get_next_choice(list(MEASURES), self.scoring.measure)))

    def _toggle_falling(self) -> None:
        self._set_scoring(replace(self.scoring, falling=not self.scoring.falling))

    def _cycle_item_type(self) -> None:
        self._set_spec(replace(self.spec, of=get_next_choice(list(TrendOf), self.spec.of)))

    def _cycle_unit(self) -> None:
        self._set_spec(replace(self.spec, by=get_next_choice(list(Unit), self.spec.by)))

    def _cycle_count(self) -> None:
        count = self.spec.count or (self.calendar.count if self.calendar else Count.USERS)
        self._set_spec(replace(self.spec, count=get_next_choice(list(Count), count)))

    def _prompt_for_topic(self) -> None:
        dialog = TopicDialog(self.session, "Within:")
        dialog.show(self.app, lambda tags: self._set_spec(replace(self.spec, within=tags)))

    def _cycle_comparison(self) -> None:
        self._comparison = get_next_choice([None, *Comparison], self._comparison)
        self.panes.activate_view(self.main_view)
        self._show_tables()

    def _toggle_plotted_row(self) -> None:
        assert self.panes.active_table and self.panes.active_table.current
        current = self.panes.active_table.current
        if self._pinned_rows.pop(current.key, None) is None:
            self._pinned_rows = dict([*self._pinned_rows.items(), (current.key, current.values)][-_MAX_PLOTTED_ROWS:])
        self._show_plot()

    def _explain_row(self) -> None:
        if self.cursor.row and self.calendar:
            self.post_message(OpenScreen(create_why_screen(self.session, self.calendar, self.cursor.row)))

    def _create_input_gate(self) -> InputGate:
        calendar_job = self._calendar_runner.job if self.calendar is None else None
        return replace(super()._create_input_gate(), pending_job=calendar_job)

    def _on_calendar(self, calendar: TrendPeriods) -> None:
        self._calendar = calendar
        self._clamp_jump_target()
        self._show_tables()
        self._show_plot()

    def _jump_to_period(self, by: Unit, period: str) -> None:
        self._selected_period = period
        self._is_jumping = True
        self._set_spec(replace(self.spec, by=by))
        self._clamp_jump_target()

    def _clamp_jump_target(self) -> None:
        """Once the periods are known, clamp the target of a jump to the first or last period."""
        if not self._is_jumping or self.calendar is None or self._selected_period is None:
            return
        self._is_jumping = False
        periods = self.calendar.periods
        if periods and self._selected_period not in periods:
            notify_user(
                self.app, f"There is no {self._selected_period} here. The posts run from {periods[0]} to {periods[-1]}."
            )
            self._selected_period = periods[0] if self._selected_period < periods[0] else periods[-1]
            self._show_tables()

    def _step_period(self, step: int) -> None:
        if self.calendar and self.period:
            periods = self.calendar.periods
            self._selected_period = periods[max(0, min(periods.index(self.period) + step, len(periods) - 1))]
            self._show_tables()

    def _set_scoring(self, scoring: TrendScoring) -> None:
        self.scoring = scoring
        self._show_tables()

    def _set_spec(self, spec: TrendSpec) -> None:
        if (spec.of, spec.within) != (self.spec.of, self.spec.within):
            self._pinned_rows = {}
        self.spec = spec
        self.update_views()

    def _show_tables(self) -> None:
        calendar = self.calendar
        period = self.period
        label = ""
        if self._comparison and calendar:
            self._tables.show_comparison(self._comparison, self.scoring, period, calendar)
            label = calendar.format_label(period) if period else ""
        else:
            self._tables.show_period(self.spec, self.scoring, period, calendar)
        self._plot_pane.display = self._comparison is not Comparison.MEASURE or self.app.size.width >= WIDE_MIN_WIDTH
        count = calendar.count if calendar else None
        self._controls.show(self.spec, self.scoring, count, label, self.session.profile.subjects)

    def _show_plot(self) -> None:
        table = self.panes.active_table or self.main_view
        calendar = self.calendar
        if calendar is None or not table.shows_requested_query:
            return
        rows = dict(self._pinned_rows)
        if table.current and len(rows) < _MAX_PLOTTED_ROWS:
            rows.setdefault(table.current.key, table.current.values)
        plotted_rows = list(rows.values())
        spec = self.spec
        period = self.period

        def build_plot(collection: Collection) -> Plot:
            return spec.get_trends(collection).plot(plotted_rows, period)

        self._plot.title = calendar.trends.get_item_name(plotted_rows[0]) if len(plotted_rows) == 1 else "Plot"
        export = ViewExport("Counts over time", lambda collection: convert_plot_to_table(build_plot(collection)))
        self._plot.set_query(Query(build_plot, (spec, period, list(rows)), export) if rows else None)
