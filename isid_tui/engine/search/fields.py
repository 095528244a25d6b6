"""The searchable fields of a post. Each has its own index, built on first use."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from urllib.parse import unquote

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.engine.cache import CacheDirectory, CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, pack_keys
from isid_tui.engine.search.text_index import PROGRESS_LABEL, TextIndex, build_text_index, rewrite_selected
from isid_tui.engine.text.strings import StringArray
from isid_tui.engine.view import View
from isid_tui.library import pages
from isid_tui.library.queries.bookmarks import iter_bookmark_texts
from isid_tui.runtime import files

# Score bounds are integers in units of 1 / BOUND_SCALE. With this scale, the bound of one field fits in 8 bits.
BOUND_SCALE = 7
_TEXT_BATCH_SIZE = 200_000
_PAGE_BATCH_SIZE = 2_000


class FieldKind(Enum):
    """The value is the weight of a match in that field."""

    TITLE = 3.0
    TAGS = 2.5
    NOTES = 1.5
    URL = 1.0
    TEXT = 0.6
    PAGE = 0.5


@dataclass(frozen=True, eq=False)
class SearchField:
    """`text_of_post` maps each post to a text id in `index`, or -1. `posts_of_text` is its inverse."""

    kind: FieldKind
    index: TextIndex
    text_of_post: Array
    posts_of_text: Ragged

    @cached_property
    def bound_per_quality(self) -> Array:
        """For each text, a positive upper bound of its score for a match quality of 1."""
        return (self.index.length_norm * (self.kind.value * BOUND_SCALE)).astype(np.uint8) + 1


@dataclass(frozen=True, eq=False)
class _FieldEntry(CacheEntry):
    """The cached index of a field whose texts have no ids in the library."""

    index: TextIndex
    text_of_post: Array


@dataclass(frozen=True, eq=False)
class _TextPostsEntry(CacheEntry):
    posts_of_text: Ragged


def get_search_fields(view: View) -> list[SearchField]:
    """Return the non-empty fields. They include private posts, so results must be restricted to the scope."""
    posts = view.get_posts()
    cache = view.version.cache
    titles = _get_text_index(cache, "titles", lambda: _iter_string_chunks(posts.titles))
    raw_urls = _get_text_index(cache, "urls", lambda: map(_percent_decode, _iter_string_chunks(posts.raw_urls)))
    notes = cache.get_or_build_entry(
        f"search-notes-{posts.directory.name}", _FieldEntry, lambda builder: _index_notes(view, builder), PROGRESS_LABEL
    )
    texts = cache.get_or_build_entry(
        f"search-texts-{posts.directory.name}",
        _FieldEntry,
        lambda builder: _index_loaded_texts(view, builder),
        PROGRESS_LABEL,
    )
    sources = [
        (cache, FieldKind.TITLE, titles, posts.title),
        (cache, FieldKind.NOTES, notes.index, notes.text_of_post),
        (cache, FieldKind.URL, raw_urls, posts.records.raw_url[: len(posts)]),
        (cache, FieldKind.TEXT, texts.index, texts.text_of_post),
    ]
    if signature := files.get_file_signature(view.version.page_file):
        directory = cache.open_child("text", (posts.directory.name, signature))
        fetched = directory.get_or_build_entry(
            "search-pages", _FieldEntry, lambda builder: _index_fetched_pages(view, builder), PROGRESS_LABEL
        )
        sources.append((directory, FieldKind.PAGE, fetched.index, fetched.text_of_post))
    return [
        SearchField(
            kind,
            index,
            text_of_post,
            _get_posts_of_text(owner, f"{kind.name}-{posts.directory.name}", index, text_of_post),
        )
        for owner, kind, index, text_of_post in sources
        if len(index.words)
    ]


def _get_posts_of_text(cache: CacheDirectory, name: str, index: TextIndex, text_of_post: Array) -> Ragged:
    def build_entry(builder: EntryBuilder) -> _TextPostsEntry:
        posts = np.flatnonzero(text_of_post >= 0).astype(np.int32)
        return _TextPostsEntry(Ragged.from_groups(posts, by=text_of_post[posts], min_row_count=len(index.texts)))

    return cache.get_or_build_entry(f"search-posts-{name}", _TextPostsEntry, build_entry, PROGRESS_LABEL).posts_of_text


@memoized
def get_raw_tag_index(view: View) -> TextIndex:
    raw_tags = view.get_index().tagging.raw_tags
    return _get_text_index(
        view.version.cache, f"raw-tags-{raw_tags.content_key}", lambda: _iter_string_chunks(raw_tags.texts)
    )


def _get_text_index(cache: CacheDirectory, name: str, chunks: Callable[[], Iterable[pa.Array]]) -> TextIndex:
    return cache.get_or_build_entry(
        f"search-{name}", TextIndex, lambda builder: build_text_index(chunks(), builder), PROGRESS_LABEL
    )


def _iter_string_chunks(strings: StringArray) -> Iterator[pa.Array]:
    texts = strings.to_arrow()
    return (texts[start : start + _TEXT_BATCH_SIZE] for start in range(0, len(texts), _TEXT_BATCH_SIZE))


def _percent_decode(raw_urls: pa.Array) -> pa.Array:
    return rewrite_selected(raw_urls, pc.match_substring(raw_urls, "%"), unquote)


def _map_posts_to_texts(posts: Posts, posts_with_text: Array) -> Array:
    text_of_post = np.full(len(posts), -1, np.int32)
    text_of_post[posts_with_text] = np.arange(len(posts_with_text))
    return text_of_post


def _index_notes(view: View, builder: EntryBuilder) -> _FieldEntry:
    notes = view.get_notes()
    sizes = notes.by_post.sizes
    single_note_posts = np.flatnonzero(sizes == 1)
    multi_note_posts = np.flatnonzero(sizes > 1)

    def iter_texts() -> Iterator[pa.Array]:
        for start in range(0, len(single_note_posts), _TEXT_BATCH_SIZE):
            yield notes.texts.to_arrow(notes.by_post.take(single_note_posts[start : start + _TEXT_BATCH_SIZE]).values)
        yield pa.array(notes.get_texts(multi_note_posts), pa.large_string())

    return _FieldEntry(
        build_text_index(iter_texts(), builder),
        _map_posts_to_texts(view.get_posts(), np.append(single_note_posts, multi_note_posts)),
    )


def _index_loaded_texts(view: View, builder: EntryBuilder) -> _FieldEntry:
    """Index the page text that was loaded with each post."""
    posts = view.get_posts()
    keys = []
    with view.version.open_connection(builder.directory / "spill") as connection:

        def iter_texts() -> Iterator[pa.Array]:
            for user, raw_url, texts in iter_bookmark_texts(connection, "text", _PAGE_BATCH_SIZE):
                keys.append(pack_keys(user, raw_url))
                yield texts

        index = build_text_index(iter_texts(), builder)
    return _FieldEntry(
        index,
        _map_posts_to_texts(
            posts, posts.find_by_bookmarks(*arrays.unpack_keys(arrays.concatenate_arrays(keys, np.int64)))
        ),
    )


def _index_fetched_pages(view: View, builder: EntryBuilder) -> _FieldEntry:
    posts = view.get_posts()
    raw_urls: list[str] = []

    def iter_texts() -> Iterator[pa.Array]:
        for rows in pages.iter_text_batches(view.version.page_file):
            raw_urls.extend(raw_url for raw_url, _, _ in rows)
            yield pa.array([text for _, _, text in rows], pa.large_string())

    index = build_text_index(iter_texts(), builder)
    # The last element (index -1) absorbs pages whose URL is no longer in the library.
    text_of_url = np.full(len(posts.raw_urls) + 1, -1, np.int32)
    text_of_url[posts.find_urls(raw_urls)] = np.arange(len(raw_urls))
    return _FieldEntry(index, text_of_url[posts.url])
