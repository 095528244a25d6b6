"""The tags into which each tag can be merged without making a link's tags untrue."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from isid_tui.engine.duplicates.ranking import TagRelation, find_duplicates
from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.hierarchy.names import NameRole, match_names
from isid_tui.engine.pruning.tag_matrix import TagMatrix
from isid_tui.engine.view import View

# Lower than for accepting duplicates, since the alternative to this merge is the removal of the tag.
_MIN_SYNONYM_SCORE = 0.7
# A lower score suffices if the names have a common prefix and close embeddings, as photos and photography do.
# Embeddings alone are not enough, since those of rare words reflect their spelling: wiki is close to wifi.
_MIN_NEAR_SYNONYM_SCORE = 0.4
_MIN_NEAR_SYNONYM_COSINE = 0.6
_COMMON_PREFIX_LENGTH = 5
# The fraction of a tag's links that must have the broader tag.
_MIN_INCLUSION = 0.9


class MergeCandidate(NamedTuple):
    into: int
    reason: str


def find_synonyms(
    view: View, matrix: TagMatrix, rejected_pairs: Sequence[tuple[str, str]], encoder: Encoder | None
) -> dict[int, int]:
    """Maps each tag to its more frequent synonym, if both are in use."""
    pairs = find_duplicates(view, rejected_pairs)
    is_used = (matrix.counts[pairs.minor_tag] > 0) & (matrix.counts[pairs.major_tag] > 0)
    pairs = pairs.select_rows(
        is_used & (pairs.relation == TagRelation.SYNONYM) & (pairs.score >= _MIN_NEAR_SYNONYM_SCORE)
    )
    is_synonym = pairs.score >= _MIN_SYNONYM_SCORE
    if encoder and not is_synonym.all():
        minor_vectors, major_vectors = (
            encoder.encode_texts([matrix.names[tag] for tag in tags], view.get_languages())
            for tags in (pairs.minor_tag, pairs.major_tag)
        )
        prefixes = np.array([name[:_COMMON_PREFIX_LENGTH].casefold() for name in matrix.names])
        is_close = np.vecdot(minor_vectors, major_vectors) >= _MIN_NEAR_SYNONYM_COSINE
        is_synonym |= is_close & (prefixes[pairs.minor_tag] == prefixes[pairs.major_tag])
    pairs = pairs.select_rows(is_synonym)
    return dict(zip(pairs.minor_tag.tolist(), pairs.major_tag.tolist(), strict=True))


def list_merge_candidates(
    matrix: TagMatrix, synonyms: dict[int, int], rejected_pairs: Sequence[tuple[str, str]]
) -> dict[int, list[MergeCandidate]]:
    """Maps each tag to its candidates, best first: synonyms, and then broader tags, the narrowest first."""
    candidates = defaultdict(list)
    for minor_tag, major_tag in synonyms.items():
        candidates[minor_tag].append(MergeCandidate(major_tag, f"synonym of {matrix.names[major_tag]}"))
        candidates[major_tag].append(MergeCandidate(minor_tag, f"synonym of {matrix.names[minor_tag]}"))
    rejected = {frozenset(map(matrix.index.find_tag, names)) for names in rejected_pairs}
    for tag, parent, shared_count in _iter_inclusions(matrix):
        if frozenset((tag, parent)) not in rejected:
            reason = f"narrower: {describe_inclusion(matrix, tag, parent, shared_count)}"
            candidates[tag].append(MergeCandidate(parent, reason))
    return dict(candidates)


def describe_inclusion(matrix: TagMatrix, tag: int, other: int, shared_count: int) -> str:
    if matrix.counts[tag] == 1:
        return f"its link has {matrix.names[other]}"
    return f"{shared_count:,} of its {matrix.counts[tag]:,} links have {matrix.names[other]}"


def _iter_inclusions(matrix: TagMatrix) -> Iterator[tuple[int, int, int]]:
    """Yields (tag, broader tag, shared link count) for the parts of each tag's name.

    Co-occurrence alone is not enough, since a merge also applies to later links: libraries is not javascript.
    """
    matches = match_names(matrix.names, matrix.tag_count)
    # On one link, a part of a name without separators can be a coincidence: django in djangoreinhardt.
    is_version = np.array([name[-1:].isdigit() for name in matrix.names], bool)
    has_evidence = (matrix.counts > 1) | is_version
    matches = matches.select_rows(has_evidence[matches.compound] | (matches.role == NameRole.HEAD))
    matches = matches.select_rows(np.argsort(matrix.counts[matches.part], kind="stable"))
    tags = matches.compound
    parents = matches.part
    shared_counts = matrix.count_shared_links(tags, parents)
    is_included = (shared_counts > 0) & (shared_counts >= _MIN_INCLUSION * matrix.counts[tags])
    yield from zip(
        tags[is_included].tolist(), parents[is_included].tolist(), shared_counts[is_included].tolist(), strict=True
    )
