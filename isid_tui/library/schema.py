"""The library's tables, and how a library of format 1 is read and upgraded. docs/storage.md describes them."""

lazy from duckdb import DuckDBPyConnection

SCHEMA_VERSION = 2
# Dictionary encoding: each string is stored once, in a table whose ids count up from 0 in row order.
DICTIONARY_TABLES = frozendict({"user": "users", "url": "urls", "title": "titles", "tags": "spellings"})

_SAVE_DETAILS = "time TIMESTAMP, private BOOLEAN, notes VARCHAR, text VARCHAR"
_SAVE_STATES = "folder VARCHAR[], folder_tag_count SMALLINT, unread BOOLEAN, archived BOOLEAN, favorite BOOLEAN"
_FORMAT_2_SAVE_COLUMNS = f"{_SAVE_STATES}, score DOUBLE"
_FORMAT_1_TABLES = frozendict(
    {
        "sources": "id INTEGER, name VARCHAR, format VARCHAR, digest VARCHAR, loaded TIMESTAMP, rows BIGINT",
        "saves": f'source INTEGER, "user" INTEGER, url INTEGER, title INTEGER, tags INTEGER[], {_SAVE_DETAILS}',
        **dict.fromkeys(DICTIONARY_TABLES.values(), "id INTEGER, text VARCHAR"),
    }
)
_FORMAT_2_COLUMNS = frozendict(
    {
        "sources": 'role VARCHAR, account INTEGER, "user" VARCHAR, is_user_named BOOLEAN, revision INTEGER, '
        "is_current BOOLEAN, previous INTEGER[], file_modified DOUBLE, options VARCHAR, facts VARCHAR",
        "saves": _FORMAT_2_SAVE_COLUMNS,
    }
)
_FORMAT_2_TABLES = frozendict(
    {
        # These rows hold their own texts, so that nothing derived from the dictionaries depends on an earlier revision.
        "earlier_saves": f'source INTEGER, "user" VARCHAR, url VARCHAR, title VARCHAR, tags VARCHAR[], '
        f"{_SAVE_DETAILS}, {_FORMAT_2_SAVE_COLUMNS}",
        "documents": "source INTEGER, content BLOB",
    }
)


def create_tables(connection: DuckDBPyConnection) -> None:
    statements = [f"CREATE TABLE isid AS SELECT {SCHEMA_VERSION} AS format"]
    for table, columns in (_FORMAT_1_TABLES | _FORMAT_2_TABLES).items():
        statements.append(f"CREATE TABLE {table} ({columns}, {_FORMAT_2_COLUMNS.get(table, '')})")
    connection.execute(";".join(statements))


def upgrade_tables(connection: DuckDBPyConnection) -> None:
    """Gives a writable library of format 1 the tables and columns of format 2. The new columns are null."""
    if connection.execute("SELECT format FROM isid").fetchall() == [(SCHEMA_VERSION,)]:
        return
    for table, columns in _FORMAT_2_COLUMNS.items():
        for column in columns.split(", "):
            connection.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    for table, columns in _FORMAT_2_TABLES.items():
        connection.execute(f"CREATE TABLE {table} ({columns})")
    connection.execute(f"UPDATE isid SET format = {SCHEMA_VERSION}")


def use_upgraded_views(connection: DuckDBPyConnection) -> None:
    """Makes a read-only library of format 1 look upgraded, through views in the connection's own memory."""
    connection.execute("USE memory")
    for table, columns in _FORMAT_2_TABLES.items():
        connection.execute(f"CREATE TABLE {table} ({columns})")
    for table in _FORMAT_1_TABLES:
        added_columns = (column.split() for column in _FORMAT_2_COLUMNS.get(table, "").split(", ") if column)
        nulls = "".join(f", NULL::{column_type} AS {name}" for name, column_type in added_columns)
        connection.execute(f"CREATE VIEW {table} AS SELECT *{nulls} FROM library.{table}")
