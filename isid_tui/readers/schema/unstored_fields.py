"""Counts the values in a batch that the library does not store, so that an export can report them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells import flags
from isid_tui.readers.cells.arrow_columns import get_list_lengths, is_list, to_mask, to_strings
from isid_tui.readers.layouts import STATUS_COLUMN_NAMES, Layout, normalize_name
from isid_tui.readers.raw_rows import SEPARATE_NOTES, UNSTORED_COLUMN, RawBatch
from isid_tui.readers.schema.columns import BatchColumns
from isid_tui.readers.schema.state_flags import FLAG_NAMES, STATUS_VALUES

_INTERNAL_FIELDS = frozenset(
    """id uid uuid guid guidislink key hash md5 meta index position cursor sortid slug type typecode parent parentid
    itemid resolvedid collectionid userid ownerid createdbyid nodeid indexversion shorturl syncstatus""".split()
)
_DEFAULT_TEXTS = ["", " ", "0", "0.0", "no", "No", "false", "False", "FALSE", "null", "None", "[]", "{}"]
_KNOWN_STATUSES = [
    *flags.FALSE_VALUES,
    *flags.PUBLIC_VALUES,
    *STATUS_VALUES["unread"],
    *STATUS_VALUES["archived"],
    *("private", "active", "read"),
]


def count_unstored_fields(
    columns: BatchColumns, rows: RawBatch, layout: Layout, keep_mask: np.ndarray, stores_categories: bool
) -> Counter[str]:
    """For each field: how many rows of `keep_mask` have a value in it that is not stored."""
    masks: dict[str, np.ndarray] = {}
    for name, mask in [*_find_unread_values(columns, rows, layout, stores_categories), *_find_lossy_roles(columns)]:
        masks[name] = masks.get(name, mask) | mask
    counts = Counter({name: int(np.count_nonzero(mask & keep_mask)) for name, mask in masks.items()})
    if layout.is_internal and is_list(field_lists := columns.by_name.get(UNSTORED_COLUMN, pa.nulls(0))):
        counts.update(field_lists.filter(keep_mask).flatten().to_pylist())
    return +counts


def _find_unread_values(
    columns: BatchColumns, rows: RawBatch, layout: Layout, stores_categories: bool
) -> Iterator[tuple[str, np.ndarray]]:
    read_names = _list_read_columns(columns, stores_categories) | {UNSTORED_COLUMN}
    read_objects = {name.partition(".")[0] for name in read_names if "." in name}
    rules = [layout.private_when, layout.deleted_when, *layout.flag_rules.values()]
    rule_columns = {rule[0] for rule in rules if rule}
    for name, column in columns.by_name.items():
        outer = name.partition(".")[0] if name.partition(".")[0] in columns.by_name else name
        inner = name.removeprefix(f"{outer}.")
        if outer in read_names or name in read_names | read_objects or normalize_name(name) in rule_columns:
            continue
        if normalize_name(outer) in _INTERNAL_FIELDS or normalize_name(inner) in _INTERNAL_FIELDS:
            continue
        if rows.records and name.isdigit():  # PHP's PDO repeats each field under its index.
            continue
        # An object is reported once, unless another of its fields is stored.
        label = name if outer in read_objects else outer
        yield _label_column(label), _find_non_empty_cells(name, column, rows)


def _label_column(name: str) -> str:
    return f"column {name}" if name.isdigit() else name or "unnamed column"


def _list_read_columns(columns: BatchColumns, stores_categories: bool) -> set[str]:
    roles = {role: names for role, names in columns.roles.items() if stores_categories or role != "category"}
    names = {name for role_names in roles.values() for name in role_names}
    names |= {
        source.column_name
        for source in columns.flag_sources
        if normalize_name(source.column_name) not in STATUS_COLUMN_NAMES
    }
    return names | set(filter(None, [columns.folder_column]))


def _find_non_empty_cells(name: str, column: pa.Array, rows: RawBatch) -> np.ndarray:
    if normalize_name(name) in STATUS_COLUMN_NAMES:
        return ~flags.is_one_of(column, _KNOWN_STATUSES)
    if rows.records and (is_list(column) or column.null_count == len(column)):
        # The column omits nested objects that have no text field.
        return np.array([bool(record.get(name)) for record in rows.records])
    return _find_non_default_cells(column)


def _find_non_default_cells(column: pa.Array) -> np.ndarray:
    if is_list(column):
        return get_list_lengths(column) > 0
    if pa.types.is_struct(column.type):
        return np.any([np.zeros(len(column), bool), *map(_find_non_default_cells, column.flatten())], axis=0)
    texts = column if column.type == pa.string() else to_strings(column)
    return ~to_mask(pc.is_in(texts, pa.array([None, *_DEFAULT_TEXTS])))


def _find_lossy_roles(columns: BatchColumns) -> Iterator[tuple[str, np.ndarray]]:
    """Columns that are read, but whose values are joined, superseded or not understood."""
    if len(notes := columns.get_columns("notes")) > 1:
        yield SEPARATE_NOTES, np.sum(list(map(_find_non_default_cells, notes)), axis=0) > 1
    if len(urls := columns.get_columns("url")) > 1:
        yield columns.roles["url"][1], _find_non_default_cells(urls[0]) & _find_non_default_cells(urls[1])
    time_names = columns.roles.get("time", [])
    if len(time_names) > 1 and normalize_name(time_names[0]) != "time":
        has_first_time = _find_non_default_cells(columns.by_name[time_names[0]])
        for name in time_names[1:]:
            yield name, has_first_time & _find_non_default_cells(columns.by_name[name])
    for flag in FLAG_NAMES:
        for name in columns.roles.get(flag, []):
            column = columns.by_name[name]
            yield name, ~flags.is_true_or_timestamp(column) & ~flags.is_one_of(column, flags.FALSE_VALUES)
