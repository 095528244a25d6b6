"""Finds run-together tags: lists of tags that were saved as one, such as `css html javascript ui`."""

import re

import numpy as np

from isid_tui.engine.pruning.tag_matrix import TagMatrix
from isid_tui.engine.text.tag_normalization import make_loose_key

_LIST_SEPARATOR = re.compile(r"\s*[,;|、，]\s*")
# If this fraction of all assignments has a space, then names have spaces, and a few words are one name.
_MIN_SPACED_FRACTION = 0.05
_MIN_PARTS_AMONG_SPACED_NAMES = 4
# Two words that were typed together more often than this are one name.
_MAX_PAIR_POST_COUNT = 2
_MIN_KNOWN_FRACTION = 0.75
_MAX_PART_WORDS = 3


def find_run_together_tags(matrix: TagMatrix) -> dict[int, list[int]]:
    """Maps the id of each run-together tag to the ids of the existing tags in its name."""
    spaced = [tag for tag, name in enumerate(matrix.names) if " " in name or _LIST_SEPARATOR.search(name)]
    has_spaced_names = matrix.counts[spaced].sum() >= _MIN_SPACED_FRACTION * matrix.counts.sum()
    min_part_count = _MIN_PARTS_AMONG_SPACED_NAMES if has_spaced_names else 2
    splits = {}
    for tag in spaced:
        is_candidate = matrix.counts[tag] and "/" not in matrix.names[tag]
        if is_candidate and (parts := _split_tag(matrix, tag, min_part_count)):
            splits[tag] = parts
    return splits


def _split_tag(matrix: TagMatrix, tag: int, min_part_count: int) -> list[int]:
    items = list(filter(None, _LIST_SEPARATOR.split(matrix.names[tag])))
    is_list = len(items) > 1
    parts = [_find_part(matrix, tag, item) for item in items] if is_list else _segment_words(matrix, tag)
    known = [part for part in parts if part is not None]
    if len(known) < max(2, _MIN_KNOWN_FRACTION * len(parts)):
        return []
    if is_list:
        return known
    is_name = len(parts) < min_part_count or (len(parts) == 2 and matrix.counts[tag] > _MAX_PAIR_POST_COUNT)
    return [] if is_name or _is_title_phrase(matrix, tag) else known


def _segment_words(matrix: TagMatrix, tag: int) -> list[int | None]:
    """Segments the name of `tag` by longest match. A word that is in no other tag gives None."""
    words = matrix.names[tag].split()
    parts = []
    while words:
        for length in range(min(_MAX_PART_WORDS, len(words)), 0, -1):
            if (part := _find_part(matrix, tag, " ".join(words[:length]))) is not None:
                break
        parts.append(part)
        words = words[length:]
    return parts


def _find_part(matrix: TagMatrix, tag: int, name: str) -> int | None:
    part = matrix.index.find_tag(name)
    return part if part is not None and part != tag and matrix.counts[part] else None


def _is_title_phrase(matrix: TagMatrix, tag: int) -> bool:
    posts = matrix.index.posts
    title_ids = posts.title[np.intersect1d(matrix.index.postings.by_tag[tag], matrix.posts)]
    key = make_loose_key(matrix.names[tag])
    return any(key in make_loose_key(title) for title in posts.titles.take(title_ids[title_ids >= 0]))
