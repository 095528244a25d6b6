"""Screen 1: the topics as a tree or a flat list, beside the selected one's clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from isid_tui.api import AnyTable, Collection
from isid_tui.tui.controllers.support import SupportController
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.screens.cluster_views import TOPIC_COLUMNS, ClusterViews
from isid_tui.tui.screens.master_detail import MasterDetailScreen
from isid_tui.tui.screens.row_details import TagDetails
from isid_tui.tui.state.preferences import Preferences
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.query_view import AnyView
from isid_tui.tui.widgets.topic_view import TopicView
lazy from isid_tui.tui.dialogs.prompt import Prompt, parse_integer


@dataclass(frozen=True)
class _TopicThresholds:
    """The minimum user count and tag count of a listed topic. The field names appear in the caption."""

    users: int = 0
    tags: int = 0

    def list_topics(self, collection: Collection) -> AnyTable:
        return collection.topics(min_users=self.users, min_tags=self.tags)


def _create_detail_views(cluster: ClusterViews) -> tuple[AnyView, Sequence[AnyView]]:
    users = [] if cluster.session.profile.is_personal else [cluster.create_users_view()]
    return cluster.create_urls_view(), [*users, cluster.create_related_view(), cluster.create_sites_view()]


class TopicsScreen(MasterDetailScreen):
    FEATURED_ACTIONS = ("themes", "sort", "next_pane")
    main_view: TopicView

    def __init__(self, session: Session, preferences: Preferences) -> None:
        self._thresholds = _TopicThresholds()
        main_view = TopicView(session, "Topics", None, TOPIC_COLUMNS, "No topic is that large.")
        super().__init__(session, main_view, TagDetails(_create_detail_views))
        self._support = SupportController(self, session)
        self.commands.register(self._support.build_commands())
        self._default_open_command = self.commands["open"]
        self._default_move_command = self.commands["move"]
        self.commands.register(
            {
                "tree": ScreenCommand(self._toggle_tree, get_hint=lambda: "flat list" if main_view.is_tree else ""),
                "expand": ScreenCommand(main_view.expand_node, self._is_tree_active),
                "collapse": ScreenCommand(main_view.collapse_node, self._is_tree_active),
                "open": ScreenCommand(self._open_row, self._can_open_row),
                "move": replace(self._default_move_command, run=self._move_tag),
                "combinations": ScreenCommand(self._toggle_combinations),
                "min_users": ScreenCommand(self._prompt_for_min_users, lambda: not session.profile.is_personal),
                "min_tags": ScreenCommand(self._prompt_for_min_tags),
            }
        )
        if preferences.get("topics") == "list":
            main_view.show_list(Query(self._thresholds.list_topics, self._thresholds))
        else:
            main_view.show_tree()

    def get_preferences(self) -> Preferences:
        return {"topics": "tree" if self.main_view.is_tree else "list"}

    def format_caption(self) -> str:
        limits = [f"{name} ≥ {minimum:,}" for name, minimum in vars(self._thresholds).items() if minimum]
        return " · ".join([*limits, self._support.format_caption()])

    def go_back(self) -> None:
        """Clearing the tree's filter keeps the cursor on its tag."""
        if self.panes.active_view is self.main_view and self.main_view.table_state.filter:
            self.main_view.reveal_node()
        super().go_back()

    def _get_binding_state(self) -> object:
        return super()._get_binding_state(), self.main_view.is_tree, self._is_tree_active()

    def _is_tree_active(self) -> bool:
        return self.panes.active_view is self.main_view and self.main_view.shows_hierarchy

    def _is_group_active(self) -> bool:
        return self._is_tree_active() and self.main_view.is_on_group

    def _can_open_row(self) -> bool:
        return self._is_group_active() or self._default_open_command.is_enabled()

    def _open_row(self) -> None:
        if self._is_group_active():
            self.main_view.toggle_node()
        else:
            self._default_open_command.run()

    def _move_tag(self) -> None:
        self._default_move_command.run()
        if self._is_tree_active():
            self.main_view.reveal_node()

    def _toggle_tree(self) -> None:
        if self.main_view.is_tree:
            self._apply_thresholds(self._thresholds)
        else:
            self._thresholds = _TopicThresholds()
            self.main_view.show_tree()
            self.main_pane.set_caption(self.format_caption())

    def _toggle_combinations(self) -> None:
        self._apply_thresholds(replace(self._thresholds, tags=0 if self._thresholds.tags > 1 else 2))

    def _prompt_for_min_users(self) -> None:
        self._create_threshold_dialog("users").show(
            self.app, lambda users: self._apply_thresholds(replace(self._thresholds, users=users))
        )

    def _prompt_for_min_tags(self) -> None:
        self._create_threshold_dialog("tags").show(
            self.app, lambda tags: self._apply_thresholds(replace(self._thresholds, tags=tags))
        )

    def _create_threshold_dialog(self, field_name: str) -> Prompt[int]:
        return Prompt(
            self.session, f"Minimum {field_name}:", lambda text: parse_integer(text or "0", 0), "empty for any number"
        )

    def _apply_thresholds(self, thresholds: _TopicThresholds) -> None:
        """Thresholds apply only to the flat list, so this shows it."""
        self._thresholds = thresholds
        self.main_view.show_list(Query(thresholds.list_topics, thresholds))
        self.main_pane.set_caption(self.format_caption())
