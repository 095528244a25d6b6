"""Compares the entries that were exported with those that are read back from the file, field by field."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from itertools import compress

from isid_tui.model.entries import ExportEntry
from isid_tui.text.escaping import sanitize_multiline


class FieldChange(StrEnum):
    LOST = "lost"
    CHANGED = "changed"
    GAINED = "gained"
    WHITESPACE = "changed in whitespace only"


@dataclass
class RoundTripComparison:
    missing_entries: list[ExportEntry]
    # The number of entries, by field name and kind of change.
    change_counts: Counter[tuple[str, FieldChange]] = field(default_factory=Counter)
    # The first tag that is not read back as it was.
    changed_tag: str | None = None


def _parse_time(entry: ExportEntry) -> datetime | None:
    """Truncated to seconds, the precision of the formats."""
    return datetime.fromisoformat(entry.time).replace(microsecond=0) if entry.time else None


# The value to compare, for the fields where it is not the field itself.
_NORMALIZERS: frozendict[str, Callable[[ExportEntry], object]] = frozendict(
    {
        "time": _parse_time,
        # As text, so that 0 is not taken for a missing value.
        "score": lambda entry: None if entry.score is None else repr(float(entry.score)),
        "tags": lambda entry: set(entry.tags),
        "private_tags": lambda entry: set(entry.private_tags),
        # Tags that repeat a folder's name are covered by `folder`.
        "folder_tags": lambda entry: set(entry.folder_tags).difference(entry.folder, entry.tags),
    }
)
# Entries of one URL are paired by each of these keys in turn, since a format may drop fields and reorder entries.
_PAIRING_KEYS: list[Callable[[ExportEntry], Hashable]] = [
    lambda entry: (entry.user, tuple(entry.folder), _parse_time(entry)),
    lambda entry: (tuple(entry.folder), _parse_time(entry)),
    lambda entry: (entry.user, _parse_time(entry)),
    _parse_time,
    lambda entry: None,
]


def compare_entries(exported: Sequence[ExportEntry], read_back: Sequence[ExportEntry]) -> RoundTripComparison:
    pairs, missing_entries = _pair_entries(*_remove_equal_entries(exported, read_back))
    comparison = RoundTripComparison(missing_entries)
    for expected, actual in pairs:
        comparison.change_counts.update(_find_changes(expected, actual))
        if comparison.changed_tag is None:
            comparison.changed_tag = min(set(expected.tags).difference(actual.tags), default=None)
    return comparison


def _remove_equal_entries(
    exported: Sequence[ExportEntry], read_back: Sequence[ExportEntry]
) -> tuple[list[ExportEntry], list[ExportEntry]]:
    """Returns both sequences without pairs of equal entries. Of each URL, at most one pair is removed."""
    index_by_url = {entry.url: index for index, entry in enumerate(read_back)}
    is_unpaired = [True] * len(read_back)
    unpaired = []
    for entry in exported:
        index = index_by_url.get(entry.url)
        if index is not None and is_unpaired[index] and read_back[index] == entry:
            is_unpaired[index] = False
        else:
            unpaired.append(entry)
    return unpaired, list(compress(read_back, is_unpaired))


def _pair_entries(
    exported: Sequence[ExportEntry], read_back: Sequence[ExportEntry]
) -> tuple[list[tuple[ExportEntry, ExportEntry]], list[ExportEntry]]:
    """Returns the pairs, and the entries of `exported` that have no counterpart."""
    pairs = []
    for get_key in _PAIRING_KEYS:
        candidates: dict[Hashable, deque[ExportEntry]] = defaultdict(deque)
        for entry in read_back:
            candidates[sanitize_multiline(entry.url).strip(), get_key(entry)].append(entry)
        unpaired = []
        for entry in exported:
            if matches := candidates.get((sanitize_multiline(entry.url).strip(), get_key(entry))):
                pairs.append((entry, matches.popleft()))
            else:
                unpaired.append(entry)
        exported = unpaired
        read_back = [entry for matches in candidates.values() for entry in matches]
    return pairs, list(exported)


def _find_changes(expected: ExportEntry, actual: ExportEntry) -> Iterator[tuple[str, FieldChange]]:
    for name in expected.__dataclass_fields__:
        is_equal = getattr(expected, name) == getattr(actual, name, None)
        # Only the normalizer of `folder_tags` depends on other fields.
        if is_equal and not (name == "folder_tags" and expected.folder_tags):
            continue
        normalize = _NORMALIZERS.get(name)
        before, after = (normalize(entry) if normalize else getattr(entry, name, None) for entry in (expected, actual))
        if before != after and (before or after):
            yield name, _classify_change(before, after)


def _classify_change(before: object, after: object) -> FieldChange:
    if not before or not after:
        return FieldChange.LOST if before else FieldChange.GAINED
    return FieldChange.WHITESPACE if str(before).split() == str(after).split() else FieldChange.CHANGED
