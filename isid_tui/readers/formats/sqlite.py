"""The SQLite databases of Firefox, buku and Shiori."""

import contextlib
import shutil
import sqlite3
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from isid_tui.readers.context import ReadContext, UnrecognisedFormatError
from isid_tui.readers.decoding import make_nesting_error
from isid_tui.readers.formats.interface import FileSample, InputFormat
from isid_tui.readers.formats.json_trees import FIREFOX, collect_firefox_facts, iter_firefox_records
from isid_tui.readers.layouts import Layout, build_tool_roles
from isid_tui.readers.raw_rows import RawBatch, Record, batch_records
from isid_tui.runtime.files import get_file_signature

_FIREFOX_NODE_TYPES = {1: "place", 2: "container", 3: "separator"}
_FIREFOX_FIELDS = ("id", "parent", "guid", "title", "dateAdded", "lastModified", "uri")


def _list_tables(database: sqlite3.Connection) -> set[str]:
    return {row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _read_firefox_keywords(database: sqlite3.Connection) -> dict[int, str]:
    """By the id in moz_places."""
    rows = database.execute("SELECT * FROM moz_keywords") if "moz_keywords" in _list_tables(database) else []
    return {row["place_id"]: row["keyword"] for row in map(dict, rows) if "place_id" in row}


def _read_firefox_records(database: sqlite3.Connection, context: ReadContext) -> Iterator[Record]:
    """Builds the tree that Firefox's JSON backup has."""
    query = "SELECT b.*, p.url AS uri FROM moz_bookmarks b LEFT JOIN moz_places p ON p.id = b.fk ORDER BY b.id"
    keywords = _read_firefox_keywords(database)
    nodes: dict[int, Record] = {
        row["id"]: {name: row.get(name) for name in _FIREFOX_FIELDS}
        | {"type": _FIREFOX_NODE_TYPES.get(row["type"]), "keyword": keywords.get(row["fk"])}
        for row in map(dict, database.execute(query))
    }
    root = next((node for node in nodes.values() if node["guid"] == "root________"), {})
    for node in nodes.values():
        if node is not root:
            nodes.get(node["parent"], root).setdefault("children", []).append(node)
    collect_firefox_facts(context, root)
    return iter_firefox_records(root)


def _read_buku_records(database: sqlite3.Connection, _: ReadContext) -> Iterator[Record]:
    return map(dict, database.execute("SELECT * FROM bookmarks"))


def _read_shiori_records(database: sqlite3.Connection, _: ReadContext) -> Iterator[Record]:
    tags = defaultdict(list)
    for bookmark, name in database.execute("SELECT bookmark_id, name FROM bookmark_tag JOIN tag ON tag.id = tag_id"):
        tags[bookmark].append(name)
    for row in database.execute("SELECT * FROM bookmark"):
        record = dict(row)
        yield record | {"tags": tags.get(record.get("id"), [])}


@dataclass(frozen=True)
class _Schema:
    """Identified by `tables`, and by `column` in the first table."""

    tables: tuple[str, ...]
    column: str
    read_records: Callable[[sqlite3.Connection, ReadContext], Iterable[Record]]
    layout: Layout

    def matches_database(self, database: sqlite3.Connection) -> bool:
        if not _list_tables(database).issuperset(self.tables):
            return False
        return self.column in {row["name"] for row in database.execute(f"PRAGMA table_info({self.tables[0]})")}


_BUKU = Layout("buku", roles=build_tool_roles(title="metadata", notes="desc"), separator=",", is_internal=True)
# Its first schemas have only `modified`, which later ones renamed to `created_at`.
_SHIORI = Layout(
    "Shiori", roles=build_tool_roles(time="createdat modified"), is_private_unless_marked=True, is_internal=True
)
_SCHEMAS = [
    _Schema(("moz_bookmarks", "moz_places"), "fk", _read_firefox_records, FIREFOX),
    _Schema(("bookmarks",), "metadata", _read_buku_records, _BUKU),
    _Schema(("bookmark", "bookmark_tag", "tag"), "url", _read_shiori_records, _SHIORI),
]


def _snapshot_database(context: ReadContext) -> Path:
    """Copies the database with its WAL and journal, retrying until no file changes during the copy.

    The original may be in use, so it is never opened as a database.
    """
    originals = [context.path.with_name(context.path.name + suffix) for suffix in ("", "-wal", "-journal")]
    for _ in range(20):
        signatures_before = list(map(get_file_signature, originals))
        directory = Path(tempfile.mkdtemp(dir=context.temporary_directory))
        for original in originals:
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(original, directory / original.name)
        if signatures_before == list(map(get_file_signature, originals)):
            return directory / context.path.name
        shutil.rmtree(directory)
        time.sleep(0.1)
    raise context.make_error("it keeps changing while it is copied. Try again, or close the program that uses it.")


def _read_database(sample: FileSample) -> Iterator[RawBatch]:
    context = sample.context
    context.report.unit = "entry"
    try:
        with contextlib.closing(sqlite3.connect(_snapshot_database(context), check_same_thread=False)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            schema = next((schema for schema in _SCHEMAS if schema.matches_database(database)), None)
            if schema is None:
                message = "this SQLite database is not Firefox's, buku's or Shiori's. Export its bookmarks as HTML."
                raise context.make_error(message, error_type=UnrecognisedFormatError)
            yield from batch_records(enumerate(schema.read_records(database, context), 1), schema.layout)
    except (sqlite3.Error, UnicodeError) as error:
        raise context.make_error(f"the database is damaged ({error}). Get a new copy of it.") from None
    except RecursionError:
        raise make_nesting_error(context) from None


SQLITE = InputFormat(
    "SQLite", lambda sample: sample.magic.startswith(b"SQLite format 3\0"), _read_database, extensions=("sqlite", "db")
)
