"""Finds the posts that match a filter, exactly or fuzzily. docs/method.md gives the score."""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np

from isid_tui.engine.cache.memoize import Memo, memoized
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.search.fields import get_search_fields
from isid_tui.engine.search.filters import QueryFilter
from isid_tui.engine.search.syntax import Clause, FilterTerm
from isid_tui.engine.search.term_matches import TermMatches, match_tag_term, match_text_term
from isid_tui.engine.search.text_index import tokenize_query
from isid_tui.engine.text.stop_words import is_stop_word
from isid_tui.engine.text.tokens import HAN
from isid_tui.engine.view import View
from isid_tui.runtime import files
from isid_tui.text.matching import normalize_for_search

_MAX_FUZZY_RESULTS = 30
# Bounds the cost of a pasted paragraph.
_MAX_FUZZY_TERMS = 24
# A fuzzy match is strong if it has every word, or is among this many first and lacks one of three or more.
_MAX_STRONG_PARTIAL_MATCHES = 3


class FuzzyMatches(NamedTuple):
    """`strong_posts` is the prefix of `posts` that outranks matches by meaning. `words` include corrections."""

    posts: Array
    strong_posts: Array
    words: list[str]


class InputOrder(NamedTuple):
    """The `posts` that are searched. For every post: whether it is among them, and if so its index."""

    posts: Array
    is_listed: Array
    index_of_post: Array


def get_searcher(view: View) -> Searcher:
    return _get_cached_searcher(view, files.get_file_signature(view.version.page_file))


@memoized
def _get_cached_searcher(view: View, page_file_signature: files.FileSignature | None) -> Searcher:
    """`page_file_signature` is part of the memo key, so that a fetch invalidates the searcher."""
    return Searcher(view)


def mask_matching_posts(view: View, query_filter: QueryFilter) -> Array:
    """Returns a mask over all posts. The search index is built only if `query_filter` has a word."""
    return query_filter.mask_items(
        len(view.get_posts()), lambda term: get_searcher(view).match_term(term).mask, lambda post_mask: post_mask
    )


def mask_strict_matches(view: View, query_filter: QueryFilter) -> Array:
    """Returns a mask of the posts that pass the clauses without an unquoted word, as an approximate match must."""
    strict_clauses = [clause for clause in query_filter.clauses if not any(map(allows_fuzzy_match, clause))]
    return mask_matching_posts(view, query_filter.with_clauses(strict_clauses))


class Searcher:
    def __init__(self, view: View) -> None:
        self._view = view
        self._index = view.get_index()
        self.fields = get_search_fields(view)
        self.memo: Memo = {}
        self._input_order: InputOrder | None = None

    def match_term(self, term: FilterTerm) -> TermMatches:
        """In quotes, or after a minus, a tag's name means that tag."""
        return self._match_text(term.text, self._index.find_tag(term.text) if term.exact or term.negated else None)

    def get_input_order(self, posts: Array) -> InputOrder:
        """The last result is cached, because each keystroke searches the same `posts`."""
        order = self._input_order
        if order is None or order.posts is not posts:
            index_of_post = np.full(len(self._index.posts), -1, np.int32)
            index_of_post[posts] = np.arange(len(posts), dtype=np.int32)
            order = InputOrder(posts, index_of_post >= 0, index_of_post)
            self._input_order = order
        return order

    def search_fuzzy(self, query_filter: QueryFilter, posts: Array) -> FuzzyMatches:
        """Fallback for an empty result: return the `posts` with at least half of the words.

        Words joined by OR count as one. A clause without an unquoted word must still match.
        """
        parts: list[tuple[list[str], Clause]] = [
            ([word], []) for word in _extract_query_words(query_filter.required_words)
        ]
        parts += [
            (_extract_query_words([term.text for term in clause if allows_fuzzy_match(term)]), clause)
            for clause in query_filter.clauses
            if len(clause) > 1 and any(map(allows_fuzzy_match, clause))
        ]
        del parts[_MAX_FUZZY_TERMS:]
        match_counts = np.zeros(len(self._index.posts), np.int8)
        weight = np.zeros(len(match_counts), np.float32)
        corrected_words = []
        for words, clause in parts:
            alternatives = list(chain.from_iterable(map(self._add_similar_words, words)))
            corrected_words += alternatives
            part_posts, scores = self._score_alternatives(
                alternatives, query_filter.with_clauses([clause]) if clause else None
            )
            match_counts[part_posts] += 1
            # The square root makes a word's presence matter more than its field.
            weight[part_posts] += np.sqrt(scores)
        order = self.get_input_order(posts)
        is_eligible = order.is_listed & mask_strict_matches(self._view, query_filter)
        matches = np.flatnonzero(is_eligible & (2 * match_counts >= max(1, len(parts))))
        matches = posts[np.sort(order.index_of_post[matches])]
        best = matches[np.lexsort((-weight[matches], -match_counts[matches]))[:_MAX_FUZZY_RESULTS]]
        missing_counts = len(parts) - match_counts[best]
        is_strong = missing_counts == 0
        if len(parts) > 2:
            is_strong[:_MAX_STRONG_PARTIAL_MATCHES] |= missing_counts[:_MAX_STRONG_PARTIAL_MATCHES] == 1
        return FuzzyMatches(best, best[is_strong], corrected_words)

    def _score_alternatives(self, words: list[str], clause_filter: QueryFilter | None) -> tuple[Array, Array]:
        """Returns the posts that have any of `words` or pass `clause_filter`, and the best score of each."""
        scores = np.zeros(len(self._index.posts), np.float32)
        if clause_filter:
            scores += mask_matching_posts(self._view, clause_filter)
        for word in words:
            matches = self._match_text(word, None)
            posts = np.flatnonzero(matches.mask)
            scores[posts] = np.maximum(scores[posts], matches.compute_scores(posts))
        posts = np.flatnonzero(scores > 0)
        return posts, scores[posts]

    def _add_similar_words(self, word: str) -> list[str]:
        """Return `word`, followed by the indexed words that resemble it if no post has it."""
        if self._match_text(word, None).mask.any():
            return [word]
        return [
            word,
            *dict.fromkeys(chain.from_iterable(field.index.find_similar_words(word) for field in self.fields)),
        ]

    @memoized
    def _match_text(self, text: str, tag: int | None) -> TermMatches:
        """Memoized, because each keystroke repeats the previous terms."""
        if tag is None:
            return match_text_term(self._view, self.fields, text)
        return match_tag_term(self._view, text, tag)


def allows_fuzzy_match(term: FilterTerm) -> bool:
    return term.is_search_word and not term.exact


def _extract_query_words(search_terms: list[str]) -> list[str]:
    """Return the distinct words, without stop words unless all are. A long Han run is split into bigrams."""
    words = [word for text in search_terms for word in tokenize_query(normalize_for_search(text))]
    parts = []
    for word in [word for word in words if not is_stop_word(word)] or words:
        is_compound = re.match(f"[{HAN}]{{4}}", word)
        parts += [word[start : start + 2] for start in range(0, len(word), 2)] if is_compound else [word]
    return list(dict.fromkeys(parts))
