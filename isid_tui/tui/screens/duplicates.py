"""Lists probable synonyms and narrower tags for the user to accept or reject."""

from textual.app import ComposeResult
from textual.containers import Horizontal

from isid_tui.api import Row
from isid_tui.api.curation.curator import is_accepted_synonym
from isid_tui.model.settings import Subjects
from isid_tui.output.terminal.cells import fit_to_width
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.cluster_views import ClusterSource, ClusterViews
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.table_view import TableView
lazy from isid_tui.tui.dialogs.threshold import ThresholdDialog

_COLUMNS = ("tag", "posts", "relation", "into", "into_posts", "score", "use", "reason")
_PAIR_COLUMNS = ("tag", "into")


class DuplicatesScreen(ExplorerScreen):
    FEATURED_ACTIONS = ("undo",)
    REPLACES_ITSELF = True
    ALWAYS_BENEFITS_FROM_MODEL = True
    main_view: TableView
    term_source = Subjects.TAGS

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Duplicates")
        query = Query(lambda collection: collection.curate.duplicates())
        self.main_view = TableView(session, "Possible duplicates", query, _COLUMNS)
        self._main_pane = Pane(self.main_view, classes="upper")
        self.main_view.is_master = True
        self._cluster_views = [ClusterViews(session) for _ in _PAIR_COLUMNS]
        self._link_views = [cluster.create_urls_view() for cluster in self._cluster_views]
        self.commands.register(
            {
                "yes": ScreenCommand(self._accept_pair, self._has_pair, self._get_accept_hint),
                "no": ScreenCommand(self._reject_pair, self._has_pair),
                "swap": ScreenCommand(self._merge_reversed_pair, lambda: self._has_pair() and not self._is_narrower()),
                "family": ScreenCommand(self._merge_group, lambda: len(self._duplicate_group) > 1),
                "merge_all": ScreenCommand(self._merge_above_threshold, self._has_pair),
            }
        )

    def compose_panes(self) -> ComposeResult:
        yield self._main_pane
        yield Horizontal(*map(Pane, self._link_views), classes="lower")

    def show_row_details(self, row: Row | None) -> None:
        group_label = sanitize_line(", ".join(self._duplicate_group)) if len(self._duplicate_group) > 1 else ""
        self._main_pane.set_caption(
            fit_to_width(group_label and f"family: {group_label}", self.size.width // 2).rstrip()
        )
        for column, cluster, links in zip(_PAIR_COLUMNS, self._cluster_views, self._link_views, strict=True):
            links.title = row[column] if row else ""
            cluster.set_source(ClusterSource.from_tags([row[column]] if row else []))

    def _has_pair(self) -> bool:
        return self.main_view.row is not None

    def _is_narrower(self) -> bool:
        row = self.main_view.row
        return row is not None and not is_accepted_synonym(row)

    def _get_accept_hint(self) -> str:
        return "move under" if self._is_narrower() else ""

    def _accept_pair(self) -> None:
        tag, into = self._get_tag_pair()
        if self._is_narrower():
            self.curation.submit_decision(lambda collection: collection.curate.move(tag, into))
        else:
            self.curation.submit_decision(lambda collection: collection.curate.merge(tag, into))

    def _merge_reversed_pair(self) -> None:
        tag, into = self._get_tag_pair()
        self.curation.submit_decision(lambda collection: collection.curate.merge(into, tag))

    def _merge_group(self) -> None:
        _, into = self._get_tag_pair()
        pairs = [(tag, into) for tag in self._duplicate_group]
        self.curation.submit_decision(lambda collection: collection.curate.merge_all(pairs))

    def _merge_above_threshold(self) -> None:
        table = self.main_view.table
        assert table

        def merge_pairs(min_score: float) -> None:
            pairs = ((row["tag"], row["into"]) for row in table if is_accepted_synonym(row, min_score))
            self.curation.submit_decision(lambda collection: collection.curate.merge_all(pairs))

        scores = [row["score"] for row in table.without("family", "use") if is_accepted_synonym(row)]
        dialog = ThresholdDialog(
            self.session, "Merge synonyms scoring at least:", lambda: scores, "pair", default_threshold=0.9
        )
        dialog.show(self.app, merge_pairs)

    def _reject_pair(self) -> None:
        tag, into = self._get_tag_pair()
        self.curation.submit_decision(lambda collection: collection.curate.keep_apart(tag, into))

    @property
    def _duplicate_group(self) -> list[str]:
        return self.main_view.row["family"] if self.main_view.row else []

    def _get_binding_state(self) -> object:
        return super()._get_binding_state(), len(self._duplicate_group) > 1, self._is_narrower()

    def _get_tag_pair(self) -> tuple[str, str]:
        assert self.main_view.row
        return self.main_view.row["tag"], self.main_view.row["into"]
