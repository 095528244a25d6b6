"""Detects collocations, such as strange loop, with the Dice coefficient, and merges each into one token."""

import numpy as np

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, iter_chunks, pack_keys, unpack_keys
from isid_tui.engine.text.scripts import is_unspaced
from isid_tui.engine.text.tag_normalization import normalize_tags
from isid_tui.engine.text.tokens import Tokens
from isid_tui.model.settings import Stemming
from isid_tui.runtime.progress import map_in_threads

_MIN_OCCURRENCES = 3
# Dice coefficient: 2 * count(bigram) / (count(first word) + count(second word)).
_MIN_DICE = 0.25
# The second round joins a phrase with another word.
_ROUNDS = 2


def merge_phrases(tokens: Tokens, lemmas: dict[str, str]) -> Tokens:
    """Replace the words of each detected phrase with a single token. `lemmas` maps inflected forms to their lemmas."""
    # The forms of a word are counted as one.
    groups = normalize_tags([lemmas.get(word, word) for word in tokens.words], Stemming.PLURALS).groups
    for _ in range(_ROUNDS):
        starts, phrases = _find_phrases(tokens, groups)
        tokens, groups = _replace_bigrams(tokens, groups, starts, phrases)
    return tokens


def _find_phrases(tokens: Tokens, groups: Array) -> tuple[Array, Array]:
    """Return the token indices at which a phrase starts, and the phrase id at each."""
    ids = tokens.rows.values
    group_counts = np.bincount(groups, tokens.count_words())
    starts = _find_candidate_bigrams(tokens.rows, group_counts[groups])
    keys = pack_keys(groups[ids[starts]], groups[ids[starts + 1]])
    phrases, dice = _select_collocations(keys, group_counts)
    phrase, is_phrase = arrays.search_sorted(phrases, keys)
    starts, phrase = arrays.select_rows(is_phrase, starts, phrase)

    # Of two overlapping bigrams, keep the one with the higher coefficient, or on a tie the first.
    scores = np.zeros(len(ids) + 1, np.float32)
    scores[starts] = dice[phrase]
    is_best = (scores[starts] > scores[starts - 1]) & (scores[starts] >= scores[starts + 1])
    return starts[is_best], phrase[is_best]


def _find_candidate_bigrams(rows: Ragged, word_counts: Array) -> Array:
    """Return the start indices of the bigrams within a text whose word counts can reach both thresholds."""
    # The last element is for BREAK (-1).
    word_counts = np.append(word_counts, 0).astype(np.float32)

    def find_starts(chunk: slice) -> Array:
        sizes, entries = rows.locate_slice(chunk)
        ids = rows.values[entries]
        counts = word_counts[ids]
        min_counts = np.minimum(counts[:-1], counts[1:])
        is_candidate = (min_counts >= _MIN_OCCURRENCES) & (2 * min_counts >= _MIN_DICE * (counts[:-1] + counts[1:]))
        is_followed = np.append(is_candidate & (ids[:-1] != ids[1:]), False)
        is_followed[compute_offsets(sizes)[1:] - 1] = False
        return entries.start + np.flatnonzero(is_followed)

    return arrays.concatenate_arrays(list(map_in_threads(find_starts, iter_chunks(rows.offsets))), np.int64)


def _select_collocations(keys: Array, group_counts: Array) -> tuple[Array, Array]:
    """Return the sorted packed bigrams that are phrases, and the Dice coefficient of each."""
    pairs, counts = arrays.count_unique(keys)
    pairs, counts = arrays.select_rows(counts >= _MIN_OCCURRENCES, pairs, counts)
    first, second = unpack_keys(pairs)
    dice = 2 * counts / (group_counts[first] + group_counts[second])
    is_collocation = dice >= _MIN_DICE
    return pairs[is_collocation], dice[is_collocation]


def _replace_bigrams(tokens: Tokens, groups: Array, starts: Array, phrases: Array) -> tuple[Tokens, Array]:
    """Add each surface form of a phrase as a new word. All forms of one phrase share a group."""
    ids = tokens.rows.values.copy()
    pairs, first_occurrence, pair = np.unique(
        pack_keys(ids[starts], ids[starts + 1]), return_index=True, return_inverse=True
    )
    words = tokens.words
    texts = [_join_words(words[first], words[second]) for first, second in zip(*unpack_keys(pairs), strict=True)]
    ids[starts] = len(words) + pair
    keep_mask = np.ones(len(ids), bool)
    keep_mask[starts + 1] = False
    rows = Ragged(tokens.rows.offsets, ids).filter_values(keep_mask)
    return Tokens(rows, words + texts), np.append(groups, groups.max(initial=0) + 1 + phrases[first_occurrence])


def _join_words(first: str, second: str) -> str:
    space = "" if is_unspaced(first[-1]) and is_unspaced(second[0]) else " "
    return first + space + second
