"""Counts the tags that could not be written as requested."""

from collections import defaultdict

from isid_tui.documents.source import DocumentEntry
from isid_tui.text.escaping import pluralize, sanitize_line

_MAX_EXAMPLE_LENGTH = 40


class PatchNotes:
    def __init__(self) -> None:
        self._tags: dict[str, dict[str, None]] = defaultdict(dict)
        self._row_indices: dict[str, set[int]] = defaultdict(set)

    def add_tag(self, problem: str, entry: DocumentEntry, tag: str) -> None:
        """Records that `problem`, a sentence without its full stop, applies to `tag` on `entry`."""
        self._tags[problem][tag] = None
        self._row_indices[problem].add(entry.row_index)

    def format_sentences(self) -> list[str]:
        return [self._format_sentence(problem) for problem in self._tags]

    def _format_sentence(self, problem: str) -> str:
        tags = self._tags[problem]
        example = sanitize_line(next(iter(tags)))
        if len(example) > _MAX_EXAMPLE_LENGTH:
            example = f"{example[:_MAX_EXAMPLE_LENGTH]}…"
        counts = f"{pluralize(len(tags), 'tag')} on {pluralize(len(self._row_indices[problem]), 'link')}"
        return f'{problem}: {counts}, such as "{example}".'
