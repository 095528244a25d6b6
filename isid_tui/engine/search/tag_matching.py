"""Finds the tags that a filter term refers to. Each mask has shape (tag_count,)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.search.folded_strings import get_folded_words
from isid_tui.engine.search.syntax import FilterTerm
from isid_tui.engine.text.strings import StringArray
from isid_tui.engine.view import View
from isid_tui.text.matching import is_blank, normalize_for_search


def match_tags(view: View, term: FilterTerm) -> Array:
    """Returns a mask of the tags that match the word `term`."""
    index = view.get_index()
    exact_tag = index.find_tag(term.text)
    if exact_tag is not None and (term.exact or term.negated):
        return index.mask_tags([exact_tag])
    if is_blank(term.text):
        return index.mask_tags([])
    text = normalize_for_search(term.text).strip()
    if term.exact:
        return _match_folded_names(view, text, is_prefix=False)

    renamed = _mask_aliases(index, lambda alias: alias.startswith(text))
    # Try exact word matches, then prefixes, then substrings. CJK text has no word boundaries, so only substrings.
    exact_word = (True, True)
    word_prefix = (True, False)
    substring = (False, False)
    attempts = [exact_word, word_prefix, substring] if term.finished else [word_prefix, substring]
    for at_start, at_end in attempts:
        find = partial(StringArray.find_containing, text=text, at_start=at_start and text.isascii(), at_end=at_end)
        matches = renamed | _mask_tags_of_words(view, find)
        if matches.any():
            break
    return matches


def match_tag_name(view: View, term: FilterTerm) -> Array:
    """Returns a mask of the tags that the `#` term names.

    The first of these that exists is used: the tag itself, the tags that differ from it only in accents, and, if the
    term is unfinished, the tags that start with it.
    """
    index = view.get_index()
    # The # may also be the first character of the tag.
    names = [term.text, f"#{term.text}"]
    matches = index.mask_tags([tag for tag in map(index.find_tag, names) if tag is not None])
    for is_prefix in (False,) if term.finished or term.exact else (False, True):
        if not matches.any():
            for name in names:
                matches |= _match_folded_names(view, normalize_for_search(name).strip(), is_prefix)
    return matches


def mask_posts_with_tags(index: TagIndex, tag_mask: Array) -> Array:
    """Returns a mask, shape (post_count,), of the posts in scope that count for any tag in `tag_mask`."""
    post_mask = np.zeros(len(index.posts), bool)
    post_mask[index.postings.by_tag.take(np.flatnonzero(tag_mask)).values] = True
    return post_mask


def add_nested_tags(index: TagIndex, tag_mask: Array) -> Array:
    """Returns `tag_mask` extended by the nested tags that count for its tags."""
    raw_tags = index.tagging.raw_tags
    parents = index.name_map.tag_of_word[raw_tags.word[raw_tags.parent]]
    children = index.name_map.tag_of_word[raw_tags.word[raw_tags.child]]
    children = children[np.append(tag_mask, False)[parents] & (children >= 0)]
    if not len(children) or not index.scope.counts_parents:
        return tag_mask
    # A decision can detach a child, whose posts then no longer count for the parent.
    is_detached = index.postings.by_tag.take(children).mask_rows_containing(~mask_posts_with_tags(index, tag_mask))
    return tag_mask | index.mask_tags(children[~is_detached])


def _match_folded_names(view: View, text: str, is_prefix: bool) -> Array:
    """Returns a mask of the tags with a folded name that equals `text`, or starts with it if `is_prefix`."""
    renamed = _mask_aliases(view.get_index(), lambda alias: alias.startswith(text) if is_prefix else alias == text)
    return renamed | _mask_tags_of_words(view, lambda words: words.find_starting_with(text, is_whole=not is_prefix))


def _mask_aliases(index: TagIndex, is_match: Callable[[str], bool]) -> Array:
    aliases = index.name_map.aliases.items()
    return index.mask_tags([tag for alias, tag in aliases if tag >= 0 and is_match(normalize_for_search(alias))])


def _mask_tags_of_words(view: View, find_words: Callable[[StringArray], Array]) -> Array:
    index = view.get_index()
    tags = index.name_map.tag_of_word[get_folded_words(view).find_ids(find_words)]
    return index.mask_tags(tags[tags >= 0])
