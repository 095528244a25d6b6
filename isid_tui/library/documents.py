"""Source documents: the bytes of one person's export, retained so that an export in the same format can patch them."""

from compression import zstd
from pathlib import Path

lazy from duckdb import DuckDBPyConnection

# DuckDB holds a value in memory several times over, so a document is stored in rows of this many bytes at most.
_CHUNK_SIZE = 16 << 20


def store_document(connection: DuckDBPyConnection, source_id: int, path: Path) -> None:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_SIZE):
            connection.execute("INSERT INTO documents VALUES (?, ?)", [source_id, zstd.compress(chunk, level=1)])


def read_document(connection: DuckDBPyConnection, source_id: int) -> bytes | None:
    chunks = connection.execute("SELECT content FROM documents WHERE source = ?", [source_id]).fetchall()
    return b"".join(zstd.decompress(chunk) for (chunk,) in chunks) or None
