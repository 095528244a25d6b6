"""The table of sources: each loaded file, with its account and its position among that account's revisions."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from enum import StrEnum
from typing import Any

lazy import pyarrow as pa
lazy from duckdb import DuckDBPyConnection

from isid_tui.model.entries import DocumentFormat, SourceFacts
from isid_tui.readers.context import ReadOptions

# A source's `digest` concatenates a key of the reader version and options (of this length), the SHA-256 of its bytes,
# and an optional user name.
READ_OPTIONS_KEY_LENGTH = 20
_SHA256_LENGTH = 64


class SourceRole(StrEnum):
    """How a source relates to the others of its account."""

    # A complete export. It supersedes earlier revisions, and a later one supersedes it.
    REVISION = "revision"
    # A feed, a part of a split export, a community's dump or an appended file. It is always current.
    ADDITION = "addition"
    # An export in a library of format 1. A later revision supersedes it, but it supersedes nothing.
    INHERITED = "inherited"
    # An export previously opened without a library. It is used only for comparison, and is never current.
    BASELINE = "baseline"


@dataclass
class SourceRecord:
    """A row of `sources`. The field names are its column names. Format 1 lacks the fields that have defaults."""

    id: int
    name: str
    format: str
    digest: str
    loaded: datetime
    rows: int
    role: SourceRole | None = None
    # Both are None unless all its rows are one user's. An account has the id of its first source.
    account: int | None = None
    user: str | None = None
    # Whether the file or --user gave that name, rather than the file's name.
    is_user_named: bool = False
    # Its position among the account's revisions, from 1 for the oldest.
    revision: int | None = None
    is_current: bool = True
    # The sources that were current just before this revision.
    previous: list[int] = field(default_factory=list)
    # In seconds since 1970.
    file_modified: float | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    facts: SourceFacts | None = None

    @property
    def has_embedded_user_names(self) -> bool:
        return len(self.digest) == READ_OPTIONS_KEY_LENGTH + _SHA256_LENGTH

    @property
    def is_pull(self) -> bool:
        """Whether it was read from a remote, and not from a file."""
        return self.facts is not None and self.facts.remote_url is not None

    @property
    def content_key(self) -> str:
        """The SHA-256 of the source's bytes, independent of the read options."""
        return self.digest[READ_OPTIONS_KEY_LENGTH : READ_OPTIONS_KEY_LENGTH + _SHA256_LENGTH]


_COLUMNS = [source_field.name for source_field in fields(SourceRecord)]
_COLUMN_LIST = ", ".join(f'"{name}"' for name in _COLUMNS)


def read_sources(connection: DuckDBPyConnection) -> list[SourceRecord]:
    """Returns all sources, ordered by id."""
    rows = connection.execute(f"SELECT {_COLUMN_LIST} FROM sources ORDER BY id").fetchall()
    return [_parse_source(dict(zip(_COLUMNS, row, strict=True))) for row in rows]


def _parse_source(row: dict[str, Any]) -> SourceRecord:
    values = {name: value for name, value in row.items() if value is not None}
    if "role" in values:
        values["role"] = SourceRole(values["role"])
    if "options" in values:
        values["options"] = ReadOptions(**json.loads(values["options"]))
    if "facts" in values:
        facts = values["facts"] = SourceFacts(**json.loads(values["facts"]))
        facts.document_format = facts.document_format and DocumentFormat(facts.document_format)
    return SourceRecord(**values)


def write_sources(connection: DuckDBPyConnection, sources: Iterable[SourceRecord]) -> None:
    """Replaces the whole table."""
    rows = [
        vars(source)
        | {"options": json.dumps(asdict(source.options)), "facts": source.facts and _encode_facts(source.facts)}
        for source in sources
    ]
    connection.execute("DELETE FROM sources")
    if rows:
        connection.register("new_sources", pa.Table.from_pylist(rows))
        connection.execute("INSERT INTO sources BY NAME FROM new_sources")
        connection.unregister("new_sources")


def _encode_facts(facts: SourceFacts) -> str:
    """Only a pull has the keys of a remote."""
    values = asdict(facts)
    if facts.remote_url is None:
        del values["remote_name"], values["remote_url"]
    return json.dumps(values)


def format_sql_id_list(ids: Iterable[int]) -> str:
    """Formats `ids` as the operand of SQL's IN. An empty list becomes `(NULL)`."""
    return f"({', '.join(f'{source_id:d}' for source_id in ids) or 'NULL'})"
