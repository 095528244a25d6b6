"""The changes in the latest revision of each account, and the posts that they affect."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.library_version import LibraryVersion
from isid_tui.engine.numeric.arrays import Array, pack_keys, search_sorted
from isid_tui.engine.text.strings import encode_as_arrow
from isid_tui.library.revisions.changes import ChangeKind, LinkChange, find_changes, find_latest_revisions
from isid_tui.library.sources import read_sources


@dataclass(frozen=True, eq=False)
class LatestChanges(CacheEntry):
    changes: list[LinkChange]
    # The file name of each revision that was compared with.
    previous_names: list[str]


@memoized
def list_latest_changes(version: LibraryVersion) -> LatestChanges:
    def build(_: object) -> LatestChanges:
        with version.open_connection() as connection:
            sources = read_sources(connection)
            revisions = find_latest_revisions(sources)
            names = {source.id: PurePath(source.name).name for source in sources}
            previous_names = [names[revision.previous[-1]] for revision in revisions]
            return LatestChanges(find_changes(connection, revisions, sources), previous_names)

    entry = version.cache.get_or_build_entry("changes", LatestChanges, build, "Comparing revisions")
    for change in entry.changes:
        change.kind = ChangeKind(change.kind)
    return entry


def find_change_posts(posts: Posts, changes: Sequence[LinkChange]) -> Array:
    """Returns the post id of each of `changes`, or -1 for a removal. Shape (len(changes),)."""
    if not changes:
        return np.zeros(0, np.int64)
    user = posts.users.find_each(encode_as_arrow([change.user for change in changes]))
    url = posts.find_urls([change.url for change in changes]).astype(np.int64)
    post, exists = search_sorted(pack_keys(posts.user, posts.url), pack_keys(user, url))
    is_removal = np.array([change.kind is ChangeKind.REMOVED for change in changes])
    return np.where(exists & ~is_removal, post, -1)


def mask_new_posts(version: LibraryVersion, posts: Posts) -> Array:
    """Returns a mask, shape (post_count,), of the posts that the latest revision of their account added."""
    added = [change for change in list_latest_changes(version).changes if change.kind is ChangeKind.ADDED]
    post_ids = find_change_posts(posts, added)
    is_new = np.zeros(len(posts), bool)
    is_new[post_ids[post_ids >= 0]] = True
    return is_new
