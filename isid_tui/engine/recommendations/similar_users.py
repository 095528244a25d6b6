"""Similar users: the cosine of their tf-idf tag vectors, shrunk towards 0 for users with few posts."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.analysis.summaries import iter_tag_counts
from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.numeric import arrays, tfidf
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.recommendations.weighted_rows import WeightedRows
from isid_tui.engine.view import View
from isid_tui.runtime.files import compute_short_hash

# A user with n tagged posts has the shrinkage factor n / (n + _SHRINKAGE).
_SHRINKAGE = 5
_PROGRESS_LABEL = "Comparing users"


@dataclass(frozen=True, eq=False)
class UserTagModel(CacheEntry):
    # The post count of each user and tag, in both directions.
    by_user: WeightedRows
    by_tag: WeightedRows
    squared_idf: Array
    # Each user's shrinkage factor, divided by the norm of their vector.
    user_scales: Array


@memoized
def get_user_tag_model(view: View, ignored_tags: tuple[int, ...]) -> UserTagModel:
    """`ignored_tags` get the weight 0."""

    def build(_: EntryBuilder) -> UserTagModel:
        index = view.get_index()
        counts = _count_user_tags(view)
        by_tag = WeightedRows.from_matrix(counts.T)
        squared_idf = np.log1p(index.totals.users / np.maximum(by_tag.columns.sizes, 1)) ** 2
        squared_idf[list(ignored_tags)] = 0
        norms = np.sqrt(counts.power(2) @ squared_idf)
        tagged_counts = arrays.count_ids(len(norms), index.posts.user, index.postings.by_post.sizes > 0)
        scales = tagged_counts / (tagged_counts + _SHRINKAGE) / np.where(norms > 0, norms, 1)
        return UserTagModel(WeightedRows.from_matrix(counts), by_tag, squared_idf, scales)

    name = f"user-tag-model-{compute_short_hash(ignored_tags)}"
    return view.cache.get_or_build_entry(name, UserTagModel, build, _PROGRESS_LABEL)


def find_similar_users(model: UserTagModel, user: int) -> tuple[Array, Array]:
    """Returns the ids of the users who share a tag with `user`, and their similarities (0 to 1)."""
    tags, counts = model.by_user.get_row(user)
    weights = (counts * model.squared_idf[tags]).astype(np.float32)
    products = weights @ model.by_tag.matrix[tags]
    products[user] = 0
    others = np.flatnonzero(products)
    return others, products[others] * model.user_scales[others] * model.user_scales[user]


def list_shared_tags(view: View, model: UserTagModel, user: int, other: int, limit: int) -> list[tuple[str, int, int]]:
    """Returns the `limit` tags that add the most to the similarity: (name, posts of `user`, posts of `other`)."""
    tags, counts = model.by_user.get_row(user)
    other_tags, other_counts = model.by_user.get_row(other)
    indices, is_shared = arrays.search_sorted(other_tags, tags)
    is_evidence = is_shared & (model.squared_idf[tags] > 0)
    tags, counts, other_counts = arrays.select_rows(is_evidence, tags, counts, other_counts[indices])
    best = arrays.find_largest(counts * other_counts * model.squared_idf[tags], limit)
    names = view.get_index().get_names(tags[best])
    return list(zip(names, map(int, counts[best]), map(int, other_counts[best]), strict=True))


def _count_user_tags(view: View) -> tfidf.SparseMatrix:
    index = view.get_index()
    sizes = np.zeros(len(index.posts.users), np.int64)
    tag_parts = []
    count_parts = []
    for chunk_counts in iter_tag_counts(index, index.posts.user, _PROGRESS_LABEL):
        sizes[chunk_counts.chunk] = chunk_counts.sum_rows()
        tag_parts.append(chunk_counts.tag.astype(np.int32))
        count_parts.append(chunk_counts.count.astype(np.float32))
    tags = Ragged(arrays.compute_offsets(sizes), arrays.concatenate_arrays(tag_parts, np.int32))
    return tfidf.build_from_rows(tags, arrays.concatenate_arrays(count_parts, np.float32), len(index.counts))
