"""Substring search for tags, users and URLs, and completion of filter terms."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders, links
from isid_tui.api.tables.approximate import SEMANTIC_NOTE, SemanticSearch, apply_semantic_option, mark_approximate
from isid_tui.api.tables.columns import Column, LazyColumn
from isid_tui.api.tables.table import AnyTable, Table
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, compute_offsets, expand_row_indices, stable_argsort
from isid_tui.engine.numeric.calendar import format_period
from isid_tui.engine.search.filters import QueryFilter
from isid_tui.engine.search.folded_strings import get_folded_sites, get_folded_users
from isid_tui.engine.search.syntax import FilterField, FilterTerm, normalize_site, parse_filter, quote_term
from isid_tui.engine.search.tag_matching import match_tags
from isid_tui.engine.text.tag_normalization import fold_text
from isid_tui.engine.view import View
from isid_tui.model.rows import FoundRow, FoundUrlRow, Row
from isid_tui.model.settings import LinkState, Searched, Subjects, Unit
from isid_tui.text.matching import normalize_for_search

# In the table of each kind: the column that names a row, and the one that counts its posts.
_NAME_COLUMN = frozendict({Searched.TAGS: "tag", Searched.USERS: "user", Searched.URLS: "url"})
_POSTS_COLUMN = frozendict({Searched.TAGS: "posts", Searched.USERS: "urls", Searched.URLS: "users"})


def search_kind(snapshot: Snapshot, text: str, kind: Searched) -> AnyTable:
    view = snapshot.view
    index = view.get_index()
    query_filter = QueryFilter(view, text)
    name = " ".join(query_filter.required_words)
    if kind is Searched.TAGS:
        tags = np.flatnonzero(index.counts)
        tags = tags[query_filter.mask_tags(tags)]
        return _move_to_top(builders.build_tag_statistics_table(view, tags).sort("posts"), tags == index.find_tag(name))
    if kind is Searched.USERS:
        users = np.flatnonzero(index.user_post_counts)
        users = users[query_filter.mask_users(users)]
        table = builders.build_user_table(view, users, urls=index.user_post_counts[users]).sort("urls")
        return _move_to_top(table, _rank_user_names(index, users, name))
    return _search_urls(snapshot, query_filter)


def _search_urls(snapshot: Snapshot, query_filter: QueryFilter) -> AnyTable:
    view = snapshot.view
    index = view.get_index()

    def build_table(posts: Array) -> AnyTable:
        urls = index.posts.url[posts]
        table = builders.build_url_details_table(snapshot, urls, users=index.url_post_counts[urls])
        return links.add_match_column(view, table, query_filter.search_words, posts).cast_rows(FoundUrlRow)

    all_posts = links.sort_posts_newest_first(view)
    matches = links.search_posts(view, all_posts, query_filter)
    matches = matches[arrays.find_first_indices(index.posts.url[matches])]

    def run_semantic_search() -> AnyTable:
        close_posts = SemanticSearch(view, query_filter, all_posts).find_matches(matches)
        table = build_table(np.append(matches, close_posts))
        return mark_approximate(table, table.order[len(matches) :]).with_note(SEMANTIC_NOTE if len(close_posts) else "")

    return replace(build_table(matches), semantic_search=run_semantic_search if query_filter.search_words else None)


def search_all(snapshot: Snapshot, text: str, semantic: bool | None) -> Table[FoundRow]:
    """Returns the concatenated results for all kinds, in the order of `rank_kinds`. Approximate matches are last."""
    results = {kind: search_kind(snapshot, text, kind) for kind in _NAME_COLUMN}
    urls = results[Searched.URLS] = apply_semantic_option(results[Searched.URLS], semantic)
    ranked_results = {
        kind: results[kind]
        for kind in rank_kinds(results, {kind: next(iter(table[:1]), None) for kind, table in results.items()})
    }
    sizes = np.array(list(map(len, ranked_results.values())))
    table_of_row = expand_row_indices(sizes)
    starts = compute_offsets(sizes)

    def concatenate_columns(column_by_kind: Mapping[Searched, str]) -> LazyColumn:
        def get_values(positions: Array) -> list[str]:
            texts = np.full(len(positions), "", object)
            for table_index, (kind, table) in enumerate(ranked_results.items()):
                is_in_table = table_of_row[positions] == table_index
                if kind in column_by_kind:
                    texts[is_in_table] = table.at(positions[is_in_table] - starts[table_index]).column(
                        column_by_kind[kind]
                    )
            return texts.tolist()

        return LazyColumn(get_values)

    kinds = [_NAME_COLUMN[kind] for kind in ranked_results]
    data: dict[str, Column] = {
        "kind": LazyColumn(lambda positions: [kinds[table_index] for table_index in table_of_row[positions].tolist()]),
        "name": concatenate_columns(_NAME_COLUMN),
        "title": concatenate_columns({Searched.URLS: "title"}),
        "posts": np.concatenate([_get_post_counts(table, kind) for kind, table in ranked_results.items()]),
        "match": concatenate_columns({Searched.URLS: "match"}),
    }
    combined: AnyTable = Table(data, np.arange(sizes.sum()), urls.note)
    if "approximate" in urls.columns:
        positions = starts[list(ranked_results).index(Searched.URLS)] + urls.approximate_positions
        combined = _move_to_top(mark_approximate(combined, positions), ~np.isin(combined.order, positions))
    return combined.cast_rows(FoundRow)


def rank_kinds(results: Mapping[Searched, AnyTable], first_rows: Mapping[Searched, Row | None]) -> list[Searched]:
    """Orders the keys of `results`, the tables of one search, by how likely each is to contain the intended item.

    A tag or user with exactly the query's name is first. If the query has no search term, the URLs are.
    """
    search_terms = results[Searched.URLS].search_terms if Searched.URLS in results else ()
    name = normalize_for_search(" ".join(search_terms))

    def is_preferred(kind: Searched) -> bool:
        if kind is Searched.URLS:
            return not search_terms
        row = first_rows[kind]
        return bool(search_terms and row and normalize_for_search(row.get(_NAME_COLUMN[kind], "")) == name)

    return sorted(results, key=is_preferred, reverse=True)


def find_filtered_user(view: View, text: str) -> str | None:
    if not any(term.field is FilterField.USER for term in parse_filter(text)):
        return None
    posts = QueryFilter(view, text).eligible_posts
    if posts is None:
        return None
    users = np.unique(view.get_posts().user[posts])
    return view.get_posts().users[users[0]] if len(users) == 1 else None


def list_completions(view: View, text: str, limit: int) -> list[tuple[str, str]]:
    terms = parse_filter(text)
    if not terms:
        return []
    term = terms[-1]
    if term.finished or term.exact:
        return []
    head = text[: term.start]
    # Without a space, a closing quote and the completion's opening quote would parse as one escaped quote.
    start = head + (" " if head.endswith('"') else "") + term.prefix
    format_name = str if term.field in (FilterField.IS, FilterField.DATE) else quote_term
    return [(name, f"{start}{format_name(name)} ") for name in _complete_term(view, term, limit)]


def _complete_term(view: View, term: FilterTerm, limit: int) -> list[str]:
    match term.field:
        case FilterField.USER:
            return _complete_user(view, term.text, limit)
        case FilterField.SITE:
            return _complete_site(view, normalize_site(term.text), limit)
        case FilterField.IS:
            return [state.value for state in LinkState if state.startswith(term.text.lower())]
        case FilterField.DATE:
            return _complete_year(view.get_index(), term.text)[:limit]
        case FilterField.TAG:
            return _complete_tag(view.with_subjects(Subjects.TAGS), term.text, limit)
        case None:
            return _complete_tag(view, term.text, limit) if term.text else []


def _rank_user_names(index: TagIndex, users: Array, name: str) -> Array:
    """For each of `users`: 2 if it is called `name`, 1 if the names differ only in case, else 0."""
    ranks = np.zeros(len(users), np.int8)
    if name:
        names = index.posts.users
        candidates = np.flatnonzero(names.mask_containing(name, users))
        ranks[candidates] = [
            (user_name == name) + (fold_text(user_name) == fold_text(name))
            for user_name in names.take(users[candidates])
        ]
    return ranks


def _move_to_top(table: AnyTable, ranks: Array) -> AnyTable:
    """Reorders `table` by descending `ranks`, which has a value for each position. Ties keep their order."""
    return replace(table, row_order=table.order[np.argsort(-ranks[table.order].astype(np.int8), kind="stable")])


def _get_post_counts(table: AnyTable, kind: Searched) -> Array:
    column = table.data[_POSTS_COLUMN[kind]]
    assert not isinstance(column, LazyColumn)
    return column[table.order]


def _complete_tag(view: View, text: str, limit: int) -> list[str]:
    """Returns the `limit` most frequent tags with a word that starts with `text`. An exact match comes first."""
    index = view.get_index()
    is_in_use = index.counts > 0
    tags = np.flatnonzero(is_in_use & match_tags(view, FilterTerm(text)) if text else is_in_use)
    priority = np.where(tags == index.find_tag(text), 2**30, index.counts[tags])
    return index.get_names(tags[stable_argsort(priority, descending=True)[:limit]])


def _complete_year(index: TagIndex, text: str) -> list[str]:
    """Returns the years of the collection that start with `text`, latest first."""
    years = reversed(index.span.get_periods(Unit.YEAR)) if index.span else ()
    return [label for year in years if (label := format_period(Unit.YEAR, year)).startswith(text)]


def _complete_user(view: View, text: str, limit: int) -> list[str]:
    index = view.get_index()
    users = np.flatnonzero(get_folded_users(view).mask_containing(text) & (index.user_post_counts > 0))
    most_active_users = users[stable_argsort(index.user_post_counts[users], descending=True)[:limit]]
    return index.posts.users.take(most_active_users)


def _complete_site(view: View, text: str, limit: int) -> list[str]:
    sites = view.get_sites()
    save_counts = np.bincount(sites.site_of_url, view.get_index().url_post_counts, len(sites.names)).astype(np.int64)
    site_ids = np.flatnonzero(get_folded_sites(view).mask_containing(text) & (save_counts > 0))
    most_saved = site_ids[stable_argsort(save_counts[site_ids], descending=True)[:limit]]
    return [name for name in sites.names.take(most_saved) if name]
