"""Writes a new cache entry. An array that is too large for memory is written to its file in chunks."""

import contextlib
import itertools
import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
lazy from numpy.typing import DTypeLike

from isid_tui.engine.cache.entries import MANIFEST, CacheEntry, get_file_signature
from isid_tui.engine.cache.mapping import get_mapped_path, map_file
from isid_tui.engine.numeric.arrays import Array, compute_offsets
from isid_tui.runtime import files


class ArrayWriter:
    """An append-only array file."""

    def __init__(self, path: Path, dtype: DTypeLike) -> None:
        self.path = path
        self._dtype = np.dtype(dtype)
        path.touch(files.OWNER_ONLY_MODE)

    def append(self, values: Array) -> None:
        # No O_CREAT: if the file was deleted, recreating it would silently lose the previous chunks.
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
        with open(descriptor, "wb") as file:
            file.write(np.ascontiguousarray(values, self._dtype).ravel().data)

    def map_array(self) -> Array:
        """Memory-maps the values appended so far. As a field of the new entry, the result is not written again."""
        return map_file(self.path, self._dtype.str)


class OffsetsWriter(ArrayWriter):
    """Writes the row offsets of a `Ragged` incrementally."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, np.int64)
        self._end = 0
        self.append(np.zeros(1, np.int64))

    def add_rows(self, sizes: Array) -> None:
        row_offsets = self._end + compute_offsets(sizes)
        self.append(row_offsets[1:])
        self._end = int(row_offsets[-1])


class EntryBuilder:
    """Writes an entry's files in the staging `directory`. Thread-safe."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._file_counter = itertools.count()

    def create_array_writer(self, dtype: DTypeLike) -> ArrayWriter:
        return ArrayWriter(self._allocate_path(), dtype)

    def create_offsets_writer(self) -> OffsetsWriter:
        return OffsetsWriter(self._allocate_path())

    def spill_to_disk(self, array: Array) -> Array:
        """Returns a memory-mapped copy of `array`, so that the original can be freed during the build."""
        writer = self.create_array_writer(array.dtype)
        writer.append(array)
        return writer.map_array().reshape(array.shape)

    @contextlib.contextmanager
    def write_temporary_entry(self, entry: CacheEntry) -> Iterator[Path]:
        """Writes `entry` to a temporary directory for other processes to read, and yields its path."""
        with tempfile.TemporaryDirectory(dir=self.directory, ignore_cleanup_errors=True) as directory:
            EntryBuilder(Path(directory)).write_entry(entry)
            yield Path(directory)

    def write_entry(self, entry: CacheEntry) -> None:
        """Names each array's file after its field, and writes the manifest."""
        body = json.dumps(self._encode_value(entry, []))
        for unused in self.directory.glob("unnamed-*"):
            unused.unlink()
        manifest = self.directory / MANIFEST
        manifest.touch(files.OWNER_ONLY_MODE)
        manifest.write_text(f"{files.compute_short_hash(body)}\n{body}")

    def _allocate_path(self) -> Path:
        return self.directory / f"unnamed-{next(self._file_counter)}"

    def _encode_value(self, value: object, field_path: list[str]) -> object:
        """Returns `value` in JSON-serializable form. `field_path` lists the field names that lead to it."""
        if isinstance(value, Array):
            return self._store_array(value, ".".join(field_path))
        if is_dataclass(value):
            names = [field.name for field in fields(value)]
            if isinstance(value, CacheEntry):
                names.remove("directory")
            return {name: self._encode_value(getattr(value, name), [*field_path, name]) for name in names}
        if isinstance(value, list):
            return [self._encode_value(item, [*field_path, str(index)]) for index, item in enumerate(value)]
        return value

    def _store_array(self, array: Array, name: str) -> dict[str, object]:
        path = self.directory / name
        mapped_path = get_mapped_path(array)
        if mapped_path and mapped_path.parent == self.directory:
            mapped_path.rename(path)
        elif not (mapped_path and _try_hardlink(mapped_path, path, array.nbytes)):
            ArrayWriter(path, array.dtype).append(array)
        return {"file": name, "dtype": array.dtype.str, "shape": array.shape, "signature": get_file_signature(path)}


def _try_hardlink(source: Path, target: Path, size: int) -> bool:
    """Hard-links `source` to `target` to avoid a copy. Returns False if its size is not `size` or linking fails."""
    try:
        if source.stat().st_size != size:
            return False
        target.hardlink_to(source)
    except OSError:
        return False
    return True
