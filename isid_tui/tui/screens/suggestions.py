"""Lists untagged links with their suggested tags."""

from dataclasses import replace

from isid_tui.api import Collection, Row
from isid_tui.model.settings import Subjects
from isid_tui.output.terminal.cells import format_predictions
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.screens.master_detail import MasterDetailScreen
from isid_tui.tui.screens.row_details import LinkDetails
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.link_card import LinkCard, LinkNote
from isid_tui.tui.widgets.link_list import LinkList
lazy from isid_tui.api.curation.curator import select_accepted_tags
lazy from isid_tui.tui.dialogs.threshold import ThresholdDialog


class SuggestionsScreen(MasterDetailScreen):
    FEATURED_ACTIONS = ("tag", "undo")
    REPLACES_ITSELF = True
    term_source = Subjects.TAGS
    main_view: LinkList

    def __init__(self, session: Session, filter: str = "") -> None:
        query = Query(lambda collection: collection.insights.suggestions())
        main_view = LinkList(session, "Suggested tags", query, ("title", "suggested", "confidence"))
        super().__init__(session, main_view, LinkDetails(self._build_link_card))
        self.main_view.table_state = replace(self.main_view.table_state, filter=filter)
        self.commands.register(
            {
                "accept": ScreenCommand(self._accept_selected, self._can_accept),
                "accept_all": ScreenCommand(self._accept_above_threshold, self._can_accept),
            }
        )

    def _build_link_card(self, collection: Collection, row: Row) -> LinkCard:
        notes = [LinkNote(note["notes"]) for note in collection.cluster(url=row["url"]).notes()[:1]]
        accepted = ", ".join(select_accepted_tags(row))
        facts = f"Press {self.session.keymap.get_key_name('accept')} to add {accepted}." if accepted else ""
        return LinkCard(notes, row["title"], row["url"], format_predictions(row), facts)

    def _can_accept(self) -> bool:
        return self.main_view.row is not None and self.panes.active_view is self.main_view

    def _accept_selected(self) -> None:
        table = self.main_view.table
        marked = self.main_view.marked_links
        row = self.main_view.row
        assert table and row

        def accept_selected(collection: Collection, user: str | None) -> str:
            if marked is None:
                return collection.curate.accept([row], user=user)
            raw_urls = set(marked.get_urls())
            suggestions = collection.insights.suggestions()
            return collection.curate.accept(
                (suggestion for suggestion in suggestions if suggestion["url"] in raw_urls), user=user
            )

        self.curation.submit_edit(accept_selected)

    def _accept_above_threshold(self) -> None:
        table = self.main_view.table
        assert table

        def accept_above(min_confidence: float) -> None:
            self.curation.submit_edit(
                lambda collection, user: collection.curate.accept(table, min_confidence, user=user)
            )

        def get_max_confidences() -> list[float]:
            return [max(confidences, default=0) for confidences in table.column("confidence")]

        ThresholdDialog(
            self.session, "Accept tags with confidence at least:", get_max_confidences, "link", default_threshold=0.8
        ).show(self.app, accept_above)
