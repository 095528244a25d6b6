"""Synthetic users with a known behaviour, to be added to a real collection. A user's name is its role and a number."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from isid_tui.engine.index.sites import extract_site

type Post = dict[str, Any]
type Role = Callable[[], list[Post]]

USERS_PER_ROLE = 5


def get_role(user: str) -> str | None:
    return user.split(":")[1] if user.startswith("planted:") else None


class UserPlanter:
    """Each role method returns one user's posts. If most real URLs have one post, the planted URLs are new too."""

    def __init__(self, posts: pa.Table, seed: int) -> None:
        self._table = posts
        self._random = np.random.default_rng(seed)
        self._posts = [post for post in posts.to_pylist() if post["tags"] and post["time"]]
        self._scores = sorted(post["score"] for post in self._posts if post.get("score") is not None)
        self._times_by_url = defaultdict(list)
        for post in self._posts:
            self._times_by_url[post["url"]].append(post["time"])
        self._shares_urls = len(self._times_by_url) < 0.9 * len(self._posts)
        self._popular_tags = [
            tag for tag, _ in Counter(tag for post in self._posts for tag in post["tags"]).most_common(100)
        ]
        self.topic = self._popular_tags[self._random.integers(3, 25)]
        self._topic_posts = [post for post in self._posts if self.topic in post["tags"]]

    def plant_users(self, roles: dict[str, Role]) -> pa.Table:
        planted = pa.Table.from_pylist(list(self._iter_posts(roles)), self._table.schema)
        return pa.concat_tables([self._table, planted])

    def make_specialist(self) -> list[Post]:
        """A few links, mostly in the topic, that are early and score well."""
        count = self._random.integers(10, 30)
        return self._copy_posts(self._topic_posts, count, 0.6, 1) + self._copy_posts(self._posts, count // 2)

    def make_generalist(self) -> list[Post]:
        """Many ordinary links over the whole history, some of them in the topic."""
        return self._copy_posts(self._topic_posts, 40) + self._copy_posts(self._posts, 800)

    def make_topic_flooder(self) -> list[Post]:
        """Many of the topic's links, within the last days and with low scores."""
        last_time = self._posts[-1]["time"]
        posts = self._copy_posts(self._topic_posts, self._random.integers(60, 200), 0, 0.4)
        return [post | {"time": last_time - timedelta(self._random.uniform(0, 5))} for post in posts]

    def make_topic_promoter(self) -> list[Post]:
        return self._move_to_own_site(self._copy_posts(self._topic_posts, self._random.integers(30, 80), 0, 0.4))

    def make_promoter(self) -> list[Post]:
        """From half to all of the links are to one site."""
        count = self._random.integers(10, 60)
        own_posts = self._move_to_own_site(self._copy_posts(self._posts, count, 0, 0.6))
        return own_posts + self._copy_posts(self._posts, int(count / self._random.uniform(0.5, 1)) - count)

    def make_flooder(self) -> list[Post]:
        """Unrelated links with the same one to three tags, within up to two weeks."""
        tags = self._sample_popular_tags(self._random.integers(1, 4))
        posts = self._copy_posts(self._posts, self._random.integers(40, 400), 0, 0.6)
        return [post | {"tags": tags} for post in self._move_to_burst(posts, self._random.uniform(0, 14))]

    def make_stuffer(self) -> list[Post]:
        tag_count = self._random.integers(8, 30)
        posts = self._copy_posts(self._posts, self._random.integers(5, 40))
        return [post | {"tags": self._sample_popular_tags(tag_count)} for post in posts]

    def make_importer(self) -> list[Post]:
        return self._move_to_burst(self._copy_posts(self._posts, self._random.integers(100, 800)), 0)

    def make_host_reader(self) -> list[Post]:
        """All links are to the site with the most users."""
        pairs = {(extract_site(post["url"]), post["user"]) for post in self._posts}
        [(site, _)] = Counter(site for site, _ in pairs).most_common(1)
        posts = self._copy_posts(self._posts, self._random.integers(20, 100))
        return [post | {"url": f"https://{site}/{self._make_token()}"} for post in posts]

    def _iter_posts(self, roles: dict[str, Role]) -> Iterator[Post]:
        for role, make_posts in roles.items():
            for number in range(USERS_PER_ROLE):
                yield from (post | {"user": f"planted:{role}:{number}"} for post in make_posts())

    def _copy_posts(self, source: list[Post], count: int, low: float = 0, high: float = 1) -> list[Post]:
        """Copies random posts, with earliness and score at a random quantile from `low` to `high`."""
        copies = []
        for index in self._random.choice(len(source), min(count, len(source)), replace=False):
            post = source[index].copy()
            quantile = self._random.uniform(low, high)
            if self._shares_urls:
                times = self._times_by_url[post["url"]]
                post["time"] = times[int((1 - quantile) * (len(times) - 1))]
            else:
                post["url"] = f"https://{extract_site(post['url'])}/{self._make_token()}"
            if self._scores:
                post["score"] = self._scores[int(quantile * (len(self._scores) - 1))]
            copies.append(post)
        return copies

    def _move_to_own_site(self, posts: list[Post]) -> list[Post]:
        site = f"{self._make_token()}.example"
        return [post | {"url": f"https://{site}/{number}"} for number, post in enumerate(posts)]

    def _move_to_burst(self, posts: list[Post], days: float) -> list[Post]:
        start: datetime = self._posts[self._random.integers(len(self._posts))]["time"]
        return [post | {"time": start + timedelta(self._random.uniform(0, days))} for post in posts]

    def _sample_popular_tags(self, count: int) -> list[str]:
        return self._random.choice(self._popular_tags, count, replace=False).tolist()

    def _make_token(self) -> str:
        return f"x{self._random.integers(1 << 60)}"
