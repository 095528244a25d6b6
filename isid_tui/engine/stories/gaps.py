"""Finds the gaps of a year or more in a collection, or in its tagging, which no story may span."""

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array

_MIN_GAP_MONTHS = 12
# A month with less than this fraction of the upper quartile of the non-empty months is treated as having no data.
_MAX_SPARSE_FRACTION = 0.05
_MAX_OUTLIER_COUNT_PER_MONTH = 2


def mask_gap_months(monthly_counts: Array) -> Array:
    """Returns a mask of the months in a gap. `monthly_counts` has a value for each consecutive calendar month."""
    if not monthly_counts.any():
        return np.zeros(len(monthly_counts), bool)
    is_sparse = monthly_counts < _MAX_SPARSE_FRACTION * np.percentile(monthly_counts[monthly_counts > 0], 75)
    is_gap, lengths = arrays.run_length_encode(is_sparse)
    is_gap &= lengths >= _MIN_GAP_MONTHS
    # A community's slow start or decline is data, unless it is only stray posts.
    is_gap[0] &= monthly_counts[: lengths[0]].mean() < _MAX_OUTLIER_COUNT_PER_MONTH
    is_gap[-1] &= monthly_counts[-lengths[-1] :].mean() < _MAX_OUTLIER_COUNT_PER_MONTH
    return np.repeat(is_gap, lengths)
