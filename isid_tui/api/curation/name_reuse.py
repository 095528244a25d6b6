"""The edits that accompany a decision which reuses a tag name for another tag.

They keep the old and new tag distinct, and make applying all decisions idempotent.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from isid_tui.api.curation.edits import EditBuilder
from isid_tui.api.snapshot import Snapshot
from isid_tui.engine.index.editing import iter_tag_steps, list_tag_edits
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.index.targets import find_targets
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.tag_normalization import fold_text, make_loose_key
from isid_tui.model.decisions import Decision, Hide, Merge, Rename, iter_steps
from isid_tui.model.edits import AddTags, AppliedMarker, FreeTagName


class NameReuse:
    """`snapshot` must be a tag snapshot, and `edits` must not be restricted to one user."""

    def __init__(self, snapshot: Snapshot, edits: EditBuilder) -> None:
        self._snapshot = snapshot
        self._edits = edits
        self._view = snapshot.view
        self._raw_tags = self._view.get_tagging().raw_tags

    @cached_property
    def _index(self) -> TagIndex:
        return self._snapshot.without_date_range().without_decisions(Hide).view.get_index()

    def find_new_name(self, name: str) -> str | None:
        """Returns the tag's current name if `name` is a previous name that a rename has freed, else None."""
        old_names = (decision.tag for decision in self._view.decisions if isinstance(decision, Rename))
        if not any(self._are_variants(name, old_name) for old_name in old_names):
            return None
        if (tag := self._index.find_tag(name)) is None:
            return None
        [new_name] = self._index.get_names(np.array([tag]))
        return None if self._are_variants(name, new_name) else new_name

    def free_name(self, name: str) -> FreeTagName | None:
        """Returns the edit that makes the previous name `name` reusable, or None if it is not a previous name."""
        if (new_name := self.find_new_name(name)) is None:
            return self.free_unused_name(name, Rename)
        words = np.flatnonzero(self._index.name_map.tag_of_word == self._index.find_tag(name))
        words = words[[self._are_variants(name, word) for word in self._raw_tags.words.take(words)]]
        tags = tuple(dict.fromkeys([fold_text(name), *self._raw_tags.words.take(words)]))
        posts = self._find_posts(words)
        if not len(posts):
            return FreeTagName(tags=tags)
        urls = self._edits.list_unscoped_urls(posts)
        is_private = self._view.get_posts().is_private_name(name) or self._snapshot.is_private_name(new_name)
        return FreeTagName(tags=tags, to=new_name, urls=urls, private=is_private, **self._edits.get_scope(posts))

    def free_unused_name(self, name: str, *rule_types: type[Merge | Rename]) -> FreeTagName | None:
        """Returns the edit that ends the rules of `rule_types` for `name`, if no tag has that name any more.

        Otherwise they would apply to the new tag once a later revision contains it.
        """
        if self._index.find_tag(name) is not None:
            return None
        rules = (step for step in iter_steps(self._view.decisions) if isinstance(step, rule_types))
        old_names = [rule.tag for rule in rules if self._are_variants(name, rule.tag)]
        return FreeTagName(tags=tuple(dict.fromkeys(map(fold_text, [name, *old_names])))) if old_names else None

    def retain_names(
        self, renames: Iterable[tuple[str, str]], preceding_decisions: Sequence[Decision] = ()
    ) -> list[AddTags]:
        """For each (tag, new name) pair, returns edits that add the name to the tag's posts from which an edit removed
        it.

        Otherwise that edit would remove the name again once an export contains it. `preceding_decisions` are applied
        first.
        """
        renames_by_name: dict[str, list[tuple[str, str]]] = {}
        for tag, name in renames:
            renames_by_name.setdefault(fold_text(name), []).append((tag, name))
        steps = [
            step
            for step in iter_tag_steps(list_tag_edits([*self._view.decisions, *preceding_decisions]))
            if fold_text(step.tag) in renames_by_name
            and step.urls
            and not isinstance(step.edit, AddTags | AppliedMarker)
        ]
        targets = find_targets(self._view.get_posts(), [(step.edit, step.urls or ()) for step in steps])
        additions = []
        for index, step in enumerate(steps):
            for tag, name in renames_by_name[fold_text(step.tag)]:
                words = np.flatnonzero(self._index.name_map.tag_of_word == self._index.find_tag(tag))
                if len(posts := np.intersect1d(targets[index], self._find_posts(words))):
                    links = ((name, tuple(dict.fromkeys(self._edits.get_raw_urls(posts)))),)
                    additions.append(AddTags(links, **self._edits.get_scope(posts)))
        return additions

    def _find_posts(self, words: Array) -> Array:
        return self._view.get_tagging().find_posts(np.isin(self._raw_tags.word, words))

    def _are_variants(self, first: str, second: str) -> bool:
        """Whether the two names normalize to the same tag without any decision."""
        if self._view.scope.is_literal:
            return fold_text(first) == fold_text(second)
        first_word, second_word = map(self._raw_tags.find_word, (first, second))
        if first_word is None or second_word is None:
            return make_loose_key(first) == make_loose_key(second)
        groups = self._view.version.get_normalization(self._raw_tags, self._view.scope.stemming).groups
        return bool(groups[first_word] == groups[second_word])
