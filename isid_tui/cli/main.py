"""The `isid` command."""

import gc
import io
import os
import signal
import sys
lazy import difflib

import click
lazy from click.shell_completion import CompletionItem

from isid_tui.cli import (
    browsing,
    console,
    curation,
    digest,
    hierarchy,
    history,
    insights,
    opening,
    people,
    pruning,
    push,
    remotes,
    report,
)
from isid_tui.cli.embedding_model import model_group
from isid_tui.model.errors import IsidError, format_error
from isid_tui.runtime import memory
from isid_tui.runtime.crash_reports import install_crash_hooks
from isid_tui.runtime.imports import optimize_imports
from isid_tui.runtime.progress import Task
lazy from isid_tui.runtime.supervisor import fork_supervised

opening.group.add_command(model_group)
browsing.group.add_command(hierarchy.tree)
curation.group.add_command(hierarchy.move)
curation.group.add_command(pruning.prune)
remotes.group.add_command(push.push)
history.group.add_command(digest.digest)
history.group.add_command(report.report)
_SECTIONS = [opening.group, browsing.group, history.group, people.group, curation.group, remotes.group, insights.group]


class _RootGroup(click.Group):
    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        """Defaults to the `explore` command if `args` names none."""
        first = args[0] if args else ""
        if context.resilient_parsing or first in (*self.commands, "-h", "--help", "--version"):
            return super().parse_args(context, args)
        for argument in args:
            if argument in self.commands and not os.path.exists(argument):
                raise click.UsageError(f"Options follow the command, as in: isid {argument} --db PATH")
        may_be_misspelled_command = first.isalpha() and not os.path.exists(first)
        if may_be_misspelled_command and (close_matches := difflib.get_close_matches(first, self.commands, 1)):
            raise click.UsageError(f"{first} is neither a command nor a file. Did you mean isid {close_matches[0]}?")
        return super().parse_args(context, ["explore", *args])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[click.shell_completion.CompletionItem]:
        return super().shell_complete(ctx, incomplete) or [CompletionItem(incomplete, type="file")]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section in _SECTIONS:
            rows = [(f"{name:10}", command.get_short_help_str(66)) for name, command in section.commands.items()]
            with formatter.section(str(section.name)):
                formatter.write_dl(rows)


@click.group(
    cls=_RootGroup,
    commands={name: command for section in _SECTIONS for name, command in section.commands.items()},
    subcommand_metavar="[FILE... | COMMAND]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="isid")
def isid() -> None:
    """Explore tagged bookmarks: what they are about, who cares about what, and what is rising.

    isid FILE opens the explorer on a dump, isid alone opens your library, and isid demo opens a sample.
    """


def run(arguments: list[str] | None = None) -> int:
    try:
        with Task(console.progress.show), memory.translate_memory_errors():
            isid.main(arguments, "isid", standalone_mode=False)
    except click.UsageError as error:
        hint = f"\nSee {error.ctx.command_path} --help." if error.ctx else ""
        console.print_stderr(f"isid: {error.format_message()}{hint}")
        return 2
    except (KeyboardInterrupt, RuntimeError) as error:
        # DuckDB turns a Ctrl-C that arrives during a query into a RuntimeError.
        if not isinstance(error, KeyboardInterrupt | click.Abort) and "interrupted" not in str(error):
            raise
        console.print_stderr("isid: stopped.")
        return 130
    except (IsidError, OSError) as error:
        console.print_stderr(f"isid: {format_error(error)}")
        return 1
    return 0


def _needs_supervisor(arguments: list[str]) -> bool:
    """The explorer needs none: it must survive to restore the terminal, so it does heavy work in child processes."""
    is_batch_command = bool(arguments) and arguments[0] in isid.commands.keys() - {"explore", "demo"}
    return sys.platform == "linux" and is_batch_command and memory.is_memory_constrained()


def main() -> None:
    install_crash_hooks()
    # NumPy starts faster without a BLAS thread pool, and isid does almost no linear algebra.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    optimize_imports()
    memory.configure_low_memory()
    if sys.stderr is None:
        # Descriptor 2 is closed, as after 2>&-. Without this, the next file opened would receive the errors.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # SIGTERM raises KeyboardInterrupt, so that temporary files and child processes are cleaned up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if _needs_supervisor(sys.argv[1:]):
        try:
            fork_supervised()
        except (IsidError, OSError) as error:
            console.print_stderr(f"isid: {format_error(error)}")
            sys.exit(1)
    status = run()
    gc.freeze()  # Skips the garbage collections at interpreter shutdown, which would traverse every module.
    sys.exit(status)
