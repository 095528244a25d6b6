"""Compares the tags of two sets of posts by log-odds ratios with an informative prior (Monroe et al., 2008)."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric.arrays import Array

# The weight of the prior, in posts. Its mean is each tag's share of the whole collection.
_PRIOR_POST_COUNT = 20
# A tag distinguishes a side at this z-score, if its share there is also this multiple of the other side's.
_MIN_Z_SCORE = 2
_MIN_SHARE_RATIO = 1.5
_MIN_SHARED_POST_COUNT = 2


@dataclass(frozen=True, eq=False)
class TagComparison:
    """The tags on any post of either side. Arrays have shape (tag_count,). Shares are of a side's tagged posts."""

    tag: Array
    posts_a: Array
    posts_b: Array
    share_a: Array
    share_b: Array
    # Positive if the tag is more frequent on side a.
    z_score: Array

    @classmethod
    def from_selections(cls, selection_a: Selection, selection_b: Selection) -> TagComparison:
        index = selection_a.index
        tag = np.union1d(selection_a.tags.ids, selection_b.tags.ids)
        prior_share = (index.counts[tag] + 0.5) / (index.totals.tagged + 1)
        posts_a, share_a, log_odds_a, variance_a = _estimate_log_odds(selection_a, tag, prior_share)
        posts_b, share_b, log_odds_b, variance_b = _estimate_log_odds(selection_b, tag, prior_share)
        z_score = (log_odds_a - log_odds_b) / np.sqrt(variance_a + variance_b)
        # The prior pulls the smaller side further, which must not reverse the observed difference.
        z_score[z_score * (share_a - share_b) <= 0] = 0
        return cls(tag, posts_a, posts_b, share_a, share_b, z_score)

    @property
    def distinguishes_a(self) -> Array:
        return (self.z_score >= _MIN_Z_SCORE) & (self.share_a >= _MIN_SHARE_RATIO * self.share_b)

    @property
    def distinguishes_b(self) -> Array:
        return (self.z_score <= -_MIN_Z_SCORE) & (self.share_b >= _MIN_SHARE_RATIO * self.share_a)

    @property
    def is_shared(self) -> Array:
        is_on_both_sides = np.minimum(self.posts_a, self.posts_b) >= _MIN_SHARED_POST_COUNT
        return is_on_both_sides & ~self.distinguishes_a & ~self.distinguishes_b


def _estimate_log_odds(selection: Selection, tags: Array, prior_share: Array) -> tuple[Array, Array, Array, Array]:
    """Returns, for each of the sorted `tags`: its posts, its share, its posterior log-odds, and their variance."""
    post_counts = np.zeros(len(tags), np.int64)
    post_counts[np.searchsorted(tags, selection.tags.ids)] = selection.tags.post_counts
    tagged_count = int(np.count_nonzero(selection.post_tags.sizes))
    with_tag = post_counts + _PRIOR_POST_COUNT * prior_share + 0.5
    without_tag = tagged_count - post_counts + _PRIOR_POST_COUNT * (1 - prior_share) + 0.5
    shares = post_counts / max(1, tagged_count)
    return post_counts, shares, np.log(with_tag / without_tag), 1 / with_tag + 1 / without_tag
