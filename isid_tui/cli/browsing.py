"""Commands that query topics, clusters, tags and trends."""

from typing import Any

import click

from isid_tui.cli import console, options
from isid_tui.cli.decorators import is_table_output, pass_collection, table_command
from isid_tui.cli.embedding_model import print_search_hint
from isid_tui.cli.options import build_choice, combine
from isid_tui.cli.query_command import QueryCommand
from isid_tui.model.settings import Comparison, Count, Searched, StoryKind, StoryState, TrendOf, Unit
lazy from isid_tui.api import AnyTable, Collection
lazy from isid_tui.api.collection import get_period_unit

group = click.Group("Topics and trends")
_trend_options = combine(
    click.option(
        "--of", type=build_choice(TrendOf), default=TrendOf.TAGS.value, help="The type of item to rank. Default: tags."
    ),
    options.count,
    click.option("--within", metavar="TAG", multiple=True, help="Only within the topic of these tags."),
)


@group.command()
@table_command
@combine(options.tags, options.url, options.user, options.site)
@click.option("--min-users", type=int, default=0, metavar="N", help="Only topics with at least this many users.")
@click.option("--min-tags", type=int, default=0, metavar="N", help="Only topics with at least this many tags.")
@click.option("--coherence", is_flag=True, help="Add the mean text similarity of each topic's pages.")
def topics(collection: Collection, tags: tuple[str, ...], coherence: bool, **filters: Any) -> AnyTable:
    """List the topics that contain all the TAGS."""
    table = collection.topics(*tags, **filters)
    return collection.insights.with_coherence(table) if coherence else table


@group.command()
@table_command
@click.option("--common", is_flag=True, help="A team's common ground: tags by their effective number of users.")
@click.option("--assigned", metavar="WORD", help="The links that are in this theme by meaning, without its word.")
def themes(collection: Collection, common: bool, assigned: str | None) -> AnyTable:
    """List a few dozen themes that cover most posts."""
    if common and assigned:
        raise click.UsageError("--common and --assigned cannot be combined.")
    if assigned:
        return collection.list_assigned_links(assigned)
    return collection.find_common_ground() if common else collection.themes()


@group.command()
@table_command
@combine(options.tags, options.user, options.site)
def urls(collection: Collection, tags: tuple[str, ...], **filters: str | None) -> AnyTable:
    """List the URLs saved with all the TAGS."""
    cluster = collection.cluster(*tags, **filters)
    export_to = click.get_current_context().params["export_to"]
    is_html = str(export_to).lower().endswith((".html", ".htm"))
    return cluster.bookmarks() if is_html else cluster.urls()


@group.command()
@table_command
@combine(options.tags, options.url, options.site)
@click.option("--earliest", is_flag=True, help="Sort by each user's first post since the topic took off.")
def users(collection: Collection, tags: tuple[str, ...], earliest: bool, **filters: str | None) -> AnyTable:
    """List the users who put all the TAGS on one post."""
    cluster = collection.cluster(*tags, **filters)
    return cluster.list_earliest_users() if earliest else cluster.users()


@group.command("tags")
@table_command
@combine(options.tags, options.url, options.user, options.site)
def tag_list(collection: Collection, tags: tuple[str, ...], **filters: str | None) -> AnyTable:
    """List every tag, or those used with TAGS, on a URL or by a user."""
    if tags or any(filters.values()):
        return collection.cluster(*tags, **filters).tags()
    return collection.tags()


@group.command()
@table_command
@combine(options.tags, options.user)
def sites(collection: Collection, tags: tuple[str, ...], user: str | None) -> AnyTable:
    """List the top sites, of all posts or of a topic."""
    return collection.cluster(*tags, user=user).sites()


@group.command()
@table_command
@options.required_tags
@click.option(
    "--broader", "kind", flag_value="broader", help="Topics made of some of the tags, or one tag's ancestors."
)
@click.option("--narrower", "kind", flag_value="narrower", help="Topics with more tags instead.")
def related(collection: Collection, tags: tuple[str, ...], kind: str | None) -> AnyTable:
    """List other topics that share posts with TAGS."""
    cluster = collection.cluster(*tags)
    if kind == "broader":
        return cluster.broader()
    if kind == "narrower":
        return cluster.narrower()
    return cluster.related()


@group.command()
@table_command
@click.argument("user")
def similar(collection: Collection, user: str) -> AnyTable:
    """List the people whose interests are most like USER's."""
    return collection.similar_users(user)


@group.command(cls=QueryCommand)
@table_command
@click.argument("words", nargs=-1)
@options.user
@options.semantic
def links(collection: Collection, words: tuple[str, ...], user: str | None, semantic: bool | None) -> AnyTable:
    """List the links, newest first, or the best matches of WORDS.

    It looks in titles, notes, tags, URLs and fetched text. A word may also be '#tag', date:2019..2020, is:untagged,
    is:dead, is:several, is:twice, is:private, is:new or is:unread. OR between two words accepts either.
    """
    table = collection.links(" ".join(words), user, forgiving=is_table_output(), semantic=_resolve_semantic(semantic))
    if table.semantic_search:
        print_search_hint(collection, table)
    if not is_table_output():
        return table
    # The `match` column already has the relevant excerpt of the notes.
    omitted_columns = ["notes"] if "match" in table.columns else []
    return table.without(*omitted_columns, *(["user"] if collection.is_personal else []))


