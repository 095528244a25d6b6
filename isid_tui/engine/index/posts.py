"""A library's posts as arrays, sorted by user, then URL.

`url` is a canonical URL, which can have several raw URLs. Its id is the id of its first raw URL.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.index.tagging import PostTagRows, Tagging
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, concatenate_ranges, pack_keys
from isid_tui.engine.text.raw_tags import RawTags
from isid_tui.engine.text.strings import StringArray, encode_as_arrow
lazy from isid_tui.engine.text.tag_normalization import fold_text
lazy from isid_tui.engine.text.url_normalization import find_equivalent_urls

NO_TIME = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class PostRecords:
    """The loaded data: one record per user and raw URL.

    Almost every post is a single record with the same id. If a user saved one canonical URL under several raw URLs,
    each of them has an extra record, numbered after the posts.
    """

    user: Array
    url: Array
    raw_url: Array
    # The title id, or -1.
    title: Array
    # In microseconds from 1970, or NO_TIME.
    time: Array
    day: Array
    private: Array
    # Each record's raw tags, and parallel to them: the assignment day and whether the tag is private.
    raw_tags: Ragged
    raw_tag_days: Array
    raw_tag_private: Array
    post_of_extra: Array

    def find_by_posts(self, posts: Array) -> tuple[Array, Array]:
        """Returns the record ids of the post ids in `posts`, in order, and the post id of each record."""
        if not len(self.post_of_extra):
            return posts, posts
        first_extra = len(self.user) - len(self.post_of_extra)
        first = np.searchsorted(self.post_of_extra, posts, "left")
        extras = np.searchsorted(self.post_of_extra, posts, "right") - first
        starts = np.where(extras > 0, first_extra + first, posts)
        sizes = np.maximum(extras, 1)
        return concatenate_ranges(starts, sizes), np.repeat(posts, sizes)

    def get_raw_tags(self, records: Array, with_private: bool) -> Ragged:
        """Return the raw tag ids of each of `records`."""
        sizes, entries = self.raw_tags.locate_rows(records)
        tag_rows = Ragged(compute_offsets(sizes), self.raw_tags.values[entries])
        return tag_rows if with_private else tag_rows.filter_values(~self.raw_tag_private[entries])


@dataclass(frozen=True, eq=False)
class Posts(CacheEntry):
    """`user`, `url` and the other array properties are slices of `records` without the extra records."""

    records: PostRecords
    users: StringArray
    raw_urls: StringArray
    titles: StringArray
    raw_tags: RawTags
    url_of_raw_url: Array
    exact_urls: bool
    # Whether any post got a tag after the day on which it was first saved.
    has_late_tags: bool
    has_private: bool
    has_scores: bool
    loaded_day: int
    # The prefixes that mark a private tag in the applications that exported the sources.
    private_prefixes: list[str]
    # Whether any account has a previous revision to compare with.
    has_revisions: bool

    def __len__(self) -> int:
        return len(self.records.user) - len(self.records.post_of_extra)

    @property
    def user(self) -> Array:
        return self.records.user[: len(self)]

    @property
    def url(self) -> Array:
        return self.records.url[: len(self)]

    @property
    def title(self) -> Array:
        return self.records.title[: len(self)]

    @property
    def time(self) -> Array:
        return self.records.time[: len(self)]

    @property
    def day(self) -> Array:
        return self.records.day[: len(self)]

    @property
    def private(self) -> Array:
        return self.records.private[: len(self)]

    @cached_property
    def raw_tag_rows(self) -> Ragged:
        row_offsets = self.records.raw_tags.offsets[: len(self) + 1]
        return Ragged(row_offsets, self.records.raw_tags.values[: row_offsets[-1]])

    @cached_property
    def tagging(self) -> Tagging:
        records = self.records
        return Tagging(
            self.raw_tags,
            PostTagRows(self.raw_tag_rows, records.raw_tag_days, records.raw_tag_private),
            self.has_late_tags,
        )

    @property
    def is_personal(self) -> bool:
        """Whether all posts belong to one user."""
        return len(self) == 0 or bool(self.user[0] == self.user[-1])

    def is_private_name(self, tag: str) -> bool:
        """Whether `tag` starts with one of `private_prefixes`, which makes it private on any post."""
        return fold_text(tag).startswith(tuple(self.private_prefixes))

    def find_by_user(self, user: int) -> Array:
        # With a wider type here, NumPy would first copy the whole column to that type.
        user_range = np.array([user, user + 1], self.user.dtype)
        start, stop = np.searchsorted(self.user, user_range)
        return np.arange(start, stop)

    def find_by_bookmarks(self, user: Array, raw_url: Array) -> Array:
        """Return the post id of each raw bookmark, given parallel arrays of user ids and raw URL ids."""
        return np.searchsorted(pack_keys(self.user, self.url), pack_keys(user, self.url_of_raw_url[raw_url]))

    def find_by_urls(self, urls: Array) -> Ragged:
        """Return one row of post ids for each of `urls`."""
        is_requested = np.zeros(len(self.raw_urls), bool)
        is_requested[urls] = True
        posts = np.flatnonzero(is_requested[self.url])
        return Ragged.from_groups(posts, by=self.url[posts], min_row_count=len(self.raw_urls)).take(urls)

    def find_url(self, raw_url: str) -> int | None:
        """Return the canonical URL id of `raw_url`, which need not be stored verbatim, or None."""
        raw_url_id = self.raw_urls.find(raw_url)
        url = self.find_urls([raw_url])[0] if raw_url_id is None else self.url_of_raw_url[raw_url_id]
        return None if url < 0 else int(url)

    def find_urls(self, raw_urls: list[str]) -> Array:
        """Vectorized `find_url`. An unknown URL gives -1."""
        if not raw_urls:
            return np.zeros(0, np.int32)
        queries = encode_as_arrow(raw_urls)
        raw_url_ids = self.raw_urls.find_each(queries)
        missing = np.flatnonzero(raw_url_ids < 0)
        if len(missing) and not self.exact_urls:
            raw_url_ids[missing] = find_equivalent_urls(queries.take(missing), self.raw_urls)
        return np.append(self.url_of_raw_url, np.int32(-1))[raw_url_ids]
