"""What earlier decisions and the request fix about a plan. Tags are ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from isid_tui.engine.numeric.arrays import Array


@dataclass(frozen=True)
class PruningConstraints:
    """The constraints that follow from the collection.

    Attributes:
        reserved: The reason for each private, hidden or workflow tag. These are retained, and never added to a link.
        pinned: The tags of pinned topics, which are retained.
        previous_vocabulary: The tags that the last pruning retained, which precede all others.
        rejected_pairs: The pairs of names that must not be merged.
        untagged_pairs: The packed (URL, tag) pairs that edits removed, which are not added again.
    """

    reserved: Mapping[int, str]
    pinned: frozenset[int]
    previous_vocabulary: frozenset[int]
    rejected_pairs: Sequence[tuple[str, str]]
    untagged_pairs: Array


@dataclass(frozen=True)
class PruningOverrides:
    """The actions that the user selected. A tag has at most one, and the targets of `merge` are retained."""

    keep: frozenset[int] = frozenset()
    remove: frozenset[int] = frozenset()
    merge: Mapping[int, int] = field(default_factory=dict)
