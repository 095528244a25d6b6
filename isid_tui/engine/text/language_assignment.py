"""Assigns a language to each token, so that a stop list applies only to the texts in its language.

The model scores each distinct word once, and a text's score is the sum over its words. The cost in Python therefore
depends on the vocabulary, not on the number of texts.
"""

from collections.abc import Sequence

import numpy as np

from isid_tui.engine.numeric.arrays import Array, Ragged, expand_row_indices, iter_chunks, stable_argsort
from isid_tui.engine.text.language_model import score_languages
from isid_tui.engine.text.scripts import CJK, KANA_PATTERN, get_script, list_script_languages
from isid_tui.engine.text.stop_list_corrections import ENGLISH_HOMOGRAPHS
from isid_tui.engine.text.stop_words import ENGLISH, get_stop_list
from isid_tui.engine.text.tokens import BREAK, Tokens

_MAX_SCORED_WORDS = 30_000
# Bounds the log likelihood penalty of one word, so that a name or a loanword does not decide a text.
_MAX_WORD_PENALTY = 4
_STOP_WORD_BONUS = 6


def assign_languages(tokens: Tokens, languages: Sequence[str]) -> tuple[Tokens, list[str]]:
    """Returns `tokens` with a separate id for each language in which a word occurs, and the language of each id.

    English is always a candidate, and is the language of any script that none of `languages` uses.
    """
    languages = list(dict.fromkeys([ENGLISH, *languages]))
    if len(languages) == 1:
        return tokens, languages * len(tokens.words)
    scripts = np.array([*map(get_script, tokens.words), ""])
    ids = tokens.rows.values
    language_of_token = np.zeros(len(ids), np.int8)
    for script in np.unique(scripts[:-1]).tolist():
        if candidates := list_script_languages(script, languages):
            in_script = scripts == script
            candidate_ids = np.array([languages.index(language) for language in candidates], np.int8)
            language_of_text = candidate_ids[_classify_texts(tokens, in_script, script, candidates)]
            np.copyto(language_of_token, np.repeat(language_of_text, tokens.rows.sizes), where=in_script[ids])
    return _separate_languages(tokens, language_of_token, languages)


def _classify_texts(tokens: Tokens, in_script: Array, script: str, candidates: list[str]) -> Array:
    """Returns each text's index into `candidates`. `in_script` masks the words, with a last element for BREAK."""
    if len(candidates) == 1:
        return np.zeros(len(tokens.rows), np.int8)
    if script == CJK:
        is_kana = np.array([*(bool(KANA_PATTERN.match(word)) for word in tokens.words), False])
        return np.where(tokens.rows.mask_rows_containing(is_kana), candidates.index("ja"), candidates.index("zh"))
    scores = _sum_word_scores(tokens.rows, _score_words(tokens, in_script[:-1], candidates))
    # A text with little evidence gets the more frequent language.
    is_decided = scores.max(axis=1) > scores.min(axis=1)
    text_counts = np.bincount(scores.argmax(axis=1)[is_decided], minlength=len(candidates))
    return (scores + np.log1p(text_counts, dtype=np.float32)).argmax(axis=1)


def _score_words(tokens: Tokens, in_script: Array, candidates: list[str]) -> Array:
    """Returns shape (len(candidates), word_count + 1). Rare words, English homographs and BREAK score 0."""
    by_frequency = stable_argsort(tokens.count_words(), descending=True)
    ids = [
        word_id
        for word_id in by_frequency[in_script[by_frequency]][:_MAX_SCORED_WORDS].tolist()
        if tokens.words[word_id] not in ENGLISH_HOMOGRAPHS and not tokens.words[word_id][0].isdigit()
    ]
    words = [tokens.words[word_id] for word_id in ids]
    scores = np.zeros((len(candidates), len(tokens.words) + 1), np.float32)
    scores[:, ids] = np.maximum(score_languages(words, candidates), -_MAX_WORD_PENALTY).T
    for row, stop_list in zip(scores, map(get_stop_list, candidates), strict=True):
        row[ids] += np.array([_STOP_WORD_BONUS * (len(word) > 1 and word in stop_list) for word in words])
    return scores


def _sum_word_scores(rows: Ragged, word_scores: Array) -> Array:
    scores = np.zeros((len(rows), len(word_scores)), np.float32)
    for chunk in iter_chunks(rows.offsets):
        sizes, entries = rows.locate_slice(chunk)
        text = expand_row_indices(sizes)
        for column, weights in enumerate(word_scores):
            scores[chunk, column] = np.bincount(text, weights[rows.values[entries]], len(sizes))
    return scores


def _separate_languages(tokens: Tokens, language_of_token: Array, languages: list[str]) -> tuple[Tokens, list[str]]:
    ids = tokens.rows.values
    new_ids = np.full(len(ids), BREAK, np.int32)
    words: list[str] = []
    language_of_word: list[str] = []
    for index, language in enumerate(languages):
        in_language = (language_of_token == index) & (ids != BREAK)
        is_used = np.zeros(len(tokens.words), bool)
        is_used[ids[in_language]] = True
        new_ids[in_language] = (len(words) - 1 + np.cumsum(is_used, dtype=np.int32))[ids[in_language]]
        words += [tokens.words[word_id] for word_id in np.flatnonzero(is_used).tolist()]
        language_of_word += [language] * np.count_nonzero(is_used)
    return Tokens(Ragged(tokens.rows.offsets, new_ids), words), language_of_word
