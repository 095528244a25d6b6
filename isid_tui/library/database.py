"""Opens a library, either read-only or to stage its next version. Nothing else opens one."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path
lazy import shutil

lazy import duckdb
lazy from duckdb import DuckDBPyConnection

from isid_tui.library import schema, views
from isid_tui.model.errors import IsidError
from isid_tui.runtime import files, memory
from isid_tui.runtime.progress import get_worker_count

# Whether any current row, earlier row or source document contains private data.
_HAS_PRIVATE_DATA_QUERY = """
    SELECT EXISTS (FROM saves WHERE private) OR EXISTS (FROM earlier_saves WHERE private)
        OR EXISTS (FROM sources WHERE (facts ->> 'has_private_skipped_entries')::BOOLEAN)
"""


def is_duckdb(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


def _make_corruption_error(path: Path, error: Exception) -> IsidError:
    cause = str(error).partition("\n")[0][:120]
    return IsidError(
        f"{path} is damaged, or was written by a newer DuckDB ({cause}). It was left as it is.\n"
        "Restore a copy of it, or load the dumps into another library with --db."
    )


def _make_duckdb_version_error(path: Path, installed_version: str) -> IsidError:
    return IsidError(
        f"{path} was written by a DuckDB newer than this one, {installed_version}. It was left as it is.\n"
        "Run pip install --upgrade duckdb where isid is installed."
    )


def _quote_sql_path(path: Path) -> str:
    quoted = str(path.absolute()).replace("'", "''")
    return f"'{quoted}'"


@contextlib.contextmanager
def attach_database(path: Path, spill_directory: Path | None, read_only: bool) -> Iterator[DuckDBPyConnection]:
    """Yields a connection with `path` attached as `library`. Spilling is disabled if `spill_directory` is None."""
    config = {
        "autoinstall_known_extensions": False,
        "memory_limit": f"{min(2 << 30, memory.get_memory_limit() // 4)}B",
        "temp_directory": str(spill_directory or ""),
    }
    if memory.is_memory_constrained():
        config["threads"] = get_worker_count()
    # Use a new instance each time: DuckDB's cache of open files would return a library that has been replaced.
    with memory.translate_memory_errors(), duckdb.connect(config=config) as connection:  # type: ignore[arg-type]
        access = "READ_ONLY" if read_only else "READ_WRITE"
        connection.execute(f"ATTACH {_quote_sql_path(path)} AS library (TYPE duckdb, {access}); USE library")
        connection.execute("SET enable_progress_bar = false")
        try:
            yield connection
        finally:
            connection.interrupt()  # Otherwise a query continues after Ctrl-C, and closing blocks on it.


@contextlib.contextmanager
def open_read_only(path: Path, spill_directory: Path | None = None) -> Iterator[DuckDBPyConnection]:
    """Yields a read-only connection to the library at `path`. Raises IsidError if it is not a readable library."""
    if not is_duckdb(path):
        raise IsidError(
            f"{path} is not an isid library, or is damaged. It was left as it is.\n"
            "--db names a library; to query a dump, use --from."
        )
    try:
        with attach_database(path, spill_directory, read_only=True) as connection:
            try:
                [(version,)] = connection.execute("SELECT format::INTEGER FROM isid").fetchall()
            except duckdb.CatalogException, duckdb.BinderException, duckdb.ConversionException, ValueError:
                raise IsidError(f"{path} is a DuckDB file, but not an isid library. Name another with --db.") from None
            if version == 1:
                schema.use_upgraded_views(connection)
            elif version != schema.SCHEMA_VERSION:
                raise IsidError(
                    f"{path} has format {version}, and this isid reads up to {schema.SCHEMA_VERSION}. Upgrade isid."
                )
            yield connection
    except (duckdb.Error, UnicodeError) as error:
        if "Could not set lock" in str(error):
            raise IsidError(f"{path} is held open for writing by another program. Close that first.") from None
        if "we can only read versions" in str(error):
            raise _make_duckdb_version_error(path, duckdb.__version__) from None
        raise _make_corruption_error(path, error) from None


def _get_staging_directory(path: Path) -> Path:
    return path.with_name(f".{path.name}.loading")


def remove_stale_staging_directory(path: Path) -> None:
    """Removes the staging directory of a killed load, unless a load is running or the parent is read-only."""
    if _get_staging_directory(path).exists():
        with contextlib.suppress(OSError), files.lock_path(path, wait_message=None):
            shutil.rmtree(_get_staging_directory(path))


class StagedLibrary:
    """The next version of a library. It is built in a sibling directory, and `commit` renames it to `path`."""

    def __init__(self, path: Path, staging_directory: Path, exit_stack: contextlib.ExitStack) -> None:
        self.path = path
        self.staging_directory = staging_directory
        self.exit_stack = exit_stack
        self._file_count = 0
        self.had_library = path.exists() and path.stat().st_size > 0

    def open_new_file(self, copy: bool) -> DuckDBPyConnection:
        """Opens a new file, which `commit` then uses. With `copy`, it starts as a copy of the library."""
        self._file_count += 1
        self.file = self.staging_directory / f"version-{self._file_count}.duckdb"
        if copy:
            shutil.copyfile(self.path, self.file)
        self.connection = self.exit_stack.enter_context(
            attach_database(self.file, self.file.with_suffix(".spill"), read_only=False)
        )
        # Compressing text would double the time of a load and save only a quarter of the space.
        self.connection.execute("SET disabled_compression_methods = 'fsst,dictionary,dict_fsst,zstd,rle'")
        if copy:
            schema.upgrade_tables(self.connection)
        else:
            schema.create_tables(self.connection)
        return self.connection

    def commit(self) -> None:
        [(has_private_data,)] = self.connection.execute(_HAS_PRIVATE_DATA_QUERY).fetchall()
        views.create_views(self.connection)
        self.connection.execute("CHECKPOINT library")
        self.exit_stack.close()
        mode = (
            self.path.stat().st_mode & 0o777
            if self.path.exists()
            else files.get_default_mode(self.staging_directory / "mode")
        )
        with contextlib.suppress(OSError):
            os.chown(self.file, -1, self.path.stat().st_gid)
        self.file.chmod(mode & files.OWNER_ONLY_MODE if has_private_data else mode)
        files.replace_durably(self.file, self.path)


@contextlib.contextmanager
def stage_library(path: Path) -> Iterator[StagedLibrary]:
    """Takes the writer lock and yields a staged version. Readers never block. Only `commit` changes the library."""
    path = path.resolve()
    if not path.parent.exists():
        files.make_private_directory(path.parent)
    if path.exists() and not os.access(path, os.W_OK):
        raise IsidError(f"{path} is read-only. Make it writable, or name another library with --db.")
    staging_directory = _get_staging_directory(path)
    try:
        with files.lock_path(path, f"Waiting for another load into {path.name}"):
            shutil.rmtree(staging_directory, ignore_errors=True)
            staging_directory.mkdir(0o700)
            try:
                with memory.translate_memory_errors(), contextlib.ExitStack() as exit_stack:
                    yield StagedLibrary(path, staging_directory, exit_stack)
            finally:
                shutil.rmtree(staging_directory, ignore_errors=True)
    except (OSError, duckdb.OperationalError, duckdb.FatalException) as error:
        if isinstance(error, duckdb.Error) and "checksum" in str(error):
            raise _make_corruption_error(path, error) from None
        is_unreadable = isinstance(error, OSError) and error.errno in (errno.ENOENT, errno.EACCES)
        if is_unreadable and os.access(path.parent, os.W_OK):
            raise  # An input file could not be read, and the error names it.
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][-160:]
        raise IsidError(
            f"{path} could not be written ({cause}), and was left as it was.\n"
            "Free some space, check the directory's permissions, or name another library with --db."
        ) from None
