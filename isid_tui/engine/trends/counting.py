"""Counts the items' posts by period, and stores that as an `Activity`."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.mining.members import partition_posting_lists, partition_sets
from isid_tui.engine.mining.projection import SetMembers
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import (
    Array,
    Ragged,
    compute_offsets,
    mask_run_starts,
    pack_keys,
    unpack_keys,
)
from isid_tui.engine.numeric.calendar import get_period_by_day
from isid_tui.engine.trends.activity import Activity, TrendKind, get_deduplication_keys
from isid_tui.engine.trends.user_cap import PerUserCap
from isid_tui.model.settings import Count, TrendOf
from isid_tui.runtime.progress import map_in_threads


@dataclass(frozen=True, eq=False)
class _PeriodCounts:
    """Some items' counts in the periods in which they have posts, in order of period."""

    # The periods, and the number of rows that each has.
    periods: Array
    sizes: Array
    item: Array
    count: Array
    capped_count: Array


@dataclass(frozen=True, eq=False)
class _PeriodCounter:
    """`user` and `deduplication_keys` have shape (post_count,)."""

    kind: TrendKind
    user_cap: PerUserCap
    user: Array
    deduplication_keys: Array | None

    def count_members(self, members: SetMembers) -> _PeriodCounts:
        period_by_day = get_period_by_day(self.kind.by)
        set_indices, user, day = arrays.sort_triples(members.set_index, self.user[members.post], members.day)
        period = period_by_day[day]
        is_within_cap = self._mask_within_cap(pack_keys(set_indices, user), period)
        keys, capped_counts = arrays.count_unique(pack_keys(period, set_indices)[is_within_cap & (period >= 0)])

        if self.kind.count is Count.USERS:
            is_new = mask_run_starts(pack_keys(set_indices, user))
            set_indices, period = arrays.select_rows(is_new, set_indices, period)
        elif self.deduplication_keys is not None:
            set_indices, _, day = arrays.select_earliest(
                members.set_index, self.deduplication_keys[members.post], members.day
            )
            period = period_by_day[day]
        counted_keys, counts = arrays.count_unique(pack_keys(period, set_indices)[period >= 0])
        count = np.zeros(len(keys), np.int32)
        count[np.searchsorted(keys, counted_keys)] = counts

        period, set_indices = unpack_keys(keys)
        return _PeriodCounts(
            *arrays.run_length_encode(period),
            members.sets[set_indices].astype(np.int32),
            count,
            capped_counts.astype(np.int32),
        )

    def _mask_within_cap(self, item_user_keys: Array, period: Array) -> Array:
        """Returns whether each post is within the per-user cap. Posts with equal key and period must be adjacent."""
        is_within_cap = np.ones(len(item_user_keys), bool)
        if max_posts := self.user_cap.max_posts:
            is_within_cap[max_posts:] = (item_user_keys[max_posts:] != item_user_keys[:-max_posts]) | (
                period[max_posts:] != period[:-max_posts]
            )
        return is_within_cap


def build_activity(
    index: TagIndex, kind: TrendKind, within: Selection | None, topics: Ragged | None, builder: EntryBuilder
) -> Activity:
    """Counts the items of `kind` by period.

    Args:
        within: If not None, only these posts are counted.
        topics: The tag ids of each item if the items are topics, otherwise None.
    """
    postings = index.postings
    url = index.posts.url
    user = index.posts.user
    day = index.posts.day
    included = index.included_mask
    deduplication_keys = get_deduplication_keys(index.posts, kind.count)
    if within is not None:
        # From here on, a post id is an index into `within.posts`.
        day = within.days
        postings = postings.select_posts(within.posts, since=day)
        url, user, included = arrays.select_rows(within.posts, url, user, included)
        if deduplication_keys is not None:
            deduplication_keys = deduplication_keys[within.posts]

    if topics is not None:
        partitions = partition_sets(postings, topics)
    elif kind.of is TrendOf.URLS:
        included_posts = np.flatnonzero(included)
        by_url = Ragged.from_groups(included_posts, by=url[included_posts])
        partitions = partition_posting_lists(by_url, day[by_url.values])
    else:
        partitions = partition_posting_lists(postings.by_tag, postings.tag_days)

    counter = _PeriodCounter(kind, PerUserCap.from_user_count(index.totals.users), user, deduplication_keys)
    chunk_counts: list[_PeriodCounts] = []
    for rows in map_in_threads(
        lambda partition: list(map(counter.count_members, partition())), partitions, "Counting trends"
    ):
        chunk_counts += rows
    return _store_activity(chunk_counts, kind, counter.user_cap, builder)


