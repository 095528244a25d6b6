"""Parses dates in common formats into microseconds since the Unix epoch, in UTC. Unparsable dates are null."""

import contextlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells.arrow_columns import is_empty, to_mask, to_strings
from isid_tui.readers.cells.spelled_dates import MICROSECONDS_PER_SECOND, NULL_TIME, parse_date_strings

_DAY = 86_400 * MICROSECONDS_PER_SECOND
_YEAR_1900 = -25_567 * _DAY
_YEAR_2200 = 84_006 * _DAY
_CHROME_EPOCH = 11_644_473_600 * MICROSECONDS_PER_SECOND
_SPREADSHEET_EPOCH = 25_569
_NUMBER = r"^-?\d{1,19}(\.\d*)?([eE]\+?\d\d?)?$"
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d(\d{6})?)?$"
_YEAR_LAST = r"^(?P<first>\d\d?)(?P<mark>[/.-]) ?(?P<second>\d\d?)[/.-] ?(?P<year>\d{4}|\d\d)(?P<rest>$|[ ,T].*)"


def _convert_numbers(numbers: np.ndarray) -> np.ndarray:
    """Converts `numbers` to microseconds. The unit can change within a file, so it is inferred from each magnitude."""
    magnitude = np.abs(numbers)
    is_spreadsheet_day = (numbers > _SPREADSHEET_EPOCH) & (numbers < 80_000)
    interpretations = [
        (is_spreadsheet_day, np.round((numbers - _SPREADSHEET_EPOCH) * 86_400) * MICROSECONDS_PER_SECOND),
        (magnitude < 1e5, np.nan),
        (magnitude < 1e11, numbers * MICROSECONDS_PER_SECOND),
        (magnitude < 1e14, numbers * 1000),
        (magnitude < 1e16, numbers),
        (magnitude < 1e17, numbers - _CHROME_EPOCH),
    ]
    microseconds = np.select(
        [applies for applies, _ in interpretations], [value for _, value in interpretations], numbers / 1000
    )
    return np.where(np.abs(microseconds) < 1e18, microseconds, NULL_TIME).astype(np.int64)


def _convert_timestamps(column: pa.Array) -> np.ndarray:
    zone = getattr(column.type, "tz", None)
    return column.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64()).fill_null(NULL_TIME).to_numpy()


def _parse_iso_dates(texts: pa.Array) -> np.ndarray | None:
    """Fast path. Returns None unless all `texts` are ISO 8601, and either all or none have a time zone."""
    for timestamp_type in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with contextlib.suppress(pa.ArrowInvalid):
            texts[:8].cast(timestamp_type)  # A cast that fails on every row is slow.
            return _convert_timestamps(texts.cast(timestamp_type))
    return None


class AmbiguousDateOrderError(Exception):
    """A date such as 03/04/2020 occurred before any date that determines the order of day and month."""

    def __init__(self, row_index: int, text: str) -> None:
        self.row_index = row_index
        self.text = text


class DateParser:
    """Parses the dates of one file. `order` is "dmy" or "mdy". `default_order` applies if none can be inferred."""

    def __init__(self, order: str | None = None, default_order: str | None = None) -> None:
        self.order = order
        self._default_order = default_order

    def parse(self, column: pa.Array) -> np.ndarray:
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            microseconds = _convert_timestamps(column)
        else:
            microseconds = self._parse_strings(to_strings(column))
        is_plausible = (microseconds >= _YEAR_1900) & (microseconds < _YEAR_2200) & (microseconds != 0)
        return np.where(is_plausible, microseconds, NULL_TIME)

    def _parse_strings(self, texts: pa.Array) -> np.ndarray:
        microseconds = np.full(len(texts), NULL_TIME)
        non_empty_mask = ~is_empty(texts)
        row_indices = np.flatnonzero(non_empty_mask)
        if not non_empty_mask.all():
            texts = texts.filter(non_empty_mask)
        if (iso := _parse_iso_dates(texts)) is not None:
            microseconds[row_indices] = iso
            return microseconds
        is_number = to_mask(pc.match_substring_regex(texts, _NUMBER))
        is_number = is_number & ~to_mask(pc.match_substring_regex(texts, _COMPACT_DATE))
        microseconds[row_indices[is_number]] = _convert_numbers(texts.filter(is_number).cast(pa.float64()).to_numpy())
        if not is_number.all():
            row_indices = row_indices[~is_number]
            microseconds[row_indices] = parse_date_strings(self._rewrite_as_iso(texts.filter(~is_number), row_indices))
        return microseconds

    def _rewrite_as_iso(self, texts: pa.Array, row_indices: np.ndarray) -> pa.Array:
        """Rewrites dates such as 03/04/2020 as ISO dates, using one date order for the whole file."""
        matched = pc.match_substring_regex(texts, _YEAR_LAST)
        if not matched.true_count:
            return texts
        first, separators, second, year, rest = pc.extract_regex(texts.filter(matched), _YEAR_LAST).flatten()
        first_numbers, second_numbers, years = (part.cast(pa.int64()).to_numpy() for part in (first, second, year))
        self.order = self.order or self._infer_order(first_numbers, second_numbers, separators)
        if self.order is None and (first_numbers != second_numbers).any():
            row_index = np.flatnonzero(matched)[np.argmax(first_numbers != second_numbers)]
            raise AmbiguousDateOrderError(row_indices[row_index], texts[row_index].as_py())

        days, months = (second_numbers, first_numbers) if self.order == "mdy" else (first_numbers, second_numbers)
        centuries = np.where(years < 70, 2000, 1900)
        years = np.where(years < 100, years + centuries, years)
        dates = pc.binary_join_element_wise(*(pa.array(part).cast(pa.string()) for part in (years, months, days)), "-")
        dates = pc.binary_join_element_wise(dates, pc.utf8_ltrim(rest, ","), "")
        # A month above 12 makes the date invalid. It is not swapped with the day.
        return pc.replace_with_mask(texts, matched, pc.if_else(months > 12, "unreadable", dates))

    def _infer_order(self, first_numbers: np.ndarray, second_numbers: np.ndarray, separators: pa.Array) -> str | None:
        day_first_count = np.count_nonzero(first_numbers > 12)
        month_first_count = np.count_nonzero(second_numbers > 12)
        if day_first_count != month_first_count:
            return "dmy" if day_first_count > month_first_count else "mdy"
        if pc.all(pc.equal(separators, ".")).as_py():
            return "dmy"
        return self._default_order
