"""Commands that make, list and undo the curator's decisions, and write the collection that results."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from isid_tui.cli import console, options
from isid_tui.cli.decorators import is_table_output, pass_collection, table_command
from isid_tui.cli.embedding_model import print_model_hint
from isid_tui.model.settings import Subjects, parse_fraction
lazy from isid_tui.api import AnyTable, Collection, Table
lazy from isid_tui.api.curation.curator import is_accepted_synonym, select_accepted_tags
lazy from isid_tui.model.rows import Row
lazy from isid_tui.output.export.full.writing import export_all
lazy from isid_tui.text.escaping import pluralize

group = click.Group("Curation")
_user_option = click.option("--user", metavar="NAME", help="Change only this user's posts. Default: everyone's.")


def print_saved(decision: str) -> None:
    console.print_stderr(f"Saved: {decision}. isid undo reverts it.")


def _read_urls(arguments: Sequence[str]) -> list[str]:
    """Returns the URLs in `arguments`, and those on standard input if one argument is "-"."""
    stdin_urls = [_parse_url_line(line) for line in sys.stdin if line.strip()] if "-" in arguments else []
    return [*(raw_url for raw_url in arguments if raw_url != "-"), *stdin_urls]


def _split_tag_names(collection: Collection, arguments: Sequence[str]) -> list[str]:
    """Splits `arguments` at commas, as the explorer does, except an argument that is an existing tag name."""
    tag_collection = collection.using(subjects=Subjects.TAGS)
    parts = ([name] if "," not in name or tag_collection.cluster(name) else name.split(",") for name in arguments)
    return [name for names in parts for name in names if name.strip()]


def _apply_filter_option[RowT: Row](table: Table[RowT]) -> Table[RowT]:
    """Applies --filter to `table`, so that --accept affects only the matching rows."""
    return table.filter(click.get_current_context().params["filter"])


def _parse_url_line(line: str) -> str:
    """Returns the `url` of a row written with --output jsonl, or else `line` itself."""
    try:
        return str(json.loads(line)["url"])
    except ValueError, KeyError, TypeError:
        if line.startswith(("URL  ", "url,")):
            raise click.UsageError("Standard input is a table. Give the first command --output jsonl.") from None
        return line


@group.command()
@pass_collection
@click.argument("url")
@options.required_tags
@_user_option
def tag(collection: Collection, url: str, tags: tuple[str, ...], user: str | None) -> None:
    """Add TAGS to a link. With - for URL, to each one on standard input."""
    print_saved(collection.curate.tag(_read_urls([url]), *_split_tag_names(collection, tags), user=user))


@group.command()
@pass_collection
@click.argument("url")
@options.required_tags
@_user_option
def untag(collection: Collection, url: str, tags: tuple[str, ...], user: str | None) -> None:
    """Remove TAGS from a link. With - for URL, from each one on standard input."""
    print_saved(collection.curate.untag(_read_urls([url]), *_split_tag_names(collection, tags), user=user))


@group.command()
@table_command
@click.option(
    "--accept",
    type=parse_fraction,
    metavar="CONFIDENCE",
    help="Add every suggested tag that has at least this confidence, such as 0.8, and list those.",
)
@options.user
def suggest(collection: Collection, accept: float | None, user: str | None) -> AnyTable:
    """Suggest tags for untagged links, most confident first."""
    table = collection.insights.suggestions(user)
    if accept is None:
        return table
    table = _apply_filter_option(table)
    print_saved(collection.curate.accept(table, accept, user=user))
    added = []
    for row in table:
        if tags := select_accepted_tags(row, accept):
            added.append(row | {"suggested": tags, "confidence": row["confidence"][: len(tags)]})
    return Table.from_rows(table.columns, added)


@group.command()
@pass_collection
@click.argument("urls", nargs=-1, required=True)
@_user_option
def drop(collection: Collection, urls: tuple[str, ...], user: str | None) -> None:
    """Leave links out of the collection. - reads them from standard input."""
    print_saved(collection.curate.drop(_read_urls(urls), user=user))


@group.command()
@pass_collection
@options.required_tags
@_user_option
def remove(collection: Collection, tags: tuple[str, ...], user: str | None) -> None:
    """Remove TAGS from every link that has them now."""
    untagged_count = collection.curate.count_usage(tags, user=user).exclusive_link_count
    print_saved(collection.curate.remove(tags, user=user))
    if untagged_count:
        console.print_stderr(f"That left {pluralize(untagged_count, 'link')} with no tag. isid suggest proposes some.")


@group.command()
@pass_collection
@options.required_tags
@click.argument("into")
def merge(collection: Collection, tags: tuple[str, ...], into: str) -> None:
    """Count each of TAGS as the tag INTO."""
    print_saved(collection.curate.merge_all((tag, into) for tag in tags))


@group.command()
@pass_collection
@click.argument("tag")
@click.argument("to")
def rename(collection: Collection, tag: str, to: str) -> None:
    """Show TAG under the name TO."""
    print_saved(collection.curate.rename(tag, to))


@group.command()
@pass_collection
def normalize(collection: Collection) -> None:
    """Make exports write each tag in one spelling, not as typed."""
    print_saved(collection.curate.normalize())


@group.command()
@pass_collection
@click.argument("tag")
@click.argument("other")
def apart(collection: Collection, tag: str, other: str) -> None:
    """Split the spelling TAG from OTHER, and never suggest the pair."""
    print_saved(collection.curate.keep_apart(tag, other))


@group.command()
@pass_collection
@options.required_tags
def hide(collection: Collection, tags: tuple[str, ...]) -> None:
    """Leave TAGS out of topics and trends."""
    print_saved(collection.curate.hide(tags))


@group.command()
@table_command
@click.option("--mark", metavar="TAG", help="Treat this tag as housekeeping.")
@click.option("--unmark", metavar="TAG", help="Treat this tag as a subject, even if it is detected.")
def housekeeping(collection: Collection, mark: str | None, unmark: str | None) -> AnyTable:
    """List the tags left out of stories and themes, and why."""
    if mark is not None and unmark is not None:
        raise click.UsageError("--mark and --unmark are separate decisions. Give one at a time.")
    if mark is not None:
        print_saved(collection.curate.mark_housekeeping(mark))
    if unmark is not None:
        print_saved(collection.curate.unmark_housekeeping(unmark))
    return collection.list_housekeeping_tags()


@group.command()
@pass_collection
@click.argument("user")
def mute(collection: Collection, user: str) -> None:
    """Leave USER's posts out of everything."""
    print_saved(collection.curate.mute(user))


