"""Removes from a plot of shares the periods whose denominator is too small for a share to be meaningful."""

from dataclasses import replace

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.engine.numeric import calendar
from isid_tui.model.plot_data import Plot


def mask_sparse_periods(snapshot: Snapshot, plot: Plot, is_of_tags: bool, min_post_count: int) -> Plot:
    """Returns `plot`, a result of `plot_terms`, with a gap for each period of fewer than `min_post_count` posts.

    With `is_of_tags`, only tagged posts count.
    """
    index = snapshot.tag_view.get_index()
    assert index.span
    unit, _ = calendar.parse_period(plot.labels[0])
    posts_by_day = index.tagged_by_day if is_of_tags else index.posts_by_day
    is_sparse = calendar.count_posts_by_period(posts_by_day, unit, index.span) < min_post_count
    return replace(plot, gaps=np.flatnonzero(is_sparse).tolist())
