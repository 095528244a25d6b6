"""Applies tag edits as an overlay on the loaded tags.

An edit refers to raw tags, so it remains valid under any tag normalization, after any merge, and for a newer export.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.index.tagging import PostTagRows, TagAssignments, Tagging, TaggingPatch
from isid_tui.engine.index.targets import find_targets, is_saved_by, parse_cutoff
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, expand_row_indices, pack_keys
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.text.raw_tags import RawTags, store_raw_tags
from isid_tui.model.decisions import Decision, iter_steps
from isid_tui.model.edits import (
    AddTags,
    AppliedMarker,
    Edit,
    FreeTagName,
    RawTagsEdit,
    RemoveTags,
    RemoveTagsEverywhere,
    TagEdit,
)

# Sentinel raw tag ids: the word is removed from the post, or is left as loaded.
_REMOVED = -1
_UNCHANGED = -2


@dataclass(frozen=True, eq=False)
class RawTagsEntry(CacheEntry):
    raw_tags: RawTags


class TagStep(NamedTuple):
    """One tag of an edit. `urls` is None if the edit is for any post that has the tag."""

    edit: Edit
    tag: str
    urls: Collection[str] | None


@dataclass(frozen=True, eq=False)
class _TagChanges(Columns):
    """Parallel arrays in edit order. Each row sets a word of a post to `raw_tag`, _REMOVED or _UNCHANGED."""

    post: Array
    word: Array
    raw_tag: Array
    private: Array

    @classmethod
    def for_posts(cls, posts: Array, word: int, raw_tag: int, private: Array | bool = False) -> Self:
        size = len(posts)
        return cls(posts, np.full(size, word), np.full(size, raw_tag), np.full(size, private))

    @classmethod
    def keep_last(cls, parts: Sequence[Self]) -> Self:
        """Return the last change of each (post, word), sorted by that pair, omitting those that are _UNCHANGED."""
        changes = cls.concatenate([cls.for_posts(np.zeros(0, np.int64), 0, 0), *parts])
        _, indices_from_end = np.unique(pack_keys(changes.post, changes.word)[::-1], return_index=True)
        last = len(changes.post) - 1 - indices_from_end
        return changes.select_rows(last[changes.raw_tag[last] != _UNCHANGED])


def list_tag_edits(decisions: Iterable[Decision]) -> list[Edit]:
    """The edits that change tags, with the markers that end them, in order."""
    steps = iter_steps(decisions)
    return [
        step
        for step in steps
        if isinstance(step, TagEdit | RawTagsEdit) or (isinstance(step, AppliedMarker) and step.links)
    ]


def iter_tag_steps(edits: Iterable[Edit]) -> Iterator[TagStep]:
    for edit in edits:
        if isinstance(edit, FreeTagName) and not edit.to:
            continue
        if isinstance(edit, RawTagsEdit):
            raw_urls = edit.raw_urls or None
            yield from (TagStep(edit, tag, raw_urls) for tag in edit.tags)
        elif isinstance(edit, TagEdit | AppliedMarker):
            yield from (TagStep(edit, tag, urls) for tag, urls in edit.links)


def find_untagged_pairs(index: TagIndex, decisions: Iterable[Decision]) -> Array:
    """Return the packed (URL, tag) pairs of `index` that an edit has removed."""
    edits = [decision for decision in decisions if isinstance(decision, RemoveTags | RemoveTagsEverywhere)]
    steps = [step for step in iter_tag_steps(edits) if step.urls and index.find_tag(step.tag) is not None]
    targets = find_targets(index.posts, [(step.edit, step.urls or ()) for step in steps])
    tags = np.array([index.find_tag(step.tag) for step in steps], np.int64)
    return pack_keys(index.posts.url[targets.values], np.repeat(tags, targets.sizes))


def list_new_raw_tags(raw_tags: RawTags, edits: Sequence[Edit]) -> list[str]:
    """Return the added tags that occur in no loaded post."""
    added: dict[str, None] = {}
    for edit in edits:
        if isinstance(edit, AddTags):
            added |= dict.fromkeys(tag for tag, _ in edit.links)
        elif isinstance(edit, FreeTagName) and edit.to:
            added[edit.to] = None
    implicit_words = raw_tags.list_implicit_words()
    return [tag for tag in added if raw_tags.find_word(tag) in (None, *implicit_words)]


def build_patch(posts: Posts, raw_tags: RawTags, edits: Sequence[Edit]) -> TaggingPatch:
    """Returns the tags, after `edits`, of the posts that they affect. `raw_tags` must include every added tag."""
    changes = _TagChanges.keep_last(_ChangeLister(posts, raw_tags).list_changes(edits))
    edited_posts, _ = arrays.run_length_encode(changes.post)
    before = posts.tagging.rows.get_assignments(edited_posts)
    change_keys = pack_keys(np.searchsorted(edited_posts, changes.post), changes.word)
    before_keys = pack_keys(before.post, raw_tags.word[before.raw_tag])
    change, is_changed = arrays.search_sorted(change_keys, before_keys)
    retained = before.select_rows(~is_changed | (changes.raw_tag[change] != _REMOVED))

    is_new = changes.raw_tag != _REMOVED
    is_new[change[is_changed]] = False
    post, raw_tag, is_private = arrays.select_rows(is_new, changes.post, changes.raw_tag, changes.private)
    # An added tag gets its post's date, so that curation does not create a trend.
    after = TagAssignments.merge_by_post(
        retained, TagAssignments(np.searchsorted(edited_posts, post), raw_tag, posts.day[post], is_private)
    )
    row_offsets = compute_offsets(np.bincount(after.post, minlength=len(edited_posts)))
    return TaggingPatch(
        edited_posts, PostTagRows(Ragged(row_offsets, after.raw_tag.astype(np.int32)), after.day, after.private)
    )


class _ChangeLister:
    """Converts edits to changes sequentially, because an edit can depend on the result of previous edits."""

    def __init__(self, posts: Posts, raw_tags: RawTags) -> None:
        self._posts = posts
        self._raw_tags = raw_tags
        self._find_raw_tag = cache(raw_tags.find_nearest)
        self._changes: list[_TagChanges] = []

    def list_changes(self, edits: Sequence[Edit]) -> list[_TagChanges]:
        steps = [step for step in iter_tag_steps(edits) if self._find_raw_tag(step.tag) is not None]
        targets = find_targets(self._posts, [(step.edit, step.urls or ()) for step in steps])
        for index, (edit, tag, urls) in enumerate(steps):
            posts = targets[index]
            if isinstance(edit, AddTags):
                self._add_tag(posts, tag)
                continue
            word = self._get_word(tag)
            if urls is None:
                posts = self._find_posts_with(word, edit)
            elif isinstance(edit, FreeTagName):
                posts = np.intersect1d(posts, self._find_posts_with(word, edit))
            self._changes.append(
                _TagChanges.for_posts(posts, word, _UNCHANGED if isinstance(edit, AppliedMarker) else _REMOVED)
            )
            if isinstance(edit, FreeTagName):
                self._add_free_name(posts, edit, word, steps[index:], targets.take(np.arange(index, len(steps))))
        return self._changes

    def _add_tag(self, posts: Array, tag: str, is_private: bool = False) -> None:
        raw_tag = self._find_raw_tag(tag)
        assert raw_tag is not None
        is_private = is_private or self._posts.is_private_name(tag)
        self._changes.append(_TagChanges.for_posts(posts, self._get_word(tag), raw_tag, is_private))

    def _add_free_name(
        self, posts: Array, edit: FreeTagName, word: int, remaining_steps: Sequence[TagStep], targets: Ragged
    ) -> None:
        """Add `edit.to` to `posts`, except where the edit is spent: there the old name already has its new meaning."""
        is_spent = np.array(
            [isinstance(step.edit, AppliedMarker) and self._get_word(step.tag) == word for step in remaining_steps]
        )
        self._add_tag(
            np.setdiff1d(posts, targets.values[is_spent[expand_row_indices(targets.sizes)]]), edit.to, edit.private
        )

    def _get_word(self, tag: str) -> int:
        return int(self._raw_tags.word[self._find_raw_tag(tag)])

    def _find_posts_with(self, word: int, edit: Edit) -> Array:
        """Return the posts that have `word` after the changes so far and match `edit.user` and `edit.until`."""
        posts = self._posts
        loaded = np.flatnonzero(posts.raw_tag_rows.mask_rows_containing(self._raw_tags.word == word))
        changes = _TagChanges.keep_last([part for part in self._changes if len(part.word) and part.word[0] == word])
        matches = np.union1d(np.setdiff1d(loaded, changes.post), changes.post[changes.raw_tag != _REMOVED])
        if edit.user:
            matches = matches[posts.user[matches] == posts.users.find(edit.user)]
        return matches[is_saved_by(posts.time[matches], parse_cutoff(edit))]


def merge_taggings(tags: Tagging, words: Tagging, builder: EntryBuilder) -> Tagging:
    """Combines each post's tags and words. A tag and a word with the same text become one term."""
    tag_texts = tags.raw_tags.texts.to_list()
    offset_writer = builder.create_offsets_writer()
    tag_writer = builder.create_array_writer(np.int32)
    day_writer = builder.create_array_writer(np.int32)
    private_writer = builder.create_array_writer(bool)
    for chunk in tags.list_chunks():
        word_assignments = words.get_assignments(chunk)
        assignments = TagAssignments.merge_by_post(
            tags.get_assignments(chunk), replace(word_assignments, raw_tag=word_assignments.raw_tag + len(tag_texts))
        )
        offset_writer.add_rows(np.bincount(assignments.post, minlength=chunk.stop - chunk.start))
        tag_writer.append(assignments.raw_tag)
        day_writer.append(assignments.day)
        private_writer.append(assignments.private)
    rows = PostTagRows(
        Ragged(offset_writer.map_array(), tag_writer.map_array()), day_writer.map_array(), private_writer.map_array()
    )
    raw_tags = store_raw_tags(builder, tag_texts + words.raw_tags.texts.to_list())
    inflections = words.inflections and words.inflections.append_to_tags(len(tag_texts), raw_tags)
    return Tagging(raw_tags, rows, tags.has_late_tags, inflections=inflections)
