"""The detail panes of master-detail screens: for a tag or topic, and for a link."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.containers import Horizontal
from textual.widget import Widget

from isid_tui.api import Collection, Row
from isid_tui.tui.screens.breakpoints import Breakpoint
from isid_tui.tui.screens.cluster_views import ClusterSource, ClusterViews
from isid_tui.tui.state.queries import Query
from isid_tui.tui.widgets.link_card import LinkCard, LinkCardView
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.query_view import AnyView


@dataclass(frozen=True)
class TagDetails:
    """For rows that are tags or topics.

    `create_views` returns the primary view, which gets the largest pane, and the secondary views in priority order.
    """

    create_views: Callable[[ClusterViews], tuple[AnyView, Sequence[AnyView]]]

    def get_row_source(self, row: Row) -> ClusterSource | None:
        return ClusterSource.from_tags((row["tag"],) if "tag" in row else row["tags"])

    def show_row(self, row: Row | None) -> None:
        """All views follow the cluster source, so there is nothing to update."""

    def create_panes(self, cluster: ClusterViews, breakpoint: Breakpoint) -> list[Widget]:
        primary_view, secondary_views = self.create_views(cluster)
        if breakpoint is Breakpoint.NARROW:
            if cluster.session.profile.is_personal:
                # The title, site and date columns need the full width.
                return [
                    cluster.create_summary_view(),
                    Pane(primary_view, *secondary_views, cluster.create_activity_view(), classes="row"),
                ]
            return [
                cluster.create_summary_view(),
                Horizontal(Pane(primary_view, cluster.create_activity_view(), classes="large"), Pane(*secondary_views)),
            ]
        single_pane_count = 1 if breakpoint is Breakpoint.WIDE else 2
        groups = [*([view] for view in secondary_views[:single_pane_count]), secondary_views[single_pane_count:]]
        return [
            Pane(cluster.create_summary_view(shows_name=False), classes="summary"),
            Pane(primary_view, classes="row"),
            Horizontal(*(Pane(*group) for group in groups if group)),
        ]


class LinkDetails:
    """For rows that are links. `build_card` runs in a worker thread."""

    def __init__(self, build_card: Callable[[Collection, Row], LinkCard]) -> None:
        self._build_card = build_card

    def get_row_source(self, row: Row) -> ClusterSource:
        url = row["url"]
        return ClusterSource(row["title"] or url, url, lambda collection: collection.cluster(url=url), url=url)

    def show_row(self, row: Row | None) -> None:
        self._card_view.set_query(
            Query(lambda collection: self._build_card(collection, row), dict(row)) if row else None
        )

    def create_panes(self, cluster: ClusterViews, breakpoint: Breakpoint) -> list[Widget]:
        self._card_view = LinkCardView(cluster.session, "Link")
        secondary_views: list[AnyView] = [cluster.create_similar_view()]
        if not cluster.session.profile.is_personal:
            secondary_views.append(cluster.create_posts_view("Saved by", ("user", "score", "tags", "time")))
        if breakpoint is Breakpoint.NARROW:
            return [Pane(self._card_view, *secondary_views)]
        if breakpoint is Breakpoint.WIDE:
            return [Pane(self._card_view), Pane(*secondary_views)]
        return [Pane(self._card_view), Horizontal(*map(Pane, secondary_views))]
