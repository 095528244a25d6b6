"""Decides what is public. Every export is built from a view that is filtered by this module.

That view excludes private posts and private tags. Decisions are filtered too, because their text can outlive the
posts that they refer to. Anything not known to be public is excluded.
"""

import weakref
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.index.tagging import Tagging
from isid_tui.engine.library_version import LibraryVersion
from isid_tui.engine.numeric.arrays import Array, iter_chunks
from isid_tui.engine.text.strings import StringArray, encode_as_arrow
from isid_tui.engine.text.tag_hierarchy import list_path_prefixes
from isid_tui.engine.text.tag_normalization import fold_text, strip_separators
from isid_tui.model.decisions import Decision, Mute, Prune, Rate, Rename
from isid_tui.model.edits import AddTags, Drop, Edit, TagEdit


@dataclass(frozen=True, eq=False)
class _PublicMasks(CacheEntry):
    """Boolean masks over words, raw URLs and users: True where at least one public post has the value."""

    words: Array
    raw_urls: Array
    users: Array


class PrivacyFilter:
    """Classifies decisions and tag names by the words, raw URLs and users that occur in public posts."""

    def __init__(self, version: LibraryVersion, posts: Posts, masks: _PublicMasks) -> None:
        self._version = weakref.proxy(version)
        self._posts = posts
        self._words = masks.words
        self._raw_urls = masks.raw_urls
        self._users = masks.users

    def mask_public_decisions(self, decisions: Sequence[Decision]) -> list[bool]:
        """Return, for each decision, whether its text is public."""
        # Names assigned by previous renames and edits, mapped to whether each is public.
        assigned_names: dict[str, bool] = {}
        public_raw_urls = _select_public(self._posts.raw_urls, self._raw_urls, map(_list_raw_urls, decisions))
        public_users = _select_public(self._posts.users, self._users, map(_list_users, decisions))
        public_mask = []
        for decision in decisions:
            is_public = not decision.private and all(
                self._has_public_tag(tag, assigned_names) for tag in decision.referenced_tags
            )
            is_public = is_public and public_raw_urls.issuperset(_list_raw_urls(decision))
            is_public = is_public and public_users.issuperset(_list_users(decision))
            match decision:
                case Rename(to=name):
                    is_public = is_public and not self._is_private_name(name, assigned_names)
                    assigned_names.setdefault(_make_name_key(name), is_public)
                    # A rename to dev/python can create the tag dev.
                    for prefix in list_path_prefixes(name):
                        if is_public and not self._is_private_name(prefix, assigned_names):
                            assigned_names[_make_name_key(prefix)] = True
                case AddTags(links=links):
                    is_public = is_public and not any(self._is_private_name(tag, assigned_names) for tag, _ in links)
                    assigned_names.update((_make_name_key(tag), True) for tag, _ in links if is_public)
            public_mask.append(is_public)
        return public_mask

    def is_private_name(self, name: str) -> bool:
        """Whether the tag `name` occurs only on private links, or has a private prefix."""
        return self._is_private_name(name, {})

    def _has_public_tag(self, name: str, assigned_names: dict[str, bool]) -> bool:
        if assigned_names.get(_make_name_key(name), False):
            return True
        if (word := self._posts.raw_tags.find_word(name)) is not None:
            return bool(self._words[word])
        # A decision can also refer to a title word.
        return self._version.get_word_tagging(self._posts.exact_urls, False, ()).raw_tags.find_word(name) is not None

    def _is_private_name(self, name: str, assigned_names: dict[str, bool]) -> bool:
        """Return whether `name` is private. A rename to an existing name merges the tags and would expose it."""
        if self._posts.is_private_name(name):
            return True
        if assigned_names.get(_make_name_key(name), False):
            return False
        word = self._posts.raw_tags.find_word_ignoring_separators(name)
        return _make_name_key(name) in assigned_names if word is None else not self._words[word]


def _make_name_key(name: str) -> str:
    return strip_separators(fold_text(name))


def _select_public(texts: StringArray, is_public: Array, name_groups: Iterable[Collection[str]]) -> set[str]:
    """Return the strings in `name_groups` that exactly match an entry of `texts` for which `is_public` is true."""
    names = [name for group in name_groups for name in group]
    if not names:
        return set()
    return set(compress(names, np.append(is_public, False)[texts.find_each(encode_as_arrow(names))].tolist()))


def _list_users(decision: Decision) -> list[str]:
    if isinstance(decision, Mute) or (isinstance(decision, Prune) and decision.user):
        return [decision.user]
    return [name for name, _ in decision.savers] if isinstance(decision, Edit) else []


def _list_raw_urls(decision: Decision) -> Collection[str]:
    if isinstance(decision, Rate):
        return [decision.url]
    return decision.raw_urls if isinstance(decision, TagEdit | Drop) else []


def mask_public_words(posts: Posts, tagging: Tagging) -> Array:
    """Return a mask over the words of `tagging`: True if a public post has the word as a non-private tag."""
    raw_tags = tagging.raw_tags
    is_public = np.zeros(len(raw_tags), bool)
    for chunk in tagging.list_chunks():
        assignments = tagging.get_assignments(chunk)
        is_public[assignments.raw_tag[~assignments.private & ~posts.private[chunk][assignments.post]]] = True
    is_public[raw_tags.parent[is_public[raw_tags.child]]] = True
    words = np.zeros(len(raw_tags.words), bool)
    words[raw_tags.word[is_public]] = True
    return words


def _build_public_masks(posts: Posts) -> _PublicMasks:
    raw_urls = np.zeros(len(posts.raw_urls), bool)
    users = np.zeros(len(posts.users), bool)
    for chunk in iter_chunks(posts.raw_tag_rows.offsets):
        public_posts = chunk.start + np.flatnonzero(~posts.private[chunk])
        records, _ = posts.records.find_by_posts(public_posts)
        raw_urls[posts.records.raw_url[records]] = True
        users[posts.user[public_posts]] = True
    return _PublicMasks(mask_public_words(posts, posts.tagging), raw_urls, users)


@memoized
def get_privacy_filter(version: LibraryVersion, exact_urls: bool) -> PrivacyFilter:
    posts = version.get_posts(exact_urls)
    public = version.cache.get_or_build_entry(
        f"public-{posts.directory.name}", _PublicMasks, lambda _: _build_public_masks(posts)
    )
    return PrivacyFilter(version, posts, public)
