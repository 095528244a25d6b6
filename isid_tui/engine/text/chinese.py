"""Segments Chinese with ICU's dictionary, which tells the function word 的 from the 的 in 目的."""

from collections import Counter
from itertools import groupby

lazy from icu4py.breakers import WordBreaker

from isid_tui.engine.text.stop_words import get_stop_list, is_stop_word

# Single characters that stopwordsiso lists, but that also form words which the dictionary lacks, as in 大模型.
_WORD_FORMING_CHARACTERS = frozenset("人大小多云本点边区无非零自")
_PRONOUNS = frozenset("我你您她它这這")
_MAX_WORD_LENGTH = 3
_MIN_OCCURRENCES = 2


def segment_chinese(run: str, ngram_counts: Counter[str]) -> list[str]:
    """Returns the words of the Han `run`, with "" for function words. `ngram_counts` covers the whole collection."""
    words = []
    for is_function_word, segments in groupby(WordBreaker(run, "zh"), _is_function_word):
        words += [""] if is_function_word else _join_characters(list(segments), ngram_counts)
    return words


def _is_function_word(segment: str) -> bool:
    if len(segment) == 1:
        return segment in get_stop_list("zh") and segment not in _WORD_FORMING_CHARACTERS
    # The dictionary joins some pronouns to the next word: 我的, 你想.
    return segment[0] in _PRONOUNS or is_stop_word(segment, "zh")


def _join_characters(segments: list[str], ngram_counts: Counter[str]) -> list[str]:
    """Rejoins the words that the dictionary lacks, which ICU returns as single characters."""
    if sum(map(len, segments)) <= _MAX_WORD_LENGTH:
        return ["".join(segments)]
    words: list[str] = []
    for segment in segments:
        if words and _is_one_word(words[-1], segment, ngram_counts):
            words[-1] += segment
        else:
            words.append(segment)
    return words


def _is_one_word(first: str, second: str, ngram_counts: Counter[str]) -> bool:
    """Two single characters are one word. A bigram takes a character that accompanies half of its occurrences."""
    if len(first + second) != _MAX_WORD_LENGTH:
        return len(first + second) < _MAX_WORD_LENGTH
    bigram = max(first, second, key=len)
    return ngram_counts[first + second] >= max(_MIN_OCCURRENCES, ngram_counts[bigram] / 2)
