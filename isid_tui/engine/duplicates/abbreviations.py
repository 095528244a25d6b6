"""Finds the abbreviations among tag names: acronyms, contractions and numeronyms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

_MIN_WORD_LENGTH = 3
_MAX_ABBREVIATION_LENGTH = 5
_MAX_SEGMENTED_LENGTH = 40
# Contractions are searched among this many of the most frequent names, and each gets at most _MAX_EXPANSIONS pairs.
_MAX_CONTRACTION_NAMES = 5_000
_MAX_EXPANSIONS = 3
# After its first letter a contraction has no vowel, as in mgmt, or only its first syllable has one, as in govt.
_CONTRACTION = re.compile(r"[a-z][^\W\d_aeiou]{1,4}|[a-z][aeiou][^\W\d_aeiou]{2}")


def find_acronym_pairs(
    word_lists: list[list[str]], index_by_text: dict[str, int], vocabulary: set[str]
) -> Iterator[tuple[int, int]]:
    """Index pairs of a name and its acronym, such as internetexplorer and ie. `word_lists` has each name's words."""

    @cache
    def list_acronyms(text: str) -> set[str]:
        """The acronym of each segmentation of `text` into words of `vocabulary`."""
        if not text:
            return {""}
        return {
            text[0] + rest
            for split_point in range(_MIN_WORD_LENGTH, len(text) + 1)
            if text[:split_point] in vocabulary
            for rest in list_acronyms(text[split_point:])
            if len(rest) < _MAX_ABBREVIATION_LENGTH
        }

    for index, words in enumerate(word_lists):
        initials = "".join(word[:1] for word in words)
        acronyms = {initials} if len(words) > 1 else list_acronyms(words[0][:_MAX_SEGMENTED_LENGTH])
        yield from (
            (index, index_by_text[acronym])
            for acronym in sorted(acronyms)
            if len(acronym) > 1 and acronym in index_by_text
        )


def find_numeronym_pairs(texts: list[str], index_by_text: dict[str, int]) -> Iterator[tuple[int, int]]:
    """Index pairs of a one-word name and its numeronym, such as kubernetes and k8s."""
    for index, text in enumerate(texts):
        numeronym = f"{text[:1]}{len(text) - 2}{text[-1:]}"
        if len(text) > _MAX_ABBREVIATION_LENGTH and text.isalpha() and numeronym in index_by_text:
            yield index, index_by_text[numeronym]


def find_contraction_pairs(texts: list[str]) -> Iterator[tuple[int, int]]:
    """Index pairs of a name and a contraction of it, such as government and govt. `texts` are in frequency order."""
    indices_by_initial: dict[str, dict[str, int]] = defaultdict(dict)
    for index, text in enumerate(texts[:_MAX_CONTRACTION_NAMES]):
        if text.isalpha():
            indices_by_initial[text[0]].setdefault(text, index)
    for index_by_text in indices_by_initial.values():
        for contraction in filter(_CONTRACTION.fullmatch, index_by_text):
            for expansion in islice(_iter_expansions(contraction, index_by_text), _MAX_EXPANSIONS):
                yield index_by_text[expansion], index_by_text[contraction]


def _iter_expansions(contraction: str, texts: Iterable[str]) -> Iterator[str]:
    """Yields the `texts` that have the letters of `contraction` in order, but not as a prefix."""
    if contraction[1] in "aeiou":
        pattern = re.compile(f"{contraction[:-1]}.{{2,}}{contraction[-1]}s?$")
    else:
        pattern = re.compile(contraction[0] + "".join(f"[^{letter}]*+{letter}" for letter in contraction[1:]))
    for text in filter(pattern.match, texts):
        if len(text) >= len(contraction) + 2 and not text.startswith(contraction):
            yield text
