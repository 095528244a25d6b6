"""The features of candidate pairs, from which logistic regression predicts their relation."""

from dataclasses import dataclass

import numpy as np
lazy from rapidfuzz.distance import Indel
lazy from rapidfuzz.process import cpdist

from isid_tui.engine.duplicates.candidates import CandidateTagPairs, collect_candidates
from isid_tui.engine.duplicates.names import NameMatchType, split_words
from isid_tui.engine.duplicates.neighbors import TagEmbeddings, embed_tags
from isid_tui.engine.duplicates.usage import PRIOR_SIMILARITY, PairUsage, compute_pair_usage
from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.tag_normalization import fold_text
from isid_tui.engine.view import View

# Similarity is smoothed towards PRIOR_SIMILARITY with a pseudocount of this many posts.
_PSEUDOCOUNT = 1.5
_POSTS_FOR_FULL_WEIGHT = 30
_MIN_POSTS_FOR_REPLACEMENT = 3
_MAX_NAME_LENGTH = 15
# Each of these types has too few labelled pairs for its own intercept, and takes that of a type of like reliability.
_SHARED_INTERCEPTS = frozendict(
    {
        NameMatchType.DIALECT: NameMatchType.PUNCTUATION,
        NameMatchType.NUMERONYM: NameMatchType.INFLECTION,
        NameMatchType.ACCENTS: NameMatchType.INFLECTION,
    }
)
_ABBREVIATION_TYPES = (NameMatchType.INITIALS, NameMatchType.CONTRACTION)
_AFFIX_TYPES = (NameMatchType.PREFIX, NameMatchType.SUFFIX)


@dataclass(frozen=True, eq=False)
class PairFeatures:
    """Every array has shape (pair_count,). `DuplicatePairs` describes `similarity` and `replaced`."""

    pairs: CandidateTagPairs
    similarity: Array
    replaced: Array
    # Whether the model encodes both names, so that the embedding features in `columns` are meaningful.
    is_embedded: Array
    columns: dict[str, Array]


@dataclass(frozen=True, eq=False)
class _PairNames:
    """Each pair's lowercase names, without separators and without the words that both have."""

    minor: list[str]
    major: list[str]

    @classmethod
    def from_tags(cls, index: TagIndex, pairs: CandidateTagPairs) -> _PairNames:
        minor, major = (
            [split_words(fold_text(name)) for name in index.get_names(tags)]
            for tags in (pairs.minor_tag, pairs.major_tag)
        )
        word_lists = list(zip(minor, major, strict=True))
        return cls(
            [_join_distinct_words(one, other) for one, other in word_lists],
            [_join_distinct_words(other, one) for one, other in word_lists],
        )


def _join_distinct_words(words: list[str], other_words: list[str]) -> str:
    return "".join(word for word in words if word not in other_words) or "".join(words)


def compute_features(view: View, encoder: Encoder | None) -> PairFeatures | None:
    """Finds the candidate pairs of `view` and computes their features. Returns None if there is no pair."""
    index = view.get_index()
    if not index.counts.any():
        return None
    embeddings = embed_tags(view, encoder) if encoder else None
    pairs = collect_candidates(view, embeddings)
    if not len(pairs.match_type):
        return None
    usage = compute_pair_usage(index, view.get_word_tagging(), pairs.minor_tag, pairs.major_tag)
    post_counts = index.counts[pairs.minor_tag]
    similarity = (post_counts * usage.similarity + _PSEUDOCOUNT * PRIOR_SIMILARITY) / (post_counts + _PSEUDOCOUNT)
    precedence = usage.precedence_probability - 0.5
    are_apart_in_time = (np.abs(precedence) >= 0.35) & (post_counts >= _MIN_POSTS_FOR_REPLACEMENT)
    names = _PairNames.from_tags(index, pairs)
    columns = _compute_type_columns(pairs) | _compute_name_columns(view, pairs, names)
    columns |= _compute_usage_columns(view, pairs, usage, similarity)
    is_embedded = np.zeros(len(similarity), bool)
    if encoder and embeddings:
        is_embedded = embeddings.mask_embedded(pairs.minor_tag) & embeddings.mask_embedded(pairs.major_tag)
        columns |= _compute_embedding_columns(embeddings, pairs, is_embedded)
        columns |= _compute_dictionary_columns(encoder, pairs, names)
    replaced = (np.sign(precedence) * are_apart_in_time).astype(np.int8)
    return PairFeatures(pairs, similarity, replaced, is_embedded, columns)


def _compute_type_columns(pairs: CandidateTagPairs) -> dict[str, Array]:
    intercept_types = np.array([_SHARED_INTERCEPTS.get(member, member) for member in NameMatchType])[pairs.match_type]
    return {
        member.name.lower(): intercept_types == member for member in NameMatchType if member not in _SHARED_INTERCEPTS
    }


