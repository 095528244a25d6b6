"""Screen 4: the ISID paper's figures for this collection."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen

from isid_tui.api import AnyTable, Collection, Row
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.messages import OpenScreen
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.cluster_views import convert_plot_to_table
from isid_tui.tui.screens.review import ReviewScreen
from isid_tui.tui.screens.suggestions import SuggestionsScreen
from isid_tui.tui.state.queries import Query, ViewExport
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.plots import FigureContent, FigureView
from isid_tui.tui.widgets.table_view import TableView
lazy from isid_tui.tui.screens.lists import ListScreen


@dataclass(frozen=True)
class _FollowUpScreen:
    """The screen that the `open` action shows for a figure."""

    purpose: str
    create_screen: Callable[[Session], Screen[None]]


def _create_coherence_screen(session: Session) -> ListScreen:
    def list_topics(collection: Collection) -> AnyTable:
        return collection.insights.with_coherence(collection.topics(min_tags=2))

    return ListScreen(session, "Coherence", Query(list_topics), ("tags", "coherence", "users", "urls", "posts"))


_FOLLOW_UP_SCREENS = frozendict(
    {
        "review": _FollowUpScreen("rate topics", ReviewScreen),
        "suggestions": _FollowUpScreen("see the suggestions", SuggestionsScreen),
        "similarity": _FollowUpScreen("see each topic's coherence", _create_coherence_screen),
    }
)


class InsightsScreen(ExplorerScreen):
    main_view: TableView

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Insights")
        query = Query(lambda collection: collection.insights.list_applicable_figures())
        self.main_view = TableView(session, "Figures", query, ("title",), has_header=False)
        self.main_view.is_master = True
        self._figure_view = FigureView(session, "Figure")
        self._figure_pane = Pane(self._figure_view)
        self.commands.register({"open": ScreenCommand(self._open_figure, lambda: self.main_view.row is not None)})

    def compose_panes(self) -> ComposeResult:
        with Horizontal():
            yield Pane(self.main_view, classes="menu")
            yield self._figure_pane

    def show_row_details(self, row: Row | None) -> None:
        if row is None:
            self._figure_view.set_query(None)
            return
        name = row["name"]
        paper_reference = f"The paper, figure {row['number']}: {row['paper']}." if row["paper"] else ""
        hint = (
            f"Press {self.session.keymap.get_key_name('open')} to {_FOLLOW_UP_SCREENS[name].purpose}."
            if name in _FOLLOW_UP_SCREENS
            else ""
        )

        def build_figure(collection: Collection) -> FigureContent:
            result = collection.insights.figure(name)
            return FigureContent(result.plot, result.sentence, paper_reference, hint)

        self._figure_view.title = row["title"]
        self._figure_pane.update_title()
        export = ViewExport(row["title"], lambda collection: convert_plot_to_table(build_figure(collection).plot))
        self._figure_view.set_query(Query(build_figure, name, export))

    def _open_figure(self) -> None:
        assert self.main_view.row
        if follow_up := _FOLLOW_UP_SCREENS.get(self.main_view.row["name"]):
            self.post_message(OpenScreen(follow_up.create_screen(self.session)))
        elif self.maximized:
            self.go_back()
        else:
            self.panes.activate_pane(self._figure_pane)
            self.panes.toggle_zoom()
