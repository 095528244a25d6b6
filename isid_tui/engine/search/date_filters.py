"""The value of a `date:` term: a period, or a range of periods in which either end may be open."""

from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.numeric.calendar import DaySpan, parse_day_span
from isid_tui.engine.search.syntax import FilterField, parse_filter
from isid_tui.model.errors import IsidError

_RANGE_SEPARATOR = ".."
# Any proper prefix of a valid value becomes valid with one of these suffixes.
_COMPLETING_SUFFIXES = (".", "199", "999", *map(str, range(100)))


def parse_date_range(text: str) -> DaySpan:
    """Raises IsidError if `text` is invalid. An open end excludes `UNDATED`."""
    start, separator, end = text.partition(_RANGE_SEPARATOR)
    try:
        if not separator:
            return parse_day_span(text)
        span = DaySpan(parse_day_span(start).first if start else 0, parse_day_span(end).last if end else UNDATED - 1)
    except IsidError:
        raise IsidError(
            f"date:{text} is not a period or a range. Write one as date:2019, date:2019-Q1, date:2019-03, "
            "date:2019-03-04, date:2019-01..2020-06, date:2019.. or date:..2020."
        ) from None
    if span.first > span.last:
        raise IsidError(f"date:{text} ends before it starts. Write it as date:{end}..{start}.")
    return span


def mask_days(days: Array, text: str) -> Array:
    """Returns a mask of the `days` that are in the date range `text`."""
    span = parse_date_range(text)
    return (days >= span.first) & (days <= span.last)


def trim_incomplete_dates(text: str) -> str:
    """Cuts each partly typed `date:` value of the filter `text` to its longest valid prefix: 2019-0 gives 2019.

    A value that no further typing can make valid is unchanged, so that it is reported.
    """
    for term in reversed(parse_filter(text)):
        if term.field is FilterField.DATE and _is_incomplete(term.text):
            prefixes = (term.text[:length] for length in reversed(range(len(term.text))))
            start = text.index(term.text, term.start + len(term.prefix))
            text = text[:start] + next(filter(_is_valid, prefixes), "") + text[start + len(term.text) :]
    return text


def _is_incomplete(value: str) -> bool:
    return not _is_valid(value) and any(_is_valid(value + suffix) for suffix in _COMPLETING_SUFFIXES)


def _is_valid(value: str) -> bool:
    try:
        parse_date_range(value)
    except IsidError:
        return False
    return True
