"""Screen 3: every tag, with its spellings."""

from collections.abc import Sequence

from isid_tui.api import Collection
from isid_tui.model.settings import Subjects
from isid_tui.tui.controllers.marked_tags import MarkedTagsController
from isid_tui.tui.screens.cluster_views import ClusterViews
from isid_tui.tui.screens.master_detail import MasterDetailScreen
from isid_tui.tui.screens.row_details import TagDetails
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.query_view import AnyView
from isid_tui.tui.widgets.tag_list import TagList


def _create_detail_views(cluster: ClusterViews) -> tuple[AnyView, Sequence[AnyView]]:
    users = [] if cluster.session.profile.is_personal else [cluster.create_users_view()]
    tag_views = [cluster.create_raw_tags_view(), cluster.create_co_tags_view("Used with")]
    return cluster.create_urls_view(), [*tag_views, *users]


class TagsScreen(MasterDetailScreen):
    FEATURED_ACTIONS = ("mark", "merge", "prune", "duplicates", "undo")
    term_source = Subjects.TAGS

    def __init__(self, session: Session) -> None:
        columns = "tag", "posts", "users", "urls", "activity", "first", "last", "spellings"
        main_view = TagList(session, "Tags", Query(Collection.tags), columns, "No post has a tag.")
        super().__init__(session, main_view, TagDetails(_create_detail_views))
        self.commands.register(MarkedTagsController(self.cursor, main_view).build_commands(self.commands))

    def format_caption(self) -> str:
        return f"stemming: {self.session.settings.stemming}"
