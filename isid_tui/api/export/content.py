"""The content of a full export: a patched source document, or the entries for a new file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
lazy from pathlib import Path

import numpy as np
lazy import pyarrow as pa

from isid_tui.api.export.save_entries import build_entries
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables.columns import convert_score
from isid_tui.documents.patching import UnpatchableDocument, patch_document
from isid_tui.engine.curation.entry_editor import EditedTags, EntryEditor
from isid_tui.engine.index.notes import join_notes
from isid_tui.engine.numeric.arrays import Array
from isid_tui.library import documents, own_exports, saves
from isid_tui.library.sources import SourceRecord, read_sources
from isid_tui.model.decisions import Hide, Mute
from isid_tui.model.entries import ExportedSource, ExportEntry, SourceFacts
from isid_tui.runtime.progress import report_progress

__all__ = ["ExportContent", "UnpatchableDocument"]

_PROGRESS_STEP = "Writing the collection"

# A post id, a raw URL and a folder path.
type _EntryKey = tuple[int, str, tuple[str, ...]]


@dataclass
class ExportEffects:
    """The links written so far that decisions have affected, as (post id, raw URL) pairs."""

    retagged: set[tuple[int, str]] = field(default_factory=set)
    excluded: set[tuple[int, str]] = field(default_factory=set)
    in_changed_folders: set[tuple[int, str]] = field(default_factory=set)
    with_revealed_tags: set[tuple[int, str]] = field(default_factory=set)


class ExportContent:
    """The posts in the scope of `snapshot`, optionally of one `user`.

    A non-public export includes hidden tags and muted users.
    """

    def __init__(self, snapshot: Snapshot, user: str | None, writes_folder_tags: bool) -> None:
        self.is_public = not snapshot.tag_view.scope.private
        self._user = None if user is None else snapshot.get_user_id(user)
        self._snapshot = snapshot if self.is_public else snapshot.without_decisions(Hide, Mute)
        self._view = self._snapshot.tag_view
        self._posts = self._view.get_posts()
        self._writes_folder_tags = writes_folder_tags
        self.effects = ExportEffects()

    @cached_property
    def _editor(self) -> EntryEditor:
        # A date range selects posts. It changes neither their tags nor the tags' names.
        return EntryEditor(self._view.without_date_range().get_index(), self._writes_folder_tags)

    @cached_property
    def _is_included(self) -> Array:
        return self._view.get_post_filter().included_mask

    def count_tags_with_raw_variants(self) -> int:
        """Counts the tags that are exported in more than one raw form."""
        index = self._view.without_date_range().get_index()
        is_raw = ~index.name_map.is_renamed[index.tagging.raw_tags.word[index.raw_tags_by_tag.values]]
        return int(np.count_nonzero(index.raw_tags_by_tag.filter_values(is_raw).sizes > 1))

    def count_links(self, ignore_date_range: bool = False) -> int:
        """Counts records: each raw URL of a page counts separately."""
        included = (
            self._view.without_date_range().get_post_filter().included_mask if ignore_date_range else self._is_included
        )
        return len(self._find_records(included))

    def count_private_links(self) -> int:
        return int(np.count_nonzero(self._posts.records.private[self._find_records(self._is_included)]))

    def _find_records(self, is_included: Array) -> Array:
        posts = np.arange(len(self._posts)) if self._user is None else self._posts.find_by_user(self._user)
        records, _ = self._posts.records.find_by_posts(posts[is_included[posts]])
        return records

    @cached_property
    def _sources(self) -> list[SourceRecord]:
        with self._view.version.open_connection() as connection:
            ids = saves.find_source_ids(connection, self._user)
            sources = read_sources(connection)
        # A file of only notes or bookmarklets has no saves.
        return [source for source in sources if source.id in ids or (source.is_current and not ids)]

    @property
    def sources(self) -> list[ExportedSource]:
        """The current sources that contain the exported posts."""
        return [
            ExportedSource(source.id, source.name, source.format, source.facts or SourceFacts())
            for source in self._sources
        ]

    def list_outdated_sources(self) -> list[str]:
        """Returns the names of the sources stored in library format 1, which lacks folders, flags and documents."""
        return [source.name for source in self._sources if source.facts is None]

    def patch_source(self) -> tuple[bytes, list[str]] | None:
        """Returns the only source's document with decisions applied, and notes on what it cannot represent.

        Returns None if no document was retained. Raises UnpatchableDocument if its tags cannot be changed in place.
        """
        assert not self.is_public, "A public copy takes nothing from the source document."
        [source] = self._sources
        with self._view.version.open_connection() as connection:
            content = documents.read_document(connection, source.id)
        if content is None or source.facts is None or source.facts.document_format is None:
            return None
        user = self._posts.users.find(source.user or "") or 0
        records, posts = self._posts.records.find_by_posts(self._posts.find_by_user(user))
        raw_urls = self._posts.raw_urls.take(self._posts.records.raw_url[records])
        post_by_raw_url = dict(zip(raw_urls, posts.tolist(), strict=True))

        def edit_entry(url: str, explicit_tags: Sequence[str], folder_tags: Sequence[str]) -> list[str] | None:
            if (post := post_by_raw_url.get(url)) is None:
                return list(explicit_tags)
            edited = self._edit_tags(post, url, explicit_tags, folder_tags)
            return edited and edited.tags

        report_progress(_PROGRESS_STEP)
        patched = patch_document(content, source.facts.document_format, source.options, edit_entry)
        return patched.content, patched.notes

    def list_entries(self) -> list[ExportEntry]:
        """Returns the entries in load order."""
        return self._build_entries(self._is_included)

    def list_undated_entries(self) -> list[ExportEntry]:
        """Returns those of `list_entries` that have no time, without building the others."""
        has_undated_save = np.zeros(len(self._posts), bool)
        for posts, batch in self._iter_saves(self._is_included):
            has_undated_save[posts[np.asarray(batch["time"].is_null())]] = True
        entries = self._build_entries(has_undated_save) if has_undated_save.any() else []
        return [entry for entry in entries if entry.time is None]

    def record_export(self, path: Path) -> None:
        """Records that the file at `path` contains the decisions, so that opening it does not apply them again."""
        is_subset = self.is_public or self.count_links() < self.count_links(ignore_date_range=True)
        own_exports.record_export(
            path, own_exports.OwnExport([source.content_key for source in self._sources], is_subset)
        )

    def _iter_saves(self, post_mask: Array) -> Iterator[tuple[Array, pa.RecordBatch]]:
        """Yields batches of the saves of the posts in `post_mask`, each with the post id of every row."""
        with self._view.version.open_connection() as connection:
            for batch in saves.iter_saves(connection, self._user):
                report_progress(_PROGRESS_STEP)
                posts = self._posts.find_by_bookmarks(batch["user"].to_numpy(), batch["url"].to_numpy())
                yield posts[post_mask[posts]], batch.filter(post_mask[posts])

    def _decode_strings(self, batch: pa.RecordBatch) -> pa.Table:
        columns = dict(zip(batch.column_names, batch.columns, strict=True))
        for name, texts in (("user", self._posts.users), ("url", self._posts.raw_urls), ("title", self._posts.titles)):
            columns[name] = texts.to_arrow().take(columns[name])
        raw_tags = self._posts.raw_tags.texts.to_arrow()
        columns["tags"] = pa.ListArray.from_arrays(columns["tags"].offsets, raw_tags.take(columns["tags"].values))
        return pa.table(columns)

    def _build_entries(self, post_mask: Array) -> list[ExportEntry]:
        """Merges the saves that have the same post, raw URL and bookmark folder, and applies the decisions."""
        entries: dict[_EntryKey, ExportEntry] = {}
        merged_notes: dict[_EntryKey, list[str]] = {}
        for posts, batch in self._iter_saves(post_mask):
            for post, save in zip(posts.tolist(), build_entries(self._decode_strings(batch)), strict=True):
                key = post, save.url, tuple(save.folder)
                if (entry := entries.setdefault(key, save)) is not save:
                    _merge_save(entry, save)
                    merged_notes.setdefault(key, [entry.notes]).append(save.notes)
        for key, notes in merged_notes.items():
            entries[key].notes = join_notes(list(filter(None, notes)))
        return [self._finish_entry(key[0], entry) for key, entry in entries.items()]

    def _finish_entry(self, post: int, entry: ExportEntry) -> ExportEntry:
        edited = self._edit_tags(post, entry.url, list(dict.fromkeys(entry.tags)), entry.folder_tags)
        assert edited
        entry.tags = edited.tags
        entry.private_tags = edited.private_tags
        if entry.score is not None:
            entry.score = convert_score(entry.score)
        if self.is_public:
            entry.folder = self._editor.list_public_names(post, entry.folder)
            entry.folder_tags = self._editor.list_public_names(post, entry.folder_tags)
            entry.unread = entry.archived = entry.favorite = False
        return entry

    def _edit_tags(
        self, post: int, url: str, explicit_tags: Sequence[str], folder_tags: Sequence[str]
    ) -> EditedTags | None:
        """Returns the edited tags and updates `effects`. Returns None if `post` is excluded."""
        if not self._is_included[post]:
            self.effects.excluded.add((post, url))
            return None
        edited = self._editor.edit_tags(post, explicit_tags, folder_tags)
        if edited.tags != list(explicit_tags):
            self.effects.retagged.add((post, url))
        if edited.conflicts_with_folder:
            self.effects.in_changed_folders.add((post, url))
        if edited.reveals_private_tag and not self._posts.private[post]:
            self.effects.with_revealed_tags.add((post, url))
        return edited


def _merge_save(entry: ExportEntry, save: ExportEntry) -> None:
    """Merges every field of the later `save` into `entry`, except its notes."""
    new_tags = [tag for tag in save.tags if tag not in entry.tags]
    if save.time:
        if entry.time and save.time[:10] != entry.time[:10]:
            entry.has_later_tags |= bool(new_tags if save.time > entry.time else entry.tags)
        entry.time = min(save.time, entry.time or save.time)
    entry.tags += new_tags
    entry.folder_tags += [tag for tag in save.folder_tags if tag not in entry.folder_tags]
    entry.title = entry.title or save.title
    entry.private |= save.private
    entry.has_page_text |= save.has_page_text
    entry.unread |= save.unread
    entry.archived |= save.archived
    entry.favorite |= save.favorite
    if save.score is not None and (entry.score is None or save.score > entry.score):
        entry.score = save.score
