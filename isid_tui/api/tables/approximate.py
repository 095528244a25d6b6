"""Appends approximate matches to the result of a search: fuzzy matches, and links that are close in meaning."""

from dataclasses import dataclass, replace

import numpy as np

from isid_tui.api.tables.columns import LazyColumn
from isid_tui.api.tables.table import AnyTable
from isid_tui.engine.numeric.arrays import Array, find_first_indices
from isid_tui.engine.search.filters import QueryFilter
from isid_tui.engine.view import View
from isid_tui.model.rows import APPROXIMATE_MARK
from isid_tui.runtime import model_files
lazy from isid_tui.engine.embeddings.encoder import find_encoder
lazy from isid_tui.engine.search.semantic import search_by_meaning

SEMANTIC_NOTE = f"{APPROXIMATE_MARK} marks links that are close in meaning or spelling."


@dataclass(frozen=True, eq=False)
class SemanticSearch:
    """The search of `query_filter` by meaning among the post ids `posts`."""

    view: View
    query_filter: QueryFilter
    posts: Array

    def find_matches(self, listed_posts: Array, weak_posts: Array | None = None) -> Array:
        """Returns the posts that follow `listed_posts`: those close in meaning, then `weak_posts`, one per new URL."""
        url_of_post = self.view.get_posts().url
        is_listed = np.zeros(len(self.view.get_posts().raw_urls), bool)
        is_listed[url_of_post[listed_posts]] = True
        matches = self.posts[~is_listed[url_of_post[self.posts]]]
        encoder = find_encoder()
        matches = search_by_meaning(self.view, encoder, self.query_filter, matches) if encoder else matches[:0]
        if weak_posts is not None:
            matches = np.append(matches, weak_posts)
        return matches[find_first_indices(url_of_post[matches])]


def apply_semantic_option(table: AnyTable, semantic: bool | None) -> AnyTable:
    """Runs the semantic search of `table` if `semantic` is True, or if it is None and the model is present.

    Raises IsidError if `semantic` is True and the model is absent.
    """
    if semantic:
        model_files.require_model_directory()
    if semantic is False or table.semantic_search is None or model_files.find_model_directory() is None:
        return table
    return table.semantic_search()


def mark_approximate(table: AnyTable, positions: Array) -> AnyTable:
    """Returns `table` with an `approximate` column that is true at `positions`, and where it already was."""
    marked = np.union1d(table.approximate_positions, positions).astype(np.int64)
    column = LazyColumn(lambda row_positions: np.isin(row_positions, marked).tolist())
    return replace(table, approximate_positions=marked).with_columns(approximate=column)
