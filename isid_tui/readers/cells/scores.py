"""Parses scores: signed decimal numbers, with or without thousands separators."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isid_tui.readers.cells.arrow_columns import to_mask, to_strings

_NULL_TEXTS = ["", "-", "null", "none", "nan", "na", "n/a"]
# Thousands separators that are never a decimal separator: spaces and apostrophes.
_UNAMBIGUOUS_SEPARATORS = "'’ \u00a0\u2009\u202f"


def _build_number_pattern(decimal_separator: str, thousands_separator: str) -> str:
    separator = f"[{thousands_separator}{_UNAMBIGUOUS_SEPARATORS}]"
    # Groups of two digits are the Indian grouping: 1,00,000.
    integer = rf"(\d+|[1-9]\d{{0,2}}({separator}\d{{2,3}})*{separator}\d{{3}})"
    return rf"^[-+]?({integer}([{decimal_separator}]\d*)?|[{decimal_separator}]\d+)(e[-+]?\d+)?$"


_DECIMAL_POINT_PATTERN = _build_number_pattern(".", ",")
_DECIMAL_COMMA_PATTERN = _build_number_pattern(",", ".")


class ScoreParser:
    """Parses the score column of one file.

    `1,234` and `1.234` are valid with either decimal separator. They are parsed with the one that most of the file's
    unambiguous values have had so far, and by default with a decimal point.
    """

    def __init__(self) -> None:
        self._decimal_comma_count = 0
        self._decimal_point_count = 0

    def parse_column(self, column: pa.Array) -> tuple[pa.Array, np.ndarray]:
        """Returns the scores as nullable float64, and the mask of the cells whose text is not a finite number."""
        texts = pc.replace_substring(pc.utf8_lower(to_strings(column)), "−", "-")
        scores = pc.cast(self._normalize_numbers(texts), pa.float64())
        is_valid = to_mask(pc.is_finite(scores).fill_null(False))
        return pc.if_else(is_valid, scores, None), ~is_valid & ~to_mask(pc.is_in(texts, pa.array(_NULL_TEXTS)))

    def _normalize_numbers(self, texts: pa.Array) -> pa.Array:
        """Returns `texts` with a decimal point and no thousands separators. Text that is not a number is null."""
        matches_point = to_mask(pc.match_substring_regex(texts, _DECIMAL_POINT_PATTERN))
        matches_comma = to_mask(pc.match_substring_regex(texts, _DECIMAL_COMMA_PATTERN))
        self._decimal_comma_count += int(np.count_nonzero(matches_comma & ~matches_point))
        self._decimal_point_count += int(np.count_nonzero(matches_point & ~matches_comma))
        uses_comma = matches_comma if self._decimal_comma_count > self._decimal_point_count else ~matches_point
        with_point = pc.replace_substring(pc.replace_substring(texts, ".", ""), ",", ".")
        numbers = pc.replace_substring_regex(
            pc.if_else(uses_comma, with_point, texts), f"[,{_UNAMBIGUOUS_SEPARATORS}]", ""
        )
        return pc.if_else(matches_point | matches_comma, numbers, None)
