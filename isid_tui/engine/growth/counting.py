"""Counts the posts of tag sets by period."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from isid_tui.engine.growth.time_axis import TimeAxis
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.mining.members import partition_sets
from isid_tui.engine.mining.projection import SetMembers
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.runtime.progress import map_in_threads


@dataclass(frozen=True, eq=False)
class SeriesCounter:
    """Each method takes tag sets, one per series, and returns counts with a row for each."""

    index: TagIndex
    axis: TimeAxis

    def count_posts(self, sets: Ragged) -> Array:
        """Returns shape (set_count, period_count)."""
        counts = np.zeros((len(sets), len(self.axis)), np.int32)
        for set_ids, chunk_counts in self.map_members(sets, self._count_members):
            counts[set_ids] = chunk_counts
        return counts

    def count_top_user_posts(self, sets: Ragged) -> tuple[Array, Array]:
        """Returns the user with the most posts in each set, and that user's counts as in `count_posts`."""

        def count_chunk(members: SetMembers) -> tuple[Array, Array]:
            user = self.index.posts.user[members.post]
            keys, post_counts = arrays.count_unique(arrays.pack_keys(members.set_index, user))
            top_users = arrays.argmax_by_group(*arrays.unpack_keys(keys), post_counts, len(members.sets))
            set_index, day = arrays.select_rows(user == top_users[members.set_index], members.set_index, members.day)
            return top_users, self.axis.count_by_period(set_index, day, len(members.sets))

        users = np.zeros(len(sets), np.int32)
        counts = np.zeros((len(sets), len(self.axis)), np.int32)
        for set_ids, (chunk_users, chunk_counts) in self.map_members(sets, count_chunk):
            users[set_ids] = chunk_users
            counts[set_ids] = chunk_counts
        return users, counts

    def count_user_posts(self, users: Array) -> Array:
        """Returns each user's tagged posts, of shape (len(users), period_count)."""
        posts = self.index.posts
        distinct_users, inverse = np.unique(users, return_inverse=True)
        user_posts = Ragged.from_rows([posts.find_by_user(user) for user in distinct_users.tolist()])
        offsets = self.index.postings.by_post.offsets
        is_tagged = offsets[user_posts.values + 1] > offsets[user_posts.values]
        user_index = arrays.expand_row_indices(user_posts.sizes)[is_tagged]
        counts = self.axis.count_by_period(user_index, posts.day[user_posts.values[is_tagged]], len(distinct_users))
        return counts[inverse]

    def count_assignments(self) -> Array:
        """Returns the number of tags on all posts of each period, of shape (period_count,)."""
        return self.axis.sum_by_period(arrays.count_ids(arrays.UNDATED + 1, self.index.postings.post_days))

    def map_members[Result](
        self, sets: Ragged, function: Callable[[SetMembers], Result]
    ) -> Iterator[tuple[Array, Result]]:
        """Yields each chunk's set ids with `function` of its members."""
        for results in map_in_threads(
            lambda partition: [(members.sets, function(members)) for members in partition()],
            partition_sets(self.index.postings, sets),
            "Measuring growth",
        ):
            yield from results

    def _count_members(self, members: SetMembers) -> Array:
        return self.axis.count_by_period(members.set_index, members.day, len(members.sets))
