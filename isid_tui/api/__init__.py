"""The Python API, which the command line and the explorer also use. docs/api.md describes it."""

from isid_tui.api.collection import Collection
from isid_tui.api.library import Library, load, open
from isid_tui.engine.trends.measures import MEASURES
from isid_tui.model.rows import Row
from isid_tui.readers.context import LoadStatus, ReadOptions, SourceReport
lazy from isid_tui.api.cluster import Cluster
lazy from isid_tui.api.tables.table import AnyTable, Table
lazy from isid_tui.api.trends import Trends
lazy from isid_tui.engine.search.date_filters import trim_incomplete_dates

# Modules that a prewarmed worker imports to be ready for mining.
MINING_MODULES = ("isid_tui.engine.mining.closed_sets", "fim")
# Modules needed by the first story and cleanup task queries on a new collection.
OVERVIEW_MODULES = (
    "duckdb",
    "pyarrow.compute",
    "isid_tui.api.stories",
    "isid_tui.api.queries.cleanup_tasks",
)

__all__ = [
    "MEASURES",
    "MINING_MODULES",
    "OVERVIEW_MODULES",
    "AnyTable",
    "Cluster",
    "Collection",
    "Library",
    "LoadStatus",
    "ReadOptions",
    "Row",
    "SourceReport",
    "Table",
    "Trends",
    "load",
    "open",
    "trim_incomplete_dates",
]
