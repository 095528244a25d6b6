"""Resolves edits to posts. An edit stores raw URLs and user names, so it stays valid when ids change."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

import numpy as np

from isid_tui.engine.index.posts import NO_TIME, Posts
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, expand_row_indices, pack_keys
from isid_tui.engine.text.strings import encode_as_arrow
from isid_tui.model.decisions import Decision
from isid_tui.model.edits import AppliedMarker, Drop, Edit


def find_targets(posts: Posts, items: Sequence[tuple[Edit, Collection[str]]]) -> Ragged:
    """Return, for each (edit, raw URLs) pair in `items`, the posts with those URLs to which the edit applies.

    The lookups are batched, because each one scans every raw URL in the library.
    """
    edit_indices: dict[int, int] = {}
    edits: list[Edit] = []
    for edit, _ in items:
        if edit_indices.setdefault(id(edit), len(edits)) == len(edits):
            edits.append(edit)
    item, post = _find_posts(posts, [urls for _, urls in items])
    edit_index = np.array([edit_indices[id(edit)] for edit, _ in items], np.int64)[item]

    users = _find_users(posts, [edit.user for edit in edits])
    has_user = np.array([bool(edit.user) for edit in edits], bool)
    keep_mask = ~has_user[edit_index] | (users[edit_index] == posts.user[post])
    keep_mask &= is_saved_by(posts.time[post], np.array([parse_cutoff(edit) for edit in edits], np.int64)[edit_index])
    has_savers = np.array([bool(edit.savers) for edit in edits], bool)
    if has_savers.any():
        keep_mask &= ~has_savers[edit_index] | np.isin(pack_keys(edit_index, post), _find_saver_posts(posts, edits))
    return Ragged(compute_offsets(np.bincount(item[keep_mask], minlength=len(items))), post[keep_mask])


def parse_cutoff(edit: Edit) -> int:
    """Return the last save time that `edit` affects (end of that second, in microseconds since 1970), or NO_TIME."""
    cutoff = edit.last_saved if isinstance(edit, Drop) else ""
    if not (cutoff := cutoff or edit.until):
        return NO_TIME
    time = datetime.fromisoformat(cutoff)
    return (int(time.replace(tzinfo=time.tzinfo or UTC).timestamp()) + 1) * 1_000_000 - 1


def is_saved_by(times: Array, cutoff: Array | int) -> Array:
    """Returns a mask of the `times` that are undated or at most `cutoff`. Both are in microseconds since 1970."""
    return (times <= cutoff) | (times == NO_TIME)


def find_dropped_posts(posts: Posts, decisions: Sequence[Decision]) -> Array:
    """Returns the ids of the posts whose last `Drop` in `decisions` is not spent."""
    edits = [decision for decision in decisions if isinstance(decision, Drop | AppliedMarker)]
    targets = find_targets(posts, [(edit, edit.urls) for edit in edits])
    is_drop = np.array([isinstance(edit, Drop) for edit in edits], bool)[expand_row_indices(targets.sizes)]
    post = targets.values[::-1]
    is_drop = is_drop[::-1]
    last = arrays.find_first_indices(post)
    return post[last][is_drop[last]]


def _find_posts(posts: Posts, raw_url_lists: Sequence[Collection[str]]) -> tuple[Array, Array]:
    """Return (index into `raw_url_lists`, post with one of those URLs) pairs as two arrays, sorted by index."""
    url = posts.find_urls([raw_url for raw_urls in raw_url_lists for raw_url in raw_urls])
    index = expand_row_indices(np.array(list(map(len, raw_url_lists)), np.int64))
    if not len(url):
        return index, np.zeros(0, np.int64)
    url, index = arrays.select_rows(url >= 0, url, index)
    posts_of_url = posts.find_by_urls(url)
    return np.repeat(index, posts_of_url.sizes), posts_of_url.values


def _find_users(posts: Posts, names: list[str]) -> Array:
    """Returns the user id of each of `names`, or -1."""
    return posts.users.find_each(encode_as_arrow(names)) if any(names) else np.full(len(names), -1)


def _find_saver_posts(posts: Posts, edits: Sequence[Edit]) -> Array:
    """Packed pairs of an index into `edits` and a post that its `savers` list."""
    savers = [(index, name, urls) for index, edit in enumerate(edits) for name, urls in edit.savers]
    saver = expand_row_indices(np.array([len(urls) for _, _, urls in savers], np.int64))
    user = _find_users(posts, [name for _, name, _ in savers])[saver]
    url = posts.find_urls([url for _, _, urls in savers for url in urls])
    post, exists = arrays.search_sorted(pack_keys(posts.user, posts.url), pack_keys(user, url.astype(np.int64)))
    return pack_keys(np.array([index for index, _, _ in savers], np.int64)[saver][exists], post[exists])
