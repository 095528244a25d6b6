"""The `unread`, `archived` and `favorite` flags of a batch, from whichever columns state them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells import flags
from isid_tui.readers.cells.arrow_columns import to_mask, to_strings
from isid_tui.readers.layouts import STATUS_COLUMN_NAMES, Layout, Roles, normalize_name

FLAG_NAMES = ("unread", "archived", "favorite")
# The values of a status column that set each flag.
STATUS_VALUES = {"unread": ["unread", "toread", "to read"], "archived": ["archive", "archived"]}
_READ_COLUMNS = ("read", "isread")


@dataclass(frozen=True)
class FlagSource:
    """The column `column_name` sets `flag` in the rows of `mask`."""

    flag: str
    column_name: str
    mask: np.ndarray


def find_flag_sources(
    columns: Mapping[str, pa.Array], roles: Roles, layout: Layout, overrides: Mapping[str, str]
) -> list[FlagSource]:
    """`overrides` holds the `--column` options. A flag that it names has no other source."""
    sources = [
        FlagSource(flag, name, flags.is_true_or_timestamp(columns[name]))
        for flag in FLAG_NAMES
        for name in roles.get(flag, [])
        if columns[name].null_count < len(columns[name])
    ]
    for name, column in columns.items():
        implied = _find_implied_flags(normalize_name(name), column, layout)
        sources += [FlagSource(flag, name, mask) for flag, mask in implied if flag not in overrides]
    return sources


def _find_implied_flags(name: str, column: pa.Array, layout: Layout) -> Iterator[tuple[str, np.ndarray]]:
    patterns = {flag: pattern for flag, (column_name, pattern) in layout.flag_rules.items() if column_name == name}
    if patterns:
        for flag, pattern in patterns.items():
            yield flag, to_mask(pc.match_substring_regex(to_strings(column), pattern, ignore_case=True))
    elif name in _READ_COLUMNS:
        yield "unread", flags.is_one_of(column, flags.FALSE_VALUES) & to_mask(column.is_valid())
    elif name in STATUS_COLUMN_NAMES and not layout.signature_columns:
        for flag, values in STATUS_VALUES.items():
            if (mask := flags.is_one_of(column, values)).any():
                yield flag, mask


def merge_flag_sources(sources: list[FlagSource]) -> dict[str, np.ndarray]:
    """The mask of each flag that has a source."""
    masks: dict[str, np.ndarray] = {}
    for source in sources:
        masks[source.flag] = masks.get(source.flag, source.mask) | source.mask
    return masks
