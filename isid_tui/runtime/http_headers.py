"""Parses the HTTP response headers that contain times."""

import email.utils
import re
from datetime import UTC, datetime

import httpx


def parse_retry_after(headers: httpx.Headers) -> float | None:
    """The Retry-After delay in seconds, or None if the header is missing or invalid."""
    values = headers.get_list("retry-after")
    if not values:
        return None
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", values[0]):
        return float(values[0])
    retry_time = parse_http_date(values[0])
    if retry_time is None:
        return None
    # The date is by the host's clock, which may differ from ours.
    now = parse_http_date(headers.get("date", "")) or datetime.now(UTC)
    return max(0.0, (retry_time - now).total_seconds())


def parse_http_date(text: str) -> datetime | None:
    try:
        timestamp = email.utils.parsedate_to_datetime(text)
    except ValueError, OverflowError:
        return None
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)
