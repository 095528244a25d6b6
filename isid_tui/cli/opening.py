"""Commands that open the explorer or change a library's sources."""

import os
import sys
from pathlib import Path
from typing import Any

import click
lazy from click.shell_completion import get_completion_class

from isid_tui.cli import console, options
from isid_tui.cli.decorators import store_timezone
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Stemming
lazy from isid_tui.api import Library
lazy from isid_tui.api.library import cache_piped_input
lazy from isid_tui.output.terminal.load_report import (
    format_totals,
    iter_summary_lines,
    iter_warning_lines,
    make_report_table,
)
lazy from isid_tui.runtime.files import SAMPLE_PATH
lazy from isid_tui.runtime.processes import start_prewarmed_worker
lazy from isid_tui.tui.launch import launch_explorer

group = click.Group("Opening and loading")


@group.command()
@click.argument("files", nargs=-1, type=options.FILE)
@options.combine(options.db, options.settings, options.owner, options.read_options)
def explore(files: tuple[Path, ...], db: Path | None, timezone: str | None, **arguments: Any) -> None:
    """Open the explorer on dumps or a library. The word explore may be left out."""
    if files and files[0].suffix != ".duckdb":
        start_prewarmed_worker("isid_tui.library.loading.loader", "isid_tui.tui.state.session")

    read_options = options.pop_read_options(arguments)
    settings = options.pop_settings(arguments)
    has_db_option = click.get_current_context().get_parameter_source("db") is click.core.ParameterSource.COMMANDLINE
    files_to_load = list(map(cache_piped_input, files)) if has_db_option else []
    library = Library.from_paths(files, read_options) if files and not has_db_option else Library(db)
    if files and not files_to_load and not library.is_stale():
        library.check_exists()
    if not sys.stdout.isatty():
        raise IsidError("The explorer needs a terminal. In a pipe, use a command such as isid topics --from FILE.")
    if not os.isatty(0):
        # The input file was read from standard input, so read key presses from the terminal device.
        os.dup2(os.open(os.ttyname(1), os.O_RDWR), 0)
    if timezone:
        console.print_stderr(library.set_timezone(timezone))

    launch_explorer(library, settings, files_to_load, read_options)


@group.command()
@options.settings
def demo(**settings: Any) -> None:
    """Open the explorer on a synthetic sample."""
    click.get_current_context().invoke(explore, files=(SAMPLE_PATH,), db=None, columns=(), **settings)


@group.command()
@click.argument("files", nargs=-1, type=options.FILE, required=True)
@options.combine(options.db, options.owner, options.read_options, options.timezone, options.output)
@click.option("--stemming", type=options.build_choice(Stemming), hidden=True, expose_value=False)
def load(files: tuple[Path, ...], db: Path | None, timezone: str | None, output: str, **arguments: Any) -> None:
    """Add files, directories or archives to a library. - is standard input."""
    library = Library(db)
    reports = library.load(*files, options=options.pop_read_options(arguments))
    if output == "table":
        console.write_lines(line for report in reports for line in iter_summary_lines(report))
        if len(reports) > 1:
            console.write_lines([f"In all, {format_totals(reports)}"])
    else:
        console.write_table(make_report_table(reports), output)
    console.print_stderr("\n".join(line for report in reports for line in iter_warning_lines(report)))
    store_timezone(library, timezone)


@group.command()
@options.combine(options.db, options.timezone, options.output)
@click.option("--remove", metavar="SOURCE", help="Remove the source with this id or name.")
def sources(db: Path | None, timezone: str | None, output: str, remove: str | None) -> None:
    """List the files in a library, or remove one."""
    store_timezone(Library(db), timezone)
    if remove is None:
        console.write_table(Library(db).sources(), output)
    else:
        console.print_stderr(
            f"Removed {Library(db).remove(remove)}. Posts that another source or an earlier revision holds are kept."
        )


@group.command()
@click.argument("shell", type=options.build_choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the shell's completion script. Use it as: eval "$(isid completion bash)"."""
    completer = get_completion_class(shell)
    assert completer
    isid = click.get_current_context().find_root().command
    console.write_lines([completer(isid, {}, "isid", "_ISID_COMPLETE").source()])
