"""Writes edits into a source document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from isid_tui.documents.changes import EntryChange, apply_replacements
from isid_tui.documents.errors import UnpatchableDocument
from isid_tui.documents.notes import PatchNotes
from isid_tui.documents.patchers.interface import Patcher
from isid_tui.documents.patchers.registry import PATCHERS
from isid_tui.documents.source import DocumentEntry, SourceDocument, parse_document
from isid_tui.documents.tag_rules import TagConverter
from isid_tui.documents.verification import find_mismatch
from isid_tui.model.entries import DocumentFormat, EditEntry
from isid_tui.readers.context import ReadOptions
from isid_tui.runtime.progress import checkpoint

__all__ = ["PatchedDocument", "UnpatchableDocument", "patch_document"]


@dataclass(frozen=True)
class PatchedDocument:
    content: bytes
    # A sentence with counts for each kind of tag that could not be written as requested.
    notes: list[str] = field(default_factory=list)


def patch_document(
    content: bytes, document_format: DocumentFormat, options: ReadOptions, edit_entry: EditEntry
) -> PatchedDocument:
    """Applies `edit_entry` to each post in `content`, the bytes of an unpacked file that was loaded with `options`.

    `edit_entry` is called once for each post, in document order. An entry for which it returns the same set of tags
    keeps its bytes. Raises UnpatchableDocument if the result would not be read back as exactly the edited posts.
    """
    document = parse_document(content, options)
    changes = list(_collect_changes(document, edit_entry))
    if not changes:
        return PatchedDocument(content)
    if document.document_format != document_format:
        raise UnpatchableDocument(f"it is read as {document.report.format}, and not as patchable {document_format}")
    notes = PatchNotes()
    patcher = PATCHERS[document_format](document)
    changes = patcher.reconcile_changes(_convert_tags(patcher, changes, notes), notes)
    patched_content = _write_changes(patcher, changes) if changes else content
    return PatchedDocument(patched_content, notes.format_sentences())


def _collect_changes(document: SourceDocument, edit_entry: EditEntry) -> Iterator[EntryChange]:
    for fields in document.iter_entry_fields():
        _, url, own_tags, folder_tags = fields
        tags = edit_entry(url, own_tags, folder_tags)
        if tags is None:
            yield EntryChange(DocumentEntry.from_fields(*fields), None)
        elif tags != own_tags and set(tags) != set(own_tags):
            yield EntryChange(DocumentEntry.from_fields(*fields), tuple(tags))


def _convert_tags(patcher: Patcher, changes: Sequence[EntryChange], notes: PatchNotes) -> list[EntryChange]:
    """`changes` with storable tags, without those that then change nothing."""
    converter = TagConverter(patcher.get_tag_rules(), notes)
    converted = []
    for change in changes:
        tags = None if change.tags is None else converter.convert_tags(change.entry, change.tags)
        if tags == change.tags:
            converted.append(change)
        elif set(tags or ()) != set(change.entry.own_tags):
            converted.append(EntryChange(change.entry, tags))
    return converted


def _write_changes(patcher: Patcher, changes: Sequence[EntryChange]) -> bytes:
    document = patcher.document
    previous_content = None
    mismatch = None
    for candidate in _iter_candidates(changes):
        checkpoint()
        text = apply_replacements(document.text, patcher.compute_replacements(candidate))
        content = document.encoding.encode_text(text)
        if content != previous_content and not (mismatch := find_mismatch(document, changes, content)):
            return content
        previous_content = content
    raise UnpatchableDocument(f"after the edits, {mismatch}")


def _iter_candidates(changes: Sequence[EntryChange]) -> Iterator[Sequence[EntryChange]]:
    """`changes`, then variants with more trailing separators, for documents whose separator would be misdetected."""
    yield changes
    yield [replace(change, needs_trailing_separator=" " in "".join(change.tags or ())) for change in changes]
    yield [replace(change, needs_trailing_separator=bool(change.tags)) for change in changes]
    yield [replace(change, needs_trailing_separator=True) for change in changes]
