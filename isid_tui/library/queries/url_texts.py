"""Selects the text that describes each canonical URL: its fetched page, or else its titles, notes and loaded text."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
lazy import pyarrow as pa

from isid_tui.library import pages
from isid_tui.library.queries import Connection

_CREATE_FETCHED_SQL = """
    CREATE TEMP TABLE fetched AS
    SELECT DISTINCT included.url, language, page.text
    FROM page JOIN urls ON urls.text = page.url JOIN included ON included.raw_url = urls.id
"""
# A fetched page replaces the input file's text. A non-English page excludes its URL, as in the ISID paper.
_CREATE_UNFETCHED_SQL = """
    CREATE TEMP VIEW unfetched AS
    SELECT included.url, title, notes, text
    FROM saves JOIN included ON included."user" = saves."user" AND included.raw_url = saves.url
    WHERE included.url NOT IN (SELECT url FROM fetched)
"""
_SELECT_TEXTS_SQL = """
    SELECT url, notes AS text FROM unfetched WHERE notes IS NOT NULL
    UNION SELECT url, text FROM unfetched WHERE text IS NOT NULL
    UNION SELECT url, text FROM fetched WHERE language = 'en'
    ORDER BY ALL
"""
_TEXT_BATCH_SIZE = 5_000


class UrlTextReader:
    """Reads the texts of a subset of the bookmarks. It creates temporary tables, so use one per connection."""

    def __init__(
        self, connection: Connection, page_file: Path, *, user: np.ndarray, raw_url: np.ndarray, url: np.ndarray
    ) -> None:
        """`user`, `raw_url` and `url` have shape (bookmark_count,): the user, raw URL and canonical URL ids."""
        self._connection = connection
        connection.register("included", pa.table({"user": user, "raw_url": raw_url, "url": url}))
        connection.execute("CREATE TEMP TABLE page (url VARCHAR, language VARCHAR, text VARCHAR)")
        for rows in pages.iter_text_batches(page_file):
            columns = [list(column) for column in zip(*rows, strict=True)]
            connection.register("batch", pa.table(columns, names=["url", "language", "text"]))
            connection.execute("INSERT INTO page FROM batch")
        connection.execute(_CREATE_FETCHED_SQL)
        connection.execute(_CREATE_UNFETCHED_SQL)

    def read_titles(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the sorted distinct (canonical URL id, title id) pairs of the unfetched URLs, as two arrays."""
        columns = self._connection.sql("SELECT DISTINCT url, title FROM unfetched ORDER BY ALL").fetchnumpy()
        return np.asarray(columns["url"]), np.asarray(columns["title"])

    def iter_texts(self) -> Iterator[tuple[np.ndarray, pa.Array]]:
        """Yields batches of canonical URL ids and their distinct notes and page texts, sorted by URL."""
        for batch in self._connection.sql(_SELECT_TEXTS_SQL).to_arrow_reader(_TEXT_BATCH_SIZE):
            yield batch["url"].to_numpy(), batch["text"]
