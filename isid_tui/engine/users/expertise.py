"""Ranks the users of a topic by specialization and by the reception of their posts, and finds a user's specialities."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.analysis.summaries import get_tag_statistics
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric import arrays, calendar
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.users.reception import get_reception
from isid_tui.engine.view import View
from isid_tui.model.settings import Unit

MIN_POST_COUNT = 2
# A user's share of the topic and their mean credit are shrunk towards everyone's, with these weights in posts.
_SHARE_PRIOR_POSTS = 10
_CREDIT_PRIOR_POSTS = 3
_MIN_SPECIALITY_LIFT = 1.5
# A tag with fewer users is a personal label, unless the collection has few users too.
_MIN_SPECIALITY_USERS = 3
_MIN_USERS_FOR_PERSONAL_LABELS = 20


def compute_expertise(view: View, selection: Selection, is_discounted: Array) -> Array:
    """Returns the score of each of `selection.users`. It is 0 below `MIN_POST_COUNT` counted posts.

    Args:
        view: The view of `selection`.
        selection: The posts of a topic.
        is_discounted: Shape (post_count,), the posts that do not count.
    """
    index = selection.index
    users, post_counts = selection.users
    is_counted = ~is_discounted[selection.posts]
    if not is_counted.any():
        return np.zeros(len(users))
    starts = arrays.compute_offsets(post_counts)[:-1]
    counts = np.add.reduceat(is_counted, starts, dtype=np.int64)
    credits = np.add.reduceat(get_reception(view).credit[selection.posts] * is_counted, starts, dtype=float)
    mean_credit = credits.sum() / counts.sum()
    reception = (credits / mean_credit + _CREDIT_PRIOR_POSTS) / (counts + _CREDIT_PRIOR_POSTS)
    topic_share = counts.sum() / index.totals.posts
    lift = (counts / topic_share + _SHARE_PRIOR_POSTS) / (index.user_post_counts[users] + _SHARE_PRIOR_POSTS)
    return np.log2(np.maximum(_compute_depth(selection, is_counted), 1)) * np.log2(1 + lift) * reception


def _compute_depth(selection: Selection, is_counted: Array) -> Array:
    """Counts each user's posts, with c posts in one month as 1 + ln c, so that a burst is not lasting interest."""
    users, post_counts = selection.users
    user_index = arrays.expand_row_indices(post_counts)[is_counted]
    # Undated posts get month 0, and count in full.
    months = calendar.get_period_by_day(Unit.MONTH)[selection.days[is_counted]] + 1
    keys, counts = arrays.count_unique(arrays.pack_keys(user_index, months))
    user_index, months = arrays.unpack_keys(keys)
    return np.bincount(user_index, np.where(months == 0, counts, 1 + np.log(counts)), len(users))


@dataclass(frozen=True, eq=False)
class Specialities:
    """Parallel arrays, from the most characteristic tag. `lift` is `share` over the tag's share of all posts."""

    tag: Array
    post_count: Array
    share: Array
    lift: Array


def find_specialities(view: View, user: int, excluded_tags: tuple[int, ...]) -> Specialities:
    """Ranks the tags of `user` by share · ln(lift), each tag's term of the Kullback-Leibler divergence."""
    index = view.get_index()
    tag, post_count = view.get_selection((), None, user).tags
    share = post_count / max(1, index.user_post_counts[user])
    lift = share * index.totals.posts / index.counts[tag]
    is_listed = (post_count >= MIN_POST_COUNT) & (lift >= _MIN_SPECIALITY_LIFT) & ~np.isin(tag, excluded_tags)
    if index.totals.users >= _MIN_USERS_FOR_PERSONAL_LABELS:
        is_listed &= get_tag_statistics(view).user_counts[tag] >= _MIN_SPECIALITY_USERS
    order = arrays.stable_argsort(share * np.log(lift), descending=True)
    return Specialities(*arrays.select_rows(order[is_listed[order]], tag, post_count, share, lift))
