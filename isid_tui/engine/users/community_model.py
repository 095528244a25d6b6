"""Fits communities to a sample of users: spherical k-means on tf-idf tag profiles, with k from parallel analysis."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays, tfidf
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.engine.numeric.spherical_kmeans import compute_truncated_svd, fit_centroids
from isid_tui.engine.numeric.tfidf import SparseMatrix
from isid_tui.runtime.progress import report_progress

PROGRESS_LABEL = "Finding communities"
MIN_MEMBER_COUNT = 3
_MAX_RANK = 31
# A finer partition of overlapping interests is unstable. More communities need a gap of this ratio in the spectrum.
_MAX_OVERLAPPING_COUNT = 12
_MIN_GAP_RATIO = 1.2
_MAX_SAMPLED_USERS = 5_000
_MAX_POSTS_PER_USER = 500
_MAX_TAG_COUNT = 2_000
_PRIOR_POST_COUNT = 20
# A singular value is significant at this multiple of its maximum over the shuffles.
_MIN_SINGULAR_VALUE_RATIO = 1.15
_SHUFFLE_COUNT = 2
_SEED = 2008


@dataclass(frozen=True, eq=False)
class ProfileSpace:
    """The sorted ids of the `tags` that are the columns of a profile, and the `idf` of each."""

    tags: Array
    idf: Array

    def build_profiles(self, row_count: int, row: Array, tag: Array, count: Array) -> SparseMatrix:
        """Returns unit vectors from the `count` of each (`row`, `tag`) pair. The pairs must be sorted and distinct."""
        column, is_known = arrays.search_sorted(self.tags, tag)
        row, column, count = arrays.select_rows(is_known, row, column, count)
        columns = Ragged(arrays.compute_offsets(np.bincount(row, minlength=row_count)), column)
        return tfidf.build_from_rows(columns, tfidf.normalize_l2(row, count * self.idf[column]), len(self.tags))


@dataclass(frozen=True, eq=False)
class CommunityModel:
    """`centroids` has shape (community_count, len(space.tags)). `mean_profile` is the mean over the sampled users."""

    space: ProfileSpace
    centroids: Array
    mean_profile: Array


def fit_community_model(index: TagIndex, users: Array, excluded_tags: tuple[int, ...]) -> CommunityModel | None:
    """Returns None if the tags of `users` differ no more than they do when the posts are shuffled among them."""
    users = sample_ids(users, _MAX_SAMPLED_USERS)
    row_of_post, post_tags = _sample_posts(index, users)
    row, tag, count = _count_pairs(row_of_post, post_tags)
    space = _select_profile_space(tag[~np.isin(tag, excluded_tags)], len(users))
    if len(space.tags) < 2:
        return None
    weights = compute_user_weights(np.bincount(row_of_post))
    profiles = _scale_rows(space.build_profiles(len(users), row, tag, count), weights)
    rank = min(_MAX_RANK, len(users) // MIN_MEMBER_COUNT)
    vectors, values = compute_truncated_svd(profiles, rank)
    random = np.random.default_rng(_SEED)
    null_values = np.zeros(len(values))
    for position in range(_SHUFFLE_COUNT):
        report_progress(PROGRESS_LABEL, position / _SHUFFLE_COUNT)
        shuffled = space.build_profiles(len(users), *_count_pairs(random.permutation(row_of_post), post_tags))
        null_values = np.maximum(null_values, compute_truncated_svd(_scale_rows(shuffled, weights), rank)[1])
    community_count = _choose_community_count(values, null_values)
    if community_count < 2:
        return None
    centroids = fit_centroids(profiles, (vectors * values)[:, :community_count])
    return CommunityModel(space, centroids, profiles.sum(axis=0) / weights.sum())


def compute_user_weights(post_counts: Array) -> Array:
    """Returns a weight from 0 to 1 for each of `post_counts`, since a profile from few posts is noisy."""
    return np.sqrt(post_counts / (post_counts + _PRIOR_POST_COUNT))


def _choose_community_count(values: Array, null_values: Array) -> int:
    """Horn's parallel analysis on the descending singular `values`, and those of the shuffled profiles."""
    # The first singular vector is what all users have in common, so k groups show in the next k - 1.
    is_significant = values[1:] > _MIN_SINGULAR_VALUE_RATIO * null_values[1:] + 1e-6
    count = 1 + int(np.logical_and.accumulate(is_significant).sum())
    has_gap = count < len(values) and values[count - 1] >= _MIN_GAP_RATIO * values[count]
    return count if has_gap else min(count, _MAX_OVERLAPPING_COUNT)


def _scale_rows(matrix: SparseMatrix, weights: Array) -> SparseMatrix:
    return matrix.multiply(weights[:, None]).tocsr()


def _sample_posts(index: TagIndex, users: Array) -> tuple[Array, Ragged]:
    """Returns, for a bounded sample of each user's tagged posts, the index into `users` and the tags."""
    by_post = index.postings.by_post
    user_posts = map(index.posts.find_by_user, users.tolist())
    tagged_posts = (posts[by_post.offsets[posts + 1] > by_post.offsets[posts]] for posts in user_posts)
    sample = Ragged.from_rows([sample_ids(posts, _MAX_POSTS_PER_USER) for posts in tagged_posts])
    return arrays.expand_row_indices(sample.sizes), by_post.take(sample.values)


def _count_pairs(row_of_post: Array, post_tags: Ragged) -> tuple[Array, Array, Array]:
    """Returns the sorted (row, tag) pairs as two arrays, and the post count of each."""
    pairs, counts = arrays.count_unique(arrays.pack_keys(np.repeat(row_of_post, post_tags.sizes), post_tags.values))
    return *arrays.unpack_keys(pairs), counts


def _select_profile_space(user_tags: Array, user_count: int) -> ProfileSpace:
    """Selects the tags with the most users. `user_tags` has each tag once for each of its users."""
    tags, tag_user_counts = arrays.count_unique(user_tags)
    selected = np.sort(arrays.stable_argsort(tag_user_counts, descending=True)[:_MAX_TAG_COUNT])
    selected = selected[tag_user_counts[selected] >= MIN_MEMBER_COUNT]
    return ProfileSpace(tags[selected], np.log1p(user_count / tag_user_counts[selected]))
