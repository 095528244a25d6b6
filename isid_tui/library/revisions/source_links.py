"""The rows of single sources, current or not, read back from a library with their texts."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from isid_tui.library.revisions.evidence import IS_DEFAULT_BOOKMARK_SQL, LINK_KEY_SQL, NO_TIME, LinkSet
from isid_tui.library.schema import DICTIONARY_TABLES
from isid_tui.library.sources import format_sql_id_list
from isid_tui.readers.cells.arrow_columns import build_list_array, get_list_lengths

_BATCH_SIZE = 200_000
_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True, eq=False)
class SourceLinks:
    """A source's URLs. `signatures` hashes the title, privacy flag and tag count of each, in the same order."""

    links: LinkSet
    signatures: NDArray[np.uint64]
    is_default_bookmark: NDArray[np.bool_]

    @property
    def distinctive_links(self) -> LinkSet:
        """The links other than default bookmarks, which do not distinguish one user's collection from another's."""
        return self.links.select(~self.is_default_bookmark)


def read_source_links(connection: DuckDBPyConnection, source_id: int) -> SourceLinks:
    rows = f"""(
        SELECT urls.text AS url, titles.text AS title, len(tags) AS tag_count, private, time
        FROM saves JOIN urls ON urls.id = saves.url JOIN titles ON titles.id = saves.title WHERE source = {source_id:d}
        UNION ALL SELECT url, title, len(tags), private, time FROM earlier_saves WHERE source = {source_id:d}
    )"""
    # Future timestamps are clock errors, and must not make an old export sort as the newest.
    max_time = int(time.time()) + _SECONDS_PER_DAY
    columns = connection.execute(f"""
        SELECT key, coalesce(min(second) FILTER (second <= {max_time}), {NO_TIME}) AS second,
            bit_xor(hash(title, tag_count, private)) AS signature, any_value(is_default) AS is_default
        FROM (
            SELECT {LINK_KEY_SQL} AS key, floor(epoch(time))::BIGINT AS second,
                {IS_DEFAULT_BOOKMARK_SQL} AS is_default, *
            FROM {rows}
        ) GROUP BY key ORDER BY key
    """).fetchnumpy()
    keys, times, signatures, is_default = (np.asarray(column) for column in columns.values())
    return SourceLinks(LinkSet(keys, times), signatures, is_default)


class SaveReader:
    """Reads saves with their texts in place of ids, as the readers yielded them."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self._connection = connection
        self._texts: dict[str, pa.Array] = {}

    def iter_batches(self, source_id: int) -> Iterator[pa.Table]:
        """In the order in which they were read."""
        for table in ("saves", "earlier_saves"):
            if table == "saves":
                self._load_texts()
            query = self._connection.sql(f"SELECT * EXCLUDE source FROM {table} WHERE source = {source_id:d}")
            for batch in query.to_arrow_reader(_BATCH_SIZE):
                yield self._decode_strings(pa.table(batch)) if table == "saves" else pa.table(batch)

    def read_table(self, source_ids: Collection[int]) -> pa.Table:
        """The rows of all these sources, with a `source` column and without the text of pages."""
        self._load_texts()
        current, earlier = (
            self._connection.sql(f"SELECT * EXCLUDE text FROM {table} WHERE source IN {format_sql_id_list(source_ids)}")
            .to_arrow_table()
            .combine_chunks()
            for table in ("saves", "earlier_saves")
        )
        return pa.concat_tables([self._decode_strings(current).cast(earlier.schema), earlier])

    def _load_texts(self) -> None:
        if not self._texts:
            self._connection.execute("SET arrow_large_buffer_size = true")
            for name, table in DICTIONARY_TABLES.items():
                self._texts[name] = (
                    self._connection.sql(f"SELECT text FROM {table}").to_arrow_table()[0].combine_chunks()
                )

    def _decode_strings(self, saves: pa.Table) -> pa.Table:
        columns = {name: saves[name].combine_chunks() for name in saves.column_names}
        for name in ("user", "url", "title"):
            columns[name] = self._texts[name].take(columns[name])
        columns["tags"] = build_list_array(
            get_list_lengths(columns["tags"]), self._texts["tags"].take(columns["tags"].flatten())
        )
        return pa.table(columns)
