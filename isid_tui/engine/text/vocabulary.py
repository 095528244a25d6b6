"""Applies merge, rename, split and hide decisions on top of a tag normalization."""

from collections.abc import Callable, Sequence

import numpy as np

from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.text.raw_tags import RawTags
from isid_tui.engine.text.tag_hierarchy import find_tag_ancestors, list_path_prefixes
from isid_tui.model.decisions import (
    Decision,
    Distinct,
    Hide,
    KeepApart,
    Merge,
    MergeGroups,
    Normalize,
    Prune,
    Rename,
    iter_steps,
)
from isid_tui.model.edits import Edit, FreeTagName
lazy from isid_tui.engine.text.tag_normalization import (
    TagNormalization,
    find_number_variant,
    fold_text,
    strip_separators,
)


def affects_vocabulary(decision: Decision) -> bool:
    if isinstance(decision, Distinct):
        # A pair rejected under one normalization must stay separate under another that would merge it.
        first, second = (strip_separators(fold_text(tag)).rstrip("s") for tag in decision.referenced_tags)
        return first == second
    kinds = Merge | MergeGroups | Rename | Normalize | KeepApart | Hide | FreeTagName | Prune
    return any(isinstance(each, kinds) for each in (decision, *decision.first))


def list_renamed_prefixes(decisions: Sequence[Decision]) -> list[str]:
    """Returns the distinct path prefixes of the names that renames assign: dev for dev/python."""
    names = (decision.to for decision in decisions if isinstance(decision, Rename))
    return list({fold_text(prefix): prefix for name in names for prefix in list_path_prefixes(name)}.values())


