"""Migrates decisions when their collection is renamed, moved, copied, or replaced by a newer export.

Decisions are copied, never shared, and never from a copy back to its original. docs/storage.md has the rules.
"""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
lazy import shutil

from isid_tui.library import own_exports
from isid_tui.library.curation import locations
from isid_tui.library.curation.locations import CollectionLocation, LocationRecord, get_pages_path
from isid_tui.library.curation.minhash import Sketch
from isid_tui.library.curation.store import CurationStore, SharedCurationStore, subtract_decisions
from isid_tui.library.revisions.evidence import NamePrior, are_names_related
from isid_tui.library.stored_settings import get_settings_path
from isid_tui.model.decisions import Decision
from isid_tui.model.edits import ExportMarker, count_decisions, rename_users
from isid_tui.model.errors import IsidError
from isid_tui.runtime import files
from isid_tui.text.escaping import pluralize


@dataclass(frozen=True)
class RelocationResult:
    """The location of a collection's decisions and fetched pages, and an optional notice for the user."""

    curation: CurationStore
    pages_stem: str
    notice: str = ""
    # Whether the decisions were made on different content, so that the new content may already reflect some.
    is_revised: bool = False


def relocate_curation(location: CollectionLocation, get_sketch: Callable[[], Sketch]) -> RelocationResult:
    """Finds the decisions for the content now at `location`, and migrates them if they were made elsewhere."""
    relocation = RelocationResult(location.get_curation_store(), location.key)
    if relocation.curation.exists() or locations.has_location_records():
        sketch = get_sketch()
        existing_record = locations.find_location_record(location, sketch)
        if isinstance(relocation.curation, SharedCurationStore):
            if not existing_record:
                relocation = _relocate_to_library(location, relocation.curation, sketch)
            relocation = replace(relocation, notice=f"{relocation.notice} {_merge_local_decisions(location)}".strip())
        elif existing_record and existing_record.file_signatures == location.get_file_signatures():
            relocation = RelocationResult(existing_record.curation_store, existing_record.pages_stem)
        else:
            relocation = _relocate_to_input_files(location, sketch, existing_record)
        record_location(location, relocation, get_sketch)
    location.mark_opened()
    return relocation


def record_location(
    location: CollectionLocation, relocation: RelocationResult, get_sketch: Callable[[], Sketch]
) -> None:
    """Writes a location record if there are decisions, or a notice: the record prevents repeating the notice."""
    if not relocation.curation.exists() and not relocation.notice:
        return
    existing_record = locations.find_location_record(location, get_sketch())
    record = LocationRecord(
        location,
        relocation.curation.stem.name,
        get_sketch(),
        relocation.pages_stem,
        file_signatures=location.get_file_signatures(),
    )
    if existing_record and (existing_record.stem, existing_record.file_signatures) == (
        record.stem,
        record.file_signatures,
    ):
        return
    # The file system's clock lags behind the system's, and this time is compared with those of files.
    recorded = (
        existing_record.recorded
        if existing_record
        else max(relocation.curation.get_decided_time(), location.get_arrival_time())
    )
    replace(record, recorded=recorded).write()
    _delete_old_records(location, relocation.curation)


def _delete_old_records(location: CollectionLocation, curation: CurationStore) -> None:
    """Deletes records beyond `MAX_RECORDS_PER_LOCATION`, but only if the current decisions include theirs."""
    records = locations.list_location_records(location)
    recent_stems = {record.stem for record in records[: locations.MAX_RECORDS_PER_LOCATION]} | {curation.stem.name}
    for old_record in records[locations.MAX_RECORDS_PER_LOCATION :]:
        if old_record.stem in recent_stems:
            old_record.delete()
        elif old_record.stem.startswith(f"{location.key}-") and not subtract_decisions(
            _read_last_known(old_record), curation.read()
        ):
            old_record.curation_store.delete_files()
            old_record.delete()


