"""Screen 7: communities, experts and likely spam, each with the details of its cursor row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Horizontal

from isid_tui.api import AnyTable, Collection, Row, Table
from isid_tui.model.keys import CommunityKey, UserKey
from isid_tui.tui.messages import OpenScreen
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.cluster_views import ClusterSource, ClusterViews
from isid_tui.tui.screens.people_views import PeopleViews, make_community_source
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.reason_label import ReasonLabel
from isid_tui.tui.widgets.table_view import TableView
lazy from isid_tui.tui.dialogs.experts import create_experts_prompt

_POST_COLUMNS = ("title", "score", "tags", "time")


@dataclass(frozen=True)
class _RankingTab:
    """A ranking, and the `panes` that show the source of its cursor row through `details`."""

    view: TableView
    details: ClusterViews
    panes: Sequence[Pane]
    get_row_source: Callable[[Row], ClusterSource]


@dataclass(frozen=True)
class _SpamFinding:
    user: str
    kind: str


def _make_expert_source(user: str, topic: tuple[str, ...]) -> ClusterSource:
    return ClusterSource(user, (user, topic), lambda collection: collection.cluster(*topic, user=user))


def _make_spam_source(row: Row) -> ClusterSource:
    finding = _SpamFinding(row["user"], row["kind"])
    return ClusterSource(finding.user, finding, lambda collection: collection.cluster(user=finding.user))


def _list_evidence(collection: Collection, source: ClusterSource) -> AnyTable:
    assert isinstance(source.key, _SpamFinding)
    return collection.list_spam_evidence(source.key.user, source.key.kind)


def _create_communities_tab(session: Session) -> _RankingTab:
    columns = "name", "users", "activity", "posts", "reason"
    view = TableView(session, "Communities", Query(Collection.find_communities), columns)
    details = PeopleViews(session)
    panes = [
        Pane(details.create_members_view(), details.create_co_tags_view()),
        Pane(details.create_urls_view(), details.create_activity_view(), classes="large"),
    ]
    return _RankingTab(view, details, panes, lambda row: make_community_source(CommunityKey.from_row(row)))


def _create_spam_tab(session: Session) -> _RankingTab:
    view = TableView(session, "Likely spam", Query(Collection.detect_spam), ("user", "kind", "score", "reason"))
    details = ClusterViews(session)
    evidence_view = details.create_table_view("Evidence", _list_evidence, _POST_COLUMNS)
    panes = [Pane(evidence_view, details.create_sites_view(), details.create_activity_view())]
    return _RankingTab(view, details, panes, _make_spam_source)


class PeopleScreen(ExplorerScreen):
    """If `topic` is given, the screen has only that topic's experts."""

    FEATURED_ACTIONS = ("next_tab", "next_pane", "experts", "mute")
    main_view: TableView

    def __init__(self, session: Session, topic: tuple[str, ...] = ()) -> None:
        super().__init__(session, "Experts" if topic else "People")
        self._topic: tuple[str, ...] = ()
        self._is_topic_selected = False
        self._topic_views = ClusterViews(session)
        self._experts_tab = self._create_experts_tab()
        self._tabs = [self._experts_tab]
        if topic:
            self._set_topic(topic)
        else:
            self._tabs = [_create_communities_tab(session), self._experts_tab, _create_spam_tab(session)]
        self._tab = self._tabs[0]
        for tab in self._tabs:
            tab.view.is_master = True
        self.main_view = self._tab.view
        self._rankings_pane = Pane(*(tab.view for tab in self._tabs))
        self.reason_label = ReasonLabel()
        self.cursor.get_scope_tags = lambda: self._topic if self._tab is self._experts_tab else ()

    def compose_panes(self) -> ComposeResult:
        self._display_detail_panes()
        yield self._rankings_pane
        with Horizontal():
            for tab in self._tabs:
                yield from tab.panes

    def handle_pane_activated(self, pane: Pane) -> None:
        """Makes the visible ranking the `main_view`."""
        if pane is not self._rankings_pane or pane.view is self.main_view:
            return
        if not self._is_topic_selected and pane.view is self._experts_tab.view:
            self._set_topic(self._get_community_tags() or self._topic)
        self._tab.details.set_source(None)
        self._tab = next(tab for tab in self._tabs if tab.view is pane.view)
        self.main_view = self._tab.view
        self._display_detail_panes()
        self.show_row_details(self.main_view.row)
        self.update_footer()

    def show_row_details(self, row: Row | None) -> None:
        self._tab.details.set_source(self._tab.get_row_source(row) if row else None)
        # With the user as the subject, muting also works from the detail panes.
        self.cursor.subject = UserKey(row["user"]) if row and "user" in row else None

    def get_suggested_topic(self) -> tuple[str, ...]:
        return self.cursor.tags or self._get_community_tags() or self._topic

    async def show_experts(self, topic: tuple[str, ...]) -> None:
        self._is_topic_selected = True
        self._set_topic(topic)
        await self._rankings_pane.action_show_tab(self._tabs.index(self._experts_tab))
        self.panes.activate_pane(self._rankings_pane)

    def _create_experts_tab(self) -> _RankingTab:
        view = self._topic_views.create_table_view(
            "Experts",
            lambda collection, source: source.resolve(collection).rank_experts(),
            ("user", "score", "reason"),
            f"Press {self.session.keymap.get_key_name('experts')} to choose a topic.",
        )
        view.set_query(Query(lambda _: Table.from_rows(["user", "reason"], [])))
        details = ClusterViews(self.session)
        panes = [Pane(details.create_posts_view("Links", _POST_COLUMNS), details.create_activity_view())]
        return _RankingTab(view, details, panes, lambda row: _make_expert_source(row["user"], self._topic))

    def _set_topic(self, topic: tuple[str, ...]) -> None:
        if source := ClusterSource.from_tags(topic):
            self._topic = topic
            self._experts_tab.view.title = f"Experts on {source.name}"
            self._topic_views.set_source(source)

    def _get_community_tags(self) -> tuple[str, ...]:
        """The leading tag of the community under the cursor, if any."""
        subject = self.main_view.row_subject
        return (subject.tag,) if isinstance(subject, CommunityKey) else ()

    def _display_detail_panes(self) -> None:
        for tab in self._tabs:
            for pane in tab.panes:
                pane.display = tab is self._tab


def prompt_for_experts(screen: ExplorerScreen) -> None:
    """Prompts for a topic, starting from the cursor's. People shows its experts in place, others on a new screen."""
    cursor = screen.cursor

    def show_experts(topic: tuple[str, ...]) -> None:
        if isinstance(screen, PeopleScreen):
            screen.call_next(screen.show_experts, topic)
            return
        experts_screen = PeopleScreen(screen.session, topic)
        experts_screen.term_source = cursor.term_source
        screen.post_message(OpenScreen(experts_screen))

    topic = screen.get_suggested_topic() if isinstance(screen, PeopleScreen) else cursor.tags
    create_experts_prompt(screen.session, cursor.collection, topic).show(screen.app, show_experts)
