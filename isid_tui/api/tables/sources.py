"""The files that a library was loaded from."""

from datetime import UTC

from isid_tui.api.tables.table import Table
from isid_tui.library.queries import Connection
from isid_tui.library.saves import find_private_source_ids
from isid_tui.library.sources import read_sources
from isid_tui.model.rows import SourceRow
from isid_tui.model.timezones import load_timezone


def build_source_table(connection: Connection, timezone: str, private: bool = True) -> Table[SourceRow]:
    """Lists the sources. Unless `private`, omits any with a private row, since its name may be private too."""
    private_source_ids = set() if private else find_private_source_ids(connection)
    rows = [
        SourceRow(
            id=source.id,
            name=source.name,
            format=source.format,
            rows=source.rows,
            loaded=source.loaded.replace(tzinfo=UTC).astimezone(load_timezone(timezone)).date().isoformat(),
            user=source.user,
            state="current" if source.is_current else "earlier",
        )
        for source in read_sources(connection)
        if private or (source.is_current and source.id not in private_source_ids)
    ]
    return Table.from_rows(list(SourceRow.__annotations__), rows).mark_as_sorted("id", descending=False)
