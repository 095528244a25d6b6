"""Memory-maps files as read-only arrays without keeping a file descriptor open.

By default, `mmap.mmap` keeps a descriptor for its lifetime. One view of a library maps about sixty files, and a
process's descriptor limit can be as low as 256.
"""

import errno
import mmap
import os
from pathlib import Path

import numpy as np

from isid_tui.engine.numeric.arrays import Array


class _FileMapping(mmap.mmap):
    """A mapping that records its file. It is unmapped when the last array that views it is freed."""

    path: Path


def map_file(path: Path, dtype: str) -> Array:
    """Returns the content of `path` as a read-only array. Raises MemoryError if no address space is left for it."""
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size == 0:
            return np.frombuffer(b"", dtype)
        try:
            mapping = _FileMapping(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False)
        except OSError as error:
            if error.errno == errno.ENOMEM:
                raise MemoryError from error
            raise
    mapping.path = path
    return np.frombuffer(mapping, dtype)


def get_mapped_path(array: Array) -> Path | None:
    """Returns the file that `array` maps, or None unless it maps the whole of one."""
    mapping = _find_mapping(array)
    return None if mapping is None else mapping.path


def release_pages(array: Array) -> None:
    """Releases the resident pages of a mapped `array`. They are paged in again on the next access."""
    if (mapping := _find_mapping(array)) is not None:
        mapping.madvise(mmap.MADV_DONTNEED)


def _find_mapping(array: Array) -> _FileMapping | None:
    base: object = array
    while isinstance(base, np.ndarray):
        base = base.base
    if isinstance(base, memoryview):
        base = base.obj
    if isinstance(base, _FileMapping) and len(base) == array.nbytes and array.flags.c_contiguous:
        return base
    return None
