"""Suggests the tags that a pruning retained for the links that have since got tags outside that vocabulary."""

from collections import defaultdict

import numpy as np

from isid_tui.api.pruning.planning import (
    MAX_PRUNED_POSTS,
    find_known_tags,
    get_planner,
    get_pruning_snapshot,
    mask_tagged_posts,
)
from isid_tui.api.snapshot import Snapshot
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets
from isid_tui.engine.pruning.constraints import PruningOverrides
from isid_tui.engine.pruning.tag_matrix import list_entries
from isid_tui.engine.suggestions.suggester import TagPredictions
from isid_tui.model.pruning import list_vocabulary

# The confidence in the target of a merge, or in a part of a run-together tag.
_MERGE_CONFIDENCE = 0.9


def list_tags_outside_vocabulary(snapshot: Snapshot, user: str | None) -> Array:
    """Returns the ids of the tags in use that the last pruning for `user` did not retain. Without one, it is empty."""
    if not (names := list_vocabulary(snapshot.decisions, user)):
        return np.zeros(0, np.int64)
    return np.setdiff1d(np.flatnonzero(snapshot.view.get_index().counts), find_known_tags(snapshot, names))


def predict_retained_tags(snapshot: Snapshot, user: str | None, index: TagIndex) -> TagPredictions:
    """Returns what a pruning to the same vocabulary would add to the posts of `user`, with the tag ids of `index`."""
    confidences: dict[int, dict[int, float]] = defaultdict(dict)
    for pruned_user in sorted({pruning.user for pruning in snapshot.view.prunings}):
        if not pruned_user or user in (None, pruned_user):
            for post, name, confidence in _list_additions(snapshot, pruned_user or None):
                if index.included_mask[post] and (tag := index.find_tag(name)) is not None:
                    confidences[post][tag] = confidence
    rows = confidences.values()
    tags = np.array([tag for row in rows for tag in row], np.int32)
    return TagPredictions(
        np.array(list(confidences), np.int64),
        Ragged(compute_offsets(np.array(list(map(len, rows)), np.int64)), tags),
        np.array([confidence for row in rows for confidence in row.values()]),
    )


def _list_additions(snapshot: Snapshot, user: str | None) -> list[tuple[int, str, float]]:
    """Returns (post id, tag name, confidence) for each tag to add."""
    complete = get_pruning_snapshot(snapshot)
    index = complete.view.get_index()
    if user is not None and index.posts.users.find(user) is None:
        return []
    is_selected = mask_tagged_posts(complete, user)
    outside_posts = index.postings.by_tag.take(list_tags_outside_vocabulary(complete, user)).values
    if not is_selected[outside_posts].any() or np.count_nonzero(is_selected) > MAX_PRUNED_POSTS:
        return []
    planner = get_planner(snapshot, user)
    matrix = planner.matrix
    vocabulary = frozenset(tag for tag in planner.constraints.previous_vocabulary if matrix.counts[tag])
    result = planner.plan_vocabulary(None, PruningOverrides(keep=vocabulary))
    links, tags = list_entries(result.retained > matrix.counted)
    replacements = result.replacements
    return list(
        zip(
            matrix.posts[np.append(links, replacements.link)].tolist(),
            [matrix.names[tag] for tag in np.append(tags, replacements.tag)],
            [_MERGE_CONFIDENCE] * len(links) + replacements.confidence.tolist(),
            strict=True,
        )
    )
