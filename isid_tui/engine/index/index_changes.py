"""Compares the inputs of two indexes of the same scope, to find the posts whose tags must be computed again.

The comparison needs no knowledge of decisions. It maps previous tag ids to current ones in an order-preserving way,
so the row of every other post stays sorted when it is renumbered.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from isid_tui.engine.index.tag_index import IndexEntry, IndexInputs
from isid_tui.engine.index.tagging import Tagging
from isid_tui.engine.numeric.arrays import Array, argmax_by_group, pack_keys, unpack_keys


@dataclass(frozen=True, eq=False)
class IndexChanges:
    # The sorted ids of the posts whose rows may differ by more than the renumbering.
    posts: Array
    # For each previous tag id, its current id, or -1 if only `posts` had it. The other values are strictly increasing.
    current_tag_ids: Array

    @classmethod
    def from_inputs(cls, previous: IndexEntry, inputs: IndexInputs, tagging: Tagging) -> Self:
        """`inputs` and `tagging` are those of the new index, whose loaded rows must be the same as for `previous`."""
        current_tag_ids = _map_tag_ids(previous, inputs)
        is_changed = previous.inputs.included_mask != inputs.included_mask
        is_changed[previous.inputs.patched_posts] = True
        is_changed[inputs.patched_posts] = True
        raw_tag_mask = _mask_changed_raw_tags(previous.inputs, inputs, current_tag_ids)
        if raw_tag_mask.any():
            is_changed |= tagging.rows.raw_tags.mask_rows_containing(raw_tag_mask)
        return cls(np.flatnonzero(is_changed), current_tag_ids)


def _map_tag_ids(previous: IndexEntry, inputs: IndexInputs) -> Array:
    """Maps each previous tag to the current tag of its label, or to -1 if that would not preserve the order."""
    label = previous.name_map.label.copy()
    if len(unstable := np.flatnonzero(label >= inputs.stable_raw_tag_count)):
        label[unstable] = inputs.raw_tag_texts.find_each(previous.inputs.raw_tag_texts.to_arrow(label[unstable]))
    target = np.append(inputs.tag_of_raw_tag, np.int32(-1))[label]
    previous_counts = previous.inputs.occurrence_counts
    tags = np.flatnonzero(target >= 0)
    # Of several tags that were merged, the most frequent one is kept.
    most_frequent = argmax_by_group(target[tags], tags, previous_counts[tags], len(inputs.occurrence_counts))
    tags = tags[most_frequent[target[tags]] == tags]
    # Where two tags have swapped ranks, the one whose count has changed is discarded.
    is_in_order = _mask_running_maxima(target[tags]) & _mask_running_maxima(-target[tags][::-1])[::-1]
    tags = tags[is_in_order | (previous_counts[tags] == inputs.occurrence_counts[target[tags]])]
    tags = tags[_mask_running_maxima(target[tags])]
    current_tag_ids = np.full(len(label), -1, np.int32)
    current_tag_ids[tags] = target[tags]
    return current_tag_ids


def _mask_running_maxima(distinct_values: Array) -> Array:
    return distinct_values == np.maximum.accumulate(distinct_values)


def _mask_changed_raw_tags(previous: IndexInputs, inputs: IndexInputs, current_tag_ids: Array) -> Array:
    """Returns a mask of the raw tags that do not count for the same tags as before.

    It is only valid for the raw tags of the loaded rows, since other raw tags have no stable ids.
    """
    raw_tag, previous_tag = unpack_keys(previous.counted_pairs)
    tag = current_tag_ids[previous_tag]
    is_changed = np.zeros(max(len(previous.tag_of_raw_tag), len(inputs.tag_of_raw_tag)), bool)
    is_changed[raw_tag[tag < 0]] = True
    different_pairs = np.setxor1d(pack_keys(raw_tag, tag)[tag >= 0], inputs.counted_pairs, assume_unique=True)
    is_changed[unpack_keys(different_pairs)[0]] = True
    return is_changed
