"""Master-detail screens: a table, and views of its cursor row. In a narrow terminal the views are below the table."""

from typing import Protocol

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.timer import Timer
from textual.widget import Widget

from isid_tui.api import Row
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.breakpoints import Breakpoint
from isid_tui.tui.screens.cluster_views import ClusterSource, ClusterViews
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.link_list import LinkList
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.reason_label import ReasonLabel
from isid_tui.tui.widgets.table_view import TableView

# From this post count, the next row's views are prefetched once the cursor has been idle for the delay.
_PREFETCH_MIN_POST_COUNT = 100_000
_PREFETCH_DELAY_SECONDS = 0.08


class RowDetails(Protocol):
    """The detail side of a master-detail screen."""

    def get_row_source(self, row: Row) -> ClusterSource | None:
        """Returns the cluster that `row` denotes."""

    def create_panes(self, cluster: ClusterViews, breakpoint: Breakpoint) -> list[Widget]:
        """Creates the detail panes. Called again whenever the breakpoint changes."""

    def show_row(self, row: Row | None) -> None:
        """Updates any views that `cluster` did not create, since only those that it created follow the cursor."""


class MasterDetailScreen(ExplorerScreen):
    main_view: TableView

    def __init__(self, session: Session, main_view: TableView, details: RowDetails) -> None:
        super().__init__(session, main_view.title)
        self.main_view = main_view
        main_view.is_master = True
        self.main_pane = Pane(main_view, classes="list links" if isinstance(main_view, LinkList) else "list")
        self.cursor.get_scope_tags = lambda: source.tags if (source := self.cluster_source) else ()
        self.reason_label = ReasonLabel()
        self._details = details
        self._detail_container = Vertical(classes="details")
        self._cluster_views = ClusterViews(session)
        self._breakpoint: Breakpoint | None = None
        self._prefetch_timer: Timer | None = None

    def format_caption(self) -> str:
        return ""

    @property
    def cluster_source(self) -> ClusterSource | None:
        """The cluster source of the cursor row."""
        return self._details.get_row_source(self.main_view.row) if self.main_view.row else None

    def compose_panes(self) -> ComposeResult:
        self._update_breakpoint()
        with Container(classes="master-detail"):
            yield self.main_pane
            with self._detail_container:
                yield from self._rebuild_detail_panes()

    def update_views(self) -> None:
        super().update_views()
        self.main_pane.set_caption(self.format_caption())

    def show_row_details(self, row: Row | None) -> None:
        self._cluster_views.set_source(self.cluster_source)
        self._details.show_row(row)
        if self._prefetch_timer:
            self._prefetch_timer.stop()
        if self.session.profile.posts >= _PREFETCH_MIN_POST_COUNT:
            self._prefetch_timer = self.set_timer(_PREFETCH_DELAY_SECONDS, self._prefetch_next_row)

    async def on_resize(self) -> None:
        if self._update_breakpoint():
            self.minimize()
            self.panes.activate_pane(self.main_pane)
            async with self._detail_container.batch():
                await self._detail_container.remove_children()
                await self._detail_container.mount_all(self._rebuild_detail_panes())
        self.update_footer()

    def _prefetch_next_row(self) -> None:
        if self.is_current and (row := self.main_view.next_row) and (source := self._details.get_row_source(row)):
            self._cluster_views.prefetch_source(source)

    def _update_breakpoint(self) -> bool:
        """Sets the CSS class of the current breakpoint. Returns whether the breakpoint changed."""
        layout = Breakpoint.from_width(self.app.size.width)
        has_changed = layout != self._breakpoint
        if has_changed:
            self._breakpoint = layout
            self.set_classes(layout)
        return has_changed

    def _rebuild_detail_panes(self) -> list[Widget]:
        self._cluster_views = ClusterViews(self.session, self.cluster_source)
        panes = self._details.create_panes(self._cluster_views, Breakpoint.from_width(self.app.size.width))
        self._details.show_row(self.main_view.row)
        return panes
