"""A bottom-k MinHash sketch of a library's links, which identifies the collection independently of its path."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
lazy from duckdb import DuckDBPyConnection

from isid_tui.library.revisions.evidence import IS_DEFAULT_BOOKMARK_SQL, NO_TIME, LinkSet, NamePrior, is_same_collection
from isid_tui.library.sources import read_sources
from isid_tui.runtime import files

_SAMPLE_SIZE = 128
# The links with the lowest hashes, so that any two libraries sample the same ones of those that they share.
_LINK_SAMPLE_QUERY = f"""
    WITH sample AS (
        SELECT id, left(md5(url), 12) AS link FROM (SELECT id, text AS url FROM urls)
        WHERE NOT {IS_DEFAULT_BOOKMARK_SQL} ORDER BY link LIMIT {_SAMPLE_SIZE}
    )
    SELECT link, coalesce(min(time)::VARCHAR, '') FROM saves JOIN sample ON sample.id = saves.url
    GROUP BY link ORDER BY link
"""
_USER_LINK_SAMPLE_QUERY = f"""
    SELECT left(md5(url), 12) AS link, coalesce(min(time)::VARCHAR, '') FROM (
        SELECT urls.text AS url, time FROM saves JOIN urls ON urls.id = saves.url
        WHERE "user" IN (SELECT id FROM users WHERE text = ?)
    ) WHERE NOT {IS_DEFAULT_BOOKMARK_SQL} GROUP BY link ORDER BY link LIMIT {_SAMPLE_SIZE}
"""
_USER_SAMPLE_QUERY = f"SELECT left(md5(text), 12) AS key FROM users ORDER BY key LIMIT {_SAMPLE_SIZE}"
_MAX_TEAM_SIZE = 50
_MEMBER_SAMPLE_SIZE = 32
_MEMBER_SAMPLES_QUERY = f"""
    SELECT users.text, link, time FROM (
        SELECT "user", left(md5(urls.text), 12) AS link, coalesce(min(time)::VARCHAR, '') AS time
        FROM saves JOIN urls ON urls.id = saves.url GROUP BY "user", link
        QUALIFY row_number() OVER (PARTITION BY "user" ORDER BY link) <= {_MEMBER_SAMPLE_SIZE}
    ) JOIN users ON users.id = "user"
"""
_MAX_HASH = "f" * 12
_MIN_SHARED_USER_FRACTION = 0.8


@dataclass(frozen=True)
class Sketch:
    """A bottom-k sketch. The field names are stored JSON keys; release 0.2.0 stored only `users` and `times`."""

    # The number of users.
    users: int
    # For the hash of each sampled link: when it was first saved, or "".
    times: dict[str, str]
    user_hashes: list[str] = field(default_factory=list)
    # The name of the only user, if there is one.
    sole_user: str = ""
    # The `content_key` of the only current source, or else a key of them all.
    content_key: str = ""
    # In a team with a file for each member: a smaller sample like `times` for each user, by name.
    members: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def from_library(cls, connection: DuckDBPyConnection) -> Self:
        [(user_count, name)] = connection.execute("SELECT count(*), any_value(text) FROM users").fetchall()
        keys = sorted(source.content_key for source in read_sources(connection) if source.is_current)
        members: dict[str, dict[str, str]] = {}
        if 1 < user_count <= min(len(keys), _MAX_TEAM_SIZE):
            for member, link, time in connection.execute(_MEMBER_SAMPLES_QUERY).fetchall():
                members.setdefault(member, {})[link] = time
        return cls(
            members=members,
            users=user_count,
            times=dict(connection.execute(_LINK_SAMPLE_QUERY).fetchall()),
            user_hashes=[key for (key,) in connection.execute(_USER_SAMPLE_QUERY).fetchall()],
            sole_user=name if user_count == 1 else "",
            content_key=keys[0] if len(keys) == 1 else files.compute_short_hash(keys),
        )

    @classmethod
    def from_user(cls, connection: DuckDBPyConnection, user: str) -> Self:
        """Returns the sketch of the posts of `user`. Its `content_key` is that of their latest source."""
        keys = [source.content_key for source in read_sources(connection) if source.user == user]
        times = dict(connection.execute(_USER_LINK_SAMPLE_QUERY, [user]).fetchall())
        return cls(users=1, times=times, sole_user=user, content_key=keys[-1])

    def has_same_content(self, other: Sketch) -> bool:
        if self.content_key and other.content_key:
            return self.content_key == other.content_key
        return (self.users, self.times) == (other.users, other.times)

    def has_same_links(self, other: Sketch, prior: NamePrior) -> bool:
        """Whether the sampled links indicate the same collection, regardless of user names."""
        max_hash = min(self._get_max_hash(), other._get_max_hash())
        first, second = (sketch.get_links(max_hash) for sketch in (self, other))
        return self.has_same_content(other) or is_same_collection(first, second, prior)

    def has_same_users(self, other: Sketch) -> bool:
        """Single-user collections match regardless of name. Others must share `_MIN_SHARED_USER_FRACTION` of users."""
        if 1 in (self.users, other.users) or not (self.user_hashes and other.user_hashes):
            return self.users == other.users
        sample = sorted({*self.user_hashes, *other.user_hashes})[:_SAMPLE_SIZE]
        shared = set(sample).intersection(self.user_hashes, other.user_hashes)
        return len(shared) >= _MIN_SHARED_USER_FRACTION * len(sample)

    def find_renamed_users(self, later: Sketch) -> dict[str, str]:
        """Maps each member missing from `later` to the new member of `later` who has the same links."""
        new_members = {name: Sketch(1, times) for name, times in later.members.items() if name not in self.members}
        return {
            old_name: new_name
            for old_name in self.members.keys() - later.members.keys()
            for new_name, sketch in new_members.items()
            if Sketch(1, self.members[old_name]).has_same_links(sketch, NamePrior.UNRELATED)
        }

    def get_links(self, max_hash: str = _MAX_HASH) -> LinkSet:
        links = sorted(link for link in self.times if link <= max_hash)
        times = np.array([self.times[link] or "NaT" for link in links], "datetime64[us]")
        seconds = np.where(np.isnat(times), NO_TIME, times.astype(np.int64) // 1_000_000)
        return LinkSet(np.array([int(link, 16) for link in links], np.int64), seconds)

    def _get_max_hash(self) -> str:
        """Every link with a hash up to this one is in the sample."""
        return max(self.times) if len(self.times) == _SAMPLE_SIZE else _MAX_HASH
