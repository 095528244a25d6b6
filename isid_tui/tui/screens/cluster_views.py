"""Views of one cluster, shared by all screens that show a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from isid_tui.api import AnyTable, Cluster, Collection, Row, Table
from isid_tui.api.tables.local_times import localize_times
from isid_tui.model.plot_data import Plot
from isid_tui.text.escaping import pluralize
from isid_tui.tui.state.queries import Query, ViewExport
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.link_card import LinkCard, LinkCardView, LinkNote
from isid_tui.tui.widgets.link_list import LinkList
from isid_tui.tui.widgets.plots import ClusterSummary, PlotView, SummaryView
from isid_tui.tui.widgets.query_view import AnyView
from isid_tui.tui.widgets.table_view import TableView

TOPIC_COLUMNS = ("tags", "matches", "users", "urls", "posts", "activity", "lift")
_MAX_NOTE_COUNT = 50


def get_url_columns(session: Session) -> tuple[str, ...]:
    """For a multi-user collection the date breaks ties, so that column has priority over the site column."""
    last = ("site", "first") if session.profile.is_personal else ("first", "site")
    return "title", "match", "score", "users", "fit", *last


@dataclass(frozen=True)
class ClusterSource:
    """A lazy reference to a cluster. Sources with equal `key` denote the same cluster. `tags` is set for a topic, `url`
    for a link.
    """

    name: str
    key: object
    resolve: Callable[[Collection], Cluster] = field(compare=False)
    tags: tuple[str, ...] = ()
    url: str = ""

    @classmethod
    def from_tags(cls, tags: Sequence[str]) -> ClusterSource | None:
        tag_tuple = tuple(tags)
        return (
            cls(" + ".join(tag_tuple), tag_tuple, lambda collection: collection.cluster(*tag_tuple), tag_tuple)
            if tag_tuple
            else None
        )


type ClusterQuery = Callable[[Collection, ClusterSource], Any]


def convert_plot_to_table(plot: Plot | None) -> AnyTable:
    """Returns the points of `plot` as a table for export. An HTML page shows the plot itself."""
    if plot is None:
        return Table.from_rows(["series", "x", "y"], [])
    x_name = plot.x_name or "period"
    y_name = plot.y_name or "value"
    rows = [
        {"series": series.name, x_name: x, y_name: y} for series in plot.series for x, y in plot.list_points(series)
    ]
    return replace(Table.from_rows(["series", x_name, y_name], rows), plot=plot)


def _make_cluster_query(query: Callable[[Cluster], Any]) -> ClusterQuery:
    return lambda collection, source: query(source.resolve(collection))


def _format_byline(link: Row) -> str:
    return f"{link['user']}, {link['time'][:10]}" if link["time"] else link["user"]


def _format_totals(cluster: Cluster, is_personal: bool) -> str:
    if cluster.note:
        return cluster.note
    if is_personal:
        return pluralize(len(cluster), "link")
    stats = cluster.stats()
    return " · ".join(
        [pluralize(stats["posts"], "post"), pluralize(stats["users"], "user"), pluralize(stats["urls"], "URL")]
    )


class ClusterViews:
    """A factory of views that share one cluster source. `set_source` updates all views created so far."""

    def __init__(self, session: Session, source: ClusterSource | None = None) -> None:
        self.session = session
        self._source = source
        self._views: list[tuple[AnyView, Callable[[ClusterSource], Query[Any]]]] = []

    def set_source(self, source: ClusterSource | None) -> None:
        self._source = source
        for view, make_query in self._views:
            view.set_query(make_query(source) if source else None)

    def prefetch_source(self, source: ClusterSource) -> None:
        for view, make_query in self._views:
            view.prefetch(make_query(source))

    def create_table_view(
        self,
        title: str,
        query: ClusterQuery,
        columns: Sequence[str] = (),
        empty_text: str = "",
        export_query: ClusterQuery | None = None,
    ) -> TableView:
        return self.bind_view(
            TableView(self.session, title, columns=columns, empty_text=empty_text), query, export_query or query
        )

    def create_urls_view(self) -> TableView:
        columns = get_url_columns(self.session)
        view = LinkList(self.session, "URLs", columns=columns)
        return self.bind_view(view, _make_cluster_query(Cluster.urls), _make_cluster_query(Cluster.bookmarks))

    def create_similar_view(self) -> TableView:
        view = LinkList(self.session, "Similar", columns=("title", "similarity"))

        def find_similar_links(collection: Collection, source: ClusterSource) -> AnyTable:
            return collection.similar_links(source.url)

        return self.bind_view(view, find_similar_links, find_similar_links)

    def create_notes_view(self) -> LinkCardView:
        def build_card(cluster: Cluster) -> LinkCard | None:
            rows = localize_times(cluster.notes(), self.session.timezone)[:_MAX_NOTE_COUNT]
            shows_byline = not self.session.profile.is_personal
            notes = [LinkNote(row["notes"], _format_byline(row) if shows_byline else "") for row in rows]
            return LinkCard(notes) if notes else None

        view = LinkCardView(self.session, "Notes", empty_text="There are no notes.")
        return self.bind_view(view, _make_cluster_query(build_card), _make_cluster_query(Cluster.notes))

    def create_users_view(self) -> TableView:
        columns = "user", "urls", "expertise", "reason", "first"
        return self.create_table_view("Users", _make_cluster_query(Cluster.users), columns)

    def create_earliest_view(self) -> TableView:
        return self.create_table_view(
            "Earliest", _make_cluster_query(Cluster.list_earliest_users), ("user", "first", "urls")
        )

    def create_posts_view(self, title: str, columns: Sequence[str]) -> TableView:
        return self.create_table_view(
            title, _make_cluster_query(lambda cluster: cluster.posts().sort("time", descending=True)), columns
        )

    def create_co_tags_view(self, title: str = "Tags") -> TableView:
        return self.create_table_view(title, _make_cluster_query(Cluster.tags), ("tag", "posts"), "No other tags.")

    def create_sites_view(self) -> TableView:
        return self.create_table_view("Sites", _make_cluster_query(Cluster.sites), ("site", "posts", "urls"))

    def create_raw_tags_view(self) -> TableView:
        return self.create_table_view(
            "Spellings", lambda collection, source: collection.spellings(source.tags[0]), ("spelling", "posts")
        )

    def create_related_view(self) -> TableView:
        columns = "tags", "overlap", "shared", "activity"
        return self.create_table_view(
            "Related", _make_cluster_query(Cluster.related), columns, "No topic shares its posts."
        )

    def create_narrower_view(self) -> TableView:
        return self.create_table_view(
            "Narrower", _make_cluster_query(Cluster.narrower), TOPIC_COLUMNS, "No topic has more tags than these."
        )

    def create_broader_view(self) -> TableView:
        return self.create_table_view(
            "Broader", _make_cluster_query(Cluster.broader), TOPIC_COLUMNS, "No topic is broader."
        )

    def create_outliers_view(self) -> TableView:
        def find_outliers(collection: Collection, source: ClusterSource) -> AnyTable:
            return collection.insights.misfits(*source.tags)

        return self.create_table_view("Misfits", find_outliers, ("title", "fit", "url"))

    def create_topics_view(self, url: str | None = None, user: str | None = None, site: str | None = None) -> TableView:
        """Lists the topics that contain the source's tags, or the topics of `url`, `user` or `site`."""

        def find_topics(collection: Collection, source: ClusterSource) -> AnyTable:
            return collection.topics(*source.tags, url=url, user=user, site=site)

        return self.create_table_view("Topics", find_topics, TOPIC_COLUMNS, "In no topic at this support.")

    def create_activity_view(self) -> PlotView:
        view = PlotView(self.session, "Activity", empty_text="No post has a date.")
        return self.bind_view(
            view,
            _make_cluster_query(Cluster.activity),
            _make_cluster_query(lambda cluster: convert_plot_to_table(cluster.activity())),
        )

    def create_summary_view(
        self, shows_name: bool = True, sentence: str = "", plot: Callable[[Collection], Plot] | None = None
    ) -> SummaryView:
        is_personal = self.session.profile.is_personal

        def build_summary(collection: Collection, source: ClusterSource) -> ClusterSummary:
            cluster = source.resolve(collection)
            monthly_plot = plot(collection) if plot else cluster.activity()
            return ClusterSummary(
                source.name, cluster.pin_name, _format_totals(cluster, is_personal), monthly_plot, sentence
            )

        return self.bind_view(SummaryView(self.session, shows_name=shows_name), build_summary, None)

    def bind_view[View: AnyView](self, view: View, query: ClusterQuery, export_query: ClusterQuery | None) -> View:
        """Registers `view`, so that it runs `query` whenever the source changes. `export_query` provides its exported
        rows.
        """
        view_title = view.title

        def format_export_name(name: str) -> str:
            return name if view_title in ("URLs", "Links") and name else " of ".join(filter(None, [view_title, name]))

        def make_query(source: ClusterSource) -> Query[Any]:
            export = None
            if export_query:
                # `source.name` may be private, so the title in the file comes from the exported collection.
                export = ViewExport(
                    format_export_name(source.name),
                    lambda collection: export_query(collection, source),
                    lambda collection: format_export_name(source.resolve(collection).name),
                )
            return Query(lambda collection: query(collection, source), source.key, export)

        self._views.append((view, make_query))
        view.set_query(make_query(self._source) if self._source else None)
        return view
