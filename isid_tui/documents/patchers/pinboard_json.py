"""Pinboard's JSON."""

from collections.abc import Iterator, Sequence

from isid_tui.documents.changes import EntryChange, Replacement
from isid_tui.documents.errors import UnpatchableDocument
from isid_tui.documents.json_tags import rewrite_tag_string
from isid_tui.documents.json_text import JsonText
from isid_tui.documents.patchers.interface import Patcher
from isid_tui.documents.source import DocumentEntry, SourceDocument
from isid_tui.documents.tag_rules import TagRule
from isid_tui.documents.tag_values import TagSyntax
from isid_tui.readers.formats.json_records import RecordFinder
from isid_tui.readers.raw_rows import Record


class PinboardJsonPatcher(Patcher):
    def __init__(self, document: SourceDocument) -> None:
        super().__init__(document)
        self._source = JsonText(document)
        self._records = RecordFinder(document.options.columns).find_records(self._source.root)
        self._key = document.report.columns.get("tags", ["tags"])[0]
        self._syntax = TagSyntax.from_document(document)

    def get_tag_rules(self) -> list[TagRule]:
        return self._syntax.get_tag_rules()

    def compute_replacements(self, changes: Sequence[EntryChange]) -> Iterator[Replacement]:
        deleted_spans = []
        for change in changes:
            record = self._get_record(change.entry)
            if change.tags is None:
                deleted_spans.append(self._source.get_span(record))
            else:
                yield rewrite_tag_string(self._source, record, self._key, change, self._syntax)
        yield from self._source.delete_items(deleted_spans)

    def _get_record(self, entry: DocumentEntry) -> Record:
        record: Record = self._records[self.document.get_row_number(entry) - 1]
        if not self._source.has_object(record):
            raise UnpatchableDocument("its bookmarks are nested in groups, unlike those in Pinboard's export")
        return record
