"""What a revision added, removed and modified, compared with the sources that were current before it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

lazy from duckdb import DuckDBPyConnection

from isid_tui.library.sources import SourceRecord, format_sql_id_list
lazy from isid_tui.library.revisions.source_links import SaveReader

_FLAGS = ("private", "unread", "archived", "favorite")


class ChangeKind(StrEnum):
    """In the order in which they are listed: there are usually few removals, and those matter most."""

    REMOVED = "removed"
    MODIFIED = "modified"
    ADDED = "added"


@dataclass
class LinkChange:
    """A removed link has the values that it last had. `details` is empty unless it was modified."""

    source: int
    kind: ChangeKind
    user: str
    url: str
    title: str
    notes: str
    tags: list[str]
    time: str | None
    private: bool
    details: list[str]


def find_latest_revisions(sources: Iterable[SourceRecord]) -> list[SourceRecord]:
    """The latest revision of each account that has an earlier one."""
    ordered = sorted((source for source in sources if source.revision), key=lambda source: source.revision or 0)
    return [source for source in {source.account: source for source in ordered}.values() if source.previous]


def find_changes(
    connection: DuckDBPyConnection, revisions: Sequence[SourceRecord], sources: Sequence[SourceRecord]
) -> list[LinkChange]:
    """The changes of each of `revisions`, by kind. `sources` are all of the library's."""
    if not revisions:
        return []
    pairs = [(revision.id, previous) for revision in revisions for previous in revision.previous]
    rows = SaveReader(connection).read_table({source for pair in pairs for source in pair})
    connection.register("compared_saves", rows)
    try:
        current = format_sql_id_list(source.id for source in sources if source.is_current)
        differing_rows = connection.execute(_build_query(pairs, current)).fetchall()
    finally:
        connection.unregister("compared_saves")
    users = {revision.id: revision.user or "" for revision in revisions}
    pull_ids = {source.id for source in sources if source.is_pull}
    mixed_ids = {later for later, earlier in pairs if (later in pull_ids) != (earlier in pull_ids)}
    changes = []
    for source, url, old, new in differing_rows:
        change = _make_link_change(source, users[source], url, old, new)
        if old and new and source in mixed_ids:
            change.details = _list_differences(_remove_format_effects(old, url), _remove_format_effects(new, url))
        changes.append(change)
    order = list(ChangeKind)
    changes = [change for change in changes if change.details or change.kind is not ChangeKind.MODIFIED]
    return sorted(changes, key=lambda change: order.index(change.kind))


def _build_query(pairs: list[tuple[int, int]], current_ids: str) -> str:
    """`pairs` has (revision id, previous source id). A link that a current previous source has is not removed."""
    flags = "".join(f", {flag} := bool_or({flag})" for flag in _FLAGS)
    state = f"""struct_pack(
        title := max(title), notes := coalesce(max(notes), ''), tags := list_sort(list_distinct(flatten(list(tags)))),
        explicit_tags := list_sort(list_distinct(flatten(list(tags[:len(tags) - coalesce(folder_tag_count, 0)])))),
        time := strftime(min(time), '%Y-%m-%dT%H:%M:%SZ'){flags}
    )"""
    return f"""
        WITH pairs(revision, source) AS (VALUES {", ".join(f"({later:d}, {earlier:d})" for later, earlier in pairs)}),
        old AS (
            SELECT revision, url, {state} AS state, bool_or(source IN {current_ids}) AS is_retained
            FROM compared_saves JOIN pairs USING (source) GROUP BY revision, url
        ),
        new AS (
            SELECT source AS revision, url, {state} AS state FROM compared_saves
            WHERE source IN (SELECT revision FROM pairs) GROUP BY source, url
        )
        SELECT revision, url, old.state, new.state FROM old FULL JOIN new USING (revision, url)
        WHERE old.state IS DISTINCT FROM new.state AND NOT (new.state IS NULL AND is_retained)
        ORDER BY coalesce(new.state, old.state).time DESC, url
    """


type _LinkState = dict[str, Any]


def _make_link_change(source: int, user: str, url: str, old: _LinkState | None, new: _LinkState | None) -> LinkChange:
    kind = ChangeKind.MODIFIED
    if old is None or new is None:
        kind = ChangeKind.ADDED if new else ChangeKind.REMOVED
    state = new or old or {}
    details = _list_differences(old, new) if old and new else []
    values = {name: state[name] for name in ("title", "notes", "tags", "time", "private")}
    return LinkChange(source, kind, user, url, details=details, **values)


def _remove_format_effects(state: _LinkState, url: str) -> _LinkState:
    """Returns `state` without what differs between an export file and a pull of the same link.

    A pull has no folders. A file changes whitespace, and has the URL in place of a missing title.
    """
    title, notes = (" ".join(state[name].split()) for name in ("title", "notes"))
    return state | {"title": "" if title == url else title, "notes": notes, "tags": state["explicit_tags"]}


def _list_differences(old: _LinkState, new: _LinkState) -> list[str]:
    """Lists the changed fields. Save times are ignored, since some tools reset them on each export."""
    details = [name for name in ("title", "notes") if old[name] != new[name]]
    details += [f"+{tag}" for tag in new["tags"] if tag not in old["tags"]]
    details += [f"-{tag}" for tag in old["tags"] if tag not in new["tags"]]
    # A flag is None where the format, or the release that read it, does not store it.
    changed_flags = [flag for flag in _FLAGS if {old[flag], new[flag]} == {True, False}]
    return details + [f"now {flag}" if new[flag] else f"no longer {flag}" for flag in changed_flags]
