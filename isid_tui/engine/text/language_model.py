"""Scores texts with py3langid's naive Bayes model, which takes over half a second to load."""

import copy
from collections.abc import Sequence
from functools import cache

import numpy as np
lazy from py3langid.langid import MODEL_FILE, LanguageIdentifier

from isid_tui.engine.numeric.arrays import Array

# The score of a language that the model lacks.
_MIN_SCORE = -1e3


def score_languages(texts: Sequence[str], languages: Sequence[str]) -> Array:
    """Returns log likelihoods relative to each text's best language, with shape (len(texts), len(languages))."""
    identifier = copy.copy(_load_identifier())
    identifier.set_languages({*languages} & {*identifier.labels})
    scores = np.zeros((len(texts), len(languages)), np.float32)
    for row, text in zip(scores, texts, strict=True):
        # The spaces let the model match its word boundary features.
        ranking = identifier.rank(f" {text} ")
        relative_scores = {language: score - ranking[0][1] for language, score in ranking}
        row[:] = [relative_scores.get(language, _MIN_SCORE) for language in languages]
    return scores


@cache
def _load_identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)
