"""The facts behind one recommendation, as exact counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.recommendations.collaborative import get_save_graph
from isid_tui.engine.recommendations.content import TermField, get_word_view
from isid_tui.engine.recommendations.ranking import RankedLinks
from isid_tui.engine.view import View


@dataclass(frozen=True)
class SharedTerm:
    """A tag, word or site of the recommended URL, which `link_count` URLs of the profile also have."""

    field: TermField
    name: str
    link_count: int


@dataclass(frozen=True)
class SharedSaver:
    """A user who saved the recommended URL, and also `link_count` URLs of the profile."""

    name: str
    link_count: int


class EvidenceFinder:
    def __init__(self, view: View, links: RankedLinks) -> None:
        self._view = view
        self._links = links

    def find_term(self, url: int) -> SharedTerm | None:
        """Returns the term of `url` and the profile that adds the most to its score, or None."""
        terms, weights = self._links.model.vectors.get_row(url)
        profile_terms, link_counts = self._profile_term_counts
        indices, is_shared = arrays.search_sorted(profile_terms, terms)
        contributions = weights * self._links.coefficients[terms] * is_shared
        if contributions.max(initial=0) <= 0:
            return None
        best = contributions.argmax()
        field, term = self._links.model.locate_term(int(terms[best]))
        return SharedTerm(field, self._get_term_name(field, term), int(link_counts[indices[best]]))

    def find_saver(self, url: int) -> SharedSaver | None:
        """Returns the neighbour with the largest vote for `url`, or None."""
        graph = get_save_graph(self._view)
        users = self._links.neighbors.users
        _, has_saved = arrays.search_sorted(graph.users_by_url[url], users)
        if not has_saved.any():
            return None
        user = users[has_saved][:1]
        _, is_shared = arrays.search_sorted(graph.urls_by_user[user[0]], self._links.profile.urls)
        return SharedSaver(self._view.get_posts().users.take(user)[0], int(is_shared.sum()))

    @cached_property
    def _profile_term_counts(self) -> tuple[Array, Array]:
        return arrays.count_unique(self._links.model.vectors.columns.take(self._links.profile.urls).values)

    def _get_term_name(self, field: TermField, term: int) -> str:
        if field is TermField.SITE:
            return self._view.get_sites().names.take(np.array([term]))[0]
        view = self._view if field is TermField.TAG else get_word_view(self._view)
        return view.get_index().get_names(np.array([term]))[0]
