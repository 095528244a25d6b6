"""Time zone names: UTC, IANA names such as Europe/Berlin, and fixed offsets such as UTC+05:30."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
lazy import difflib
lazy import zoneinfo

from isid_tui.model.errors import IsidError

DEFAULT_TIMEZONE = "UTC"
_UTC_ALIASES = ("utc", "z", "gmt", "etc/utc")
_OFFSET_PATTERN = r"(?:utc|gmt)?([-+])([0-9]{1,2})(?::?([0-5][0-9]))?"
_MAX_OFFSET = timedelta(hours=14)
_MAX_SUGGESTION_COUNT = 3


def normalize_timezone(text: str) -> str:
    """Returns the canonical name of the zone `text`, which is case-insensitive. Raises IsidError if it is unknown."""
    key = text.strip().lower().replace(" ", "_")
    offset = _parse_offset(key)
    if key in _UTC_ALIASES or offset == timedelta(0):
        return DEFAULT_TIMEZONE
    if offset:
        return str(timezone(offset))
    if name := _get_names_by_key().get(key):
        return name
    suggestions = _find_similar_names(key)
    hint = f" Did you mean {' or '.join(suggestions)}?" if suggestions else ""
    raise IsidError(
        f"{text[:60] or 'An empty name'} is not a time zone.{hint} "
        "Give an IANA name such as Europe/Berlin, an offset such as +05:30, or UTC."
    )


def load_timezone(name: str) -> tzinfo:
    """Returns the rules of the zone with the canonical `name`. Raises KeyError or ValueError if there is none."""
    if name == DEFAULT_TIMEZONE:
        return UTC
    offset = _parse_offset(name.lower())
    return timezone(offset) if offset else zoneinfo.ZoneInfo(name)


def list_timezone_names() -> list[str]:
    """Returns the IANA names in alphabetical order."""
    return sorted(_get_names_by_key().values())


def _parse_offset(key: str) -> timedelta | None:
    if not (match := re.fullmatch(_OFFSET_PATTERN, key)):
        return None
    sign, hours, minutes = match.groups("0")
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    if offset > _MAX_OFFSET:
        return None
    return -offset if sign == "-" else offset


@cache
def _get_names_by_key() -> dict[str, str]:
    # `localtime` is a symbolic link to the machine's zone, and `Factory` is a placeholder.
    return {name.lower(): name for name in zoneinfo.available_timezones() - {"localtime", "Factory"}}


def _find_similar_names(key: str) -> list[str]:
    """Compares city names, since a region is shared by many names and is often omitted or wrong."""
    names_by_city = {name.rpartition("/")[2].lower(): name for name in reversed(list_timezone_names())}
    city = key.rpartition("/")[2]
    if city in names_by_city:
        return [names_by_city[city]]
    matches = difflib.get_close_matches(city[:60], names_by_city, _MAX_SUGGESTION_COUNT, cutoff=0.75)
    return [names_by_city[match] for match in matches]
