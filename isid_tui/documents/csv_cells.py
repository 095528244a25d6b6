"""Rewrites a table cell that lists tags: with a separator, or as a JSON, Python or PostgreSQL array."""

import json
import re
from dataclasses import replace

from isid_tui.documents.changes import EntryChange
from isid_tui.documents.escaping import NO_ESCAPING
from isid_tui.documents.source import SourceDocument
from isid_tui.documents.tag_rules import TagRule
from isid_tui.documents.tag_values import Quoting, TagSyntax
from isid_tui.readers.cells.tags import ARRAY_PATTERN, parse_array
from isid_tui.readers.layouts import GENERIC_LAYOUT
from isid_tui.readers.schema.own_tables import is_isid_export_header
from isid_tui.text.escaping import FORMULA_PATTERN, escape_formula

_ARRAY = re.compile(ARRAY_PATTERN)
_FORMULA = re.compile(FORMULA_PATTERN)
_STRING_LITERAL = re.compile(r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'""")
# isid's own CSV has a JSON array wherever a tag contains one of these.
_AMBIGUOUS_CHARACTERS = re.compile(r'[,;|"\[{，、；]')
_PADDED_SEPARATORS = frozendict({"Raindrop": ", ", "Zotero": "; "})


class TagCellEditor:
    """`sample_cells` are trimmed tag cells of `document`, from which its conventions are inferred."""

    def __init__(self, document: SourceDocument, sample_cells: list[str]) -> None:
        self._escapes_formulas = is_isid_export_header(document.trace.column_names)
        cells = list(filter(None, sample_cells))
        arrays = list(filter(_ARRAY.match, cells))
        self.has_arrays = len(arrays) == len(cells) and (bool(arrays) or document.layout.name == "Instapaper")
        self._has_braces = bool(cells) and all(cell.startswith("{") for cell in cells)
        self._has_python_arrays = any(cell.startswith("['") for cell in arrays)
        is_compact = document.layout.name == "Instapaper" or any('","' in cell for cell in arrays)
        self._array_separator = "," if is_compact else ", "
        self._syntax = _create_syntax(document)
        if self._escapes_formulas:
            self._syntax.padded_separator = self._syntax.separator.replace(",", ", ")
        self._syntax.learn_conventions((cell for cell in cells if not _ARRAY.match(cell)), NO_ESCAPING)

    def get_tag_rules(self) -> list[TagRule]:
        return [] if self.has_arrays or self._escapes_formulas else self._syntax.get_tag_rules()

    def rewrite_cells(self, cells: list[str], change: EntryChange) -> list[str]:
        """`cells` are one row's tag cells. A retained tag stays in its cell, and new tags go into the first."""
        if len(cells) == 1:
            return [self._rewrite_cell(cells[0], change)]
        tags = change.tags or ()
        new_cells = []
        for index, cell in enumerate(cells):
            old_tags = self._parse_cell(cell) & set(change.entry.own_tags)
            cell_tags = tuple(
                tag for tag in tags if tag in old_tags or (index == 0 and tag not in change.entry.own_tags)
            )
            is_unchanged = set(cell_tags) == old_tags
            new_cells.append(cell if is_unchanged else self._rewrite_cell(cell, replace(change, tags=cell_tags)))
        return new_cells

    def _parse_cell(self, cell: str) -> set[str]:
        if _ARRAY.match(cell.strip()):
            return {(tag or "").strip() for tag in parse_array(cell.strip())}
        return self._syntax.parse_tags(cell.strip("{}") if self._has_braces else cell, NO_ESCAPING)

    def _rewrite_cell(self, cell: str, change: EntryChange) -> str:
        tags = change.tags or ()
        if self.has_arrays or _ARRAY.match(cell.strip()) or (self._escapes_formulas and self._is_ambiguous(change)):
            return self._rewrite_array(cell, tags)
        if self._has_braces:
            return f"{{{self._syntax.rewrite_value(cell.strip().strip('{}'), change, NO_ESCAPING)}}}"
        if self._escapes_formulas:
            unescaped = cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
            return escape_formula(self._syntax.rewrite_value(unescaped, change, NO_ESCAPING))
        return self._rewrite_without_formula(cell, change)

    def _is_ambiguous(self, change: EntryChange) -> bool:
        new_tags = [tag for tag in change.tags or () if tag not in change.entry.own_tags]
        return any(_AMBIGUOUS_CHARACTERS.search(tag) or self._syntax.has_separator(tag) for tag in new_tags)

    def _rewrite_without_formula(self, cell: str, change: EntryChange) -> str:
        """Starts the cell with another or an empty tag, since tools would import an escaping apostrophe."""
        value = self._syntax.rewrite_value(cell, change, NO_ESCAPING)
        if not _FORMULA.match(value):
            return value
        tags = sorted(change.tags or (), key=lambda tag: bool(_FORMULA.match(tag)))
        value = self._syntax.rewrite_value(cell, replace(change, tags=tuple(tags)), NO_ESCAPING)
        if not _FORMULA.match(value):
            return value
        if self._syntax.separator.isspace():
            return value.replace(tags[0], f'"{tags[0]}"', 1)
        return self._syntax.separator + value

    def _rewrite_array(self, cell: str, tags: tuple[str, ...]) -> str:
        literals = _STRING_LITERAL.findall(cell) if _ARRAY.match(cell.strip()) else []
        raw_tags = {(parse_array(f"[{literal}]")[0] or "").strip(): literal for literal in literals}
        return f"[{self._array_separator.join(raw_tags.get(tag) or self._format_literal(tag) for tag in tags)}]"

    def _format_literal(self, tag: str) -> str:
        return repr(tag) if self._has_python_arrays else json.dumps(tag, ensure_ascii=False)


def _create_syntax(document: SourceDocument) -> TagSyntax:
    syntax = TagSyntax.from_document(document)
    tool = document.layout.name
    if tool == "Diigo":
        syntax.quoting = Quoting.WITH_SEPARATOR_OR_SPACE
        syntax.untagged_marker = "no_tag"
    elif tool in (GENERIC_LAYOUT.name, ""):
        syntax.quoting = Quoting.WITH_SEPARATOR
    if not document.options.tag_separator:
        syntax.padded_separator = _PADDED_SEPARATORS.get(tool, "")
    return syntax