def _relocate_to_input_files(
    location: CollectionLocation, sketch: Sketch, existing_record: LocationRecord | None
) -> RelocationResult:
    previous_records = locations.list_location_records(location)
    if not previous_records and location.get_curation_store().exists():
        return RelocationResult(
            location.get_curation_store(), location.key
        )  # Release 0.1.0 keyed decisions by path only.
    is_directory = all(path.is_dir() for path in location.input_paths)
    local_matches = [
        record
        for record in previous_records
        if record.sketch.has_same_links(sketch, NamePrior.RELATED)
        and (is_directory or (record.sketch.users == 1) == (sketch.users == 1))
    ]
    other_records = _find_origin_records(location, sketch)
    moved_or_copied = [
        record
        for record in other_records
        if record.sketch.has_same_content(sketch)
        and (not existing_record or _was_moved(record, location))
        and not record.location.library
    ]
    unused_stem = (
        f"{location.key}-{files.compute_short_hash(sketch.content_key, is_directory and sketch.user_hashes)[:12]}"
        if previous_records
        else location.key
    )
    curation = location.get_curation_store(existing_record.stem if existing_record else unused_stem)
    origin = next(iter(_sort_by_preference(local_matches + moved_or_copied, sketch) + other_records), None)
    if origin is None:
        return RelocationResult(
            curation,
            previous_records[0].pages_stem if previous_records else location.key,
            _describe_unapplied(previous_records),
        )
    has_same_users = origin.sketch.user_hashes in ([], sketch.user_hashes) or not is_directory
    if origin.stem.startswith(location.key) and origin.sketch.has_same_content(sketch) and has_same_users:
        return RelocationResult(origin.curation_store, origin.pages_stem)
    relocation = _copy_to_input_files(origin, location, sketch, curation)
    return replace(relocation, notice=f"{relocation.notice} {_describe_not_migrated(origin, other_records)}".strip())


def _copy_to_input_files(
    origin: LocationRecord, location: CollectionLocation, sketch: Sketch, curation: CurationStore
) -> RelocationResult:
    is_revised = not origin.sketch.has_same_content(sketch)
    decisions = _adapt_decisions(
        origin, sketch, sketch.sole_user if any(map(Path.is_dir, location.input_paths)) else ""
    )
    if not decisions and not curation.exists():
        return RelocationResult(curation, origin.pages_stem)
    if is_revised and origin.location.key != location.key and own_exports.find_own_export(sketch.content_key):
        # The export may never be imported, so no edit is marked as already applied.
        decisions.append(ExportMarker(source=sketch.content_key))
        is_revised = False
    decided_time = origin.curation_store.get_decided_time()
    with curation.edit_decisions() as stored_decisions:
        stored_decisions[:] = decisions
    curation.set_decided_time(decided_time)
    pages_stem = origin.pages_stem if not origin.location.library else location.key
    notice = "" if origin.location.key == location.key else _describe_migrated(decisions, origin)
    return RelocationResult(curation, pages_stem, notice, is_revised)


def _adapt_decisions(origin: LocationRecord, sketch: Sketch, user: str) -> list[Decision]:
    """Adapts the decisions of `origin` to another collection of the account. Single-user edits then name `user`."""
    decisions = _read_last_known(origin)
    if not origin.sketch.has_same_content(sketch):
        decisions = [decision for decision in decisions if not isinstance(decision, ExportMarker)]
    if origin.sketch.users == sketch.users == 1:
        user_names = {"": user, origin.sketch.sole_user: user}
    else:
        user_names = origin.sketch.find_renamed_users(sketch)
    return [rename_users(decision, user_names) for decision in decisions]


def _relocate_to_library(
    location: CollectionLocation, library_store: SharedCurationStore, sketch: Sketch
) -> RelocationResult:
    """Moves a moved library's decisions. Others are copied, and only if `library_store` does not exist."""
    _apply_user_rename(location, library_store, sketch)
    matches = _find_origin_records(location, sketch)
    if moved := next((record for record in matches if record.location.library and record.is_missing), None):
        return RelocationResult(library_store, location.key, _move_to_library(moved, library_store))
    for origin in [] if library_store.exists() else matches:
        if decisions := read_decisions_for_library(origin, sketch, library_store):
            notice = copy_decisions(origin, decisions, library_store)
            return RelocationResult(
                library_store, location.key, notice, is_revised=not origin.sketch.has_same_content(sketch)
            )
    return RelocationResult(library_store, location.key)


