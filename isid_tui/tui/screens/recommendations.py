"""The screen of links that are similar to the marked ones."""

from textual.app import ComposeResult

from isid_tui.api import AnyTable, Collection
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.people_views import RECOMMENDATION_COLUMNS
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.link_list import LinkList, LinkSelection
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.reason_label import ReasonLabel


class SimilarLinksScreen(ExplorerScreen):
    FEATURED_ACTIONS = ("mark", "more_like")

    def __init__(self, session: Session, links: LinkSelection) -> None:
        super().__init__(session, f"More like {links.name}")

        def recommend_links(collection: Collection) -> AnyTable:
            return collection.recommend_similar_links(*links.get_urls())

        # The view's title is also that of an export, so it omits `links.name`, which may count private links.
        self._links_view = LinkList(session, "Similar links", Query(recommend_links), RECOMMENDATION_COLUMNS)
        self.reason_label = ReasonLabel()

    def compose_panes(self) -> ComposeResult:
        yield Pane(self._links_view)
