"""Commands about the users of a collection."""

import click

from isid_tui.cli import options
from isid_tui.cli.decorators import is_table_output, table_command
lazy from isid_tui.api import AnyTable, Collection
lazy from isid_tui.output.charts.plots import add_sparkline_column

group = click.Group("People")


@group.command()
@table_command
@click.argument("name", required=False)
@click.option("--user", metavar="NAME", help="Only this user's communities.")
@click.option(
    "--show",
    type=click.Choice(["members", "urls"]),
    help="With NAME: its members, or its best links. Default: members.",
)
def communities(collection: Collection, name: str | None, user: str | None, show: str | None) -> AnyTable:
    """List the groups of users with shared interests.

    With NAME, which is a community's name or one of its tags, list that community.
    """
    if name is not None and user is not None:
        raise click.UsageError("Give either the NAME of a community or --user, not both.")
    if name is not None:
        community = collection.get_community(name)
        return community.cluster.urls() if show == "urls" else community.members
    if show:
        raise click.UsageError(f"--show needs the NAME of a community, as in: isid communities python --show {show}")
    table = collection.find_communities(user)
    if not is_table_output():
        return table
    return add_sparkline_column(table.without("tags", "reason")) if user is None else table.without("tags", "members")


@group.command()
@table_command
@options.tags
@click.option("--user", metavar="NAME", help="List this user's specialities instead.")
def experts(collection: Collection, tags: tuple[str, ...], user: str | None) -> AnyTable:
    """Rank the experts on the topic of TAGS.

    An expert specializes in it, and saves links that others then save or score highly.
    """
    if bool(tags) == (user is not None):
        raise click.UsageError("Give either TAGS or --user, as in: isid experts python")
    return collection.rank_experts(*tags) if user is None else collection.list_specialities(user)


@group.command()
@table_command
@click.argument("user_name", metavar="[USER]", required=False)
def spam(collection: Collection, user_name: str | None) -> AnyTable:
    """List likely self-promotion, flooding and tag stuffing.

    With USER, list the links that are the evidence. isid mute USER leaves a user out of all results.
    """
    return collection.detect_spam() if user_name is None else collection.list_spam_evidence(user_name)


@group.command()
@table_command
@click.argument("names", nargs=-1, required=True, metavar="USER | --like URL...")
@click.option("--like", is_flag=True, help="The arguments are URLs: list more links like them.")
def recommend(collection: Collection, names: tuple[str, ...], like: bool) -> AnyTable:
    """List the links that USER has not saved and may like."""
    if like:
        return collection.recommend_similar_links(*names)
    if len(names) > 1:
        raise click.UsageError("Give one USER, or --like and any number of URLs.")
    return collection.recommend_links(names[0])
