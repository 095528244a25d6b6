"""Finds the lemmas of inflected words with simplemma's dictionaries."""

import unicodedata
from collections import Counter

lazy import simplemma

from isid_tui.engine.text.tag_normalization import fold_text

# Maps the code of a stop list to the code of a dictionary. English has its own plural and Porter rules.
_DICTIONARY_CODES = frozendict(
    {
        code: code
        for code in "bg ca cs da de el es et fi fr ga gl hu hy it la lt lv nl pl pt ro ru sk sl sv tr uk".split()
    }
    | {"hr": "hbs", "no": "nb"}
)
# These dictionaries map some forms to another inflected form: данных to данные, and that to данный.
_TWO_STEP_LANGUAGES = frozenset(["de", "ru"])
_PREFIX_LENGTH = 3
# The streaming dictionary loads in half the time, but a lookup takes up to a millisecond.
_MAX_STREAMED_WORDS = 200


def find_lemmas(words: list[str], language: str) -> dict[str, str]:
    """Maps each inflected form among the folded `words` to its folded lemma.

    A word whose prefix is unique has no other form to join, so it is skipped. If all are, no dictionary is loaded.
    """
    if language not in _DICTIONARY_CODES:
        return {}
    words = [word for word in words if word.isalpha()]
    prefix_counts = Counter(map(_get_prefix, words))
    forms = [word for word in words if prefix_counts[_get_prefix(word)] > 1]
    is_streamed = len(forms) <= _MAX_STREAMED_WORDS
    lemmas = forms
    for _ in range(2 if language in _TWO_STEP_LANGUAGES else 1):
        lemmas = [_lemmatize_word(word, language, is_streamed) for word in lemmas]
    return {form: lemma for form, lemma in zip(forms, lemmas, strict=True) if lemma != form}


def _get_prefix(word: str) -> str:
    """Returns the first letters of `word` without accents, since Bücher is a form of Buch."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFD", word[:_PREFIX_LENGTH])))


def _lemmatize_word(word: str, language: str, is_streamed: bool) -> str:
    # Subjects are mostly nouns, which German capitalizes: Wand is a wall, and wand a form of winden.
    spelling = word.capitalize() if language == "de" else word
    return fold_text(simplemma.lemmatize(spelling, lang=_DICTIONARY_CODES[language], low_memory=is_streamed))
