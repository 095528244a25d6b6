"""Mines closed frequent itemsets, one batch of anchors at a time, within a cost budget."""

import contextlib
import math
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.mining.closed_sets import (
    ClosedItemsets,
    ItemsetLimitExceeded,
    MiningInput,
    MiningRequest,
    hash_integers,
    mine_batch,
    mine_stored_batch,
)
from isid_tui.engine.mining.cost_estimation import CostEstimator, MiningCost
from isid_tui.engine.mining.incremental import IncrementalUpdate, compute_mining_fingerprint
from isid_tui.engine.mining.ordering import build_topics_entry
from isid_tui.engine.mining.projection import batch_anchors
from isid_tui.engine.mining.topics import TopicsEntry
from isid_tui.engine.numeric import arrays, chunks
from isid_tui.model import limits
from isid_tui.model.errors import TooManyTopics
from isid_tui.runtime.processes import MemoryBudgetExceeded, WorkerPool
from isid_tui.runtime.progress import report_progress

PROGRESS_LABEL = "Mining topics"
# Fractions of the cost budget. The estimate is approximate, so a requested support may exceed the budget slightly, and
# a suggested support keeps a margin.
_MAX_FRACTION_TO_MINE = 1.25
_MAX_FRACTION_TO_SUGGEST = 0.85
# Up to this fraction, an edit's cost is added to the previous estimate. Above it, the full cost is estimated again.
_MAX_INCREMENTAL_FRACTION = 0.5
# A job of up to this cost, about a tenth of a second, runs in this process: a worker takes longer to start. pyfim holds
# the GIL, so a larger job needs a worker that can be killed. So does a sampled one, whose cost may be underestimated.
MAX_IN_PROCESS_STEPS = 1e8
# A worker's memory budget. Exceeding it means that the cost was underestimated.
_BASE_BYTES = 150 << 20
_BYTES_PER_TOPIC = 300
_BYTES_PER_POST = 600


@dataclass(frozen=True, eq=False)
class _MiningResult:
    """Closed itemsets, and their estimated mining cost as a fraction of the budget."""

    support: int
    itemsets: ClosedItemsets
    budget_fraction: float


# A support is suggested only once it has been mined, and it is usually requested next.
_last_suggested: WeakKeyDictionary[TagIndex, _MiningResult] = WeakKeyDictionary()


class _ItemsetAccumulator:
    """Accumulates itemsets, and raises `support` when they exceed the limit. Closure does not depend on support."""

    def __init__(self, support: int) -> None:
        self.support = support
        self._batches: dict[int, list[ClosedItemsets]] = {}
        self._total = 0

    def __len__(self) -> int:
        return len(self._batches)

    def add_batch(self, batch_index: int, parts: list[ClosedItemsets]) -> None:
        self._batches[batch_index] = [part.filter_by_support(self.support) for part in parts]
        self._total += sum(len(part.post_counts) for part in self._batches[batch_index])
        if self._total > limits.MAX_TOPICS:
            posts = np.sort(np.concatenate([part.post_counts for part in self._list_parts()]))
            self.raise_support(int(posts[-limits.MAX_TOPICS - 1]) + 1)

    def raise_support(self, support: int) -> None:
        self.support = support
        for parts in self._batches.values():
            parts[:] = [part.filter_by_support(support) for part in parts]
        self._total = sum(len(part.post_counts) for part in self._list_parts())

    def _list_parts(self) -> list[ClosedItemsets]:
        return [part for batch_index in sorted(self._batches) for part in self._batches[batch_index]]

    def collect_closed_itemsets(self) -> ClosedItemsets:
        """A set that is closed under its anchor is closed, unless a less frequent tag extends it at equal support."""
        itemsets = ClosedItemsets.concatenate(self._list_parts())
        self._batches.clear()
        tag_hashes = hash_integers(np.arange(itemsets.sets.values.max(initial=0) + 1))
        itemset_hashes = itemsets.compute_fingerprints(tag_hashes)
        _, is_extended = arrays.search_sorted(
            np.sort(itemset_hashes - tag_hashes[itemsets.sets.last_values]), itemset_hashes
        )
        return itemsets.select_rows(np.flatnonzero(~is_extended))


