"""Applies a filter to posts, and to the items that posts have: tags, topics, URLs and users."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from isid_tui.engine.mining.topics import Topics
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.view import View
from isid_tui.model.settings import Subjects
lazy from isid_tui.engine.analysis import summaries
lazy from isid_tui.engine.search.folded_strings import get_folded_titles, get_folded_urls, get_folded_users
lazy from isid_tui.engine.search.post_matching import match_posts
lazy from isid_tui.engine.search.syntax import (
    Clause,
    FilterField,
    FilterTerm,
    build_clauses,
    evaluate_clauses,
    parse_filter,
)
lazy from isid_tui.engine.search.tag_matching import add_nested_tags, match_tag_name, match_tags

# Returns a mask of the items that match a term, disregarding its negation.
type TermMatcher = Callable[[FilterTerm], Array]


class QueryFilter:
    """A parsed filter. Each `mask_*` method returns a boolean mask of the items that match.

    Clauses that have only `user:`, `site:`, `is:` and `date:` terms select the eligible posts. An item needs an
    eligible post, and must pass the other clauses.
    """

    def __init__(self, view: View, text: str, resolves_tag_names: bool = False) -> None:
        """With `resolves_tag_names`, a word that is the name of a tag is read as a `#` term."""
        self._view = view
        self._index = view.get_index()
        terms = parse_filter(text)
        if resolves_tag_names:
            terms = [replace(term, field=FilterField.TAG) if self._names_tag(term) else term for term in terms]
        self.clauses = build_clauses(terms, self._is_ignored)

    def with_clauses(self, clauses: list[Clause]) -> QueryFilter:
        """Returns a filter on the same view that consists of `clauses`."""
        other = QueryFilter(self._view, "")
        other.clauses = clauses
        return other

    @property
    def search_terms(self) -> list[FilterTerm]:
        """The words that are not negated. They determine ranking and highlighting."""
        return [term for clause in self.clauses for term in clause if term.is_search_word]

    @property
    def search_words(self) -> list[str]:
        return [term.text for term in self.search_terms]

    @property
    def required_words(self) -> list[str]:
        """The `search_words` that have no alternative."""
        return [term.text for term, *alternatives in self.clauses if term.is_search_word and not alternatives]

    @cached_property
    def eligible_posts(self) -> Array | None:
        """A mask of the eligible posts, or None if no clause restricts them."""
        clauses = list(filter(_is_post_clause, self.clauses))
        if not clauses:
            return None
        return self._index.included_mask & evaluate_clauses(
            clauses, len(self._index.posts), lambda term: term.apply_negation(match_posts(self._view, term))
        )

    def mask_items(
        self,
        item_count: int,
        match_word: TermMatcher,
        mask_by_posts: Callable[[Array], Array],
        match_tag: TermMatcher | None = None,
    ) -> Array:
        """Evaluates the filter on any kind of item.

        Args:
            match_word: Matches a term that has no field.
            mask_by_posts: Maps a mask of posts to a mask of the items that have any of those posts.
            match_tag: Matches a `#` term. By default, an item matches if one of its eligible posts has the tag.
        """
        eligible = self._index.included_mask if self.eligible_posts is None else self.eligible_posts

        def mask_passing(term: FilterTerm) -> Array:
            if term.field is None:
                return term.apply_negation(match_word(term))
            if term.field is not FilterField.TAG:
                return mask_by_posts(eligible & term.apply_negation(match_posts(self._view, term)))
            return term.apply_negation(
                match_tag(term) if match_tag else mask_by_posts(eligible & match_posts(self._view, term))
            )

        clauses = [clause for clause in self.clauses if not _is_post_clause(clause)]
        mask = evaluate_clauses(clauses, item_count, mask_passing)
        return mask if self.eligible_posts is None else mask & mask_by_posts(eligible)

    def mask_tags(self, tags: Array) -> Array:
        def mask_by_posts(post_mask: Array) -> Array:
            return self._index.mask_tags(self._index.postings.by_post.take(np.flatnonzero(post_mask)).values)[tags]

        return self._mask_tag_items(len(tags), lambda tag_mask: tag_mask[tags], mask_by_posts)

    def mask_topics(self, topics: Topics, ids: Array) -> Array:
        return self._mask_tag_items(
            len(ids),
            lambda tag_mask: topics.sets.mask_rows_containing(tag_mask)[ids],
            lambda post_mask: np.isin(ids, topics.count_in_posts(np.flatnonzero(post_mask))[0]),
        )

    def mask_urls(self, urls: Array) -> Array:
        raw_urls = self._index.display_raw_urls[urls]
        titles = summaries.get_url_titles(self._view)[urls]
        return self.mask_items(
            len(urls),
            lambda term: self._match_url_or_title(term, raw_urls, titles),
            lambda post_mask: np.isin(urls, self._index.posts.url[post_mask]),
        )

    def mask_users(self, users: Array) -> Array:
        return self.mask_items(
            len(users),
            lambda term: get_folded_users(self._view).mask_containing(term.text, users),
            lambda post_mask: np.isin(users, self._index.posts.user[post_mask]),
        )

    def mask_records(self, records: Array, post_of_record: Array) -> Array:
        """`records` holds record ids, and `post_of_record` the post id of each. The mask is parallel to both."""
        all_records = self._index.posts.records
        tags = self._index.postings.by_post.take(post_of_record)

        def match_word(term: FilterTerm) -> Array:
            matches = tags.mask_rows_containing(match_tags(self._view, term))
            matches |= get_folded_users(self._view).mask_containing(term.text, all_records.user[records])
            return matches | self._match_url_or_title(term, all_records.raw_url[records], all_records.title[records])

        return self.mask_items(len(records), match_word, lambda post_mask: post_mask[post_of_record])

    def _mask_tag_items(
        self, item_count: int, mask_by_tags: Callable[[Array], Array], mask_by_posts: Callable[[Array], Array]
    ) -> Array:
        """Filters items that consist of tags, or of words. A `#` term matches words through their posts."""

        def match_tag(term: FilterTerm) -> Array:
            matches = mask_by_tags(add_nested_tags(self._index, match_tag_name(self._view, term)))
            if self._view.scope.subjects is Subjects.BOTH:
                return matches & mask_by_posts(match_posts(self._view, term))
            return matches

        return self.mask_items(
            item_count,
            lambda term: mask_by_tags(match_tags(self._view, term)),
            mask_by_posts,
            None if self._view.scope.subjects is Subjects.WORDS else match_tag,
        )

    def _match_url_or_title(self, term: FilterTerm, raw_urls: Array, titles: Array) -> Array:
        in_url = get_folded_urls(self._view).mask_containing(term.text, raw_urls)
        return in_url | get_folded_titles(self._view).mask_containing(term.text, titles)

    def _names_tag(self, term: FilterTerm) -> bool:
        return term.field is None and self._index.find_tag(term.text) is not None

    def _is_ignored(self, term: FilterTerm) -> bool:
        """An empty term is ignored, unless it quotes the name of a tag, such as a lone accent."""
        can_name_tag = term.exact and term.field in (None, FilterField.TAG)
        return term.is_empty and not (can_name_tag and self._index.find_tag(term.text) is not None)


def _is_post_clause(clause: Clause) -> bool:
    return all(term.field not in (None, FilterField.TAG) for term in clause)
