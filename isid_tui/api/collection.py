"""`Collection`, the query interface: a library with a tag normalization, support, date range and privacy setting."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from isid_tui.api.library_file import LibraryFile
from isid_tui.api.settings import Settings
from isid_tui.api.snapshot import Snapshot
from isid_tui.engine.library_version import LibraryVersion
from isid_tui.engine.numeric import calendar
from isid_tui.engine.view import View, filter_index_decisions
from isid_tui.model import rows
from isid_tui.model.decisions import Decision, Mute
from isid_tui.model.edits import Drop
from isid_tui.model.settings import (
    DEFAULT_MEASURE,
    Count,
    Searched,
    SpamKind,
    StoryKind,
    StoryState,
    Subjects,
    TrendOf,
    Unit,
    parse_enum,
)
from isid_tui.model.timezones import normalize_timezone
from isid_tui.runtime import files
lazy from isid_tui.api.cluster import Cluster
lazy from isid_tui.api.communities import Community, CommunityQueries
lazy from isid_tui.api.curation.curator import Curator
lazy from isid_tui.api.experts import list_specialities
lazy from isid_tui.api.fetching import fetch_pages
lazy from isid_tui.api.insights import Insights
lazy from isid_tui.api.queries import (
    common_ground,
    comparing,
    housekeeping,
    listings,
    plotting,
    recommending,
    searching,
    theme_links,
)
lazy from isid_tui.api.queries.changes import list_changes
lazy from isid_tui.api.queries.growth import GrowthQueries
lazy from isid_tui.api.spam import detect_spam, list_spam_evidence
lazy from isid_tui.api.stories import Story, StoryQueries
lazy from isid_tui.api.sync.planning import plan_push
lazy from isid_tui.api.sync.push_plan import OutcomeCallback, PushPlan
lazy from isid_tui.api.sync.pushing import apply_push
lazy from isid_tui.api.tables import bookmarks, links
lazy from isid_tui.api.tables.approximate import apply_semantic_option
lazy from isid_tui.api.tables.sources import build_source_table
lazy from isid_tui.api.tables.table import AnyTable, Table
lazy from isid_tui.api.tag_tree import TagTreeQueries
lazy from isid_tui.api.trends import Trends
lazy from isid_tui.model.keys import StoryKey

__all__ = ["Collection", "Settings", "get_period_unit"]


class Collection:
    """The query interface of a library. Derived data is built on first use and cached between runs.

    `notice` describes decisions that were migrated on opening, or an invalid ISID_MODEL. It is otherwise empty.
    """

    def __init__(self, library: LibraryFile, settings: Settings, version: LibraryVersion, notice: str = "") -> None:
        self.library = library
        self.settings = settings
        self.notice = notice
        self._session_decisions: list[Decision] = []
        self._file_signatures = self._read_file_signatures()
        decisions = library.curation.read()
        view = View(version.with_timezone(self._resolve_timezone()), settings.build_scope(), decisions)
        self.snapshot = Snapshot(view, decisions, settings.support, settings.parse_subjects())

    def refresh(self, force: bool = False) -> bool:
        """Reloads the posts, decisions, pages and stored time zone. Returns whether any changed.

        `force` also discards the results in memory, such as those computed before the model was downloaded.
        """
        file_signatures = self._read_file_signatures()
        view = self.snapshot.tag_view
        version = view.version.get_latest()
        if not force and file_signatures == self._file_signatures and version is view.version:
            return False
        decisions = self.library.curation.read()
        version = version.with_timezone(self._resolve_timezone())
        if force or version is not view.version or filter_index_decisions(decisions) != view.decisions:
            view = View(version, view.scope, decisions)
        self.snapshot = replace(self.snapshot, tag_view=view, decisions=decisions)
        self._file_signatures = file_signatures
        return True

    def using(self, **settings: Any) -> Collection:
        """Returns the same library with other `settings`, as in `using(since="2020", support=5)`."""
        other = copy.copy(self)
        other.settings = replace(self.settings, **settings)
        if other.settings != self.settings:
            view = self.snapshot.tag_view.with_scope(other.settings.build_scope())
            if other.settings.timezone != self.settings.timezone:
                view = View(view.version.with_timezone(other._resolve_timezone()), view.scope, self.snapshot.decisions)
            other.snapshot = Snapshot(
                view, self.snapshot.decisions, other.settings.support, other.settings.parse_subjects()
            )
        return other

    def public(self) -> Collection:
        """The collection without private bookmarks, private tags and data derived from them, for sharing."""
        return self.using(private=False, subjects=self.subjects) if self.snapshot.has_private else self

    @property
    def curate(self) -> Curator:
        """The curation interface: `collection.curate.merge("js", "javascript")`."""
        return Curator(self, self._session_decisions)

    @property
    def insights(self) -> Insights:
        """The interface to the ISID paper's figures, keywords, coherence and suggested tags."""
        return Insights(self.snapshot)

    @property
    def tag_tree(self) -> TagTreeQueries:
        """The interface to single nodes of the tag tree: `collection.tag_tree.list_children("rock")`."""
        return TagTreeQueries(self.snapshot)

    @property
    def support(self) -> int:
        """The minimum post count of a topic. The default depends on the library's size."""
        return self.snapshot.support

    @property
    def timezone(self) -> str:
        """The canonical name of the zone in which days and periods begin."""
        return self.snapshot.tag_view.version.timezone

    @property
    def is_personal(self) -> bool:
        """Whether all posts in the library belong to one user."""
        return self.snapshot.tag_view.get_posts().is_personal

    @property
    def has_revisions(self) -> bool:
        """Whether a previous export is known, which `list_changes` needs for comparison."""
        return self.snapshot.tag_view.get_posts().has_revisions

    @property
    def subjects(self) -> Subjects:
        """The term source of topics, themes and clusters. The default depends on the fraction of tagged posts."""
        return self.snapshot.subjects

    def usual_unit(self) -> Unit:
        """The shortest period unit (month, quarter or year) with enough posts to detect a trend."""
        index = self.snapshot.view.without_date_range().get_index()
        posts = index.tagged_by_day if index.totals.tagged else index.posts_by_day
        return calendar.choose_period_unit(posts, index.span)

    def stats(self) -> rows.Stats:
        """The totals of what is in scope, its first and last day, and the support."""
        index = self.snapshot.tag_view.get_index()
        totals = index.totals
        return {
            "posts": totals.posts,
            "users": totals.users,
            "urls": totals.urls,
            "tags": totals.tags,
            "private": totals.private,
            "tagged": totals.tagged,
            "dated": totals.dated,
            "first": calendar.format_day(index.span.first) if index.span else None,
            "last": calendar.format_day(index.span.last) if index.span else None,
            "support": self.support,
        }

    def list_languages(self) -> list[str]:
        """The ISO 639-1 codes of the languages of titles and notes: the `languages` setting, or else as detected."""
        return self.snapshot.tag_view.get_languages()

    def cluster(self, *tags: str, url: str | None = None, user: str | None = None, site: str | None = None) -> Cluster:
        """The posts that have all `tags` and match `url`, `user` and `site`. The tags need not form a topic."""
        return Cluster.from_query(self.snapshot, tags, url, user, site)

    def urls(self, *tags: str, user: str | None = None) -> Table[rows.UrlRow]:
        """Returns the URLs that were saved with all `tags`, optionally by one `user`, ranked by saves and score."""
        return self.cluster(*tags, user=user).urls()

    def users(self, *tags: str, url: str | None = None) -> Table[rows.UserRow]:
        """Returns the users who have a post with all `tags`, optionally of one `url`, sorted by post count."""
        return self.cluster(*tags, url=url).users()

    def posts(self) -> Table[rows.PostRow]:
        """Every stored post in scope, with raw tags. Decisions do not change or hide any of them."""
        return Cluster.from_query(self._tag_snapshot.without_decisions(Mute, Drop), []).posts()

    def links(
        self, search: str = "", user: str | None = None, forgiving: bool = False, semantic: bool | None = False
    ) -> Table[rows.LinkRow]:
        """Returns the curated links, newest first, or by relevance if `search` or a later filter has search terms.

        `user` limits them to one user. If no link matches all terms and `forgiving` is true, the table has the closest
        matches and a note. With `semantic`, links close in meaning to `search` follow; None requires no model.
        """
        table = links.list_links(self.snapshot, user, forgiving).filter(search)
        return apply_semantic_option(table, semantic).cast_rows(rows.LinkRow)

    def list_changes(self, user: str | None = None, suggest: bool = True) -> Table[rows.ChangeRow]:
        """Returns the links that each account's latest export added, modified and removed.

        `user` limits them to one account. With `suggest`, links that were added without tags include suggested tags.
        """
        return list_changes(self._tag_snapshot, user, suggest)

    def similar_links(self, url: str) -> Table[rows.SimilarUrlRow]:
        """Returns the links whose words and tags are most similar to those of `url`."""
        return listings.list_similar_links(self._tag_snapshot, url)

    def build_tag_tree(
        self, tag: str | None = None, max_depth: int | None = None, minor_roots: bool = False
    ) -> Table[rows.TreeRow]:
        """Returns the tag tree, or the subtree of `tag`, in preorder and to `max_depth` levels below its top.

        `minor_roots` adds the small trees and single tags that are not under a main root.
        """
        return self.tag_tree.list_subtree(tag, max_depth, minor_roots)

    def sources(self) -> Table[rows.SourceRow]:
        """The files that were loaded."""
        with self.snapshot.tag_view.version.open_connection() as connection:
            return build_source_table(connection, self.timezone, self.settings.private)

    def add_bookmark_columns(self, table: AnyTable, *columns: str) -> AnyTable:
        """Returns `table`, a table of this collection's URLs, with `columns` added.

        Each of `columns` is "private", "tags", "time" or "notes".
        """
        return bookmarks.add_bookmark_columns(self.snapshot.tag_view, table, columns)

    def topics(
        self,
        *tags: str,
        url: str | None = None,
        user: str | None = None,
        site: str | None = None,
        min_users: int = 0,
        min_tags: int = 0,
    ) -> Table[rows.TopicRow]:
        """Returns the topics that contain all `tags`: pinned topics first, then by user count.

        With `url`, `user` or `site`: the topics of the matching posts, sorted by their count, `matches`. Topics with
        fewer than `min_users` users or `min_tags` tags are omitted.
        """
        snapshot = self.snapshot
        is_restricted = (url, user, site) != (None, None, None)
        cluster = Cluster.from_query(snapshot, tags, url, user, site) if is_restricted else None
        return listings.list_topics(snapshot, tags, cluster, min_users, min_tags)

    def themes(self) -> Table[rows.ThemeRow]:
        """A few dozen distinct tags. `covers` is the cumulative fraction of tagged posts covered up to each row."""
        return listings.list_themes(self.snapshot)

    def list_assigned_links(self, theme: str) -> Table[rows.SimilarUrlRow]:
        """Returns the links that contain no theme's word, and are closest in meaning to the word theme `theme`."""
        return theme_links.list_assigned_links(self.snapshot, theme)

    def tags(self) -> Table[rows.SpelledTagRow]:
        """Every tag, with the other `spellings` that are normalized to it."""
        return listings.list_tags(self._tag_snapshot)

    def list_housekeeping_tags(self) -> Table[rows.HousekeepingRow]:
        """The tags that record a link's origin or status, each with the `reason` for that classification.

        They are excluded from stories, themes and suggested tags.
        """
        return housekeeping.list_housekeeping_tags(self.snapshot)

    def is_housekeeping(self, tag: str) -> bool:
        """Whether `tag`, in any spelling, is a housekeeping tag. False for an unknown tag."""
        view = self.snapshot.tag_view.without_date_range()
        return view.get_index().find_tag(tag) in self.snapshot.get_housekeeping_reasons(view)

    def spellings(self, tag: str) -> Table[rows.SpellingRow]:
        """The raw forms of `tag`, most frequent first."""
        return listings.list_raw_tags(self._tag_snapshot, tag)

    def similar_users(self, user: str) -> Table[rows.SimilarUserRow]:
        """The users who share a tag with `user`, most similar first. A user with few posts is a weak match."""
        return recommending.list_similar_users(self.snapshot, user)

    def recommend_links(self, user: str) -> Table[rows.RecommendationRow]:
        """Returns up to 200 links that `user` has not saved, best first. Dropped and dead links are omitted."""
        return recommending.recommend_links(self.snapshot, user)

    def recommend_similar_links(self, *urls: str) -> Table[rows.RecommendationRow]:
        """Returns up to 200 other links like `urls`, best first. It works in a one-person collection too."""
        return recommending.recommend_similar_links(self.snapshot, urls)

    def rank_experts(self, *tags: str) -> Table[rows.ExpertRow]:
        """The experts on the topic of `tags`, by specialization, earliness and score, each with a `reason`."""
        return self.cluster(*tags).rank_experts()

    def list_specialities(self, user: str) -> Table[rows.SpecialityRow]:
        """The tags that `user` uses much more than everyone does, the most characteristic first."""
        return list_specialities(self.snapshot, user)

    def detect_spam(self) -> Table[rows.SpamRow]:
        """The users whose posts look like self-promotion, flooding or tag stuffing, the strongest evidence first."""
        return detect_spam(self.snapshot)

    def list_spam_evidence(self, user: str, kind: SpamKind | str | None = None) -> Table[rows.LinkRow]:
        """The links for which `detect_spam` lists `user` under `kind`, or by default under any kind."""
        return list_spam_evidence(self.snapshot, user, parse_enum(SpamKind, kind, "kind") if kind else None)

    def find_communities(self, user: str | None = None) -> Table[rows.CommunityRow]:
        """The groups of users with shared interests, the largest first, or those of `user`, the nearest first."""
        queries = CommunityQueries(self.snapshot)
        return queries.list_communities() if user is None else queries.list_user_communities(user)

    def get_community(self, name: str) -> Community:
        """The members and posts of the community with this `name`, or with `name` among its distinctive tags."""
        return CommunityQueries(self.snapshot).get_community(name)

    def search(self, text: str, kind: Searched | str | None = None, semantic: bool | None = False) -> AnyTable:
        """Returns the matches of the query `text`. `kind` is "tags", "urls" or "users", or None for all three.

        `semantic` is as in `links`.
        """
        if kind is None:
            return searching.search_all(self._tag_snapshot, text, semantic)
        table = searching.search_kind(self._tag_snapshot, text, parse_enum(Searched, kind, "kind"))
        return apply_semantic_option(table, semantic)

    def complete_filter(self, filter: str, limit: int = 8) -> list[tuple[str, str]]:
        """Returns up to `limit` completions of the last term of `filter`, as (name, completed filter) pairs."""
        return searching.list_completions(self.snapshot.view, filter, limit)

    def find_filtered_user(self, filter: str) -> str | None:
        """Returns the user that the `user:` terms of `filter` select, or None unless there is exactly one."""
        return searching.find_filtered_user(self.snapshot.tag_view, filter)

    def trending(
        self,
        of: TrendOf | str = TrendOf.TAGS,
        by: Unit | str = Unit.MONTH,
        count: Count | str | None = None,
        within: Sequence[str] = (),
    ) -> Trends:
        """Returns a `Trends` for repeated queries.

        `of` is the item type, `by` the period unit, and `count` the counting method, whose default depends on the
        number of users. Only posts with all `within` tags are counted.
        """
        return Trends(self.snapshot, of, by, count, within)

    def trends(
        self,
        period: str | None = None,
        *,
        of: TrendOf | str = TrendOf.TAGS,
        by: Unit | str | None = None,
        count: Count | str | None = None,
        within: Sequence[str] = (),
        epsilon: float = 1.0,
        measure: str = DEFAULT_MEASURE,
        falling: bool = False,
        limit: int | None = None,
        filter: str = "",
    ) -> Table[rows.TrendRow]:
        """Returns `trending(of, by, count, within).table(period, epsilon, measure, falling, limit, filter)`.

        `by` defaults to the unit of `period`.
        """
        trends = self.trending(of, by or get_period_unit(period), count, within)
        return trends.table(period, epsilon, measure, falling, limit, filter)

    def estimate_growth(self, of: TrendOf | str = TrendOf.TAGS, falling: bool = False) -> Table[rows.GrowthRow]:
        """The "tags", "topics" or "words" whose share of posts rises significantly, or with `falling` declines.

        It covers the date range, by default the whole history. The largest change in share comes first.
        """
        return GrowthQueries(self.snapshot, parse_enum(TrendOf, of, "of")).list_growth(falling)

    def plot_terms(
        self, *terms: str, share: bool = False, by: Unit | str | None = Unit.MONTH, words: bool = False
    ) -> Table[rows.TermPeriodRow]:
        """Each term's posts and share in each period. The table's `plot` is a chart of counts, or of `share`.

        A term is a tag or a topic ("a + b"). Any other term, and with `words` every term, is words of titles and notes.
        If `by` is None, the unit is the shortest that keeps the chart legible.
        """
        unit = None if by is None else parse_enum(Unit, by, "by")
        return plotting.plot_terms(self.snapshot, terms, share, unit, words)

    def select_posts(self, filter: str, *tags: str) -> Cluster:
        """The posts that have all `tags` and pass `filter`, which is read as in `compare_clusters`."""
        return comparing.select_cluster(self.snapshot, filter, tags)

    def find_common_ground(self) -> Table[rows.CommonGroundRow]:
        """The tags that several users save, by their effective number of users, with each user's post count."""
        return common_ground.find_common_ground(self.snapshot)

    def compare_clusters(self, filter_a: str, filter_b: str) -> Table[rows.ComparisonRow]:
        """The tags of the posts that pass either filter, from the most characteristic of `filter_a` to `filter_b`'s."""
        return comparing.compare_clusters(self.snapshot, filter_a, filter_b)

    def stories(
        self, kind: StoryKind | str | None = None, state: StoryState | str | None = None, period: str | None = None
    ) -> Table[rows.StoryRow]:
        """Returns the stories of this `kind` and `state` that overlap `period`, by score. None matches any.

        The states "rising" and "faded" also list long-term growth and decline that no phase covers.
        """
        story_kind = parse_enum(StoryKind, kind, "kind") if kind else None
        story_state = parse_enum(StoryState, state, "state") if state else None
        return StoryQueries(self.snapshot).list_stories(story_kind, story_state, period)

    def story(self, row: rows.Row | StoryKey) -> Story:
        """Returns the posts and the plot of `row`, a row of `stories` or its key."""
        return StoryQueries(self.snapshot).get_story(row if isinstance(row, StoryKey) else StoryKey.from_row(row))

    def fetch(self, *tags: str, private: bool = False, **limits: Any) -> Counter[str]:
        """Downloads the pages of the links with all `tags`, and returns the page count of each outcome.

        Private links are skipped unless `private`. `limits` are the keyword arguments of `api.fetching.fetch_pages`.
        """
        self.snapshot.get_tag_ids(tags)  # Raises NotFound for an unknown tag, instead of fetching nothing.
        collection = self if private else self.public()
        outcomes = fetch_pages(collection.urls(*tags), self.library.page_file, **limits)
        self.refresh()
        return outcomes

    def plan_push(self, name: str | None = None, rollback: bool = False, redo: bool = False) -> PushPlan:
        """Returns the changes that the decisions make to the links of the remote `name`. It writes nothing.

        `rollback` plans the inverse of the last push. `redo` includes changes that were rolled back or reverted.
        """
        self.refresh()
        return plan_push(self.snapshot, name, rollback, redo)

    def apply_push(
        self, plan: PushPlan, delete_unused_tags: bool = False, on_outcome: OutcomeCallback | None = None
    ) -> PushPlan:
        """Writes the pending rows of `plan`, and returns its rows with their final `status`.

        `delete_unused_tags` then deletes those of `plan.unused_tags` that nothing on the server uses.
        `on_outcome` is called after each link, so that a caller also has the results of an interrupted push.
        """
        self.refresh()
        result = apply_push(self.library, self.snapshot, plan, delete_unused_tags, on_outcome)
        self.refresh()
        return result

    @property
    def _tag_snapshot(self) -> Snapshot:
        return self.snapshot.with_subjects(Subjects.TAGS)

    def _read_file_signatures(self) -> list[files.FileSignature | None]:
        library = self.library
        paths = (*library.curation.get_paths(), library.page_file, *library.settings_store.get_paths())
        return [files.get_file_signature(path) for path in paths]

    def _resolve_timezone(self) -> str:
        name = self.settings.timezone
        return self.library.get_timezone() if name is None else normalize_timezone(name)


def get_period_unit(period: str | None) -> Unit:
    """Returns the unit of a period such as 2011-Q1, or `Unit.MONTH` if `period` is empty."""
    if not period:
        return Unit.MONTH
    unit, _ = calendar.parse_period(period)
    return unit
