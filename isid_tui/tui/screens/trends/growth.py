"""The long-term view of Trends: what gains or loses share, above a plot of the cursor row."""

from textual.app import ComposeResult

from isid_tui.api import AnyTable, Collection, Row
from isid_tui.model.keys import TagKey
from isid_tui.model.settings import Subjects, TrendOf
from isid_tui.tui.input.choices import get_next_choice
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.messages import GoBack, OpenDetails
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.note_label import NoteLabel
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.plots import TablePlotView
from isid_tui.tui.widgets.query_view import QueryView
from isid_tui.tui.widgets.table_view import TableView
lazy from isid_tui.tui.dialogs.terms import TOPIC_SEPARATOR
lazy from isid_tui.tui.screens.term_plot import PlotRequest

_ITEM_TYPES = (TrendOf.TAGS, TrendOf.TOPICS, TrendOf.WORDS)
# A table has only one of the first three.
_COLUMNS = ("tag", "tags", "word", "annual_change", "start_share", "end_share", "activity", "q_value", "peak")
_WIDE_COLUMNS = ("posts", "since")


class GrowthScreen(ExplorerScreen):
    FEATURED_ACTIONS = ("of", "falling", "plot_terms")
    FOOTER_LABELS = frozendict({"growth": "close"})
    main_view: TableView

    def __init__(self, session: Session, of: TrendOf = TrendOf.TAGS, falling: bool = False) -> None:
        super().__init__(session, "Growth")
        self.main_view = TableView(session, "Growth", columns=(*_COLUMNS, *_WIDE_COLUMNS))
        self.main_view.is_master = True
        self.plot_view = TablePlotView(session, "Share of posts")
        self._note_label = NoteLabel()
        self._default_open_command = self.commands["open"]
        self.commands.register(
            {
                "growth": ScreenCommand(lambda: self.post_message(GoBack())),
                "of": ScreenCommand(lambda: self._show_growth(get_next_choice(_ITEM_TYPES, self._of), self._falling)),
                "falling": ScreenCommand(
                    lambda: self._show_growth(self._of, not self._falling),
                    get_hint=lambda: "growing" if self._falling else "declining",
                ),
                "open": ScreenCommand(self._open_row, self.cursor.has_row),
            }
        )
        self._show_growth(of if of in _ITEM_TYPES else TrendOf.TAGS, falling)

    def compose_panes(self) -> ComposeResult:
        yield Pane(self.main_view, classes="upper", shows_note=False)
        yield self._note_label
        yield Pane(self.plot_view, classes="lower")

    def on_query_view_changed(self, event: QueryView.Changed) -> None:
        if event.view is self.main_view:
            # An empty table shows its note itself.
            self._note_label.show_note(self.main_view.table.note if self.main_view.table else "")

    def show_row_details(self, row: Row | None) -> None:
        if row is None:
            self.plot_view.title = "Share of posts"
            self.plot_view.set_query(None)
            return
        name = row.get("tag") or row.get("word") or TOPIC_SEPARATOR.join(row["tags"])
        self.plot_view.title = f"{name}: share of posts"
        self.plot_view.set_query(PlotRequest((name,), words="word" in row).build_query())

    def _get_binding_state(self) -> object:
        return super()._get_binding_state(), self._falling

    def _show_growth(self, of: TrendOf, falling: bool) -> None:
        def estimate_growth(collection: Collection) -> AnyTable:
            return collection.estimate_growth(of, falling)

        self._of: TrendOf = of
        self._falling: bool = falling
        self.main_view.title = f"{of.capitalize()} {'losing' if falling else 'gaining'} share"
        self.main_view.set_query(Query(estimate_growth, (of, falling)))

    def _open_row(self) -> None:
        if word := self.cursor.word:
            self.post_message(OpenDetails(TagKey(word), term_source=Subjects.WORDS))
        else:
            self._default_open_command.run()
