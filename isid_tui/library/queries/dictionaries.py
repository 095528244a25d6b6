"""Reads the dictionary tables, in which a string's id is its row number.

Each function uses its own cursor, so it may run in parallel with other queries on the connection.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
lazy import pyarrow as pa

from isid_tui.library.queries import Connection

type DictionaryTable = Literal["urls", "users", "titles", "spellings"]

_BATCH_SIZE = 200_000


def iter_dictionary(connection: Connection, table: DictionaryTable) -> Iterator[pa.Array]:
    """Yields the strings of `table` in batches, in order of id."""
    with connection.cursor() as cursor:
        for batch in cursor.sql(f"SELECT text FROM library.{table}").to_arrow_reader(_BATCH_SIZE):
            yield batch["text"]


def read_raw_tags(connection: Connection) -> list[str]:
    """Returns every raw tag, in order of id."""
    return [text for batch in iter_dictionary(connection, "spellings") for text in batch.to_pylist()]


def find_raw_tags_with_prefix(connection: Connection, prefix: str) -> np.ndarray:
    """Returns the ids of the raw tags whose lowercase form starts with `prefix`."""
    with connection.cursor() as cursor:
        query = "SELECT id FROM library.spellings WHERE starts_with(lower(text), ?)"
        return np.asarray(cursor.execute(query, [prefix]).fetchnumpy()["id"])
