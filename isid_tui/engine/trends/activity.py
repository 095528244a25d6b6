"""Counts of each tag, topic, URL or word per period."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.trends.change import PeriodChange
from isid_tui.engine.trends.significance import PSEUDOCOUNTS, SignificanceTest
from isid_tui.model.settings import Count, TrendOf, Unit

# The half-life of the exponential decay, in periods. Short periods have small counts, so they need more history.
_HALF_LIVES = frozendict({Unit.DAY: 28, Unit.WEEK: 13, Unit.MONTH: 6, Unit.QUARTER: 4, Unit.YEAR: 2})


@dataclass(frozen=True)
class TrendKind:
    """The parameters of an `Activity`: the item type, the counting mode and the period unit."""

    of: TrendOf
    count: Count
    by: Unit
    # Only the posts that have all these tags count.
    within: tuple[int, ...] = ()
    # The minimum support of the topics, if the items are topics.
    support: int = 0

    @property
    def decay_factor(self) -> float:
        """The factor by which historical counts are multiplied from one period to the next."""
        return 0.5 ** (1 / _HALF_LIVES[self.by])


@dataclass(frozen=True, eq=False)
class Activity(CacheEntry):
    """A sparse table with one row per item and period in which the item has a post, sorted by period."""

    item: Array
    # The count used by the paper's measures, which may be 0, and its cumulative sum up to this period.
    count: Array
    total: Array
    # The capped count used by `SignificanceTest`, and its exponentially decayed sum over the previous periods.
    capped_count: Array
    decayed_count: Array
    # The non-empty periods. For each: its row offset, the number of items seen up to it, and the sums of the count, the
    # capped count and the decayed count.
    periods: Array
    offsets: Array
    seen_item_counts: Array
    count_sums: Array
    capped_sums: Array
    decayed_sums: Array
    # The highest item id plus one, and the smallest capped count that can be significant.
    item_count: int
    min_significant_count: int

    def has_posts(self, period: int) -> bool:
        return period in self._period_indices

    def has_counts(self, period: int) -> bool:
        return self.has_posts(period) and bool(self.count_sums[self._period_indices[period]])

    def has_scores(self, period: int) -> bool:
        """Whether `period` and the previous period both have counts, as the two-period measures require."""
        return self.has_counts(period) and self.has_counts(period - 1)

    def has_history(self, period: int) -> bool:
        return self._period_indices.get(period, 0) > 0

    def compute_change(self, period: int, kind: TrendKind, epsilon: float, falling: bool) -> tuple[Array, PeriodChange]:
        """Returns item ids and their `PeriodChange`.

        The items are those with posts in `period`, or if `falling` in the previous non-empty period.

        Args:
            period: A period number for which `has_history` is true.
            kind: The parameters with which this activity was built.
            epsilon: The pseudocount of the additive smoothing.
            falling: Whether to test for decreases instead of increases.
        """
        period_index = self._period_indices[period]
        previous_rows = slice(self.offsets[period_index - 1], self.offsets[period_index])
        current_rows = slice(self.offsets[period_index], self.offsets[period_index + 1])
        if falling:
            items = self.item[previous_rows]
            f0 = self.count[previous_rows]
            f1 = self._lookup_values(self.count, current_rows, items)
            total = self.total[previous_rows] + f1
            actual = self._lookup_values(self.capped_count, current_rows, items)
            decayed_counts = (
                self.decayed_count[previous_rows].astype(float) * kind.decay_factor + self.capped_count[previous_rows]
            )
        else:
            items = self.item[current_rows]
            f0 = self._lookup_values(self.count, previous_rows, items)
            f1 = self.count[current_rows]
            total = self.total[current_rows]
            actual = self.capped_count[current_rows]
            decayed_counts = self.decayed_count[current_rows].astype(float)
        significance_test = SignificanceTest(
            actual=actual,
            decayed_counts=decayed_counts,
            actual_sum=int(self.capped_sums[period_index]),
            decayed_sum=float(self.decayed_sums[period_index]),
            hypothesis_count=int(self.seen_item_counts[period_index]),
            # At least half the pseudocount remains for any ε. Otherwise the test would not control false positives.
            pseudocount=PSEUDOCOUNTS[kind.of] * (1 + epsilon) / 2,
            min_count=self.min_significant_count,
            falling=falling,
        )
        return items, PeriodChange(
            f0=f0.astype(np.int64),
            f1=f1.astype(np.int64),
            total=total,
            n0=int(self.count_sums[period_index - 1]),
            n1=int(self.count_sums[period_index]),
            z=int(self.seen_item_counts[period_index]),
            counts0=self.count[previous_rows],
            counts1=self.count[current_rows],
            epsilon=epsilon,
            falling=falling,
            significance_test=significance_test,
        )

    def get_item_counts(self, item: int) -> dict[int, int]:
        """Returns the count of `item` by period number, for the periods in which it has a post."""
        rows = np.flatnonzero(self.item == item)
        period_indices = np.searchsorted(self.offsets, rows, "right") - 1
        return dict(zip(self.periods[period_indices].tolist(), self.count[rows].tolist(), strict=True))

    def _lookup_values(self, column: Array, rows: slice, items: Array) -> Array:
        """Returns the value of `column` for each of `items` within one period's `rows`, or 0 if absent."""
        value_by_item = np.zeros(self.item_count, column.dtype)
        value_by_item[self.item[rows]] = column[rows]
        return value_by_item[items]

    @cached_property
    def _period_indices(self) -> dict[int, int]:
        return {period: period_index for period_index, period in enumerate(self.periods.tolist())}


def get_deduplication_keys(posts: Posts, count: Count) -> Array | None:
    """Returns each post's user or URL id, which counts only once per item, or None if all posts count."""
    if count is Count.USERS:
        return posts.user
    if count is Count.URLS:
        return posts.url
    return None
