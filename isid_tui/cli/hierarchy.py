"""Commands about the tag tree."""

import click

from isid_tui.cli.curation import print_saved
from isid_tui.cli.decorators import is_table_output, pass_collection, table_command
lazy from isid_tui.api import AnyTable, Collection

# An outline is longer than other tables by default, so that it has more than the roots.
_DEFAULT_OUTLINE_ROWS = 60


@click.command()
@table_command
@click.argument("tag", required=False)
@click.option("--depth", type=click.IntRange(min=0), help="The number of levels to list below the top.")
@click.option("--all", "minor_roots", is_flag=True, help="Include the tags that are under no main root.")
@click.option("--topics", "lists_topics", is_flag=True, help="List TAG's multi-tag topics, folding near-duplicates.")
def tree(collection: Collection, tag: str | None, depth: int | None, minor_roots: bool, lists_topics: bool) -> AnyTable:
    """Show the hierarchy of tags, or the part under TAG."""
    if lists_topics:
        if tag is None:
            raise click.UsageError("--topics requires TAG, as in: isid tree python --topics")
        return collection.tag_tree.list_topics(tag)
    parameters = click.get_current_context().params
    if not is_table_output() or any(parameters[name] for name in ("filter", "sort", "reverse")):
        return collection.build_tag_tree(tag, depth, minor_roots)
    max_rows = _DEFAULT_OUTLINE_ROWS if parameters["limit"] is None else parameters["limit"]
    return collection.tag_tree.build_outline(tag, depth, minor_roots, max_rows or None)


@click.command()
@pass_collection
@click.argument("names", nargs=-1, required=True, metavar="TAG... [PARENT]")
@click.option("--top", is_flag=True, help="Make each TAG a root, instead of naming a PARENT.")
def move(collection: Collection, names: tuple[str, ...], top: bool) -> None:
    """Move each TAG under PARENT in the tag tree."""
    if top:
        print_saved(collection.curate.move(names))
    elif len(names) > 1:
        print_saved(collection.curate.move(names[:-1], names[-1]))
    else:
        raise click.UsageError("Give either PARENT or --top.")
