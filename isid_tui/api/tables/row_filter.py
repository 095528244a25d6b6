"""The filter language on a table that has no index behind it, such as the sites or the decisions."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from isid_tui.engine.index.sites import extract_site
from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.numeric.calendar import parse_day_span
from isid_tui.engine.search.date_filters import mask_days
from isid_tui.engine.search.syntax import (
    FilterField,
    FilterTerm,
    build_clauses,
    evaluate_clauses,
    normalize_site,
    parse_filter,
)
from isid_tui.engine.text.tag_normalization import make_loose_key
from isid_tui.engine.view import View
from isid_tui.model.errors import IsidError
from isid_tui.model.rows import Row
from isid_tui.text.matching import normalize_for_search
lazy from isid_tui.engine.search.post_matching import match_posts

# A field is matched against the first of its columns that the table has.
_COLUMNS_BY_FIELD = frozendict(
    {
        FilterField.USER: ("user",),
        FilterField.SITE: ("site", "url"),
        FilterField.DATE: ("time", "loaded"),
        FilterField.TAG: ("tags", "topic", "tag", "spelling"),
        FilterField.IS: (),
    }
)
_ISO_DATE_LENGTH = len("2000-01-01")


def match_rows(query: str, columns: Sequence[str], rows: Iterable[Row]) -> Array:
    """Returns a mask of the `rows` that pass `query`. Raises IsidError for a field that none of `columns` holds."""
    row_list = list(rows)
    return _evaluate_query(query, len(row_list), _create_term_matcher(columns, row_list))


def match_post_rows(query: str, columns: Sequence[str], rows: Sequence[Row], view: View, posts: Array) -> Array:
    """Like `match_rows`, for rows that describe posts. `posts` has each row's post id in `view`, or -1.

    `is:`, `date:` and `#` terms are evaluated on the post if it is in scope. A row without one has no state.
    """
    has_post = np.append(view.get_index().included_mask, False)[posts]
    match_cells = _create_term_matcher(columns, rows)

    def match_term(term: FilterTerm) -> Array:
        matches = np.zeros(len(rows), bool) if term.field is FilterField.IS else match_cells(term)
        if term.field in (FilterField.IS, FilterField.DATE, FilterField.TAG):
            matches[has_post] = match_posts(view, term)[posts[has_post]]
        return matches

    return _evaluate_query(query, len(rows), match_term)


def _evaluate_query(query: str, row_count: int, match_term: Callable[[FilterTerm], Array]) -> Array:
    clauses = build_clauses(parse_filter(query), lambda term: term.is_empty)
    return evaluate_clauses(clauses, row_count, lambda term: term.apply_negation(match_term(term)))


def _create_term_matcher(columns: Sequence[str], rows: Sequence[Row]) -> Callable[[FilterTerm], Array]:
    @cache
    def get_row_texts() -> list[str]:
        return [
            normalize_for_search(" ".join(str(value) for value in row.values() if value is not None)) for row in rows
        ]

    def match_term(term: FilterTerm) -> Array:
        return _match_field(term, columns, rows) if term.field else _mask_normalized(term.text, get_row_texts())

    return match_term


def _match_field(term: FilterTerm, columns: Sequence[str], rows: Sequence[Row]) -> Array:
    assert term.field
    column = next((name for name in _COLUMNS_BY_FIELD[term.field] if name in columns), None)
    if column is None:
        name = "#tag" if term.field is FilterField.TAG else term.field
        raise IsidError(f'These rows cannot be filtered by {name}. Use words, "quoted text", or -word to exclude one.')
    values = [row[column] or "" for row in rows]
    match term.field:
        case FilterField.TAG:
            return _match_tag_names(term, values)
        case FilterField.DATE:
            days = [parse_day_span(time[:_ISO_DATE_LENGTH]).first if time else UNDATED for time in values]
            return mask_days(np.array(days, int), term.text)
        case FilterField.SITE:
            return _mask_containing(normalize_site(term.text), map(extract_site, values) if column == "url" else values)
        case _:
            return _mask_containing(term.text, values)


def _mask_containing(text: str, values: Iterable[str]) -> Array:
    return _mask_normalized(text, map(normalize_for_search, values))


def _mask_normalized(text: str, normalized_values: Iterable[str]) -> Array:
    query = normalize_for_search(text)
    return np.array([query in value for value in normalized_values], bool)


def _match_tag_names(term: FilterTerm, values: list[Any]) -> Array:
    """Each of `values` is a tag or a list of tags. An unfinished `term` that names none of them is a prefix."""
    query = normalize_for_search(term.text)
    key = make_loose_key(query)
    rows = [list(map(normalize_for_search, [value] if isinstance(value, str) else value)) for value in values]
    matches = [any(make_loose_key(name) == key or name.startswith(f"{query}/") for name in names) for names in rows]
    if not (any(matches) or term.finished or term.exact):
        matches = [any(name.startswith((query, f"#{query}")) for name in names) for names in rows]
    return np.array(matches, bool)
