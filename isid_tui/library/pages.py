"""Fetched pages, in a SQLite file next to the curation file. Each page is committed as soon as it is fetched."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from isid_tui.model.errors import IsidError
from isid_tui.runtime import files

_FORMAT = 2
# For each previous format, the details of skipped pages that are unreliable in it. An upgrade makes them retryable.
_UNRELIABLE_DETAILS = frozendict(
    {
        # These may describe the site's robots.txt instead of the page.
        0: ("too many redirects", "not an http(s) address", "larger than 5 MB"),
        # Redirects were followed without cookies or WHATWG URL parsing, and robots.txt groups were matched by prefix.
        1: (
            "too many redirects",
            "not an http(s) address",
            "robots.txt forbids it",
            "robots.txt asks for over 30 s between pages",
        ),
    }
)

# The details that a later run acts on.
NO_SUCH_HOST = "no such host"
DNS_LOOKUP_FAILED = "name look-up failed"
HOST_PAUSED = "the host asked for a pause"

_UPSERT = """
    INSERT INTO pages VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (url) DO UPDATE SET
        status = excluded.status,
        detail = excluded.detail,
        language = CASE excluded.text WHEN '' THEN language ELSE excluded.language END,
        text = CASE excluded.text WHEN '' THEN text ELSE excluded.text END
"""


class FetchStatus(StrEnum):
    OK = "ok"
    DEAD = "dead"
    SKIPPED = "skipped"
    FAILED = "failed"
    REFUSED = "refused"

    @property
    def is_conclusive(self) -> bool:
        """Whether the status describes the page itself, not a transient failure or this machine's network."""
        return self not in (FetchStatus.FAILED, FetchStatus.REFUSED)


class FetchedPage(NamedTuple):
    """`detail` is the reason for any status but ok. A stored `text` may be older than its `status`.

    The field names are the column names of the `pages` table.
    """

    url: str
    status: FetchStatus
    detail: str = ""
    language: str = ""
    text: str = ""


@contextlib.contextmanager
def open_page_database(path: Path, write: bool = False) -> Iterator[sqlite3.Connection]:
    if write:
        files.make_private_directory(path.parent)
        path.touch(files.OWNER_ONLY_MODE)
    database_uri = f"{path.absolute().as_uri()}?mode={'rw' if write else 'ro'}"
    try:
        with contextlib.closing(sqlite3.connect(database_uri, timeout=30, uri=True, isolation_level=None)) as database:
            if write:
                _migrate_schema(database)
            yield database
    except sqlite3.DatabaseError as error:
        raise IsidError(f"{path} cannot be used ({error}). Move it away, and run isid fetch again.") from None


def _migrate_schema(database: sqlite3.Connection) -> None:
    database.execute(f"CREATE TABLE IF NOT EXISTS pages ({', '.join(FetchedPage._fields)}, PRIMARY KEY (url))")
    (stored_format,) = database.execute("PRAGMA user_version").fetchone()
    for previous_format in range(stored_format, _FORMAT):
        database.executemany(
            "UPDATE pages SET status = 'failed' WHERE status = 'skipped' AND detail = ?",
            [(detail,) for detail in _UNRELIABLE_DETAILS[previous_format]],
        )
        database.execute(f"PRAGMA user_version = {previous_format + 1}")


def save_page(database: sqlite3.Connection, page: FetchedPage) -> None:
    """Stores the page, unless that would replace a conclusive status with an inconclusive one.

    An empty `page.text` leaves the stored text and language unchanged, since they may be the only copy.
    """
    stored = database.execute("SELECT status, detail FROM pages WHERE url = ?", [page.url]).fetchone()
    if stored is None or _should_replace(page, FetchedPage(page.url, FetchStatus(stored[0]), stored[1])):
        # SQLite takes only valid UTF-8, and some charsets decode to lone surrogates.
        row = [field.encode(errors="replace").decode() for field in page]
        database.execute(_UPSERT, row)


def _should_replace(new: FetchedPage, old: FetchedPage) -> bool:
    if new.status.is_conclusive or not old.status.is_conclusive:
        return True
    # Any failure after the DNS lookup proves that the host exists.
    return old.detail == NO_SUCH_HOST and new.detail != DNS_LOOKUP_FAILED


def read_page_statuses(database: sqlite3.Connection) -> dict[str, FetchedPage]:
    """Every stored page by its URL, without its text."""
    rows = database.execute("SELECT url, status, detail FROM pages")
    return {url: FetchedPage(url, FetchStatus(status), detail) for url, status, detail in rows}


def _is_readable(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.stat().st_size > 0


def find_urls_with_status(path: Path, requested_status: FetchStatus) -> set[str]:
    if not _is_readable(path):
        return set()
    with open_page_database(path) as database:
        return {url for url, status in database.execute("SELECT url, status FROM pages") if status == requested_status}


def iter_text_batches(path: Path) -> Iterator[list[tuple[str, str, str]]]:
    """Batches of URL, language and text, for every page that has text, regardless of its status."""
    if _is_readable(path):
        with open_page_database(path) as database:
            rows = database.execute("SELECT url, language, text FROM pages WHERE text != ''")
            yield from iter(lambda: rows.fetchmany(2_000), [])
