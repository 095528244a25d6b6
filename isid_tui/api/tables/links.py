"""The curated collection: one row per post, with its notes, and with decisions applied to its tags."""

from dataclasses import replace
lazy from urllib.parse import unquote

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import row_keys
from isid_tui.api.tables.approximate import SEMANTIC_NOTE, SemanticSearch, mark_approximate
from isid_tui.api.tables.bookmarks import format_iso_time
from isid_tui.api.tables.columns import Column, LazyColumn, build_score_column
from isid_tui.api.tables.lazy_order import LazyOrder
from isid_tui.api.tables.table import AnyTable, Table
from isid_tui.engine.analysis.url_ranking import has_scores
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.index.posts import NO_TIME
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.search import state_filters
from isid_tui.engine.search.filters import QueryFilter
from isid_tui.engine.view import View
from isid_tui.model.rows import LinkRow
lazy from isid_tui.engine.search.fields import FieldKind
lazy from isid_tui.engine.search.ranking import Ranking
lazy from isid_tui.engine.search.searcher import get_searcher, mask_matching_posts
lazy from isid_tui.text.matching import extract_excerpt

_NEAREST_NOTE = "No link matches every term. These are the closest matches."


@memoized
def sort_posts_newest_first(view: View) -> Array:
    """Returns the ids of the posts in scope, newest first, with undated posts last."""
    posts = view.get_posts()

    def compute() -> Array:
        return np.argsort(np.where(posts.time == NO_TIME, NO_TIME, -posts.time), kind="stable").astype(np.int32)

    order = view.version.cache.get_or_compute_array(f"newest-{posts.directory.name}", compute)
    index = view.get_index()
    return order if index.totals.posts == len(posts) else order[index.included_mask[order]]


def list_links(snapshot: Snapshot, user: str | None, fuzzy: bool = False) -> Table[LinkRow]:
    view = snapshot.tag_view
    posts = sort_posts_newest_first(view)
    if user is not None:
        posts = posts[view.get_posts().user[posts] == snapshot.get_user_id(user)]
    return build_link_table(view, posts, fuzzy).mark_as_sorted("time", descending=True)


def build_link_table(view: View, post_ids: Array, fuzzy: bool = False) -> Table[LinkRow]:
    """Builds the table of `post_ids` in the tag view `view`. Column positions are post ids."""
    index = view.get_index()
    posts = index.posts

    def get_raw_url_ids(positions: Array) -> Array:
        """Returns each page's display URL if the post has it among its raw URLs, else the post's own."""
        post_raw_urls = posts.records.raw_url[positions]
        display_raw_urls = index.display_raw_urls[posts.url[positions]]
        records, post = posts.records.find_by_posts(positions)
        has_display_url = np.isin(
            positions, post[posts.records.raw_url[records] == index.display_raw_urls[posts.url[post]]]
        )
        return np.where(has_display_url, display_raw_urls, post_raw_urls)

    def format_times(positions: Array) -> list[str | None]:
        return list(map(format_iso_time, posts.time[positions].tolist()))

    data: dict[str, Column] = {
        "url": LazyColumn(
            lambda positions: posts.raw_urls.take(get_raw_url_ids(positions)),
            lambda positions: posts.raw_urls.compute_sort_keys(get_raw_url_ids(positions)),
        ),
        "title": LazyColumn(
            lambda positions: posts.titles.take(posts.title[positions]),
            lambda positions: posts.titles.compute_sort_keys(posts.title[positions]),
        ),
        "notes": LazyColumn(lambda positions: view.get_notes().get_texts(positions)),
        "tags": LazyColumn(index.list_tag_names),
        "time": LazyColumn(format_times, lambda positions: posts.time[positions]),
        "user": LazyColumn(
            lambda positions: posts.users.take(posts.user[positions]),
            lambda positions: posts.users.compute_sort_keys(posts.user[positions]),
        ),
        "private": LazyColumn(lambda positions: posts.private[positions].tolist()),
    }
    if has_scores(view):
        data["score"] = build_score_column(lambda positions: view.get_post_scores()[positions])
    if (is_dead := state_filters.mask_dead_urls(view)).any():
        data["dead"] = LazyColumn(lambda positions: is_dead[posts.url[positions]].tolist())
    table: AnyTable = Table(
        data,
        post_ids,
        searcher=lambda source_table, text: _search_table(view, source_table, text, fuzzy),
        identity=row_keys.build_record_keys(posts),
    )
    return table.cast_rows(LinkRow)


