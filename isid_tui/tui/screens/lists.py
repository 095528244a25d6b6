"""Screens that consist of one table."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult

from isid_tui.api import AnyTable, Collection
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.messages import ChangeLibrary, SaveDecision
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.table_view import TableView
lazy from isid_tui.tui.dialogs.confirm import request_confirmation


class ListScreen(ExplorerScreen):
    REPLACES_ITSELF = True
    main_view: TableView

    def __init__(self, session: Session, title: str, query: Query[AnyTable], columns: Sequence[str] = ()) -> None:
        super().__init__(session, title)
        self.main_view = TableView(session, title, query, columns)

    def compose_panes(self) -> ComposeResult:
        yield Pane(self.main_view)


class DecisionsScreen(ListScreen):
    FEATURED_ACTIONS = ("remove",)
    FOOTER_LABELS = frozendict({"remove": "undo this", "redo": "redo"})

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Decisions", Query(lambda collection: collection.curate.decisions()))
        self.commands.register({"remove": ScreenCommand(self._undo_decision, self.cursor.has_row)})

    def _undo_decision(self) -> None:
        assert self.cursor.row
        # The number indexes the displayed list, so bind the current collection and not a later version.
        undo = partial(self.session.collection.curate.undo, self.cursor.row["number"])
        self.post_message(SaveDecision(lambda _: undo(), "Undone", "redo"))


class SourcesScreen(ListScreen):
    FEATURED_ACTIONS = ("remove", "add")

    def __init__(self, session: Session) -> None:
        super().__init__(
            session, "Sources", Query(Collection.sources), ("id", "name", "state", "rows", "format", "loaded")
        )
        self.commands.register({"remove": ScreenCommand(self._remove_source, self.cursor.has_row)})

    def _remove_source(self) -> None:
        assert self.cursor.row
        library = self.session.library
        source_id = self.cursor.row["id"]
        removal = ChangeLibrary(lambda: f"Removed {library.remove(source_id)}.")
        question = f"Remove {self.cursor.row['name']} from the library?"
        request_confirmation(self.app, self.session, question, partial(self.post_message, removal))
