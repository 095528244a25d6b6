"""Rating the top URLs of random topics, as in the ISID paper's review."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Label

from isid_tui.api import AnyTable, Row
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.table_view import TableView

_RATING_ACTIONS = [f"rate_{score}" for score in range(1, 6)]


def _make_sample_query(seed: int) -> Query[AnyTable]:
    return Query(lambda collection: collection.insights.review(seed), seed)


class ReviewScreen(ExplorerScreen):
    FEATURED_ACTIONS = ("browse", "undo")
    SHOWS_SCREEN_KEYS = False
    main_view: TableView

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Review")
        self._seed = 0
        self._question_label = Label(classes="question")
        self.main_view = TableView(
            session, "Review", _make_sample_query(self._seed), ("title", "rating", "topic", "url")
        )
        self.main_view.is_master = True
        self.commands.register({"redraw_sample": ScreenCommand(self._redraw_sample)})
        for score, action_id in enumerate(_RATING_ACTIONS, start=1):
            self.commands.register({action_id: ScreenCommand(partial(self._rate_row, score))})

    def compose_panes(self) -> ComposeResult:
        averages = TableView(self.session, "Averages", Query(lambda collection: collection.insights.ratings()))
        yield self._question_label
        yield Pane(self.main_view, classes="upper")
        yield Pane(averages, classes="lowest")

    def show_row_details(self, row: Row | None) -> None:
        question = Content()
        if row:
            lowest, middle, highest = map(self.session.keymap.get_key_name, _RATING_ACTIONS[::2])
            scale = f"{lowest} unrelated … {middle} neutral … {highest} highly related"
            topic = sanitize_line(" + ".join(row["topic"]))
            question = Content.assemble("How well does this page fit ", (topic, "bold"), "?\n", (scale, "$accent"))
        self._question_label.update(question, layout=False)

    def _redraw_sample(self) -> None:
        self._seed += 1
        self.main_view.set_query(_make_sample_query(self._seed))

    def _rate_row(self, score: int) -> None:
        if row := self.main_view.row:
            self.curation.submit_decision(lambda collection: collection.curate.rate(row["topic"], row["url"], score))
            self.main_view.action_down()
