"""The result type shared by event detection and phase detection."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.columns import Columns


@dataclass(frozen=True, eq=False)
class Bursts(Columns):
    """Intervals in which one item was far more frequent than its baseline. Each array has one value per burst."""

    item: Array
    # Both days are inclusive.
    first_day: Array
    last_day: Array
    # The number of occurrences expected in the interval at the item's baseline rate.
    expected_count: Array
    # −log10 of the E-value: the expected number of equally strong bursts in the collection under the null hypothesis.
    score: Array

    def __len__(self) -> int:
        return len(self.item)


def compute_burst_score(log_p_value: Array, hypothesis_count: float) -> Array:
    """Returns −log10(p_value * hypothesis_count), a Bonferroni correction. `log_p_value` is a natural log."""
    return -log_p_value / np.log(10) - np.log10(hypothesis_count)