def search_posts(view: View, posts: Array, query_filter: QueryFilter) -> Array:
    """Returns the `posts` that match `query_filter`. With search terms: ranked by relevance, one post per URL."""
    if not query_filter.search_words:
        return posts[mask_matching_posts(view, query_filter)[posts]]
    ranking = Ranking(view, posts, query_filter)
    return ranking.rank_prefix(len(ranking))


def _deduplicate_by_url(view: View, posts: Array) -> Array:
    return posts if view.get_posts().is_personal else posts[arrays.find_first_indices(view.get_posts().url[posts])]


def add_match_column(view: View, table: AnyTable, words: list[str], posts: Array | None = None) -> AnyTable:
    """Adds a `match` column of excerpts around `words`. `posts` maps positions to post ids, if they differ."""

    def get_excerpts(positions: Array) -> list[str]:
        return [
            _find_match_excerpt(view, post, words)
            for post in (positions if posts is None else posts[positions]).tolist()
        ]

    return replace(table, sorted_by=None, search_terms=tuple(words)).with_columns(match=LazyColumn(get_excerpts))


def _search_table(view: View, table: AnyTable, text: str, fuzzy: bool) -> AnyTable:
    query_filter = QueryFilter(view, text)
    if not query_filter.search_words:
        return replace(table, row_order=search_posts(view, table.order, query_filter))
    search = SemanticSearch(view, query_filter, table.order)
    ranking = Ranking(view, search.posts, query_filter)
    if ranking or not fuzzy:
        order = LazyOrder(len(ranking), ranking.rank_prefix)
        matches = add_match_column(view, replace(table, row_order=order), query_filter.search_words)
        return _with_semantic_search(matches, search, len(matches), ranking.matches)
    posts, strong_posts, words = get_searcher(view).search_fuzzy(query_filter, table.order)
    nearest = add_match_column(view, replace(table, row_order=_deduplicate_by_url(view, posts)), words)
    nearest = mark_approximate(nearest, nearest.order).with_note(_NEAREST_NOTE if nearest else "")
    return _with_semantic_search(nearest, search, len(_deduplicate_by_url(view, strong_posts)), strong_posts)


def _with_semantic_search(
    table: AnyTable, search: SemanticSearch, leading_count: int, leading_posts: Array
) -> AnyTable:
    """The semantic search inserts its matches after the first `leading_count` rows of `table`.

    `leading_posts` has the URLs of those rows, in any order.
    """
    table = replace(table, semantic_search=None)

    def run_search() -> AnyTable:
        weak_posts = table.row_order[leading_count:] if leading_count < len(table) else None
        posts = search.find_matches(leading_posts, weak_posts)
        order = LazyOrder(leading_count, lambda count: table.row_order[:count], posts)
        extended = mark_approximate(replace(table, row_order=order), posts)
        return extended.with_note(SEMANTIC_NOTE) if len(extended) > len(table) else extended

    return replace(table, semantic_search=run_search)


def _find_match_excerpt(view: View, post: int, words: list[str]) -> str:
    posts = view.get_posts()
    post_ids = np.array([post])
    [title] = posts.titles.take(posts.title[post_ids])
    words_not_in_title = [word for word in words if not extract_excerpt(title, [word])]
    [tags] = view.get_index().list_tag_names(post_ids)
    texts = [
        *view.get_notes().get_texts(post_ids),
        ", ".join(tags),
        unquote(posts.raw_urls[posts.records.raw_url[post]]),
    ]
    for field in get_searcher(view).fields:
        if field.kind in (FieldKind.TEXT, FieldKind.PAGE):
            texts += field.index.texts.take(field.text_of_post[post_ids])
    excerpts = (
        extract_excerpt(text, words)
        for text in texts
        if words_not_in_title and extract_excerpt(text, words_not_in_title)
    )
    return next(excerpts, "") if words_not_in_title else extract_excerpt(texts[0], words)
