"""Story list queries and views of one story, shared by all screens that show stories."""

from isid_tui.api import AnyTable, Collection
from isid_tui.model.keys import StoryKey
from isid_tui.model.settings import StoryState
from isid_tui.output.terminal.formatting import format_short_story_summary
from isid_tui.tui.screens.cluster_views import ClusterSource, ClusterViews, convert_plot_to_table, get_url_columns
from isid_tui.tui.state.queries import Query, ViewExport
from isid_tui.tui.widgets.plots import ClusterSummary, PlotView, SummaryView
from isid_tui.tui.widgets.table_view import TableView

STORY_COLUMNS = ("name", "when", "posts", "users", "kind", "chance")
# For the rising and faded lists, which include long-term changes.
STORY_GROWTH_COLUMNS = ("name", "when", "annual_change", "posts", "users", "kind", "chance")


def make_stories_query(name: str, state: StoryState | None = None, sort_column: str = "") -> Query[AnyTable]:
    def get_full_table(collection: Collection) -> AnyTable:
        table = collection.stories(state=state)
        return table.sort(sort_column, descending=True) if sort_column else table

    # Each story's best links are computed only when they are displayed.
    return Query(
        lambda collection: get_full_table(collection).without("links"), export=ViewExport(name, get_full_table)
    )


def make_story_source(key: StoryKey, name: str) -> ClusterSource:
    return ClusterSource(name, key, lambda collection: collection.story(key).cluster)


class StoryViews(ClusterViews):
    """Accepts only sources created by `make_story_source`."""

    def create_links_view(self) -> TableView:
        def get_best_links(collection: Collection, source: ClusterSource) -> AnyTable:
            return source.resolve(collection).best()

        return self.create_table_view("Links", get_best_links, get_url_columns(self.session))

    def create_story_plot_view(self) -> PlotView:
        def get_plot(collection: Collection, source: ClusterSource) -> object:
            return collection.story(_get_story_key(source)).plot()

        def get_plot_table(collection: Collection, source: ClusterSource) -> AnyTable:
            return convert_plot_to_table(collection.story(_get_story_key(source)).plot())

        return self.bind_view(PlotView(self.session, "Plot"), get_plot, get_plot_table)

    def create_story_summary_view(self) -> SummaryView:
        def build_summary(collection: Collection, source: ClusterSource) -> ClusterSummary:
            story = collection.story(_get_story_key(source))
            return ClusterSummary(
                story.row["name"], None, format_short_story_summary(story.row, collection.is_personal), story.plot()
            )

        return self.bind_view(SummaryView(self.session, shows_name=False), build_summary, None)


def _get_story_key(source: ClusterSource) -> StoryKey:
    assert isinstance(source.key, StoryKey)
    return source.key