def find_input_file_record(sketch: Sketch) -> LocationRecord | None:
    """Returns the best record of one user's input files that have the links of the single-user `sketch`."""
    records = [
        record
        for record in locations.list_location_records()
        if not record.location.library
        and record.sketch.users == 1
        and record.sketch.has_same_links(sketch, NamePrior.UNRELATED)
    ]
    return next(iter(_sort_by_preference(records, sketch)), None)


def read_decisions_for_library(origin: LocationRecord, sketch: Sketch, library_store: CurationStore) -> list[Decision]:
    """Returns the decisions of `origin`, adapted to `sketch`. Omits private ones if others can read `library_store`."""
    assert isinstance(library_store, SharedCurationStore)
    is_read_by_others = library_store.get_file_mode() & 0o044
    return [
        decision
        for decision in _adapt_decisions(origin, sketch, sketch.sole_user)
        if not isinstance(decision, ExportMarker) and not (decision.private and is_read_by_others)
    ]


def copy_decisions(origin: LocationRecord, decisions: list[Decision], curation: CurationStore) -> str:
    """Adds `decisions`, which were made at `origin`, to `curation`. Returns a notice, or "" if none was added."""
    return _describe_migrated(_add_missing_decisions(curation, decisions), origin)


def _apply_user_rename(location: CollectionLocation, library_store: SharedCurationStore, sketch: Sketch) -> None:
    """Renames the user if a single-user export was removed and loaded again under another name."""
    user_names = {
        record.sketch.sole_user: sketch.sole_user
        for record in locations.list_location_records(location)
        if sketch.sole_user
        and record.sketch.sole_user not in ("", sketch.sole_user)
        and record.sketch.has_same_links(sketch, NamePrior.RELATED)
    }
    rename_curation_users(library_store, user_names)


def rename_curation_users(curation: CurationStore, user_names: dict[str, str]) -> None:
    if user_names and any(rename_users(decision, user_names) != decision for decision in curation.read()):
        with curation.edit_decisions() as decisions:
            decisions[:] = [rename_users(decision, user_names) for decision in decisions]


def _move_to_library(origin: LocationRecord, library_store: SharedCurationStore) -> str:
    old_store = origin.curation_store
    assert isinstance(old_store, SharedCurationStore)
    # A curation file next to the new library was moved with it, and may be newer than the backup of the old one.
    if library_store.path.exists() and not old_store.path.exists():
        added = _add_missing_decisions(library_store, old_store.read_unshared_decisions(), prepend=False)
    else:
        added = _add_missing_decisions(library_store, _read_last_known(origin))
    for get_path in (get_pages_path, get_settings_path):
        if not get_path(library_store.library).exists():
            with contextlib.suppress(OSError):
                shutil.move(get_path(old_store.library), get_path(library_store.library))
    if old_store.path != library_store.path:
        old_store.delete_files()
    for record in locations.list_location_records(origin.location):
        record.delete()
    return _describe_migrated(added, origin)


def _merge_local_decisions(location: CollectionLocation) -> str:
    curation = location.get_curation_store()
    assert isinstance(curation, SharedCurationStore)
    if not curation.has_local_decisions() or not curation.is_writable():
        if curation.exists():
            curation.write_backup(curation.read())
        return ""
    unshared_count = count_decisions(curation.read_unshared_decisions())
    with curation.edit_decisions():
        pass
    if not unshared_count:
        return ""
    return (
        f"Added to {curation.path.name}: {pluralize(unshared_count, 'decision')} that you made while it was read-only."
    )


def _add_missing_decisions(curation: CurationStore, migrated: list[Decision], prepend: bool = True) -> list[Decision]:
    """Adds and returns those of `migrated` that `curation` lacks. `prepend` applies only if it lacks all of them."""
    if not subtract_decisions(migrated, curation.read()):
        return []
    with curation.edit_decisions() as decisions:
        missing = subtract_decisions(migrated, decisions)
        index = 0 if prepend and len(missing) == len(migrated) else len(decisions)
        decisions[index:index] = missing
    return missing


