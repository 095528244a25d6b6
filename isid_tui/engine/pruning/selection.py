"""Ranks tags by greedy weighted coverage, so that the vocabulary of any size is a prefix of one order."""

import heapq

import numpy as np

from isid_tui.engine.numeric import tfidf
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.pruning.tag_matrix import TagMatrix, list_entries

# Each selected tag on a link multiplies the link's weight by this, if the tag is rare. A weight above 0 rewards the
# tags that separate the links which are already covered.
_WEIGHT_DECAY = 0.55
_QUALIFIER_WEIGHT = 0.5
# Two tags with this Jaccard index are on nearly the same links.
_MIN_REDUNDANT_JACCARD = 0.7


def find_redundant_tags(matrix: TagMatrix, is_eligible: Array) -> dict[int, int]:
    """Maps each tag that is on nearly the same links as a more frequent one to that tag. Both are `is_eligible`."""
    tag, other = list_entries(matrix.co_occurrences)
    shared = matrix.co_occurrences.data
    counts = matrix.counts
    # The extra link in the union excludes the pairs of rare tags that share one or two links by chance.
    is_redundant = shared >= _MIN_REDUNDANT_JACCARD * (counts[tag] + counts[other] - shared + 1)
    is_redundant &= (counts[other] > counts[tag]) | ((counts[other] == counts[tag]) & (other < tag))
    is_redundant &= is_eligible[tag] & is_eligible[other] & (matrix.nested_parents[other] != tag)
    return dict(zip(tag[is_redundant][::-1].tolist(), other[is_redundant][::-1].tolist(), strict=True))


def rank_tags(matrix: TagMatrix, synonyms: dict[int, int], is_qualifier: Array, tiers: Array) -> list[int]:
    """Returns the ids of the tags in use, best first.

    Args:
        matrix: The links and their tags.
        synonyms: Maps a tag to its more frequent synonym, for which its links also count.
        is_qualifier: A mask of the tags that name no subject.
        tiers: For each tag, a number. A lower tier precedes a higher one, whatever the gains.
    """
    tags = np.arange(matrix.tag_count)
    mapping = matrix.build_tag_mapping(
        np.append(tags, np.array(list(synonyms), int)), np.append(tags, np.array(list(synonyms.values()), int))
    )
    by_tag = tfidf.multiply_matrices(mapping.T, matrix.counted.T)
    links = np.split(by_tag.indices, by_tag.indptr[1:-1])
    shares = np.diff(by_tag.indptr) / len(matrix.posts)
    # A tag on almost every link separates nothing.
    tag_weights = (1 - shares**2) * np.where(is_qualifier, _QUALIFIER_WEIGHT, 1)
    link_weights = np.ones(len(matrix.posts))

    def make_key(tag: int) -> tuple[int, float, int]:
        return int(tiers[tag]), -float(tag_weights[tag] * link_weights[links[tag]].sum()), tag

    # Gains only decrease, so a stale key is a bound, and only the top of the heap is evaluated again.
    heap = sorted(map(make_key, np.flatnonzero(matrix.counts).tolist()))
    order = []
    while heap:
        tag = heapq.heappop(heap)[2]
        key = make_key(tag)
        if heap and key > heap[0]:
            heapq.heappush(heap, key)
            continue
        order.append(tag)
        link_weights[links[tag]] *= 1 - (1 - _WEIGHT_DECAY) * tag_weights[tag]
    return order
