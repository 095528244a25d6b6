"""Holdout splits for recommendations, and their metric."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import mean

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.quality.data import replace_column

RANK_CUTOFF = 10
MIN_USER_POSTS = 10
HIDDEN_FRACTION = 0.2
_DISCOUNTS = 1 / np.log2(np.arange(2, RANK_CUTOFF + 2))

type Rankings = dict[str, list[str]]


@dataclass(frozen=True)
class Split:
    """`posts` is all that a recommender may read. `hidden_urls` has the URLs to predict for each tested user."""

    posts: pa.Table
    hidden_urls: dict[str, set[str]]

    def compute_ndcg(self, rankings: Rankings) -> float:
        """Returns the mean over the tested users of nDCG at `RANK_CUTOFF`, with binary relevance."""
        return mean(
            sum(discount for url, discount in zip(rankings[user], _DISCOUNTS, strict=False) if url in urls)
            / _DISCOUNTS[: len(urls)].sum()
            for user, urls in self.hidden_urls.items()
        )

    def rank_by_popularity(self, since: object = None) -> Rankings:
        """Ranks each user's unsaved URLs by their post count, or by their total score if there are scores.

        With `since`, a timestamp, only the posts from then on count.
        """
        posts = self.posts if since is None else self.posts.filter(pc.field("time") >= since)
        totals: Counter[str] = Counter()
        scores = posts["score"].fill_null(0).to_pylist() if "score" in posts.column_names else [1] * len(posts)
        for url, score in zip(posts["url"].to_pylist(), scores, strict=True):
            totals[url] += score
        ranking = [url for url, _ in totals.most_common()]
        saved_urls = _group_urls_by_user(self.posts)
        return {
            user: [url for url in ranking[: RANK_CUTOFF + len(saved_urls[user])] if url not in saved_urls[user]]
            for user in self.hidden_urls
        }


def split_randomly(posts: pa.Table, seed: int) -> Split:
    """Hides each post of the users with `MIN_USER_POSTS` or more with the probability `HIDDEN_FRACTION`.

    Hidden posts are deleted with their tags. If most URLs have one post, that would delete the URLs to predict, so
    the posts are anonymized instead.
    """
    is_hidden = np.random.default_rng(seed).random(len(posts)) < HIDDEN_FRACTION
    is_hidden &= _count_user_posts(posts, np.ones(len(posts), bool)) >= MIN_USER_POSTS
    has_unique_urls = 2 * len(posts["url"].unique()) > len(posts)
    visible_posts = _anonymize_posts(posts, is_hidden) if has_unique_urls else posts.filter(~is_hidden)
    return _build_split(visible_posts, posts.filter(is_hidden))


def split_by_time(posts: pa.Table, first_later_post: int) -> Split:
    """Anonymizes all of `posts`, which is sorted by time, from the index `first_later_post` on.

    The users with `MIN_USER_POSTS` or more earlier posts are tested on their later ones.
    """
    is_later = np.arange(len(posts)) >= first_later_post
    is_tested = is_later & (_count_user_posts(posts, ~is_later) >= MIN_USER_POSTS)
    return _build_split(_anonymize_posts(posts, is_later), posts.filter(is_tested))


def _build_split(visible_posts: pa.Table, hidden_posts: pa.Table) -> Split:
    visible_urls = _group_urls_by_user(visible_posts)
    return Split(
        visible_posts, {user: urls for user, urls in _group_urls_by_user(hidden_posts).items() if user in visible_urls}
    )


def _anonymize_posts(posts: pa.Table, is_anonymous: np.ndarray) -> pa.Table:
    """Gives each selected post a user of its own, so that nothing connects one user's hidden posts."""
    users = posts["user"].to_pylist()
    names = [f"anonymous {index}" if is_anonymous[index] else user for index, user in enumerate(users)]
    return replace_column(posts, "user", names)


def _count_user_posts(posts: pa.Table, is_counted: np.ndarray) -> np.ndarray:
    """Returns, for each post, the number of its user's posts that `is_counted` selects."""
    _, user = np.unique(posts["user"].to_pylist(), return_inverse=True)
    return np.bincount(user, is_counted)[user]


def _group_urls_by_user(posts: pa.Table) -> dict[str, set[str]]:
    urls = defaultdict(set)
    for user, url in zip(posts["user"].to_pylist(), posts["url"].to_pylist(), strict=True):
        urls[user].add(url)
    return urls