@group.command(cls=QueryCommand)
@table_command
@click.argument("words", nargs=-1, required=True)
@click.option("--only", type=build_choice(Searched), help="Only results of this type.")
@options.semantic
def search(collection: Collection, words: tuple[str, ...], only: str | None, semantic: bool | None) -> AnyTable:
    """Find tags, users and links."""
    table = collection.search(" ".join(words), only, _resolve_semantic(semantic))
    print_search_hint(collection, table)
    return table


def _resolve_semantic(semantic: bool | None) -> bool | None:
    """Without the option, only the aligned table has matches by meaning, and only if the model is present."""
    return semantic if is_table_output() else bool(semantic)


@group.command()
@table_command
@combine(options.period, options.epsilon, _trend_options)
@click.option("--by", type=build_choice(Unit), help="The length of a period. Default: month.")
@options.measure
@click.option("--falling", is_flag=True, help="What fell, not what rose.")
@click.option("--compare", type=build_choice(Comparison), help="Set several ε or all measures side by side.")
def trends(
    collection: Collection,
    period: str | None,
    of: str,
    by: str | None,
    count: str | None,
    within: tuple[str, ...],
    compare: str | None,
    epsilon: float,
    measure: str,
    falling: bool,
    limit: int | None,
    filter: str,
) -> AnyTable:
    """List what rose in a month, or in every month. --limit is for each period."""
    trend_queries = collection.trending(of, by or get_period_unit(period), count, within)
    if compare:
        period = period or trend_queries.latest
        return trend_queries.compare(compare, period, epsilon, measure, falling=falling, limit=limit, filter=filter)
    return trend_queries.table(period, epsilon, measure, falling, limit, filter)


@group.command(cls=QueryCommand)
@table_command
@click.argument("words", nargs=-1)
@options.period
@click.option("--kind", type=build_choice(StoryKind), help="Only events, or only phases.")
@click.option(
    "--state", type=build_choice(StoryState), help="Only this state. rising and faded include long-term changes."
)
@click.option("--links", is_flag=True, help="List the links of the strongest of these stories instead, best first.")
def stories(
    collection: Collection,
    words: tuple[str, ...],
    kind: str | None,
    state: str | None,
    period: str | None,
    links: bool,
) -> AnyTable:
    """List the events and phases, or those with WORDS."""
    table = collection.stories(kind, state, period).filter(" ".join(words))
    if links and table:
        story = collection.story(table[0])
        return story.cluster.best().with_note(f"{story.row['name']}, {story.row['start']} to {story.row['end']}")
    if is_table_output():
        omitted_columns = ("users", "first_user") if collection.is_personal else ()
        table = table.without("usual", "words", "links", *omitted_columns)
        return table if any(table.column("annual_change")) else table.without("annual_change")
    return table


@group.command()
@table_command
@click.argument("period")
@combine(options.tags, options.url)
@click.option(
    "--count",
    type=build_choice(Count),
    default=Count.BOOKMARKS.value,
    help="Only the posts of new users, or of new URLs.",
)
@click.option(
    "--show", type=build_choice(["urls", "users", "tags"]), default="urls", help="What to list. Default: urls."
)
@click.option(
    "--of", type=build_choice(TrendOf), help="With words, TAGS are words. Default: words only if they are not tags."
)
def why(
    collection: Collection, period: str, tags: tuple[str, ...], url: str | None, count: str, show: str, of: str | None
) -> AnyTable:
    """List what made TAGS, or words, rise in PERIOD."""
    cluster = collection.cluster(*tags, url=url)
    if of == TrendOf.WORDS or (of is None and cluster.note):
        word_cluster = collection.cluster(url=url).with_words(*tags)
        if of or not word_cluster.note:
            cluster = word_cluster
    cluster = cluster.counted_in(period, count)
    if show == "users":
        return cluster.users()
    if show == "tags":
        return cluster.tags()
    return cluster.urls()


@group.command()
@table_command
@combine(options.tags, options.url, options.user, options.site)
def posts(collection: Collection, tags: tuple[str, ...], **filters: str | None) -> AnyTable:
    """List the stored posts, with their tags as typed."""
    if tags or any(filters.values()):
        return collection.cluster(*tags, **filters).posts()
    return collection.posts()


@group.command()
@pass_collection
@options.output
@click.option("--limit", hidden=True, expose_value=False)
def stats(collection: Collection, output: str) -> None:
    """Show the library's totals and languages."""
    console.write_object({**collection.stats(), "languages": collection.list_languages()}, output)
