"""The command that writes decisions to a bookmark server."""

from pathlib import Path
from typing import cast

import click

from isid_tui.cli import console, options
from isid_tui.model.errors import IsidError
from isid_tui.model.remotes import PushRow, PushStatus
lazy from isid_tui.api import AnyTable, Collection, Library, Table
lazy from isid_tui.api.sync.push_plan import PushPlan, format_duration
lazy from isid_tui.api.sync.push_review import format_change
lazy from isid_tui.api.sync.pushing import RESUME_HINT
lazy from isid_tui.api.sync.remotes import get_remote
lazy from isid_tui.model.decisions import Hide, Mute
lazy from isid_tui.output.export.table_export import export
lazy from isid_tui.text.escaping import format_tag_names, pluralize

_ROUTINE_STATUSES = (PushStatus.PENDING, PushStatus.WRITTEN, PushStatus.UNCHANGED, PushStatus.HELD)
_MAX_LISTED_TAGS = 8


@click.command()
@click.argument("name", required=False)
@click.option("--apply", is_flag=True, help="Carry out the plan. Without it, nothing is written.")
@click.option("--rollback", is_flag=True, help="Plan the inverse of the last push.")
@click.option("--redo", is_flag=True, help="Also plan the changes that were rolled back, or that the server reverted.")
@click.option("--delete-unused-tags", is_flag=True, help="With --apply, delete the tags that this push leaves unused.")
@click.option("--filter", "filter_text", default="", help="Plan and write only the rows that contain these words.")
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help=f"Print at most N rows; 0 for all. All are written. Default: {options.DEFAULT_TABLE_ROWS} in a table.",
)
@options.combine(options.sort_options, options.output, options.export_options, options.db)
def push(
    name: str | None,
    apply: bool,
    rollback: bool,
    redo: bool,
    delete_unused_tags: bool,
    filter_text: str,
    limit: int | None,
    sort: str | None,
    reverse: bool,
    output: str,
    export_to: Path | None,
    private: bool,
    force: bool,
    db: Path | None,
) -> None:
    """Plan or write your tag changes to a remote.

    It changes only tags, and archives dropped links. A link whose tags changed since the pull is skipped.
    """
    if apply and export_to:
        raise click.UsageError("--export writes the plan. For the results of --apply, use --output csv or json.")
    collection = _open_collection(db, name)
    plan = _sort_plan(collection.plan_push(name, rollback, redo).filter(filter_text), sort, reverse)
    if apply:
        plan = _apply_plan(collection, plan, delete_unused_tags)
    if export_to:
        _export_plan(collection, plan[: limit or None], export_to, private, force)
    else:
        _print_rows(plan, output, limit, is_sorted=bool(sort) or reverse)
    if not apply:
        _print_warnings(plan)
    console.print_stderr(plan.describe_statuses() if plan else _get_empty_note(plan))
    if apply:
        _finish_push(plan)
    else:
        _print_next_steps(plan)


def _open_collection(db: Path | None, name: str | None) -> Collection:
    remote = get_remote(name)
    library = Library(db)
    if not library.exists():
        raise IsidError(f"There is no library at {library.path}.\nRun isid pull {remote.name} first.")
    collection = library.open()
    console.print_stderr(collection.notice)
    return collection


def _sort_plan(plan: PushPlan, column: str | None, reverse: bool) -> PushPlan:
    if column:
        plan = plan.sort(column)
    return plan[::-1] if reverse else plan


def _apply_plan(collection: Collection, plan: PushPlan, delete_unused_tags: bool) -> PushPlan:
    _print_warnings(plan)
    finished_positions: list[int] = []
    try:
        return collection.apply_push(plan, delete_unused_tags, lambda position, _: finished_positions.append(position))
    except KeyboardInterrupt:
        link_count = pluralize(plan.pending_count, "link")
        console.print_stderr(f"Stopped after {len(finished_positions):,} of {link_count}.\n{RESUME_HINT}")
        raise


