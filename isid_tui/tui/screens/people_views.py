"""Views of communities and of users' rankings, for the People screen and for detail screens."""

from isid_tui.api import AnyTable, Cluster, Collection
from isid_tui.model.keys import CommunityKey
from isid_tui.tui.screens.cluster_views import ClusterSource, ClusterViews
from isid_tui.tui.widgets.link_list import LinkList
from isid_tui.tui.widgets.table_view import TableView

RECOMMENDATION_COLUMNS = ("title", "score", "reason")


def make_community_source(key: CommunityKey) -> ClusterSource:
    def resolve_cluster(collection: Collection) -> Cluster:
        # Without private posts, or after a decision, the community may have another name.
        cluster = collection.get_community(key.name).cluster
        return cluster if len(cluster) else collection.get_community(key.tag).cluster

    return ClusterSource(key.name, key, resolve_cluster)


class PeopleViews(ClusterViews):
    def create_members_view(self) -> TableView:
        """The source must be a community."""

        def list_members(collection: Collection, source: ClusterSource) -> AnyTable:
            return collection.get_community(source.resolve(collection).subject or source.name).members

        return self.create_table_view("Members", list_members, ("user", "centrality", "reason"))

    def create_specialities_view(self) -> TableView:
        """The source's name must be a user, as for all the following views."""
        return self.create_table_view(
            "Specialities",
            lambda collection, source: collection.list_specialities(source.name),
            ("tag", "posts", "reason"),
        )

    def create_communities_view(self) -> TableView:
        return self.create_table_view(
            "Communities",
            lambda collection, source: collection.find_communities(source.name).mark_as_sorted("similarity", True),
            ("name", "users", "similarity", "reason"),
        )

    def create_similar_users_view(self) -> TableView:
        return self.create_table_view(
            "Similar people",
            lambda collection, source: collection.similar_users(source.name),
            ("user", "similarity", "urls", "reason"),
            empty_text="Nobody shares a tag.",
        )

    def create_recommendations_view(self) -> TableView:
        def recommend_links(collection: Collection, source: ClusterSource) -> AnyTable:
            return collection.recommend_links(source.name)

        view = LinkList(self.session, "Recommended", columns=RECOMMENDATION_COLUMNS)
        view.lists_unsaved_links = True
        return self.bind_view(view, recommend_links, recommend_links)
