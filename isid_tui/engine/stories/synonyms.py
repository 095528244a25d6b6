"""Merges concurrent stories that use different terms for one subject, and therefore share few posts."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.engine.stories.candidates import BurstCandidate
from isid_tui.engine.view import View
from isid_tui.model.settings import StoryKind, Subjects
from isid_tui.runtime.progress import checkpoint

# Pairs are compared among this many of the strongest stories.
_MAX_STORY_COUNT = 400
_SAMPLE_SIZE = 200
# Two phases need this intersection over union. An event must overlap the other story, and start close to its start.
_MIN_TIME_OVERLAP = 0.6
_MAX_START_DIFFERENCE_DAYS = 45
# With a larger fraction of the smaller story's posts in common, the terms are used together and are not synonyms.
_MAX_SHARED_POST_FRACTION = 0.25
# A context feature is characteristic of a story if it is on 2 of its posts, at this multiple of its overall rate.
_MIN_LIFT = 4
_MIN_SHARED_FEATURE_COUNT = 2
# The mean similarity between the two stories' posts, as a fraction of that within the more coherent story, by the
# number of phases among the two. Related but distinct subjects coincide far more often over years than within weeks.
_MIN_SIMILARITY_RATIOS = (0.5, 0.7, 0.8)

# A word or tag, as its index type and id.
type _Feature = tuple[Subjects, int]


@dataclass(frozen=True, eq=False)
class _Context:
    """The other words and tags of a story's posts. Each dictionary has the features on at least one sampled post."""

    leader: BurstCandidate
    sample_size: int
    counts: dict[_Feature, int]
    # Each feature's fraction of all posts.
    base_rates: dict[_Feature, float]
    characteristic_features: set[_Feature]
    own_features: set[_Feature]

    @classmethod
    def from_bursts(cls, view: View, bursts: list[BurstCandidate]) -> _Context:
        sample = sample_ids(bursts[0].posts, _SAMPLE_SIZE)
        counts: dict[_Feature, int] = {}
        base_rates: dict[_Feature, float] = {}
        own_features = set()
        for subjects in (Subjects.WORDS, Subjects.TAGS):
            index = view.with_expanded_subjects(subjects).get_index()
            ids, id_counts = arrays.count_unique(index.postings.by_post.take(sample).values)
            features = [(subjects, item) for item in ids.tolist()]
            counts.update(zip(features, id_counts.tolist(), strict=True))
            base_rates.update(zip(features, (index.counts[ids] / max(1, index.totals.tagged)).tolist(), strict=True))
            if (item := index.find_tag(bursts[0].name)) is not None:
                own_features.add((subjects, item))
        characteristic_features = {
            feature
            for feature, count in counts.items()
            if count >= max(2, _MIN_LIFT * base_rates[feature] * len(sample))
        }
        return cls(bursts[0], len(sample), counts, base_rates, characteristic_features - own_features, own_features)

    def compute_similarity(self, other: _Context, ignored_features: set[_Feature]) -> float:
        """Returns the mean idf-weighted count of the features that a post shares with another post of `other`.

        The count that is expected by chance is subtracted.
        """
        self_pair = int(other is self)
        pair_count = self.sample_size * (other.sample_size - self_pair)
        total = 0.0
        for feature in (self.counts.keys() & other.counts.keys()) - ignored_features:
            rate = self.base_rates[feature]
            shared_fraction = self.counts[feature] * (other.counts[feature] - self_pair) / max(1, pair_count)
            total -= np.log(rate) * (shared_fraction - rate**2)
        return total


def merge_synonymous_stories(view: View, stories: list[list[BurstCandidate]]) -> list[list[list[BurstCandidate]]]:
    """Groups `stories`, which are lists of bursts in descending order of score. Each joins the strongest synonym."""
    contexts = [_Context.from_bursts(view, bursts) for bursts in stories[:_MAX_STORY_COUNT]]
    groups: dict[int, list[list[BurstCandidate]]] = {}
    for index, bursts in enumerate(stories):
        checkpoint()
        synonyms = (other for other in groups if _are_synonymous(contexts[other], contexts[index]))
        groups.setdefault(next(synonyms, index) if index < len(contexts) else index, []).append(bursts)
    return list(groups.values())


def _are_synonymous(first: _Context, second: _Context) -> bool:
    if not _are_concurrent(first.leader, second.leader):
        return False
    shared_features = first.characteristic_features & second.characteristic_features
    if len(shared_features) < _MIN_SHARED_FEATURE_COUNT or _have_many_shared_posts(
        first.leader.posts, second.leader.posts
    ):
        return False
    terms = first.own_features | second.own_features
    within = max(context.compute_similarity(context, terms) for context in (first, second))
    phase_count = sum(context.leader.kind is StoryKind.PHASE for context in (first, second))
    return within > 0 and first.compute_similarity(second, terms) >= _MIN_SIMILARITY_RATIOS[phase_count] * within


def _are_concurrent(first: BurstCandidate, second: BurstCandidate) -> bool:
    if first.kind is second.kind is StoryKind.PHASE:
        return first.compute_time_overlap(second) >= _MIN_TIME_OVERLAP
    return first.overlaps(second) and abs(first.first_day - second.first_day) <= _MAX_START_DIFFERENCE_DAYS


def _have_many_shared_posts(first: Array, second: Array) -> bool:
    shared_count = len(np.intersect1d(first, second, assume_unique=True))
    return shared_count > _MAX_SHARED_POST_FRACTION * min(len(first), len(second))
