"""The tables in which a push is reviewed: its plan, the rows chosen from it, and its results."""

from collections.abc import Collection

from isid_tui.api.sync.push_plan import PushPlan
from isid_tui.api.tables.columns import build_list_column
from isid_tui.model.remotes import PushStatus
from isid_tui.model.rows import Row

PROBLEM_STATUSES = (PushStatus.CONFLICT, PushStatus.FAILED, PushStatus.ADJUSTED, PushStatus.SKIPPED)
_STATUS_ORDER = (*PROBLEM_STATUSES, PushStatus.PENDING, PushStatus.WRITTEN, PushStatus.UNCHANGED, PushStatus.HELD)


def format_change(row: Row) -> str:
    """Formats a `PushRow` as in "archive +added -removed"."""
    flag = {None: [], True: ["archive"], False: ["unarchive"]}[row["archive"]]
    return " ".join([*flag, *(f"+{tag}" for tag in row["add_tags"]), *(f"-{tag}" for tag in row["remove_tags"])])


def build_review_table(plan: PushPlan) -> PushPlan:
    """Returns `plan` with a `change` column, and with conflicts and other problems first."""
    changes = dict(zip(plan.order.tolist(), map(format_change, plan), strict=True))
    column = build_list_column([changes.get(position, "") for position in range(len(plan.source.updates))])
    ranks = list(map(_STATUS_ORDER.index, plan.column("status")))
    return plan.with_columns(change=column).at(sorted(range(len(plan)), key=ranks.__getitem__))


def exclude_urls(plan: PushPlan, urls: Collection[str]) -> PushPlan:
    return plan.at([index for index, url in enumerate(plan.column("url")) if url not in urls])
