"""Merges all raw bookmarks with the same user and canonical URL into one post."""

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from isid_tui.engine.index.posts import NO_TIME
from isid_tui.engine.numeric.arrays import (
    Array,
    Ragged,
    expand_row_indices,
    iter_chunks,
    mask_run_starts,
    pack_keys,
    stable_argsort,
    unpack_keys,
)
from isid_tui.engine.numeric.calendar import convert_to_days


@dataclass(frozen=True, eq=False)
class RawBookmarks:
    """Rows of the library's `saves` table. `raw_tag_private` is parallel to `raw_tags.values`."""

    user: Array
    raw_url: Array
    title: Array
    time: Array
    private: Array
    raw_tags: Ragged
    raw_tag_private: Array
    # The time zone in which days begin.
    zone: tzinfo


@dataclass(frozen=True, eq=False)
class MergedRows:
    """Posts or records. The `raw_tag*` arrays have one value per tag, and `sizes` is each row's tag count."""

    user: Array
    url: Array
    raw_url: Array
    title: Array
    time: Array
    day: Array
    private: Array
    sizes: Array
    raw_tag: Array
    raw_tag_day: Array
    raw_tag_private: Array


def _merge_rows(bookmarks: RawBookmarks, url_of_raw_url: Array, order: Array, row: Array) -> MergedRows:
    """Merge the bookmarks at the indices `order`. `row` is the output row of each, non-decreasing from 0."""
    first = mask_run_starts(row)
    duplicates = np.flatnonzero(~first)
    _, order = unpack_keys(np.sort(pack_keys(row, order)))  # Load order within each row.
    first_bookmarks = order[first]

    times = bookmarks.time[order]
    time = times[first]
    np.minimum.at(time, row[duplicates], times[duplicates])
    # Days are not monotonic in time, because a date without a time of day is not converted to the time zone.
    days = convert_to_days(times, times != NO_TIME, bookmarks.zone)
    day = days[first]
    np.minimum.at(day, row[duplicates], days[duplicates])
    private = bookmarks.private[first_bookmarks]
    private_repeats = duplicates[bookmarks.private[order[duplicates]]]
    private[row[private_repeats]] = True

    # Use the first non-empty title in load order.
    titles = bookmarks.title[order]
    titled = np.flatnonzero(titles >= 0)
    titled = titled[mask_run_starts(row[titled])]
    title = np.full(len(first_bookmarks), -1, np.int32)
    title[row[titled]] = titles[titled]

    sizes, entries = bookmarks.raw_tags.locate_rows(order)
    bookmark = expand_row_indices(sizes)
    entry_row = row[bookmark]
    raw_tag = bookmarks.raw_tags.values[entries]
    raw_tag_day = days[bookmark]
    raw_tag_private = bookmarks.raw_tag_private[entries]

    # Few rows have duplicate tags, so only those take the slow path.
    pairs = np.sort(pack_keys(entry_row, raw_tag))
    has_repeats = np.zeros(len(first_bookmarks), bool)
    has_repeats[pairs[~mask_run_starts(pairs)] >> 32] = True
    keep_mask = ~has_repeats[entry_row]
    candidates = np.flatnonzero(~keep_mask)
    candidate_pairs = pack_keys(entry_row[candidates], raw_tag[candidates])
    _, first_of_pair, pair = np.unique(candidate_pairs, return_index=True, return_inverse=True)
    first_entries = candidates[first_of_pair][pair]  # The first entry with the same row and raw tag.
    np.minimum.at(raw_tag_day, first_entries, raw_tag_day[candidates])
    raw_tag_private[first_entries[raw_tag_private[candidates]]] = True
    keep_mask[first_entries] = True

    raw_url = bookmarks.raw_url[first_bookmarks]
    return MergedRows(
        user=bookmarks.user[first_bookmarks],
        url=url_of_raw_url[raw_url],
        raw_url=raw_url,
        title=title,
        time=time,
        day=day,
        private=private,
        sizes=np.bincount(entry_row[keep_mask], minlength=len(first_bookmarks)),
        raw_tag=raw_tag[keep_mask],
        raw_tag_day=raw_tag_day[keep_mask],
        raw_tag_private=raw_tag_private[keep_mask],
    )


@dataclass(frozen=True, eq=False)
class MergedChunk:
    """A chunk of posts, and the extra records of those that were saved under several raw URLs."""

    posts: MergedRows
    extras: MergedRows
    post_of_extra: Array


def merge_chunk(bookmarks: RawBookmarks, url_of_raw_url: Array, order: Array) -> MergedChunk:
    """Merges one chunk of `bookmarks`.

    Args:
        url_of_raw_url: Shape (raw_url_count,), the canonical URL id of each raw URL.
        order: Bookmark indices of complete posts, grouped by post, as `split_into_chunks` returns them.
    """
    raw_url = bookmarks.raw_url[order]
    starts_post = mask_run_starts(pack_keys(bookmarks.user[order], url_of_raw_url[raw_url]))
    post = np.cumsum(starts_post) - 1
    posts = _merge_rows(bookmarks, url_of_raw_url, order, post)

    has_multiple_raw_urls = np.zeros(len(posts.user), bool)
    has_multiple_raw_urls[post[raw_url != posts.raw_url[post]]] = True
    selected = np.flatnonzero(has_multiple_raw_urls[post])
    keys = pack_keys(post[selected], raw_url[selected])
    raw_url_order = stable_argsort(keys)
    selected = selected[raw_url_order]
    starts_record = mask_run_starts(keys[raw_url_order])
    extras = _merge_rows(bookmarks, url_of_raw_url, order[selected], np.cumsum(starts_record) - 1)
    return MergedChunk(posts, extras, post[selected[starts_record]])


def split_into_chunks(bookmarks: RawBookmarks, url_of_raw_url: Array) -> list[Array]:
    """Return the bookmark indices sorted by post, in chunks that never split a post."""
    keys = pack_keys(bookmarks.user, url_of_raw_url[bookmarks.raw_url])
    order = np.argsort(keys)
    post_starts = np.flatnonzero(mask_run_starts(keys[order]))
    post_offsets = np.append(post_starts, len(order))
    return [order[post_offsets[chunk.start] : post_offsets[chunk.stop]] for chunk in iter_chunks(post_offsets)]
