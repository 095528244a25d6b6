"""Queries on the current rows of `saves`, for data that the index does not contain."""

from collections.abc import Iterator
from typing import Any

lazy import pyarrow as pa
lazy from duckdb import DuckDBPyConnection

_BATCH_SIZE = 100_000


def iter_saves(connection: DuckDBPyConnection, user_id: int | None) -> Iterator[pa.RecordBatch]:
    """Yields rows in load order, with dictionary ids for strings."""
    query = f"""
        SELECT "user", url, title, tags, time, private, notes, text IS NOT NULL AS has_page_text,
            folder, coalesce(folder_tag_count, 0) AS folder_tag_count, unread, archived, favorite, score
        FROM saves WHERE {_build_user_condition(user_id)}
    """
    yield from connection.sql(query).to_arrow_reader(_BATCH_SIZE)


def find_source_ids(connection: DuckDBPyConnection, user_id: int | None) -> set[int]:
    """Returns the ids of the sources with rows of `user_id`, or of any user if it is None."""
    rows = connection.execute(f"SELECT DISTINCT source FROM saves WHERE {_build_user_condition(user_id)}").fetchall()
    return {source_id for (source_id,) in rows}


def find_private_source_ids(connection: DuckDBPyConnection) -> set[int]:
    return {
        source_id for (source_id,) in connection.execute("SELECT DISTINCT source FROM saves WHERE private").fetchall()
    }


def list_other_users_tags(connection: DuckDBPyConnection, user: str) -> list[str]:
    """Returns the raw tags of every user but the one named `user`."""
    query = """
        SELECT text FROM spellings
        WHERE id IN (SELECT unnest(tags) FROM saves WHERE "user" NOT IN (SELECT id FROM users WHERE text = ?))
    """
    return [tag for (tag,) in connection.execute(query, [user]).fetchall()]


def find_unread_saves(connection: DuckDBPyConnection) -> tuple[Any, Any]:
    """Returns the user ids and URL ids of the unread rows, as two arrays of equal length."""
    columns = connection.sql('SELECT "user", url FROM saves WHERE unread').fetchnumpy()
    return columns["user"], columns["url"]


def _build_user_condition(user_id: int | None) -> str:
    return "true" if user_id is None else f'"user" = {user_id:d}'
