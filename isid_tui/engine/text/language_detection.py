"""Detects the languages of a collection from a sample of its texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

import numpy as np

from isid_tui.engine.text.language_model import score_languages
from isid_tui.engine.text.scripts import CJK, KANA_PATTERN, LATIN, get_script, list_script_languages
from isid_tui.engine.text.stop_list_corrections import ENGLISH_HOMOGRAPHS
from isid_tui.engine.text.stop_words import ENGLISH, get_stop_list, list_language_codes, read_stop_list
from isid_tui.engine.text.tag_normalization import STOP_WORDS, fold_text
from isid_tui.engine.text.tokens import HAN, HIRAGANA, KATAKANA, MARKS, URL_PATTERN

_URL = re.compile(URL_PATTERN)
_ASCII_WORD = re.compile("[a-z]{2,}")
_WORD = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}]+|(?:[^\\W\\d_{HAN}{HIRAGANA}{KATAKANA}]|[{MARKS}]){{2,}}")
# A language must have this fraction of the sampled texts.
_MIN_TEXT_FRACTION = 0.004
# Each further language of a script must have this fraction of the texts of its first, other than English. Closely
# related languages otherwise claim a few of each other's texts.
_MIN_RELATIVE_FRACTION = 0.03
# A text is evidence of a language if its log likelihood exceeds that of all languages found so far by this much.
_MIN_MARGIN = 10
_MIN_STOP_WORD_COUNT = 3
_MAX_SCORED_TEXTS = 1_500
# Shorter words are too often shared with other languages.
_ENGLISH_MARKERS = frozenset(word for word in STOP_WORDS if len(word) > 2)
_RUSSIAN_LETTERS = re.compile("[ыэё]")
# In Russian, ъ precedes only these vowels.
_UKRAINIAN_OR_BULGARIAN = re.compile("[іїєґ]|ъ[^еёюя]")
_CHINESE_CHARACTERS = re.compile("[是們這嗎呢麼]")


def detect_languages(texts: list[str]) -> list[str]:
    """Returns the sorted codes of the languages of `texts`. The model is loaded only if a script is ambiguous."""
    min_count = max(1.0, _MIN_TEXT_FRACTION * len(texts))
    languages = []
    for script, fragments in _split_by_script(texts).items():
        if len(fragments) < min_count:
            continue
        candidates = list_script_languages(script, list_language_codes())
        if script == CJK:
            languages += _detect_cjk_languages(["".join(words) for words in fragments], min_count)
        elif script == LATIN:
            languages += _detect_latin_languages(fragments, candidates, min_count)
        elif "ru" in candidates and _is_only_russian(" ".join(chain.from_iterable(fragments))):
            languages.append("ru")
        elif len(candidates) > 1:
            languages += _select_languages(fragments, candidates, [], min_count)
        else:
            languages += candidates
    return sorted(languages)


def _split_by_script(texts: Iterable[str]) -> dict[str, list[list[str]]]:
    """Returns, for each script, the words that each text has in it."""
    fragments = defaultdict(list)
    for text in texts:
        for script, words in _group_words(text).items():
            if words:
                fragments[script].append(words)
    return fragments


def _group_words(text: str) -> dict[str, list[str]]:
    text = _URL.sub(" ", text)
    if text.isascii():
        return {LATIN: _ASCII_WORD.findall(text.lower())}
    words_by_script = defaultdict(list)
    for word in _WORD.findall(fold_text(text)):
        words_by_script[get_script(word)].append(word)
    return words_by_script


def _detect_cjk_languages(fragments: list[str], min_count: float) -> list[str]:
    """Kana identifies Japanese. Beside it, a text without kana is Chinese only if Japanese could not spell it."""
    without_kana = [text for text in fragments if not KANA_PATTERN.search(text)]
    if len(fragments) - len(without_kana) < min_count:
        return ["zh"]
    chinese_count = sum(
        bool(_CHINESE_CHARACTERS.search(text)) or b"?" in text.encode("cp932", "replace") for text in without_kana
    )
    return ["ja", "zh"] if chinese_count >= min_count else ["ja"]


def _is_only_russian(text: str) -> bool:
    """Whether the Cyrillic `text` has a Russian-only letter and no Ukrainian or Bulgarian spelling."""
    return bool(_RUSSIAN_LETTERS.search(text)) and not _UKRAINIAN_OR_BULGARIAN.search(text)


def _detect_latin_languages(fragments: list[list[str]], candidates: list[str], min_count: float) -> list[str]:
    foreign = [words for words in fragments if _count_english_words(words) * 4 <= len(words)]
    if not _has_foreign_evidence(foreign, candidates, min_count):
        return [ENGLISH]
    languages = _select_languages(foreign, candidates, [ENGLISH], min_count)
    english = [words for words in fragments if _count_english_words(words)]
    scores = score_languages([" ".join(words) for words in english[:_MAX_SCORED_TEXTS]], languages)
    has_english = len(languages) == 1 or np.count_nonzero(scores.argmax(axis=1) == 0) >= min_count
    return languages if has_english else languages[1:]


def _count_english_words(words: list[str]) -> int:
    return len(_ENGLISH_MARKERS.intersection(words))


def _has_foreign_evidence(fragments: list[list[str]], candidates: list[str], min_count: float) -> bool:
    """Whether enough texts have two signs of one other language: its stop words, or non-ASCII letters."""
    distinct_words = {word for words in fragments for word in words} - ENGLISH_HOMOGRAPHS - get_stop_list(ENGLISH)
    languages_of_word = defaultdict(list)
    for language in set(candidates) - {ENGLISH}:
        for word in distinct_words & read_stop_list(language):
            languages_of_word[word].append(language)
    evidence: Counter[str] = Counter()
    for words in fragments:
        if languages_of_word.keys().isdisjoint(words):
            continue
        counts = Counter(language for word in set(words) for language in languages_of_word.get(word, ()))
        accented_count = sum(not word.isascii() for word in words)
        for language, count in counts.items():
            if count + accented_count > 1:
                evidence[language] += count + accented_count
    return evidence.total() > 0 and max(evidence.values()) >= max(_MIN_STOP_WORD_COUNT, 2 * min_count)


def _select_languages(
    fragments: list[list[str]], candidates: list[str], assumed: list[str], min_count: float
) -> list[str]:
    """Extends `assumed` greedily, each time by the candidate that adds most to the log likelihood of the texts."""
    step = -(-len(fragments) // _MAX_SCORED_TEXTS)
    scores = score_languages([" ".join(words) for words in fragments[::step]], candidates)
    selected = [candidates.index(language) for language in assumed] or [int(scores.sum(axis=0).argmax())]
    if not assumed:
        min_count = max(2, min_count, _MIN_RELATIVE_FRACTION * len(fragments))
    while True:
        margins = scores - scores[:, selected].max(axis=1, keepdims=True)
        is_evidence = margins >= _MIN_MARGIN
        counts = step * is_evidence.sum(axis=0)
        if not (counts >= min_count).any():
            return [candidates[index] for index in selected]
        selected.append(int(((margins * is_evidence).sum(axis=0) * (counts >= min_count)).argmax()))
        min_count = max(2, min_count, _MIN_RELATIVE_FRACTION * counts[selected[-1]])
