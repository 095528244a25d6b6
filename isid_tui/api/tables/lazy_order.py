"""A row order that is computed only as far as it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from isid_tui.engine.numeric.arrays import Array


@dataclass(frozen=True, eq=False)
class LazyOrder:
    """`lazy_count` positions, of which `get_prefix(count)` returns the first `count`, followed by `suffix`."""

    lazy_count: int
    get_prefix: Callable[[int], Array]
    suffix: Array = field(default_factory=lambda: np.empty(0, np.int32))

    def __len__(self) -> int:
        return self.lazy_count + len(self.suffix)

    def __getitem__(self, rows: slice) -> Array:
        start, stop, step = rows.indices(len(self))
        count = stop if step > 0 else start + 1
        positions = self.get_prefix(min(count, self.lazy_count))
        if count > self.lazy_count and len(self.suffix):
            positions = np.append(positions, self.suffix)
        return positions[start:stop:step] if step > 0 else positions[np.arange(start, stop, step)]
