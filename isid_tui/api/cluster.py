"""The posts selected by tags, a URL, a user or a site, and the queries on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders, row_keys
from isid_tui.api.tables.bookmarks import build_bookmark_columns, build_notes_column
from isid_tui.api.tables.columns import Column, LazyColumn, build_date_column, build_expensive_column, build_text_column
from isid_tui.api.tables.table import Table
from isid_tui.engine.analysis import url_ranking
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric import arrays, calendar
from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.trends.activity import get_deduplication_keys
from isid_tui.model.errors import NotFound
from isid_tui.model.plot_data import Plot
from isid_tui.model.rows import (
    BookmarkRow,
    ClusterStats,
    ExpertRow,
    ItemGrowth,
    LinkRow,
    NotedUrlRow,
    PostRow,
    RelatedTopicRow,
    SiteRow,
    TagRow,
    TopicRow,
    UrlRow,
    UserRow,
)
from isid_tui.model.settings import Count, Subjects, Unit, parse_enum
from isid_tui.text.escaping import pluralize
lazy from isid_tui.api.experts import compute_expertise, describe_experts, rank_experts
lazy from isid_tui.api.item_growth import estimate_item_growth
lazy from isid_tui.api.tables.links import build_link_table
lazy from isid_tui.api.tag_tree import TagTreeQueries
lazy from isid_tui.engine.analysis.similarity import compute_centrality
lazy from isid_tui.engine.users.takeoff import find_takeoff_day


@dataclass(frozen=True)
class Cluster:
    """A set of posts. If a requested tag, URL or user does not exist, it is empty and `note` gives the reason."""

    snapshot: Snapshot
    selection: Selection
    tag_ids: Sequence[int] = ()
    note: str = ""
    # The URL, user or site, and the period, that the cluster is restricted to, if any.
    subject: str = ""
    period: str = ""

    @classmethod
    def from_query(
        cls,
        snapshot: Snapshot,
        tags: Sequence[str],
        url: str | None = None,
        user: str | None = None,
        site: str | None = None,
    ) -> Cluster:
        """Implements `Collection.cluster`."""
        if not snapshot.requested_subjects and snapshot.find_tag_ids(tags) is None:
            # If words were selected automatically, fall back to tags for names that are not words.
            tag_snapshot = snapshot.with_subjects(Subjects.TAGS)
            snapshot = tag_snapshot if tag_snapshot.find_tag_ids(tags) else snapshot
        index = snapshot.view.get_index()
        try:
            tag_ids = snapshot.get_tag_ids(tags)
            url_id = None if url is None else snapshot.get_url_id(url)
            user_id = None if user is None else snapshot.get_user_id(user)
        except NotFound as error:
            return cls(snapshot, Selection.empty(index), note=str(error))
        selection = snapshot.view.get_selection(tuple(tag_ids), url_id, user_id)
        if site is not None:
            sites = snapshot.view.get_sites()
            site_id = sites.names.find(site.lower().removeprefix("www."))
            site_of_post = sites.site_of_url[index.posts.url[selection.posts]]
            selection = selection.filter_posts(site_of_post == site_id)
        raw_url = None if url_id is None else index.get_display_urls(np.array([url_id]))[0]
        subject = " ".join(part for part in (user, raw_url, site) if part)
        return cls(snapshot, selection, tag_ids, subject=subject)

    def __len__(self) -> int:
        return len(self.selection.posts)

    @property
    def name(self) -> str:
        """A label built from the collection's display names, not from the query text. Empty if there are no posts."""
        if not len(self):
            return ""
        topic = " + ".join(self.selection.index.get_names(np.array(self.tag_ids, int)))
        return " in ".join(part for part in (self.subject, topic, self.period) if part)

    @property
    def pin_name(self) -> str | None:
        """The name under which these tags are pinned, which may be empty; None if they are not."""
        return self.snapshot.pins.get(frozenset(self.tag_ids))

    def stats(self) -> ClusterStats:
        """The numbers of posts, users and URLs, and the first and last day."""
        days = self.selection.days[self.selection.days != UNDATED]
        return {
            "posts": len(self),
            "users": len(self.selection.users.ids),
            "urls": len(self.selection.urls.ids),
            "first": calendar.format_day(days.min()) if len(days) else None,
            "last": calendar.format_day(days.max()) if len(days) else None,
        }

    def with_words(self, *words: str, in_phrases: bool = True) -> Cluster:
        """The posts whose titles or notes contain all `words`. With `in_phrases`, a word may be part of a phrase."""
        view = self.snapshot.view
        word_view = view.with_expanded_subjects(Subjects.WORDS) if in_phrases else view.with_subjects(Subjects.WORDS)
        index = word_view.get_index()
        ids = [index.find_tag(word) for word in words]
        if None in ids:
            note = f"No title has the word {words[ids.index(None)]}, or it is hidden or a stop word."
            return replace(self, selection=Selection.empty(self.selection.index), note=note)
        word_ids = [word for word in ids if word is not None]
        _, has_words = arrays.search_sorted(Selection.from_query(index, word_ids).posts, self.selection.posts)
        subject = " ".join(filter(None, [" + ".join(index.get_names(np.array(word_ids, int))), self.subject]))
        return replace(self, selection=self.selection.filter_posts(has_words), subject=subject)

    def counted_in(self, period: str, count: Count | str = Count.BOOKMARKS) -> Cluster:
        """The posts in `period`. With `count` "users" or "urls", only those of users or URLs that are new in it."""
        distinct_values = get_deduplication_keys(self.selection.index.posts, parse_enum(Count, count, "count"))
        by, number = calendar.parse_period(period)
        return replace(self, selection=self.selection.select_period(by, number, distinct_values), period=period)

    def urls(self) -> Table[UrlRow]:
        """The URL cluster, ranked by save count and score, with ties sorted newest first.

        The score has priority in a collection in which nearly every URL has one post.
        """
        return builders.build_ranked_url_table(self.snapshot, self.selection).with_note(self.note)

    def best(self) -> Table[NotedUrlRow]:
        """The URLs with their notes, ranked as in `urls`, with ties sorted by centrality among these posts."""
        view = self.snapshot.view
        scores = url_ranking.compute_selection_scores(view, self.selection)
        centrality = compute_centrality(view, self.selection)
        order = url_ranking.rank_urls(view, self.selection.urls.post_counts, scores, centrality)
        notes = build_notes_column(view, self.selection.posts, self.selection.urls.ids)
        table = self.urls().with_columns(notes=notes).cast_rows(NotedUrlRow)
        return replace(table, row_order=order, sorted_by=None)

    def users(self) -> Table[UserRow]:
        """The user cluster, most active first. That of a topic has `expertise` and `reason`, computed on first use."""
        users = self.selection.users
        columns: dict[str, Column] = {"urls": users.post_counts, "first": build_date_column(self.selection.first_days)}
        if self._is_topic and self.selection.index.totals.users > 1:
            columns["expertise"] = build_expensive_column(lambda: compute_expertise(self.snapshot, self.selection))
            columns["reason"] = LazyColumn(
                lambda positions: describe_experts(self.snapshot, self.selection, positions), is_expensive=True
            )
        table = builders.build_user_table(self.snapshot.view, users.ids, **columns)
        return table.cast_rows(UserRow).sort("urls").with_note(self.note)

    def list_earliest_users(self) -> Table[UserRow]:
        """The users by their first post. For a topic, outlier posts from before it took off are not counted."""
        takeoff_day = find_takeoff_day(self.selection) if self._is_topic else None
        if takeoff_day is None:
            return self.users().without_expensive_columns().sort("first")
        selection = self.selection.filter_posts(self.selection.days >= takeoff_day)
        omitted_posts = pluralize(len(self) - len(selection.posts), "earlier post")
        # The date is first, since a narrow pane truncates the note.
        note = f"Took off on {calendar.format_day(takeoff_day)}. Not counted: {omitted_posts}."
        return replace(self, selection=selection, note=note).users().without_expensive_columns().sort("first")

    def rank_experts(self) -> Table[ExpertRow]:
        """The users with several of these posts, ranked by specialization, earliness and score."""
        return rank_experts(self.snapshot, self.selection, self.note)

    def tags(self) -> Table[TagRow]:
        """The other tags on these posts."""
        tag_counts = self.selection.tags
        other_tags, posts = arrays.select_rows(
            ~np.isin(tag_counts.ids, self.tag_ids), tag_counts.ids, tag_counts.post_counts
        )
        table = builders.build_tag_table(self.snapshot.view, other_tags, posts=posts)
        return table.cast_rows(TagRow).sort("posts").with_note(self.note)

    def sites(self) -> Table[SiteRow]:
        """The sites of these posts' URLs, the most saved first."""
        sites = self.snapshot.view.get_sites()
        names = sites.names
        urls = self.selection.urls
        site_of_url = sites.site_of_url[urls.ids]
        url_counts = np.bincount(site_of_url, minlength=len(names))
        post_counts = np.bincount(site_of_url, urls.post_counts, len(names)).astype(np.int64)
        has_name = np.diff(names.offsets) > 0
        site_ids = np.flatnonzero((url_counts > 0) & has_name)
        note = self.note
        if len(self) and not len(site_ids):
            note = "These items have ids, not URLs."
        data: dict[str, Column] = {
            "site": build_text_column(names, np.arange(len(names))),
            "posts": post_counts,
            "urls": url_counts,
        }
        return Table(data, site_ids, note, identity=row_keys.build_site_keys(names)).cast_rows(SiteRow).sort("posts")

    def broader(self) -> Table[TopicRow]:
        """Topics made of some of these tags. For a single tag, the topics of its ancestors in the tag tree."""
        if len(self.tag_ids) == 1:
            return self._build_topic_table(TagTreeQueries(self.snapshot).find_ancestor_topics(self.tag_ids[0]))
        return self._build_topic_table(self.snapshot.get_topics().find_broader(self.tag_ids))

    def narrower(self) -> Table[TopicRow]:
        """Topics with all these tags and more."""
        ids = self.snapshot.get_topics().find_narrower(self.tag_ids)
        was_not_found = bool(self.note)
        return self._build_topic_table(ids[:0] if was_not_found else ids)

    def related(self) -> Table[RelatedTopicRow]:
        """Topics with none of these tags, by the `overlap` of their posts with these."""
        topics = self.snapshot.get_topics()
        ids, shared, overlap = topics.find_related(self.tag_ids, self.selection)
        table = builders.build_topic_table(self.snapshot.view, topics, ids, shared=shared, overlap=overlap)
        return table.cast_rows(RelatedTopicRow).sort("overlap").with_note(self._get_topics_note())

    def activity(self, by: Unit | str = Unit.MONTH) -> Plot | None:
        """Posts in each period of length `by`, or None if the library has no dates."""
        return self.selection.build_timeline(is_of_tags=bool(self.tag_ids), by=parse_enum(Unit, by, "by"))

    def estimate_growth(self) -> ItemGrowth | None:
        """The long-term change in the share of this tag, topic or word.

        Returns None if it has too few posts or months to be tested, or if the cluster is restricted in any other way.
        """
        return None if self.subject or self.period else estimate_item_growth(self.snapshot, self.tag_ids, len(self))

    def posts(self) -> Table[PostRow]:
        """The posts as loaded: one row per user and raw URL, with raw tags."""
        return builders.build_post_table(self.snapshot.view, self.selection.posts).with_note(self.note)

    def notes(self) -> Table[LinkRow]:
        """The posts that have notes, oldest first, with decisions applied to their tags."""
        view = self.snapshot.tag_view
        return build_link_table(view, view.get_notes().filter_posts_with_notes(self.selection.posts)).sort("time")

    def bookmarks(self) -> Table[BookmarkRow]:
        """The URL cluster with bookmark columns: the most frequent `tags`, `time`, `private` and `notes`."""
        columns = build_bookmark_columns(self.snapshot.tag_view, self.selection.posts, self.selection.urls.ids)
        return self.urls().with_columns(**columns).cast_rows(BookmarkRow)

    @property
    def _is_topic(self) -> bool:
        """Whether these are all the posts of some tags."""
        return bool(self.tag_ids) and not self.subject and not self.period

    def _build_topic_table(self, ids: Array) -> Table[TopicRow]:
        return builders.build_topic_statistics_table(self.snapshot.view, self.snapshot.get_topics(), ids).with_note(
            self._get_topics_note()
        )

    def _get_topics_note(self) -> str:
        return self.note or self.snapshot.get_support_note()
