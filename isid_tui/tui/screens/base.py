"""The base class of all screens: the top bar, the footer, the filter box, and the dispatch of commands."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import ActiveBinding, BindingsMap
from textual.screen import Screen

from isid_tui.api import Row, trim_incomplete_dates
from isid_tui.model.errors import TooManyTopics
from isid_tui.model.settings import Subjects
from isid_tui.tui.controllers.curation import CurationController
from isid_tui.tui.controllers.cursor import CursorContext
from isid_tui.tui.controllers.panes import PaneNavigator
from isid_tui.tui.controllers.rows import RowController
from isid_tui.tui.controllers.transfer import TransferController
from isid_tui.tui.input.actions import Action, WaitPolicy
from isid_tui.tui.input.commands import CommandRegistry, ScreenCommand, format_command_action
from isid_tui.tui.messages import ApplySettings, GoBack
from isid_tui.tui.screens.input_gate import InputGate
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.bars import Breadcrumbs, KeyFooter, TopBar, select_footer_hints
from isid_tui.tui.widgets.filter_box import FilterBox
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.query_view import AnyView, QueryView
from isid_tui.tui.widgets.reason_label import ReasonLabel
from isid_tui.tui.widgets.table_view import TableView
lazy from isid_tui.api.model_hints import is_sparse_search

_FILTER_HINT = "#tag -tag OR user: site: date: is:"


class ExplorerScreen(Screen[None], inherit_bindings=False):
    """A subclass yields its panes from `compose_panes`, and registers its own commands in `__init__`.

    Attributes:
        commands: Every action of the screen. Keys, the palette and clicks all reach it through `action_command`.
        panes: The active pane, and the focus.
        cursor: The row, tags, URL or user that commands act on.
        curation: Submits decisions and edits.
        main_view: The table whose cursor row the other views show, if any.
        reason_label: If set, it is below the panes, and shows the reason of the cursor row.
        term_source: Overrides the session's term source for this screen's queries, unless it is None.
    """

    ALLOW_IN_MAXIMIZED_VIEW = "TopBar, KeyFooter, FilterBox, ReasonLabel"
    ESCAPE_TO_MINIMIZE = False
    AUTO_FOCUS = ""
    # Ids of the actions that have priority for footer space, and footer label overrides by action id.
    FEATURED_ACTIONS: ClassVar[tuple[str, ...]] = ()
    FOOTER_LABELS: ClassVar[frozendict[str, str]] = frozendict()
    # Whether digit keys switch screens, and whether opening another screen of this type replaces this one.
    SHOWS_SCREEN_KEYS: ClassVar[bool] = True
    ALWAYS_BENEFITS_FROM_MODEL: ClassVar[bool] = False
    REPLACES_ITSELF: ClassVar[bool] = False
    # Whether the screen has the row, curation and transfer commands, which need an open collection.
    SHOWS_COLLECTION: ClassVar[bool] = True

    term_source: Subjects | None = None

    def __init__(self, session: Session, heading: str) -> None:
        super().__init__()
        self.session = session
        self.heading = heading
        self.breadcrumbs = Breadcrumbs()
        self.main_view: TableView | None = None
        self.reason_label: ReasonLabel | None = None
        self.filter_box = FilterBox(session)
        self.panes = PaneNavigator(self, self.filter_box, self.handle_pane_activated, self.update_footer)
        self.cursor = CursorContext(self, session, self.panes)
        self.curation = CurationController(self.cursor)
        self.commands = CommandRegistry()
        self.commands.register(self.panes.build_commands())
        self.commands.register(
            {
                "filter": ScreenCommand(self.prompt_for_filter, self._can_filter),
                "back": ScreenCommand(self.go_back, self._can_go_back),
                "retry": ScreenCommand(self._retry_queries),
            }
        )
        if self.SHOWS_COLLECTION:
            for controller in RowController(self.cursor), self.curation, TransferController(self.cursor):
                self.commands.register(controller.build_commands())
        self._last_binding_state: object = None
        self._has_cancel_hint = False

    def compose(self) -> ComposeResult:
        # Textual has no public API for bindings that differ between instances of a screen.
        self._bindings = BindingsMap(self.commands.build_bindings())
        self._styled_theme = self.app.theme
        self._top_bar = TopBar(self.session, self.breadcrumbs, self.SHOWS_SCREEN_KEYS)
        yield self._top_bar
        yield from self.compose_panes()
        if self.reason_label:
            yield self.reason_label
        yield KeyFooter()

    def compose_panes(self) -> ComposeResult:
        yield from ()

    @property
    def views(self) -> list[AnyView]:
        return [node for node in self.walk_children() if isinstance(node, QueryView)]

    @property
    def benefits_from_model(self) -> bool:
        """Whether the embedding model would add to the current result. If so, the app offers it once."""
        tables = (view.table for view in self.views if isinstance(view, TableView))
        return self.ALWAYS_BENEFITS_FROM_MODEL or any(map(is_sparse_search, tables))

    @property
    def shows_progress(self) -> bool:
        return self._top_bar.shows_progress or self.shows_cancel_hint

    @property
    def shows_cancel_hint(self) -> bool:
        """The filter box covers the footer, which then neither shows nor updates its hints."""
        return self._has_cancel_hint and not self.filter_box.is_open

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        self._has_cancel_hint = not self.breadcrumbs.titles and self.session.get_progress_job() is not None
        labels = {**self.commands.get_hints(), **self.FOOTER_LABELS} | (
            {"back": "cancel"} if self._has_cancel_hint else {}
        )
        return select_footer_hints(
            super().active_bindings, self.session.keymap, labels, self.FEATURED_ACTIONS, self.app.size.width
        )

    def update_views(self) -> None:
        """Updates every view from the current collection."""
        for view in self.views:
            view.update()
        self._top_bar.update()

    def show_progress(self) -> None:
        self._top_bar.update()
        for view in self.views:
            if view.job and view.job.is_slow and not view.shows_requested_query:
                view.refresh()
        if self._has_cancel_hint and self.session.get_progress_job() is None:
            # A job that was slow only between two calls leaves the binding state unchanged, and the hint showing.
            self._last_binding_state = None
        self.update_footer()

    def update_footer(self) -> None:
        """Refreshes the footer's bindings if the result of `_get_binding_state` has changed."""
        if self._last_binding_state != (binding_state := self._get_binding_state()):
            self._last_binding_state = binding_state
            self.refresh_bindings()

    def is_ready_for(self, key: str) -> bool:
        """Whether the type-ahead `key` can be dispatched now."""
        if self.filter_box.is_open:
            return key != "tab" or not self.filter_box.is_completing
        action = self._find_bound_action(key)
        return action is None or self._create_input_gate().can_dispatch(action.wait_policy)

    def get_rejection_reason(self, key: str) -> str:
        """Returns why the action bound to `key` cannot run without a row, or "" if it is not rejected."""
        action = None if self.filter_box.is_open else self._find_bound_action(key)
        if action is None or action.wait_policy in (WaitPolicy.NEVER, WaitPolicy.SHORT):
            return ""
        if not self._create_input_gate().has_results(action.wait_policy):
            return "Still working on this list. Try again in a moment."
        if (
            action.wait_policy is WaitPolicy.TO_PROMPT
            and action.id in self.commands
            and not self.commands[action.id].is_enabled()
        ):
            return f"That does not apply here: {action.help[0].lower()}{action.help[1:]}."
        return ""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.filter_box.is_open:
            return False
        return action != "command" or self.commands[str(parameters[0])].is_enabled()

    async def action_command(self, action_id: str, *arguments: object) -> None:
        await self.commands.run_command(action_id, *arguments)

    def on_mount(self) -> None:
        self.panes.activate_view(self.main_view)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        # Restyling every widget takes a fifth of the time needed to show a screen.
        event.refresh_styles = self._styled_theme != self.app.theme
        self._styled_theme = self.app.theme
        self.update_views()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget.parent, Pane) and event.widget is self.focused:
            if self.filter_box.is_open:
                self.panes.close_filter_box()
            self.panes.activate_pane(event.widget.parent)
            self._update_reason()

    def on_query_view_changed(self, event: QueryView.Changed) -> None:
        if self.shows_progress:
            self._top_bar.update()
        if event.view is self.panes.active_view:
            self.update_footer()

    def on_table_view_highlighted(self, event: TableView.Highlighted) -> None:
        if event.view is self.main_view:
            self.show_row_details(event.view.row)
        self._update_reason()
        if event.view is self.panes.active_view:
            self.update_footer()

    async def on_table_view_row_activated(self) -> None:
        await self.run_action(format_command_action("open"))

    def on_filter_box_changed(self, event: FilterBox.Changed) -> None:
        self.handle_input_text(trim_incomplete_dates(event.text))

    def on_filter_box_closed(self, event: FilterBox.Closed) -> None:
        self.panes.close_filter_box()
        self.handle_input_closed(event.is_submitted)

    async def on_filter_box_moved(self, event: FilterBox.Moved) -> None:
        if self.panes.active_view:
            await self.panes.active_view.run_action(event.action)

    def show_row_details(self, row: Row | None) -> None:
        """Called with the cursor row of `main_view` whenever it changes."""

    def handle_pane_activated(self, pane: Pane) -> None:
        """Called after `pane` is activated, including when it switches tabs."""

    def handle_input_text(self, text: str) -> None:
        if self.panes.active_table:
            self.panes.active_table.filter_by(text)

    def handle_input_closed(self, is_submitted: bool) -> None:
        if not is_submitted:
            self.handle_input_text("")

    async def prompt_for_filter(self) -> None:
        if table := self.panes.active_table:
            is_tag_table = not table.columns or table.columns[0] in ("tag", "tags")
            await self.panes.open_filter_box("/", table.table_state.filter, _FILTER_HINT, has_completion=is_tag_table)

    def go_back(self) -> None:
        table = self.panes.active_table
        if table and table.table_state.filter and not (table.job and table.job.was_slow_at(self.session.key_timestamp)):
            self.handle_input_text("")
        elif self.maximized:
            self.minimize()
            self.panes.activate_view(self.main_view)
        elif self.breadcrumbs.titles:
            self.post_message(GoBack())
        elif self.session.was_progress_visible:
            self.session.cancel_jobs()
        else:
            self.panes.activate_view(self.main_view)
        self.update_footer()

    def _update_reason(self) -> None:
        if self.reason_label:
            self.reason_label.show_reason([self.panes.active_table, self.main_view])

    def _retry_queries(self) -> None:
        for view in self.views:
            if isinstance(view.failure, TooManyTopics):
                self.post_message(ApplySettings(self.session.with_support(view.failure.suggestion)))
            else:
                view.retry()

    def _get_binding_state(self) -> object:
        """Returns a comparable snapshot of the state that determines which actions are enabled."""
        table = self.panes.active_table
        has_rows = None if table is None or table.table is None else bool(table.table)
        return (
            has_rows,
            self._can_go_back(),
            self.session.get_progress_job() is None,
            self._has_cancel_hint,
            self.app.size.width,
            type(self.cursor.row_subject),
            min(2, len(self.cursor.tags)),
        )

    def _can_filter(self) -> bool:
        table = self.panes.active_table
        return table is not None and table.has_header

    def _can_go_back(self) -> bool:
        is_filtered = self.panes.active_table is not None and bool(self.panes.active_table.table_state.filter)
        is_secondary_view_active = self.main_view is not None and self.panes.active_view is not self.main_view
        return bool(
            self.breadcrumbs.titles
            or self.maximized
            or is_filtered
            or is_secondary_view_active
            or self.session.get_progress_job()
        )

    def _find_bound_action(self, key: str) -> Action | None:
        nodes = (self.focused, self, self.app)
        actions = self.session.keymap.find_actions(key)
        return next((action for action in actions if any(resolve_action(node, action.id) for node in nodes)), None)

    def _create_input_gate(self) -> InputGate:
        views = [view for view in (self.main_view, self.panes.active_view) if view is not None and view.display]
        return InputGate(views, self.session.decision_jobs)


def resolve_action(node: object, action_id: str) -> str | None:
    """Returns the Textual action string that runs `action_id` on `node`, or None if `node` does not implement it."""
    if isinstance(node, ExplorerScreen) and action_id in node.commands:
        return format_command_action(action_id)
    return action_id if hasattr(node, f"action_{action_id}") else None
