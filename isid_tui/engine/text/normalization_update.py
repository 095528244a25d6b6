"""Derives a tag normalization from that of nearly the same words, by regrouping only the words near a change."""

import numpy as np

from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.raw_tags import RawTags
from isid_tui.engine.text.tag_normalization import TagNormalization, get_family_prefix, normalize_tags
from isid_tui.model.settings import Stemming


def update_normalization(
    previous_tags: RawTags, previous: TagNormalization, raw_tags: RawTags, stemming: Stemming
) -> TagNormalization:
    """Returns `normalize_tags` of the words of `raw_tags`, given `previous`, which is that of `previous_tags`.

    `raw_tags` must be an extension of `previous_tags`, which can add words and remove implicit parents.
    """
    current_ids = _map_word_ids(previous_tags, raw_tags)
    is_retained = current_ids >= 0
    is_new = np.ones(len(raw_tags.words), bool)
    is_new[current_ids[is_retained]] = False
    changed_words = raw_tags.words.take(np.flatnonzero(is_new)) + previous_tags.words.take(np.flatnonzero(~is_retained))
    is_affected = _mask_families(previous_tags, previous, changed_words, stemming)

    is_regrouped = is_new.copy()
    is_regrouped[current_ids[is_affected & is_retained]] = True
    regrouped = np.flatnonzero(is_regrouped)
    normalization = normalize_tags(raw_tags.words.take(regrouped), stemming)
    # Words are sorted, so the first word of an unaffected group is still its first.
    groups = np.empty(len(raw_tags.words), np.int32)
    groups[current_ids[~is_affected]] = current_ids[previous.groups[~is_affected]]
    groups[regrouped] = regrouped[normalization.groups]
    dropped = np.union1d(
        current_ids[previous.dropped[~is_affected[previous.dropped]]], regrouped[normalization.dropped]
    )
    return TagNormalization(groups, dropped.astype(np.int32))


def _map_word_ids(previous_tags: RawTags, raw_tags: RawTags) -> Array:
    """Returns the id in `raw_tags` of each word of `previous_tags`, or -1."""
    explicit = slice(previous_tags.explicit_count)
    current_ids = np.full(len(previous_tags.words), -1)
    current_ids[previous_tags.word[explicit]] = raw_tags.word[explicit]
    if len(implicit := np.flatnonzero(current_ids < 0)):
        current_ids[implicit] = raw_tags.words.find_each(previous_tags.words.to_arrow(implicit))
    return current_ids


def _mask_families(raw_tags: RawTags, normalization: TagNormalization, words: list[str], stemming: Stemming) -> Array:
    """Returns a mask of the words of `raw_tags` whose groups can depend on the presence of any of `words`."""
    is_affected_group = np.zeros(len(raw_tags.words), bool)
    for prefix in {get_family_prefix(word, stemming) for word in words}:
        is_affected_group[normalization.groups[raw_tags.find_words_by_key_prefix(prefix)]] = True
    return is_affected_group[normalization.groups]
