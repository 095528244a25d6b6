"""Decorators that turn a function of a collection into a command."""

import functools
import inspect
from annotationlib import Format
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import click

from isid_tui.cli import console, options
from isid_tui.cli.options import Command, combine
lazy from isid_tui.api import AnyTable, Collection, Library, ReadOptions
lazy from isid_tui.api.library import TemporaryLibrary
lazy from isid_tui.api.tables.local_times import localize_times
lazy from isid_tui.output.export.table_export import export
lazy from isid_tui.output.terminal.load_report import iter_summary_lines, iter_warning_lines

# An alias is evaluated lazily, whereas `AnyTable` in a dataclass field's annotation would import the API.
type _QueryFunction = Callable[..., AnyTable]

# The attribute in which click's decorators store a function's parameters, in reverse order.
_CLICK_PARAMETERS = "__click_params__"


def pass_collection(command: Command) -> Command:
    """Adds the shared options, and passes the collection that they describe as the first argument."""
    has_user_filter = any("--user" in option.opts for option in vars(command).get(_CLICK_PARAMETERS, []))

    @functools.wraps(command)
    def run(db: Path | None, input_files: tuple[Path, ...], **arguments: Any) -> None:
        collection = _open_collection(db, input_files, arguments, has_user_filter)
        command(collection, **arguments)

    owner_options = [] if has_user_filter else [options.owner]
    return _add_shared_options(
        run, combine(options.db, options.input_files, options.settings, *owner_options, options.read_options)
    )


def table_command(query: _QueryFunction) -> Command:
    """Turns `query`, which returns a table, into a command. With `limit` and `filter` parameters, it applies them."""

    @functools.wraps(query)
    def run(collection: Collection, **arguments: Any) -> None:
        table_options = _TableOptions(**{field.name: arguments.pop(field.name) for field in fields(_TableOptions)})
        table_query = _TableQuery(query, arguments, table_options)
        if table_options.export_to:
            table_query.export_table(collection, table_options.export_to)
        else:
            table_query.print_table(collection)

    return pass_collection(_add_shared_options(run, combine(options.table_options, options.export_options)))


def store_timezone(library: Library, timezone: str | None) -> None:
    """Stores the --timezone option, if it was given, for an existing `library`, and reports a change."""
    if timezone:
        library.check_exists()
        console.print_stderr(library.set_timezone(timezone))


def is_table_output() -> bool:
    """Whether the current command prints an aligned table, which is too narrow for all columns."""
    arguments = click.get_current_context().params
    return arguments["output"] == "table" and not arguments["export_to"]


def is_html_export() -> bool:
    """Whether the current command has --export with an HTML file."""
    path = click.get_current_context().params["export_to"]
    return path is not None and path.suffix.lower() in (".html", ".htm")


@dataclass(frozen=True)
class _TableOptions:
    """The options shared by all table commands. Field names are click parameter names."""

    output: str
    limit: int | None
    filter: str
    sort: str | None
    reverse: bool
    export_to: Path | None
    private: bool
    force: bool

    @property
    def max_rows(self) -> int | None:
        if self.limit is None and self.output == "table" and not self.export_to:
            return options.DEFAULT_TABLE_ROWS
        return self.limit or None


@dataclass(frozen=True)
class _TableQuery:
    """One invocation of a table command. `arguments` are the command-specific ones."""

    query: _QueryFunction
    arguments: dict[str, Any]
    table_options: _TableOptions

    def print_table(self, collection: Collection) -> None:
        table = self._run_query(collection)
        is_chart = table.plot is not None and self.table_options.output == "table"
        limited_table = table if is_chart or table.is_pruned else self._apply_limit(table)
        if self.table_options.output == "table":
            limited_table = localize_times(limited_table, collection.timezone)
        console.write_table(limited_table, self.table_options.output)
        if table.note:
            console.print_stderr(table.note)
        elif not table and self.table_options.output == "table":
            console.print_stderr("There are no rows.")
        if self.table_options.limit is None and len(limited_table) < len(table):
            console.print_stderr(f"{len(limited_table)} of {len(table):,} rows. --limit 0 shows all.")

    def export_table(self, collection: Collection, path: Path) -> None:
        def get_rows(collection: Collection) -> AnyTable:
            return self._apply_limit(self._run_query(collection))

        console.print_stderr(
            export(collection, get_rows, path, self._get_title, self.table_options.private, self.table_options.force)
        )

    @property
    def _query_applies_limit(self) -> bool:
        return "limit" in inspect.signature(self.query, annotation_format=Format.FORWARDREF).parameters

    def _run_query(self, collection: Collection) -> AnyTable:
        table_options = self.table_options
        if self._query_applies_limit:
            table = self.query(collection, **self.arguments, limit=table_options.max_rows, filter=table_options.filter)
        else:
            table = self.query(collection, **self.arguments).filter(table_options.filter)
        if table_options.sort:
            table = table.sort(table_options.sort)
        return table[::-1] if table_options.reverse else table

    def _apply_limit(self, table: AnyTable) -> AnyTable:
        return table if self._query_applies_limit else table[: self.table_options.max_rows]

    def _get_title(self, collection: Collection) -> str:
        if "terms" in self.arguments and (plot := self._run_query(collection).plot):
            return ", ".join(series.name for series in plot.series)
        tags = self.arguments.get("tags", ())
        return collection.cluster(*tags).name or self.query.__name__.capitalize()


def _add_shared_options(command: Command, shared_options: Callable[[Command], Command]) -> Command:
    """Adds `shared_options` to `command`, after its own options in the help text."""
    command_options = vars(command).pop(_CLICK_PARAMETERS, [])
    shared_options(command)
    vars(command)[_CLICK_PARAMETERS] += command_options
    return command


def _open_collection(
    db: Path | None, input_files: tuple[Path, ...], arguments: dict[str, Any], has_user_filter: bool
) -> Collection:
    """`has_user_filter` is true if the command's --user option filters posts by user."""
    read_options = options.pop_read_options(arguments)
    settings = options.pop_settings(arguments)
    library = Library.from_paths(input_files, read_options) if input_files else Library(db)
    if not isinstance(library, TemporaryLibrary) and read_options != ReadOptions():
        raise click.UsageError("Read options require --from FILE. For a library, pass them to isid load.")
    collection = _update_and_open(library, settings, arguments.pop("timezone"))
    # A single-user file has no other user to filter by, so --user sets the name of its user.
    name = arguments["user"] if has_user_filter else None
    if name and isinstance(library, TemporaryLibrary) and collection.is_personal and not collection.cluster(user=name):
        return TemporaryLibrary(library.paths, replace(read_options, user=name)).open(**settings)
    return collection


def _update_and_open(library: Library, settings: dict[str, Any], timezone: str | None) -> Collection:
    for report in library.update():
        # Always report revisions, skipped rows, rows marked private, and inferred encodings.
        if report.previous_revision or report.skipped or report.private or report.encoding not in ("", "UTF-8"):
            console.print_stderr("\n".join(iter_summary_lines(report)))
        console.print_stderr("\n".join(iter_warning_lines(report)))
    store_timezone(library, timezone)
    collection = library.open(**settings)
    console.print_stderr(collection.notice)
    return collection
