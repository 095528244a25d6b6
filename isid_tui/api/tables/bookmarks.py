"""The bookmark fields of a URL: its tags, notes, first save time and privacy flag."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np

from isid_tui.api.tables.columns import Column, LazyColumn
from isid_tui.api.tables.table import AnyTable
from isid_tui.engine.index.posts import NO_TIME
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, expand_row_indices, find_first_indices, pack_keys, unpack_keys
from isid_tui.engine.view import View

# A URL saved by many users retains this many of its most frequent tags, or as many as any one of its posts has.
_MAX_TAGS_PER_URL = 8


def format_iso_time(microseconds: int) -> str | None:
    if microseconds == NO_TIME:
        return None
    timestamp = datetime(1970, 1, 1) + timedelta(microseconds=microseconds)
    return timestamp.isoformat(timespec="seconds") + "Z"


def build_bookmark_columns(view: View, posts: Array, urls: Array) -> dict[str, Column]:
    """Returns the `private`, `tags`, `time` and `notes` columns of `urls`, from `posts` in the tag view `view`."""
    index = view.get_index()
    all_posts = index.posts
    url = all_posts.url[posts]
    by_url = Ragged.from_groups(posts, by=url, min_row_count=len(all_posts.raw_urls))
    first_times = np.full(len(all_posts.raw_urls), NO_TIME)
    np.minimum.at(first_times, url, all_posts.time[posts])
    is_private = all_posts.private[posts] | has_private_tag(index, posts)
    private = _build_url_mask(index, posts[is_private])
    return {
        "private": LazyColumn(lambda positions: private[urls[positions]].tolist()),
        "tags": LazyColumn(lambda positions: _list_most_frequent_tags(index, by_url.take(urls[positions]))),
        "time": LazyColumn(lambda positions: list(map(format_iso_time, first_times[urls[positions]].tolist()))),
        "notes": build_notes_column(view, posts, urls),
    }


def build_notes_column(view: View, posts: Array, urls: Array) -> LazyColumn:
    """Returns a column with, for each of `urls`, the notes of its earliest post in `posts` that has notes."""

    @cache
    def find_first_posts_with_notes() -> Array:
        """Returns a post id for each URL id, or -1 if no post of the URL has notes."""
        all_posts = view.get_posts()
        posts_with_notes = view.get_notes().filter_posts_with_notes(posts)
        posts_with_notes = posts_with_notes[np.argsort(all_posts.time[posts_with_notes], kind="stable")]
        posts_with_notes = posts_with_notes[find_first_indices(all_posts.url[posts_with_notes])]
        post_of_url = np.full(len(all_posts.raw_urls), -1, np.int32)
        post_of_url[all_posts.url[posts_with_notes]] = posts_with_notes
        return post_of_url

    def get_notes(positions: Array) -> list[str]:
        post = find_first_posts_with_notes()[urls[positions]]
        notes = iter(view.get_notes().get_texts(post[post >= 0]))
        return [next(notes) if has_notes else "" for has_notes in (post >= 0).tolist()]

    return LazyColumn(get_notes)


def add_bookmark_columns(view: View, table: AnyTable, column_names: tuple[str, ...]) -> AnyTable:
    """Returns a table of URLs with its missing bookmark columns from `column_names` added.

    No export format has a per-tag privacy flag, so a link with a private tag is marked private.
    """
    index = view.get_index()
    # A column has a value for each position, of which the table may list only some.
    urls = np.zeros(table.order.max(initial=-1) + 1, np.int64)
    urls[table.order] = index.posts.find_urls(table.column("url"))
    posts = np.flatnonzero(index.included_mask)
    posts = posts[np.isin(index.posts.url[posts], urls[table.order])]
    columns = build_bookmark_columns(view, posts, urls)
    added = {name: columns[name] for name in column_names if name not in table.columns}
    if "private" in table.columns:
        flags = _build_url_mask(index, posts[has_private_tag(index, posts)])[urls]
        flags[table.order] |= np.array(table.column("private"), bool)
        added["private"] = flags
    return table.with_columns(**added)


def has_private_tag(index: TagIndex, posts: Array) -> Array:
    if not index.posts.has_private and not index.posts.private_prefixes:
        return np.zeros(len(posts), bool)
    assignments = index.get_assignments(posts)
    return np.bincount(assignments.post[index.mask_private(assignments)], minlength=len(posts)) > 0


def _build_url_mask(index: TagIndex, posts: Array) -> Array:
    mask = np.zeros(len(index.posts.raw_urls), bool)
    mask[index.posts.url[posts]] = True
    return mask


def _list_most_frequent_tags(index: TagIndex, posts_of_urls: Ragged) -> list[list[str]]:
    """Returns each URL's tag names by descending frequency. Ties stay in input order."""
    post, tag = index.get_visible_tags(posts_of_urls.values)
    url_of_post = expand_row_indices(posts_of_urls.sizes)
    max_tag_counts = np.full(len(posts_of_urls), _MAX_TAGS_PER_URL)
    np.maximum.at(max_tag_counts, url_of_post, np.bincount(post, minlength=len(url_of_post)))

    pairs, first_indices, counts = np.unique(pack_keys(url_of_post[post], tag), return_index=True, return_counts=True)
    url, tag = unpack_keys(pairs[np.lexsort((first_indices, -counts, pairs >> 32))])
    url, tag = arrays.select_rows(np.arange(len(url)) - np.searchsorted(url, url) < max_tag_counts[url], url, tag)
    return Ragged.from_groups(tag, by=url, min_row_count=len(posts_of_urls)).split(index.get_names(tag))
