"""Carries out the plan of a push or a rollback."""

import time
from collections import defaultdict
from dataclasses import replace

from isid_tui.api.library_file import LibraryFile
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.sync.curated_links import CuratedLinks
from isid_tui.api.sync.edit_restoration import list_marker_sources, restore_spent_edits
from isid_tui.api.sync.link_planner import get_current_link, has_drop_mark
from isid_tui.api.sync.planning import select_unreferenced_tags
from isid_tui.api.sync.pulling import read_pulled_account
from isid_tui.api.sync.push_plan import OutcomeCallback, PushPlan, format_duration
from isid_tui.model.edits import AppliedMarker, Drop
from isid_tui.model.errors import IsidError
from isid_tui.model.remotes import PushStatus, RemoteLink
from isid_tui.runtime.progress import report_progress
from isid_tui.sync.clients.registry import create_client
from isid_tui.sync.compaction import compact_journal
from isid_tui.sync.errors import TransientRemoteError
from isid_tui.sync.interface import Client
from isid_tui.sync.journal import HeldUpdates, Journal, PushEnd, PushStart, SpentDrops
from isid_tui.sync.updates import invert_update
from isid_tui.sync.writer import LinkWriter

RESUME_HINT = "Every write so far is journalled, and the same command resumes the push."


def apply_push(
    library: LibraryFile,
    snapshot: Snapshot,
    plan: PushPlan,
    delete_unused_tags: bool,
    on_outcome: OutcomeCallback | None,
) -> PushPlan:
    """`snapshot` is the latest state of `library`."""
    source = plan.source
    account = read_pulled_account(snapshot.tag_view.version, source.remote)
    if account.content_key != source.pull:
        raise IsidError(f"{source.remote.name} was pulled after this plan was made. Plan the push again.")
    journal = Journal(source.remote)
    has_writes = plan.pending_count > 0
    with journal.lock(), create_client(source.remote) as client:
        writer = LinkWriter(client, journal, source.pull, source.is_rollback)
        try:
            writer.recover_pending_write()
            if source.is_rollback and has_writes:
                _hold_updates(writer, plan)
            elif has_writes and not writer.history.is_interrupted:
                writer.append_record(
                    PushStart(writer.history.next_push_number, list_marker_sources(snapshot.decisions))
                )
            plan = _write_updates(writer, plan, on_outcome)
            _spend_drops(library, snapshot, client, writer)
            if source.is_rollback:
                restore_spent_edits(library, snapshot.tag_view.version, account.user, writer.history)
            if delete_unused_tags:
                plan = replace(plan, deleted_tags=_delete_unused_tags(client, plan.unused_tags))
        except TransientRemoteError as error:
            raise TransientRemoteError(f"{error}\n{RESUME_HINT}", error.retry_after) from None
        if writer.history.is_interrupted and not source.is_rollback:
            writer.append_record(PushEnd(writer.history.next_push_number))
        if has_writes:
            compact_journal(journal, writer.history, source.pull)
    return plan


def _hold_updates(writer: LinkWriter, plan: PushPlan) -> None:
    """Keeps later pushes from repeating what the rollback `plan` reverts, and from resuming its push."""
    source = plan.source
    last_push = writer.history.last_push
    if last_push is None or last_push.push != source.push_number:
        raise IsidError(f"There was another push to {source.remote.name} after this plan was made. Plan it again.")
    reverted = [invert_update(source.updates[position].update) for position in plan.order.tolist()]
    writer.append_record(HeldUpdates((*reverted, *source.unwritten_updates)))


def _write_updates(writer: LinkWriter, plan: PushPlan, on_outcome: OutcomeCallback | None) -> PushPlan:
    rows = list(plan.source.updates)
    positions = [position for position in plan.order.tolist() if rows[position].status is PushStatus.PENDING]
    start_time = time.monotonic()
    remaining_seconds = plan.estimated_seconds
    for index, position in enumerate(positions):
        if index:
            remaining_seconds = (time.monotonic() - start_time) / index * (len(positions) - index)
        step = f"Writing link {index + 1:,} of {len(positions):,}, about {format_duration(remaining_seconds)} left"
        report_progress(step, index / len(positions))
        row = rows[position]
        status, reason = writer.write_update(row.update)
        rows[position] = row._replace(status=status, reason=reason or row.reason)
        if on_outcome:
            on_outcome(position, rows[position])
    return plan.with_updates(rows)


def _spend_drops(library: LibraryFile, snapshot: Snapshot, client: Client, writer: LinkWriter) -> None:
    """Marks the drop of each archived link as spent, so that the user can unarchive the link on the server."""
    history = writer.history
    if not history.unspent_drop_urls and not any(isinstance(decision, Drop) for decision in snapshot.decisions):
        return
    account = read_pulled_account(snapshot.tag_view.version, client.remote)
    curated = CuratedLinks(snapshot.tag_view.version, snapshot.decisions, account.user, account.links)

    def is_pushed(link: RemoteLink) -> bool:
        current = get_current_link(history, link, account.content_key)
        return link.url in history.unspent_drop_urls or has_drop_mark(client, current)

    links_by_post = defaultdict(list)
    for link in filter(curated.is_dropped, account.links):
        links_by_post[curated.post_ids[link.id]].append(link)
    urls = [link.url for links in links_by_post.values() if all(map(is_pushed, links)) for link in links]
    if urls:
        with library.curation.edit_markers() as decisions:
            decisions.append(AppliedMarker(source=account.content_key, user=account.user, urls=tuple(urls)))
    still_dropped = {link.url for links in links_by_post.values() for link in links}.difference(urls)
    if spent_urls := history.unspent_drop_urls - still_dropped:
        writer.append_record(SpentDrops(tuple(sorted(spent_urls))))


def _delete_unused_tags(client: Client, names: list[str]) -> list[str]:
    keys = set(map(client.get_tag_key, select_unreferenced_tags(client, names)))
    tags = [tag for tag in client.list_tags() if client.get_tag_key(tag.name) in keys] if keys else []
    deleted_names = []
    for index, tag in enumerate(tags):
        report_progress("Deleting unused tags", index / len(tags))
        if client.delete_unused_tag(tag):
            deleted_names.append(tag.name)
    return deleted_names
