"""Builds tables of tags, topics, URLs, users and posts from engine ids. Keyword arguments are extra columns."""

from dataclasses import replace

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import row_keys
from isid_tui.api.tables.bookmarks import format_iso_time
from isid_tui.api.tables.columns import Column, LazyColumn, build_date_column, build_score_column, build_text_column
from isid_tui.api.tables.table import AnyTable, Table
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.index.sites import extract_site
from isid_tui.engine.mining.topics import Topics
from isid_tui.engine.numeric.arrays import UNDATED, Array, stable_argsort
from isid_tui.engine.text.strings import StringArray
from isid_tui.engine.view import View
from isid_tui.model.rows import PostRow, TopicRow, UrlRow
lazy from isid_tui.engine.analysis import summaries, url_ranking
lazy from isid_tui.engine.search import state_filters
lazy from isid_tui.engine.search.filters import QueryFilter


def build_tag_column(view: View, tags: Array) -> LazyColumn:
    index = view.get_index()
    return LazyColumn(
        lambda positions: index.get_names(tags[positions]), lambda positions: index.name_map.sort_keys[tags[positions]]
    )


def build_tag_table(view: View, tags: Array, /, **columns: Column) -> AnyTable:
    return Table(
        {"tag": build_tag_column(view, tags), **columns},
        np.arange(len(tags)),
        matcher=lambda text, positions: QueryFilter(view, text).mask_tags(tags[positions]),
        identity=row_keys.build_tag_keys(view.get_index(), tags),
    )


def build_word_table(view: View, words: Array, /, **columns: Column) -> AnyTable:
    """`view` must be a word view."""
    table = build_tag_table(view, words)
    return replace(table, data={"word": table.data["tag"], **columns})


def build_tag_statistics_table(view: View, tags: Array, /, **columns: Column) -> AnyTable:
    """Builds a tag table with post, user and URL counts and sparklines."""
    index = view.get_index()
    statistics = summaries.get_tag_statistics(view)
    table = build_tag_table(
        view,
        tags,
        posts=index.counts[tags],
        users=statistics.user_counts[tags],
        urls=statistics.url_counts[tags],
        **columns,
    )
    if index.span is None:
        return table
    return replace(table, get_sparkline_levels=lambda positions: statistics.bars[tags[positions]])


def build_topic_table(view: View, topics: Topics, ids: Array, /, **columns: Column) -> AnyTable:
    def get_sparkline_levels(positions: Array) -> Array:
        return topics.entry.bars[ids[positions]]

    names = LazyColumn(
        lambda positions: topics.get_names(ids[positions]), lambda positions: topics.entry.alphabetical[ids[positions]]
    )
    return Table(
        {"tags": names, **columns},
        np.arange(len(ids)),
        matcher=lambda text, positions: QueryFilter(view, text).mask_topics(topics, ids[positions]),
        get_sparkline_levels=get_sparkline_levels if topics.index.span else None,
        identity=row_keys.build_topic_keys(topics, ids),
    )


def build_topic_statistics_table(view: View, topics: Topics, ids: Array, /, **columns: Column) -> Table[TopicRow]:
    entry = topics.entry
    counts = {"users": entry.users[ids], "urls": entry.urls[ids], "posts": entry.posts[ids], "lift": entry.lift[ids]}
    return build_topic_table(view, topics, ids, **columns, **counts).cast_rows(TopicRow)


def build_url_table(snapshot: Snapshot, urls: Array, /, **columns: Column) -> AnyTable:
    view = snapshot.view
    index = view.get_index()
    raw_urls = build_text_column(index.posts.raw_urls, index.display_raw_urls[urls])
    titles = build_text_column(index.posts.titles, summaries.get_url_titles(view)[urls])
    data = {"url": raw_urls, "title": titles, **columns}
    if (is_dead := state_filters.mask_dead_urls(view)).any():
        data["dead"] = LazyColumn(lambda positions: is_dead[urls[positions]].tolist())
    return Table(
        data,
        np.arange(len(urls)),
        matcher=lambda text, positions: QueryFilter(view, text).mask_urls(urls[positions]),
        identity=row_keys.build_url_keys(index, urls),
    )


