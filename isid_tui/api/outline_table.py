"""The table of a topic outline, whose rows mix tags, multi-tag topics and groups of further rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import row_keys
from isid_tui.api.tables.columns import Column, LazyColumn, build_label_column
from isid_tui.api.tables.table import RowKeyMapper, SortOrder, Table
from isid_tui.engine.analysis import summaries
from isid_tui.engine.hierarchy.forest import NO_PARENT
from isid_tui.engine.mining.topics import Topics
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.search.filters import QueryFilter
from isid_tui.model.keys import NodeKey, NodeKind, RowKey, TagKey, WordKey
from isid_tui.model.rows import Row

SORT_COLUMNS = ("tags", "users", "urls", "posts")
# The values of `OutlineNodes.states`.
LEAF, COLLAPSED, EXPANDED = range(3)
_EXPANDED_BY_STATE = (None, False, True)
_TOPIC_KINDS = (NodeKind.TOPIC, NodeKind.PIN)

# The kind, id and parent of a node, as in `OutlineNodes`.
type NodeId = tuple[NodeKind, int, int]


@dataclass(frozen=True, eq=False)
class OutlineNodes(Columns):
    """One row per node. `ids` are tag or topic ids, and a group has the id of its tag or `NO_PARENT`."""

    kinds: Array
    ids: Array
    # For a topic, the tag under which it is listed. Otherwise `NO_PARENT`.
    parents: Array
    depths: Array
    states: Array
    # For a topic, the number of topics folded into it. For a group, the number of its rows.
    counts: Array

    @classmethod
    def from_ids(cls, kind: NodeKind, ids: Array, parent: int = NO_PARENT, counts: Array | int = 0) -> Self:
        """Returns leaves of depth 0."""
        zeros = np.zeros(len(ids), np.int64)
        return cls(zeros + kind, ids.astype(np.int64), zeros + parent, zeros, zeros + LEAF, zeros + counts)


@dataclass(frozen=True, eq=False)
class OutlineTable(Table[Row]):
    """Sorting calls `rebuild`, since it reorders siblings and changes which rows are in a group."""

    rebuild: Callable[[SortOrder], Table[Row]] | None = field(default=None, repr=False)

    @property
    def sortable_columns(self) -> list[str]:
        return list(SORT_COLUMNS)

    def sort(self, name: str, descending: bool | None = None) -> Self:
        if self.rebuild is None or name not in SORT_COLUMNS:
            return super().sort(name, descending)
        order = SortOrder(name, name != "tags" if descending is None else descending)
        return replace(self, **vars(self.rebuild(order)))


class OutlineTableBuilder:
    """Converts nodes to tables and row keys, and row keys back to nodes."""

    def __init__(self, snapshot: Snapshot, topics: Topics) -> None:
        self._view = snapshot.view
        self._index = topics.index
        self._topics = topics
        self._pinned_topics = snapshot.pinned_topics
        self._housekeeping_tags = snapshot.get_housekeeping_tags(snapshot.view)
        self._statistics = summaries.get_tag_statistics(snapshot.view)

    def build_table(self, nodes: OutlineNodes) -> OutlineTable:
        def build_column(get_values: Callable[[OutlineNodes], list[object]]) -> LazyColumn:
            return LazyColumn(lambda positions: get_values(nodes.select_rows(positions)))

        def get_sparkline_levels(positions: Array) -> Array:
            return self._gather(nodes.select_rows(positions), self._statistics.bars, self._topics.entry.bars)

        data: dict[str, Column] = {
            "tags": LazyColumn(
                lambda positions: self._list_tags(nodes.select_rows(positions)),
                lambda positions: self.get_sort_keys(nodes.select_rows(positions), "tags"),
            ),
            **{name: self._build_count_column(nodes, name) for name in SORT_COLUMNS[1:]},
            "node": build_label_column(nodes.kinds, lambda kind: NodeKind(kind).name.lower()),
            "depth": nodes.depths,
            "expanded": build_label_column(nodes.states, _EXPANDED_BY_STATE.__getitem__),
            "folded": nodes.counts,
            "pinned": build_column(self._list_pin_names),
            "housekeeping": build_column(self._list_housekeeping_flags),
        }
        return OutlineTable(
            data,
            np.arange(len(nodes.ids)),
            matcher=lambda text, positions: self._mask_matches(nodes.select_rows(positions), text),
            get_sparkline_levels=get_sparkline_levels if self._index.span else None,
            identity=RowKeyMapper(
                lambda positions: self._list_keys(nodes.select_rows(positions)),
                lambda key, positions: self._mask_key(nodes.select_rows(positions), key),
            ),
        )

    def get_sort_keys(self, nodes: OutlineNodes, column: str) -> Array:
        """Returns ascending keys for `column`, one of `SORT_COLUMNS`. By name, tags sort before topics."""
        entry = self._topics.entry
        if column == "tags":
            keys = self._gather(nodes, self._index.name_map.sort_keys, entry.alphabetical).astype(np.int64)
            return keys + np.isin(nodes.kinds, _TOPIC_KINDS) * (keys.max(initial=0) + 1)
        tag_values = {
            "users": self._statistics.user_counts,
            "urls": self._statistics.url_counts,
            "posts": self._index.counts,
        }
        return self._gather(nodes, tag_values[column], getattr(entry, column))

    def find_node(self, key: RowKey) -> NodeId | None:
        """Returns the node that `key` denotes now, also after a merge or a rename, or None if there is none."""
        if isinstance(key, TagKey | WordKey):
            tag = self._index.find_tag(key.name)
            return None if tag is None else (NodeKind.TAG, tag, NO_PARENT)
        if not isinstance(key, NodeKey):
            return None
        parent = self._index.find_tag(key.parent) if key.parent else NO_PARENT
        tags = [tag for tag in map(self._index.find_tag, key.tags) if tag is not None]
        if parent is None or len(tags) < len(key.tags):
            return None
        if key.kind not in _TOPIC_KINDS:
            return key.kind, tags[0] if tags else NO_PARENT, NO_PARENT
        topic = self._topics.find_closure(tags)
        return None if topic is None else (key.kind, topic, parent)

    def _gather(self, nodes: OutlineNodes, tag_values: Array, topic_values: Array) -> Array:
        """Returns each node's element of `tag_values` or `topic_values`, and zero for a group."""
        values = np.zeros((len(nodes.ids), *tag_values.shape[1:]), np.result_type(tag_values, topic_values))
        is_tag = nodes.kinds == NodeKind.TAG
        is_topic = np.isin(nodes.kinds, _TOPIC_KINDS)
        values[is_tag] = tag_values[nodes.ids[is_tag]]
        values[is_topic] = topic_values[nodes.ids[is_topic]]
        return values

    def _build_count_column(self, nodes: OutlineNodes, name: str) -> LazyColumn:
        def get_counts(positions: Array) -> Array:
            return self.get_sort_keys(nodes.select_rows(positions), name)

        return LazyColumn(
            lambda positions: [count or None for count in get_counts(positions).tolist()],
            get_counts,
            descends_by_default=True,
        )

    def _list_tags(self, nodes: OutlineNodes) -> list[list[str]]:
        is_topic = np.isin(nodes.kinds, _TOPIC_KINDS)
        topic_names = iter(self._topics.get_names(nodes.ids[is_topic]))
        tag_names = iter(self._list_names(nodes.ids[~is_topic]))
        return [next(topic_names) if flag else list(filter(None, [next(tag_names)])) for flag in is_topic.tolist()]

    def _list_names(self, tags: Array) -> list[str]:
        """The name of `NO_PARENT` is empty."""
        names = iter(self._index.get_names(tags[tags != NO_PARENT]))
        return ["" if tag == NO_PARENT else next(names) for tag in tags.tolist()]

    def _list_pin_names(self, nodes: OutlineNodes) -> list[object]:
        pairs = zip(nodes.kinds.tolist(), nodes.ids.tolist(), strict=True)
        return [self._pinned_topics.get(topic) if kind in _TOPIC_KINDS else None for kind, topic in pairs]

    def _list_housekeeping_flags(self, nodes: OutlineNodes) -> list[object]:
        return ((nodes.kinds == NodeKind.TAG) & np.isin(nodes.ids, self._housekeeping_tags)).tolist()

    def _list_keys(self, nodes: OutlineNodes) -> list[RowKey]:
        tag_positions = np.flatnonzero(nodes.kinds == NodeKind.TAG)
        tag_keys = iter(row_keys.build_tag_keys(self._index, nodes.ids).get_keys(tag_positions))
        rows = zip(nodes.kinds.tolist(), self._list_tags(nodes), self._list_names(nodes.parents), strict=True)
        return [
            next(tag_keys) if kind == NodeKind.TAG else NodeKey(NodeKind(kind), tuple(tags), parent)
            for kind, tags, parent in rows
        ]

    def _mask_key(self, nodes: OutlineNodes, key: RowKey) -> Array:
        if (node := self.find_node(key)) is None:
            return np.zeros(len(nodes.ids), bool)
        kind, node_id, parent = node
        return (nodes.kinds == kind) & (nodes.ids == node_id) & (nodes.parents == parent)

    def _mask_matches(self, nodes: OutlineNodes, text: str) -> Array:
        query_filter = QueryFilter(self._view, text)
        mask = nodes.kinds == NodeKind.TAG
        mask[np.flatnonzero(mask)] = query_filter.mask_tags(nodes.ids[mask])
        is_topic = np.isin(nodes.kinds, _TOPIC_KINDS)
        mask[is_topic] = query_filter.mask_topics(self._topics, nodes.ids[is_topic])
        return mask
