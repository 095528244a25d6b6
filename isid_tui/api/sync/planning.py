"""Plans a push or a rollback. It writes nothing, to the server or to the journal."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.sync.curated_links import CuratedLinks
from isid_tui.api.sync.link_planner import LinkPlanner, get_current_link, plan_rollback_update
from isid_tui.api.sync.pulling import read_pulled_account
from isid_tui.api.sync.push_plan import PlanSource, PushPlan, build_push_plan
from isid_tui.api.sync.remotes import get_remote
from isid_tui.model.errors import IsidError
from isid_tui.model.remotes import PushStatus
from isid_tui.runtime.progress import report_progress
from isid_tui.sync.clients.registry import create_client
from isid_tui.sync.errors import RemoteError
from isid_tui.sync.interface import Client
from isid_tui.sync.journal import Journal
from isid_tui.sync.push_history import PushHistory
from isid_tui.sync.updates import TagComparator
from isid_tui.sync.writer import read_pending_result
from isid_tui.text.escaping import format_tag_names

_HELD_WARNING = (
    "Changes that were rolled back are held, although their decisions remain. "
    "isid undo reverts a decision, and isid push --redo plans the changes again."
)
_ROLLBACK_WARNING = (
    "A rollback does not undo decisions, so isid still shows your merges, renames, edits and prunings. "
    "Later pushes hold these changes until you pass --redo."
)


def plan_push(snapshot: Snapshot, name: str | None, rollback: bool, redo: bool) -> PushPlan:
    if rollback and redo:
        raise IsidError("Use either --rollback, which reverts a push, or --redo, which repeats it.")
    with create_client(get_remote(name)) as client:
        planner = _PushPlanner(snapshot, client)
        return planner.plan_rollback() if rollback else planner.plan_push(redo)


def select_unreferenced_tags(client: Client, tags: Sequence[str]) -> list[str]:
    """Returns the `tags` that no saved search, list or rule names. It bisects, since few tags are named."""
    if not tags or not client.list_side_effects(tags):
        return list(tags)
    if len(tags) == 1:
        return []
    middle = len(tags) // 2
    return select_unreferenced_tags(client, tags[:middle]) + select_unreferenced_tags(client, tags[middle:])


class _PushPlanner:
    def __init__(self, snapshot: Snapshot, client: Client) -> None:
        self._snapshot = snapshot
        self._client = client
        self._name = client.remote.name
        self._comparator = TagComparator(client.get_tag_key)
        self._account = read_pulled_account(snapshot.tag_view.version, client.remote)
        self._pull = self._account.content_key
        self._history = PushHistory(Journal(client.remote).read_records(), self._comparator)
        self._stored_names: dict[str, str] = {}
        self._server_error: RemoteError | None = None
        report_progress(f"Checking {self._name}")
        try:
            if intent := self._history.pending_intent:
                self._history.replay_record(read_pending_result(client, intent))
            self._stored_names = {client.get_tag_key(tag.name): tag.name for tag in client.list_tags()}
        except RemoteError as error:
            self._server_error = error

    def plan_push(self, redo: bool) -> PushPlan:
        planner = self._create_link_planner(redo)
        updates = planner.plan_updates(self._account.links)
        warnings = list(planner.iter_warnings())
        if any(row.status is PushStatus.HELD for row in updates):
            warnings.append(_HELD_WARNING)
        source = PlanSource(self._client.remote, self._pull, len(self._account.links), updates)
        note = f"There is nothing to push to {self._name}."
        return self._build_plan(source, warnings, self._history.list_resumed_removals(), note)

    def plan_rollback(self) -> PushPlan:
        if self._history.pending_intent and self._server_error:
            raise self._server_error
        titles = {link.id: link.title for link in self._account.links}
        updates = [
            plan_rollback_update(self._client, update, titles.get(update.id, ""))
            for update in self._history.list_rollback_updates()
        ]
        source = PlanSource(self._client.remote, self._pull, len(self._account.links), updates, is_rollback=True)
        if (push := self._history.last_push) is None:
            return build_push_plan(source, [], [], f"Nothing has been pushed to {self._name}.")
        if not updates:
            note = f"The last push to {self._name} is rolled back already. Earlier pushes cannot be rolled back."
            return build_push_plan(source, [], [], note)
        source = replace(source, push_number=push.push)
        if self._history.is_interrupted:
            remaining = self._create_link_planner(redo=False).plan_updates(self._account.links)
            source = replace(source, unwritten_updates=[row.update for row in remaining])
        warnings = [f"This reverts the push of {push.time[:16].replace('T', ' ')} UTC.", _ROLLBACK_WARNING]
        if reasons := sorted({row.reason for row in updates} - {""}):
            warnings.append(f"{self._name} cannot store every old name, so it {format_tag_names(reasons, 8)}.")
        return self._build_plan(source, warnings, [], "")

    @cached_property
    def _curated(self) -> CuratedLinks:
        snapshot = self._snapshot
        return CuratedLinks(snapshot.tag_view.version, snapshot.decisions, self._account.user, self._account.links)

    def _create_link_planner(self, redo: bool) -> LinkPlanner:
        return LinkPlanner(self._client, self._curated, self._history, self._pull, self._stored_names, redo)

    def _build_plan(self, source: PlanSource, warnings: list[str], removed_tags: list[str], note: str) -> PushPlan:
        """`removed_tags` are those that the push removed before it was interrupted."""
        pending = [row.update for row in source.updates if row.status is PushStatus.PENDING]
        removed = self._comparator.subtract_tags(
            [*removed_tags, *(tag for update in pending for tag in update.remove_tags)], ()
        )
        final_tags = {link.id: get_current_link(self._history, link, self._pull).tags for link in self._account.links}
        final_tags |= {update.id: self._comparator.compute_new_tags(update) for update in pending}
        unused = self._comparator.subtract_tags(removed, (tag for tags in final_tags.values() for tag in tags))
        unused_tags = []
        if removed and not self._server_error:
            try:
                warnings = [*warnings, *self._client.list_side_effects(removed)]
                stored = [tag for tag in unused if self._client.get_tag_key(tag) in self._stored_names]
                unused_tags = select_unreferenced_tags(self._client, sorted(stored))
            except RemoteError as error:
                self._server_error = error
        if self._server_error:
            unchecked = "Saved searches, rules, unused tags and the server's spellings were not checked."
            warnings = [*warnings, f"{unchecked} {self._server_error}"]
        return build_push_plan(source, warnings, unused_tags, note)
