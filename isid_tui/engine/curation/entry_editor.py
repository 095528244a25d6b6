"""Applies curation decisions to the raw tags of individual bookmarks, for an export.

Automatic normalization, such as merging a plural with its singular, does not change the exported text.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.index.tagging import TagAssignments
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.tag_normalization import fold_text, make_loose_key


class _ResolvedTag(NamedTuple):
    """A raw tag with its exported `name`. `word` is None if no post has it as a tag."""

    raw_tag: str
    name: str
    folded_name: str
    word: int | None
    is_visible: bool
    # Whether `name` differs from `raw_tag` by more than its spelling.
    has_other_loose_key: bool


class EditedTags(NamedTuple):
    tags: list[str]
    private_tags: list[str]
    # Whether a decision removed or renamed a tag that comes from the bookmark's folder.
    conflicts_with_folder: bool
    # Whether a private tag is written under a name that its tool would show to others.
    reveals_private_tag: bool


class EntryEditor:
    """In a public `index`, hidden and private tags are omitted. `writes_folder_tags` exports folder names as tags."""

    def __init__(self, index: TagIndex, writes_folder_tags: bool) -> None:
        self._index = index
        self._is_public = not index.scope.private
        self._writes_folder_tags = writes_folder_tags
        self._raw_tags = index.tagging.raw_tags
        self._resolve_tag = cache(self._resolve_tag_uncached)
        # The raw tags resolved so far that are neither renamed nor omitted on every post.
        self._verbatim_tags: set[str] = set()
        self._removed_words: dict[int, set[int]] = {}
        self._added_tags: dict[int, list[str]] = {}
        if index.tagging.patch is not None:
            self._compare_with_loaded(index.tagging.patch.posts)

    def edit_tags(self, post: int, explicit_tags: Sequence[str], folder_tags: Sequence[str]) -> EditedTags:
        """Returns the tags to export for the post id `post`, given the raw tags and folder tags of its bookmark."""
        if self._is_unaffected(post, explicit_tags, folder_tags):
            return EditedTags(list(explicit_tags), [], False, False)
        tags = self._select_tags(post, explicit_tags)
        from_folders = self._select_tags(post, folder_tags)
        renamed = [tag for tag in from_folders if tag.has_other_loose_key]
        # Unchanged raw tags are exported verbatim, including duplicates. All other tags are deduplicated.
        seen = {tag.folded_name for tag in tags if tag.name == tag.raw_tag}
        extra = (from_folders if self._writes_folder_tags else renamed) + self._select_tags(
            post, self._added_tags.get(post, ())
        )
        written = []
        for index, tag in enumerate(tags + extra):
            if (index < len(tags) and tag.name == tag.raw_tag) or tag.folded_name not in seen:
                seen.add(tag.folded_name)
                written.append(tag)
        private = [tag for tag in written if self._is_private(post, tag)]
        return EditedTags(
            tags=[tag.name for tag in written],
            private_tags=[tag.name for tag in private],
            conflicts_with_folder=bool(renamed) or len(from_folders) < len(folder_tags),
            reveals_private_tag=any(not self._index.posts.is_private_name(tag.name) for tag in private),
        )

    def list_public_names(self, post: int, names: Sequence[str]) -> list[str]:
        """Returns the exported form of each folder name in `names` that is a public tag of `post`."""
        return [tag.name for tag in self._select_tags(post, names)]

    def _is_unaffected(self, post: int, explicit_tags: Sequence[str], folder_tags: Sequence[str]) -> bool:
        """A cheap sufficient condition. It is false the first time that a raw tag is seen."""
        return (
            self._verbatim_tags.issuperset(explicit_tags)
            and (not folder_tags or (not self._writes_folder_tags and self._verbatim_tags.issuperset(folder_tags)))
            and post not in self._removed_words
            and post not in self._added_tags
            and post not in self._private_words
        )

    def _select_tags(self, post: int, raw_tags: Sequence[str]) -> list[_ResolvedTag]:
        tags = list(map(self._resolve_tag, raw_tags))
        if removed_words := self._removed_words.get(post):
            tags = [tag for tag in tags if tag.word not in removed_words]
        if self._is_public:
            tags = [tag for tag in tags if tag.is_visible and not self._is_private(post, tag)]
        return tags

    def _is_private(self, post: int, tag: _ResolvedTag) -> bool:
        if tag.name != tag.raw_tag and self._index.posts.is_private_name(tag.name):
            return True
        return tag.word in self._private_words.get(post, ())

    def _resolve_tag_uncached(self, raw_tag: str) -> _ResolvedTag:
        name_map = self._index.name_map
        word = self._raw_tags.find_word(raw_tag)
        if word is None or name_map.tag_of_word[word] < 0:
            is_visible = False
            name = raw_tag
        else:
            is_visible = True
            name = self._index.get_names(name_map.tag_of_word[[word]])[0] if name_map.is_renamed[word] else raw_tag
        if name == raw_tag and (is_visible or not self._is_public):
            self._verbatim_tags.add(raw_tag)
        has_other_loose_key = name != raw_tag and make_loose_key(name) != make_loose_key(raw_tag)
        return _ResolvedTag(raw_tag, name, fold_text(name), word, is_visible, has_other_loose_key)

    @cached_property
    def _private_words(self) -> dict[int, set[int]]:
        """Maps the id of each post with private tags to the word ids of those tags."""
        words: dict[int, set[int]] = {}
        for chunk in self._index.tagging.list_chunks():
            assignments = self._index.tagging.get_assignments(chunk)
            words |= self._group_words(np.arange(chunk.start, chunk.stop), assignments.select_rows(assignments.private))
        return words

    def _compare_with_loaded(self, posts: Array) -> None:
        edited = self._index.tagging.get_assignments(posts)
        before = self._group_words(posts, self._index.posts.tagging.get_assignments(posts))
        after = self._group_words(posts, edited)
        self._removed_words = {post: words - after.get(post, set()) for post, words in before.items()}
        words = self._raw_tags.word[edited.raw_tag].tolist()
        texts = self._raw_tags.texts.take(edited.raw_tag)
        for post, word, text in zip(posts[edited.post].tolist(), words, texts, strict=True):
            if word not in before.get(post, ()):
                self._added_tags.setdefault(post, []).append(text)

    def _group_words(self, posts: Array, assignments: TagAssignments) -> dict[int, set[int]]:
        words = defaultdict(set)
        for post, word in zip(
            posts[assignments.post].tolist(), self._raw_tags.word[assignments.raw_tag].tolist(), strict=True
        ):
            words[post].add(word)
        return dict(words)
