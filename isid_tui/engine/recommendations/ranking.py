"""Ranks links for a profile: it retrieves candidates from each signal, and then scores them with all signals."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.numeric import arrays, tfidf
from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.recommendations.collaborative import Neighbors, find_neighbors
from isid_tui.engine.recommendations.content import ContentModel, add_own_tags
from isid_tui.engine.view import View

MAX_RECOMMENDATIONS = 200
_MAX_PROFILE_URLS = 1_000
_MAX_QUERY_TERMS = 60
_MAX_URLS_PER_TERM = 2_000
_CANDIDATES_PER_SIGNAL = 600
# Each signal is scaled to a maximum of 1 and then offset, so that one signal alone can recommend a link.
_CONTENT_OFFSET = 0.1
_VOTE_OFFSET = 0.1
_VOTE_EXPONENT = 0.5
# Added to the largest vote before scaling, so that a few accidental overlaps are not amplified.
_VOTE_SHRINKAGE = 0.05


@dataclass(frozen=True, eq=False)
class LinkProfile:
    """The links that a query starts from. For a user, `posts` has the post id of each of `urls`."""

    urls: Array
    excluded_urls: Array
    user: int | None = None
    posts: Array | None = None

    @classmethod
    def from_user(cls, view: View, user: int) -> LinkProfile:
        """Takes the latest posts in scope. All the user's URLs are excluded, but in a public view no private one."""
        posts = view.get_posts()
        saved = posts.find_by_user(user)
        if not view.scope.private:
            saved = saved[~posts.private[saved]]
        included = saved[view.get_post_filter().included_mask[saved]]
        days = posts.day[included]
        latest = included[arrays.find_largest(np.where(days == UNDATED, 0, days), _MAX_PROFILE_URLS)]
        return cls(posts.url[latest], posts.url[saved], user, latest)

    @classmethod
    def from_urls(cls, urls: Array) -> LinkProfile:
        """`urls` must be distinct and in scope."""
        return cls(urls[:_MAX_PROFILE_URLS], urls)


@dataclass(frozen=True, eq=False)
class RankedLinks:
    """`urls` is sorted by descending `scores`, which are from 0 to 1. The other fields are their evidence."""

    urls: Array
    scores: Array
    profile: LinkProfile
    model: ContentModel
    coefficients: Array
    neighbors: Neighbors


def rank_links(
    view: View, model: ContentModel, profile: LinkProfile, is_unavailable: Array, ignored_tags: tuple[int, ...]
) -> RankedLinks:
    """Returns up to `MAX_RECOMMENDATIONS` URLs. For a user, those with the highest priors fill a short list.

    Args:
        view: The tag view of `model`.
        is_unavailable: Shape (url_count,), a mask of the URLs that must not be returned.
        ignored_tags: The ids of the tags that are no evidence of an interest.
    """
    is_eligible = ~is_unavailable
    is_eligible[profile.excluded_urls] = False
    profile_vectors = model.vectors.take(profile.urls)
    is_ignored = np.isin(profile_vectors.indices, ignored_tags)
    profile_vectors = tfidf.filter_entries(profile_vectors, ~is_ignored)
    coefficients = model.fit_coefficients(profile_vectors)
    if profile.posts is not None:
        add_own_tags(coefficients, view, profile.posts)
    coefficients[list(ignored_tags)] = 0
    # The only user of a collection saved every URL, so their votes would be no evidence.
    has_several_users = view.get_index().totals.users > 1
    neighbors = find_neighbors(view, profile.urls if has_several_users else profile.urls[:0], profile.user)

    terms, _ = arrays.count_unique(profile_vectors.indices)
    signals = [_estimate_content(model, coefficients, terms), (neighbors.urls, neighbors.votes)]
    if profile.user is not None:
        popular_urls = model.ranked_urls[: MAX_RECOMMENDATIONS + len(profile.excluded_urls)]
        signals.append((popular_urls, model.priors[popular_urls]))
    candidates, _ = arrays.count_unique(np.concatenate([_select_best(*signal, is_eligible) for signal in signals]))

    content = model.vectors.take(candidates) @ coefficients
    scores = _combine_signals(content.clip(0), neighbors.get_votes(candidates)) * model.priors[candidates]
    best = arrays.find_largest(scores, MAX_RECOMMENDATIONS)
    return RankedLinks(candidates[best], scores[best], profile, model, coefficients, neighbors)


def _estimate_content(model: ContentModel, coefficients: Array, terms: Array) -> tuple[Array, Array]:
    """Returns URLs and their approximate scores, from the first postings of the strongest of `terms`."""
    terms = terms[coefficients[terms] > 0]
    terms = terms[arrays.find_largest(coefficients[terms], _MAX_QUERY_TERMS)]
    postings = model.postings.take(terms, _MAX_URLS_PER_TERM)
    products = postings.data * coefficients[terms][tfidf.get_row_indices(postings)]
    ranks, sums = arrays.sum_by_key(postings.indices, products)
    urls = model.ranked_urls[ranks]
    return urls, sums * model.priors[urls]


def _select_best(urls: Array, scores: Array, is_eligible: Array) -> Array:
    urls, scores = arrays.select_rows(is_eligible[urls], urls, scores)
    return urls[arrays.find_largest(scores, _CANDIDATES_PER_SIGNAL)]


def _combine_signals(content: Array, votes: Array) -> Array:
    content_factor = _CONTENT_OFFSET + content / (content.max(initial=0) or 1)
    vote_factor = _VOTE_OFFSET + votes / (votes.max(initial=0) + _VOTE_SHRINKAGE)
    scores = content_factor * vote_factor**_VOTE_EXPONENT
    return scores / (scores.max(initial=0) or 1)
