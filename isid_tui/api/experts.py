"""The tables of a topic's experts, and of a user's specialities."""

from functools import partial

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.spam import get_spam_report
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import LazyColumn, build_list_column
from isid_tui.api.tables.table import Table
from isid_tui.engine.analysis.url_ranking import has_scores
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.users import expertise
from isid_tui.engine.users.reception import get_reception
from isid_tui.engine.view import View
from isid_tui.model.errors import NotFound
from isid_tui.model.rows import ExpertRow, SpecialityRow
from isid_tui.text.escaping import format_share, pluralize


def compute_expertise(snapshot: Snapshot, selection: Selection) -> Array:
    """Returns the score of each of `selection.users`."""
    return expertise.compute_expertise(snapshot.view, selection, get_spam_report(snapshot).is_discounted)


def rank_experts(snapshot: Snapshot, selection: Selection, note: str) -> Table[ExpertRow]:
    """Implements `Cluster.rank_experts`. If `note` is not empty, it explains why there can be no rows."""
    note = note or snapshot.explain_too_few_users("Ranking experts", 2)
    if note:
        selection = Selection.empty(selection.index)
    scores = np.zeros(0) if note else compute_expertise(snapshot, selection)
    reasons = LazyColumn(partial(describe_experts, snapshot, selection))
    table = builders.build_user_table(snapshot.view, selection.users.ids, score=scores, reason=reasons)
    table = table.at(np.flatnonzero(scores)).sort("score")
    if not table and not note:
        note = f"No user has {expertise.MIN_POST_COUNT} links in this topic, apart from likely spam. See isid users."
    return table.cast_rows(ExpertRow).with_note(note)


def describe_experts(snapshot: Snapshot, selection: Selection, positions: Array) -> list[str]:
    """Returns the reason for the score of each user at `positions` of `selection.users`."""
    user_posts = Ragged(arrays.compute_offsets(selection.users.post_counts), selection.posts)
    is_discounted = get_spam_report(snapshot).is_discounted
    return [_describe_expert(snapshot.view, user_posts[position], is_discounted) for position in positions.tolist()]


def _describe_expert(view: View, posts: Array, is_discounted: Array) -> str:
    """`posts` are one user's posts in the topic. `is_discounted` has shape (post_count,)."""
    total = int(view.get_index().user_post_counts[view.get_posts().user[posts[0]]])
    parts = [f"{len(posts):,} of their {pluralize(total, 'link')} ({format_share(len(posts) / total)})"]
    if early_count := int(get_reception(view).is_early[posts].sum()):
        parts.append(f"earlier than most on {early_count:,}")
    if has_scores(view) and not np.isnan(scores := view.get_post_scores()[posts]).all():
        parts.append(f"median score {np.nanmedian(scores):,.12g}")
    if discounted_count := int(is_discounted[posts].sum()):
        parts.append(f"{discounted_count:,} left out as likely spam")
    if len(posts) - discounted_count < expertise.MIN_POST_COUNT:
        parts.append("too few to score")
    return "; ".join(parts)


def list_specialities(snapshot: Snapshot, user: str) -> Table[SpecialityRow]:
    """Implements `Collection.list_specialities`."""
    view = snapshot.view
    try:
        user_id = snapshot.get_user_id(user)
    except NotFound as error:
        return Table.from_rows(list(SpecialityRow.__annotations__), [], str(error))
    found = expertise.find_specialities(view, user_id, snapshot.get_housekeeping_tags(view))
    reasons = [
        f"{format_share(share)} of their links, against {format_share(share / lift)} of everyone's"
        for share, lift in zip(found.share.tolist(), found.lift.tolist(), strict=True)
    ]
    table = builders.build_tag_table(
        view, found.tag, posts=found.post_count, share=found.share, lift=found.lift, reason=build_list_column(reasons)
    )
    note = snapshot.get_subjects_note() if table else f"{user} repeats no tag much more often than other users do."
    return table.cast_rows(SpecialityRow).with_note(snapshot.explain_too_few_users("Finding specialities", 2) or note)
