"""The links that earlier incremental digests covered and printed, in terms of the current collection's URL ids."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from isid_tui.api.collection import Collection
from isid_tui.api.queries.period_posts import PeriodPosts, make_title_key, make_topic_names
from isid_tui.engine.text.strings import encode_as_arrow
from isid_tui.engine.text.url_normalization import compute_canonical_keys
from isid_tui.library.digest_state import DigestState, DigestStateStore
from isid_tui.model.rows import NotedUrlRow
from isid_tui.runtime import files


@dataclass(frozen=True)
class DigestHistory:
    """Links are identified by canonical URL, which is stable across exports."""

    store: DigestStateStore
    state: DigestState

    def find_covered_urls(self, posts: PeriodPosts) -> set[int]:
        """Returns the ids of the URLs of `posts` that an earlier digest covered."""
        return {url for url, key in _hash_period_urls(posts).items() if key in self.state.covered_urls}

    def was_printed(self, link: NotedUrlRow) -> bool:
        """Whether an earlier digest printed the URL or the title of `link`."""
        [url_key] = _hash_urls([link["url"]])
        return url_key in self.state.printed_urls or _hash_title(link["title"]) in self.state.printed_titles

    def record(self, posts: PeriodPosts, printed_links: Iterable[NotedUrlRow], since: str | None) -> None:
        """Stores `posts` as covered and `printed_links` as printed. `since` replaces the stored value unless None."""
        links = list(printed_links)
        state = self.state
        state.since = since or state.since
        state.covered_urls.update(_hash_period_urls(posts).values())
        state.printed_urls.update(_hash_urls([link["url"] for link in links]))
        state.printed_titles.update(_hash_title(link["title"]) for link in links if make_title_key(link["title"] or ""))
        self.store.write(state)


@contextlib.contextmanager
def lock_digest_history(collection: Collection, topic_tags: list[str]) -> Iterator[DigestHistory]:
    """Yields the history of `collection` within `topic_tags`. Concurrent runs wait until the block ends."""
    sketch = collection.snapshot.tag_view.version.get_sketch()
    store = DigestStateStore(collection.library.location, sketch, " ".join(sorted(make_topic_names(*topic_tags))))
    with store.lock():
        yield DigestHistory(store, store.read())


def _hash_period_urls(posts: PeriodPosts) -> dict[int, str]:
    selection = posts.cluster.selection
    url_ids = selection.urls.ids
    return dict(zip(url_ids.tolist(), _hash_urls(selection.index.get_display_urls(url_ids)), strict=True))


def _hash_urls(urls: list[str]) -> list[str]:
    if not urls:
        return []
    return [files.compute_short_hash(key) for key in compute_canonical_keys(encode_as_arrow(urls)).to_pylist()]


def _hash_title(title: str | None) -> str:
    return files.compute_short_hash(make_title_key(title or ""))
