"""The screen of one topic, tag, URL, user, site, story or community: a summary above groups of tabs."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Grid

from isid_tui.api import Collection
from isid_tui.model.keys import CommunityKey, SiteKey, StoryKey, TagKey, TopicKey, UrlKey, UserKey
from isid_tui.output.terminal.growth_text import describe_growth
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.controllers.cursor import get_subject_tags
from isid_tui.tui.messages import OpenDetails, SubjectKey
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.cluster_views import ClusterSource, ClusterViews
from isid_tui.tui.screens.people_views import PeopleViews, make_community_source
from isid_tui.tui.screens.story_views import StoryViews, make_story_source
from isid_tui.tui.state.queries import QueryRunner
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.plots import SummaryView
from isid_tui.tui.widgets.query_view import AnyView
from isid_tui.tui.widgets.reason_label import ReasonLabel


class DetailScreen(ExplorerScreen):
    """Lays out four tab groups in two rows. If a right-hand group is empty, the left-hand group takes the full row."""

    def __init__(
        self,
        session: Session,
        heading: str,
        subject: SubjectKey | None,
        summary: SummaryView,
        groups: Sequence[Sequence[AnyView]],
        sentence: str = "",
    ) -> None:
        super().__init__(session, heading)
        self.cursor.subject = subject
        self.summary_view = summary
        self._tab_groups = groups
        self._sentence = sentence

    def compose_panes(self) -> ComposeResult:
        self.summary_view.fit_height(self._sentence)
        yield self.summary_view
        with Grid():
            for left, right in (self._tab_groups[:2], self._tab_groups[2:]):
                yield Pane(*left, classes="" if right else "full-row")
                if right:
                    yield Pane(*right)

    def on_resize(self) -> None:
        self.summary_view.fit_height(self._sentence)


def _create_neighbors_view(cluster: ClusterViews) -> AnyView:
    return cluster.create_table_view(
        "Tree",
        lambda collection, source: collection.tag_tree.list_neighbors(source.tags[0]),
        ("tag", "relation", "posts"),
        "No parent and no children.",
    )


class TopicScreen(DetailScreen):
    """The first pane shows topics for a TagKey, and URLs for a TopicKey."""

    def __init__(self, session: Session, subject: TagKey | TopicKey) -> None:
        tags = get_subject_tags(subject)
        cluster = ClusterViews(session, ClusterSource.from_tags(tags))
        urls: list[AnyView] = [
            cluster.create_urls_view(),
            cluster.create_outliers_view(),
            cluster.create_activity_view(),
        ]
        users: list[AnyView] = (
            [] if session.profile.is_personal else [cluster.create_users_view(), cluster.create_earliest_view()]
        )
        other_views: list[AnyView] = [cluster.create_co_tags_view(), cluster.create_sites_view()]
        if len(tags) == 1:
            topics: list[AnyView] = [cluster.create_topics_view(), cluster.create_related_view()]
            other_views = [_create_neighbors_view(cluster), *other_views, cluster.create_raw_tags_view()]
        else:
            topics = [cluster.create_narrower_view(), cluster.create_broader_view(), cluster.create_related_view()]
        if isinstance(subject, TopicKey):
            groups = [urls, users, topics, other_views]
        elif users:
            groups = [topics, users, urls, other_views]
        else:
            groups = [topics, other_views, urls, []]
        super().__init__(session, " + ".join(tags), subject, cluster.create_summary_view(), groups)
        self.reason_label = ReasonLabel()
        self._coherence_runner: QueryRunner[float | None] = QueryRunner(self, session, self._show_coherence)
        self._growth_runner: QueryRunner[str] = QueryRunner(self, session, self._show_growth)
        self._summary_version: object = None
        if session.profile.first:
            self.summary_view.detail_text = ""

    def update_views(self) -> None:
        super().update_views()
        if self._summary_version is not self.session.version:
            self._summary_version = self.session.version
            self._coherence_runner.run_query(self._calculate_coherence)
            if self.summary_view.detail_text is not None:
                self._growth_runner.run_query(self._describe_growth)

    def _describe_growth(self, collection: Collection) -> str:
        return describe_growth(collection.cluster(*get_subject_tags(self.cursor.subject)).estimate_growth())

    def _show_growth(self, text: str) -> None:
        self.summary_view.detail_text = text
        self.summary_view.redraw()

    def _calculate_coherence(self, collection: Collection) -> float | None:
        """Returns None if coherence needs keyword extraction for a large library, which runs only on request."""
        insights = collection.insights
        return insights.coherence(*get_subject_tags(self.cursor.subject)) if insights.are_keywords_cheap() else None

    def _show_coherence(self, coherence: float | None) -> None:
        status_text = "" if coherence is None else f"coherence {coherence:.2f}"
        if status_text != self.summary_view.status_text:
            self.summary_view.status_text = status_text
            self.summary_view.redraw()


def _make_filtered_source(name: str, scope_tags: tuple[str, ...] = (), **filters: str) -> ClusterSource:
    label = f"{name} in {' + '.join(scope_tags)}" if scope_tags else name
    url = filters.get("url", "")
    return ClusterSource(
        label, (scope_tags, filters), lambda collection: collection.cluster(*scope_tags, **filters), url=url
    )


def _create_url_screen(session: Session, subject: UrlKey, title: str, scope_tags: tuple[str, ...]) -> DetailScreen:
    url = subject.url
    columns = ("user", "score", "tags", "time")
    cluster = ClusterViews(session, _make_filtered_source(title or url, url=url))
    keywords = cluster.create_table_view(
        "Keywords", lambda collection, _: collection.insights.keywords(url), ("keyword", "tfidf", "tf")
    )
    groups: list[list[AnyView]]
    if session.profile.is_personal:
        personal_views: list[AnyView] = [cluster.create_notes_view(), cluster.create_posts_view("Saved", columns)]
        groups = [
            personal_views,
            [cluster.create_co_tags_view(), keywords],
            [cluster.create_similar_view()],
            [cluster.create_topics_view(url=url)],
        ]
    else:
        user_views: list[AnyView] = [
            cluster.create_posts_view("All users" if scope_tags else "Users", columns),
            cluster.create_activity_view(),
        ]
        if scope_tags:
            scoped_cluster = ClusterViews(session, _make_filtered_source(title or url, scope_tags, url=url))
            user_views.insert(0, scoped_cluster.create_posts_view(f"Users in {' + '.join(scope_tags)}", columns))
        groups = [
            user_views,
            [cluster.create_co_tags_view(), keywords],
            [cluster.create_notes_view(), cluster.create_similar_view()],
            [cluster.create_topics_view(url=url)],
        ]
    return DetailScreen(session, title or url, subject, cluster.create_summary_view(sentence=url), groups, url)


class UserScreen(DetailScreen):
    def __init__(self, session: Session, subject: UserKey, scope_tags: tuple[str, ...]) -> None:
        user = subject.name
        columns = ("title", "score", "tags", "time")
        cluster = PeopleViews(session, _make_filtered_source(user, user=user))
        post_views: list[AnyView] = [
            cluster.create_posts_view("All URLs" if scope_tags else "URLs", columns),
            cluster.create_activity_view(),
        ]
        if scope_tags:
            scoped_cluster = ClusterViews(session, _make_filtered_source(user, scope_tags, user=user))
            post_views.insert(0, scoped_cluster.create_posts_view(f"URLs in {' + '.join(scope_tags)}", columns))
        groups: list[list[AnyView]] = [
            post_views,
            [cluster.create_specialities_view(), cluster.create_co_tags_view(), cluster.create_sites_view()],
            [
                cluster.create_recommendations_view(),
                cluster.create_communities_view(),
                cluster.create_topics_view(user=user),
            ],
            [cluster.create_similar_users_view()],
        ]
        super().__init__(session, user, subject, cluster.create_summary_view(), groups)
        self.reason_label = ReasonLabel()
        self.summary_view.detail_text = ""
        self._user = user
        self._communities_runner: QueryRunner[str] = QueryRunner(self, session, self._show_communities)
        self._summary_version: object = None

    def update_views(self) -> None:
        super().update_views()
        if self._summary_version is not self.session.version:
            self._summary_version = self.session.version
            self._communities_runner.run_query(self._describe_communities)

    def _describe_communities(self, collection: Collection) -> str:
        names = collection.find_communities(self._user).column("name")
        if not names:
            return "In no community"
        return sanitize_line(f"{'Community' if len(names) == 1 else 'Communities'}: {' · '.join(names)}")

    def _show_communities(self, text: str) -> None:
        self.summary_view.detail_text = text
        self.summary_view.redraw()


def _create_community_screen(session: Session, subject: CommunityKey) -> DetailScreen:
    cluster = PeopleViews(session, make_community_source(subject))
    groups: list[list[AnyView]] = [
        [cluster.create_members_view()],
        [cluster.create_co_tags_view(), cluster.create_sites_view()],
        [cluster.create_urls_view(), cluster.create_activity_view()],
        [],
    ]
    screen = DetailScreen(session, subject.name, subject, cluster.create_summary_view(), groups)
    screen.reason_label = ReasonLabel()
    return screen


def _create_site_screen(session: Session, subject: SiteKey, scope_tags: tuple[str, ...]) -> DetailScreen:
    source = _make_filtered_source(subject.name, scope_tags, site=subject.name)
    cluster = ClusterViews(session, source)
    users: list[AnyView] = [] if session.profile.is_personal else [cluster.create_users_view()]
    groups: list[list[AnyView]] = [
        [cluster.create_urls_view(), cluster.create_activity_view()],
        users,
        [cluster.create_topics_view(site=subject.name)],
        [cluster.create_co_tags_view()],
    ]
    return DetailScreen(session, source.name, subject, cluster.create_summary_view(), groups)


def _create_story_screen(session: Session, subject: StoryKey, name: str) -> DetailScreen:
    story = StoryViews(session, make_story_source(subject, name))
    user_views: list[AnyView] = (
        [] if session.profile.is_personal else [story.create_earliest_view(), story.create_users_view()]
    )
    groups: list[list[AnyView]] = [
        [story.create_links_view()],
        user_views,
        [story.create_story_plot_view()],
        [story.create_co_tags_view(), story.create_sites_view()],
    ]
    return DetailScreen(session, name, subject, story.create_story_summary_view(), groups)


def create_detail_screen(session: Session, request: OpenDetails) -> DetailScreen:
    screen = _create_subject_screen(session, request)
    screen.term_source = request.term_source
    return screen


def _create_subject_screen(session: Session, request: OpenDetails) -> DetailScreen:
    match request.subject:
        case TagKey() | TopicKey():
            return TopicScreen(session, request.subject)
        case UrlKey():
            return _create_url_screen(session, request.subject, request.title, request.within)
        case UserKey():
            return UserScreen(session, request.subject, request.within)
        case CommunityKey():
            return _create_community_screen(session, request.subject)
        case StoryKey():
            return _create_story_screen(session, request.subject, request.title)
        case SiteKey():
            return _create_site_screen(session, request.subject, request.within)
