"""Screen 6: all links, with the details of the selected link. The filter performs a full-text search."""

from isid_tui.api import AnyTable, Collection, Row
from isid_tui.model.settings import Subjects
from isid_tui.output.terminal.cells import format_link_score
from isid_tui.text.escaping import pluralize
from isid_tui.tui.screens.master_detail import MasterDetailScreen
from isid_tui.tui.screens.row_details import LinkDetails
from isid_tui.tui.state.queries import Query, ViewExport
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.link_card import LinkCard, LinkNote
from isid_tui.tui.widgets.link_list import LinkList

_SEARCH_HINT = "words #tag -word OR site: date: is:"


class LinksScreen(MasterDetailScreen):
    FEATURED_ACTIONS = ("tag", "mark", "suggestions")
    FOOTER_LABELS = frozendict({"filter": "search"})
    term_source = Subjects.TAGS

    def __init__(self, session: Session) -> None:
        columns = "title", "match", "score", "tags", "time", "user"
        # An export has only the exact matches.
        query = Query(_list_links, export=ViewExport("Links", Collection.links))
        main_view = LinkList(session, "Links", query, columns, "There are no links here.")
        main_view.enable_semantic_search()
        super().__init__(session, main_view, LinkDetails(self._build_link_card))

    def _build_link_card(self, collection: Collection, row: Row) -> LinkCard:
        facts = [(row["time"] or "")[:10]]
        if row.get("score") is not None:
            facts.append(f"score {format_link_score(row['score'])}")
        if not collection.is_personal:
            other_user_count = len(collection.cluster(url=row["url"])) - 1
            facts.append(
                f"saved by {row['user']}" + (f" and {pluralize(other_user_count, 'other')}" if other_user_count else "")
            )
        facts += [state for state in ("approximate", "private", "dead") if row.get(state)]
        notes = [LinkNote(row["notes"])]
        displayed_text = " ".join([*row["notes"].split(), ", ".join(row["tags"])])
        if row.get("match") and row["match"].strip("…") not in displayed_text:
            notes.append(LinkNote(row["match"], "Found in:"))
        tags = ", ".join(row["tags"]) or f"No tags. Press {self.session.keymap.get_key_name('tag')} to add some."
        search_terms = self.main_view.table.search_terms if self.main_view.table else ()
        return LinkCard(notes, row["title"], row["url"], tags, " · ".join(filter(None, facts)), search_terms)

    async def prompt_for_filter(self) -> None:
        if self.panes.active_table is self.main_view:
            await self.panes.open_filter_box("/", self.main_view.table_state.filter, _SEARCH_HINT, has_completion=True)
        else:
            await super().prompt_for_filter()


def _list_links(collection: Collection) -> AnyTable:
    return collection.links(forgiving=True)
