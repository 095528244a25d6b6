"""Parses date strings, each with its own time zone, into microseconds since the Unix epoch, in UTC."""

import contextlib
import re
import warnings
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import dateutil.parser
lazy import dateutil.tz
lazy import duckdb

MICROSECONDS_PER_SECOND = 10**6
NULL_TIME = np.iinfo(np.int64).min

# No format has a zone: with a list of formats, DuckDB carries one row's UTC offset over to later rows.
_DATE_FORMATS = ("%Y-%m-%d", "%a, %d %b %Y", "%d %b %Y", "%b %d, %Y", "%B %d, %Y", "%d %B %Y", "%Y/%m/%d")
_TIME_FORMATS = ("", " %H:%M:%S", " %H:%M", " %I:%M %p", " %I:%M:%S %p")
_FORMATS = [
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%dT%H:%M:%S.%f",
    *(day + clock for day in _DATE_FORMATS for clock in _TIME_FORMATS),
    "%Y-%m-%d %H:%M:%S.%f",
    "%d/%b/%Y:%H:%M:%S",
    "%Y%m",
    "%Y%m%d",
    "%Y%m%d%H%M%S",
]
_ZONED = r"^(?P<local>.*\d:\d\d(?:\.\d+)?(?: [AP]M)?) ?(?P<zone>[+-]\d\d(?::?\d\d)?|Z|[A-Z]{3,4})$"
_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)?")
_REGION = re.compile(r"[ \[(]+([A-Z][a-z]+(?:/[A-Za-z_-]+){1,2})[\])]?$")
# Ambiguous abbreviations, such as IST, are omitted. The North American ones follow RFC 822.
_ZONES_BY_HOURS = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "EDT", -3: "BRT ART",
    0: "Z UT UTC GMT WET", 1: "CET MEZ WEST BST WAT", 2: "CEST MESZ EET SAST CAT", 3: "EEST MSK EAT", 5: "PKT",
    7: "ICT WIB", 8: "HKT SGT AWST PHT", 9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT",
    12: "NZST", 13: "NZDT",
}  # fmt: skip
_ZONE_SECONDS = {name: int(hours * 3600) for hours, names in _ZONES_BY_HOURS.items() for name in names.split()}


def parse_date_strings(texts: pa.Array) -> np.ndarray:
    """Parses common formats in bulk with DuckDB, and the remaining `texts` one by one with dateutil."""
    parts = pc.extract_regex(texts, _ZONED)
    local, zones = parts.flatten()
    microseconds = _parse_with_duckdb(pc.coalesce(local, texts))
    zones = zones.fill_null("Z").dictionary_encode()
    offsets = np.array([_parse_utc_offset(zone) for zone in zones.dictionary.to_pylist()], float)
    offsets = offsets[zones.indices.to_numpy()]

    # DuckDB takes the 20 of "14 Mar 20" for the year 20.
    is_parsed = (microseconds > datetime(1900, 1, 1, tzinfo=UTC).timestamp() * MICROSECONDS_PER_SECOND) & ~np.isnan(
        offsets
    )
    microseconds[is_parsed] -= offsets[is_parsed].astype(np.int64) * MICROSECONDS_PER_SECOND
    microseconds[~is_parsed] = [_parse_with_dateutil(text) for text in texts.filter(~is_parsed).to_pylist()]
    return microseconds


def _parse_utc_offset(zone: str) -> int | None:
    match = _OFFSET.fullmatch(zone)
    if match is None:
        return _ZONE_SECONDS.get(zone)
    sign, hours, minutes = match.groups("0")
    if int(hours) > 23:
        return None
    return int(f"{sign}1") * (int(hours) * 3600 + int(minutes) * 60)


def _parse_with_duckdb(texts: pa.Array) -> np.ndarray:
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.register("dates", pa.table({"text": texts}))
        formats = ", ".join(f"'{date_format}'" for date_format in _FORMATS)
        query = f"SELECT epoch_us(try(try_strptime(text, [{formats}]))) FROM dates"
        return connection.sql(query).to_arrow_table()[0].fill_null(NULL_TIME).to_numpy().copy()


def _resolve_time_zone(name: str | None, offset: int | None) -> tzinfo | None:
    """The `tzinfos` callback. Raises KeyError for an unknown `name`, which dateutil would treat as no zone."""
    if offset is None and name is not None:
        offset = _ZONE_SECONDS[name]
    return None if offset is None else timezone(timedelta(seconds=offset))


@lru_cache(maxsize=1 << 16)
def _parse_with_dateutil(text: str) -> int:
    if len(text) > 100:
        return NULL_TIME
    zone: tzinfo | None = UTC
    if region := _REGION.search(text):
        text = text[: region.start()]
        zone = dateutil.tz.gettz(region[1])
    # JavaScript writes "GMT+0200 (Central European Summer Time)". dateutil would reverse that sign, as POSIX does.
    text = re.sub(r"([+-]\d\d:?\d\d) \(\D*\)$", r"\1", text)
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)|[()]", " ", text)
    with (
        contextlib.suppress(ValueError, TypeError, ArithmeticError, LookupError),
        warnings.catch_warnings(action="ignore"),
    ):
        # dateutil fills gaps from a default. Two defaults agree only if the text gives its own year and month.
        parsed = dateutil.parser.parse(text, default=datetime(2001, 1, 1), tzinfos=_resolve_time_zone)
        has_year_and_month = parsed == dateutil.parser.parse(
            text, default=datetime(2003, 3, 1), tzinfos=_resolve_time_zone
        )
        parsed = parsed.replace(tzinfo=parsed.tzinfo or zone)
        if has_year_and_month and parsed.tzinfo:
            return round(parsed.timestamp() * MICROSECONDS_PER_SECOND)
    return NULL_TIME
