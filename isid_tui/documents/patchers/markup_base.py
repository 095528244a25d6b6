"""The common part of the patchers whose entries are elements with their tags in an attribute."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from isid_tui.documents.changes import EntryChange, Replacement
from isid_tui.documents.markup import ElementSpan, TagAttributeEditor, delete_span
from isid_tui.documents.patchers.interface import Patcher
from isid_tui.documents.source import SourceDocument
from isid_tui.documents.tag_rules import TagRule


class MarkupPatcher(Patcher):
    """`elements` has one span for each raw row of the reader, and `editor` rewrites their tags."""

    def __init__(self, document: SourceDocument, elements: list[ElementSpan], editor: TagAttributeEditor) -> None:
        super().__init__(document)
        self.check_row_count(len(elements))
        self._elements = elements
        self._editor = editor

    @abstractmethod
    def find_entry_end(self, element: ElementSpan) -> int:
        """The offset at which the entry that starts with `element` ends, including its note."""

    def get_tag_rules(self) -> list[TagRule]:
        return self._editor.syntax.get_tag_rules()

    def compute_replacements(self, changes: Sequence[EntryChange]) -> Iterator[Replacement]:
        for change in changes:
            element = self._elements[change.entry.row_index]
            if change.tags is None:
                yield delete_span(self.document.text, element.start, self.find_entry_end(element))
            else:
                yield self._editor.rewrite_attribute(element, change)