def _count_workers(mining_input: MiningInput) -> int:
    return 1 + len(mining_input.postings.depths) // chunks.sizes.batch_posts


class _Miner:
    """Mines one `MiningInput`: in a pool of worker processes, unless the job is brief."""

    def __init__(self, mining_input: MiningInput, input_directory: Path, pool: WorkerPool) -> None:
        self._input = mining_input
        self._postings = mining_input.postings
        self._input_directory = input_directory
        self._pool = pool
        self._counts = mining_input.postings.by_tag.sizes
        self.max_tag_count = int(self._counts.max(initial=0))

    def run(self, support: int, cost: MiningCost, progress_label: str = PROGRESS_LABEL) -> _ItemsetAccumulator:
        report_progress(progress_label, 0)
        accumulator = _ItemsetAccumulator(support)
        anchor_batches = batch_anchors(self._postings, np.flatnonzero(self._counts >= support))
        request = MiningRequest(self._input_directory, support, limits.MAX_TOPICS, chunks.sizes)
        calls = ((replace(request, support=accumulator.support), anchors) for anchors in anchor_batches)
        with contextlib.closing(self._mine_batches(calls, cost)) as finished:
            for batch_index, parts in finished:
                accumulator.add_batch(batch_index, parts)
                report_progress(progress_label, len(accumulator) / len(anchor_batches))
        return accumulator

    def _mine_batches(
        self, calls: Iterable[tuple[MiningRequest, arrays.Array]], cost: MiningCost
    ) -> Generator[tuple[int, list[ClosedItemsets]]]:
        if _count_workers(self._input) == 1 and not cost.is_sampled and cost.steps <= MAX_IN_PROCESS_STEPS:
            yield from enumerate(mine_batch(self._input, request, anchors) for request, anchors in calls)
        else:
            memory_budget = _BASE_BYTES + _BYTES_PER_TOPIC * limits.MAX_TOPICS + _BYTES_PER_POST * self.max_tag_count
            yield from self._pool.run(mine_stored_batch, calls, memory_budget)


@contextlib.contextmanager
def _start_miner(mining_input: MiningInput, builder: EntryBuilder) -> Iterator[_Miner]:
    """For a large input, starts the workers immediately, so that their imports overlap with the cost estimation."""
    worker_count = _count_workers(mining_input)
    with WorkerPool(mine_batch.__module__, "fim", size=worker_count, is_lightweight=worker_count == 1) as pool:
        if worker_count > 1:
            pool.start_workers(worker_count)
        with builder.write_temporary_entry(mining_input) as input_directory:
            yield _Miner(mining_input, input_directory, pool)


def _find_lowest_feasible_support(estimator: CostEstimator, infeasible_support: int, max_tag_count: int) -> int:
    """Bisects on a log scale. Any support above `max_tag_count` is feasible, since no tag reaches it."""
    feasible_support = max(max_tag_count, infeasible_support) + 1
    while feasible_support > infeasible_support + 1:
        candidate_support = max(infeasible_support + 1, math.isqrt(infeasible_support * feasible_support))
        if estimator.fits_budget(candidate_support, _MAX_FRACTION_TO_SUGGEST):
            feasible_support = candidate_support
        else:
            infeasible_support = candidate_support
    return feasible_support


