"""The Textual app. It owns the session and the screen history, and handles the messages that screens post."""

import os
import signal
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from rich.console import RenderableType
from textual import events
from textual.actions import ActionParseResult
from textual.app import App
from textual.binding import BindingType
from textual.dom import DOMNode
from textual.filter import LineFilter

from isid_tui.model.errors import IsidError
from isid_tui.runtime.crash_reports import format_crash_report
from isid_tui.tui import themes
from isid_tui.tui.embedding_model import ModelController
from isid_tui.tui.history import ScreenHistory
from isid_tui.tui.input.keymap import build_bindings
from isid_tui.tui.key_queue import InputEvent, KeyQueue
from isid_tui.tui.loading import LibraryLoader, create_report_screen
from isid_tui.tui.messages import (
    ApplySettings,
    AwaitPush,
    ChangeLibrary,
    GoBack,
    OpenDetails,
    OpenSample,
    OpenScreen,
    RefreshCollection,
    SaveDecision,
    ShowInFull,
    ShowLinks,
)
from isid_tui.tui.notifications import notify_error, notify_user
from isid_tui.tui.palette import ActionProvider, Palette, iter_available_actions
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.insights import InsightsScreen
from isid_tui.tui.screens.links import LinksScreen
from isid_tui.tui.screens.overview import OverviewScreen
from isid_tui.tui.screens.people import PeopleScreen, prompt_for_experts
from isid_tui.tui.screens.tags import TagsScreen
from isid_tui.tui.screens.text import TextScreen
from isid_tui.tui.screens.timeline import TimelineScreen
from isid_tui.tui.screens.topics import TopicsScreen
from isid_tui.tui.screens.trends.screen import TrendsScreen
from isid_tui.tui.state import preferences
from isid_tui.tui.state.jobs import PROGRESS_DELAY_SECONDS
from isid_tui.tui.state.queries import Failure
from isid_tui.tui.state.session import OpenRequest, Session
from isid_tui.tui.sync_controller import SyncController
from isid_tui.tui.system.ansi_filter import AnsiCompactionFilter
from isid_tui.tui.system.crash_stacks import format_crash_stacks
from isid_tui.tui.updates import ScreenUpdater
from isid_tui.tui.widgets.bars import MAIN_SCREENS, list_main_screens
lazy from isid_tui.tui.dialogs import settings as setting_prompts
lazy from isid_tui.tui.dialogs.add import AddDialog
lazy from isid_tui.tui.dialogs.digest import prompt_for_digest
lazy from isid_tui.tui.screens.changes import ChangesScreen
lazy from isid_tui.tui.screens.comparison import prompt_for_comparison
lazy from isid_tui.tui.screens.details import create_detail_screen
lazy from isid_tui.tui.screens.duplicates import DuplicatesScreen
lazy from isid_tui.tui.screens.help import HelpScreen
lazy from isid_tui.tui.screens.lists import DecisionsScreen, SourcesScreen
lazy from isid_tui.tui.screens.pruning.screen import PruningScreen
lazy from isid_tui.tui.screens.recommendations import SimilarLinksScreen
lazy from isid_tui.tui.screens.search import SearchScreen
lazy from isid_tui.tui.screens.suggestions import SuggestionsScreen
lazy from isid_tui.tui.screens.term_plot import prompt_for_plot
lazy from isid_tui.tui.screens.themes import ThemesScreen
lazy from isid_tui.tui.screens.welcome import WelcomeScreen

_TERMINAL_POLL_SECONDS = 1.0
_GLOBAL_ACTIONS = (
    "add",
    "pull",
    "add_remote",
    "report",
    "theme",
    "palette",
    "help",
    "forward",
    "suspend_process",
    "quit",
)
_COLLECTION_ACTIONS = (
    *MAIN_SCREENS,
    *("themes", "duplicates", "prune", "suggestions", "decisions", "sources", "changes", "search"),
    *("plot_terms", "compare_filters", "experts", "more_like"),
    *("dates", "timezone", "stemming", "subjects", "normalize", "undo", "redo", "digest", "download_model", "push"),
)


