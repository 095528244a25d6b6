"""Ranks tags by the effective number of users who save them. See docs/method.md."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.index.selection import Selection
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged

# Added to each user's post count, so that a few posts by an occasional user are not a large share.
_VOLUME_PSEUDOCOUNT = 20
# With this many posts outside a tag's main user, the other users count half.
_EVIDENCE_PSEUDOCOUNT = 10
MIN_EFFECTIVE_USERS = 1.25


@dataclass(frozen=True, eq=False)
class TagMembership:
    """Each attribute is indexed by tag id. A row of `users` and `user_posts` is in descending order of posts."""

    effective_users: Array
    users: Ragged
    user_posts: Ragged

    @classmethod
    def from_index(cls, index: TagIndex) -> TagMembership:
        selection = Selection.from_query(index, [])
        post_user = index.posts.user[selection.posts]
        sizes = selection.post_tags.sizes
        keys, posts = arrays.count_unique(arrays.pack_keys(selection.post_tags.values, np.repeat(post_user, sizes)))
        tag, user = arrays.unpack_keys(keys)
        tag, user, posts = arrays.select_rows(np.lexsort((-posts, tag)), tag, user, posts)
        tag_count = len(index.counts)
        offsets = arrays.compute_offsets(np.bincount(tag, minlength=tag_count))

        shares = posts / (np.bincount(post_user[sizes > 0])[user] + _VOLUME_PSEUDOCOUNT)
        squared_sums = np.bincount(tag, shares, tag_count) ** 2
        inverse_simpson = squared_sums / np.maximum(np.bincount(tag, shares**2, tag_count), 1e-300)
        is_other_user = np.arange(len(tag)) != offsets[tag]
        other_posts = np.bincount(tag, posts * is_other_user, tag_count)
        weight = other_posts / (other_posts + _EVIDENCE_PSEUDOCOUNT)
        return cls(1 + weight * (inverse_simpson - 1), Ragged(offsets, user), Ragged(offsets, posts))