def _mine_at_or_above(miner: _Miner, support: int, estimator: CostEstimator) -> _ItemsetAccumulator:
    """Mines at `support` if that is feasible, or else near the lowest feasible support."""
    if estimator.fits_budget(support, _MAX_FRACTION_TO_MINE):
        with contextlib.suppress(ItemsetLimitExceeded, MemoryBudgetExceeded):
            return miner.run(support, estimator.estimate_cost(support, _MAX_FRACTION_TO_MINE))
    infeasible_support = support
    while True:
        report_progress("Too many topics; looking for a support that works")
        candidate_support = _find_lowest_feasible_support(estimator, infeasible_support, miner.max_tag_count)
        try:
            cost = estimator.estimate_cost(candidate_support, _MAX_FRACTION_TO_SUGGEST)
            return miner.run(candidate_support, cost, f"Too many topics; trying support {candidate_support:,}")
        except ItemsetLimitExceeded, MemoryBudgetExceeded:
            # The estimate was too low, so raise the support by 25%, but keep it below the highest tag count.
            infeasible_support = max(
                candidate_support, min(candidate_support + candidate_support // 4, miner.max_tag_count - 1)
            )


def _mine_all(index: TagIndex, support: int, builder: EntryBuilder) -> _MiningResult:
    records = index.posts.records
    estimator = CostEstimator(index.postings)
    with _start_miner(MiningInput(index.postings, records.user, records.url, index.span), builder) as miner:
        accumulator = _mine_at_or_above(miner, support, estimator)
    # A suggested support must also pass the cost estimate when it is requested later.
    while accumulator.support != support and not estimator.fits_budget(accumulator.support, _MAX_FRACTION_TO_MINE):
        accumulator.raise_support(accumulator.support + 1)
    return _MiningResult(
        accumulator.support,
        accumulator.collect_closed_itemsets(),
        estimator.estimate_budget_fraction(accumulator.support, _MAX_FRACTION_TO_MINE),
    )


def _mine_changes(update: IncrementalUpdate, builder: EntryBuilder) -> _MiningResult | None:
    """Mines incrementally. Returns None if there may be too many topics; the caller then mines all posts."""
    index = update.index
    support = update.fingerprint.support
    posts = update.changed_posts
    changed = MiningInput(
        index.postings.select_posts(posts), index.posts.user[posts], index.posts.url[posts], index.span
    )
    with _start_miner(changed, builder) as miner:
        full_estimator = CostEstimator(index.postings)
        estimator = CostEstimator(changed.postings, full_estimator.budget)
        budget_fraction = update.previous.budget_fraction + estimator.estimate_budget_fraction(
            support, _MAX_INCREMENTAL_FRACTION
        )
        if budget_fraction > _MAX_INCREMENTAL_FRACTION:
            budget_fraction = full_estimator.estimate_budget_fraction(support, _MAX_FRACTION_TO_MINE)
        if budget_fraction > _MAX_FRACTION_TO_SUGGEST:
            return None
        try:
            accumulator = miner.run(support, estimator.estimate_cost(support, _MAX_INCREMENTAL_FRACTION))
        except ItemsetLimitExceeded, MemoryBudgetExceeded:
            return None
    itemsets = update.merge_topics(accumulator.collect_closed_itemsets())
    return (
        _MiningResult(support, itemsets, budget_fraction)
        if accumulator.support == support and len(itemsets.post_counts) <= limits.MAX_TOPICS
        else None
    )


def build_topics(
    index: TagIndex, support: int, previous_entries: Iterable[TopicsEntry], builder: EntryBuilder
) -> TopicsEntry:
    """Mines the topics of `index`, reusing `previous_entries` of the same library if possible.

    Raises:
        TooManyTopics: `support` is infeasible. The error suggests a feasible support.
    """
    report_progress(PROGRESS_LABEL, 0)
    result = _last_suggested.pop(index, None)
    _last_suggested.clear()
    fingerprint = compute_mining_fingerprint(index, support)
    if result is None or result.support != support:
        update = IncrementalUpdate.choose_cheapest(index, fingerprint, previous_entries)
        result = (update and _mine_changes(update, builder)) or _mine_all(index, support, builder)
    if result.support != support:
        _last_suggested[index] = result
        raise TooManyTopics(support, result.support)
    return build_topics_entry(index, result.itemsets, fingerprint, result.budget_fraction, builder)
