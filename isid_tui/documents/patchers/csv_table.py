"""CSV and TSV, of any tool or none."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from isid_tui.documents import tag_rules
from isid_tui.documents.changes import EntryChange, Replacement
from isid_tui.documents.csv_cells import TagCellEditor
from isid_tui.documents.csv_text import CsvText
from isid_tui.documents.errors import UnpatchableDocument
from isid_tui.documents.patchers.interface import Patcher
from isid_tui.documents.source import SourceDocument
from isid_tui.documents.tag_rules import TagRule
from isid_tui.text.escaping import escape_formula

_SAMPLE_SIZE = 500
_NUMBERED_NAME = re.compile(r"(tag\W*_?)(\d+)(\W*)", re.I)
_NO_FORMULAS = TagRule("A cell that a spreadsheet would run as a formula was prefixed with '", escape_formula)


class CsvPatcher(Patcher):
    """Tags are in cells that list them, or in cells of one tag each, such as the columns Tag 1 and Tag 2."""

    def __init__(self, document: SourceDocument) -> None:
        super().__init__(document)
        self._table = CsvText(document)
        self._names = document.trace.column_names
        roles = document.report.columns
        self._columns = [self._names.index(name) for name in roles.get("tags") or roles.get("tag", [])]
        self._editor = TagCellEditor(document, self._sample_cells())
        if "tag" in roles:
            self._check_one_row_per_post()
        self._has_one_tag_per_cell = "tag" in roles and not (document.options.tag_separator or self._editor.has_arrays)

    def get_tag_rules(self) -> list[TagRule]:
        rules = [_NO_FORMULAS] if self._has_one_tag_per_cell else self._editor.get_tag_rules()
        return [tag_rules.require_encodable(self.document.encoding), *rules]

    def compute_replacements(self, changes: Sequence[EntryChange]) -> Iterator[Replacement]:
        added_names = self._get_added_names(changes)
        width = len(self._names) + len(added_names)
        columns = [*self._columns, *range(len(self._names), width)]
        changed_lines = set()
        for change in changes:
            line = self.document.get_row_number(change.entry)
            changed_lines.add(line)
            row = self._table.parse_row(line)
            if change.tags is None:
                yield self._table.delete_row(row)
            else:
                new_cells = self._rewrite_cells([row.get_value(column) for column in columns], change)
                yield from self._table.set_cells(
                    row, dict(zip(columns, new_cells, strict=True)), bool(added_names) * width
                )
        if added_names:
            yield from self._table.add_columns(added_names, changed_lines)

    def _rewrite_cells(self, cells: list[str], change: EntryChange) -> list[str]:
        if self._has_one_tag_per_cell:
            return _assign_cells(cells, change)
        return self._editor.rewrite_cells(cells, change)

    def _get_added_names(self, changes: Sequence[EntryChange]) -> list[str]:
        """The names of the columns that must be added to hold the tags of `changes`."""
        tag_count = max(len(change.tags or ()) for change in changes)
        if tag_count and not self._columns:
            return ["Tags" if any(name[:1].isupper() for name in self._names) else "tags"]
        if not self._has_one_tag_per_cell or tag_count <= len(self._columns):
            return []
        numbered = [match for column in self._columns if (match := _NUMBERED_NAME.fullmatch(self._names[column]))]
        if not numbered:
            raise UnpatchableDocument(f"its column {self._names[self._columns[0]]} holds only one tag for each link")
        prefix, last_number, suffix = max(numbered, key=lambda match: int(match[2])).groups()
        added_count = tag_count - len(self._columns)
        return [f"{prefix}{int(last_number) + offset}{suffix}" for offset in range(1, added_count + 1)]

    def _check_one_row_per_post(self) -> None:
        saves = self.document.saves
        if len(self._columns) == 1 and len(saves.group_by(["user", "url"]).aggregate([])) < len(saves):
            raise UnpatchableDocument("it has a row for each tag")

    def _sample_cells(self) -> list[str]:
        """The tag cells of the first few entries with no tag, one tag and several tags."""
        kinds = np.minimum(self.document.own_tag_counts, 2)
        sample = np.sort(np.concatenate([np.flatnonzero(kinds == kind)[:_SAMPLE_SIZE] for kind in range(3)]))
        rows = [
            self._table.parse_row(self.document.get_row_number(entry)) for entry in self.document.iter_entries(sample)
        ]
        return [row.get_value(column).strip() for row in rows for column in self._columns]


def _assign_cells(cells: list[str], change: EntryChange) -> list[str]:
    """One tag for each cell. A retained tag stays in its cell, and new tags fill the free cells."""
    old_tags = set(change.entry.own_tags)
    tags = change.tags or ()
    new_tags = (tag for tag in tags if tag not in old_tags)
    assigned = []
    retained: set[str] = set()
    for cell in cells:
        tag = cell.strip()
        if tag in tags and tag not in retained:
            retained.add(tag)
            assigned.append(cell)
        else:
            assigned.append(next(new_tags, "" if tag in old_tags else cell))
    return assigned
