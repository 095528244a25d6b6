"""Changes to entries, and the text replacements that implement them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from isid_tui.documents.errors import UnpatchableDocument
from isid_tui.documents.source import DocumentEntry


@dataclass(frozen=True, slots=True)
class EntryChange:
    entry: DocumentEntry
    # The own tags that the readers must find afterwards. None deletes the entry.
    tags: tuple[str, ...] | None
    # Whether a value with fewer than two tags must end in a separator, for the readers to detect the separator.
    needs_trailing_separator: bool = False


class Replacement(NamedTuple):
    """Replaces `text[start:end]` of a document."""

    start: int
    end: int
    new_text: str = ""


def apply_replacements(text: str, replacements: Iterable[Replacement]) -> str:
    """Insertions at the same offset keep the order that they have in `replacements`."""
    parts = []
    offset = 0
    for start, end, new_text in sorted(replacements, key=lambda replacement: replacement[:2]):
        if start < offset:
            raise UnpatchableDocument(f"two edited entries overlap at character {start:,}")
        parts += [text[offset:start], new_text]
        offset = end
    return "".join([*parts, text[offset:]])
