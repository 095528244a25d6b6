"""Rebuilds a library from selected sources, so that it contains no strings of others and indexes only current ones."""

from collections.abc import Collection, Sequence

import pyarrow as pa
from duckdb import DuckDBPyConnection

from isid_tui.library import database
from isid_tui.library.revisions.accounts import AccountResolver
from isid_tui.library.revisions.source_links import SaveReader
from isid_tui.library.sources import SourceRecord, SourceRole, format_sql_id_list, read_sources, write_sources
from isid_tui.library.writer import SaveWriter, insert_rows
from isid_tui.runtime.progress import report_progress


def copy_excluding_sources(
    staged_library: database.StagedLibrary, removed_ids: Collection[int], progress_label: str
) -> DuckDBPyConnection:
    """Stages all sources but `removed_ids`. Revisions that those superseded become current again."""
    with database.open_read_only(staged_library.path, staged_library.staging_directory) as old_connection:
        sources = read_sources(old_connection)
        retained = [source for source in sources if source.id not in removed_ids]
        AccountResolver(old_connection, retained).order_accounts(
            {source.account for source in sources if source.id in removed_ids}
        )
        return copy_sources(old_connection, staged_library, retained, progress_label)


def copy_sources(
    old_connection: DuckDBPyConnection,
    staged_library: database.StagedLibrary,
    sources: Sequence[SourceRecord],
    progress_label: str,
) -> DuckDBPyConnection:
    """Stages a new file with `sources` from `old_connection`, applying their `user` and `is_current`."""
    connection = staged_library.open_new_file(copy=False)
    write_sources(connection, sources)
    documents = old_connection.sql(
        f"FROM documents WHERE source IN {format_sql_id_list(source.id for source in sources)}"
    )
    insert_rows(connection, "documents", documents.to_arrow_table())
    reader = SaveReader(old_connection)
    writer = staged_library.exit_stack.enter_context(SaveWriter(connection))
    for index, source in enumerate(sorted(sources, key=_get_precedence)):
        for saves in reader.iter_batches(source.id):
            report_progress(progress_label, index / len(sources))
            if source.user is not None:
                users = pa.repeat(pa.scalar(source.user, saves["user"].type), len(saves))
                saves = saves.set_column(saves.column_names.index("user"), "user", users)
            if source.is_current:
                writer.add_saves(source.id, saves)
            else:
                writer.add_earlier_saves(source.id, saves)
    writer.flush()
    return connection


def _get_precedence(source: SourceRecord) -> tuple[int, int, int]:
    """A post's first title wins, so within an account the newest revision goes first."""
    newest_first = -(source.revision or 0) if source.role is SourceRole.REVISION else 0
    return source.account or source.id, newest_first, source.id
