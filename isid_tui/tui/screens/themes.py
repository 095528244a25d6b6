"""The themes: a few dozen tags that cover most posts."""

from collections.abc import Sequence

from isid_tui.api import AnyTable, Collection
from isid_tui.model.settings import Subjects
from isid_tui.tui.controllers.support import SupportController
from isid_tui.tui.screens.cluster_views import ClusterSource, ClusterViews
from isid_tui.tui.screens.master_detail import MasterDetailScreen
from isid_tui.tui.screens.row_details import TagDetails
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.link_list import LinkList
from isid_tui.tui.widgets.query_view import AnyView
from isid_tui.tui.widgets.table_view import TableView


def _create_detail_views(cluster: ClusterViews) -> tuple[AnyView, Sequence[AnyView]]:
    users = [] if cluster.session.profile.is_personal else [cluster.create_users_view()]
    assigned = [_create_assigned_view(cluster)] if cluster.session.profile.subjects is Subjects.WORDS else []
    return cluster.create_topics_view(), [*users, cluster.create_urls_view(), cluster.create_sites_view(), *assigned]


def _create_assigned_view(cluster: ClusterViews) -> TableView:
    def list_links(collection: Collection, source: ClusterSource) -> AnyTable:
        return collection.list_assigned_links(source.tags[0])

    view = LinkList(cluster.session, "By meaning", columns=("title", "similarity"))
    return cluster.bind_view(view, list_links, list_links)


class ThemesScreen(MasterDetailScreen):
    REPLACES_ITSELF = True
    FEATURED_ACTIONS = ("tag",)

    def __init__(self, session: Session) -> None:
        columns = "tag", "beside", "posts", "covers", "activity"
        main_view = TableView(session, "Themes", Query(Collection.themes), columns)
        super().__init__(session, main_view, TagDetails(_create_detail_views))
        self._support = SupportController(self, session)
        self.commands.register(self._support.build_commands())

    def format_caption(self) -> str:
        return self._support.format_caption()
