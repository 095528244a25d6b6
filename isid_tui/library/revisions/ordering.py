"""The order of an account's revisions, and which of them are current. docs/storage.md states the rules."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from isid_tui.library.own_exports import find_own_export
from isid_tui.library.revisions.evidence import NO_TIME
from isid_tui.library.revisions.source_links import SourceLinks
from isid_tui.library.sources import SourceRecord, SourceRole

# If a file only lacks this many of another's latest links, it may be the earlier state or the later one.
_MAX_AMBIGUOUS_LINKS = 5
# Files that were copied or unpacked together are written within this many seconds, in any order.
_COPY_SECONDS = 60
# An export is partial if it lacks over half the links of an earlier one, and more than this many.
_MIN_MISSING_LINKS = 10
_NUMBER = re.compile(r"\d+")

type GetLinks = Callable[[int], SourceLinks]


@dataclass(frozen=True)
class Revision:
    source: SourceRecord
    content: SourceLinks

    @property
    def latest_time(self) -> int:
        declared_time = self.source.facts.last_modified if self.source.facts else None
        return max(self.content.links.latest_time, declared_time or NO_TIME)


def is_same_directory(first: SourceRecord, second: SourceRecord) -> bool:
    """Whether both are loads of one directory of notes. The later load is then newer and complete."""
    first_key, second_key = (source.facts and source.facts.directory for source in (first, second))
    return first_key is not None and first_key == second_key


def is_newer(second: Revision, first: Revision) -> bool:
    """Whether `second`, which was loaded after `first`, is also the later state of their account."""
    if is_same_directory(second.source, first.source):
        return True
    if second.source.is_pull:
        return second.source.id > first.source.id
    if first.source.is_pull and (second.source.file_modified or math.inf) < (first.source.file_modified or 0):
        return False
    only_in_second = second.content.links.subtract(first.content.links)
    only_in_first = first.content.links.subtract(second.content.links)
    file_order = _compare_files(second.source, first.source)
    if NO_TIME in (first.latest_time, second.latest_time):
        return file_order >= 0
    if first.latest_time == second.latest_time:
        # A link that is older than both exports and is only in one was deleted, so that one is the earlier.
        only_second_has_old_links = not only_in_first and NO_TIME < only_in_second.latest_time < first.latest_time
        return file_order > 0 if file_order else not only_second_has_old_links
    has_later_time = second.latest_time > first.latest_time
    later_links, other_links = (only_in_second, only_in_first) if has_later_time else (only_in_first, only_in_second)
    if other_links or not 0 < len(later_links) <= _MAX_AMBIGUOUS_LINKS:
        return has_later_time
    if file_order:
        return file_order > 0
    return has_later_time or (len(later_links) == 1 and _differ_in_shared_links(first.content, second.content))


def _compare_files(second: SourceRecord, first: SourceRecord) -> int:
    """1 if the files' times or names show that `second` is newer, -1 if older, and 0 if they show nothing."""
    if second.file_modified and first.file_modified:
        difference = second.file_modified - first.file_modified
        if abs(difference) > (0 if second.name == first.name else _COPY_SECONDS):
            return 1 if difference > 0 else -1
    second_name, first_name = (PurePath(source.name).name.casefold() for source in (second, first))
    if _NUMBER.sub("", second_name) == _NUMBER.sub("", first_name):
        second_key, first_key = (list(map(int, _NUMBER.findall(name))) for name in (second_name, first_name))
    else:
        second_key, first_key = ([_rank_name(name)] for name in (second_name, first_name))
    return (second_key > first_key) - (second_key < first_key)


def _rank_name(name: str) -> int:
    words = set(re.findall("[a-z]+", name))
    return bool(words & {"new", "newer", "newest", "latest"}) - bool(words & {"old", "older", "oldest", "previous"})


def _differ_in_shared_links(first: SourceLinks, second: SourceLinks) -> bool:
    _, first_indices, second_indices = np.intersect1d(first.links.keys, second.links.keys, True, return_indices=True)
    return bool((first.signatures[first_indices] != second.signatures[second_indices]).any())


def order_revisions(account: Sequence[SourceRecord], get_links: GetLinks) -> None:
    """Sets `revision`, `is_current` and `previous` on the sources of one account, which are in order of id."""
    ordered = _sort_exports(
        [source for source in account if source.role in (SourceRole.REVISION, SourceRole.INHERITED)], get_links
    )
    current: list[SourceRecord] = []
    for revision_number, source in enumerate(ordered, 1):
        source.revision = revision_number
        source.previous = [each.id for each in current] if source.role is SourceRole.REVISION else []
        if source.previous:
            current = [each for each in current if not (source.is_pull or is_same_directory(source, each))]
            current = [each for each in current if _is_partial(get_links(source.id), get_links(each.id))]
        current.append(source)
    for source in ordered:
        source.is_current = source in current


def _sort_exports(exports: list[SourceRecord], get_links: GetLinks) -> list[SourceRecord]:
    """The oldest first. Those that have a `revision` keep their order.

    An export by isid adds no information about the account: it comes just after the revision that it was made from, or
    before all others if it lacks some of that one's links.
    """
    content_keys = {source.content_key for source in exports}
    own_exports_by_id = {source.id: export for source in exports if (export := find_own_export(source.content_key))}
    own_exports_by_id = {
        source: export
        for source, export in own_exports_by_id.items()
        if export.is_subset or content_keys & set(export.origins)
    }
    others = [source for source in exports if source.id not in own_exports_by_id]
    ordered = sorted((source for source in others if source.revision), key=lambda source: source.revision or 0)
    for source in (source for source in others if not source.revision):
        index = len(ordered)
        while index and not is_newer(*(Revision(each, get_links(each.id)) for each in (source, ordered[index - 1]))):
            index -= 1
        ordered.insert(index, source)
    for source in (source for source in exports if source.id in own_exports_by_id):
        origins = [] if own_exports_by_id[source.id].is_subset else own_exports_by_id[source.id].origins
        index = max((index for index, each in enumerate(ordered, 1) if each.content_key in origins), default=0)
        while origins and index < len(ordered) and ordered[index].id in own_exports_by_id:
            index += 1
        ordered.insert(index, source)
    return ordered


def _is_partial(later: SourceLinks, earlier: SourceLinks) -> bool:
    missing_count = len(earlier.links.subtract(later.links))
    return missing_count > max(_MIN_MISSING_LINKS, len(earlier.links) / 2)
