"""Assigns every user to communities, and caches each community's tags, members and posts."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.hierarchy.kinds import TagKind, mask_low_agreement
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.sparklines import compute_sparklines
from isid_tui.engine.users.community_model import (
    MIN_MEMBER_COUNT,
    PROGRESS_LABEL,
    CommunityModel,
    compute_user_weights,
    fit_community_model,
)
from isid_tui.engine.users.spam.detection import SpamReport
from isid_tui.engine.view import View
from isid_tui.runtime import files
lazy from isid_tui.engine.analysis.summaries import iter_tag_counts
lazy from isid_tui.engine.hierarchy.tree import get_tag_tree
lazy from isid_tui.engine.hierarchy.usage import measure_usage

MIN_POST_COUNT = 3
MIN_USER_COUNT = 2 * MIN_MEMBER_COUNT
_MIN_SIMILARITY = 0.1
# A user is also in any community to which they have this fraction of their highest similarity.
_MIN_SECONDARY_RATIO = 0.75
_MAX_COMMUNITIES_PER_USER = 3
_MAX_DISTINCTIVE_TAGS = 8
# A distinctive tag has at least this fraction of the weight of the community's first tag.
_MIN_TAG_WEIGHT_RATIO = 0.1


@dataclass(frozen=True, eq=False)
class Communities(CacheEntry):
    """Each `Ragged` has one row per community, from the largest."""

    # The distinctive tags, the most distinctive first.
    tags: Ragged
    # The users whose nearest centroid this is, the nearest first.
    members: Ragged
    # The members' posts that have a distinctive tag, sorted.
    posts: Ragged
    # Shape (community_count,): the fraction of the members' posts, and of all other posts, with a distinctive tag.
    member_share: Array
    other_share: Array
    # Shape (community_count, BAR_COUNT): the sparklines of `posts`.
    bars: Array
    # Shape (user_count, community_count): the cosine of each profile with each centroid. 0 below `MIN_POST_COUNT`.
    similarity: Array
    # The number of users with at least `MIN_POST_COUNT` tagged posts.
    active_user_count: int

    def find_by_user(self, user: int) -> Array:
        """Returns the communities of `user`: the one that counts them as a member, then any that are nearly as near."""
        similarity = self.similarity[user]
        order = arrays.stable_argsort(similarity, descending=True)
        threshold = max(_MIN_SIMILARITY, _MIN_SECONDARY_RATIO * similarity.max(initial=0))
        return order[similarity[order] >= threshold][:_MAX_COMMUNITIES_PER_USER]


@memoized
def get_communities(view: View, housekeeping_tags: tuple[int, ...]) -> Communities:
    """`housekeeping_tags` are ids in `view`. They and the opinion tags are left out of the profiles."""

    def build(_: EntryBuilder) -> Communities:
        index = view.get_index()
        user_count = len(index.posts.users)
        is_active = arrays.count_ids(user_count, index.posts.user, index.postings.by_post.sizes > 0) >= MIN_POST_COUNT
        users = np.flatnonzero(is_active)
        model = None
        if len(users) >= MIN_USER_COUNT:
            model = fit_community_model(index, users, housekeeping_tags + _list_opinion_tags(view, housekeeping_tags))
        if model is None:
            return _build_entry(index, [], np.zeros((user_count, 0), np.float32), len(users))
        similarity = _compute_similarities(index, model) * is_active[:, None]
        sizes = _group_members(similarity).sizes
        order = arrays.stable_argsort(sizes, descending=True)
        order = order[sizes[order] >= MIN_MEMBER_COUNT]
        # The members of the dropped clusters move to their next nearest, which can change the order.
        order = order[arrays.stable_argsort(_group_members(similarity[:, order]).sizes, descending=True)]
        tags = [_select_distinctive_tags(model, community) for community in order.tolist()]
        return _build_entry(index, tags, np.ascontiguousarray(similarity[:, order]), len(users))

    name = f"communities-{files.compute_short_hash(housekeeping_tags)}"
    return view.cache.get_or_build_entry(name, Communities, build, PROGRESS_LABEL)


@memoized
def rank_members(view: View, communities: Communities, spam_report: SpamReport) -> tuple[Ragged, Array]:
    """Returns `communities.members` by descending centrality, and the centrality of each user id.

    Centrality is the highest similarity, shrunk for a user with few posts that `spam_report` does not discount.
    """
    index = view.get_index()
    is_counted = (index.postings.by_post.sizes > 0) & ~spam_report.is_discounted
    weights = compute_user_weights(arrays.count_ids(len(index.posts.users), index.posts.user, is_counted))
    centrality = communities.similarity.max(axis=1, initial=0) * weights
    members = communities.members
    order = np.lexsort((-centrality[members.values], arrays.expand_row_indices(members.sizes)))
    return Ragged(members.offsets, members.values[order]), centrality


def _list_opinion_tags(view: View, housekeeping_tags: tuple[int, ...]) -> tuple[int, ...]:
    """Returns tags such as `favorites` and `seen live`, but not facets such as `80s`, which are shared interests."""
    tags = np.flatnonzero(mask_low_agreement(measure_usage(view.get_index())))
    if len(tags):
        tags = tags[get_tag_tree(view, housekeeping_tags, ()).kinds[tags] != TagKind.SUBJECT]
    return tuple(tags.tolist())


def _compute_similarities(index: TagIndex, model: CommunityModel) -> Array:
    similarity = np.zeros((len(index.posts.users), len(model.centroids)), np.float32)
    for counts in iter_tag_counts(index, index.posts.user, PROGRESS_LABEL):
        row_count = counts.chunk.stop - counts.chunk.start
        profiles = model.space.build_profiles(row_count, counts.row_index, counts.tag, counts.count)
        similarity[counts.chunk] = profiles @ model.centroids.T
    return similarity


def _group_members(similarity: Array) -> Ragged:
    """Returns, for each column of `similarity`, the users for whom it is the highest, by descending similarity."""
    highest = similarity.max(axis=1, initial=0)
    users = arrays.stable_argsort(highest, descending=True)
    users = users[highest[users] >= _MIN_SIMILARITY]
    nearest = similarity[users].argmax(axis=1) if len(users) else users
    return Ragged.from_groups(users, by=nearest, min_row_count=similarity.shape[1])


def _select_distinctive_tags(model: CommunityModel, community: int) -> Array:
    """Returns the tags whose weight in the centroid most exceeds their weight in the mean profile."""
    weights = model.centroids[community] - model.mean_profile
    best = arrays.stable_argsort(weights, descending=True)[:_MAX_DISTINCTIVE_TAGS]
    return model.space.tags[best[weights[best] >= _MIN_TAG_WEIGHT_RATIO * weights[best[0]]]]


def _build_entry(index: TagIndex, tags: list[Array], similarity: Array, active_user_count: int) -> Communities:
    members = _group_members(similarity)
    community_of_user = np.full(len(similarity), -1, np.int8)
    community_of_user[members.values] = arrays.expand_row_indices(members.sizes)
    post_rows = []
    tagged_counts = np.zeros(len(tags))
    for community, community_tags in enumerate(tags):
        has_tag = np.zeros(len(index.posts), bool)
        for tag in community_tags.tolist():
            has_tag[index.postings.by_tag[tag]] = True
        tagged_posts = np.flatnonzero(has_tag).astype(np.int32)
        tagged_counts[community] = len(tagged_posts)
        post_rows.append(tagged_posts[community_of_user[index.posts.user[tagged_posts]] == community])
    posts = Ragged.from_rows(post_rows)
    member_post_counts = members.sum_rows(index.user_post_counts)
    return Communities(
        tags=Ragged.from_rows(tags),
        members=members,
        posts=posts,
        member_share=posts.sizes / member_post_counts,
        other_share=(tagged_counts - posts.sizes) / np.maximum(1, index.totals.posts - member_post_counts),
        bars=compute_sparklines(
            arrays.expand_row_indices(posts.sizes), index.posts.day[posts.values], len(posts), index.span
        ),
        similarity=similarity,
        active_user_count=active_user_count,
    )
