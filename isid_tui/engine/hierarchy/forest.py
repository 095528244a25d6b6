"""Operations on a forest that is stored as an array of each node's parent."""

from collections.abc import Iterator

import numpy as np

from isid_tui.engine.numeric.arrays import Array

NO_PARENT = -1


def iter_path(parents: Array, tag: int) -> Iterator[int]:
    """Yields `tag` and its ancestors."""
    while tag != NO_PARENT:
        yield tag
        tag = int(parents[tag])


def find_roots(parents: Array) -> Array:
    """Returns the root of each tag, by pointer jumping."""
    roots = np.where(parents == NO_PARENT, np.arange(len(parents)), parents)
    while not np.array_equal(next_roots := roots[roots], roots):
        roots = next_roots
    return roots
