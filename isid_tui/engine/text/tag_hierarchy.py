"""Detects nested tags: programming/python is a child of programming."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

lazy from isid_tui.engine.text.tag_normalization import fold_text, strip_separators

# Takes raw tags and their folded forms. Returns an (index, ancestor) pair for each ancestor of each nested tag.
type AncestorFinder = Callable[[Sequence[str], Sequence[str]], list[tuple[int, str]]]

_NESTED = re.compile(r"[^/:]*[^/:\s](?:/[^/\s](?:[^/]*[^/\s])?)+")
# Names that contain a slash. They are never split, even if other tags share their prefix.
_ATOMIC_NAMES = frozenset(
    """ac/dc and/or as/400 ci/cd gnu/hurd gnu/linux http/1.0 http/1.1 http/2 http/3 km/h os/2 os/x pl/i pl/pgsql pl/sql
    ps/2 tcp/ip tcp/udp udp/ip ui/ux ux/ui""".split()
)


def find_tag_ancestors(raw_tags: Sequence[str], words: Sequence[str]) -> list[tuple[int, str]]:
    """Return an (index, ancestor) pair for each ancestor of each nested tag.

    A slash alone does not imply a hierarchy. A path tree is one if it branches, or if its root is also a tag and its
    leaf is not.
    """
    slashed = {index: _parse_path(raw_tag) for index, raw_tag in enumerate(raw_tags) if "/" in raw_tag}
    paths = {index: path for index, path in slashed.items() if path}
    if not paths:
        return []
    tags = {strip_separators(word) for word in words}
    children: dict[tuple[str, ...], set[str]] = defaultdict(set)
    roots = set()
    for path in paths.values():
        keys = _normalize_path(path)
        for depth in range(1, len(path)):
            children[keys[:depth]].add(keys[depth])
        if keys[0] in tags and keys[-1] not in tags:
            roots.add(keys[0])
    roots |= {parent[0] for parent, child_keys in children.items() if len(child_keys) > 1}
    return [
        (index, "/".join(path[:depth]))
        for index, path in paths.items()
        if _normalize_path(path)[0] in roots
        for depth in range(1, len(path))
    ]


def list_path_prefixes(name: str) -> list[str]:
    """Returns the ancestors that `name` would have as a nested tag, root first."""
    path = _parse_path(name)
    return ["/".join(path[:depth]) for depth in range(1, len(path))]


def find_phrase_words(phrases: Sequence[str], _: Sequence[str]) -> list[tuple[int, str]]:
    return [(index, word) for index, phrase in enumerate(phrases) if " " in phrase for word in phrase.split()]


def _normalize_path(path: list[str]) -> tuple[str, ...]:
    return tuple(strip_separators(fold_text(level)) for level in path)


def _parse_path(raw_tag: str) -> list[str]:
    """Returns the path segments of `raw_tag`, or an empty list if it cannot be nested."""
    if not _NESTED.fullmatch(raw_tag):
        return []
    levels: list[str] = []
    for part in raw_tag.split("/"):
        if levels and _is_atomic_name(levels[-1], part):
            levels[-1] += f"/{part}"
        else:
            levels.append(part)
    # A root of one letter, or of none, is the start of a/b testing, i/o or 24/7.
    has_named_root = sum(map(str.isalpha, levels[0])) > 1 or not levels[0].isascii()
    return levels if len(levels) > 1 and has_named_root else []


def _is_atomic_name(before: str, after: str) -> bool:
    """Whether the words on the two sides of a slash are one name."""
    left = re.split(r"[\s_#-]", fold_text(before))[-1]
    right = re.split(r"[\s_-]", fold_text(after))[0]
    return f"{left}/{right}" in _ATOMIC_NAMES
