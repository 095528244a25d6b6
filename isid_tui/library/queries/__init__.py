"""The read-only queries from which the engine builds its indexes."""

lazy from duckdb import DuckDBPyConnection

# Other packages only pass a connection on to this one, so they annotate it without importing DuckDB.
type Connection = DuckDBPyConnection
