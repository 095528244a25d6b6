"""Reproducible random samples."""

import numpy as np

from isid_tui.engine.numeric.arrays import Array

_SEED = 2008


def sample_ids(ids: Array, size: int) -> Array:
    """Returns at most `size` of `ids`, drawn without replacement with a fixed seed. Sorted `ids` stay sorted."""
    if len(ids) <= size:
        return ids
    return np.sort(np.random.default_rng(_SEED).choice(ids, size, replace=False))
