"""The detail screen of a trend row: the period's links, their users, and the co-occurring tags."""

from isid_tui.api import AnyTable, Collection, Row
from isid_tui.model.keys import TopicKey, UrlKey
from isid_tui.model.plot_data import Plot
from isid_tui.model.settings import Count, TrendOf
from isid_tui.output.terminal import cells
from isid_tui.text.escaping import pluralize
from isid_tui.tui.screens.cluster_views import ClusterSource, ClusterViews
from isid_tui.tui.screens.trends.options import TrendPeriods
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.query_view import AnyView
lazy from isid_tui.tui.screens.details import DetailScreen


def create_why_screen(session: Session, calendar: TrendPeriods, row: Row) -> DetailScreen:
    spec = calendar.spec
    url = row["url"] if spec.of is TrendOf.URLS else None
    tags = (row["tag"],) if "tag" in row else tuple(row.get("tags", ()))
    name = f"{calendar.trends.get_item_name(row)} in {row['period']}"
    cluster = ClusterViews(
        session, ClusterSource(name, name, lambda collection: spec.get_trends(collection).why(row), tags)
    )

    def plot_counts(collection: Collection) -> Plot:
        return spec.get_trends(collection).plot([row], row["period"])

    def list_new_users(collection: Collection, _: ClusterSource) -> AnyTable:
        return spec.get_trends(collection).why(row, counted=True).users()

    users: list[AnyView] = [] if session.profile.is_personal else [cluster.create_users_view()]
    if users and calendar.count is Count.USERS:
        users.insert(0, cluster.create_table_view("New users", list_new_users, ("user", "urls", "first")))
    groups: list[list[AnyView]] = [
        [cluster.create_urls_view()],
        users,
        [cluster.create_topics_view(url=url)] if url or tags else [cluster.create_co_tags_view()],
        [cluster.create_co_tags_view("Used with"), cluster.create_sites_view()]
        if url or tags
        else [cluster.create_sites_view()],
    ]
    sentence = (
        f"{_describe_significance(row, calendar.trends.observation_unit)} {_describe_change(row, calendar.count)}"
    )
    summary = cluster.create_summary_view(sentence=sentence, plot=plot_counts)
    return DetailScreen(session, name, UrlKey(url) if url else TopicKey(tags), summary, groups, sentence)


def _describe_significance(row: Row, count_noun: str) -> str:
    significance = "beyond chance" if row["real"] else "which may be chance"
    baseline = cells.format_number("usual", row["usual"])
    return f"{pluralize(row['actual'], count_noun)} against a usual {baseline}, {significance}."


def _describe_change(row: Row, count: Count) -> str:
    direction = "above" if row["sigmas"] >= 0 else "below"
    noun = f"{count.noun[0].upper()}{count.noun[1:]}s"
    return (
        f"{noun}: {row['f0']:,} before, {row['f1']:,} now, {abs(row['sigmas']):,.1f} standard deviations {direction} "
        f"the {cells.format_number('expected', row['expected'])} expected from the previous period."
    )
