"""Assigns each candidate tag pair a relation and its probability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.duplicates.coefficients import COEFFICIENTS
from isid_tui.engine.duplicates.names import PROGRESS_LABEL, NameMatchType
from isid_tui.engine.embeddings.encoder import Encoder, find_encoder
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.numeric.logistic_regression import LogisticRegression
from isid_tui.engine.view import View
lazy from isid_tui.engine.duplicates.features import PairFeatures, compute_features

# A synonym pair with at least this score is probably a duplicate, and joins the duplicate group of its major tag.
LIKELY_SCORE_THRESHOLD = 0.5
SIMILARITY_THRESHOLD = 0.55
DISSIMILARITY_THRESHOLD = 0.35
INTERCEPT = "intercept"
_MIN_SYNONYM_SCORE = 0.2
# Usage alone suggests a parent only if it has this many times the posts of its child.
_MIN_PARENT_RATIO = 5
# Embeddings place antonyms and siblings as close as synonyms, so only names and usage can raise a score above this.
_MAX_UNCONFIRMED_SCORE = 0.89
# Dissimilar usage on this many posts limits a synonym's score. Such pairs are too rare in the labels to be fitted.
_MIN_POSTS_FOR_DISSIMILARITY = 10
_MAX_DISSIMILAR_SCORE = 0.45
# The labelled sample is too small to support a higher probability.
_MAX_SCORE = 0.99
# About four in five of the best narrower pairs hold. So a pair that scores 0.9 is always a synonym.
_MAX_NARROWER_SCORE = 0.8


class TagRelation(IntEnum):
    """What the minor tag of a pair is to the major tag."""

    SYNONYM = 0
    NARROWER = 1


@dataclass(frozen=True, eq=False)
class DuplicatePairs(CacheEntry, Columns):
    """Parallel arrays of shape (pair_count,).

    Attributes:
        minor_tag: The id of the less frequent (minor) tag.
        major_tag: The id of the more frequent (major) tag.
        match_type: The `NameMatchType`.
        similarity: The smoothed usage similarity, from 0 to 1.
        replaced: 1 if the major tag superseded the minor tag over time, -1 for the reverse, otherwise 0.
        relation: The `TagRelation`.
        score: The calibrated probability that `relation` holds.
    """

    minor_tag: Array
    major_tag: Array
    match_type: Array
    similarity: Array
    replaced: Array
    relation: Array
    score: Array


def find_duplicates(view: View, rejected_pairs: Sequence[tuple[str, str]], semantic: bool = True) -> DuplicatePairs:
    """Returns the best pair of each minor tag, in descending order of score. A likely synonym outranks a parent.

    No pair, and no chain of synonym pairs, joins two names that `rejected_pairs` pairs. With `semantic`, the embedding
    model is used if it is present.
    """
    encoder = find_encoder() if semantic else None
    pairs = view.cache.get_or_build_entry(
        f"duplicates-{encoder.cache_key}" if encoder else "duplicates",
        DuplicatePairs,
        lambda _: _compute_duplicate_pairs(view, encoder),
        PROGRESS_LABEL,
    )
    rejected_ids = _find_pair_ids(view.get_index(), rejected_pairs)
    rejected_keys = [max(ids) << 32 | min(ids) for ids in rejected_ids]
    pairs = pairs.select_rows(~np.isin(arrays.pack_keys(pairs.minor_tag, pairs.major_tag), rejected_keys))
    order = arrays.stable_argsort(~mask_likely_synonyms(pairs))
    pairs = pairs.select_rows(np.sort(order[arrays.find_first_indices(pairs.minor_tag[order])]))
    return pairs.select_rows(~_mask_conflicting_pairs(pairs, rejected_ids)) if rejected_ids else pairs


def mask_likely_synonyms(pairs: DuplicatePairs) -> Array:
    return (pairs.relation == TagRelation.SYNONYM) & (pairs.score >= LIKELY_SCORE_THRESHOLD)


def _find_pair_ids(index: TagIndex, name_pairs: Sequence[tuple[str, str]]) -> list[tuple[int, int]]:
    id_pairs = [(index.find_tag(one), index.find_tag(other)) for one, other in name_pairs]
    return [(one, other) for one, other in id_pairs if one is not None and other is not None]


def _mask_conflicting_pairs(pairs: DuplicatePairs, rejected_ids: list[tuple[int, int]]) -> Array:
    """Returns a mask of the synonym pairs that would, with the earlier ones, merge the two tags of a rejected pair."""
    rejected_by_tag: dict[int, set[int]] = {}
    for one, other in rejected_ids:
        rejected_by_tag.setdefault(one, set()).add(other)
        rejected_by_tag.setdefault(other, set()).add(one)
    groups: dict[int, set[int]] = {}
    is_conflicting = np.zeros(len(pairs.score), bool)
    for row in np.flatnonzero(pairs.relation == TagRelation.SYNONYM).tolist():
        minor_group, major_group = (
            groups.setdefault(tag, {tag}) for tag in (int(pairs.minor_tag[row]), int(pairs.major_tag[row]))
        )
        is_conflicting[row] = any(not major_group.isdisjoint(rejected_by_tag.get(tag, ())) for tag in minor_group)
        if not is_conflicting[row]:
            major_group |= minor_group
            groups |= dict.fromkeys(minor_group, major_group)
    return is_conflicting


def _compute_duplicate_pairs(view: View, encoder: Encoder | None) -> DuplicatePairs:
    """Returns the pairs that are probable enough to list, in descending order of score."""
    if (features := compute_features(view, encoder)) is None:
        no_ids = np.zeros(0, np.int64)
        return DuplicatePairs(no_ids, no_ids, no_ids, np.zeros(0), no_ids, no_ids, np.zeros(0))
    synonym, narrower = (_predict_relation(features, relation) for relation in TagRelation)
    candidates = features.pairs
    # A name that adds a word to another is never merged in bulk, however alike their usage.
    is_narrower = (candidates.match_type == NameMatchType.EXTRA_WORD) | (narrower > synonym)
    counts = view.get_index().counts
    is_dissimilar = _mask_dissimilar_pairs(features, counts)
    synonym[is_dissimilar] = np.minimum(synonym[is_dissimilar], _MAX_DISSIMILAR_SCORE)
    pairs = DuplicatePairs(
        candidates.minor_tag,
        candidates.major_tag,
        candidates.match_type,
        features.similarity,
        features.replaced,
        np.where(is_narrower, TagRelation.NARROWER, TagRelation.SYNONYM),
        np.where(is_narrower, np.minimum(narrower, _MAX_NARROWER_SCORE), np.minimum(synonym, _MAX_SCORE)),
    )
    is_peer = (pairs.match_type == NameMatchType.USAGE) & (
        counts[pairs.major_tag] < _MIN_PARENT_RATIO * counts[pairs.minor_tag]
    )
    is_parent = (pairs.score >= LIKELY_SCORE_THRESHOLD) & ~is_peer
    pairs = pairs.select_rows(np.where(is_narrower, is_parent, pairs.score >= _MIN_SYNONYM_SCORE))
    return pairs.select_rows(arrays.stable_argsort(pairs.score, descending=True))


def _mask_dissimilar_pairs(features: PairFeatures, tag_counts: Array) -> Array:
    """Returns a mask of the pairs whose usage contradicts their names, except mere variants of one spelling."""
    return (
        (features.similarity < DISSIMILARITY_THRESHOLD)
        & (tag_counts[features.pairs.minor_tag] >= _MIN_POSTS_FOR_DISSIMILARITY)
        & ~np.isin(features.pairs.match_type, (NameMatchType.PUNCTUATION, NameMatchType.DIALECT))
    )


def _predict_relation(features: PairFeatures, relation: TagRelation) -> Array:
    """Returns each pair's probability of `relation`. A pair that is not embedded gets that without the model."""
    name = relation.name.lower()
    probabilities = _apply_coefficients(COEFFICIENTS[name], features)
    if not features.is_embedded.any():
        return probabilities
    semantic_probabilities = _apply_coefficients(COEFFICIENTS[f"semantic_{name}"], features)
    match_type = features.pairs.match_type
    if relation is TagRelation.SYNONYM:
        is_confirmed = (probabilities > _MAX_UNCONFIRMED_SCORE) & (match_type != NameMatchType.MEANING)
        limits = np.where(is_confirmed, 1, _MAX_UNCONFIRMED_SCORE)
        semantic_probabilities = np.minimum(semantic_probabilities, limits)
    # The model splits a rare spelling into arbitrary tokens, so it adds nothing to an orthographic rule.
    uses_model = features.is_embedded & (match_type > NameMatchType.DIALECT)
    return np.where(uses_model, semantic_probabilities, probabilities)


def _apply_coefficients(coefficients: Mapping[str, float], features: PairFeatures) -> Array:
    names = [name for name in coefficients if name != INTERCEPT]
    regression = LogisticRegression(np.array([coefficients[name] for name in names]), coefficients[INTERCEPT])
    return regression.predict_probabilities(np.column_stack([features.columns[name] for name in names]))
