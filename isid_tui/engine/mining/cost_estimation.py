"""Estimates the cost of mining from a sample of its search tree.

pyfim accepts no budget, and a timeout would give different results on different machines. So the tree is first
traversed here, breadth first. A level that is too large is sampled, and each sampled node has weight 1/p, where p is
its inclusion probability (Knuth, 1975, "Estimating the efficiency of backtrack programs", with many paths at once).
The seed is fixed, and a small tree is traversed completely.

A node is a set of tags with its posts, here called rows. Each child adds a tag more frequent than the last one
added. A node is pruned if a less frequent tag outside its set is on all its rows, since another node reaches the
same closed set.
"""

from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np

from isid_tui.engine.cache.memoize import Memo, memoized
from isid_tui.engine.index.postings import Postings
from isid_tui.engine.numeric.arrays import (
    Array,
    Ragged,
    compute_offsets,
    concatenate_ranges,
    expand_row_indices,
    mask_run_starts,
    pack_keys,
    unpack_keys,
)
from isid_tui.model import limits
from isid_tui.runtime.progress import checkpoint

# The size of the sample at each level.
SAMPLED_ENTRIES = 400_000
_MIN_SAMPLED_NODES = 24

# Cost is measured in steps, each about one nanosecond on one core.
_STEPS_PER_ENTRY = 20
_STEPS_PER_FREQUENT_ENTRY = 70
_STEPS_PER_SEARCHED_ENTRY = 2
_STEPS_PER_SET = 1_200
_STEPS_PER_TAG = 100
_STEPS_PER_MEMBER = 22
_STEPS_PER_WORD = 1
# The budget: a few seconds, plus an amount proportional to the size of the library.
BASE_STEPS = 6e9
_STEPS_PER_TAG_OCCURRENCE = 1_500
_TAGS_PER_TOPIC = 10


@dataclass
class MiningCost:
    """`tags` is the sum of the sets' sizes. `is_sampled` is whether the estimate skipped part of the tree."""

    sets: float = 0
    tags: float = 0
    steps: float = 0
    is_sampled: bool = False

    def compute_fraction_of(self, budget: MiningCost) -> float:
        return max(self.sets / budget.sets, self.tags / budget.tags, self.steps / budget.steps)


@dataclass(frozen=True, eq=False)
class _Nodes:
    """A sample of one level. `rows` holds the candidate extension tags; `row_counts` is each node's row count."""

    weight: Array
    last_tag: Array
    set_size: Array
    anchor_posts: Array
    row_counts: Array
    rows: Ragged
    are_anchors: bool = False


def _estimate_subtree_size(extension_counts: Array) -> Array:
    """A heuristic subtree size for a row with `extension_counts` tags left to add. It only guides the sampling."""
    tags = extension_counts + 1.0
    return tags * np.minimum(tags, 24) ** 2


def _sample_nodes(subtree_sizes: Array, entries: Array, random: Random) -> tuple[Array, Array]:
    """Returns the sampled node indices and their inclusion probabilities. `entries` is each node's cost."""
    if entries.sum() <= SAMPLED_ENTRIES:
        return np.arange(len(entries)), np.ones(len(entries))
    priority = subtree_sizes / np.sqrt(entries + 1)
    inclusion_probability = np.zeros(len(priority))
    # Redistribute the sample budget that nodes with probability 1 leave unused.
    for _ in range(4):
        is_uncertain = inclusion_probability < 1
        if not is_uncertain.any():
            break
        by_entries = (SAMPLED_ENTRIES - entries[~is_uncertain].sum()) / (priority * (entries + 1))[is_uncertain].sum()
        by_nodes = (_MIN_SAMPLED_NODES - np.count_nonzero(~is_uncertain)) / priority[is_uncertain].sum()
        inclusion_probability = np.maximum(inclusion_probability, np.minimum(1, max(by_entries, by_nodes) * priority))
    # Systematic sampling in priority order has lower variance than an independent draw per node.
    order = np.argsort(priority, kind="stable")
    marks = np.floor(random.random() + np.cumsum(inclusion_probability[order]))
    selected = order[np.diff(marks, prepend=0) > 0]
    return selected, inclusion_probability[selected]


