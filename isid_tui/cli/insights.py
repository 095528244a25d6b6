"""Commands that evaluate how well tags and topics describe their pages."""

from typing import Any
lazy import shutil

import click

from isid_tui.cli import console, options
from isid_tui.cli.curation import print_saved
from isid_tui.cli.decorators import pass_collection, table_command
lazy from isid_tui.api import AnyTable, Collection, Table
lazy from isid_tui.output.charts.plots import render_plot_text

group = click.Group("Insights")


@group.command()
@pass_collection
@click.argument("figures", nargs=-1)
@options.output
@click.option("--limit", hidden=True, expose_value=False)
def evaluate(collection: Collection, figures: tuple[str, ...], output: str) -> None:
    """Compute the ISID paper's figures, or only those named."""
    insights = collection.insights
    if output != "table":
        console.write_object(insights.evaluate(*figures), output)
        return
    figures_by_name = {figure["name"]: figure for figure in insights.figures()}
    width = min(100, shutil.get_terminal_size().columns)
    for name in figures or figures_by_name:
        result = insights.figure(name)
        figure = figures_by_name[name]
        lines = [f"{figure['title']} ({name})"]
        if result.plot:
            lines += render_plot_text(result.plot, width, height=12)
        lines.append(result.sentence)
        if figure["paper"]:
            lines.append(f"The paper (figure {figure['number']}): {figure['paper']}.")
        console.write_lines([*lines, ""])


@group.command()
@table_command
@click.argument("url")
def keywords(collection: Collection, url: str) -> AnyTable:
    """List a URL's keywords, with their tf and tf-idf weights."""
    return collection.insights.keywords(url)


@group.command()
@table_command
@options.required_tags
def misfits(collection: Collection, tags: tuple[str, ...]) -> AnyTable:
    """List a topic's URLs by how badly their text fits it."""
    return collection.insights.misfits(*tags)


@group.command()
@table_command
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="The random seed that selects the topics.")
@click.option("--averages", is_flag=True, help="List each rated topic's average instead.")
def review(collection: Collection, seed: int, averages: bool) -> AnyTable:
    """List the top URLs of random topics, to be rated."""
    return collection.insights.ratings() if averages else collection.insights.review(seed)


@group.command()
@pass_collection
@click.argument("score", type=int)
@click.argument("url")
@options.required_tags
def rate(collection: Collection, score: int, url: str, tags: tuple[str, ...]) -> None:
    """Rate from 1 to 5 how well URL fits the topic of TAGS."""
    print_saved(collection.curate.rate(tags, url, score))


@group.command()
@pass_collection
@options.combine(options.tags, options.output)
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Maximum pages in this run, new ones first.")
@click.option(
    "--delay",
    type=click.FloatRange(0),
    default=1.0,
    metavar="SECONDS",
    help="The delay between requests to one host. Default: 1.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0.1),
    default=20.0,
    metavar="SECONDS",
    help="The timeout of one request. Default: 20.",
)
@click.option("--private", is_flag=True, help="Fetch private bookmarks too.")
@click.option("--allow-local", is_flag=True, help="Allow loopback, private and link-local addresses.")
@click.option("--again", is_flag=True, help="Fetch pages that were fetched before.")
def fetch(collection: Collection, tags: tuple[str, ...], output: str, **limits: Any) -> None:
    """Download the pages of a topic, or of the library. Stop it at any time; it resumes."""
    outcomes = collection.fetch(*tags, **limits)
    rows = [{"outcome": outcome, "pages": pages} for outcome, pages in outcomes.most_common()]
    console.write_table(Table.from_rows(["outcome", "pages"], rows), output)
    if any(outcome.startswith("refused") for outcome in outcomes):
        console.print_stderr("If those addresses are your own, use --allow-local.")
