"""Table columns. A column has a value for every position, and a table is an ordered selection of positions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from isid_tui.engine.index.scores import make_score_sort_keys
from isid_tui.engine.numeric import calendar
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.strings import StringArray

_MAX_EXACT_INTEGER = 2**53


@dataclass(frozen=True)
class LazyColumn:
    """A column computed on demand. Both callables take an array of positions; `sort_key` returns ascending keys."""

    values: Callable[[Array], Sequence[object]]
    sort_key: Callable[[Array], Array] | None = None
    descends_by_default: bool = False
    # Whether even one value needs an analysis of the whole table, which a view that hides the column should avoid.
    is_expensive: bool = False


Column = Array | LazyColumn


def build_list_column(values: Sequence[object]) -> LazyColumn:
    def get_values(positions: Array) -> list[object]:
        return [values[position] for position in positions.tolist()]

    def get_sort_key(positions: Array) -> Array:
        selected = get_values(positions)
        if not all(isinstance(value, int | float) for value in selected):
            selected = [str(value or "").casefold() for value in selected]
        _, ranks = np.unique(np.array(selected), return_inverse=True)
        return ranks

    return LazyColumn(get_values, get_sort_key)


def build_expensive_column(compute: Callable[[], Array]) -> LazyColumn:
    """Returns a numeric column that calls `compute` for all its values when the first is read or sorted."""
    get_values = cache(compute)
    return LazyColumn(
        lambda positions: get_values()[positions].tolist(),
        lambda positions: get_values()[positions],
        descends_by_default=True,
        is_expensive=True,
    )


def build_text_column(strings: StringArray, ids: Array) -> LazyColumn:
    return LazyColumn(
        lambda positions: strings.take(ids[positions]), lambda positions: strings.compute_sort_keys(ids[positions])
    )


def build_label_column(numbers: Array, label: Callable[[int], object]) -> LazyColumn:
    """Returns a column that displays `label(number)` and sorts by the number."""
    return LazyColumn(
        lambda positions: [label(number) for number in numbers[positions].tolist()],
        lambda positions: numbers[positions],
    )


def build_score_column(get_scores: Callable[[Array], Array]) -> LazyColumn:
    """`get_scores` returns the scores at an array of positions, with NaN for a missing one."""
    return LazyColumn(
        lambda positions: list(map(convert_score, get_scores(positions).tolist())),
        lambda positions: make_score_sort_keys(get_scores(positions)),
        descends_by_default=True,
    )


def convert_score(score: float) -> float | None:
    """Returns None for NaN, and an `int` for a whole number, so that it is written without a decimal point."""
    if math.isnan(score):
        return None
    return int(score) if score.is_integer() and abs(score) <= _MAX_EXACT_INTEGER else score


def build_date_column(days: Array) -> LazyColumn:
    return build_label_column(days, calendar.format_day)
