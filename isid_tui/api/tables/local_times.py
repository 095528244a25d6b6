"""Converts the `time` column, which is in UTC, to local times for display."""

from dataclasses import replace
from datetime import datetime, time, tzinfo

from isid_tui.api.tables.columns import LazyColumn
from isid_tui.api.tables.table import AnyTable
from isid_tui.model.timezones import DEFAULT_TIMEZONE, load_timezone


def localize_times(table: AnyTable, timezone: str) -> AnyTable:
    """Returns `table` with each `time` as ISO 8601 in the zone with the canonical name `timezone`."""
    column = table.data.get("time")
    if timezone == DEFAULT_TIMEZONE or not isinstance(column, LazyColumn):
        return table
    zone = load_timezone(timezone)
    local_column = replace(
        column, values=lambda positions: [text and _localize_time(str(text), zone) for text in column.values(positions)]
    )
    return table.with_columns(time=local_column)


def _localize_time(text: str, zone: tzinfo) -> str:
    """Midnight UTC is a date without a time of day, as in `calendar.convert_to_days`."""
    timestamp = datetime.fromisoformat(text)
    return timestamp.date().isoformat() if timestamp.time() == time.min else timestamp.astimezone(zone).isoformat()
