"""The long-term growth of one tag, topic or word."""

from collections.abc import Sequence

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.engine.growth import estimation
from isid_tui.engine.growth.counting import SeriesCounter
from isid_tui.engine.growth.estimation import NO_PEAK, GrowthEstimates, GrowthKind
from isid_tui.engine.growth.seasons import NO_SEASON
from isid_tui.engine.numeric.arrays import Ragged
from isid_tui.model.rows import ItemGrowth


def estimate_item_growth(snapshot: Snapshot, tag_ids: Sequence[int], post_count: int) -> ItemGrowth | None:
    """Implements `Cluster.estimate_growth`. It looks the item up among all estimates, so it agrees with their table."""
    if not tag_ids or post_count < estimation.MIN_POST_COUNT:
        return None
    item: int | None = tag_ids[0]
    support = None
    if len(tag_ids) > 1:
        topics = snapshot.get_topics()
        item = topics.find_closure(list(tag_ids))
        support = topics.support
    estimates = None if item is None else estimation.estimate_growth(snapshot.view, support)
    if estimates is None:
        return None
    # An annual event with a constant share is not among the estimates.
    counter = SeriesCounter(snapshot.view.get_index(), estimates.axis)
    [season] = estimation.find_set_seasons(counter, Ragged.from_rows([np.array(sorted(tag_ids), np.int32)])).tolist()
    if season != NO_SEASON:
        return {"kind": "seasonal", "month": season + 1}
    rows = np.flatnonzero(estimates.item == item)
    return _build_growth(estimates, int(rows[0])) if len(rows) else {"kind": "steady"}


def _build_growth(estimates: GrowthEstimates, row: int) -> ItemGrowth:
    kind = GrowthKind(estimates.kind[row])
    if kind not in (GrowthKind.RISING, GrowthKind.FALLING):
        return {"kind": kind.name.lower()}
    axis = estimates.axis
    return {
        "kind": kind.name.lower(),
        "annual_change": float(estimates.annual_change[row]),
        "start_share": float(estimates.start_share[row]),
        "end_share": float(estimates.end_share[row]),
        "q_value": float(estimates.q_value[row]),
        "since": axis.format_period(estimates.start[row]) if estimates.start[row] else None,
        "peak": None if estimates.peak[row] == NO_PEAK else axis.format_period(estimates.peak[row]),
    }
