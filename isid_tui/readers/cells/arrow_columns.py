"""Columns of text, and of lists of tags, as Arrow arrays."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.raw_rows import TAG_FIELDS, to_text


def is_list(column: pa.Array) -> bool:
    column_type = column.type
    return (
        pa.types.is_list(column_type) or pa.types.is_large_list(column_type) or pa.types.is_fixed_size_list(column_type)
    )


def get_list_lengths(lists: pa.Array) -> np.ndarray:
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def build_list_array(sizes: np.ndarray, values: pa.Array) -> pa.Array:
    """Returns a list array in which row i has the next `sizes[i]` items of `values`."""
    offsets = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=offsets[1:])
    return pa.ListArray.from_arrays(offsets, values)


def to_mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def is_empty(texts: pa.Array) -> np.ndarray:
    return pc.binary_length(texts).to_numpy() == 0


def to_strings(column: pa.Array) -> pa.Array:
    """Converts a column of any type to trimmed strings. Null becomes ""."""
    if pa.types.is_struct(column.type):
        fields = dict(zip([field.name for field in column.type], column.flatten(), strict=True))
        return to_strings(next((fields[name] for name in TAG_FIELDS if name in fields), pa.nulls(len(column))))
    if is_list(column):
        return pc.binary_join(build_list_array(get_list_lengths(column), to_strings(column.flatten())), "\n")
    if column.type != pa.string():
        try:
            column = column.cast(pa.string())
        except pa.ArrowInvalid, pa.ArrowNotImplementedError:
            column = pa.array(map(to_text, column.to_pylist()), pa.string())
    return pc.utf8_trim_whitespace(column.fill_null("") if column.null_count else column)


def clean_tag_lists(lists: pa.Array, excluded_tags: tuple[str, ...]) -> pa.Array:
    """Trims each tag, and drops empty tags and `excluded_tags`."""
    values = to_strings(lists.flatten())
    sizes = get_list_lengths(lists)
    byte_lengths = pc.binary_length(values).to_numpy()
    drop_mask = byte_lengths == 0
    for tag in excluded_tags:
        candidate_indices = np.flatnonzero(byte_lengths == len(tag))
        drop_mask[candidate_indices] |= to_mask(pc.equal(values.take(candidate_indices), tag))
    if not drop_mask.any():
        return build_list_array(sizes, values)
    row_indices = np.repeat(np.arange(len(lists)), sizes)
    return build_list_array(np.bincount(row_indices[~drop_mask], minlength=len(lists)), values.filter(~drop_mask))


def wrap_in_lists(texts: pa.Array) -> pa.Array:
    """Wraps each string in a list of length 1."""
    return build_list_array(np.ones(len(texts), int), texts)


def concatenate_lists(first: pa.Array, second: pa.Array) -> pa.Array:
    """Concatenates `first[i]` and `second[i]` for each row i."""
    row_indices = np.concatenate(
        [np.repeat(np.arange(len(lists)), get_list_lengths(lists)) for lists in (first, second)]
    )
    values = pa.concat_arrays([first.flatten(), second.flatten()])
    return build_list_array(
        get_list_lengths(first) + get_list_lengths(second), values.take(np.argsort(row_indices, kind="stable"))
    )


def scatter_lists(lists: pa.Array, mask: pa.Array) -> pa.Array:
    """Returns `len(mask)` lists: the items of `lists`, in order, where `mask` is true, and empty lists elsewhere."""
    sizes = np.zeros(len(mask), int)
    sizes[np.flatnonzero(mask)] = get_list_lengths(lists)
    return build_list_array(sizes, lists.flatten())
