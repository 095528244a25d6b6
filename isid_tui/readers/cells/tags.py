"""Splits cells into lists of tags, with one separator for the whole file."""

import ast
import contextlib
import json
import re
import warnings

import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells.arrow_columns import (
    build_list_array,
    concatenate_lists,
    get_list_lengths,
    is_list,
    scatter_lists,
    to_strings,
    wrap_in_lists,
)
from isid_tui.readers.raw_rows import to_text
from isid_tui.text.escaping import SMALL_COMMA

# The pseudo-tags by which linkding marks an archived bookmark.
ARCHIVED_TAGS = ("linkding:archived", "linkding:bookmarks.archived")
# What tools write where there is no tag.
PLACEHOLDERS = ("no_tag", "system:unfiled", *ARCHIVED_TAGS)
_STRING_LIST_TYPE = pa.list_(pa.string())
# An array inside a cell, as JSON or as Python prints it.
ARRAY_PATTERN = r"""(?s)^\[\s*(["'{].*)?\]$"""
_SIMPLE_ARRAY = r"""^\[("[^"\\]*"(, ?"[^"\\]*")*|'[^'\\]*'(, ?'[^'\\]*')*)?\]$"""
# The CJK commas and semicolon, which users mix with the ASCII ones.
FULLWIDTH_SEPARATORS = "，、；"
_SEPARATOR_LABELS = {" ": "spaces", ",": "commas", ";": "semicolons", "|": "bars", "\t": "tabs", "\n": "line breaks"}


def _get_data_bytes(cells: pa.Array) -> bytes:
    """Returns the array's data buffer, which is much faster to search than each cell."""
    return bytes(cells.buffers()[2] or b"")


def parse_array(cell: str) -> list[str | None]:
    for parse in (json.loads, ast.literal_eval):
        with (
            contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            if isinstance(items := parse(cell), list):
                return [to_text(item) for item in items]
    return [cell]


def _split_arrays(cells: pa.Array) -> pa.Array:
    if pc.all(pc.match_substring_regex(cells, _SIMPLE_ARRAY)).as_py():
        inside = pc.utf8_slice_codeunits(cells, 2, -2)
        return pc.split_pattern_regex(inside, """", ?"|', ?'""")
    return pa.array(map(parse_array, cells.to_pylist()), _STRING_LIST_TYPE)


def _are_postgres_arrays(cells: pa.Array) -> bool:
    braced_count = pc.starts_with(cells, "{").true_count
    return braced_count > 0 and braced_count == pc.not_equal(cells, "").true_count


def _are_joined_hashtags(cells: pa.Array) -> bool:
    """Whether most `cells` start with a hashtag, and some have two without a space between, as in #bread#rye."""
    is_mostly_hashtags = 2 * pc.starts_with(cells, "#").true_count > len(cells)
    return is_mostly_hashtags and pc.match_substring_regex(cells, r"#[^#\s]+#[^#\s]").true_count > 0


def _detect_separator(cells: pa.Array) -> str | None:
    """Returns None if no cell contains a separator. Detection per row would split the single tag "machine learning"."""
    cells = cells.filter(pc.not_equal(cells, ""))
    counts = {separator: pc.match_substring(cells, separator).true_count for separator in ",;|\t\n"}
    counts[","] = pc.match_substring_regex(cells, f"[,{FULLWIDTH_SEPARATORS}]").true_count
    if not any(counts.values()) and _are_joined_hashtags(cells):
        return "#"
    most_frequent = max(counts, key=lambda separator: counts[separator])
    has_space = pc.match_substring(cells, " ")
    most_have_spaces = 2 * has_space.true_count > len(cells)
    # Space-separated tags can contain occasional commas.
    noise_threshold = has_space.true_count / 50 if most_have_spaces else 0
    if counts[most_frequent] > noise_threshold:
        return most_frequent
    if not has_space.true_count:
        return None
    words = pc.utf8_split_whitespace(cells.filter(has_space)).flatten()
    single_tags = cells.filter(pc.invert(has_space))
    words_are_tags = 2 * pc.is_in(words, single_tags).true_count >= len(words)
    return " " if most_have_spaces or words_are_tags else ","


def split_cells(cells: pa.Array, separator: str | None, fullwidth_separators: str = "") -> pa.Array:
    """Splits `cells` on `separator` and on each character of `fullwidth_separators`."""
    if separator is None:
        return wrap_in_lists(cells)
    data = _get_data_bytes(cells)
    separator_pattern = re.escape(separator)
    if fullwidth_separators and not data.isascii():
        separator_pattern = f"[{separator}{fullwidth_separators}]"
        lists = pc.split_pattern_regex(cells, separator_pattern)
    elif separator == " ":
        lists = pc.utf8_split_whitespace(cells)
    else:
        lists = pc.split_pattern(cells, separator)
    if b'"' not in data:
        return lists
    quoted = pc.match_substring_regex(cells, '"[^"]+"')
    unquoted = pa.array(
        [_split_quoted(cell, separator_pattern) for cell in cells.filter(quoted).to_pylist()], _STRING_LIST_TYPE
    )
    return pc.if_else(quoted, scatter_lists(unquoted, quoted), lists)


def _split_quoted(cell: str, separator_pattern: str) -> list[str]:
    """Diigo and others put quotes around a tag of several words."""
    end = f"(?:{separator_pattern}|$)"
    matches = re.findall(rf'{separator_pattern}|\s*+"([^"]++)"\s*?{end}|(.+?){end}', cell, re.S)
    return [quoted or unquoted for quoted, unquoted in matches]


def unescape_commas(lists: pa.Array) -> pa.Array:
    return build_list_array(get_list_lengths(lists), pc.replace_substring(lists.flatten(), SMALL_COMMA, ","))


class TagSplitter:
    """Splits the cells of one file. If `separator` is None, it is detected from the first batch that has one."""

    def __init__(self, separator: str | None) -> None:
        self.separator = separator
        self._is_explicit = separator is not None
        # The separator's label in the report.
        self.description = ""

    def split_column(self, column: pa.Array) -> pa.Array:
        if is_list(column):
            self.description = self.description or "lists"
            return column
        cells = to_strings(column)
        if _are_postgres_arrays(cells):
            cells = pc.utf8_trim(cells, "{}")
            self.separator = self.separator or ","
        arrays = pc.starts_with(cells, "[")
        if arrays.true_count:
            arrays = pc.match_substring_regex(cells, ARRAY_PATTERN)
        if not arrays.true_count:
            return self._split_on_separator(cells)
        self.description = self.description or "lists"
        others = self._split_on_separator(pc.if_else(arrays, "", cells))
        return concatenate_lists(others, scatter_lists(_split_arrays(cells.filter(arrays)), arrays))

    def _split_on_separator(self, cells: pa.Array) -> pa.Array:
        self.separator = self.separator or _detect_separator(cells)
        if self.separator:
            self.description = _SEPARATOR_LABELS.get(self.separator, self.separator)
        allows_fullwidth = not self._is_explicit and self.separator in (",", ";")
        return split_cells(cells, self.separator, FULLWIDTH_SEPARATORS if allows_fullwidth else "")
