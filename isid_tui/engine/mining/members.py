"""Splits the posts of many tag sets into partitions that can be counted in parallel."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from isid_tui.engine.index.postings import Postings
from isid_tui.engine.mining.projection import SetMembers, iter_batch_members, split_by_anchor
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, expand_row_indices, iter_chunks

# Lists the posts of a subset of the sets. Partitions are disjoint.
Partition = Callable[[], Iterable[SetMembers]]


def partition_sets(postings: Postings, sets: Ragged) -> list[Partition]:
    """Partitions non-empty tag sets, each sorted by tag id."""
    if len(sets.values) == len(sets):
        return partition_posting_lists(postings.by_tag, postings.tag_days, sets.values)
    return [partial(iter_batch_members, postings, sets, batch) for batch in split_by_anchor(postings, sets)]


def partition_posting_lists(by_item: Ragged, days: Array, items: Array | None = None) -> list[Partition]:
    """Partitions `items`, by default all, which are rows of `by_item`. `days` is aligned with `by_item.values`."""

    def iter_members(chunk: slice) -> Iterator[SetMembers]:
        sizes, entries = by_item.locate_slice(chunk) if items is None else by_item.locate_rows(items[chunk])
        yield SetMembers(
            np.arange(chunk.start, chunk.stop), expand_row_indices(sizes), by_item.values[entries], days[entries]
        )

    offsets = by_item.offsets if items is None else compute_offsets(by_item.sizes[items])
    return [partial(iter_members, chunk) for chunk in iter_chunks(offsets)]
