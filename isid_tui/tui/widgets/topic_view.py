"""The main table of Topics, which shows a collapsible tree or a flat list."""

from dataclasses import replace

from textual import events

from isid_tui.api import AnyTable, Collection
from isid_tui.model.keys import ExpansionChange, NodeAction, NodeKey, RowKey
from isid_tui.output.terminal.row_text import TREE_INDENT, is_group_row
from isid_tui.tui.messages import SubjectKey
from isid_tui.tui.state.queries import Query, ViewExport
from isid_tui.tui.widgets.table_rows import TableState
from isid_tui.tui.widgets.table_view import TableView

_TREE_TITLE = "Topic tree"
_LIST_TITLE = "Topics"
_TREE_CURSOR_SCOPE = "tree"


class TopicView(TableView):
    is_tree = False
    _changes: tuple[ExpansionChange, ...] = ()

    @property
    def row_subject(self) -> SubjectKey | None:
        return None if self.is_on_group else super().row_subject

    @property
    def is_on_group(self) -> bool:
        """Whether the cursor row stands for further tags or topics."""
        return self.row is not None and is_group_row(self.row)

    @property
    def shows_hierarchy(self) -> bool:
        """False in the flat list, and in the tree while a filter lists its matches."""
        return self.is_tree and not self.table_state.filter.strip()

    @property
    def export(self) -> ViewExport | None:
        export = super().export
        if export is None or not self.is_tree:
            return export
        return replace(export, rows=lambda collection: _remove_groups(export.rows(collection)))

    def show_tree(self) -> None:
        self._set_mode(is_tree=True)
        self._query_tree()

    def show_list(self, query: Query[AnyTable]) -> None:
        self._set_mode(is_tree=False)
        self.set_query(query)

    def expand_node(self) -> None:
        """Expands the cursor row, or moves to its first child if it is already expanded."""
        if self.row and self.row.get("expanded"):
            self.move_to(self.cursor + 1)
        else:
            self.toggle_node()

    def collapse_node(self) -> None:
        """Collapses the cursor row, or moves to its parent if it is not expanded."""
        if self.row and self.row.get("expanded"):
            self.toggle_node()
        elif self.table and self.row and self.row.get("depth"):
            depths = self.table[: self.cursor].column("depth")
            self.move_to(len(depths) - 1 - depths[::-1].index(self.row["depth"] - 1))

    def toggle_node(self) -> None:
        if self.current and (is_expanded := self.current.values.get("expanded")) is not None:
            self._apply_change(self.current.key, NodeAction.COLLAPSE if is_expanded else NodeAction.EXPAND)

    def reveal_node(self) -> None:
        """Keeps the ancestors of the cursor's tag expanded, wherever a later decision puts it."""
        if self.is_tree and self.current and not isinstance(self.current.key, NodeKey):
            self._apply_change(self.current.key, NodeAction.REVEAL)

    def on_click(self, event: events.Click) -> None:
        """A click on a node's arrow toggles it."""
        offset = event.get_content_offset(self)
        if offset is None or offset.y < self._header_lines or not self.rows or not self.shows_hierarchy:
            return
        index = self._top + offset.y - self._header_lines
        row = self.rows.window.get_row(index)
        if row and "depth" in row.values and (offset.x - 1) // len(TREE_INDENT) == row.values["depth"]:
            event.prevent_default()
            self.move_to(index)
            self.toggle_node()

    def _set_mode(self, is_tree: bool) -> None:
        if is_tree != self.is_tree:
            self.table_state = TableState(self.table_state.filter)
        self.is_tree = is_tree
        self.title = _TREE_TITLE if is_tree else _LIST_TITLE

    def _apply_change(self, key: RowKey, action: NodeAction) -> None:
        is_reveal = action is NodeAction.REVEAL
        # A change supersedes the earlier ones of its key. Revealing affects the ancestors, so it is independent.
        kept = [old for old in self._changes if old.key != key or (old.action is NodeAction.REVEAL) != is_reveal]
        self._changes = (*kept, ExpansionChange(key, action))
        self._query_tree()

    def _query_tree(self) -> None:
        changes = self._changes

        def list_nodes(collection: Collection) -> AnyTable:
            return collection.tag_tree.list_outline(changes)

        self.set_query(Query(list_nodes, changes, cursor_scope=_TREE_CURSOR_SCOPE))


def _remove_groups(table: AnyTable) -> AnyTable:
    """Returns the tags and topics of `table`, without the columns that are only for display."""
    indices = [index for index, row in enumerate(table) if not is_group_row(row)]
    return table.at(indices).without("expanded", "pinned", "housekeeping")
