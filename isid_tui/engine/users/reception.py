"""How each post was received: how many users saved its URL later, and how its score ranks."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.analysis.url_ranking import has_scores
from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.numeric import arrays, calendar
from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.view import View
from isid_tui.model.settings import Unit


@dataclass(frozen=True, eq=False)
class Reception(CacheEntry):
    """Arrays have shape (post_count,), and depend only on the posts in scope."""

    # SPEAR's credit √(1 + the URL's later posts), times twice the percentile of the post's score in its year.
    credit: Array
    # Whether most of the URL's other posts are from a later day.
    is_early: Array
    # Whether the post is early, or its score is above the median of its year.
    is_well_received: Array


@memoized
def get_reception(view: View) -> Reception:
    def build(_: EntryBuilder) -> Reception:
        later_counts, is_early = _count_later_posts(view)
        percentiles = _compute_score_percentiles(view)
        credit = np.sqrt(1 + later_counts, dtype=np.float32) * 2 * percentiles
        return Reception(credit, is_early, is_early | (percentiles > 0.5))

    return view.get_post_filter_cache().get_or_build_entry("reception", Reception, build, "Ranking users")


def _count_later_posts(view: View) -> tuple[Array, Array]:
    """Returns each post's number of posts of the same URL on a later day, and the mask `Reception.is_early`."""
    posts = view.get_posts()
    post_filter = view.get_post_filter()
    is_shared = post_filter.url_post_counts[posts.url] > 1
    shared = np.flatnonzero(post_filter.included_mask & is_shared & (posts.day != UNDATED))
    order, _, after = _rank_within_groups(posts.url[shared], posts.day[shared])
    shared = shared[order]
    later_counts = np.zeros(len(posts), np.int32)
    later_counts[shared] = after
    is_early = np.zeros(len(posts), bool)
    is_early[shared] = 2 * after >= post_filter.url_post_counts[posts.url[shared]]
    return later_counts, is_early


def _compute_score_percentiles(view: View) -> Array:
    """Returns each post's mid-rank percentile in its year, since typical scores drift. Without a score it is 0.5."""
    posts = view.get_posts()
    percentiles = np.full(len(posts), 0.5, np.float32)
    if has_scores(view):
        scores = view.get_post_scores()
        scored = np.flatnonzero(view.get_post_filter().included_mask & ~np.isnan(scores))
        _, year, year_sizes = np.unique(
            calendar.get_period_by_day(Unit.YEAR)[posts.day[scored]], return_inverse=True, return_counts=True
        )
        order, lower, higher = _rank_within_groups(year, scores[scored])
        percentiles[scored[order]] = 0.5 + (lower - higher) / (2 * year_sizes[year[order]])
    return percentiles


def _rank_within_groups(group: Array, value: Array) -> tuple[Array, Array, Array]:
    """Sorts elements by `group` and then by `value`.

    Returns the sorting permutation, and parallel to it the numbers of lower and of higher values in the same group.
    """
    order = arrays.stable_argsort(value)
    order = order[arrays.stable_argsort(group[order])]
    is_group_start = arrays.mask_run_starts(group[order])
    group_start, group_stop = _find_run_bounds(is_group_start)
    tie_start, tie_stop = _find_run_bounds(is_group_start | arrays.mask_run_starts(value[order]))
    return order, tie_start - group_start, group_stop - tie_stop


def _find_run_bounds(is_start: Array) -> tuple[Array, Array]:
    """Returns the start and the stop index of each element's run."""
    bounds = np.append(np.flatnonzero(is_start), len(is_start)).astype(np.int32)
    sizes = np.diff(bounds)
    return np.repeat(bounds[:-1], sizes), np.repeat(bounds[1:], sizes)
