"""Communities: groups of users with shared interests."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from isid_tui.api.cluster import Cluster
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import LazyColumn, build_list_column
from isid_tui.api.tables.table import Table
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric.arrays import Array, Ragged, select_rows
from isid_tui.engine.users.communities import MIN_POST_COUNT, MIN_USER_COUNT, Communities, get_communities, rank_members
from isid_tui.model.errors import NotFound
from isid_tui.model.rows import CommunityRow, MemberRow
from isid_tui.model.settings import Subjects
from isid_tui.text.escaping import format_share, pluralize
lazy from isid_tui.api.spam import get_spam_report

_NAME_TAG_COUNT = 3
_CENTRAL_MEMBER_COUNT = 3


@dataclass(frozen=True)
class Community:
    """One community. If it was not found, it is empty, and the notes of its tables give the reason."""

    name: str
    # All members, the most central first.
    members: Table[MemberRow]
    # The members' posts that have a distinctive tag. `cluster.urls()` has the best links.
    cluster: Cluster


@dataclass(frozen=True)
class CommunityQueries:
    """Implements the methods of `Collection` on communities."""

    snapshot: Snapshot

    def list_communities(self) -> Table[CommunityRow]:
        """Returns all communities, the largest first."""
        reasons = [self._describe_community(community) for community in range(len(self._names))]
        return self._build_table(reasons).mark_as_sorted("users", True).with_note(self._describe_coverage())

    def list_user_communities(self, user: str) -> Table[CommunityRow]:
        """Returns the communities of `user`, the nearest first."""
        try:
            user_id = self.snapshot.get_user_id(user)
        except NotFound as error:
            return self.list_communities()[:0].with_note(str(error))
        if not self._names:
            return self.list_communities()
        communities = self._entry.find_by_user(user_id)
        reasons = [self._describe_member(community, user_id) for community in range(len(self._names))]
        table = self._build_table(reasons).with_columns(similarity=self._entry.similarity[user_id].astype(float))
        note = f"{user} is in no community: that takes {MIN_POST_COUNT} links with {self._term_noun} like its members'."
        return table.at(communities).with_note("" if len(communities) else note)

    def get_community(self, name: str) -> Community:
        """Returns the community called `name`, or else the one in which the tag `name` ranks highest."""
        view = self.snapshot.view
        index = view.get_index()
        community = self._find_community(name)
        if community is None:
            note = f"No community has the name or tag {name}. isid communities lists them."
            note = note if self._names else self._describe_coverage()
            members: Table[MemberRow] = Table.from_rows(list(MemberRow.__annotations__), [], note)
            return Community("", members, Cluster(self.snapshot, Selection.empty(index), note=note))
        posts = self._entry.posts[community]
        name = self._names[community]
        cluster = Cluster(self.snapshot, Selection(index, posts, index.posts.day[posts]), subject=name)
        return Community(name, self._list_members(community), cluster)

    @cached_property
    def _entry(self) -> Communities:
        return get_communities(self.snapshot.view, self.snapshot.get_housekeeping_tags(self.snapshot.view))

    def _rank_members(self) -> tuple[Ragged, Array]:
        return rank_members(self.snapshot.view, self._entry, get_spam_report(self.snapshot))

    @cached_property
    def _tag_names(self) -> list[list[str]]:
        return self._entry.tags.split(self.snapshot.view.get_index().get_names(self._entry.tags.values))

    @cached_property
    def _names(self) -> list[str]:
        """Each community's leading tags. A number distinguishes equal names."""
        names = [", ".join(tags[:_NAME_TAG_COUNT]) for tags in self._tag_names]
        repeat_counts = [names[:position].count(name) for position, name in enumerate(names)]
        return [f"{name} ({count + 1})" if count else name for name, count in zip(names, repeat_counts, strict=True)]

    @property
    def _term_noun(self) -> str:
        return "words" if self.snapshot.subjects is Subjects.WORDS else "tags"

    def _find_community(self, name: str) -> int | None:
        if name in self._names:
            return self._names.index(name)
        tag = self.snapshot.view.get_index().find_tag(name)
        tag_rows = self._entry.tags.split(self._entry.tags.values.tolist())
        ranks = [(tags.index(tag), community) for community, tags in enumerate(tag_rows) if tag in tags]
        return min(ranks)[1] if ranks else None

    def _build_table(self, reasons: list[str]) -> Table[CommunityRow]:
        entry = self._entry
        users = self.snapshot.view.get_posts().users
        central = [users.take(self._rank_members()[0][row][:_CENTRAL_MEMBER_COUNT]) for row in range(len(reasons))]
        table: Table[CommunityRow] = Table(
            {
                "name": build_list_column(self._names),
                "users": entry.members.sizes,
                "posts": entry.posts.sizes,
                "members": build_list_column(central),
                "tags": build_list_column(self._tag_names),
                "reason": build_list_column(reasons),
            },
            np.arange(len(reasons)),
        )
        if self.snapshot.view.get_index().span is None:
            return table
        return replace(table, get_sparkline_levels=lambda positions: entry.bars[positions])

    def _list_members(self, community: int) -> Table[MemberRow]:
        members, centrality = self._rank_members()
        users = members[community]

        def describe_members(positions: Array) -> list[str]:
            return [self._describe_member(community, user) for user in users[positions].tolist()]

        similarity = self._entry.similarity[users, community].astype(float)
        table = builders.build_user_table(
            self.snapshot.view,
            users,
            similarity=similarity,
            reason=LazyColumn(describe_members),
            centrality=centrality[users],
        )
        return table.cast_rows(MemberRow).mark_as_sorted("centrality", True)

    def _describe_community(self, community: int) -> str:
        """Lists the distinctive tags that are not in the name, since the shares count them too."""
        member_share = format_share(self._entry.member_share[community])
        other_share = format_share(self._entry.other_share[community])
        reason = f"{member_share} of members' links, {other_share} of others', have one of these {self._term_noun}"
        other_tags = self._tag_names[community][_NAME_TAG_COUNT:]
        return f"{reason} or {', '.join(other_tags)}" if other_tags else reason

    def _describe_member(self, community: int, user: int) -> str:
        """Names the distinctive tag of `community` with the highest count · ln(lift) among the posts of `user`."""
        selection = self.snapshot.view.get_selection((), None, user)
        tags, post_counts = selection.tags
        tags, post_counts = select_rows(np.isin(tags, self._entry.tags[community]), tags, post_counts)
        if not len(tags):
            return f"shares less distinctive {self._term_noun} with its members"
        index = selection.index
        lifts = post_counts / len(selection.posts) * index.totals.posts / index.counts[tags]
        best = np.argmax(post_counts * np.log(lifts))
        [name] = index.get_names(tags[[best]])
        return f"{name} is on {post_counts[best]:,} of their {pluralize(len(selection.posts), 'link')}"

    def _describe_coverage(self) -> str:
        """Explains why there are no communities, or else which users are in none."""
        entry = self._entry
        requirement = f"{MIN_POST_COUNT} links with {self._term_noun}"
        if note := self.snapshot.explain_too_few_users("Finding communities", MIN_USER_COUNT):
            return note
        if entry.active_user_count < MIN_USER_COUNT:
            return (
                f"Finding communities needs {MIN_USER_COUNT} users with {requirement} each, "
                f"and there are {entry.active_user_count}."
            )
        if not self._names:
            return f"There are no communities: users' {self._term_noun} form no more groups than they would by chance."
        return self._describe_non_members()

    def _describe_non_members(self) -> str:
        """The note must fit the border of an 80-column pane, which has 74 cells."""
        user_count = self.snapshot.view.get_index().totals.users
        outside_count = user_count - len(self._entry.members.values)
        subjects_note = self.snapshot.get_subjects_note()
        if not outside_count:
            return subjects_note
        note = f"In no community: {pluralize(outside_count, 'user')}"
        inactive_count = user_count - self._entry.active_user_count
        if inactive_count and self.snapshot.subjects is not Subjects.WORDS:
            note += f" ({inactive_count:,} with fewer than {MIN_POST_COUNT} tagged links)"
        return f"{subjects_note} {note}.".lstrip()
