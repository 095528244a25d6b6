"""The command that prunes the tags to a vocabulary."""

from collections.abc import Sequence

import click

from isid_tui.cli import console
from isid_tui.cli.curation import print_saved
from isid_tui.cli.decorators import is_table_output, table_command
from isid_tui.cli.embedding_model import print_model_hint
from isid_tui.model.pruning import DEFAULT_MIN_CONFIDENCE, MIN_LIKELY_CONFIDENCE
lazy from isid_tui.api import AnyTable, Collection
lazy from isid_tui.api.pruning.plan import PruningPlan
lazy from isid_tui.text.escaping import pluralize

_MAX_LISTED_LINKS = 10


@click.command()
@table_command
@click.option("--max-tags", type=click.IntRange(min=1), required=True, metavar="N", help="How many tags to retain.")
@click.option("--keep", multiple=True, metavar="TAG", help="Retain this tag. Repeatable.")
@click.option("--remove", multiple=True, metavar="TAG", help="Remove this tag. Repeatable.")
@click.option("--merge", multiple=True, metavar="TAG=INTO", help="Merge TAG into INTO, and retain INTO. Repeatable.")
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=DEFAULT_MIN_CONFIDENCE,
    metavar="P",
    help=f"Give a link a replacement tag only with this confidence. Default: {DEFAULT_MIN_CONFIDENCE}.",
)
@click.option("--links", is_flag=True, help="List the change to each link instead of the action for each tag.")
@click.option("--accept", is_flag=True, help="Apply the whole plan, as one decision.")
@click.option("--user", metavar="NAME", help="Prune only this user's posts. Default: everyone's.")
def prune(
    collection: Collection,
    max_tags: int,
    keep: tuple[str, ...],
    remove: tuple[str, ...],
    merge: tuple[str, ...],
    min_confidence: float,
    links: bool,
    accept: bool,
    user: str | None,
) -> AnyTable:
    """Propose N tags to retain, and merge or remove the others."""
    if accept:
        _check_accept_options()
    targets = _parse_merges(collection, merge)
    plan = collection.curate.plan_pruning(
        max_tags, keep=keep, remove=remove, merge=targets, user=user, min_confidence=min_confidence
    )
    print_model_hint(collection)
    notes = [plan.note, *_describe_uncertainty(plan), *_list_untagged_links(plan)]
    if accept:
        console.print_stderr("\n".join(notes))
        print_saved(collection.curate.prune(plan))
        notes = []
    else:
        hint = f"--limit {plan.summary.tags_after} lists the retained tags, and --links the changed links. "
        notes.append(f"Nothing was changed. {'' if links else hint}--accept applies it.")
    table = _format_changes(collection, plan) if links else _format_actions(plan)
    return table.with_note("\n".join(notes))


def _check_accept_options() -> None:
    arguments = click.get_current_context().params
    if arguments["filter"]:
        raise click.UsageError(
            "--accept applies the whole plan, so it takes no --filter. Change it with --keep, --remove or --merge."
        )
    if arguments["export_to"]:
        raise click.UsageError("Run --export and --accept separately, since an exported plan can omit private links.")


def _parse_merges(collection: Collection, arguments: Sequence[str]) -> dict[str, str]:
    """A tag can contain "=", so each of `arguments` is split where both sides are tags, if there is such a position."""
    targets: dict[str, str] = {}
    for argument in arguments:
        pairs = [(argument[:index], argument[index + 1 :]) for index, text in enumerate(argument) if text == "="]
        pairs = [pair for pair in pairs if all(map(str.strip, pair))]
        if not pairs:
            raise click.UsageError(f"--merge takes TAG=INTO, as in js=javascript, not {argument}.")
        tag, into = next((pair for pair in pairs if all(map(collection.cluster, pair))), pairs[0])
        if targets.setdefault(tag, into) != into:
            raise click.UsageError(f"--merge gives {tag} two targets, {targets[tag]} and {into}. Omit one.")
    return targets


def _describe_uncertainty(plan: PruningPlan) -> list[str]:
    if not (count := plan.summary.uncertain_links):
        return []
    return [
        f"The new tag is uncertain for {pluralize(count, 'link')}. --links --filter uncertain lists them, "
        f"and --min-confidence {MIN_LIKELY_CONFIDENCE} gives them none."
    ]


def _list_untagged_links(plan: PruningPlan) -> list[str]:
    count = plan.summary.untagged_links
    if not count:
        return []
    rows = plan.list_link_changes()[: min(count, _MAX_LISTED_LINKS)]
    lines = [f"  {row['url']} (had {', '.join(row['remove_tags'])})" for row in rows]
    if count > len(rows):
        lines.append(f"  and {count - len(rows):,} more, which --links lists first")
    return ["Left with no tag:", *lines]


def _format_actions(plan: PruningPlan) -> AnyTable:
    return plan.indent_tags() if is_table_output() else plan


def _format_changes(collection: Collection, plan: PruningPlan) -> AnyTable:
    table = plan.list_link_changes()
    return table.without("tags", *["user"] * collection.is_personal) if is_table_output() else table
