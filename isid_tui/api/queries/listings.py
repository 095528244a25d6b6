"""Collection-wide listings. The corresponding methods of `Collection` document their content."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import Column, LazyColumn, build_date_column, build_list_column, build_text_column
from isid_tui.api.tables.table import Table
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.model.errors import NotFound
from isid_tui.model.rows import SimilarUrlRow, SpelledTagRow, SpellingRow, ThemeRow, TopicRow
from isid_tui.model.settings import Subjects
lazy from isid_tui.api.cluster import Cluster
lazy from isid_tui.engine.analysis import summaries
lazy from isid_tui.engine.analysis.similarity import find_similar_urls
lazy from isid_tui.engine.analysis.themes import get_themes as find_themes


def list_topics(
    snapshot: Snapshot, tags: Sequence[str], cluster: Cluster | None, min_users: int, min_tags: int
) -> Table[TopicRow]:
    all_topics = snapshot.get_topics()
    try:
        is_selected = all_topics.mask_containing(snapshot.get_tag_ids(tags))
        note = snapshot.get_support_note()
    except NotFound as error:
        is_selected = np.zeros(len(all_topics.sets), bool)
        note = str(error)
    is_selected &= (all_topics.entry.users >= min_users) & (all_topics.sizes >= min_tags)

    if cluster is not None:
        ids, matches = all_topics.count_in_posts(cluster.selection.posts)
        ids, matches = arrays.select_rows(is_selected[ids], ids, matches)
        table = builders.build_topic_statistics_table(snapshot.view, all_topics, ids, matches=matches)
        return table.sort("matches").with_note(cluster.note or note)

    if not tags and not len(all_topics.ids):
        note = explain_missing_topics(snapshot)
    ids = np.flatnonzero(is_selected)
    # Topics are numbered by users and then by posts, so they are in order already.
    sort_column = "users" if all_topics.index.totals.users > 1 else "posts"
    table = builders.build_topic_statistics_table(snapshot.view, all_topics, ids).mark_as_sorted(
        sort_column, descending=True
    )
    return _move_pinned_to_top(table, ids, snapshot.pinned_topics).with_note(note)


def _move_pinned_to_top(table: Table[TopicRow], ids: Array, pinned: dict[int, str]) -> Table[TopicRow]:
    if not pinned:
        return table
    names = LazyColumn(lambda positions: [pinned.get(topic) for topic in ids[positions].tolist()])
    is_pinned = np.isin(ids, list(pinned))
    order = np.concatenate([np.flatnonzero(is_pinned), np.flatnonzero(~is_pinned)])
    return replace(table.with_columns(pinned=names), row_order=order)


def list_themes(snapshot: Snapshot) -> Table[ThemeRow]:
    index = snapshot.view.get_index()
    result = find_themes(snapshot.view, snapshot.support, snapshot.get_housekeeping_tags(snapshot.view))
    covers = np.cumsum(result.gains) / max(1, index.totals.tagged)
    co_occurring_column = build_list_column(
        [index.get_names(np.array(co_occurring_tags, int)) for co_occurring_tags in result.co_occurring_tags]
    )
    table = builders.build_tag_statistics_table(
        snapshot.view, result.tags, covers=covers, beside=co_occurring_column
    ).cast_rows(ThemeRow)
    table = table.mark_as_sorted("covers", descending=False)
    if not table:
        return table.with_note(explain_missing_topics(snapshot))
    posts = "tagged posts" if snapshot.subjects is Subjects.TAGS else "posts"
    return table.with_note(f"Together they cover {covers[-1]:.0%} of {posts}. {snapshot.get_subjects_note()}".strip())


def explain_missing_topics(snapshot: Snapshot) -> str:
    totals = snapshot.view.get_index().totals
    uses_tags = snapshot.subjects is Subjects.TAGS
    if not totals.posts:
        return "There are no posts here."
    if not totals.tagged and uses_tags and snapshot.requested_subjects:
        return "No link has tags. With --subjects words, topics are made of the words in titles."
    if not totals.tagged:
        return "No link has tags, a title or notes, so there is nothing to make topics of."
    return f"No {'tag' if uses_tags else 'word'} is on {snapshot.support:,} or more posts. Lower the support."


def list_tags(snapshot: Snapshot) -> Table[SpelledTagRow]:
    index = snapshot.view.get_index()
    ids = np.flatnonzero(index.counts)
    raw_tags_by_tag = index.raw_tags_by_tag

    def get_other_raw_tags(positions: Array) -> list[list[str]]:
        names = index.get_names(ids[positions])
        raw_tags = index.tagging.raw_tags.texts.take_rows(raw_tags_by_tag.take(ids[positions]))
        return [
            [raw_tag for raw_tag in tag_variants if raw_tag != name]
            for name, tag_variants in zip(names, raw_tags, strict=True)
        ]

    def mask_housekeeping(positions: Array) -> list[bool]:
        return np.isin(ids[positions], snapshot.get_housekeeping_tags(snapshot.view)).tolist()

    statistics = summaries.get_tag_statistics(snapshot.view)
    days = {"first": build_date_column(statistics.first_day[ids]), "last": build_date_column(statistics.last_day[ids])}
    table = builders.build_tag_statistics_table(
        snapshot.view, ids, **days, spellings=LazyColumn(get_other_raw_tags), housekeeping=LazyColumn(mask_housekeeping)
    )
    return table.cast_rows(SpelledTagRow).sort("posts").with_note("" if table else "No link has tags yet.")


def list_raw_tags(snapshot: Snapshot, tag: str) -> Table[SpellingRow]:
    index = snapshot.view.get_index()
    ids = index.raw_tags_by_tag[snapshot.get_tag_id(tag)]
    data: dict[str, Column] = {
        "spelling": build_text_column(index.tagging.raw_tags.texts, ids),
        "posts": index.name_map.raw_tag_counts[ids],
    }
    return Table(data, np.arange(len(ids))).cast_rows(SpellingRow).sort("posts")


def list_similar_links(snapshot: Snapshot, url: str) -> Table[SimilarUrlRow]:
    cluster = Cluster.from_query(snapshot, [], url)
    urls, similarity = find_similar_urls(snapshot.view, cluster.selection)
    table = builders.build_url_table(snapshot, urls, similarity=similarity).cast_rows(SimilarUrlRow)
    note = "" if table else "No other link shares its words or tags."
    return table.mark_as_sorted("similarity", descending=True).with_note(cluster.note or note)
