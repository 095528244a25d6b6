"""The result type of a figure, and shared plot helpers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from isid_tui.engine.numeric.arrays import Array
from isid_tui.model.plot_data import Plot, Series

NO_TEXT_MESSAGE = "No URL has any text. Load a dump with titles, notes or text, or run isid fetch."
_PLOT_POINTS = 400


@dataclass(frozen=True)
class EvaluationResult:
    """The result of one figure. With insufficient data, `sentence` says so and the other fields are empty."""

    sentence: str
    # As `isid evaluate` writes them in JSON.
    numbers: dict[str, Any] = field(default_factory=dict)
    plot: Plot | None = None


def make_series(name: str, x: Array, y: Array) -> Series:
    return Series(name, np.asarray(x, float).tolist(), np.asarray(y, float).tolist())


def make_ranked_series(name: str, values: Array) -> Series:
    """`values` in descending order, against their rank as a percentage."""
    last_index = len(values) - 1
    indices = np.unique(np.linspace(0, last_index, _PLOT_POINTS).round().astype(int))
    descending = np.sort(values)[::-1]
    return make_series(name, 100 * indices / max(1, last_index), descending[indices])