def _merge_by_period(chunk_counts: list[_PeriodCounts]) -> _PeriodCounts:
    """Merges by counting sort. Empties `chunk_counts` as it goes, so that no row is in memory twice."""
    periods, _ = arrays.count_unique(arrays.concatenate_arrays([rows.periods for rows in chunk_counts], np.int64))
    sizes = np.zeros(len(periods), np.int64)
    for rows in chunk_counts:
        sizes[np.searchsorted(periods, rows.periods)] += rows.sizes
    write_offsets = compute_offsets(sizes)[:-1]
    item, count, capped_counts = (np.empty(sizes.sum(), np.int32) for _ in range(3))
    chunk_counts.reverse()
    while chunk_counts:
        rows = chunk_counts.pop()
        period_indices = np.searchsorted(periods, rows.periods)
        targets = arrays.concatenate_ranges(write_offsets[period_indices], rows.sizes)
        item[targets] = rows.item
        count[targets] = rows.count
        capped_counts[targets] = rows.capped_count
        write_offsets[period_indices] += rows.sizes
    return _PeriodCounts(periods, sizes, item, count, capped_counts)


def _store_activity(
    chunk_counts: list[_PeriodCounts], kind: TrendKind, user_cap: PerUserCap, builder: EntryBuilder
) -> Activity:
    """Accumulates each item's total and decayed count, period by period. Empty periods apply no decay."""
    rows = _merge_by_period(chunk_counts)
    period_offsets = compute_offsets(rows.sizes)
    item_count = int(rows.item.max(initial=-1)) + 1
    total = np.zeros(item_count, np.int32)
    decayed_sums = np.zeros(item_count)
    last_period_index = np.zeros(item_count, np.int32)
    total_writer = builder.create_array_writer(np.int32)
    decayed_writer = builder.create_array_writer(np.float32)
    new_item_counts, count_sums, capped_sums = (np.zeros(len(rows.periods), np.int64) for _ in range(3))
    decayed_period_sums = np.zeros(len(rows.periods) + 1)
    for period_index in range(len(rows.periods)):
        item, count, capped_counts = arrays.select_rows(
            slice(*period_offsets[period_index : period_index + 2]), rows.item, rows.count, rows.capped_count
        )
        new_item_counts[period_index] = np.count_nonzero(total[item] == 0)
        total[item] += count
        total_writer.append(total[item])
        decayed_counts = decayed_sums[item] * kind.decay_factor ** (period_index - 1 - last_period_index[item])
        decayed_writer.append(decayed_counts)
        decayed_sums[item] = decayed_counts * kind.decay_factor + capped_counts
        last_period_index[item] = period_index
        count_sums[period_index] = count.sum()
        capped_sums[period_index] = capped_counts.sum()
        decayed_period_sums[period_index + 1] = (
            decayed_period_sums[period_index] * kind.decay_factor + capped_sums[period_index]
        )
    return Activity(
        item=rows.item,
        count=rows.count,
        total=total_writer.map_array(),
        capped_count=rows.capped_count,
        decayed_count=decayed_writer.map_array(),
        periods=rows.periods,
        offsets=period_offsets,
        seen_item_counts=np.cumsum(new_item_counts),
        count_sums=count_sums,
        capped_sums=capped_sums,
        decayed_sums=decayed_period_sums[:-1],
        item_count=item_count,
        min_significant_count=user_cap.min_significant_count,
    )
