"""A cache entry: a dataclass stored as a directory, with one file per array and a manifest for other fields."""

import errno
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import EnumType
from pathlib import Path
from types import UnionType
from typing import Any, Self, get_args, get_origin

from isid_tui.engine.cache.mapping import map_file, release_pages
from isid_tui.engine.numeric.arrays import Array
from isid_tui.runtime import files

MANIFEST = "manifest"


@dataclass(frozen=True, eq=False)
class CacheEntry:
    """Each kind of entry is a subclass. A field is an array, a value that JSON can hold, or a dataclass of those."""

    # The directory that the entry was read from.
    directory: Path = field(default=Path(), kw_only=True)

    @classmethod
    def read(cls, directory: Path) -> Self:
        """Raises FileNotFoundError if any of its files is missing, or is not as it was written."""
        checksum, _, body = (directory / MANIFEST).read_text(errors="replace").partition("\n")
        if checksum != files.compute_short_hash(body):
            raise _make_corruption_error(directory)
        entry = _decode_value(cls, json.loads(body), directory)
        return replace(entry, directory=directory)

    def release_memory(self) -> None:
        """Releases the resident pages of the entry's memory-mapped arrays."""
        for array in _iter_arrays(self):
            release_pages(array)


def get_file_signature(path: Path) -> list[int]:
    """Returns [size, mtime_ns]. The manifest stores this for each file, to detect modification."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _make_corruption_error(directory: Path) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, "The cache entry is damaged", str(directory))


def _decode_value(value_type: Any, stored: Any, directory: Path) -> Any:
    """A value of the annotated type, from its JSON in the manifest."""
    if stored is None:
        return None
    if value_type is Array:
        path = directory / stored["file"]
        if get_file_signature(path) != stored["signature"]:
            raise _make_corruption_error(directory)
        return map_file(path, stored["dtype"]).reshape(stored["shape"])
    if isinstance(value_type, type) and is_dataclass(value_type):
        field_types = {data_field.name: data_field.type for data_field in fields(value_type)}
        return value_type(
            **{name: _decode_value(field_types[name], value, directory) for name, value in stored.items()}
        )
    if isinstance(value_type, EnumType):
        return value_type(stored)
    container = get_origin(value_type)
    if container is UnionType:
        non_none_type, _ = get_args(value_type)
        return _decode_value(non_none_type, stored, directory)
    if container is list:
        [item_type] = get_args(value_type)
        return [_decode_value(item_type, item, directory) for item in stored]
    if container is dict:
        # JSON has turned every key into a string.
        key_type, _ = get_args(value_type)
        return {key_type(key): value for key, value in stored.items()}
    return stored


def _iter_arrays(value: object) -> Iterator[Array]:
    if isinstance(value, Array):
        yield value
    elif is_dataclass(value):
        for data_field in fields(value):
            yield from _iter_arrays(getattr(value, data_field.name))
