"""The topic outline: the visible rows of the tag tree, with each expanded tag's multi-tag topics."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from isid_tui.api.outline_table import COLLAPSED, EXPANDED, LEAF, OutlineNodes, OutlineTableBuilder
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables.table import AnyTable, SortOrder
from isid_tui.engine.hierarchy.forest import NO_PARENT
from isid_tui.engine.hierarchy.topic_folding import get_topic_folder
from isid_tui.engine.hierarchy.tree import TagTree
from isid_tui.engine.numeric.arrays import stable_argsort
from isid_tui.model.keys import ExpansionChange, NodeAction, NodeKind

# How many of a tag's children and topics are listed before the group that holds the rest.
_MAX_UNGROUPED_COUNTS = frozendict({NodeKind.MORE_TAGS: 8, NodeKind.MORE_TOPICS: 4})
# Fewer rows than this are listed without a group.
_MIN_GROUP_SIZE = 3


class TopicOutline:
    """`changes` are applied in order to a fully collapsed tree. `order` sorts each list of siblings."""

    def __init__(
        self, snapshot: Snapshot, tree: TagTree, changes: Sequence[ExpansionChange], order: SortOrder | None = None
    ) -> None:
        self._snapshot = snapshot
        self._tree = tree
        self._changes = changes
        self._order = order
        view = snapshot.view
        self._folder = get_topic_folder(view, snapshot.get_topics().support, snapshot.get_housekeeping_tags(view))
        self._builder = OutlineTableBuilder(snapshot, self._folder.topics)
        self._expanded: set[tuple[int, int]] = set()
        for change in changes:
            self._apply_change(change)

    def build_table(self, note: str) -> AnyTable:
        """Returns the pinned topics, the main roots, and a group of the minor roots. A filter searches all depths."""
        pins = OutlineNodes.from_ids(NodeKind.PIN, np.array(sorted(self._snapshot.pinned_topics), np.int64))
        main_roots = self._sort_nodes(OutlineNodes.from_ids(NodeKind.TAG, self._tree.main_roots))
        minor_roots = self._sort_nodes(OutlineNodes.from_ids(NodeKind.TAG, self._tree.minor_roots))
        parts = [
            pins,
            *self._iter_subtrees(main_roots, 0),
            *self._iter_group(NodeKind.MORE_TAGS, NO_PARENT, minor_roots, 0),
        ]
        return replace(
            self._builder.build_table(OutlineNodes.concatenate(parts)),
            note=note,
            sorted_by=self._order,
            searcher=lambda _, text: self._search_nodes(text),
            rebuild=lambda order: TopicOutline(self._snapshot, self._tree, self._changes, order).build_table(note),
        )

    def _search_nodes(self, text: str) -> AnyTable:
        """Returns the tags and the multi-tag topics that match the filter `text`, as a flat list."""
        topics = self._folder.topics
        tag_nodes = OutlineNodes.from_ids(NodeKind.TAG, np.flatnonzero(topics.index.counts))
        topic_nodes = OutlineNodes.from_ids(NodeKind.TOPIC, topics.ids[topics.sizes[topics.ids] > 1])
        table = self._builder.build_table(OutlineNodes.concatenate([tag_nodes, topic_nodes])).filter(text)
        return table.sort("posts").sort("users") if topics.index.totals.users > 1 else table.sort("posts")

    def _apply_change(self, change: ExpansionChange) -> None:
        if (node := self._builder.find_node(change.key)) is None:
            return
        kind, node_id, _ = node
        if change.action is NodeAction.EXPAND:
            self._expanded.add((kind, node_id))
        elif change.action is NodeAction.COLLAPSE:
            self._expanded.discard((kind, node_id))
        elif kind is NodeKind.TAG and self._folder.topics.index.counts[node_id]:
            self._reveal_tag(node_id)

    def _reveal_tag(self, tag: int) -> None:
        """Expands the ancestors of `tag`, and the groups that hold it or them."""
        for child in (tag, *self._tree.list_ancestors(tag)):
            parent = int(self._tree.parents[child])
            if parent == NO_PARENT:
                is_grouped = child not in self._tree.main_roots
            else:
                self._expanded.add((NodeKind.TAG, parent))
                is_grouped = child in self._split_nodes(NodeKind.MORE_TAGS, self._list_children(parent))[1].ids
            if is_grouped:
                self._expanded.add((NodeKind.MORE_TAGS, parent))

    def _iter_subtrees(self, siblings: OutlineNodes, depth: int) -> Iterator[OutlineNodes]:
        """Yields `siblings`, which are of one kind, and their visible descendants in preorder."""
        siblings = replace(siblings, depths=siblings.depths + depth)
        if not (siblings.kinds == NodeKind.TAG).all():
            yield siblings
            return
        tags = siblings.ids
        offsets = self._tree.children.offsets
        is_expandable = (offsets[tags + 1] > offsets[tags]) | self._folder.has_topics[tags]
        is_expanded = is_expandable & np.isin(tags, [tag for kind, tag in self._expanded if kind == NodeKind.TAG])
        siblings = replace(siblings, states=np.select([is_expanded, is_expandable], [EXPANDED, COLLAPSED], LEAF))
        start = 0
        for index in np.flatnonzero(is_expanded).tolist():
            yield siblings.select_rows(np.arange(start, index + 1))
            yield from self._iter_descendants(int(tags[index]), depth + 1)
            start = index + 1
        yield siblings.select_rows(np.arange(start, len(tags)))

    def _iter_descendants(self, tag: int, depth: int) -> Iterator[OutlineNodes]:
        """A topic that contains a descendant of `tag` is listed under that descendant, and not beside it."""
        subtree, _ = self._tree.traverse_subtrees(np.array([tag]))
        folded = self._folder.fold_topics(tag, subtree)
        topics = self._sort_nodes(OutlineNodes.from_ids(NodeKind.TOPIC, folded.ids, tag, folded.folded_counts))
        for group_kind, nodes in (NodeKind.MORE_TAGS, self._list_children(tag)), (NodeKind.MORE_TOPICS, topics):
            ungrouped, grouped = self._split_nodes(group_kind, nodes)
            yield from self._iter_subtrees(ungrouped, depth)
            yield from self._iter_group(group_kind, tag, grouped, depth)

    def _iter_group(self, kind: NodeKind, tag: int, members: OutlineNodes, depth: int) -> Iterator[OutlineNodes]:
        if not len(members.ids):
            return
        is_expanded = (kind, tag) in self._expanded
        group = OutlineNodes.from_ids(kind, np.array([tag]), counts=len(members.ids))
        yield replace(group, depths=np.array([depth]), states=np.array([EXPANDED if is_expanded else COLLAPSED]))
        if is_expanded:
            yield from self._iter_subtrees(members, depth + 1)

    def _list_children(self, tag: int) -> OutlineNodes:
        return self._sort_nodes(OutlineNodes.from_ids(NodeKind.TAG, self._tree.children[tag]))

    def _sort_nodes(self, nodes: OutlineNodes) -> OutlineNodes:
        if self._order is None:
            return nodes
        keys = self._builder.get_sort_keys(nodes, self._order.column)
        return nodes.select_rows(stable_argsort(keys, self._order.descending))

    @staticmethod
    def _split_nodes(group_kind: NodeKind, nodes: OutlineNodes) -> tuple[OutlineNodes, OutlineNodes]:
        """Returns the nodes that are listed directly, and those in the group."""
        limit = _MAX_UNGROUPED_COUNTS[group_kind]
        is_grouped = (np.arange(len(nodes.ids)) >= limit) & (len(nodes.ids) >= limit + _MIN_GROUP_SIZE)
        return nodes.select_rows(~is_grouped), nodes.select_rows(is_grouped)
