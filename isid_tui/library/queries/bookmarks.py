"""Reads the raw bookmarks, which are the rows of `saves`. Users, URLs, titles and tags are dictionary ids."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
lazy import pyarrow as pa

from isid_tui.library.queries import Connection


def read_bookmarks(connection: Connection, users: range, null_time: int) -> pa.Table:
    """Returns the columns source, user, url, title, tags, private and time, in load order.

    Args:
        users: The range of user ids to read.
        null_time: The `time` of an undated row. Other times are in microseconds since 1970. An empty `title` is -1.
    """
    with connection.cursor() as cursor:
        [(untitled,)] = cursor.execute("SELECT coalesce(min(id), -1) FROM library.titles WHERE text = ''").fetchall()
        return cursor.sql(f"""
            SELECT source, "user", url, if(title = {untitled}, -1, title) AS title, tags, private,
                coalesce(epoch_us(time), {null_time}) AS time
            FROM library.saves WHERE "user" >= {users.start} AND "user" < {users.stop}
        """).to_arrow_table()


def count_bookmarks_by_user(connection: Connection) -> tuple[np.ndarray, np.ndarray]:
    """Returns the sorted user ids and the row count of each."""
    columns = connection.sql('SELECT "user", count(*) AS row_count FROM saves GROUP BY 1 ORDER BY 1').fetchnumpy()
    return np.asarray(columns["user"]), np.asarray(columns["row_count"])


def find_resaved_bookmarks(connection: Connection) -> tuple[np.ndarray, np.ndarray]:
    """Returns the user ids and raw URL ids of the pairs that were saved at more than one time."""
    columns = connection.sql('SELECT "user", url FROM saves GROUP BY ALL HAVING min(time) != max(time)').fetchnumpy()
    return np.asarray(columns["user"]), np.asarray(columns["url"])


def has_bookmark_scores(connection: Connection) -> bool:
    """DuckDB skips row groups whose scores are all null, so a library without scores is not scanned."""
    return bool(connection.execute("SELECT 1 FROM saves WHERE score IS NOT NULL LIMIT 1").fetchall())


def read_bookmark_scores(connection: Connection) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the user ids, raw URL ids and scores of the rows that have a score."""
    columns = connection.sql('SELECT "user", url, score FROM saves WHERE score IS NOT NULL').fetchnumpy()
    return np.asarray(columns["user"]), np.asarray(columns["url"]), np.asarray(columns["score"])


def iter_bookmark_texts(
    connection: Connection, column: Literal["notes", "text"], batch_size: int
) -> Iterator[tuple[np.ndarray, np.ndarray, pa.Array]]:
    """Yields the user ids, raw URL ids and non-null values of `column`, at most `batch_size` rows at a time."""
    rows = connection.sql(f'SELECT "user", url, {column} FROM saves WHERE {column} IS NOT NULL')
    for batch in rows.to_arrow_reader(batch_size):
        yield batch["user"].to_numpy(), batch["url"].to_numpy(), batch[column]


def read_last_load_day(connection: Connection) -> int:
    """Returns the day of the latest load, in days since 1970, or 0 if the library has no sources."""
    query = "SELECT coalesce(max(loaded::DATE - DATE '1970-01-01'), 0) FROM sources"
    [(day,)] = connection.execute(query).fetchall()
    return day
