"""Parses boolean cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells.arrow_columns import to_mask, to_strings

FALSE_VALUES = ["", *"0 0.0 no n false f off null none nan - falsch faux falso nein non".split()]
TRUE_VALUES = "1 1.0 yes y true t on x ✓ wahr vrai verdadero ja oui".split()
PUBLIC_VALUES = ["public", "shared"]


def is_one_of(column: pa.Array, values: list[str]) -> np.ndarray:
    return to_mask(pc.is_in(pc.utf8_lower(to_strings(column)), pa.array(values)))


def indicates_private(column: pa.Array) -> np.ndarray:
    """For a column such as `private`. Unknown values count as private."""
    return ~is_one_of(column, FALSE_VALUES + PUBLIC_VALUES)


def indicates_not_shared(column: pa.Array) -> np.ndarray:
    """For a column such as `shared`. A blank cell is private, but a null (missing field) is not."""
    return ~is_one_of(column, TRUE_VALUES + PUBLIC_VALUES) & to_mask(column.is_valid())


def indicates_deleted(column: pa.Array) -> np.ndarray:
    return is_true_or_timestamp(column, "deleted")


def is_true_or_timestamp(column: pa.Array, *other_true_values: str) -> np.ndarray:
    """Matches a true value, or the time at which the flag was set. Go and MySQL write year 1 or 0 for "never"."""
    is_timestamp = pc.match_substring_regex(to_strings(column), r"^[1-9]\d{3}|^\d\d?[/.]\d\d?[/.]\d")
    return is_one_of(column, [*TRUE_VALUES, *other_true_values]) | to_mask(is_timestamp)
