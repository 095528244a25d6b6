"""Selects the texts that an embedding model can encode. An English model maps other languages to noise."""

from collections.abc import Sequence

import numpy as np
lazy import pyarrow as pa

from isid_tui.engine.numeric.arrays import Array, expand_row_indices
from isid_tui.engine.text.scripts import LATIN, get_script, list_script_languages
from isid_tui.engine.text.tokens import BREAK, tokenize_batches
lazy from isid_tui.engine.text.language_assignment import assign_languages

_ALL_LANGUAGES = "multilingual"
# A text is unsupported if more than this fraction of its words is in other languages.
_MAX_UNSUPPORTED_FRACTION = 1 / 3


def mask_supported_texts(texts: Sequence[str], languages: Sequence[str], model_languages: Sequence[str]) -> Array:
    """Returns a mask of the `texts` that are in `model_languages`. `languages` are the collection's."""
    is_supported = np.ones(len(texts), bool)
    if _ALL_LANGUAGES in model_languages:
        return is_supported
    supports_ascii = set(list_script_languages(LATIN, languages)) <= set(model_languages)
    indices = [index for index, text in enumerate(texts) if not (supports_ascii and text.isascii())]
    if indices:
        fractions = _compute_unsupported_fractions([texts[index] for index in indices], languages, model_languages)
        is_supported[indices] = fractions <= _MAX_UNSUPPORTED_FRACTION
    return is_supported


def _compute_unsupported_fractions(texts: list[str], languages: Sequence[str], model_languages: Sequence[str]) -> Array:
    tokens, word_languages = assign_languages(tokenize_batches([pa.array(texts, pa.large_string())]), languages)
    is_unsupported = [
        language not in model_languages or not list_script_languages(get_script(word), model_languages)
        for word, language in zip(tokens.words, word_languages, strict=True)
    ]
    words = tokens.rows.filter_values(tokens.rows.values != BREAK)
    weights = np.array(is_unsupported, float)[words.values]
    return np.bincount(expand_row_indices(words.sizes), weights, len(texts)) / np.maximum(words.sizes, 1)