def _find_origin_records(location: CollectionLocation, sketch: Sketch) -> list[LocationRecord]:
    """Returns the records of other locations whose decisions may migrate to `location`, the best match first."""

    def is_origin(record: LocationRecord) -> bool:
        user_names = (record.sketch.sole_user, sketch.sole_user)
        prior = NamePrior.RELATED if all(user_names) and are_names_related(*user_names) else NamePrior.UNRELATED
        is_same = record.sketch.has_same_content(sketch) or record.sketch.has_same_users(sketch)
        return is_same and record.sketch.has_same_links(sketch, prior) and _is_successor(record, location, sketch)

    other_records = (record for record in locations.list_location_records() if record.location.key != location.key)
    return _sort_by_preference(filter(is_origin, other_records), sketch)


def _is_successor(origin: LocationRecord, location: CollectionLocation, sketch: Sketch) -> bool:
    """Whether the content at `location` succeeds `origin`: as the same file, a copy of it or a newer export."""
    if _was_moved(origin, location) or location.get_arrival_time() >= origin.recorded:
        return True
    if (
        location.library
        and not origin.location.library
        and _get_modified_time(location.get_file_signatures()) >= origin.recorded
    ):
        return True  # The dump was loaded into a library that existed before.
    if origin.sketch.has_same_content(sketch) or (location.library and location.was_opened()):
        return False
    origin_time, local_time = (each.get_links().latest_time for each in (origin.sketch, sketch))
    if local_time != origin_time:
        return local_time > origin_time
    return _get_modified_time(location.get_file_signatures()) >= _get_modified_time(origin.file_signatures)


def _was_moved(origin: LocationRecord, location: CollectionLocation) -> bool:
    """A rename keeps a file's inode. A move to another file system makes a new file."""
    signatures = location.get_file_signatures()
    has_same_inode = bool(
        {signature.inode for signature in signatures} & {signature.inode for signature in origin.file_signatures}
    )
    is_new_file = any(signature.changed >= origin.recorded for signature in signatures) and not location.was_opened()
    return origin.is_missing and (has_same_inode or is_new_file or not origin.file_signatures)


def _get_modified_time(signatures: list[files.FileSignature]) -> int:
    return max((signature.modified for signature in signatures), default=0)


def _sort_by_preference(records: Iterable[LocationRecord], sketch: Sketch) -> list[LocationRecord]:
    """Sorts by latest decision, then by identical content, then by latest record."""

    def get_key(record: LocationRecord) -> tuple[int, bool, int]:
        return record.curation_store.get_decided_time(), record.sketch.has_same_content(sketch), record.recorded

    return sorted(records, key=get_key, reverse=True)


def _read_last_known(record: LocationRecord) -> list[Decision]:
    try:
        return record.curation_store.read_last_known()
    except (OSError, IsidError) as error:
        raise IsidError(
            f"The decisions about {record.location.name}, the same links, cannot be read.\n{error}"
        ) from None


def _describe_migrated(decisions: list[Decision], origin: LocationRecord) -> str:
    if not (count := count_decisions(decisions)):
        return ""
    message = f"Carried over {pluralize(count, 'decision')} from {origin.location.name}"
    if isinstance(decisions[-1], ExportMarker):
        return f"{message}. This is isid's own export, so their edits and merges are not applied again."
    return f"{message}, which held the same links."


def _describe_not_migrated(origin: LocationRecord, others: list[LocationRecord]) -> str:
    """Reports decisions that only a newer export has, after the user made others on an older export."""
    migrated = _read_last_known(origin)
    for other in others:
        is_later = other.sketch.get_links().latest_time > origin.sketch.get_links().latest_time
        if is_later and (count := count_decisions(subtract_decisions(_read_last_known(other), migrated))):
            return f"Not carried over: {pluralize(count, 'decision')} that only {other.location.name} has."
    return ""


def _describe_unapplied(previous_records: list[LocationRecord]) -> str:
    if not previous_records or not (count := count_decisions(_read_last_known(previous_records[0]))):
        return ""
    return (
        f"{previous_records[0].location.name} now has different links, "
        f"so {pluralize(count, 'decision')} about the old ones will not be applied. "
        f"They are kept in {previous_records[0].curation_store.path}."
    )
