"""Makes the edits and drops that a push has spent apply again, after its rollback."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from isid_tui.api.library_file import LibraryFile
from isid_tui.engine.index.tag_index import Scope
from isid_tui.engine.library_version import LibraryVersion
from isid_tui.engine.view import View
from isid_tui.model.decisions import Decision
from isid_tui.model.edits import AppliedMarker
from isid_tui.sync.push_history import PushHistory, removes_drop_mark

# Returns the library's URL id of each raw URL.
type _UrlResolver = Callable[[Sequence[str]], list[int]]


def list_marker_sources(decisions: Sequence[Decision]) -> tuple[str, ...]:
    """Returns the distinct sources of the markers that spend tag edits."""
    markers = (decision for decision in decisions if isinstance(decision, AppliedMarker) and decision.links)
    return tuple(dict.fromkeys(marker.source for marker in markers))


def restore_spent_edits(library: LibraryFile, version: LibraryVersion, user: str, history: PushHistory) -> None:
    """Removes the rolled back links of `user` from the markers that were added since the last push began."""
    updates = history.list_rolled_back_updates()
    start = history.last_push_start
    if not updates or not start or not any(isinstance(each, AppliedMarker) for each in library.curation.read()):
        return
    posts = View(version, Scope(), []).get_posts()

    def resolve_urls(urls: Sequence[str]) -> list[int]:
        return list(posts.find_urls(list(urls)).tolist())

    edited_ids = set(resolve_urls([update.url for update in updates])) - {-1}
    dropped_ids = set(resolve_urls([update.url for update in updates if removes_drop_mark(update)])) - {-1}
    with library.curation.edit_markers() as decisions:
        for index, marker in reversed(list(enumerate(decisions))):
            if not isinstance(marker, AppliedMarker) or marker.user != user:
                continue
            links = marker.links
            if marker.source not in start.marker_sources:
                links = tuple((tag, _exclude_urls(urls, edited_ids, resolve_urls)) for tag, urls in links)
            urls = _exclude_urls(marker.urls, dropped_ids, resolve_urls)
            # Only a link's last marker belongs to the drop that was pushed.
            dropped_ids.difference_update(resolve_urls(marker.urls))
            remaining = replace(marker, links=tuple(entry for entry in links if entry[1]), urls=urls)
            decisions[index : index + 1] = [remaining] if remaining.links or remaining.urls else []


def _exclude_urls(urls: Sequence[str], url_ids: set[int], resolve_urls: _UrlResolver) -> tuple[str, ...]:
    return tuple(url for url, url_id in zip(urls, resolve_urls(urls), strict=True) if url_id not in url_ids)