class IsidApp(App[Failure], inherit_bindings=False):
    """`run` returns None, or the error that prevented the collection from opening."""

    TITLE = "isid"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = build_bindings(*_GLOBAL_ACTIONS, *_COLLECTION_ACTIONS)
    COMMANDS: ClassVar = {ActionProvider}
    ENABLE_COMMAND_PALETTE = False  # The configurable `palette` action replaces Textual's binding.

    def __init__(self, session: Session, open_request: OpenRequest) -> None:
        super().__init__(ansi_color=True)
        self.session = session
        self.crash_report = ""
        self.history = ScreenHistory(self)
        self.updater = ScreenUpdater(self, session, self.history)
        self.key_queue = KeyQueue(self, self._dispatch_input)
        self._open_request = open_request
        self._loader = LibraryLoader(self, session, self.history, self._show_collection)
        self._model_controller = ModelController(self, session, self.history, self.updater)
        self._sync_controller = SyncController(self, session, self.history, self._loader)
        self._ansi_filter = AnsiCompactionFilter()
        self.animation_level = "none"
        for theme in themes.THEMES:
            self.register_theme(theme)
        # Assigning `self.theme` would parse all the CSS a second time before the first frame.
        self.set_reactive(App.theme, themes.select_theme(preferences.load_preferences("theme").get("theme")))
        self.stylesheet.set_variables(self.get_css_variables())

    async def on_mount(self) -> None:
        self.set_keymap(self.session.keymap.to_textual_keymap())
        self.updater.start_timers()
        self._model_controller.start_timer()
        # After Ctrl-Z the shell has overwritten the screen, and Textual may repaint only changed regions.
        self.app_resume_signal.subscribe(self, lambda _: self.refresh())
        self.set_interval(_TERMINAL_POLL_SECONDS, self._check_terminal)
        load_job = self.session.load_job
        if load_job:
            load_job.wait(PROGRESS_DELAY_SECONDS / 3)
        if load_job and not load_job.is_running and not load_job.future.exception():
            await self._loader.finish_loading(self._open_request, at_launch=True)
        else:
            await self.history.reset_screens({"welcome": WelcomeScreen(self.session)}, "welcome")
            if load_job:
                self.run_worker(self._loader.finish_loading(self._open_request, at_launch=True))
        self.run_worker(self.key_queue.process_events(), group="keys")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.key_queue.put(event)
        else:
            await super().on_event(event)

    @contextmanager
    def batch_update(self) -> Generator[None]:
        """Wakes the screen after a batch. A screen skips repaints during a batch, and Textual wakes only the app
        afterwards.
        """
        with super().batch_update():
            yield
        if self.screen_stack:
            self.screen.check_idle()

    async def run_action(
        self,
        # Textual evaluates this signature, and its alias is a string, which does not support `|`.
        action: "str | ActionParseResult",  # noqa: UP037
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """Runs `action`, and shows an IsidError or OSError that it raises as a notification."""
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except (IsidError, OSError) as error:
            notify_error(self, error)
            return True

    def panic(self, *renderables: RenderableType) -> None:
        """Exits with a `crash_report` for the launcher to print. Textual's `renderables` would show user data."""
        self._return_code = 1
        self.crash_report = self.crash_report or format_crash_report(format_crash_stacks(self._exception, renderables))
        super().panic()

    def _fatal_error(self) -> None:
        """Textual's implementation prints every frame's local variables."""
        self.panic()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), self._ansi_filter]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "more_like":
            screen = self.history.current_screen
            return screen is not None and screen.cursor.selected_links is not None
        return self.session.is_open or action not in _COLLECTION_ACTIONS

    def save_preferences(self) -> None:
        """Saves the main screen's name and the settings of Topics and Trends for the next run."""
        topics = self.history.main_screens.get("topics")
        trends = self.history.main_screens.get("trends")
        if isinstance(topics, TopicsScreen) and isinstance(trends, TrendsScreen):
            state = {"screen": self.history.main_screen_name, **topics.get_preferences(), **trends.get_preferences()}
            preferences.save_preferences(self.session.library.location.key, state)

    # Message handlers.

    async def on_open_details(self, message: OpenDetails) -> None:
        await self.history.open_screen(create_detail_screen(self.session, message))

    async def on_open_screen(self, message: OpenScreen) -> None:
        assert isinstance(message.screen, ExplorerScreen)
        await self.history.open_screen(message.screen)

    async def on_show_links(self, message: ShowLinks) -> None:
        await self.history.switch_main_screen("links")
        links = self.history.main_screens["links"]
        links.panes.activate_view(links.main_view)
        links.handle_input_text(message.filter)

    async def on_show_in_full(self, message: ShowInFull) -> None:
        await self.history.open_screen(TextScreen(self.session, "In full", message.text, is_framed=False))

    async def on_go_back(self, _: GoBack) -> None:
        await self.history.go_back()

    def on_open_sample(self, _: OpenSample) -> None:
        self._loader.open_sample()

    def on_apply_settings(self, message: ApplySettings) -> None:
        self.session.apply_settings(message.settings)
        self.updater.rerun_queries()

    def on_save_decision(self, message: SaveDecision) -> None:
        self.updater.save_decision(message)

    def on_change_library(self, message: ChangeLibrary) -> None:
        self.updater.change_library(message.work)

    def on_refresh_collection(self, _: RefreshCollection) -> None:
        self.updater.refresh_collection()

    def on_await_push(self, _: AwaitPush) -> None:
        self.run_worker(self._sync_controller.report_push())

    # Actions available on every screen.

    async def action_overview(self) -> None:
        await self.history.switch_main_screen("overview")

    async def action_topics(self) -> None:
        await self.history.switch_main_screen("topics")

    async def action_trends(self) -> None:
        await self.history.switch_main_screen("trends")

    async def action_tags(self) -> None:
        await self.history.switch_main_screen("tags")

    async def action_insights(self) -> None:
        await self.history.switch_main_screen("insights")

    async def action_timeline(self) -> None:
        await self.history.switch_main_screen("timeline")

    async def action_links(self) -> None:
        await self.history.switch_main_screen("links")

    async def action_people(self) -> None:
        if self.session.profile.is_personal:
            notify_user(self, "People compares several users, and this is one person's collection.")
        else:
            await self.history.switch_main_screen("people")

    def action_experts(self) -> None:
        if self.session.profile.is_personal:
            notify_user(self, "Ranking experts needs several users, and this is one person's collection.")
        elif screen := self.history.current_screen:
            prompt_for_experts(screen)

    async def action_more_like(self) -> None:
        if (screen := self.history.current_screen) and (links := screen.cursor.selected_links):
            await self.history.open_screen(SimilarLinksScreen(self.session, links))

    async def action_suggestions(self) -> None:
        await self.history.open_screen(SuggestionsScreen(self.session))

    async def action_themes(self) -> None:
        await self.history.open_screen(ThemesScreen(self.session))

    async def action_duplicates(self) -> None:
        await self.history.open_screen(DuplicatesScreen(self.session))

    async def action_prune(self) -> None:
        if not isinstance(self.screen, PruningScreen):
            await self.history.open_screen(PruningScreen(self.session))

    async def action_decisions(self) -> None:
        await self.history.open_screen(DecisionsScreen(self.session))

    async def action_sources(self) -> None:
        await self.history.open_screen(SourcesScreen(self.session))

    async def action_changes(self) -> None:
        await self.history.open_screen(ChangesScreen(self.session))

    async def action_report(self) -> None:
        await self.history.open_screen(create_report_screen(self.session))

    async def action_forward(self) -> None:
        await self.history.go_forward()

    async def action_search(self) -> None:
        screen = self.screen if isinstance(self.screen, SearchScreen) else SearchScreen(self.session)
        if screen is not self.screen:
            await self.history.open_screen(screen)
        await screen.prompt_for_query()

    async def action_help(self) -> None:
        if isinstance(self.screen, HelpScreen):
            await self.history.go_back()
        else:
            available_action_ids = {entry.action.id for entry in iter_available_actions(self.screen)}
            await self.history.open_screen(HelpScreen(self.session, available_action_ids, self.size.width))

    def action_plot_terms(self) -> None:
        if screen := self.history.current_screen:
            prompt_for_plot(screen.cursor)

    def action_compare_filters(self) -> None:
        if screen := self.history.current_screen:
            prompt_for_comparison(screen.cursor)

    def action_palette(self) -> None:
        self.push_screen(Palette())

    def action_normalize(self) -> None:
        self.updater.save_decision(SaveDecision(lambda collection: collection.curate.normalize()))

    def action_undo(self) -> None:
        self.updater.save_decision(SaveDecision(lambda collection: collection.curate.undo(), "Undone", "redo"))

    def action_redo(self) -> None:
        self.updater.save_decision(SaveDecision(lambda collection: collection.curate.redo(), "Redone"))

    def action_dates(self) -> None:
        setting_prompts.prompt_for_dates(self, self.session)

    def action_timezone(self) -> None:
        setting_prompts.prompt_for_timezone(self, self.session)

    def action_stemming(self) -> None:
        setting_prompts.prompt_for_stemming(self, self.session)

    def action_subjects(self) -> None:
        setting_prompts.prompt_for_term_source(self, self.session)

    def action_theme(self) -> None:
        setting_prompts.prompt_for_theme(self, self.session)

    def action_add(self) -> None:
        def add_path(path: Path) -> None:
            if self.session.load_job:
                notify_user(self, "A load is running. Add this when it has ended.", "warning")
            else:
                self._loader.add_path(path)

        AddDialog(self.session).show(self, add_path)

    def action_pull(self) -> None:
        self._sync_controller.request_pull()

    def action_push(self) -> None:
        self._sync_controller.request_push()

    def action_add_remote(self) -> None:
        self._sync_controller.prompt_for_remote()

    def action_download_model(self) -> None:
        self._model_controller.start_download()

    def action_digest(self) -> None:
        trends = self.history.main_screens["trends"]
        assert isinstance(trends, TrendsScreen)
        prompt_for_digest(self, self.session, trends.period, trends.scoring.epsilon, trends.spec.count)

    async def _dispatch_input(self, event: InputEvent) -> None:
        self.session.key_timestamp = event.time
        if self._notifications:
            self.clear_notifications()
        await super().on_event(event)

    async def _show_collection(self, needs_new_screens: bool) -> None:
        if needs_new_screens:
            session = self.session
            saved_preferences = preferences.load_preferences(session.library.location.key)
            main_screens = {
                "overview": OverviewScreen(session),
                "topics": TopicsScreen(session, saved_preferences),
                "trends": TrendsScreen(session, saved_preferences),
                "tags": TagsScreen(session),
                "insights": InsightsScreen(session),
                "timeline": TimelineScreen(session),
                "links": LinksScreen(session),
                "people": PeopleScreen(session),
            }
            names = list_main_screens(session)
            await self.history.reset_screens(
                main_screens, next((name for name in names if name == saved_preferences.get("screen")), "overview")
            )
        self.updater.rerun_queries()

    def _check_terminal(self) -> None:
        """Raises SIGHUP if stdin is no longer a terminal. A dropped connection does not always send the signal."""
        if not self.is_headless and not os.isatty(0):
            signal.raise_signal(signal.SIGHUP)
