"""The collaborative signal: user-based k-nearest neighbours on the user-URL matrix."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.view import View

_NEIGHBOR_COUNT = 200
# A neighbour's vote is divided by this power of their link count.
_ACTIVITY_EXPONENT = 0.25
# Each of the two steps of a query reads about this many posts at most.
_MAX_POSTS_READ = 100_000


@dataclass(frozen=True, eq=False)
class SaveGraph(CacheEntry):
    """The posts in scope, in both directions. Each row is sorted."""

    urls_by_user: Ragged
    users_by_url: Ragged
    # The norm of each user's vector of URL weights.
    user_norms: Array


@dataclass(frozen=True, eq=False)
class Neighbors:
    """`users` is sorted by descending vote. `urls` are their sorted URLs, and `votes` is parallel to it."""

    users: Array
    urls: Array
    votes: Array

    def get_votes(self, urls: Array) -> Array:
        indices, is_found = arrays.search_sorted(self.urls, urls)
        votes = np.zeros(len(urls))
        votes[is_found] = self.votes[indices[is_found]]
        return votes


@memoized
def get_save_graph(view: View) -> SaveGraph:
    def build(_: EntryBuilder) -> SaveGraph:
        posts = view.get_posts()
        post_filter = view.get_post_filter()
        user, url = arrays.select_rows(post_filter.included_mask, posts.user, posts.url)
        squared_norms = np.bincount(user, _compute_squared_weights(post_filter.url_post_counts)[url], len(posts.users))
        return SaveGraph(
            urls_by_user=Ragged(arrays.compute_offsets(post_filter.user_post_counts), url),
            users_by_url=Ragged.from_groups(user, by=url, min_row_count=len(posts.raw_urls)),
            user_norms=np.sqrt(squared_norms),
        )

    return view.get_post_filter_cache().get_or_build_entry("save-graph", SaveGraph, build, "Comparing users")


def find_neighbors(view: View, profile_urls: Array, excluded_user: int | None) -> Neighbors:
    """Returns the users whose URLs have the highest cosine with `profile_urls`, and their votes for each URL."""
    graph = get_save_graph(view)
    users, cosines = _compute_cosines(view, profile_urls)
    users, cosines = arrays.select_rows(users != excluded_user, users, cosines)
    users, cosines = arrays.select_rows(arrays.find_largest(cosines, _NEIGHBOR_COUNT), users, cosines)
    link_counts = view.get_post_filter().user_post_counts[users]
    weights = cosines**2 / link_counts**_ACTIVITY_EXPONENT
    order = arrays.stable_argsort(weights, descending=True)
    order = order[: _count_rows_within_limit(link_counts[order])]
    saved = graph.urls_by_user.take(users[order])
    return Neighbors(users[order], *arrays.sum_by_key(saved.values, np.repeat(weights[order], saved.sizes)))


def _compute_cosines(view: View, profile_urls: Array) -> tuple[Array, Array]:
    """Returns the users who saved any of `profile_urls`, and their cosines. The rarest URLs are read first."""
    graph = get_save_graph(view)
    user_counts = view.get_post_filter().url_post_counts[profile_urls]
    squared_weights = _compute_squared_weights(user_counts)
    order = arrays.stable_argsort(user_counts)
    order = order[: _count_rows_within_limit(user_counts[order])]
    savers = graph.users_by_url.take(profile_urls[order])
    users, products = arrays.sum_by_key(savers.values, np.repeat(squared_weights[order], savers.sizes))
    return users, products / (graph.user_norms[users] * np.sqrt(squared_weights.sum()))


def _compute_squared_weights(user_counts: Array) -> Array:
    return 1 / np.sqrt(1 + user_counts)


def _count_rows_within_limit(sizes: Array) -> int:
    """Returns the number of leading rows that start within `_MAX_POSTS_READ` entries."""
    return int(np.searchsorted(arrays.compute_offsets(sizes)[:-1], _MAX_POSTS_READ))
