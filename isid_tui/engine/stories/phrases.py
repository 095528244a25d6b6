"""Finds a term's mentions in titles, and the phrase that they share."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

lazy import simplemma

from isid_tui.engine.text.stop_words import is_stop_word
from isid_tui.engine.text.tag_normalization import make_loose_key

# An adjacent word joins the phrase if it is in this fraction of the mentions, like Google in Google Gears.
_MIN_FRACTION = 0.6
_MIN_FRACTION_IF_COMMON = 0.4
_MIN_COUNT = 3
_MAX_WORDS_PER_SIDE = 3
_CONJUNCTIONS = ("and", "or", "but")
_NEIGHBOUR = r"[A-Za-z][A-Za-z0-9]+"
_WORDS_BEFORE = re.compile(rf"(?<![\w.'’-])(?:{_NEIGHBOUR} )+$")
_WORDS_AFTER = re.compile(rf"(?: {_NEIGHBOUR}(?![\w'’]|[.-]\w))+")
# The end of the text before a word whose capital would be due to its position.
_SENTENCE_START = re.compile(r"(?:^|[^\w\s,])\s*$")
_LABEL_END = re.compile(r"\s*$|[:,]|\s+[-–—|\d]")
_LOWER_CASE_WORD = re.compile(r"(?<!\S)[a-z]{4,}")


@dataclass(frozen=True)
class Mentions:
    """The first match of one term in each text that has it."""

    matches: list[re.Match[str]]

    @classmethod
    def find(cls, term: str, texts: Sequence[str]) -> Mentions:
        # Tags run words together, so a text may have a separator between any two letters.
        letters = '(?:[ ._/-]|=")?'.join(map(re.escape, make_loose_key(term) or term))
        pattern = re.compile(rf"(?<![A-Za-z0-9]){letters}(?:e?s)?(?![A-Za-z0-9])", re.IGNORECASE)
        return cls([match for text in texts if (match := pattern.search(text))])

    def __len__(self) -> int:
        return len(self.matches)

    @property
    def surface_form(self) -> str:
        form = _choose_surface_form([match[0] for match in self.matches])
        return form + '"' * (form.count('"') % 2)

    def is_common_word(self) -> bool:
        """Whether the term is an English dictionary word that the texts do not capitalize as a name."""
        form = self.surface_form
        if not (form.isascii() and form.isalpha() and form[1:].islower()):
            return False
        is_capitalized = [match[0][0].isupper() for match in self.matches if _has_informative_case(match)]
        return 2 * sum(is_capitalized) <= len(is_capitalized) and simplemma.is_known(form.lower(), "en")

    def build_phrase(self) -> str:
        """Returns the surface form with the adjacent words that the mentions share.

        A name is lengthened only by capitalized words. A common word says little alone, so less is required of its
        phrase.
        """
        before, after = self._find_neighbours(max(_MIN_COUNT, _MIN_FRACTION * len(self)))
        name = self._join_words(_trim_to_name(before), _trim_to_name(after))
        if name != self.surface_form or not self.is_common_word():
            return name
        for min_count in (max(_MIN_COUNT, _MIN_FRACTION_IF_COMMON * len(self)), max(2, _MIN_FRACTION * len(self))):
            if (phrase := self._join_words(*self._find_neighbours(min_count))) != self.surface_form:
                return phrase
        return self.surface_form

    def _find_neighbours(self, min_count: float) -> tuple[list[str], list[str]]:
        return (
            _find_shared_words([_list_words_before(match) for match in self.matches], min_count),
            _find_shared_words([_list_words_after(match) for match in self.matches], min_count),
        )

    def _join_words(self, before: list[str], after: list[str]) -> str:
        return " ".join([*reversed(before), self.surface_form, *after])


def _has_informative_case(match: re.Match[str]) -> bool:
    """Whether `match` is inside a sentence that is not in title case, or is a label, as in "Name: a description"."""
    if _SENTENCE_START.search(match.string[: match.start()]):
        return bool(_LABEL_END.match(match.string, match.end()))
    return bool(_LOWER_CASE_WORD.search(match.string))


def _find_shared_words(neighbours: list[list[str]], min_count: float) -> list[str]:
    """Returns the longest prefix that `min_count` of `neighbours` share, without stop words at its end."""
    shared = []
    for position in range(_MAX_WORDS_PER_SIDE):
        neighbours = [words for words in neighbours if len(words) > position]
        counts = Counter(words[position].lower() for words in neighbours)
        if max(counts.values(), default=0) < min_count:
            break
        [(most_frequent, _)] = counts.most_common(1)
        if most_frequent in _CONJUNCTIONS:
            break
        neighbours = [words for words in neighbours if words[position].lower() == most_frequent]
        shared.append(_choose_surface_form([words[position] for words in neighbours]))
    while shared and is_stop_word(shared[-1].lower()):
        shared.pop()
    return shared


def _list_words_before(match: re.Match[str]) -> list[str]:
    """Returns the words before `match` up to any punctuation, the nearest first."""
    words = _WORDS_BEFORE.search(match.string[: match.start()])
    return words[0].split()[::-1] if words else []


def _list_words_after(match: re.Match[str]) -> list[str]:
    words = _WORDS_AFTER.match(match.string, match.end())
    return words[0].split() if words else []


def _trim_to_name(words: list[str]) -> list[str]:
    """A name is lengthened only by capitalized content words."""
    return list(takewhile(lambda word: not word.islower() and not is_stop_word(word.lower()), words))


def _choose_surface_form(surface_forms: list[str]) -> str:
    """Returns the most frequent form. Ties prefer capitals, since the name is a heading."""
    counts = Counter(surface_forms)
    return max(counts, key=lambda form: (counts[form], form != form.lower()))
