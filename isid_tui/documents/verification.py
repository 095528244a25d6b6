"""Checks that a patched document has exactly the expected posts."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from isid_tui.documents.changes import EntryChange
from isid_tui.documents.source import SourceDocument, parse_document
from isid_tui.model.errors import Cancelled, IsidError


def find_mismatch(original: SourceDocument, changes: Sequence[EntryChange], content: bytes) -> str | None:
    """How the posts in `content` differ from those of `original` after `changes`, or None if they do not."""
    new_tags = {change.entry.row_index: change.tags for change in changes}
    deleted_rows = [row_index for row_index, tags in new_tags.items() if tags is None]
    retained = np.flatnonzero(~np.isin(original.row_indices, deleted_rows))
    try:
        patched = parse_document(content, original.options)
    except Cancelled:
        raise
    except IsidError as error:
        # Some formats are recognised by their entries alone.
        return f"isid could not read it ({error})" if len(retained) else None
    if len(patched.saves) != len(retained):
        return f"the number of links would be {len(patched.saves):,} instead of {len(retained):,}"
    if not len(retained):
        return None
    if patched.report.skipped_rows != original.report.skipped_rows:
        return "the number of skipped entries would change"
    expected_saves = original.saves.take(retained) if deleted_rows else original.saves
    return _compare_tags(original, retained, new_tags, patched) or _compare_fields(expected_saves, patched)


def _compare_tags(
    original: SourceDocument,
    retained: np.ndarray,
    new_tags: Mapping[int, tuple[str, ...] | None],
    patched: SourceDocument,
) -> str | None:
    """`retained` holds the index in `original.saves` of each row of `patched.saves`."""
    is_edited = np.isin(original.row_indices[retained], list(new_tags))
    unedited = np.flatnonzero(~is_edited)
    are_unedited_identical = np.array_equal(
        original.own_tag_counts[retained[unedited]], patched.own_tag_counts[unedited]
    ) and original.saves["tags"].take(retained[unedited]).equals(patched.saves["tags"].take(unedited))
    indices = np.flatnonzero(is_edited) if are_unedited_identical else np.arange(len(retained))
    pairs = zip(original.iter_entry_fields(retained[indices]), patched.iter_entry_fields(indices), strict=True)
    for (row_index, _, own_tags, folder_tags), (_, _, actual_tags, actual_folder_tags) in pairs:
        if set(actual_tags) != set(new_tags.get(row_index, own_tags) or ()) or actual_folder_tags != folder_tags:
            return f"the tags at {original.report.unit} {original.trace.row_numbers[row_index]:,} would be misread"
    return None


def _compare_fields(expected: pa.Table, patched: SourceDocument) -> str | None:
    for name in expected.column_names:
        if name != "tags" and not _fill_flags(expected[name]).equals(_fill_flags(patched.saves[name])):
            return f"the {name} field of a link would change"
    return None


def _fill_flags(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A flag is null instead of false in a batch in which no entry states it."""
    return column.fill_null(False) if pa.types.is_boolean(column.type) else column
