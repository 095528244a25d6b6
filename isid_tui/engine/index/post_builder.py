"""Reads a library's raw bookmarks, one range of users at a time, and stores them as `Posts`."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import tzinfo
from functools import partial

import numpy as np
lazy import pyarrow.compute as pc

from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.cache.mapping import release_pages
from isid_tui.engine.index.merging import MergedRows, RawBookmarks, merge_chunk, split_into_chunks
from isid_tui.engine.index.posts import NO_TIME, PostRecords, Posts
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, mask_run_starts
from isid_tui.engine.numeric.calendar import UNIX_DAY
from isid_tui.engine.text.raw_tags import RawTags, store_raw_tags
from isid_tui.engine.text.strings import StringArray, store_strings
from isid_tui.engine.text.url_normalization import assign_canonical_ids
from isid_tui.library.queries import Connection
from isid_tui.library.queries.bookmarks import (
    count_bookmarks_by_user,
    has_bookmark_scores,
    read_bookmarks,
    read_last_load_day,
)
from isid_tui.library.queries.dictionaries import find_raw_tags_with_prefix, iter_dictionary, read_raw_tags
from isid_tui.library.sources import SourceRecord, read_sources
from isid_tui.readers.schema.private_tags import get_private_prefixes
from isid_tui.runtime.memory import get_memory_limit
from isid_tui.runtime.progress import map_in_threads, report_progress

BOOKMARK_BATCH_SIZE = 12_000_000
_BYTES_PER_BOOKMARK = 600
_USER_ID_LIMIT = 2**31 - 1


def build_posts(connection: Connection, exact_urls: bool, zone: tzinfo, builder: EntryBuilder) -> Posts:
    report_progress("Indexing")
    all_sources = read_sources(connection)
    sources = [source for source in all_sources if source.is_current]
    loaded_day = read_last_load_day(connection)
    private_raw_tags = _find_private_raw_tags(connection, all_sources)
    ranges = _partition_users(connection)
    with ThreadPoolExecutor(1) as background:
        texts = background.submit(copy_context().run, _store_texts, builder, connection)
        raw_urls = store_strings(builder, iter_dictionary(connection, "urls"))
        url_of_raw_url = _map_to_canonical_urls(raw_urls, exact_urls)
        writer = _RecordWriter(builder)
        for range_index, users in enumerate(ranges):
            report_progress("Indexing", range_index / len(ranges))
            writer.add_bookmarks(_read_bookmarks(connection, users, private_raw_tags, zone), url_of_raw_url)
        raw_tags, user_names, titles = texts.result()
    return Posts(
        records=writer.finish(),
        users=user_names,
        raw_urls=raw_urls,
        titles=titles,
        raw_tags=raw_tags,
        url_of_raw_url=url_of_raw_url,
        exact_urls=exact_urls,
        has_late_tags=writer.has_late_tags,
        has_private=writer.has_private,
        has_scores=has_bookmark_scores(connection),
        loaded_day=loaded_day + UNIX_DAY,
        private_prefixes=sorted({prefix for source in sources for prefix in get_private_prefixes(source.format)}),
        has_revisions=any(source.previous for source in sources),
    )


def _map_to_canonical_urls(raw_urls: StringArray, exact_urls: bool) -> Array:
    if exact_urls:
        return np.arange(len(raw_urls), dtype=np.int32)
    urls = assign_canonical_ids(raw_urls)
    # Merging needs the memory and does not read the URL text.
    release_pages(raw_urls.bytes)
    release_pages(raw_urls.offsets)
    return urls


class _RecordWriter:
    """Appends posts as they are merged, and the extra records at the end."""

    def __init__(self, builder: EntryBuilder) -> None:
        self.has_late_tags = False
        self.has_private = False
        self._post_count = 0
        self._extras: list[MergedRows] = []
        self._user = builder.create_array_writer(np.int32)
        self._url = builder.create_array_writer(np.int32)
        self._raw_url = builder.create_array_writer(np.int32)
        self._title = builder.create_array_writer(np.int32)
        self._time = builder.create_array_writer(np.int64)
        self._day = builder.create_array_writer(np.int32)
        self._private = builder.create_array_writer(bool)
        self._offsets = builder.create_offsets_writer()
        self._raw_tag = builder.create_array_writer(np.int32)
        self._raw_tag_day = builder.create_array_writer(np.int32)
        self._raw_tag_private = builder.create_array_writer(bool)
        self._post_of_extra = builder.create_array_writer(np.int64)

    def add_bookmarks(self, bookmarks: RawBookmarks, url_of_raw_url: Array) -> None:
        merge = partial(merge_chunk, bookmarks, url_of_raw_url)
        for chunk in map_in_threads(merge, split_into_chunks(bookmarks, url_of_raw_url)):
            posts = chunk.posts
            self._append(posts)
            if len(chunk.post_of_extra):
                self._extras.append(chunk.extras)
                self._post_of_extra.append(self._post_count + chunk.post_of_extra)
            self._post_count += len(posts.user)
            self.has_private |= bool(posts.private.any() or posts.raw_tag_private.any())
            if not self.has_late_tags:
                self.has_late_tags = bool((np.repeat(posts.day, posts.sizes) != posts.raw_tag_day).any())

    def finish(self) -> PostRecords:
        for extras in self._extras:
            self._append(extras)
        return PostRecords(
            user=self._user.map_array(),
            url=self._url.map_array(),
            raw_url=self._raw_url.map_array(),
            title=self._title.map_array(),
            time=self._time.map_array(),
            day=self._day.map_array(),
            private=self._private.map_array(),
            raw_tags=Ragged(self._offsets.map_array(), self._raw_tag.map_array()),
            raw_tag_days=self._raw_tag_day.map_array(),
            raw_tag_private=self._raw_tag_private.map_array(),
            post_of_extra=self._post_of_extra.map_array(),
        )

    def _append(self, merged: MergedRows) -> None:
        self._user.append(merged.user)
        self._url.append(merged.url)
        self._raw_url.append(merged.raw_url)
        self._title.append(merged.title)
        self._time.append(merged.time)
        self._day.append(merged.day)
        self._private.append(merged.private)
        self._offsets.add_rows(merged.sizes)
        self._raw_tag.append(merged.raw_tag)
        self._raw_tag_day.append(merged.raw_tag_day)
        self._raw_tag_private.append(merged.raw_tag_private)


def _find_private_raw_tags(connection: Connection, sources: list[SourceRecord]) -> list[tuple[list[int], Array]]:
    """Return (source ids, raw tag ids) pairs: the raw tags that are private when loaded from those sources."""
    sources_by_prefix: dict[str, list[int]] = {}
    for source in sources:
        for prefix in get_private_prefixes(source.format):
            sources_by_prefix.setdefault(prefix, []).append(source.id)
    return [
        (source_ids, find_raw_tags_with_prefix(connection, prefix)) for prefix, source_ids in sources_by_prefix.items()
    ]


def _read_bookmarks(
    connection: Connection, users: range, private_raw_tags: list[tuple[list[int], Array]], zone: tzinfo
) -> RawBookmarks:
    table = read_bookmarks(connection, users, NO_TIME)
    sizes = pc.list_value_length(table["tags"]).to_numpy()
    tag_rows = Ragged(compute_offsets(sizes), pc.list_flatten(table["tags"]).to_numpy())
    raw_tag_private = np.zeros(len(tag_rows.values), bool)
    for sources, raw_tags in private_raw_tags:
        is_from_source = np.isin(table["source"].to_numpy(), sources)
        raw_tag_private |= np.repeat(is_from_source, tag_rows.sizes) & np.isin(tag_rows.values, raw_tags)
    return RawBookmarks(
        user=table["user"].to_numpy(),
        raw_url=table["url"].to_numpy(),
        title=table["title"].to_numpy(),
        time=table["time"].to_numpy(),
        private=table["private"].to_numpy(),
        raw_tags=tag_rows,
        raw_tag_private=raw_tag_private,
        zone=zone,
    )


def _partition_users(connection: Connection) -> list[range]:
    """Split the user ids into ranges, which bounds memory use without splitting a post."""
    users, bookmark_counts = count_bookmarks_by_user(connection)
    bookmark_offsets = compute_offsets(bookmark_counts)[:-1]
    batch_size = min(BOOKMARK_BATCH_SIZE, get_memory_limit() // _BYTES_PER_BOOKMARK)
    is_range_start = mask_run_starts(bookmark_offsets // batch_size)
    starts = users[is_range_start].tolist() or [0]
    stops = [*starts[1:], _USER_ID_LIMIT]
    return list(map(range, starts, stops, strict=True))


def _store_texts(builder: EntryBuilder, connection: Connection) -> tuple[RawTags, StringArray, StringArray]:
    """Store and return the raw tags, user names and titles."""
    raw_tags = store_raw_tags(builder, read_raw_tags(connection))
    users = store_strings(builder, iter_dictionary(connection, "users"))
    titles = store_strings(builder, iter_dictionary(connection, "titles"))
    return raw_tags, users, titles
