"""What the latest export added, modified and removed."""

from isid_tui.api import Collection
from isid_tui.tui.screens.lists import ListScreen
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session


class ChangesScreen(ListScreen):
    FEATURED_ACTIONS = ("tag",)

    def __init__(self, session: Session) -> None:
        columns = "title", "change", "details", "suggested", "user"
        super().__init__(session, "Changes", Query(Collection.list_changes), columns)
