"""Screen 5: a timeline of stories, above the selected story's links."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Container

from isid_tui.api import Row
from isid_tui.model.keys import StoryKey
from isid_tui.model.settings import StoryState
from isid_tui.output.terminal.formatting import format_day_range
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.breakpoints import WIDE_MIN_WIDTH
from isid_tui.tui.screens.story_views import (
    STORY_COLUMNS,
    STORY_GROWTH_COLUMNS,
    StoryViews,
    make_stories_query,
    make_story_source,
)
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.query_view import QueryView
from isid_tui.tui.widgets.table_view import TableView
from isid_tui.tui.widgets.timeline_view import TimelineView


class TimelineScreen(ExplorerScreen):
    FEATURED_ACTIONS = ("next_tab", "export")
    FOOTER_LABELS = frozendict({"next_tab": "lists", "zoom": "fill"})
    main_view: TableView

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Timeline")
        self._chart = TimelineView(session, make_stories_query("Stories"))
        story_tables = [
            TableView(
                session,
                "Rising now",
                make_stories_query("Rising now", StoryState.RISING, "start"),
                STORY_GROWTH_COLUMNS,
            ),
            TableView(session, "Faded", make_stories_query("Faded", StoryState.FADED, "end"), STORY_GROWTH_COLUMNS),
            TableView(session, "All", make_stories_query("Stories"), STORY_COLUMNS),
        ]
        for view in (self._chart, *story_tables):
            view.is_master = True
        self.main_view = self._chart
        self._stories_pane = Pane(self._chart, *story_tables, classes="stories")
        self._story_views = StoryViews(session)
        self._links_view = self._story_views.create_links_view()
        self.commands.register(
            {
                "closer": ScreenCommand(partial(self._chart.zoom, is_zoom_in=True), self._shows_chart),
                "further": ScreenCommand(partial(self._chart.zoom, is_zoom_in=False), self._shows_chart),
                "pan_back": ScreenCommand(partial(self._chart.pan, -1), self._shows_chart),
                "pan_on": ScreenCommand(partial(self._chart.pan, 1), self._shows_chart),
            }
        )

    def compose_panes(self) -> ComposeResult:
        story = self._story_views
        user_views = [] if self.session.profile.is_personal else [story.create_earliest_view()]
        self._update_breakpoint()
        yield self._stories_pane
        with Container(classes="story"):
            yield story.create_story_summary_view()
            yield Pane(self._links_view, story.create_story_plot_view(), *user_views, story.create_co_tags_view())

    def on_resize(self) -> None:
        self._update_breakpoint()

    def handle_pane_activated(self, pane: Pane) -> None:
        """Makes the active tab of the stories pane the `main_view`, so that the links show its cursor row."""
        if pane.view is not self.main_view and pane is self._stories_pane and isinstance(pane.view, TableView):
            self.main_view = pane.view
            self.show_row_details(self.main_view.row)
            self._show_date_range()
            self.update_footer()

    def show_row_details(self, row: Row | None) -> None:
        self._story_views.set_source(make_story_source(StoryKey.from_row(row), row["name"]) if row else None)

    def on_query_view_changed(self, event: QueryView.Changed) -> None:
        if event.view is self._chart:
            self._show_date_range()

    def _shows_chart(self) -> bool:
        return self.main_view is self._chart

    def _get_binding_state(self) -> object:
        return super()._get_binding_state(), self.main_view is self._chart

    def _update_breakpoint(self) -> None:
        self.set_class(self.app.size.width >= WIDE_MIN_WIDTH, "-wide")

    def _show_date_range(self) -> None:
        date_range = self._chart.table_state.date_range if self.main_view is self._chart else None
        self._stories_pane.set_caption(format_day_range(date_range.first, date_range.last) if date_range else "")
