"""Karakeep's JSON."""

from collections.abc import Iterator, Sequence

from isid_tui.documents.changes import EntryChange, Replacement
from isid_tui.documents.json_tags import rewrite_tag_array
from isid_tui.documents.json_text import JsonText
from isid_tui.documents.patchers.interface import Patcher
from isid_tui.documents.source import SourceDocument
from isid_tui.documents.tag_rules import TagRule
from isid_tui.readers.raw_rows import filter_objects


class KarakeepJsonPatcher(Patcher):
    def __init__(self, document: SourceDocument) -> None:
        super().__init__(document)
        self._source = JsonText(document)
        self._bookmarks = filter_objects(self._source.root["bookmarks"])
        self.check_row_count(len(self._bookmarks))

    def get_tag_rules(self) -> list[TagRule]:
        return []

    def compute_replacements(self, changes: Sequence[EntryChange]) -> Iterator[Replacement]:
        deleted_spans = []
        for change in changes:
            bookmark = self._bookmarks[change.entry.row_index]
            if change.tags is None:
                deleted_spans.append(self._source.get_span(bookmark))
            else:
                yield rewrite_tag_array(self._source, bookmark, "tags", change)
        yield from self._source.delete_items(deleted_spans)
