"""The post states that a filter can select with `is:`."""

import numpy as np

from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.view import View
from isid_tui.library import saves
from isid_tui.library.queries.bookmarks import find_resaved_bookmarks
from isid_tui.model.settings import LinkState, Subjects
from isid_tui.runtime import files
lazy from isid_tui.engine.curation.latest_changes import mask_new_posts
lazy from isid_tui.library import pages


def get_state_mask(view: View, state: LinkState) -> Array:
    """Return a mask over all posts that is True for those in `state`."""
    posts = view.get_posts()
    match state:
        case LinkState.UNTAGGED:
            return view.with_subjects(Subjects.TAGS).get_index().postings.by_post.sizes == 0
        case LinkState.DEAD:
            return mask_dead_urls(view)[posts.url]
        case LinkState.SEVERAL:
            return view.get_index().url_post_counts[posts.url] > 1
        case LinkState.TWICE:
            return view.version.cache.get_or_compute_array(
                f"twice-{posts.directory.name}", lambda: _mask_saved_twice(view)
            )
        case LinkState.PRIVATE:
            return posts.private
        case LinkState.NEW:
            return view.version.cache.get_or_compute_array(
                f"new-{posts.directory.name}", lambda: mask_new_posts(view.version, posts)
            )
        case LinkState.UNREAD:
            return view.version.cache.get_or_compute_array(f"unread-{posts.directory.name}", lambda: _mask_unread(view))


def mask_dead_urls(view: View) -> Array:
    """Returns a mask, shape (url_count,), of the URLs whose fetch status is dead."""
    return _compute_dead_url_mask(view, files.get_file_signature(view.version.page_file))


@memoized
def _compute_dead_url_mask(view: View, page_file_signature: files.FileSignature | None) -> Array:
    posts = view.get_posts()
    is_dead = np.zeros(len(posts.raw_urls), bool)
    if page_file_signature:
        urls = posts.find_urls(list(pages.find_urls_with_status(view.version.page_file, pages.FetchStatus.DEAD)))
        is_dead[urls[urls >= 0]] = True
    return is_dead


def _mask_unread(view: View) -> Array:
    posts = view.get_posts()
    is_unread = np.zeros(len(posts), bool)
    with view.version.open_connection() as connection:
        is_unread[posts.find_by_bookmarks(*saves.find_unread_saves(connection))] = True
    return is_unread


def _mask_saved_twice(view: View) -> Array:
    """Mask the posts saved under two raw URLs or at two times. A repeat in a newer export is neither."""
    posts = view.get_posts()
    with view.version.open_connection() as connection:
        user, raw_url = find_resaved_bookmarks(connection)
    is_twice = np.zeros(len(posts), bool)
    is_twice[posts.find_by_bookmarks(user, raw_url)] = True
    is_twice[posts.records.post_of_extra] = True
    return is_twice
