"""One version of a library file, and the cached data that depends only on its posts, not on curation decisions."""

import contextlib
import copy
import os
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from isid_tui.engine.cache import CacheDirectory, CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import Memo, memoized
from isid_tui.engine.index.editing import RawTagsEntry
from isid_tui.engine.index.notes import Notes, build_notes
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.index.scores import build_post_scores
from isid_tui.engine.index.sites import Sites, build_sites
from isid_tui.engine.index.tagging import Tagging
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.raw_tags import RawTags, extend_raw_tags
from isid_tui.library import database
from isid_tui.library.curation.minhash import Sketch
from isid_tui.library.queries import Connection
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Stemming
from isid_tui.model.timezones import DEFAULT_TIMEZONE, load_timezone
from isid_tui.runtime import files
from isid_tui.runtime.code_hash import get_code_hash
lazy from isid_tui.engine.index.languages import DetectedLanguages, detect_post_languages
lazy from isid_tui.engine.index.post_builder import build_posts
lazy from isid_tui.engine.index.word_assignments import build_word_tagging
lazy from isid_tui.engine.text.normalization_update import update_normalization
lazy from isid_tui.engine.text.tag_normalization import TagNormalization, normalize_tags

_COPY_CHUNK_BYTES = 16 << 20


@dataclass(frozen=True, eq=False)
class _SketchEntry(CacheEntry):
    sketch: Sketch


@dataclass(frozen=True, eq=False)
class _LibraryCopy(CacheEntry):
    content: Array

    @property
    def path(self) -> Path:
        return self.directory / "content"


