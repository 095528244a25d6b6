"""Updates decisions for a new revision: edits that the revision already contains are marked as applied."""

from collections.abc import Iterable

from isid_tui.engine.curation.spent_edits import find_spent_edits
from isid_tui.engine.index.tag_index import Scope
from isid_tui.engine.library_version import LibraryVersion
from isid_tui.engine.view import View
from isid_tui.library.curation.store import CurationStore
from isid_tui.model.decisions import Hide, Merge, Rename, iter_steps
from isid_tui.model.edits import AppliedMarker, Edit
from isid_tui.text.escaping import pluralize


def mark_applied_edits(curation: CurationStore, version: LibraryVersion, revisions: Iterable[tuple[str, str]]) -> str:
    """Marks the edits that `revisions` already contain, and returns a notice for the user, or "".

    `revisions` has a (content key, user) pair for each new revision. The user "" means all users.
    """
    if not any(isinstance(step, Edit) for step in iter_steps(curation.read())):
        return ""
    with curation.edit_markers() as decisions:
        view = View(version, Scope(), [decision for decision in decisions if not isinstance(decision, Hide)])
        markers = list(filter(None, [find_spent_edits(view, source, user) for source, user in revisions]))
        decisions += markers
    if not (
        count := sum(len({*marker.urls, *(url for _, urls in marker.links for url in urls)}) for marker in markers)
    ):
        return ""
    return f"This revision already has your edits of {pluralize(count, 'link')}, so they will not be applied again."


def remove_applied_markers(curation: CurationStore, source: str) -> None:
    """Deletes the `AppliedMarker` markers of the removed revision whose content key is `source`."""

    def is_marker(decision: object) -> bool:
        return isinstance(decision, AppliedMarker) and decision.source == source

    if any(map(is_marker, curation.read())):
        with curation.edit_decisions() as decisions:
            decisions[:] = [decision for decision in decisions if not is_marker(decision)]


def describe_rules(curation: CurationStore) -> str:
    """Returns a notice that existing merges and renames apply to a newly loaded account, or "" if there are none."""
    count = sum(isinstance(step, Merge | Rename) for step in iter_steps(curation.read()))
    if not count:
        return ""
    return f"This library has {pluralize(count, 'rule')} for merging or renaming tags. Rules apply to these links too."
