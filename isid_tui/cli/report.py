"""The command that writes a collection's report."""

from pathlib import Path

import click

from isid_tui.cli import console, options
from isid_tui.cli.decorators import pass_collection
lazy from isid_tui.api import Collection
lazy from isid_tui.output.report.report_page import write_report


@click.command()
@pass_collection
@click.argument("path", type=options.FILE, metavar="FILE.html")
@click.option("--title", metavar="TEXT", help="The page's heading. Default: Bookmark report.")
@options.sharing_options
def report(collection: Collection, path: Path, title: str | None, private: bool, force: bool) -> None:
    """Write one web page: overview, stories, growth and top links."""
    console.print_stderr(write_report(collection, path, title, private, force))
