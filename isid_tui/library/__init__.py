"""The library: a DuckDB file of the posts as they were loaded. docs/storage.md describes it."""
