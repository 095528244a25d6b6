"""Incremental search of tags, URLs and users."""

from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal

from isid_tui.api import Collection
from isid_tui.api.queries.searching import rank_kinds
from isid_tui.model.rows import Row
from isid_tui.model.settings import Searched, Subjects
from isid_tui.tui.messages import GoBack
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.cluster_views import get_url_columns
from isid_tui.tui.state.queries import Query, ViewExport
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.link_list import LinkList
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.query_view import QueryView
from isid_tui.tui.widgets.table_view import TableView

_NO_MATCHES_MESSAGE = "Nothing matches."


class SearchScreen(ExplorerScreen):
    term_source = Subjects.TAGS

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Find")
        self._query_text = ""
        self._is_searching = False
        self._first_rows: dict[Searched, Row | None] = {}  # Of the current query, recorded before the cursor moves.
        urls_view = LinkList(session, "URLs", columns=get_url_columns(session), empty_text=_NO_MATCHES_MESSAGE)
        urls_view.enable_semantic_search()
        # Keyed by result kind, in order of focus priority if `rank_kinds` ties.
        self._result_views = {
            Searched.TAGS: TableView(
                session, "Tags", columns=("tag", "posts", "activity"), empty_text=_NO_MATCHES_MESSAGE
            ),
            Searched.URLS: urls_view,
        }
        if not session.profile.is_personal:
            self._result_views[Searched.USERS] = TableView(
                session, "Users", columns=("user", "urls"), empty_text=_NO_MATCHES_MESSAGE
            )

    def compose_panes(self) -> ComposeResult:
        with Horizontal(classes="lower"):
            yield Pane(self._result_views[Searched.TAGS], classes="large")
            if Searched.USERS in self._result_views:
                yield Pane(self._result_views[Searched.USERS])
        yield Pane(self._result_views[Searched.URLS], classes="upper")

    async def prompt_for_query(self) -> None:
        self._is_searching = True
        await self.panes.open_filter_box("Find:", self._query_text, "any part of a link, tag or name")
        self.filter_box.select_text()

    def is_ready_for(self, key: str) -> bool:
        """Enter focuses the best non-empty result list, so it waits for all results."""
        if self._is_searching and key == "enter":
            return all(view.shows_requested_query for view in self._result_views.values())
        return super().is_ready_for(key)

    def handle_input_text(self, text: str) -> None:
        if not self._is_searching:
            super().handle_input_text(text)
            return
        self._query_text = text
        self._first_rows = {}
        for kind, view in self._result_views.items():
            if view.table_state.filter:
                view.filter_by("")  # It narrowed the previous query's results.
            run_search = partial(Collection.search, text=text, kind=kind)
            view.set_query(
                Query(run_search, text, ViewExport(f"{view.title} matching {text}", run_search))
                if text.strip()
                else None
            )

    def handle_input_closed(self, is_submitted: bool) -> None:
        if not self._is_searching:
            super().handle_input_closed(is_submitted)
            return
        self._is_searching = False
        if is_submitted:
            self._activate_best_pane()
        else:
            self.post_message(GoBack())

    def on_query_view_changed(self, event: QueryView.Changed) -> None:
        """While the query is typed, Up and Down move in the list that Enter will focus."""
        if self._is_searching and all(view.shows_requested_query for view in self._result_views.values()):
            self._activate_best_pane()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """A click on a pane closes the input without a call of `handle_input_closed`."""
        if isinstance(event.widget.parent, Pane) and event.widget is self.focused:
            self._is_searching = False

    def _activate_best_pane(self) -> None:
        results = {kind: view.table for kind, view in self._result_views.items() if view.table is not None}
        self._first_rows = self._first_rows or {kind: view.row for kind, view in self._result_views.items()}
        kinds = rank_kinds(results, self._first_rows)
        best_view = next((self._result_views[kind] for kind in kinds if results[kind]), None)
        if best_view and isinstance(best_view.parent, Pane):
            self.panes.activate_pane(best_view.parent)
