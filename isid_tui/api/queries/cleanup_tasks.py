"""The table of pending cleanup tasks."""

import numpy as np

from isid_tui.api.queries.changes import list_changes
from isid_tui.api.queries.duplicates import count_likely_synonyms
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables.table import Table
from isid_tui.engine.search.state_filters import get_state_mask
from isid_tui.model.rows import CHANGES_CLEANUP_TASK, NEW_UNTAGGED_CLEANUP_TASK, PRUNING_CLEANUP_TASK, ChoreRow
from isid_tui.model.settings import LinkState

# In a personal collection with more tags than this, pruning is listed as a task.
_MAX_UNPRUNED_TAG_COUNT = 500
_TASK_NAMES = frozendict(
    {LinkState.UNTAGGED: "untagged links", LinkState.DEAD: "dead links", LinkState.TWICE: "saved twice"}
)


def _list_revision_tasks(snapshot: Snapshot) -> list[ChoreRow]:
    view = snapshot.view
    is_new = get_state_mask(view, LinkState.NEW) & view.get_index().included_mask
    is_untagged = get_state_mask(view, LinkState.UNTAGGED)
    return [
        ChoreRow(
            chore=CHANGES_CLEANUP_TASK, count=len(list_changes(snapshot, None, with_suggestions=False)), filter=""
        ),
        ChoreRow(chore="new links", count=int(np.count_nonzero(is_new)), filter="is:new"),
        ChoreRow(
            chore=NEW_UNTAGGED_CLEANUP_TASK,
            count=int(np.count_nonzero(is_new & is_untagged)),
            filter="is:new is:untagged",
        ),
    ]


def list_cleanup_tasks(snapshot: Snapshot) -> Table[ChoreRow]:
    """`snapshot` must be a tag snapshot."""
    included = snapshot.view.get_index().included_mask
    rows = []
    for state, name in _TASK_NAMES.items():
        count = int(np.count_nonzero(get_state_mask(snapshot.view, state) & included))
        rows.append(ChoreRow(chore=name, count=count, filter=f"is:{state}"))
    rows.insert(1, ChoreRow(chore="duplicate tags", count=count_likely_synonyms(snapshot), filter=""))
    tag_count = snapshot.view.get_index().totals.tags
    if snapshot.view.get_posts().is_personal and tag_count > _MAX_UNPRUNED_TAG_COUNT:
        rows.insert(2, ChoreRow(chore=PRUNING_CLEANUP_TASK, count=tag_count, filter=""))
    rows[:0] = _list_revision_tasks(snapshot) if snapshot.view.get_posts().has_revisions else []
    pending_rows = [row for row in rows if row["count"]]
    return Table.from_rows(
        list(ChoreRow.__annotations__), pending_rows, "" if pending_rows else "Nothing needs cleaning up."
    )
