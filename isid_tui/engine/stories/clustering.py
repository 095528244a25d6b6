"""Clusters bursts into stories by the overlap of their posts (greedy leader clustering)."""

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Ragged, expand_row_indices
from isid_tui.engine.stories.candidates import BurstCandidate
from isid_tui.model.settings import StoryKind
from isid_tui.runtime.progress import checkpoint

_MIN_SHARED_POSTS = 2
# A fraction of the smaller burst's posts. Unrelated words co-occur more often over months than within days.
_MIN_OVERLAP_OF_SMALLER = frozendict({StoryKind.EVENT: 0.25, StoryKind.PHASE: 0.5})
# A fraction of the larger burst's posts, so that a general word does not absorb concurrent stories.
_MIN_OVERLAP_OF_LARGER = 0.1
# Intersection over union of two phases' intervals. A short phase within a long one is a separate story.
_MIN_TIME_OVERLAP = 0.3
# The fraction of its posts that a burst must share with a non-leader in order to join that burst's story.
_MIN_OVERLAP_WITH_NON_LEADER = 0.6


def cluster_bursts(candidates: list[BurstCandidate]) -> list[list[BurstCandidate]]:
    """Returns the bursts of each story.

    `candidates` are in descending order of score. Each joins the preceding one that shares the most posts and
    qualifies.
    """
    sizes = np.array([len(candidate.posts) for candidate in candidates], np.int64)
    posts = arrays.concatenate_arrays([candidate.posts for candidate in candidates], np.int32)
    candidates_by_post = Ragged.from_groups(expand_row_indices(sizes), by=posts)
    leader_indices: list[int] = []

    def find_leader(candidate_index: int) -> int:
        candidate = candidates[candidate_index]
        others, shared_counts = arrays.count_unique(candidates_by_post.take(candidate.posts).values)
        others, shared_counts = arrays.select_rows(
            (others < candidate_index) & (shared_counts >= _MIN_SHARED_POSTS), others, shared_counts
        )
        for match_index in arrays.stable_argsort(shared_counts, descending=True).tolist():
            other = int(others[match_index])
            may_join = (
                leader_indices[other] == other
                or shared_counts[match_index] >= _MIN_OVERLAP_WITH_NON_LEADER * sizes[candidate_index]
            )
            if may_join and _is_same_story(candidate, candidates[other], int(shared_counts[match_index])):
                return leader_indices[other]
        return candidate_index

    stories: dict[int, list[BurstCandidate]] = {}
    for candidate_index, candidate in enumerate(candidates):
        checkpoint()
        leader_indices.append(find_leader(candidate_index))
        stories.setdefault(leader_indices[candidate_index], []).append(candidate)
    return list(stories.values())


def _is_same_story(candidate: BurstCandidate, other: BurstCandidate, shared_count: int) -> bool:
    if candidate.kind is not other.kind:
        return False
    if candidate.key == other.key or (candidate.kind is StoryKind.EVENT and candidate.first_post == other.first_post):
        return True
    smaller, larger = sorted([len(candidate.posts), len(other.posts)])
    if shared_count < max(_MIN_OVERLAP_OF_SMALLER[candidate.kind] * smaller, _MIN_OVERLAP_OF_LARGER * larger):
        return False
    return candidate.kind is StoryKind.EVENT or candidate.compute_time_overlap(other) >= _MIN_TIME_OVERLAP
