"""The interface of a patcher.

To add a format: add a `DocumentFormat`, have its reader set `SourceFacts.document_format`, subclass `Patcher` in a new
module, and enter the class in `registry.PATCHERS`. The tests in tests/documents/ then need a writer for it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from isid_tui.documents.changes import EntryChange, Replacement
from isid_tui.documents.errors import UnpatchableDocument
from isid_tui.documents.notes import PatchNotes
from isid_tui.documents.source import SourceDocument
from isid_tui.documents.tag_rules import TagRule


class Patcher(ABC):
    """Translates changes to entries into replacements in `document.text`.

    A patcher locates entries, but does not interpret them: their URLs and tags come from the readers. It is created
    only if some entry changes, and its methods are called in the order in which they are defined. Any of them may
    raise UnpatchableDocument. The caller applies the replacements and verifies the result.
    """

    def __init__(self, document: SourceDocument) -> None:
        self.document = document

    @abstractmethod
    def get_tag_rules(self) -> list[TagRule]:
        """The restrictions on new tags. The tags in the changes that the other methods receive satisfy them."""

    def reconcile_changes(self, changes: list[EntryChange], notes: PatchNotes) -> list[EntryChange]:
        """The changes to write, where the format restricts more than single tags. Deviations go into `notes`."""
        return changes

    @abstractmethod
    def compute_replacements(self, changes: Sequence[EntryChange]) -> Iterable[Replacement]:
        """Non-overlapping replacements in any order, computed in linear time. It may be called more than once."""

    def check_row_count(self, row_count: int) -> None:
        """Raises UnpatchableDocument unless the patcher located as many rows as the readers parsed."""
        expected_count = len(self.document.trace.row_numbers)
        if row_count != expected_count:
            raise UnpatchableDocument(f"{row_count:,} of its {expected_count:,} entries were located")