def _export_plan(collection: Collection, plan: PushPlan, path: Path, private: bool, overwrite: bool) -> None:
    """A plan has no public form, since it names tags and links as the server stores them."""
    snapshot = collection.snapshot
    if not private and (snapshot.has_private or any(isinstance(each, Hide | Mute) for each in snapshot.decisions)):
        raise IsidError("The plan may name private or hidden links and tags. Add --private to export it with them.")
    if path.suffix.lower() in (".html", ".htm") and not path.stem.lower().endswith(".page"):
        raise IsidError(f"{path}: a plan is not a bookmarks file. For a web page, end the name in .page.html.")
    title = f"{'Rollback on' if plan.source.is_rollback else 'Push to'} {plan.source.remote.name}"
    console.print_stderr(export(collection, lambda _: cast("AnyTable", plan), path, title, private, overwrite))


def _get_empty_note(plan: PushPlan) -> str:
    return "No row of the plan matches --filter." if plan.source.updates else plan.note


def _print_warnings(plan: PushPlan) -> None:
    console.print_stderr("\n".join(plan.warnings))


def _print_rows(plan: PushPlan, output: str, limit: int | None, is_sorted: bool) -> None:
    if output != "table":
        console.write_table(plan[: limit or None], output)
        return
    rows = list(plan)
    if not is_sorted:
        rows.sort(key=lambda row: (row["status"] in _ROUTINE_STATUSES, row["status"] == PushStatus.HELD))
    displayed = rows[: options.DEFAULT_TABLE_ROWS if limit is None else limit or None]
    console.write_table(_build_display_table(displayed), output)
    if len(displayed) < len(rows):
        console.print_stderr(f"{len(displayed):,} of {len(rows):,} rows are shown. --limit 0 shows all.")
    # A reason would not fit in a column, so each one is printed once, below the table.
    urls_by_reason: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        if row["reason"] and row["status"] not in _ROUTINE_STATUSES:
            urls_by_reason.setdefault((row["status"], row["reason"]), []).append(row["url"])
    for (status, reason), urls in urls_by_reason.items():
        console.print_stderr("\n".join([f"{status.capitalize()}: {reason}", *(f"  {url}" for url in urls)]))


def _build_display_table(rows: list[PushRow]) -> AnyTable:
    cells = [{"status": row["status"], "change": format_change(row), "url": row["url"]} for row in rows]
    return Table.from_rows(["status", "change", "url"], cells)


def _print_next_steps(plan: PushPlan) -> None:
    if plan.unused_tags:
        console.print_stderr(
            f"--delete-unused-tags also deletes {pluralize(len(plan.unused_tags), 'tag')} that this leaves unused: "
            f"{format_tag_names(plan.unused_tags, _MAX_LISTED_TAGS)}."
        )
    if plan.pending_count:
        console.print_stderr(
            f"Nothing was written. --apply writes {pluralize(plan.pending_count, 'link')}, "
            f"in about {format_duration(plan.estimated_seconds)}."
        )


def _finish_push(plan: PushPlan) -> None:
    """Raises IsidError if the server rejected a write. A conflict is no error, since the next pull resolves it."""
    statuses = plan.column("status")
    if plan.deleted_tags:
        console.print_stderr(f"Deleted {pluralize(len(plan.deleted_tags), 'unused tag')}.")
    if not plan.source.is_rollback and PushStatus.CONFLICT in statuses:
        console.print_stderr("After isid pull, the links with a conflict are planned again.")
    if not plan.source.is_rollback and PushStatus.WRITTEN in statuses:
        console.print_stderr("isid push --rollback plans the inverse of this push.")
    if plan.source.is_rollback and PushStatus.WRITTEN in statuses:
        console.print_stderr("Run isid pull before you undo a decision, so that isid has the restored tags.")
    if failed_count := statuses.count(PushStatus.FAILED):
        raise IsidError(f"{plan.source.remote.name} rejected {pluralize(failed_count, 'write')}.")
