"""Candidate duplicate pairs from string similarity. This stage favours recall; usage similarity filters the pairs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate

import numpy as np
lazy from rapidfuzz.distance import OSA
lazy from rapidfuzz.process import cdist

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.duplicates import abbreviations
from isid_tui.engine.duplicates.dialects import normalize_dialect
from isid_tui.engine.index.tagging import Tagging
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.runtime.progress import report_progress
lazy from isid_tui.engine.text import tag_normalization
lazy from isid_tui.text.matching import normalize_for_search

PROGRESS_LABEL = "Comparing spellings"
_SEPARATORS = re.compile(r"(?<=\w)[-_./' ]+(?=\w)")
_NUMBERS_AND_SYMBOLS = re.compile(r"\d+|[+#]+")
_INFLECTION = re.compile(r"(?:ing|ed|e)?s?$")
# The typo search compares the _MAX_QUERY_WORDS most frequent words with the _MAX_COMPARED_WORDS most frequent.
_MAX_QUERY_WORDS = 2_000
_MAX_COMPARED_WORDS = 40_000
_MIN_TYPO_LENGTH = 4
_MIN_AFFIX_LENGTH = 3
_MAX_WORD_LENGTH = 40
# How German and the Nordic languages are written in ASCII.
_TRANSLITERATIONS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
# Words that extend a name without narrowing its meaning, as in node.js, rust-lang, amazon.com and the beatles.
_NEUTRAL_WORDS = frozenset("com db js lang language org py the".split())
_NEGATING_PREFIXES = frozenset("a anti counter de dis il im in ir mis no non not un".split())


class NameMatchType(IntEnum):
    """The source of a candidate pair. A pair that has several gets the first."""

    PUNCTUATION = 0
    ACCENTS = 1
    DIALECT = 2
    NUMERONYM = 3
    INFLECTION = 4
    STEM = 5
    NEUTRAL_WORD = 6
    EXTRA_WORD = 7
    TYPO = 8
    INITIALS = 9
    PREFIX = 10
    SUFFIX = 11
    CONTRACTION = 12
    MEANING = 13
    USAGE = 14


@dataclass(frozen=True, eq=False)
class CandidateWordPairs(CacheEntry):
    """Parallel arrays of shape (pair_count,): two word ids and their `NameMatchType`."""

    one: Array
    other: Array
    match_type: Array


def find_candidate_pairs(tagging: Tagging, title_words: list[str]) -> CandidateWordPairs:
    """`title_words` extends the vocabulary for segmenting compound tags such as internetexplorer."""
    raw_tags = tagging.raw_tags
    raw_tag_counts = arrays.count_ids(len(raw_tags), tagging.rows.raw_tags.values)
    frequency_order = arrays.stable_argsort(
        np.bincount(raw_tags.word, raw_tag_counts, len(raw_tags.words)), descending=True
    )
    texts = raw_tags.words.take(frequency_order)
    compact_texts = list(map(remove_separators, texts))
    index_by_text = {text: index for index, text in reversed(list(enumerate(compact_texts[:_MAX_COMPARED_WORDS])))}
    vocabulary = {*index_by_text, *title_words}
    dialect_keys = normalize_dialect(texts)
    word_lists = list(map(_SEPARATORS.split, texts[:_MAX_COMPARED_WORDS]))
    pairs_by_type = {
        NameMatchType.PUNCTUATION: _find_equal_key_pairs(compact_texts),
        NameMatchType.ACCENTS: _find_accent_pairs(compact_texts),
        NameMatchType.DIALECT: _find_dialect_pairs(texts, dialect_keys),
        NameMatchType.NUMERONYM: abbreviations.find_numeronym_pairs(texts[:_MAX_COMPARED_WORDS], index_by_text),
        NameMatchType.STEM: _find_equal_key_pairs(tag_normalization.stem_words(dialect_keys)),
        NameMatchType.TYPO: _find_typo_pairs(compact_texts),
        NameMatchType.INITIALS: abbreviations.find_acronym_pairs(word_lists, index_by_text, vocabulary),
        NameMatchType.PREFIX: _find_affix_pairs(index_by_text),
        NameMatchType.CONTRACTION: abbreviations.find_contraction_pairs(compact_texts),
    }
    pairs = [
        (one, other, refined_type)
        for match_type, matches in pairs_by_type.items()
        for one, other in matches
        if (refined_type := refine_match_type(match_type, texts[one], texts[other], vocabulary)) is not None
    ]
    ones, others, match_types = np.array(pairs, np.int64).reshape(-1, 3).T
    return CandidateWordPairs(frequency_order[ones], frequency_order[others], match_types.copy())


def split_words(text: str) -> list[str]:
    return _SEPARATORS.split(text)


def remove_separators(text: str) -> str:
    return text if text.isalnum() else _SEPARATORS.sub("", text)


def refine_match_type(match_type: NameMatchType, one: str, other: str, vocabulary: set[str]) -> NameMatchType | None:
    """Returns the most specific type for the lowercase names `one` and `other`, or None if they cannot be a pair."""
    if match_type is NameMatchType.NUMERONYM:
        return match_type
    shorter, longer = sorted(map(remove_separators, (one, other)), key=len)
    if longer.endswith(shorter) and longer.removesuffix(shorter) in _NEGATING_PREFIXES:
        return None
    if longer == shorter + "s" and tag_normalization.is_false_plural(longer):
        return None
    if _NUMBERS_AND_SYMBOLS.findall(shorter) != _NUMBERS_AND_SYMBOLS.findall(longer):
        # ie6 is a version of ie, but python2 and python3, or c and c++, are distinct.
        is_version = shorter.isalpha() and longer.startswith(shorter) and longer.removeprefix(shorter).isdecimal()
        return NameMatchType.EXTRA_WORD if is_version else None
    if match_type is NameMatchType.STEM:
        return NameMatchType.INFLECTION if _strip_inflection(shorter) == _strip_inflection(longer) else match_type
    if match_type < NameMatchType.STEM:
        return match_type
    if (addition_type := _classify_addition(one, other, vocabulary)) is not None:
        return addition_type
    is_suffix = match_type is NameMatchType.PREFIX and not longer.startswith(shorter.removesuffix("s"))
    return NameMatchType.SUFFIX if is_suffix else match_type


def _strip_inflection(text: str) -> str:
    """Removes -s, -ed or -ing, and a consonant that was doubled before it."""
    stem = _INFLECTION.sub("", text, count=1)
    return stem[:-1] if stem[-1:] == stem[-2:-1] else stem


def _find_dialect_pairs(texts: list[str], dialect_keys: list[str]) -> Iterator[tuple[int, int]]:
    """Index pairs of a British and an American spelling. One may be a plural, as with colours and color."""
    for one, other in _find_equal_key_pairs([remove_separators(key).removesuffix("s") for key in dialect_keys]):
        if (texts[one] == dialect_keys[one]) != (texts[other] == dialect_keys[other]):
            yield one, other


def _find_equal_key_pairs(keys: list[str]) -> Iterator[tuple[int, int]]:
    return (
        (index, first)
        for index, first in enumerate(tag_normalization.group_equal_keys(keys).tolist())
        if first != index
    )


def _find_accent_pairs(texts: list[str]) -> Iterator[tuple[int, int]]:
    """Index pairs of `texts` that are equal without accents, or with them transliterated: bücher, bucher, buecher."""
    if all(map(str.isascii, texts)):
        return
    for table in ({}, _TRANSLITERATIONS):
        yield from _find_equal_key_pairs(
            [text if text.isascii() else normalize_for_search(text.translate(table)) or text for text in texts]
        )


def _classify_addition(one: str, other: str, vocabulary: set[str]) -> NameMatchType | None:
    """Returns EXTRA_WORD if one name is the other plus a word that narrows it, as in reef survey or tagcloud.

    The addition is a word if a separator sets it off, or if it is in `vocabulary`. Returns NEUTRAL_WORD if it does not
    narrow the name, and None if no word is added.
    """
    shorter_words, longer_words = sorted(map(_SEPARATORS.split, (one, other)), key=lambda words: sum(map(len, words)))
    shorter = "".join(shorter_words)
    longer = "".join(longer_words)
    if longer.startswith(shorter):
        boundary = len(shorter)
        addition = longer[boundary:]
    elif longer.endswith(shorter):
        boundary = len(longer) - len(shorter)
        addition = longer[:boundary]
    else:
        return NameMatchType.EXTRA_WORD if set(shorter_words) < set(longer_words) else None
    if addition in _NEUTRAL_WORDS:
        return NameMatchType.NEUTRAL_WORD
    is_known_word = addition in vocabulary and len(addition) >= _get_min_affix_length(addition)
    is_word = is_known_word or boundary in accumulate(map(len, longer_words))
    return NameMatchType.EXTRA_WORD if addition and is_word else None


def _get_min_affix_length(text: str) -> int:
    return _MIN_AFFIX_LENGTH if text.isascii() else 2


def _find_typo_pairs(texts: list[str]) -> Iterator[tuple[int, int]]:
    """Index pairs of `texts` with the same first character and an optimal string alignment (OSA) distance of 1."""
    eligible = [index for index, text in enumerate(texts[:_MAX_COMPARED_WORDS]) if len(text) >= _MIN_TYPO_LENGTH]
    last_query_index = max(eligible[:_MAX_QUERY_WORDS], default=0)
    indices_by_initial = defaultdict(list)
    for index in eligible:
        indices_by_initial[texts[index][0]].append(index)
    for group_index, indices in enumerate(indices_by_initial.values()):
        report_progress(PROGRESS_LABEL, group_index / len(indices_by_initial))
        names = [texts[index] for index in indices]
        query_names = names[: sum(index <= last_query_index for index in indices)]
        distances = cdist(query_names, names, scorer=OSA.distance, score_cutoff=1, dtype=np.uint8)
        for row, column in np.argwhere(distances == 1).tolist():
            shorter, longer = sorted([names[row], names[column]], key=len)
            # A short name with one character appended is a different name, as with json and jsonp.
            if len(shorter) > _MIN_TYPO_LENGTH or not longer.startswith(shorter):
                yield indices[row], indices[column]


def _find_affix_pairs(index_by_text: dict[str, int]) -> Iterator[tuple[int, int]]:
    """Index pairs of a text and its prefix or suffix, as with nodejs and node, or statistics and stats."""
    for text, index in index_by_text.items():
        if (unversioned := text.rstrip("0123456789")) != text and len(unversioned) > 1 and unversioned in index_by_text:
            yield index, index_by_text[unversioned]
        for length in range(_get_min_affix_length(text), min(len(text), _MAX_WORD_LENGTH)):
            for part in (text[:length], text[:length] + "s", text[-length:]):
                if index_by_text.get(part, index) != index:
                    yield index, index_by_text[part]