class CostEstimator:
    """Estimates the cost of mining `postings`. For a subset of the posts, pass the `budget` of the full set."""

    def __init__(self, postings: Postings, budget: MiningCost | None = None) -> None:
        self._postings = postings
        self._counts = postings.by_tag.sizes
        self.memo: Memo = {}
        self.budget = budget or MiningCost(
            sets=limits.MAX_TOPICS,
            tags=_TAGS_PER_TOPIC * limits.MAX_TOPICS,
            steps=BASE_STEPS + _STEPS_PER_TAG_OCCURRENCE * len(postings.depths),
        )

    def fits_budget(self, support: int, max_fraction: float) -> bool:
        """Returns whether the estimated cost is at most `max_fraction` of the budget."""
        return self.estimate_budget_fraction(support, max_fraction) <= max_fraction

    def estimate_budget_fraction(self, support: int, max_fraction: float) -> float:
        """Returns the estimated cost as a fraction of the budget. Stops early above `max_fraction`."""
        return float(self.estimate_cost(support, max_fraction).compute_fraction_of(self.budget))

    @memoized
    def estimate_cost(self, support: int, max_fraction: float = np.inf) -> MiningCost:
        """Returns the estimated cost. Stops early once it exceeds `max_fraction` of the budget."""
        random = Random(0)
        anchors = np.flatnonzero(self._counts >= support)
        cost = MiningCost(steps=_STEPS_PER_ENTRY * float(self._postings.depth_sums[anchors].sum()))
        nodes = self._sample_first_level(anchors, random)
        while len(nodes.weight) and cost.compute_fraction_of(self.budget) <= max_fraction:
            checkpoint()
            cost.is_sampled |= bool((nodes.weight > 1).any())
            nodes = _expand_level(nodes, support, cost, random)
        return cost

    @cached_property
    def _anchor_subtree_sizes(self) -> Array:
        return self._postings.sum_by_depth(
            _estimate_subtree_size(np.arange(int(self._postings.depths.max(initial=0)) + 1))
        )

    def _sample_first_level(self, anchors: Array, random: Random) -> _Nodes:
        postings = self._postings
        entries = postings.depth_sums[anchors] + self._counts[anchors]
        selected, inclusion_probability = _sample_nodes(self._anchor_subtree_sizes[anchors], entries, random)
        anchors = anchors[selected]
        row_counts, entry_indices = postings.by_tag.locate_rows(anchors)
        depths = postings.depths[entry_indices].astype(np.int64)
        tags = postings.by_post.values[
            concatenate_ranges(postings.by_post.offsets[postings.by_tag.values[entry_indices]], depths)
        ]
        return _Nodes(
            weight=1 / inclusion_probability,
            last_tag=anchors,
            set_size=np.ones(len(anchors)),
            anchor_posts=row_counts,
            row_counts=row_counts,
            rows=Ragged(compute_offsets(depths), tags),
            are_anchors=True,
        )


def _expand_level(nodes: _Nodes, support: int, cost: MiningCost, random: Random) -> _Nodes:
    """Adds the cost of `nodes` to `cost`, and returns a sample of their children."""
    # An item is one tag under one node.
    entry_row = expand_row_indices(nodes.rows.sizes)
    keys = pack_keys(expand_row_indices(nodes.row_counts)[entry_row], nodes.rows.values)
    order = np.argsort(keys)
    is_run_start = mask_run_starts(keys[order])
    item_node, item_tag = unpack_keys(keys[order[is_run_start]])
    entry_item = np.empty(len(keys), np.int64)
    entry_item[order] = np.cumsum(is_run_start) - 1
    item_rows = np.bincount(entry_item)

    on_all_rows = item_rows == nodes.row_counts[item_node]
    is_more_frequent = item_tag < nodes.last_tag[item_node]
    is_closed = np.ones(len(nodes.weight), bool)
    is_closed[item_node[on_all_rows & ~is_more_frequent]] = False
    set_size = nodes.set_size + np.bincount(item_node[on_all_rows], minlength=len(is_closed))
    words = set_size * nodes.anchor_posts / 64
    steps = _STEPS_PER_SET + _STEPS_PER_TAG * set_size + _STEPS_PER_MEMBER * nodes.row_counts + _STEPS_PER_WORD * words
    cost.sets += nodes.weight[is_closed].sum()
    cost.tags += (nodes.weight * set_size)[is_closed].sum()
    cost.steps += (nodes.weight * steps)[is_closed].sum()

    is_extension = (item_rows >= support) & ~on_all_rows & is_closed[item_node]
    extension_entries = np.flatnonzero(is_extension[entry_item])
    entry_row = entry_row[extension_entries]
    entry_item = entry_item[extension_entries]
    rows = Ragged(
        compute_offsets(np.bincount(entry_row, minlength=len(nodes.rows))), nodes.rows.values[extension_entries]
    )
    extension_counts = np.arange(len(extension_entries)) - rows.offsets[entry_row]

    children = np.flatnonzero(is_extension & is_more_frequent)
    weight = nodes.weight[item_node[children]]

    def sum_by_child(values: Array) -> Array:
        return np.bincount(entry_item, values, len(item_rows))[children]

    if nodes.are_anchors:
        cost.steps += _STEPS_PER_FREQUENT_ENTRY * (weight * item_rows[children]).sum()
    cost.steps += _STEPS_PER_SEARCHED_ENTRY * (weight * sum_by_child(extension_counts + 1)).sum()
    subtree_sizes = weight * sum_by_child(_estimate_subtree_size(extension_counts))
    selected, inclusion_probability = _sample_nodes(subtree_sizes, sum_by_child(rows.sizes[entry_row]), random)
    children = children[selected]

    child_index_by_item = np.full(len(item_rows), -1)
    child_index_by_item[children] = np.arange(len(children))
    sampled_entries = np.flatnonzero(child_index_by_item[entry_item] >= 0)
    child, row = unpack_keys(
        np.sort(pack_keys(child_index_by_item[entry_item[sampled_entries]], entry_row[sampled_entries]))
    )
    child_rows = rows.take(row)
    others = child_rows.values != np.repeat(item_tag[children][child], child_rows.sizes)
    return _Nodes(
        weight=weight[selected] / inclusion_probability,
        last_tag=item_tag[children],
        set_size=set_size[item_node[children]] + 1,
        anchor_posts=nodes.anchor_posts[item_node[children]],
        row_counts=item_rows[children],
        rows=Ragged(compute_offsets(child_rows.sizes - 1), child_rows.values[others]),
    )
