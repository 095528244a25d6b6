"""Finds the tags that are part of another tag's name: `metal` in `death metal`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.text.tag_normalization import fold_text

_SEPARATORS = re.compile(r"[\s_-]+")
_MIN_AFFIX_LENGTH = 3
# Longer names are sentences, whose last word is not their head.
_MAX_WORD_COUNT = 4
_MAX_NAME_LENGTH = 40


class NameRole(IntEnum):
    """The position of one tag in the name of another, from the weakest evidence to the strongest."""

    # A prefix or suffix without a separator: `google` in `googlemaps`.
    AFFIX = 0
    # The first words: `business` in `business plan`.
    MODIFIER = 1
    # The last words: `metal` in `death metal`.
    HEAD = 2


@dataclass(frozen=True, eq=False)
class NameMatches(Columns):
    """One row per pair of a `compound` tag and a tag that is `part` of its name, with that part's `NameRole`."""

    compound: Array
    part: Array
    role: Array

    def select_role(self, role: NameRole) -> NameMatches:
        return self.select_rows(self.role == role)


def match_names(names: Sequence[str], part_count: int) -> NameMatches:
    """Matches each of `names`, which are indexed by tag id, with the first `part_count` of them."""
    word_lists = [_SEPARATORS.split(fold_text(name).lstrip("#")) for name in names]
    tag_by_key: dict[str, int] = {}
    for tag, words in enumerate(word_lists[:part_count]):
        tag_by_key.setdefault(_make_key("".join(words)), tag)
    roles = {
        (tag, part): role
        for tag, words in enumerate(word_lists)
        for text, role in _iter_parts(words)
        if (part := tag_by_key.get(_make_key(text), tag)) != tag
    }
    pairs = np.array(list(roles), np.int32).reshape(-1, 2)
    return NameMatches(pairs[:, 0], pairs[:, 1], np.array(list(roles.values()), np.int8))


def _make_key(text: str) -> str:
    """Removes a plural s, except from a short text, which may be an acronym."""
    return text.removesuffix("s") if len(text) > _MIN_AFFIX_LENGTH + 1 else text


def _iter_parts(words: list[str]) -> Iterator[tuple[str, NameRole]]:
    """Yields the parts of a name in ascending order of role. A nested tag has none: its path is explicit."""
    name = "".join(words)
    if len(words) > _MAX_WORD_COUNT or len(name) > _MAX_NAME_LENGTH or "/" in name:
        return
    if len(words) == 1:
        yield name.rstrip("0123456789."), NameRole.AFFIX
        for length in range(_MIN_AFFIX_LENGTH, len(name) - 1):
            yield name[:length], NameRole.AFFIX
            yield name[-length:], NameRole.AFFIX
    for index in range(1, len(words)):
        yield "".join(words[:index]), NameRole.MODIFIER
    for index in range(1, len(words)):
        yield "".join(words[index:]), NameRole.HEAD
