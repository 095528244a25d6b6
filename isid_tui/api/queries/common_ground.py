"""The table of the tags that several members of a team save."""

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import LazyColumn
from isid_tui.api.tables.table import Table
from isid_tui.engine.analysis.common_ground import MIN_EFFECTIVE_USERS, TagMembership
from isid_tui.engine.numeric.arrays import Array
from isid_tui.model.limits import MAX_TEAM_SIZE
from isid_tui.model.rows import CommonGroundRow


def find_common_ground(snapshot: Snapshot) -> Table[CommonGroundRow]:
    """Implements `Collection.find_common_ground`."""
    index = snapshot.view.get_index()
    membership = TagMembership.from_index(index)
    is_housekeeping = index.mask_tags(snapshot.get_housekeeping_tags(snapshot.view))
    tags = np.flatnonzero((membership.effective_users >= MIN_EFFECTIVE_USERS) & ~is_housekeeping)

    def list_members(positions: Array) -> list[list[str]]:
        return [index.posts.users.take(membership.users[tag][:MAX_TEAM_SIZE]) for tag in tags[positions].tolist()]

    def list_member_posts(positions: Array) -> list[list[int]]:
        return [membership.user_posts[tag][:MAX_TEAM_SIZE].tolist() for tag in tags[positions].tolist()]

    table = builders.build_tag_table(
        snapshot.view,
        tags,
        effective_users=membership.effective_users[tags],
        users=membership.users.sizes[tags],
        posts=index.counts[tags],
        member_posts=LazyColumn(list_member_posts),
        members=LazyColumn(list_members),
    )
    note = snapshot.get_subjects_note() if table else "No tag has enough posts from several users."
    return table.cast_rows(CommonGroundRow).sort("effective_users").with_note(note)
