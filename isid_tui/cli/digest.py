"""The `digest` command."""

import contextlib
import io
from pathlib import Path
from typing import Any

import click

from isid_tui.cli import console, options
from isid_tui.cli.decorators import pass_collection
from isid_tui.cli.options import build_choice, combine
lazy from isid_tui.api import Collection
lazy from isid_tui.output.report.digest import build_digest, open_new_digest, write_digest
lazy from isid_tui.output.report.digest_building import WHOLE_HISTORY
lazy from isid_tui.output.report.digest_rendering import render_digest


class _NothingNewError(Exception):
    """--new found nothing to print."""


class _DigestCommand(click.Command):
    def invoke(self, context: click.Context) -> None:
        """With --new, buffers standard error and discards it if nothing is new, since cron mails any output."""
        if not context.params["only_new"]:
            super().invoke(context)
            return
        messages = io.StringIO()
        try:
            with contextlib.redirect_stderr(messages):
                super().invoke(context)
        except _NothingNewError:
            messages.truncate(0)
        finally:
            console.print_stderr(messages.getvalue().rstrip("\n"))


@click.command(cls=_DigestCommand)
@pass_collection
@options.period
@click.option("--all", "whole_history", is_flag=True, help="A retrospective of the whole history, or the date range.")
@click.option("--within", metavar="TAG", multiple=True, help="Only the posts with this tag. Repeat it for a topic.")
@click.option("--new", "only_new", is_flag=True, help="Only what no earlier --new run printed; else no output.")
@combine(options.epsilon, options.count, options.export_options)
@click.option(
    "--output",
    "--format",
    "form",
    type=build_choice(["markdown", "html"]),
    help="Default: by the file's extension, else markdown.",
)
@click.option(
    "--limit",
    "topics",
    type=click.IntRange(0),
    metavar="N",
    help="Maximum number of sections; 0 for all. Default: about 8, and every pinned topic and new story.",
)
@click.option("--links", type=click.IntRange(1), default=5, metavar="N", help="Maximum links per section. Default: 5.")
def digest(
    collection: Collection,
    form: str | None,
    export_to: Path | None,
    force: bool,
    whole_history: bool,
    only_new: bool,
    **arguments: Any,
) -> None:
    """Write a period's news and main subjects, with their best links."""
    if whole_history:
        if arguments["period"]:
            raise click.UsageError("--all and --month exclude each other. To limit --all, use --since and --until.")
        arguments["period"] = WHOLE_HISTORY
    with contextlib.ExitStack() as stack:
        content = (
            stack.enter_context(open_new_digest(collection, **arguments))
            if only_new
            else build_digest(collection, **arguments)
        )
        if content and export_to:
            console.print_stderr(write_digest(content, export_to, force, form, arguments["private"]))
        elif content:
            console.write_lines([render_digest(content, form or "markdown")])
    if content is None:
        raise _NothingNewError