def build_url_details_table(
    snapshot: Snapshot, urls: Array, users: Array, scores: Array | None = None
) -> Table[UrlRow]:
    """Builds a URL table with the columns `users`, `site` and `first`, and `score` if the collection has scores.

    `users` and `scores` are parallel to `urls`. By default, `scores` are those of all posts in scope.
    """
    view = snapshot.view
    columns: dict[str, Column] = {"users": users}
    if url_ranking.has_scores(view):
        url_scores = url_ranking.get_url_scores(view)[urls] if scores is None else scores
        columns["score"] = build_score_column(lambda positions: url_scores[positions])
    first = build_date_column(summaries.get_url_first_days(view)[urls])
    table = build_url_table(snapshot, urls, **columns, site=_build_site_column(view, urls), first=first)
    return table.cast_rows(UrlRow)


def build_ranked_url_table(snapshot: Snapshot, selection: Selection) -> Table[UrlRow]:
    """Builds the details of the URLs of `selection`, ranked by save count and score, with ties sorted newest first."""
    view = snapshot.view
    urls, users = selection.urls
    scores = url_ranking.compute_selection_scores(view, selection)
    table = build_url_details_table(snapshot, urls, users, scores)
    first = summaries.get_url_first_days(view)[urls]
    undated_last = np.where(first == UNDATED, 0, first + 1)
    if scores is not None:
        ranked = replace(table, row_order=url_ranking.rank_urls(view, users, scores, undated_last))
        is_by_score = view.get_posts().is_personal or url_ranking.is_ranked_by_score(view)
        return ranked.mark_as_sorted("score" if is_by_score else "users", descending=True)
    # A composite key needs only one sort. For a single user every count is 1, so the date decides.
    key = users.astype(np.int64) * (UNDATED + 1) + undated_last
    ranked = replace(table, row_order=stable_argsort(key, descending=True))
    return ranked.mark_as_sorted("first" if view.get_posts().is_personal else "users", descending=True)


def build_user_table(view: View, users: Array, /, **columns: Column) -> AnyTable:
    return Table(
        {"user": build_text_column(view.get_posts().users, users), **columns},
        np.arange(len(users)),
        matcher=lambda text, positions: QueryFilter(view, text).mask_users(users[positions]),
        identity=row_keys.build_user_keys(view.get_posts(), users),
    )


def build_post_table(view: View, post_ids: Array) -> Table[PostRow]:
    """Builds a table with one row per record of `post_ids`."""
    index = view.get_index()
    posts = index.posts
    all_records = posts.records
    records, post_of_record = all_records.find_by_posts(post_ids)

    # There may be millions of records, so even their ids are gathered lazily.
    def build_record_column(strings: StringArray, ids: Array) -> LazyColumn:
        return LazyColumn(
            lambda positions: strings.take(ids[records[positions]]),
            lambda positions: strings.compute_sort_keys(ids[records[positions]]),
        )

    def get_times(positions: Array) -> Array:
        return all_records.time[records[positions]]

    data: dict[str, Column] = {
        "user": build_record_column(posts.users, all_records.user),
        "url": build_record_column(posts.raw_urls, all_records.raw_url),
        "title": build_record_column(posts.titles, all_records.title),
        "tags": LazyColumn(lambda positions: posts.raw_tags.texts.take_rows(index.get_raw_tags(records[positions]))),
        "time": LazyColumn(
            lambda positions: [format_iso_time(time) for time in get_times(positions).tolist()], get_times
        ),
        "private": LazyColumn(lambda positions: all_records.private[records[positions]].tolist()),
    }
    if url_ranking.has_scores(view):
        data["score"] = build_score_column(lambda positions: view.get_post_scores()[post_of_record[positions]])
    table: AnyTable = Table(
        data,
        np.arange(len(records)),
        matcher=lambda text, positions: QueryFilter(view, text).mask_records(
            records[positions], post_of_record[positions]
        ),
        identity=row_keys.build_record_keys(posts, records),
    )
    return table.cast_rows(PostRow)


def _build_site_column(view: View, urls: Array) -> LazyColumn:
    """Only sorting needs the site of every URL."""

    def get_values(positions: Array) -> list[str]:
        return [extract_site(raw_url) for raw_url in view.get_posts().raw_urls.take(urls[positions])]

    def get_sort_key(positions: Array) -> Array:
        sites = view.get_sites()
        return sites.names.compute_sort_keys(sites.site_of_url[urls[positions]])

    return LazyColumn(get_values, get_sort_key)
