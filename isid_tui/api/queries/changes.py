"""The table of what each account's latest revision added, removed and modified."""

from collections import Counter
from dataclasses import replace
from functools import cache

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables.row_filter import match_post_rows
from isid_tui.api.tables.table import Table
from isid_tui.engine.curation.latest_changes import find_change_posts, list_latest_changes
from isid_tui.engine.numeric.arrays import Array
from isid_tui.library.revisions.changes import ChangeKind, LinkChange
from isid_tui.model.rows import ChangeRow
lazy from isid_tui.api.queries.suggestions import list_suggestions

_NO_REVISION_NOTE = "No earlier export of these links is known, so there is nothing to compare them with."


def list_changes(snapshot: Snapshot, user: str | None, with_suggestions: bool) -> Table[ChangeRow]:
    """`snapshot` must be a tag snapshot."""
    view = snapshot.view
    latest = list_latest_changes(view.version)
    changes = latest.changes
    if user is not None:
        name = view.get_posts().users[snapshot.get_user_id(user)]
        changes = [change for change in changes if change.user == name]
    if not view.scope.private:
        changes = _select_public(snapshot, changes)
    suggestions = _suggest_tags(snapshot, changes) if with_suggestions else {}
    rows = [
        ChangeRow(
            change=change.kind.value,
            url=change.url,
            title=change.title,
            details=", ".join(change.details),
            suggested=suggestions.get(change.url, ([], []))[0],
            confidence=suggestions.get(change.url, ([], []))[1],
            tags=change.tags,
            notes=change.notes,
            time=change.time,
            user=change.user,
            private=change.private,
        )
        for change in changes
    ]
    if not latest.previous_names:
        note = _NO_REVISION_NOTE
    else:
        note = describe_changes(Counter(change.kind for change in changes), latest.previous_names, view.scope.private)
    table = Table.from_rows(list(ChangeRow.__annotations__), rows, note).with_key_columns("user", "url")
    find_posts = cache(lambda: find_change_posts(view.get_posts(), changes))

    def match_filter(text: str, positions: Array) -> Array:
        return match_post_rows(text, table.columns, list(table.at(positions)), view, find_posts()[positions])

    return replace(table, matcher=match_filter)


def describe_changes(counts: Counter[ChangeKind], previous_names: list[str], include_file_name: bool) -> str:
    previous = previous_names[0] if include_file_name and len(previous_names) == 1 else "the previous export"
    summary = ", ".join(
        f"{counts[kind]:,} {kind}" for kind in (ChangeKind.ADDED, ChangeKind.REMOVED, ChangeKind.MODIFIED)
    )
    return f"Since {previous}: {summary}."


def _select_public(snapshot: Snapshot, changes: list[LinkChange]) -> list[LinkChange]:
    """Returns only data that is public now. A link or tag may have been removed to make it private."""
    index = snapshot.view.get_index()
    posts = find_change_posts(index.posts, changes)
    is_public = (posts >= 0) & index.included_mask[posts]
    tags = iter(index.list_tag_names(posts[is_public]))
    return [
        replace(change, tags=next(tags), details=[]) for change, keep in zip(changes, is_public, strict=True) if keep
    ]


def _suggest_tags(snapshot: Snapshot, changes: list[LinkChange]) -> dict[str, tuple[list[str], list[float]]]:
    """Returns (tags, confidences) for each raw URL that was added without tags, or with ones outside a pruning's."""
    added = [change for change in changes if change.kind is ChangeKind.ADDED]
    untagged = [change.url for change in added if snapshot.view.prunings or not change.tags]
    if not untagged:
        return {}
    posts = snapshot.view.get_posts()
    rows = list(list_suggestions(snapshot).filter("is:new"))
    row_of_url = dict(zip(posts.find_urls([row["url"] for row in rows]).tolist(), rows, strict=True))
    url_rows = zip(untagged, map(row_of_url.get, posts.find_urls(untagged).tolist()), strict=True)
    return {raw_url: (row["suggested"], row["confidence"]) for raw_url, row in url_rows if row}
