"""Gives a newly pulled account the decisions that were made on its export file, opened without a library."""

from isid_tui.api.library_file import LibraryFile
from isid_tui.api.revising import mark_applied_edits
from isid_tui.engine.text.tag_normalization import make_loose_key
from isid_tui.library import saves
from isid_tui.library.curation import locations, relocation
from isid_tui.library.curation.minhash import Sketch
from isid_tui.library.curation.store import subtract_decisions
from isid_tui.model.decisions import Decision, Merge, Normalize, Rename
from isid_tui.model.edits import count_decisions
from isid_tui.text.escaping import pluralize


def import_file_decisions(library: LibraryFile, user: str) -> list[str]:
    """Copies the decisions for the account of `user`, unless `library` has some of them. Returns notices.

    A rule applies to the whole library, so one that would rewrite a tag of another user is left out.
    """
    if not locations.has_location_records():
        return []
    version = library.open_version()
    # In a library of one account and no decisions, opening it has already copied them.
    if notice := library.resolved_curation.notice:
        return [notice]
    with version.open_connection() as connection:
        sketch = Sketch.from_user(connection, user)
        origin = relocation.find_input_file_record(sketch)
        if origin is None:
            return []
        other_tag_keys = set(map(make_loose_key, saves.list_other_users_tags(connection, user)))
    decisions = relocation.read_decisions_for_library(origin, sketch, library.curation)
    if subtract_decisions(decisions, library.curation.read()) != decisions:
        return []
    safe_decisions = [decision for decision in decisions if other_tag_keys.isdisjoint(_list_rewritten_keys(decision))]
    notices = [relocation.copy_decisions(origin, safe_decisions, library.curation)]
    if safe_decisions:
        notices.append(mark_applied_edits(library.curation, version, [(sketch.content_key, user)]))
    if omitted_count := count_decisions(decisions) - count_decisions(safe_decisions):
        notices.append(
            f"Not carried over from {origin.location.name}: {pluralize(omitted_count, 'rule')} that would also change "
            "the tags of other users in this library. To have them all, pull into a new library with --db."
        )
    return list(filter(None, notices))


def _list_rewritten_keys(decision: Decision) -> list[str]:
    """Returns the loose keys of the tags that the rules of `decision` merge, rename or respell."""
    tags: list[str] = []
    for step in decision.steps:
        if isinstance(step, Merge | Normalize | Rename):
            tags += step.referenced_tags
        if isinstance(step, Rename):
            tags.append(step.to)
    return list(map(make_loose_key, tags))
