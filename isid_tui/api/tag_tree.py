"""Queries on the tag tree."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import LazyColumn, build_label_column
from isid_tui.api.tables.table import AnyTable, Table
from isid_tui.engine.hierarchy.forest import NO_PARENT
from isid_tui.engine.hierarchy.kinds import TagKind
from isid_tui.engine.hierarchy.topic_folding import fold_topics
from isid_tui.engine.hierarchy.tree import TagTree, get_tag_tree
from isid_tui.engine.numeric.arrays import Array
from isid_tui.model.decisions import Move, iter_steps
from isid_tui.model.errors import IsidError, NotFound
from isid_tui.model.keys import ExpansionChange
from isid_tui.model.rows import FoldedTopicRow, TreeRow
from isid_tui.model.settings import Subjects
from isid_tui.text.escaping import pluralize
lazy from isid_tui.api.topic_outline import TopicOutline

_NO_IDS = np.zeros(0, np.int64)
_INDENT = "  "
_MAX_NARROWER_COUNT = 30


class TagTreeQueries:
    """The tag tree of one snapshot. An unknown tag gives an empty table with a note."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._index = snapshot.view.get_index()

    def list_subtree(
        self, tag: str | None = None, max_depth: int | None = None, minor_roots: bool = False
    ) -> Table[TreeRow]:
        """Returns `tag` and its descendants in preorder, to `max_depth` levels below it.

        Without `tag`, returns the subtrees of the main roots, and with `minor_roots` those of all roots.
        """
        if max_depth is not None and max_depth < 0:
            raise IsidError(f"max_depth must be 0 or more, not {max_depth}.")
        tree = self.tree
        if tag is None:
            roots = np.concatenate([tree.main_roots, tree.minor_roots]) if minor_roots else tree.main_roots
            return self._build_table(*tree.traverse_subtrees(roots, max_depth), self._get_note(minor_roots))
        tag_ids, note = self._find_tag(tag)
        tags, depths = tree.traverse_subtrees(tag_ids, max_depth)
        ancestors = self._list_ancestor_ids(tag_ids)
        if len(ancestors):
            note = f"{self._index.get_names(tag_ids)[0]} is under {' > '.join(self._index.get_names(ancestors))}."
        return self._build_table(tags, depths + len(ancestors), note)

    def build_outline(
        self, tag: str | None, max_depth: int | None, minor_roots: bool, max_rows: int | None
    ) -> AnyTable:
        """Returns the result of `list_subtree` for display: indented, and pruned to the `max_rows` largest nodes."""
        table = self.list_subtree(tag, max_depth, minor_roots)
        depths = np.array(table.column("depth"), np.int64)
        levels = depths - depths[:1]
        if max_rows is not None and len(table) > max_rows:
            note = f"The {max_rows:,} largest of {len(table):,} tags. --limit 0 shows all. {table.note}".strip()
            table = table.at(_select_largest_nodes(levels, table.column("posts"), max_rows)).with_note(note)
        outline = replace(table.without("parent", "depth"), is_pruned=True)

        def get_indented_names(positions: Array) -> list[str]:
            names = replace(table, row_order=positions).column("tag")
            return [_INDENT * level + name for level, name in zip(levels[positions].tolist(), names, strict=True)]

        return outline.with_columns(tag=LazyColumn(get_indented_names))

    def list_roots(self, minor: bool = False) -> Table[TreeRow]:
        """Returns the main roots, or with `minor`, the other tags without a parent."""
        roots = self.tree.minor_roots if minor else self.tree.main_roots
        return self._build_table(roots, np.zeros(len(roots), np.int64), "" if minor else self._get_note(True))

    def list_children(self, tag: str) -> Table[TreeRow]:
        """Returns the children of `tag`, most frequent first. In a community, tags with one user are last."""
        tag_ids, note = self._find_tag(tag)
        children = self.tree.children.take(tag_ids).values
        return self._build_table(children, np.full(len(children), len(self._list_ancestor_ids(tag_ids)) + 1), note)

    def list_ancestors(self, tag: str) -> Table[TreeRow]:
        """Returns the ancestors of `tag`, from its root to its parent."""
        tag_ids, note = self._find_tag(tag)
        ancestors = self._list_ancestor_ids(tag_ids)
        return self._build_table(ancestors, np.arange(len(ancestors)), note)

    def check_move(self, tags: list[str], parent: str) -> None:
        """Raises IsidError if moving any of `tags` under `parent` would create a cycle. All are display names."""
        if parent in tags:
            raise IsidError(f"{parent} cannot be its own parent.")
        for ancestor in self.list_ancestors(parent).column("tag"):
            if ancestor in tags:
                raise IsidError(
                    f"{parent} is under {ancestor}, so this move would create a cycle. "
                    f"First move {parent} elsewhere, or to the top level with isid move --top."
                )

    def list_topics(self, tag: str) -> Table[FoldedTopicRow]:
        """Returns the multi-tag topics of `tag` by user count. `folded` counts the near-duplicates of each."""
        view = self._snapshot.view
        topics = self._snapshot.get_topics()
        tag_ids, note = self._find_tag(tag)
        ids = folded_counts = _NO_IDS
        if len(tag_ids):
            excluded_tags = self._snapshot.get_housekeeping_tags(view)
            ids, folded_counts, omitted_count = fold_topics(topics, int(tag_ids[0]), excluded_tags)
            if omitted_count:
                note = f"{pluralize(omitted_count, 'smaller topic')} not shown. isid topics lists all."
        table = builders.build_topic_statistics_table(view, topics, ids).with_columns(folded=folded_counts)
        return table.cast_rows(FoldedTopicRow).with_note(note)

    def list_outline(self, changes: Sequence[ExpansionChange] = ()) -> AnyTable:
        """Returns the rows of the collapsible tree of tags and topics, after `changes` to its collapsed state."""
        note = self._describe_coverage(self.tree.main_roots, "The roots cover")
        return TopicOutline(self._snapshot, self.tree, changes).build_table(note)

    def summarize_roots(self) -> AnyTable:
        """Returns the main roots that are subjects, or all if none is, each with its first children as `narrower`."""
        tree = self.tree
        is_subject = tree.kinds[tree.main_roots] == TagKind.SUBJECT
        roots = tree.main_roots[is_subject] if is_subject.any() else tree.main_roots
        narrower = LazyColumn(
            lambda positions: [
                self._index.get_names(tree.children[root][:_MAX_NARROWER_COUNT]) for root in roots[positions].tolist()
            ]
        )
        table = builders.build_tag_statistics_table(self._snapshot.view, roots, narrower=narrower)
        return table.with_note(self._describe_coverage(roots, "Together they cover"))

    def list_neighbors(self, tag: str) -> AnyTable:
        """Returns the parent of `tag`, if it has one, and then its children. `relation` is parent or child."""
        tag_ids, note = self._find_tag(tag)
        parents = self._list_ancestor_ids(tag_ids)[-1:]
        tags = np.concatenate([parents, self.tree.children.take(tag_ids).values])
        relation = build_label_column(np.arange(len(tags)) >= len(parents), ("parent", "child").__getitem__)
        table = builders.build_tag_table(self._snapshot.view, tags, relation=relation, posts=self._index.counts[tags])
        return table.with_note(note)

    def find_ancestor_topics(self, tag_id: int) -> Array:
        """Returns the ids of the topics with the same posts as each ancestor of `tag_id`, nearest first."""
        topics = self._snapshot.get_topics()
        closures = dict.fromkeys(topics.find_closure([ancestor]) for ancestor in self.tree.list_ancestors(tag_id))
        return np.array([topic for topic in closures if topic is not None], np.int64)

    @cached_property
    def tree(self) -> TagTree:
        moves = []
        for decision in iter_steps(self._snapshot.visible_decisions.values()):
            if isinstance(decision, Move):
                tag = self._index.find_tag(decision.tag)
                parent = self._index.find_tag(decision.under) if decision.under else NO_PARENT
                if tag is not None and parent is not None:
                    moves.append((tag, parent))
        view = self._snapshot.view
        return get_tag_tree(view, self._snapshot.get_housekeeping_tags(view), tuple(moves))

    def _find_tag(self, name: str) -> tuple[Array, str]:
        """Returns an array of the id of `name` and an empty note, or an empty array and the reason."""
        try:
            tag = self._snapshot.get_tag_id(name)
        except NotFound as error:
            return _NO_IDS, str(error)
        return (np.array([tag]), "") if self._index.counts[tag] else (_NO_IDS, f"No post in scope has {name}.")

    def _list_ancestor_ids(self, tag_ids: Array) -> Array:
        """`tag_ids` has at most one element. The root is first."""
        return np.array([ancestor for tag in tag_ids for ancestor in self.tree.list_ancestors(tag)][::-1], np.int64)

    def _describe_coverage(self, roots: Array, prefix: str) -> str:
        if not len(roots):
            return self._get_note(True)
        posts = "tagged posts" if self._snapshot.subjects is Subjects.TAGS else "posts"
        coverage = self.tree.estimate_coverage(self._index, roots)
        return f"{prefix} {coverage:.0%} of {posts}. {self._snapshot.get_subjects_note()}".strip()

    def _get_note(self, has_minor_roots: bool) -> str:
        if not len(self.tree.main_roots):
            return "No post in scope has a tag or a word."
        omitted_count = 0 if has_minor_roots else len(self.tree.minor_roots)
        omission = f"{pluralize(omitted_count, 'minor root')} not shown: use --all." if omitted_count else ""
        return f"{self._snapshot.get_subjects_note()} {omission}".strip()

    def _build_table(self, tags: Array, depths: Array, note: str) -> Table[TreeRow]:
        tree = self.tree

        def get_parent_names(positions: Array) -> list[str | None]:
            parents = tree.parents[tags[positions]]
            names = iter(self._index.get_names(parents[parents != NO_PARENT]))
            return [None if parent == NO_PARENT else next(names) for parent in parents.tolist()]

        def get_parent_sort_keys(positions: Array) -> Array:
            parents = tree.parents[tags[positions]]
            return np.where(parents == NO_PARENT, -1, self._index.name_map.sort_keys[parents])

        table = builders.build_tag_table(
            self._snapshot.view,
            tags,
            parent=LazyColumn(get_parent_names, get_parent_sort_keys),
            depth=depths,
            posts=self._index.counts[tags],
            children=tree.children.offsets[tags + 1] - tree.children.offsets[tags],
            kind=build_label_column(tree.kinds[tags], lambda kind: TagKind(kind).name.lower()),
        )
        return table.cast_rows(TreeRow).with_note(note)


def _select_largest_nodes(levels: Array, post_counts: list[int], max_count: int) -> Array:
    """Returns the sorted indices of the `max_count` largest nodes of a preorder, and no node without its parent.

    Up to half of them are reserved for the first top nodes.
    """
    path_priorities = [float("inf")]
    priorities = []
    for level, post_count in zip(levels.tolist(), post_counts, strict=True):
        path_priorities[level + 1 :] = [min(post_count, path_priorities[level])]
        priorities.append(path_priorities[-1])
    keys = -np.array(priorities, float)
    keys[np.flatnonzero(levels == 0)[: max_count // 2]] = -np.inf
    return np.sort(np.argsort(keys, kind="stable")[:max_count])