class Vocabulary:
    """`groups` maps each word to its tag. A decision about a tag that is not in the library has no effect until it is.

    With `literal`, separators are significant. With `counts_parents`, a nested tag also counts for its ancestors.
    """

    def __init__(self, raw_tags: RawTags, normalization: TagNormalization, literal: bool, counts_parents: bool) -> None:
        self._raw_tags = raw_tags
        self._is_literal = literal
        self.groups = normalization.groups.copy()
        self.group_count = len(self.groups)
        # The name that a decision assigned to each group, and the word id of each such name, case-folded.
        self.names: dict[int, str] = {}
        self.aliases: dict[str, int] = {}
        # A mask of the words that a decision renamed. An export changes the raw tags of only these words.
        self.is_renamed = np.zeros(self.group_count, bool)
        # A tag that is given such a name is hidden.
        self.is_hidden_name: Callable[[str], bool] = lambda _: False
        self._hidden: set[int] = set(self.groups[normalization.dropped].tolist())
        self.is_present = np.ones(self.group_count, bool)
        self._nested = np.full(len(raw_tags.child), counts_parents)
        self._counts_parents = counts_parents
        # The raw tag ids of the ancestors of each group whose assigned name is nested, root first.
        self._assigned_ancestors: dict[int, list[int]] = {}
        # The (child word, parent word) pairs that decisions keep apart.
        self._separated_words: list[tuple[int, int]] = []
        # The keys of the names that any decision so far keeps apart from another.
        self._separated_keys: set[str] = set()
        if not counts_parents:
            self.is_present[raw_tags.list_implicit_words()] = False

    def apply_decisions(self, decisions: Sequence[Decision], can_rename: Sequence[bool]) -> None:
        """Apply `decisions`. One whose `can_rename` flag is False merges, splits or hides, but sets no name."""
        for decision, renames in zip(decisions, can_rename, strict=True):
            if affects_vocabulary(decision):
                for step in iter_steps([decision]):
                    if isinstance(step, FreeTagName):
                        self._free_names(step.tags)
                    elif isinstance(step, Normalize):
                        self._normalize_names(step.tags, renames)
                    elif not isinstance(step, Edit):
                        self._apply_decision(step, renames)

    def retain_words(self, words: Array) -> None:
        """Excludes each tag that has no word in the mask `words`, which has shape (word_count,)."""
        self.is_present &= words

    def nest_assigned_names(self, generated_parents: Sequence[str]) -> None:
        """Makes a tag that was renamed to a path count for its ancestors, by the rules for loaded nested tags.

        `generated_parents` are the raw tags that exist only as prefixes of such names. The unused ones are excluded.
        """
        generated_words = [word for name in generated_parents if (word := self._raw_tags.find_word(name)) is not None]
        self.is_present[generated_words] = False
        is_visible = self.mask_visible_groups()
        paths = {group: name for group, name in self.names.items() if "/" in name and is_visible[group]}
        if not paths or not self._counts_parents:
            return
        roots = [prefix for name in paths.values() for prefix in list_path_prefixes(name)[:1]]
        existing_roots = [fold_text(root) for root in roots if self._find_word(root) is not None]
        groups = list(paths)
        separated = {(self._get_group(word), self._get_group(other)) for word, other in self._separated_words}
        for index, prefix in find_tag_ancestors(list(paths.values()), existing_roots):
            if (raw_tag := self._raw_tags.find_nearest(prefix)) is None:
                continue
            word = self._raw_tags.word[raw_tag]
            self.is_present[word] = True
            if (groups[index], self._get_group(word)) not in separated:
                self._assigned_ancestors.setdefault(groups[index], []).append(raw_tag)

    def mask_visible_groups(self) -> Array:
        """Returns a mask, shape (group_count,), of the groups that are present and not hidden."""
        is_visible = np.zeros(self.group_count, bool)
        is_visible[self.groups[self.is_present]] = True
        is_visible[list(self._hidden)] = False
        return is_visible

    def get_ancestors(self) -> Ragged:
        """Return, for each raw tag, the ancestor raw tags for which it also counts."""
        child = self._raw_tags.child
        is_counted = self._nested & self.mask_visible_groups()[self.groups[self._raw_tags.word[child]]]
        children = [child[is_counted]]
        parents = [self._raw_tags.parent[is_counted]]
        for group, ancestors in self._assigned_ancestors.items():
            members = np.flatnonzero(self.groups[self._raw_tags.word] == group)
            children.append(np.repeat(members, len(ancestors)))
            parents.append(np.tile(np.array(ancestors, np.int32), len(members)))
        return Ragged.from_groups(np.concatenate(parents), np.concatenate(children), len(self._raw_tags))

    def _apply_decision(self, decision: Decision, renames: bool) -> None:
        if isinstance(decision, KeepApart | Distinct):
            self._separated_keys.update(strip_separators(fold_text(tag)) for tag in decision.referenced_tags)
        word = self._find_word(decision.referenced_tags[0])
        if word is None and isinstance(decision, Merge | Rename):
            word = self._find_variant_word(decision.tag)
        if word is None:
            return
        match decision:
            case Hide():
                self._hidden.add(self._get_group(word))
            case KeepApart(other=other) | Distinct(other=other):
                self._separate_words(word, self._find_word(other), always=isinstance(decision, KeepApart))
            case Merge(into=name):
                group = self._merge_groups(word, name)
                if self.is_hidden_name(name):
                    self._hidden.add(group)
                if renames and (group not in self.names or self._find_word(name) == word):
                    self.names[group] = name
            case Rename(to=name):
                group = self._merge_groups(word, name)
                if self.is_hidden_name(name):
                    self._hidden.add(group)
                else:
                    self._hidden.discard(group)
                if renames:
                    self.names[group] = name

    def _normalize_names(self, names: Sequence[str], renames: bool) -> None:
        named = {self._get_group(word): name for name in names if (word := self._find_word(name)) is not None}
        self.is_renamed |= np.isin(self.groups, list(named))
        if renames:
            self.names |= named

    def _free_names(self, raw_tags: Sequence[str]) -> None:
        """Moves the words of `raw_tags` out of the tag that they were renamed to, and into one new group."""
        for raw_tag in raw_tags:
            self.aliases.pop(fold_text(raw_tag), None)
        words = [word for raw_tag in raw_tags if (word := self._raw_tags.find_word(raw_tag)) is not None]
        self.aliases = {alias: word for alias, word in self.aliases.items() if word not in words}
        self.groups[words] = self.group_count
        self.is_renamed[words] = False
        self.group_count += 1

    def _find_word(self, raw_tag: str) -> int | None:
        if (alias := self.aliases.get(fold_text(raw_tag))) is not None:
            return alias
        word = (
            self._raw_tags.find_word(raw_tag)
            if self._is_literal
            else self._raw_tags.find_word_ignoring_separators(raw_tag)
        )
        return word if word is not None and self.is_present[word] else None

    def _find_variant_word(self, raw_tag: str) -> int | None:
        """Returns the singular or plural of `raw_tag`, so that a rule outlasts the last link with its own spelling."""
        if self._is_literal or strip_separators(fold_text(raw_tag)) in self._separated_keys:
            return None
        variant = find_number_variant(
            raw_tag, lambda key: key not in self._separated_keys and self._find_word(key) is not None
        )
        return None if variant is None else self._find_word(variant)

    def _get_group(self, word: int) -> int:
        return int(self.groups[word])

    def _merge_groups(self, word: int, name: str) -> int:
        """Merges the group of `word` into the group of `name`, and returns the id of the latter."""
        target = self._find_word(name)
        if target is None:
            target = self.aliases[fold_text(name)] = word
        members = self.groups == self._get_group(word)
        self.is_renamed |= members
        self.groups[members] = self._get_group(target)
        return self._get_group(target)

    def _separate_words(self, word: int, other: int | None, always: bool) -> None:
        if other is not None and self._get_group(word) != self._get_group(other):
            self._separated_words.append((word, other))
            child = self.groups[self._raw_tags.word[self._raw_tags.child]]
            parent = self.groups[self._raw_tags.word[self._raw_tags.parent]]
            links = (child == self._get_group(word)) & (parent == self._get_group(other))
            if links.any():
                self._nested &= ~links
                return
            if "/" in self.names.get(self._get_group(word), ""):
                return
        is_joined = other is not None and other != word and self._get_group(word) == self._get_group(other)
        if always or is_joined:
            self._split_word(word)

    def _split_word(self, word: int) -> None:
        if self._raw_tags.find_word(self.names.get(self._get_group(word), "")) == word:
            del self.names[self._get_group(word)]
        self.groups[word] = self.group_count
        self.is_renamed[word] = False
        self.group_count += 1
