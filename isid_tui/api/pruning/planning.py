"""Resolves a pruning request against a snapshot and its decisions."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from isid_tui.api.pruning.plan import PruningPlan, build_plan
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tag_tree import TagTreeQueries
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.embeddings.encoder import Encoder, find_encoder
from isid_tui.engine.housekeeping.detection import list_rare_workflow_tags
from isid_tui.engine.index.editing import find_untagged_pairs
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.pruning.constraints import PruningConstraints, PruningOverrides
from isid_tui.engine.pruning.planner import PruningPlanner
from isid_tui.model.decisions import Distinct, Hide, KeepApart, MarkSubject
from isid_tui.model.errors import IsidError, NotFound
from isid_tui.model.pruning import list_vocabulary
from isid_tui.model.settings import Stemming, Subjects

# A pruning lists each link that it edits, in one line of the curation file.
MAX_PRUNED_POSTS = 100_000
_PRIVATE_REASON = "private"


def plan_pruning(
    snapshot: Snapshot,
    max_tags: int,
    keep: Iterable[str],
    remove: Iterable[str],
    merge: Mapping[str, str],
    user: str | None,
    min_confidence: float,
) -> PruningPlan:
    if not 0 <= min_confidence <= 1:
        raise IsidError(f"The minimum confidence is from 0 to 1, such as 0.5, not {min_confidence:g}.")
    if max_tags < 1:
        raise IsidError(f"The number of tags to retain must be 1 or more, not {max_tags}.")
    planner = get_planner(snapshot, user)
    overrides = _resolve_overrides(get_pruning_snapshot(snapshot), planner, keep, remove, merge)
    return build_plan(snapshot, user, planner, planner.plan_vocabulary(max_tags, overrides, min_confidence))


def get_planner(snapshot: Snapshot, user: str | None) -> PruningPlanner:
    return _get_cached_planner(snapshot, user, find_encoder())


@memoized
def get_pruning_snapshot(snapshot: Snapshot) -> Snapshot:
    """Returns a snapshot of every tag that an export has: of all dates, with hidden tags."""
    scope = replace(snapshot.tag_view.scope, days=None, subjects=Subjects.TAGS)
    if not scope.is_literal:
        scope = replace(scope, stemming=Stemming.PLURALS)
    snapshot = replace(snapshot, tag_view=snapshot.tag_view.with_scope(scope), requested_subjects=Subjects.TAGS)
    return snapshot.without_decisions(Hide) if scope.private else snapshot


@memoized
def _get_cached_planner(snapshot: Snapshot, user: str | None, encoder: Encoder | None) -> PruningPlanner:
    complete = get_pruning_snapshot(snapshot)
    posts = _select_posts(complete, user)
    index = complete.view.get_index()
    constraints = PruningConstraints(
        reserved=_find_reserved_tags(snapshot, posts),
        pinned=frozenset().union(*complete.pins),
        previous_vocabulary=frozenset(find_known_tags(complete, list_vocabulary(snapshot.decisions, user))),
        rejected_pairs=[
            (each.tag, each.other) for each in snapshot.decisions if isinstance(each, KeepApart | Distinct)
        ],
        untagged_pairs=find_untagged_pairs(index, snapshot.decisions),
    )
    return PruningPlanner(complete.view, posts, TagTreeQueries(complete).tree, constraints, encoder)


def find_known_tags(snapshot: Snapshot, names: Iterable[str]) -> list[int]:
    """Returns the ids of those of `names` that are tags in `snapshot`."""
    return [tag for tag in map(snapshot.view.get_index().find_tag, names) if tag is not None]


def mask_tagged_posts(snapshot: Snapshot, user: str | None) -> Array:
    """Returns a mask of the posts of `user`, or of everyone, that have a tag or a stop word."""
    index = snapshot.view.get_index()
    is_selected = index.postings.by_post.sizes > 0
    if index.scope.private:
        is_selected[index.tagging.find_posts(index.name_map.tag_of_word[index.tagging.raw_tags.word] < 0)] = True
    is_selected &= index.included_mask
    return is_selected if user is None else is_selected & (index.posts.user == snapshot.get_user_id(user))


def _select_posts(snapshot: Snapshot, user: str | None) -> Array:
    index = snapshot.view.get_index()
    is_selected = mask_tagged_posts(snapshot, user)
    post_count = np.count_nonzero(is_selected)
    if not index.postings.by_post.sizes[is_selected].any():
        raise NotFound(f"No link{f' by {user}' if user else ''} has a tag, so there is nothing to prune.")
    if post_count > MAX_PRUNED_POSTS:
        fix = "merge and remove tags instead" if user or index.posts.is_personal else "prune one user's with --user"
        raise IsidError(f"Pruning handles up to {MAX_PRUNED_POSTS:,} tagged posts, not {post_count:,}. You can {fix}.")
    return np.flatnonzero(is_selected)


def _find_reserved_tags(snapshot: Snapshot, posts: Array) -> dict[int, str]:
    """Returns the reason for each workflow, hidden and private tag. The ids are those of the pruning snapshot."""
    complete = get_pruning_snapshot(snapshot)
    index = complete.view.get_index()
    subjects = find_known_tags(complete, (each.tag for each in snapshot.decisions if isinstance(each, MarkSubject)))
    workflow_tags = set(list_rare_workflow_tags(index)).difference(subjects)
    reasons = dict.fromkeys(workflow_tags.union(complete.get_housekeeping_tags(complete.view)), "workflow tag")
    is_hidden_word = snapshot.tag_view.with_scope(index.scope).get_index().name_map.tag_of_word < 0
    reasons |= dict.fromkeys(index.name_map.tag_of_word[is_hidden_word].tolist(), "hidden")
    assignments = index.get_assignments(posts)
    private_words = index.tagging.raw_tags.word[assignments.raw_tag[index.mask_private(assignments)]]
    reasons |= dict.fromkeys(index.name_map.tag_of_word[private_words].tolist(), _PRIVATE_REASON)
    return {tag: reason for tag, reason in reasons.items() if tag >= 0}


def _resolve_overrides(
    snapshot: Snapshot, planner: PruningPlanner, keep: Iterable[str], remove: Iterable[str], merge: Mapping[str, str]
) -> PruningOverrides:
    def get_tag_id(name: str) -> int:
        tag = snapshot.get_tag_id(name)
        if not planner.matrix.counts[tag]:
            raise NotFound(f"None of the links to prune has the tag {name}. isid tags lists the tags.")
        return tag

    def get_tag_ids(names: Iterable[str]) -> frozenset[int]:
        return frozenset(map(get_tag_id, [names] if isinstance(names, str) else names))

    merged = {get_tag_id(tag): get_tag_id(into) for tag, into in merge.items()}
    overrides = PruningOverrides(get_tag_ids(keep), get_tag_ids(remove), merged)
    _check_overrides(planner, overrides)
    return overrides


def _check_overrides(planner: PruningPlanner, overrides: PruningOverrides) -> None:
    names = planner.matrix.names
    is_public = planner.matrix.is_public
    reserved = planner.constraints.reserved
    for tag, into in overrides.merge.items():
        if tag == into:
            raise IsidError(f"{names[tag]} cannot be merged into itself. To retain it, keep it.")
        is_disclosing = is_public[tag] and not is_public[into]
        if is_disclosing or (reserved.get(tag) == _PRIVATE_REASON) != (reserved.get(into) == _PRIVATE_REASON):
            raise IsidError(
                f"{names[tag]} cannot be merged into {names[into]}, since only one of them is private. "
                f"Keep or remove {names[tag]} instead."
            )
    retained = overrides.keep.union(overrides.merge.values())
    if conflicts := (retained | overrides.remove) & overrides.merge.keys() | retained & overrides.remove:
        raise IsidError(
            f"{names[min(conflicts)]} is given two actions. A tag is either kept, merged or removed, "
            "and the target of a merge is kept."
        )
