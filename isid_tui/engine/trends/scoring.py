"""Applies a measure to a period, and ranks the listed items."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.trends.activity import Activity, TrendKind
from isid_tui.engine.trends.measures import Measure


@dataclass(frozen=True, eq=False)
class ScoredTrends(Columns):
    """The rows of a trend table. The field names are public column names.

    `sigmas` is the z-score, `actual` the capped count, `usual` its baseline, and `chance` the q-value.
    """

    period: Array
    item: Array
    f0: Array
    f1: Array
    expected: Array
    sigmas: Array
    score: Array
    actual: Array
    usual: Array
    chance: Array

    def select_top(self, rows: Array, limit: int | None) -> ScoredTrends:
        """Returns at most `limit` of `rows`, in descending order of score."""
        if limit and len(rows) > limit:
            # A partial sort finds the threshold faster than a full sort.
            min_score = np.partition(self.score[rows], -limit)[-limit]
            rows = rows[self.score[rows] >= min_score]
        ranked = rows[arrays.stable_argsort(self.score[rows], descending=True)]
        return self.select_rows(ranked[: limit or None])


def score_period(
    activity: Activity, kind: TrendKind, period: int, measure: Measure, epsilon: float, falling: bool
) -> ScoredTrends:
    """Returns the items that `measure` lists for `period`, unsorted. `Activity.compute_change` has the parameters."""
    items, change = activity.compute_change(period, kind, epsilon, falling)
    scores = measure.compute_scores(change)
    all_items = ScoredTrends(
        period=np.full(len(items), period),
        item=items,
        f0=change.f0,
        f1=change.f1,
        expected=change.expected,
        sigmas=change.z_scores,
        score=scores.score,
        actual=change.significance_test.actual,
        usual=change.significance_test.baseline,
        chance=change.significance_test.q_values,
    )
    return all_items.select_rows(np.flatnonzero(scores.is_listed))