class LibraryVersion:
    """Keeps the library's file descriptor open, so this version stays readable after replacement or deletion."""

    def __init__(self, library: Path, page_file: Path) -> None:
        self.library = library
        self.page_file = page_file
        self._descriptor = os.open(library, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self.file_signature = files.make_file_signature(os.fstat(self._descriptor))
        self.cache = CacheDirectory.for_library(library).open_child("version", (get_code_hash(), self.file_signature))
        self.cache.remove_siblings()
        self.memo: Memo = {}
        self.timezone = DEFAULT_TIMEZONE
        # Set in the result of `with_timezone`, which shares that version's file descriptor.
        self._utc_version: LibraryVersion | None = None

    def with_timezone(self, timezone: str) -> LibraryVersion:
        """Return this version with days in the zone of the canonical name `timezone`. Each zone has its own cache."""
        if timezone == self.timezone:
            return self
        utc_version = self._utc_version or self
        if timezone == DEFAULT_TIMEZONE:
            return utc_version
        other = copy.copy(utc_version)
        other.timezone = timezone
        other.cache = utc_version.cache.open_child("zone", timezone)
        other.memo = {}
        other._utc_version = utc_version
        return other

    def get_latest(self) -> LibraryVersion:
        """Return the version now at the library path, or this version if the file was deleted."""
        with contextlib.suppress(FileNotFoundError):
            if not self._is_current():
                return LibraryVersion(self.library, self.page_file).with_timezone(self.timezone)
        return self

    @contextlib.contextmanager
    def open_connection(self, spill_directory: Path | None = None) -> Iterator[Connection]:
        """Open a read-only connection to exactly this version. Ids from different versions must not be mixed."""
        with contextlib.ExitStack() as stack:
            try:
                connection = stack.enter_context(database.open_read_only(self.library, spill_directory))
            except IsidError, FileNotFoundError:
                if self._is_current():
                    raise
            if not self._is_current():
                entry = self.cache.get_or_build_entry(
                    "library", _LibraryCopy, self._copy_library, "Reading the library"
                )
                connection = stack.enter_context(database.open_read_only(entry.path, spill_directory))
            yield connection

    @memoized
    def get_posts(self, exact_urls: bool) -> Posts:
        def build(builder: EntryBuilder) -> Posts:
            with self.open_connection(builder.directory / "spill") as connection:
                return build_posts(connection, exact_urls, load_timezone(self.timezone), builder)

        return self.cache.get_or_build_entry("exact-posts" if exact_urls else "posts", Posts, build, "Indexing")

    @memoized
    def get_sites(self, exact_urls: bool) -> Sites:
        raw_urls = self.get_posts(exact_urls).raw_urls
        return self.cache.get_or_build_entry("sites", Sites, partial(build_sites, raw_urls), "Finding sites")

    @memoized
    def get_notes(self, exact_urls: bool) -> Notes:
        posts = self.get_posts(exact_urls)

        def build(builder: EntryBuilder) -> Notes:
            with self.open_connection(builder.directory / "spill") as connection:
                return build_notes(connection, posts, builder)

        return self.cache.get_or_build_entry(f"notes-of-{posts.directory.name}", Notes, build, "Reading notes")

    @memoized
    def get_post_scores(self, exact_urls: bool) -> Array:
        posts = self.get_posts(exact_urls)

        def compute() -> Array:
            with self.open_connection() as connection:
                return build_post_scores(connection, posts)

        return self.cache.get_or_compute_array(f"scores-of-{posts.directory.name}", compute, "Reading scores")

    @memoized
    def get_detected_languages(self, exact_urls: bool, with_private: bool) -> list[str]:
        posts = self.get_posts(exact_urls)
        with_private = with_private or not posts.has_private

        def build(_: EntryBuilder) -> DetectedLanguages:
            included = np.ones(len(posts), bool) if with_private else ~posts.private
            return detect_post_languages(posts, self.get_notes(exact_urls), included)

        name = f"{'languages' if with_private else 'public-languages'}-of-{posts.directory.name}"
        return self.cache.get_or_build_entry(name, DetectedLanguages, build, "Reading titles").codes

    @memoized
    def get_word_tagging(self, exact_urls: bool, with_private: bool, languages: tuple[str, ...]) -> Tagging:
        """An empty `languages` selects the detected languages."""
        posts = self.get_posts(exact_urls)
        with_private = with_private or not posts.has_private

        def build(builder: EntryBuilder) -> Tagging:
            included = np.ones(len(posts), bool) if with_private else ~posts.private
            codes = languages or self.get_detected_languages(exact_urls, with_private)
            notes = self.get_notes(exact_urls)
            return build_word_tagging(posts, notes, self.get_sites(exact_urls), included, codes, builder)

        kind = "-".join(["words" if with_private else "public-words", *languages])
        return self.cache.get_or_build_entry(f"{kind}-of-{posts.directory.name}", Tagging, build, "Reading titles")

    def get_extended_raw_tags(self, posts: Posts, added_tags: list[str]) -> RawTags:
        def build(builder: EntryBuilder) -> RawTagsEntry:
            return RawTagsEntry(extend_raw_tags(builder, posts.raw_tags, added_tags))

        return self.cache.get_or_build_entry(
            f"raw-tags-{files.compute_short_hash(added_tags)}", RawTagsEntry, build, "Applying edits"
        ).raw_tags

    def get_normalization(
        self, raw_tags: RawTags, stemming: Stemming, loaded_tags: RawTags | None = None
    ) -> TagNormalization:
        """If `raw_tags` extends `loaded_tags`, the result is derived from the normalization of those."""

        def build(_: EntryBuilder) -> TagNormalization:
            if loaded_tags is None or loaded_tags.content_key == raw_tags.content_key:
                return normalize_tags(raw_tags.words.to_list(), stemming)
            return update_normalization(loaded_tags, self.get_normalization(loaded_tags, stemming), raw_tags, stemming)

        return self.cache.get_or_build_entry(
            f"normalization-{stemming}-{raw_tags.content_key}", TagNormalization, build, "Stemming"
        )

    @memoized
    def get_sketch(self) -> Sketch:
        def build(builder: EntryBuilder) -> _SketchEntry:
            with self.open_connection(builder.directory / "spill") as connection:
                return _SketchEntry(Sketch.from_library(connection))

        return self.cache.get_or_build_entry("sketch", _SketchEntry, build).sketch

    def _is_current(self) -> bool:
        return files.get_file_signature(self.library) == self.file_signature

    def _copy_library(self, builder: EntryBuilder) -> _LibraryCopy:
        if os.fstat(self._descriptor).st_mtime_ns != self.file_signature.modified:
            raise IsidError(f"{self.library} changed while it was being read. Open it again.")
        content = builder.create_array_writer(np.uint8)
        for start in range(0, self.file_signature.size, _COPY_CHUNK_BYTES):
            chunk = os.pread(self._descriptor, _COPY_CHUNK_BYTES, start)
            content.append(np.frombuffer(chunk, np.uint8))
        return _LibraryCopy(content.map_array())
