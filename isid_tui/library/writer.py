"""Appends rows to a staged library in segments, so that memory use is independent of the input size."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from isid_tui.library.schema import DICTIONARY_TABLES
from isid_tui.readers.cells.arrow_columns import build_list_array, get_list_lengths
from isid_tui.runtime import memory
from isid_tui.runtime.progress import map_in_threads, report_progress

SEGMENT_BYTES = 330 << 20
_ROW_GROUP_SIZE = 122_880


class SaveWriter:
    """Writes a segment in a background thread while the next is read. Do not use the connection until `flush`."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self._connection = connection
        self._pending_tables: list[pa.Table] = []
        self._pending_bytes = 0
        self._written_bytes = 0
        self._executor = ThreadPoolExecutor(1)
        self._write_future: Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._executor.shutdown()

    def add_saves(self, source_id: int, saves: pa.Table) -> None:
        if len(saves):
            source_ids = pa.array(np.full(len(saves), source_id, np.int32))
            self._pending_tables.append(saves.append_column("source", source_ids))
            self._pending_bytes += saves.nbytes
        if self._pending_bytes > self._get_segment_limit():
            self._submit_segment()

    def add_earlier_saves(self, source_id: int, saves: pa.Table) -> None:
        """Writes the rows of a revision that is not current."""
        self._wait_for_write()
        insert_earlier_saves(self._connection, source_id, saves)

    def flush(self) -> None:
        if self._pending_tables:
            self._submit_segment()
        self._wait_for_write()

    def _wait_for_write(self) -> None:
        if self._write_future:
            self._write_future.result()

    def _submit_segment(self) -> None:
        self._wait_for_write()
        segment = pa.concat_tables(self._pending_tables, promote_options="permissive")
        columns = dict(zip(segment.column_names, segment.columns, strict=True))
        self._write_future = self._executor.submit(copy_context().run, self._write_segment, columns)
        self._pending_tables = []
        self._written_bytes += self._pending_bytes
        self._pending_bytes = 0

    def _write_segment(self, columns: dict[str, pa.ChunkedArray]) -> None:
        """`columns` has the only reference to the strings, so each column is freed once it is encoded."""

        def encode(name: str) -> tuple[str, pa.Array]:
            if name != "tags":
                return name, self._encode_strings(DICTIONARY_TABLES[name], columns.pop(name))
            tag_counts = get_list_lengths(columns[name])
            ids = self._encode_strings(DICTIONARY_TABLES[name], pc.list_flatten(columns.pop(name)))
            return name, build_list_array(tag_counts, ids)

        columns |= dict(map_in_threads(encode, ["url", "tags", "title", "user"], "Storing"))
        report_progress("Storing")
        replacements = "nullif(notes, '') AS notes, nullif(text, '') AS text"
        insert_rows(self._connection, "saves", pa.table(columns), f"* REPLACE ({replacements})")
        pa.default_memory_pool().release_unused()

    def _get_segment_limit(self) -> int:
        """Returns the segment size in bytes. It grows with the input, since each segment is joined with all earlier
        strings.
        """
        scaled_bytes = max(SEGMENT_BYTES, self._written_bytes // 2)
        return min(scaled_bytes, 4 * SEGMENT_BYTES, memory.get_memory_limit() // 10)

    def _encode_strings(self, table: str, texts: pa.ChunkedArray) -> pa.Array:
        """Returns the id of each of `texts` in the dictionary `table`, inserting those that are new."""
        chunks = pc.dictionary_encode(texts).chunks or [pa.array([], pa.string()).dictionary_encode()]
        unique_texts = chunks[-1].dictionary
        indices = pa.concat_arrays([chunk.indices for chunk in chunks])
        del texts, chunks
        ids = np.full(len(unique_texts), -1, np.int32)
        with self._connection.cursor() as cursor:
            cursor.execute("USE library")
            [(existing_count,)] = cursor.execute(f"SELECT count(*) FROM {table}").fetchall()
            if existing_count:
                cursor.register(
                    "segment_texts", pa.table({"text_index": np.arange(len(unique_texts)), "text": unique_texts})
                )
                matches = cursor.sql(f"SELECT text_index, id FROM {table} JOIN segment_texts USING (text)").fetchnumpy()
                ids[matches["text_index"]] = matches["id"]
            is_new = ids < 0
            ids[is_new] = existing_count + np.arange(is_new.sum())
            new_texts = unique_texts.filter(is_new) if existing_count else unique_texts
            insert_rows(cursor, table, pa.table({"id": ids[is_new], "text": new_texts}))
        return pa.array(ids).take(indices) if existing_count else indices


def insert_earlier_saves(connection: DuckDBPyConnection, source_id: int, saves: pa.Table) -> None:
    insert_rows(connection, "earlier_saves", saves, f"*, {source_id:d} AS source")


def insert_rows(connection: DuckDBPyConnection, table: str, rows: pa.Table, columns: str = "*") -> None:
    connection.register("incoming", pa.Table.from_batches(rows.to_batches(_ROW_GROUP_SIZE), rows.schema))
    connection.execute(f"INSERT INTO {table} BY NAME SELECT {columns} FROM incoming")
    connection.unregister("incoming")
