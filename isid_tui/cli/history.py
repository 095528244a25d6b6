"""Commands about change over time: growth, plots and comparisons."""

import click

from isid_tui.cli.decorators import is_html_export, is_table_output, table_command
from isid_tui.cli.options import build_choice
from isid_tui.cli.query_command import QueryCommand
from isid_tui.model.settings import TrendOf, Unit
lazy from isid_tui.api import AnyTable, Collection
lazy from isid_tui.api.queries.comparing import arrange_side_by_side
lazy from isid_tui.output.charts.plots import add_sparkline_column

group = click.Group("Change over time")


@group.command()
@table_command
@click.option(
    "--of",
    type=build_choice([TrendOf.TAGS, TrendOf.TOPICS, TrendOf.WORDS]),
    default=TrendOf.TAGS.value,
    help="What grows. Default: tags.",
)
@click.option("--falling", is_flag=True, help="What is losing share, not what is gaining it.")
def growth(collection: Collection, of: str, falling: bool) -> AnyTable:
    """List what gains share over the whole history, or a date range."""
    table = collection.estimate_growth(of, falling)
    return add_sparkline_column(table.without("until", "posts")) if is_table_output() else table


@group.command()
@table_command
@click.argument("terms", nargs=-1, required=True)
@click.option("--share", is_flag=True, help="Plot each term's share of posts, not its count.")
@click.option("--by", type=build_choice(Unit), default=Unit.MONTH.value, help="The length of a period. Default: month.")
@click.option("--words", is_flag=True, help="Take every term as words, even if it is a tag.")
def plot(collection: Collection, terms: tuple[str, ...], share: bool, by: str, words: bool) -> AnyTable:
    """Plot tags, topics and words in one chart.

    A term is a tag, a topic such as "python + web", or else words of titles and notes.
    """
    return collection.plot_terms(*terms, share=share, by=by, words=words)


@group.command(cls=QueryCommand)
@table_command
@click.argument("filter_a", metavar="FILTER")
@click.argument("filter_b", metavar="FILTER")
def compare(collection: Collection, filter_a: str, filter_b: str, limit: int | None, filter: str) -> AnyTable:
    """List what distinguishes two filters' posts, and what they share.

    For example: date:2019 date:2020, user:ann user:bob, site:a.org site:b.org, or two tags.
    """
    table = collection.compare_clusters(filter_a, filter_b).filter(filter)
    if is_table_output() or is_html_export():
        return arrange_side_by_side(table, filter_a, filter_b, limit)
    return table[:limit]
