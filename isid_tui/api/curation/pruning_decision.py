"""Converts a pruning plan to one decision. Does not save it."""

from collections import defaultdict

import numpy as np

from isid_tui.api.curation.edits import EditBuilder, group_texts
from isid_tui.api.curation.name_reuse import NameReuse
from isid_tui.api.pruning.plan import PlannedPruning
from isid_tui.api.pruning.planning import get_pruning_snapshot
from isid_tui.api.snapshot import Snapshot
from isid_tui.engine.numeric.arrays import Array, pack_keys, unpack_keys
from isid_tui.engine.pruning.planner import REMOVED
from isid_tui.engine.pruning.tag_matrix import list_entries
from isid_tui.model.decisions import Prune, TagLists
from isid_tui.model.edits import AddTags, RemoveTags
from isid_tui.model.errors import IsidError


def build_prune_decision(plan: PlannedPruning, current: Snapshot, records_sole_user: bool) -> Prune:
    """Raises IsidError if `plan` was not made for the posts and decisions of `current`."""
    planned = plan.snapshot
    is_same_library = planned.tag_view.version.file_signature == current.tag_view.version.file_signature
    if not is_same_library or planned.decisions != current.decisions:
        raise IsidError("The links or the decisions have changed since this plan was made. Plan the pruning again.")
    if not planned.tag_view.scope.private:
        raise IsidError("This plan omits private links and hidden tags. Plan the pruning with them included.")
    return _PruneBuilder(plan, records_sole_user).build_decision()


class _PruneBuilder:
    """A merge is a rule where possible. It is an edit for one of several users, or out of a nested tag's path."""

    def __init__(self, plan: PlannedPruning, records_sole_user: bool) -> None:
        self._snapshot = get_pruning_snapshot(plan.snapshot)
        self._matrix = plan.planner.matrix
        self._result = plan.result
        self._index = self._matrix.index
        self._user = "" if plan.user is None or self._index.posts.is_personal else plan.user.strip()
        self._edits = EditBuilder(self._snapshot, self._user or None, records_sole_user)

    def build_decision(self) -> Prune:
        names = self._matrix.names
        targets = self._result.targets
        follows_rule = self._mask_rule_tags()
        vocabulary = tuple(names[tag] for tag in np.flatnonzero(self._result.is_retained))
        families = self._list_families(follows_rule & ~self._result.is_retained)
        renames = [(names[tag], names[targets[tag]]) for tag in np.flatnonzero(follows_rule)]
        edits = [*NameReuse(self._snapshot, self._edits).retain_names(renames), *self._build_edits(follows_rule)]
        return Prune(tags=vocabulary, families=families, user=self._user, first=tuple(edits))

    def _mask_rule_tags(self) -> Array:
        """Returns a mask of the tags that a rule writes under the name of their target."""
        targets = self._result.targets
        follows_rule = (targets != REMOVED) & (not self._user)
        for tag in np.flatnonzero(
            follows_rule & ~self._result.is_retained & (self._matrix.nested_parents >= 0)
        ).tolist():
            path = self._matrix.list_nested_path(tag)
            start = path.index(targets[tag]) if targets[tag] in path else 0
            follows_rule[tag] = (targets[path[start:]] == targets[tag]).all()
        return follows_rule

    def _list_families(self, is_merged: Array) -> TagLists:
        families = defaultdict(list)
        for tag in np.flatnonzero(is_merged):
            families[self._matrix.names[self._result.targets[tag]]].append(self._matrix.names[tag])
        return tuple((into, tuple(tags)) for into, tags in families.items())

    def _build_edits(self, follows_rule: Array) -> list[AddTags | RemoveTags]:
        raw_tags = self._index.tagging.raw_tags
        assignments = self._index.get_assignments(self._matrix.posts)
        word = raw_tags.word[assignments.raw_tag]
        tag = self._index.name_map.tag_of_word[word]
        is_unedited = (tag >= 0) & (follows_rule[tag] | self._mask_retained_words()[word])
        posts = self._matrix.posts[assignments.post[~is_unedited]]
        removed = group_texts(raw_tags.texts.take(assignments.raw_tag[~is_unedited]), self._edits.get_raw_urls(posts))

        replacements = self._result.replacements
        expected = np.append(
            pack_keys(*list_entries(self._result.retained)), pack_keys(replacements.link, replacements.tag)
        )
        present = pack_keys(assignments.post[is_unedited], self._result.targets[tag[is_unedited]])
        additions = self._build_additions(*unpack_keys(np.setdiff1d(expected, present)))
        return [*([RemoveTags(removed, **self._edits.get_scope(posts))] if removed else []), *additions]

    def _mask_retained_words(self) -> Array:
        """Returns a mask of the words that an export already writes as the name of a retained tag."""
        name_map = self._index.name_map
        is_final = name_map.is_renamed & self._result.is_retained[name_map.tag_of_word]
        raw_tags = self._index.tagging.raw_tags
        tags = np.flatnonzero(self._result.is_retained).tolist()
        words = (raw_tags.find_word(self._edits.get_raw_tag(tag)) for tag in tags)
        is_final[[word for word in words if word is not None]] = True
        return is_final

    def _build_additions(self, link: Array, tag: Array) -> list[AddTags]:
        """Returns an edit for each tag, since two users' posts of one URL can get different tags."""
        additions = []
        for added_tag in np.unique(tag).tolist():
            posts = self._matrix.posts[link[tag == added_tag]]
            links = ((self._edits.get_raw_tag(added_tag), tuple(dict.fromkeys(self._edits.get_raw_urls(posts)))),)
            additions.append(AddTags(links, **self._edits.get_scope(posts)))
        return additions
