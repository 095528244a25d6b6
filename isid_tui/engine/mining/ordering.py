"""Converts mined itemsets to the stored topics: sorts them and computes their lift."""

import numpy as np

from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.mining.closed_sets import ClosedItemsets, hash_integers
from isid_tui.engine.mining.topics import MiningFingerprint, TopicsEntry
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, iter_chunks

# Keeps `np.exp` from overflowing a float64.
_MAX_EXPONENT = 700
_SORT_KEY_LENGTH = 6


def build_topics_entry(
    index: TagIndex,
    itemsets: ClosedItemsets,
    fingerprint: MiningFingerprint,
    budget_fraction: float,
    builder: EntryBuilder,
) -> TopicsEntry:
    """Topic ids are assigned by descending user count, then descending post count, then alphabetically."""
    alphabetical = _argsort_alphabetically(index, itemsets.sets)
    ranks = np.arange(len(alphabetical))
    for counts in (itemsets.post_counts, itemsets.user_counts):
        ranks = ranks[arrays.stable_argsort(counts[alphabetical[ranks]], descending=True)]
    order = alphabetical[ranks]

    set_offsets = compute_offsets(itemsets.sets.sizes[order])
    tags = builder.create_array_writer(np.int32)
    for chunk in iter_chunks(set_offsets):
        tags.append(itemsets.sets.take(order[chunk]).values)
    return TopicsEntry(
        sets=Ragged(set_offsets, tags.map_array()),
        anchor=itemsets.sets.last_values[order],
        posts=itemsets.post_counts[order],
        users=itemsets.user_counts[order],
        urls=itemsets.url_counts[order],
        lift=_compute_lift(index, itemsets)[order],
        bars=itemsets.bars[order],
        alphabetical=ranks,
        fingerprint=fingerprint,
        budget_fraction=budget_fraction,
    )


def _argsort_alphabetically(index: TagIndex, sets: Ragged) -> Array:
    """Sorts by the first `_SORT_KEY_LENGTH` tags. Ties are broken by a hash, independent of mining order."""
    order = np.argsort(sets.sum_rows(hash_integers(np.arange(len(index.counts)))))
    sizes = sets.sizes
    for column in reversed(range(min(_SORT_KEY_LENGTH, sizes.max(initial=0)))):
        entry_indices = np.minimum(sets.offsets[order] + column, len(sets.values) - 1)
        alphabetical_ranks = np.where(sizes[order] > column, index.name_map.sort_keys[sets.values[entry_indices]], -1)
        order = order[arrays.stable_argsort(alphabetical_ranks)]
    return order


def _compute_lift(index: TagIndex, itemsets: ClosedItemsets) -> Array:
    """A set's share of the tagged posts, divided by the product of its tags' shares."""
    tagged_post_count = max(1, index.totals.tagged)
    log_tag_shares = np.log(np.maximum(index.counts, 1) / tagged_post_count)
    log_lift = np.log(itemsets.post_counts / tagged_post_count) - itemsets.sets.sum_rows(log_tag_shares)
    return np.exp(np.minimum(log_lift, _MAX_EXPONENT))
