"""Decides the action for each tag, and the resulting tags of each link."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.hierarchy.kinds import TagKind
from isid_tui.engine.hierarchy.tree import TagTree
from isid_tui.engine.numeric import tfidf
from isid_tui.engine.numeric.arrays import Array, unpack_keys
from isid_tui.engine.numeric.tfidf import SparseMatrix
from isid_tui.engine.pruning.constraints import PruningConstraints, PruningOverrides
from isid_tui.engine.pruning.link_features import LinkFeatures
from isid_tui.engine.pruning.merge_candidates import find_synonyms, list_merge_candidates
from isid_tui.engine.pruning.replacement import ReplacementModel, Replacements
from isid_tui.engine.pruning.selection import find_redundant_tags, rank_tags
from isid_tui.engine.pruning.splitting import find_run_together_tags
from isid_tui.engine.pruning.tag_matrix import TagMatrix, list_entries
from isid_tui.engine.view import View
from isid_tui.model.errors import IsidError
from isid_tui.model.pruning import DEFAULT_MIN_CONFIDENCE
from isid_tui.text.escaping import pluralize

REMOVED = -1
_MAX_NAMED_TAGS = 3


@dataclass(frozen=True, eq=False)
class PruningResult:
    """Links and tags are those of the planner's matrix.

    Attributes:
        targets: For each tag: itself if it is retained, the tag into which it is merged, or `REMOVED`.
        reasons: The reason for each action that has a more specific one than the tag's frequency.
        splits: The retained tags that replace each run-together tag.
        retained: Each link's tags after merges, removals and splits.
        replacements: The tags that are added to the links that lose their subject.
    """

    targets: Array
    reasons: dict[int, str]
    splits: dict[int, list[int]]
    retained: SparseMatrix
    replacements: Replacements

    @cached_property
    def is_retained(self) -> Array:
        return self.targets == np.arange(len(self.targets))

    @cached_property
    def is_left_untagged(self) -> Array:
        is_untagged = np.diff(self.retained.indptr) == 0
        is_untagged[self.replacements.link] = False
        return is_untagged


class PruningPlanner:
    """Plans for the tagged post ids `posts` of `view`. It holds all that does not depend on the vocabulary's size."""

    def __init__(
        self, view: View, posts: Array, tree: TagTree, constraints: PruningConstraints, encoder: Encoder | None
    ) -> None:
        self.view = view
        self.tree = tree
        self.constraints = constraints
        self.encoder = encoder
        matrix = self.matrix = TagMatrix(view.get_index(), posts)
        self._is_reserved = matrix.index.mask_tags(list(constraints.reserved))
        self._is_subject = ~self._is_reserved & (tree.kinds == TagKind.SUBJECT)
        self._splits = find_run_together_tags(matrix)
        synonyms = find_synonyms(view, matrix, constraints.rejected_pairs, encoder)
        synonyms = {tag: into for tag, into in synonyms.items() if self._can_add(tag, into)}
        self._candidates = list_merge_candidates(matrix, synonyms, constraints.rejected_pairs)
        self.redundant_tags = find_redundant_tags(matrix, ~self._is_reserved)
        tiers = np.ones(matrix.tag_count, int)
        tiers[list(self.redundant_tags)] = 2
        tiers[[*synonyms, *self._splits]] = 3
        tiers[list(constraints.previous_vocabulary)] = 0
        tiers[self._is_reserved] = 4
        self._paths = {
            tag: matrix.list_nested_path(tag) for tag in rank_tags(matrix, synonyms, ~self._is_subject, tiers)
        }
        self._parents_first = sorted(self._paths, key=lambda tag: (len(self._paths[tag]), tag))

    @cached_property
    def features(self) -> LinkFeatures:
        return LinkFeatures(self.view, self.matrix, self.encoder)

    def plan_vocabulary(
        self, max_tags: int | None, overrides: PruningOverrides, min_confidence: float = DEFAULT_MIN_CONFIDENCE
    ) -> PruningResult:
        """If `max_tags` is None, only the tags that `overrides` and the constraints require are retained."""
        reasons = self._list_required_tags(overrides)
        if max_tags is not None and len(reasons) > max_tags:
            raise IsidError(self._explain_excess(reasons, max_tags))
        vocabulary = self._select_vocabulary(set(reasons), max_tags or 0, overrides)
        targets = self._assign_targets(vocabulary, overrides, reasons)
        splits = {
            tag: list(dict.fromkeys(targets[part] for part in parts if self._can_add(tag, targets[part])))
            for tag, parts in self._splits.items()
            if targets[tag] == REMOVED and tag not in overrides.remove and not self._is_reserved[tag]
        }
        pairs = [(tag, target) for tag, target in enumerate(targets) if target != REMOVED]
        pairs += [(tag, part) for tag, parts in splits.items() for part in parts]
        mapping = self.matrix.build_tag_mapping(*np.array(pairs, int).reshape(-1, 2).T)
        retained = tfidf.multiply_matrices(self.matrix.assigned, mapping).sign()
        replacements = self._predict_replacements(retained, np.array(targets), min_confidence)
        return PruningResult(np.array(targets), reasons, splits, retained, replacements)

    def _list_required_tags(self, overrides: PruningOverrides) -> dict[int, str]:
        """Returns the reason for each tag that is retained whatever its rank."""
        excluded = overrides.remove | overrides.merge.keys()
        reasons = dict.fromkeys(self.constraints.pinned, "in a pinned topic") | dict(self.constraints.reserved)
        reasons = {tag: reason for tag, reason in reasons.items() if tag in self._paths and tag not in excluded}
        names = self.matrix.names
        reasons |= {into: f"you chose to merge {names[tag]} into it" for tag, into in overrides.merge.items()}
        reasons |= dict.fromkeys(overrides.keep, "you chose to keep it")
        for tag in list(reasons):
            for parent in self._paths[tag][:-1]:
                if parent in excluded:
                    raise IsidError(
                        f"{names[tag]} is retained, and is nested under {names[parent]}. Keep or remove both."
                    )
                reasons.setdefault(parent, f"parent of {names[tag]}")
        return reasons

    def _explain_excess(self, reasons: dict[int, str], max_tags: int) -> str:
        examples = ", ".join(self.matrix.names[tag] for tag in sorted(reasons)[:_MAX_NAMED_TAGS])
        return (
            f"{pluralize(len(reasons), 'tag')} must be retained, more than {max_tags:,}: the selected, pinned, "
            f"private, hidden and workflow tags, such as {examples}. Allow more tags, or select some for removal."
        )

    def _select_vocabulary(self, required: set[int], max_tags: int, overrides: PruningOverrides) -> set[int]:
        """Extends `required` in order of rank. A nested tag is added with its ancestors, since it counts for them."""
        excluded = overrides.remove | overrides.merge.keys()
        # A synonym of a selected tag is merged into it, unless the vocabulary has room for both.
        synonyms = {
            candidate.into
            for tag in overrides.keep
            for candidate in self._candidates.get(tag, ())
            if any(other.into == tag for other in self._candidates.get(candidate.into, ()))
        }
        vocabulary = set(required)
        for tag in sorted(self._paths, key=synonyms.__contains__):
            if len(vocabulary) >= max_tags:
                break
            missing = set(self._paths[tag]) - vocabulary
            if len(vocabulary) + len(missing) <= max_tags and excluded.isdisjoint(missing):
                vocabulary |= missing
        return vocabulary

    def _assign_targets(self, vocabulary: set[int], overrides: PruningOverrides, reasons: dict[int, str]) -> list[int]:
        """Returns the target of each tag, and adds the reasons for the merges and overrides to `reasons`."""
        targets = [tag if tag in vocabulary else REMOVED for tag in range(self.matrix.tag_count)]
        for tag in self._parents_first:
            if tag in vocabulary:
                continue
            if tag in overrides.remove or tag in overrides.merge:
                targets[tag] = overrides.merge.get(tag, REMOVED)
                reasons[tag] = "you chose to merge it" if tag in overrides.merge else "you chose to remove it"
            elif len(path := self._paths[tag]) > 1:
                if self._can_add(tag, targets[path[-2]]):
                    targets[tag] = targets[path[-2]]
                    reasons[tag] = f"nested under {self.matrix.names[path[-2]]}"
            elif tag not in self._splits:
                for into, reason in self._candidates.get(tag, ()):
                    if into in vocabulary and self._can_add(tag, into):
                        targets[tag] = into
                        reasons[tag] = reason
                        break
        return targets

    def _can_add(self, tag: int, into: int) -> bool:
        """Whether the links of `tag` may get the tag `into` in its place."""
        if into == REMOVED or self._is_reserved[into] or self._is_reserved[tag]:
            return False
        return bool(self.matrix.is_public[into] or not self.matrix.is_public[tag])

    def _predict_replacements(self, retained: SparseMatrix, targets: Array, min_confidence: float) -> Replacements:
        is_retained = targets == np.arange(len(targets))
        has_removal = self.matrix.mask_links_with(targets == REMOVED)
        links = np.flatnonzero(has_removal & (retained @ self._is_subject.astype(np.float32) == 0))
        candidates = np.flatnonzero(is_retained & self._is_subject)
        if not len(links) or not len(candidates):
            return Replacements(links[:0], links[:0], np.zeros(0), links[:0])
        model = ReplacementModel(self.matrix, self.features, retained, is_retained, candidates)
        return model.predict_tags(links, self._untagged, min_confidence)

    @cached_property
    def _untagged(self) -> SparseMatrix:
        """The tags that edits removed from each link."""
        matrix = self.matrix
        removed_urls, removed_tags = unpack_keys(np.unique(self.constraints.untagged_pairs))
        urls = matrix.index.posts.url[matrix.posts]
        by_url = tfidf.build_from_coordinates(
            int(max(urls.max(), removed_urls.max(initial=0))) + 1, removed_urls, removed_tags
        )
        return matrix.build_link_matrix(*list_entries(by_url[urls]))
