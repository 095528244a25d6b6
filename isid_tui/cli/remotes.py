"""The commands that manage remotes and pull from them."""

import os
import sys
from pathlib import Path

import click

from isid_tui.cli import console, options
from isid_tui.cli.decorators import store_timezone
from isid_tui.model.errors import IsidError
from isid_tui.model.remotes import RemoteKind
lazy from isid_tui.api import Library
lazy from isid_tui.api.sync import remotes
lazy from isid_tui.output.terminal.load_report import iter_pull_lines, iter_warning_lines, make_report_table

_TOKEN_VARIABLE = "ISID_TOKEN"

group = click.Group("Bookmark servers")


@group.group("remote")
def remote_group() -> None:
    """Add, list or remove linkding, Karakeep and Shaarli servers."""


# click would repeat an extra argument in its error, and that argument is likely to be the token.
@remote_group.command("add", context_settings={"allow_extra_args": True})
@click.argument("name")
@click.argument("url")
@click.option(
    "--kind", type=click.Choice(RemoteKind, case_sensitive=False), required=True, help="The server's software."
)
@click.option("--ca-file", type=options.FILE, metavar="FILE", help="The PEM certificate of a private CA.")
@click.option("--allow-http", is_flag=True, help="Allow unencrypted http to another machine.")
def add_remote(name: str, url: str, kind: RemoteKind, ca_file: Path | None, allow_http: bool) -> None:
    """Check a server's URL and token, and store them. An existing NAME is replaced.

    The token, or Shaarli's API secret, is read from $ISID_TOKEN or else from a hidden prompt.
    """
    if click.get_current_context().args:
        raise click.UsageError(f"Give only NAME and URL. The token is read from a prompt or from {_TOKEN_VARIABLE}.")
    if not allow_http and _is_interactive() and remotes.requires_http_consent(url):
        question = "With plain http, anyone on the network can read the token and your links. Use it anyway?"
        allow_http = click.confirm(question, err=True)
    remotes.check_remote_settings(name, url, ca_file, allow_http)
    message = remotes.add_remote(name, url, kind, _read_token(kind), ca_file, allow_http)
    console.print_stderr(f"{message} Read it with isid pull {name}.")


def _is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _read_token(kind: RemoteKind) -> str:
    if token := os.environ.get(_TOKEN_VARIABLE):
        return token
    if not _is_interactive():
        raise IsidError(f"There is no terminal to ask for the token. Set the variable {_TOKEN_VARIABLE} to it.")
    label = "API secret" if kind is RemoteKind.SHAARLI else "API token"
    return str(click.prompt(label, hide_input=True, err=True))


@remote_group.command("list")
@options.output
def list_remotes(output: str) -> None:
    """List the remotes, without their tokens."""
    table = remotes.list_remotes()
    console.write_table(table, output)
    if not table and output == "table":
        console.print_stderr("There is no remote. Add one with isid remote add NAME URL --kind KIND.")


@remote_group.command("remove")
@click.argument("name")
def remove_remote(name: str) -> None:
    """Delete a remote and its token. Its links stay in the library."""
    remotes.remove_remote(name)
    console.print_stderr(f"Removed the remote {name} and its token. Its links stay in the library.")


@group.command()
@click.argument("name", required=False)
@options.combine(options.db, options.timezone, options.output)
@click.option("--force", is_flag=True, help="Accept an account that has next to none of its previous links.")
def pull(name: str | None, db: Path | None, timezone: str | None, output: str, force: bool) -> None:
    """Read a remote's links into a library, as a new revision.

    NAME may be left out if there is one remote.
    """
    library = Library(db)
    report = library.pull_remote(name, force)
    if output == "table":
        console.write_lines(iter_pull_lines(report))
    else:
        console.write_table(make_report_table([report]), output)
    console.print_stderr("\n".join(iter_warning_lines(report)))
    store_timezone(library, timezone)