def _compute_name_columns(view: View, pairs: CandidateTagPairs, names: _PairNames) -> dict[str, Array]:
    title_words = set(view.get_word_tagging().raw_tags.words.to_list())
    minor_lengths, major_lengths = (np.array(list(map(len, texts))) for texts in (names.minor, names.major))
    log_length = np.log(np.clip(np.minimum(minor_lengths, major_lengths), 1, _MAX_NAME_LENGTH))
    is_typo = pairs.match_type == NameMatchType.TYPO
    is_abbreviation = np.isin(pairs.match_type, _ABBREVIATION_TYPES)
    is_affix = np.isin(pairs.match_type, _AFFIX_TYPES)
    is_ambiguous = is_abbreviation | is_affix
    shorter_tags = np.where(minor_lengths < major_lengths, pairs.minor_tag, pairs.major_tag)
    expansion_counts = np.bincount(shorter_tags, is_ambiguous)[shorter_tags]
    overlap = cpdist(names.minor, names.major, scorer=Indel.normalized_similarity)
    return {
        "log_length": log_length,
        "typo_log_length": is_typo * log_length,
        "typo_is_substitution": is_typo * np.array(list(map(_is_substitution, names.minor, names.major, strict=True))),
        "typo_is_at_end": is_typo * np.array(list(map(_differs_at_end, names.minor, names.major, strict=True))),
        "typo_is_title_word": is_typo * np.array([name in title_words for name in names.minor]),
        "log_expansion_count": is_ambiguous * np.log(np.maximum(expansion_counts, 1)),
        "affix_overlap": is_affix * overlap,
        "meaning_overlap": (pairs.match_type == NameMatchType.MEANING) * overlap,
    }


def _compute_dictionary_columns(encoder: Encoder, pairs: CandidateTagPairs, names: _PairNames) -> dict[str, Array]:
    """The model's vocabulary serves as a dictionary: a typo is not in it, and the full form of an abbreviation is."""
    longer_names = [max(pair, key=len) for pair in zip(names.minor, names.major, strict=True)]
    is_shortened = np.isin(pairs.match_type, (NameMatchType.PREFIX, NameMatchType.CONTRACTION))
    return {
        "typo_is_known_word": (pairs.match_type == NameMatchType.TYPO) * encoder.mask_known_words(names.minor),
        "expansion_is_known_word": is_shortened * encoder.mask_known_words(longer_names),
    }


def _is_substitution(one: str, other: str) -> bool:
    """Whether two names at edit distance 1 differ by a replaced character, which often gives another word."""
    return len(one) == len(other) and sorted(one) != sorted(other)


def _differs_at_end(one: str, other: str) -> bool:
    """Whether two names at edit distance 1 differ in their last character, as derived words do."""
    return one[-1:] != other[-1:]


def _compute_usage_columns(
    view: View, pairs: CandidateTagPairs, usage: PairUsage, similarity: Array
) -> dict[str, Array]:
    counts = view.get_index().counts
    minor_counts = counts[pairs.minor_tag]
    log_count = np.log(np.minimum(minor_counts, _POSTS_FOR_FULL_WEIGHT))
    evidence = (similarity - PRIOR_SIMILARITY) * (1 + log_count / 4)
    is_abbreviation = np.isin(pairs.match_type, _ABBREVIATION_TYPES)
    co_occurrence_rate = usage.co_occurrence_rate * minor_counts / (minor_counts + _PSEUDOCOUNT)
    return {
        "usage_similarity": evidence,
        "abbreviation_usage_similarity": is_abbreviation * evidence,
        "co_occurrence_rate": co_occurrence_rate,
        "abbreviation_co_occurrence_rate": is_abbreviation * co_occurrence_rate,
        "log_count_ratio": np.log(minor_counts / counts[pairs.major_tag]),
        "typo_log_count": (pairs.match_type == NameMatchType.TYPO) * log_count,
    }


def _compute_embedding_columns(
    embeddings: TagEmbeddings, pairs: CandidateTagPairs, is_embedded: Array
) -> dict[str, Array]:
    embedded = pairs.select_rows(is_embedded)

    def compute_cosines(vectors: Array) -> Array:
        cosines = np.zeros(len(is_embedded))
        cosines[is_embedded] = np.vecdot(vectors[embedded.minor_tag], vectors[embedded.major_tag])
        return cosines

    name_cosine = compute_cosines(embeddings.names)
    return {
        "name_cosine": name_cosine,
        "post_cosine": compute_cosines(embeddings.posts),
        "meaning_name_cosine": (pairs.match_type == NameMatchType.MEANING) * name_cosine,
    }
