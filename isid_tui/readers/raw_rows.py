"""The raw batches that every reader yields, and their construction from Python records."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from isid_tui.readers.layouts import DEFAULT_COLUMN_NAMES, Layout, is_known_column, normalize_name
from isid_tui.runtime.progress import checkpoint

BATCH_SIZE = 50_000
# Where tags are objects, the first of these fields holds the tag.
TAG_FIELDS = ("term", "name", "label", "tag", "title", "text", "value", "$date")
# Records keyed by their own data would otherwise make a column for each row.
_MAX_COLUMNS = 300
_TAG_COLUMNS = frozenset(DEFAULT_COLUMN_NAMES["tags"].split())
# In the records of an internal layout: the names of the entry's fields that the record omits.
UNSTORED_COLUMN = "unstored fields"
# Keys of `SourceFacts.unstored_fields` that are not the name of a field.
SEPARATE_NOTES = "separate note fields"
ON_TOOLBAR = "toolbar position"
Record = dict[str, Any]
# (line or entry number in the file, record).
NumberedRecord = tuple[int, Record]


@dataclass
class RawBatch:
    """Columns under their names in the file, and each row's line or entry number.

    If `layout` is None, it is detected from the column names.
    """

    table: pa.Table
    row_numbers: np.ndarray
    layout: Layout | None = None
    # Whether a row of empty cells is a blank line rather than an entry without a URL.
    may_be_blank: bool = False
    # The flattened records that `table` was built from, if any.
    records: list[Record] | None = None
    # Consecutive batches of one group share a layout, a tag separator and a date order. A single file is one group.
    group: str = ""


def to_text(value: object) -> str | None:
    if isinstance(value, str):
        # JSON can contain a lone surrogate, which cannot be encoded.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return next((to_text(value[name]) for name in TAG_FIELDS if isinstance(value.get(name), str | int)), None)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, bool):
        return "true" if value else "false"
    return json.dumps(value) if isinstance(value, int | float) else None


def filter_objects(value: object) -> list[Record]:
    """Returns the dicts in the JSON list `value`, or [] if `value` is not a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def flatten_record(record: Record) -> Record:
    """Returns a copy of `record` that also has the fields of each nested object, as `outer.inner`."""
    flat = dict(record)
    for name, value in record.items():
        if not isinstance(value, dict):
            continue
        is_keyed = all(isinstance(item, dict | bool) for item in value.values())
        if is_keyed and normalize_name(name) in _TAG_COLUMNS:
            flat[name] = [tag for tag, item in value.items() if item is not False]
        else:
            flat |= {f"{name}.{inner}": item for inner, item in value.items() if not inner.isdigit()}
    return flat


def _flatten_records(records: list[Record]) -> list[Record]:
    value_types = set(map(type, chain.from_iterable(map(dict.values, records))))
    has_nested_objects = any(issubclass(value_type, dict) for value_type in value_types)
    return list(map(flatten_record if has_nested_objects else dict.copy, records))


def _convert_cell(value: object) -> list[str] | str | None:
    return list(filter(None, map(to_text, value))) if isinstance(value, list) else to_text(value)


def _build_plain_column(values: list[Any]) -> pa.Array | None:
    """Converts `values` in one call if `_convert_cell` would change none of them. Otherwise returns None."""
    value_types = set(map(type, values)) - {NoneType}
    # Arrow rejects a lone surrogate.
    with contextlib.suppress(UnicodeError):
        if value_types <= {str}:
            return pa.array(values, pa.string())
        if value_types == {list}:
            items = list(chain.from_iterable(filter(None, values)))
            if set(map(type, items)) <= {str} and all(items):
                return pa.array(values, pa.list_(pa.string()))
    return None


def _build_column(values: list[Any]) -> pa.Array:
    """Returns an array of strings or of string lists. If `values` mixes the two, lists are encoded as JSON."""
    if (column := _build_plain_column(values)) is not None:
        return column
    cells = list(map(_convert_cell, values))
    cell_types = set(map(type, cells))
    if list not in cell_types:
        return pa.array(cells, pa.string())
    if str not in cell_types:
        return pa.array(cells, pa.list_(pa.string()))
    return pa.array([json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell for cell in cells])


def _select_column_names(records: list[Record]) -> list[str]:
    names = list(dict.fromkeys(chain.from_iterable(records)))
    known_overflow_names = filter(is_known_column, names[_MAX_COLUMNS:])
    return names[:_MAX_COLUMNS] + list(islice(known_overflow_names, _MAX_COLUMNS))


def batch_records(records: Iterable[NumberedRecord], layout: Layout | None = None) -> Iterator[RawBatch]:
    stream = iter(records)
    while batch := list(islice(stream, BATCH_SIZE)):
        checkpoint()
        flat = _flatten_records([record for _, record in batch])
        columns = {
            to_text(name): _build_column([record.get(name) for record in flat]) for name in _select_column_names(flat)
        }
        table = pa.table(columns or {"": pa.nulls(len(batch), pa.string())})
        yield RawBatch(table, np.array([row_number for row_number, _ in batch]), layout, records=flat)
