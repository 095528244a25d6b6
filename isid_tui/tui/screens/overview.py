"""Screen 0: the collection's main subjects, stories and users. Each view loads independently."""

from collections import Counter
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal

from isid_tui.api import Collection
from isid_tui.model.errors import Cancelled
from isid_tui.model.rows import CHANGES_CLEANUP_TASK, NEW_UNTAGGED_CLEANUP_TASK, PRUNING_CLEANUP_TASK
from isid_tui.output.terminal.formatting import format_user_count
from isid_tui.text.escaping import pluralize
from isid_tui.tui.controllers.support import TERM_SOURCE_CAPTIONS
from isid_tui.tui.input.actions import WaitPolicy
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.messages import OpenScreen, ShowLinks
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.story_views import STORY_COLUMNS, make_stories_query
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.growth_summary import GrowthSummary, GrowthSummaryView
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.plots import ClusterSummary, SummaryView
from isid_tui.tui.widgets.query_view import QueryView
from isid_tui.tui.widgets.roots_view import RootsView
from isid_tui.tui.widgets.table_view import TableView
lazy from isid_tui.tui.screens.changes import ChangesScreen
lazy from isid_tui.tui.screens.duplicates import DuplicatesScreen
lazy from isid_tui.tui.screens.pruning.screen import PruningScreen
lazy from isid_tui.tui.screens.suggestions import SuggestionsScreen
lazy from isid_tui.tui.screens.trends.growth import GrowthScreen

_TAB_ACTIONS = ("next_tab", "previous_tab")
_COMMON_GROUND_COLUMNS = ("tag", "effective_users", "member_posts", "members")


def _build_summary(collection: Collection) -> ClusterSummary:
    stats = collection.stats()
    if collection.is_personal:
        facts = [pluralize(stats["posts"], "link")]
    else:
        facts = [pluralize(stats["posts"], "post"), format_user_count(stats["users"])]
    facts.append(pluralize(stats["tags"], "tag"))
    if stats["private"]:
        facts.append(f"{stats['private']:,} private")
    if undated := stats["posts"] - stats["dated"]:
        facts.append(f"{undated:,} undated")
    if collection.has_revisions:
        counts = Counter(collection.list_changes(suggest=False).column("change"))
        changes = ", ".join(f"{counts[kind]:,} {kind}" for kind in ("added", "removed", "modified") if counts[kind])
        facts.append(changes or "no changes")
    return ClusterSummary(collection.library.name, None, " · ".join(facts), collection.cluster().activity())


class OverviewScreen(ExplorerScreen):
    FEATURED_ACTIONS = ("next_pane", "next_tab", "plot_terms", "compare_filters")
    main_view: RootsView

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Overview")
        roots_query = Query(lambda collection: collection.tag_tree.summarize_roots())
        self.main_view = RootsView(session, "What it is about", roots_query, ("tag", "posts", "activity", "narrower"))
        self._cleanup_tasks_view = TableView(
            session,
            "To tidy",
            Query(lambda collection: collection.curate.chores()),
            ("chore", "count"),
            has_header=False,
        )
        self._main_pane = Pane(self.main_view)
        self._summary_view = SummaryView(session, Query(_build_summary))
        self._growth_view = GrowthSummaryView(session, "")
        self._default_open_command = self.commands["open"]
        self.commands.register(
            {
                "open": ScreenCommand(self._open_row, self._can_open_row),
                "growth": ScreenCommand(self._open_growth),
                "next_tab": ScreenCommand(
                    partial(self._step_horizontally, 1),
                    self._can_step_horizontally,
                    lambda: "narrower" if self.panes.active_view is self.main_view else "",
                ),
                "previous_tab": ScreenCommand(partial(self._step_horizontally, -1), self._can_step_horizontally),
            }
        )

    def compose_panes(self) -> ComposeResult:
        session = self.session
        sites_query = Query(lambda collection: collection.cluster().sites())
        tab_views = [TableView(session, "Sites", sites_query, ("site", "posts"))]
        if session.profile.is_personal:
            tab_views.insert(0, self._cleanup_tasks_view)
        else:
            users_view = TableView(session, "Who", Query(Collection.users), ("user", "urls", "first"))
            tab_views = [users_view, self._cleanup_tasks_view, *tab_views]
        if session.profile.is_team:
            query = Query(Collection.find_common_ground)
            tab_views.insert(0, TableView(session, "Common ground", query, _COMMON_GROUND_COLUMNS))
        self._summary_view.fit_height()
        self._growth_view.display = bool(session.profile.first)
        yield self._summary_view
        yield self._growth_view
        yield self._main_pane
        with Horizontal():
            yield Pane(
                TableView(session, "What happened", make_stories_query("Stories"), STORY_COLUMNS), classes="large"
            )
            yield Pane(*tab_views, classes="large" if session.profile.is_team else None)

    def update_views(self) -> None:
        super().update_views()
        self._main_pane.set_caption(TERM_SOURCE_CAPTIONS[self.session.profile.subjects])

    def on_query_view_changed(self, event: QueryView.Changed) -> None:
        """Starts the growth query after all others have ended, so that it does not compete with them."""
        views = [view for view in self.views if view.display]
        have_ended = all(view.is_current and not isinstance(view.failure, Cancelled) for view in views)
        if have_ended and self._growth_view.requested_query is None:
            self._growth_view.set_query(Query(GrowthSummary.from_collection))

    def is_ready_for(self, key: str) -> bool:
        """In the main view the tab keys move within the cursor row, so they wait for a row."""
        is_tab_key = any(action.id in _TAB_ACTIONS for action in self.session.keymap.find_actions(key))
        if is_tab_key and self.panes.active_view is self.main_view and not self.filter_box.is_open:
            return self._create_input_gate().can_dispatch(WaitPolicy.SHORT)
        return super().is_ready_for(key)

    def on_resize(self) -> None:
        self._summary_view.fit_height()

    async def on_click(self, event: events.Click) -> None:
        if event.widget is self._summary_view:
            await self.run_action("app.timeline")
        elif event.widget is self._growth_view:
            self._open_growth(falling=event.y > 0)

    def _open_growth(self, falling: bool = False) -> None:
        self.post_message(OpenScreen(GrowthScreen(self.session, falling=falling)))

    def _can_open_row(self) -> bool:
        if self.panes.active_view is self._cleanup_tasks_view:
            return self.cursor.has_row()
        return self._default_open_command.is_enabled()

    def _open_row(self) -> None:
        if self.panes.active_view is not self._cleanup_tasks_view or self.cursor.row is None:
            self._default_open_command.run()
        elif self.cursor.row["chore"] == CHANGES_CLEANUP_TASK:
            self.post_message(OpenScreen(ChangesScreen(self.session)))
        elif self.cursor.row["chore"] == NEW_UNTAGGED_CLEANUP_TASK:
            self.post_message(OpenScreen(SuggestionsScreen(self.session, "is:new")))
        elif self.cursor.row["chore"] == PRUNING_CLEANUP_TASK:
            self.post_message(OpenScreen(PruningScreen(self.session)))
        elif self.cursor.row["filter"]:
            self.post_message(ShowLinks(self.cursor.row["filter"]))
        else:
            self.post_message(OpenScreen(DuplicatesScreen(self.session)))

    def _can_step_horizontally(self) -> bool:
        return self.cursor.has_row() if self.panes.active_view is self.main_view else self.panes.has_multiple_tabs()

    async def _step_horizontally(self, step: int) -> None:
        if self.panes.active_view is self.main_view:
            self.main_view.step_child(step)
        else:
            await self.panes.step_tab(step)
