"""Extracts content words from texts: tokenizes, splits compounds, removes stop words and finds lemmas."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

lazy import pyarrow as pa

from isid_tui.engine.text.compounds import CompoundSplitter
from isid_tui.engine.text.language_assignment import assign_languages
from isid_tui.engine.text.lemmas import find_lemmas
from isid_tui.engine.text.scripts import LATIN, get_script, list_script_languages
from isid_tui.engine.text.stop_words import ENGLISH, is_stop_word
from isid_tui.engine.text.tokens import Tokens, tokenize_batches


@dataclass(frozen=True, eq=False)
class ContentWords:
    """`lemmas` maps each inflected word of `tokens` that is not English to its lemma."""

    tokens: Tokens
    lemmas: dict[str, str]


def extract_content_words(batches: Iterable[pa.Array], languages: Sequence[str]) -> ContentWords:
    """`languages` has the codes of the languages that the texts may have besides English."""
    tokens, language_of_word = assign_languages(tokenize_batches(batches), languages)
    splitter = CompoundSplitter(tokens)
    parts = [
        _remove_stop_words(splitter.split_word(word, language), language)
        for word, language in zip(tokens.words, language_of_word, strict=True)
    ]
    lemmas: dict[str, str] = {}
    if set(languages) - {ENGLISH}:
        for language, words in _group_by_language(parts, language_of_word, tokens.count_words().tolist()).items():
            lemmas |= find_lemmas(words, language)
    return ContentWords(tokens.replace_words(parts), lemmas)


def _remove_stop_words(parts: list[str], language: str) -> list[str]:
    return ["" if is_stop_word(part, _get_part_language(part, language)) else part for part in parts]


def _get_part_language(part: str, language: str) -> str:
    """Returns `language`, or English for the Latin part of a mixed-script token such as web-сервер."""
    if language == ENGLISH or list_script_languages(LATIN, [language]):
        return language
    return ENGLISH if get_script(part) == LATIN else language


def _group_by_language(parts: list[list[str]], language_of_word: list[str], counts: list[int]) -> dict[str, list[str]]:
    """Lists each distinct part under the language in which it is most frequent."""
    part_counts: Counter[tuple[str, str]] = Counter()
    for split, language, count in zip(parts, language_of_word, counts, strict=True):
        for part in filter(None, split):
            part_counts[part, _get_part_language(part, language)] += count
    language_of_part: dict[str, str] = {}
    for (part, language), _ in part_counts.most_common():
        language_of_part.setdefault(part, language)
    groups = defaultdict(list)
    for part, language in language_of_part.items():
        groups[language].append(part)
    return groups