@group.command()
@pass_collection
@options.required_tags
@click.option("--name", default="", help="A name for the topic.")
@click.option("--remove", is_flag=True, help="Unpin it instead.")
def pin(collection: Collection, tags: tuple[str, ...], name: str, remove: bool) -> None:
    """Keep the topic of TAGS at the top of the list."""
    curate = collection.curate
    print_saved(curate.unpin(tags) if remove else curate.pin(tags, name))


@group.command()
@table_command
@click.option(
    "--accept",
    type=parse_fraction,
    metavar="SCORE",
    help="Merge every pair of synonyms with at least this score, such as 0.9, and list those.",
)
@options.semantic
def duplicates(collection: Collection, accept: float | None, semantic: bool | None) -> AnyTable:
    """List probable synonyms and narrower tags. Resolve with merge, move or apart."""
    table = collection.curate.duplicates(semantic=semantic)
    print_model_hint(collection)
    if accept is not None:
        table = _apply_filter_option(table)
        table = table.at([index for index, row in enumerate(table) if is_accepted_synonym(row, accept)])
        print_saved(collection.curate.merge_all((row["tag"], row["into"]) for row in table))
    return table.without("family") if is_table_output() else table


@group.command()
@table_command
@options.user
def changes(collection: Collection, user: str | None) -> AnyTable:
    """List what the latest export added, modified and removed."""
    table = collection.list_changes(user)
    if not is_table_output():
        return table
    return table.without("confidence", "tags", "notes", "time", "private", *["user"] * collection.is_personal)


@group.command()
@table_command
def decisions(collection: Collection) -> AnyTable:
    """List what has been decided, newest first."""
    return collection.curate.decisions()


@group.command()
@pass_collection
@click.argument("number", type=int, required=False)
def undo(collection: Collection, number: int | None) -> None:
    """Undo the last decision, or the one with this NUMBER."""
    console.print_stderr(f"Undone: {collection.curate.undo(number)}.")


@group.command()
@pass_collection
def redo(collection: Collection) -> None:
    """Redo the decision that was last undone."""
    console.print_stderr(f"Redone: {collection.curate.redo()}.")


@group.command()
@pass_collection
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@options.user
@click.option("--public", is_flag=True, help="For others: leave out what is private, hidden or muted.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@click.option(
    "--format",
    "format_name",
    metavar="NAME",
    help="Write a new file as html, linkding, pinboard, xml, xbel, csv or markdown, whatever the source is.",
)
@click.option("--folder-tags", is_flag=True, help="Write the tags that come from folders as tags too.")
def export(
    collection: Collection,
    file: Path,
    user: str | None,
    public: bool,
    force: bool,
    format_name: str | None,
    folder_tags: bool,
) -> None:
    """Write the whole curated collection, to import it again.

    With the extension of your own export, FILE is that export with only your decisions changed. Otherwise it is
    .html for browsers and most tools, .json for Pinboard, .csv, .md, .xml or .xbel.
    """
    console.print_stderr(export_all(collection, file, public, user, force, format_name, folder_tags))
