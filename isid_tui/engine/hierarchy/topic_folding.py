"""Lists the multi-tag topics of a tag, with near-duplicates folded into one."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.mining.topics import Topics
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.trends.user_cap import COMMUNITY_MIN_USERS
from isid_tui.engine.view import View

# Only this many topics with the most users are folded and listed.
MAX_TOPIC_COUNT = 400
# Two topics are near-duplicates if their post sets have at least this Jaccard index.
_MIN_JACCARD_INDEX = 0.7


class FoldedTopics(NamedTuple):
    """The representative topic ids, and the number of other topics that each represents."""

    ids: Array
    folded_counts: Array
    # The number of topics beyond `MAX_TOPIC_COUNT`.
    omitted_count: int


class TopicFolder:
    """Folds the topics of any tag, and keeps the results."""

    def __init__(self, topics: Topics, excluded_tags: tuple[int, ...]) -> None:
        self.topics = topics
        self._excluded_tags = excluded_tags
        self._results: dict[tuple[int, bytes], FoldedTopics] = {}

    @cached_property
    def has_topics(self) -> Array:
        """A mask of the tags for which `fold_topics` returns any topic if they have no descendants."""
        topics = self.topics
        sets = topics.sets.take(_remove_single_user_topics(topics, topics.ids[topics.sizes[topics.ids] > 1]))
        is_excluded = topics.index.mask_tags(self._excluded_tags)[sets.values]
        row_indices = arrays.expand_row_indices(sets.sizes)
        excluded_counts = np.bincount(row_indices[is_excluded], minlength=len(sets))
        return (
            np.bincount(sets.values[excluded_counts[row_indices] == is_excluded], minlength=len(topics.index.counts))
            > 0
        )

    def fold_topics(self, tag: int, subtree: Array) -> FoldedTopics:
        """Folds the topics of `tag` that contain no other tag of its `subtree`."""
        key = tag, subtree.tobytes()
        if key not in self._results:
            self._results[key] = fold_topics(self.topics, tag, (*self._excluded_tags, *subtree.tolist()))
        return self._results[key]


@memoized
def get_topic_folder(view: View, support: int, excluded_tags: tuple[int, ...]) -> TopicFolder:
    return TopicFolder(view.get_topics(support), excluded_tags)


def fold_topics(topics: Topics, tag: int, excluded_tags: tuple[int, ...]) -> FoldedTopics:
    """Folds the multi-tag topics that contain `tag` and no other of `excluded_tags`, by leader clustering.

    In a community, topics with one user are left out.
    """
    ids = _remove_single_user_topics(topics, topics.find_narrower([tag]))
    is_excluded = topics.index.mask_tags([other for other in excluded_tags if other != tag])
    ids = ids[~topics.sets.take(ids).mask_rows_containing(is_excluded)]
    omitted_count = max(0, len(ids) - MAX_TOPIC_COUNT)
    ids = ids[:MAX_TOPIC_COUNT]
    is_similar = _mask_similar_pairs(topics, ids)
    leaders = np.full(len(ids), -1)
    for index in range(len(ids)):
        if leaders[index] < 0:
            leaders[is_similar[index] & (leaders < 0)] = index
    leader_indices, sizes = arrays.count_unique(leaders)
    return FoldedTopics(ids[leader_indices], sizes - 1, omitted_count)


def _remove_single_user_topics(topics: Topics, ids: Array) -> Array:
    """Returns `ids` unchanged unless the collection is a community."""
    return ids[topics.entry.users[ids] > 1] if topics.index.totals.users >= COMMUNITY_MIN_USERS else ids


def _mask_similar_pairs(topics: Topics, ids: Array) -> Array:
    """Returns a square mask of the near-duplicates among `ids`, without reading any post.

    The posts that two topics share are those of their largest common superset, which is itself a topic.
    """
    sets = topics.sets.take(ids)
    tags, column = np.unique(sets.values, return_inverse=True)
    incidence = np.zeros((len(ids), len(tags)), np.float32)
    incidence[arrays.expand_row_indices(sets.sizes), column] = 1
    post_counts = topics.entry.posts[ids].astype(np.int64)
    # Row i has the subsets of topic i that have few additional posts.
    is_near_subset = (incidence @ incidence.T == sets.sizes) & (
        post_counts[:, None] >= _MIN_JACCARD_INDEX * post_counts
    )
    is_similar = np.eye(len(ids), dtype=bool)
    for superset in np.flatnonzero(is_near_subset.sum(axis=1) > 1):
        subsets = np.flatnonzero(is_near_subset[superset])
        union_counts = post_counts[subsets, None] + post_counts[subsets] - post_counts[superset]
        is_similar[np.ix_(subsets, subsets)] |= post_counts[superset] >= _MIN_JACCARD_INDEX * union_counts
    return is_similar
