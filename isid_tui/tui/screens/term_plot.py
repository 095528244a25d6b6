"""One chart of any tags, topics and words."""

from dataclasses import dataclass, replace

from textual.app import ComposeResult

from isid_tui.api import AnyTable, Collection
from isid_tui.api.collection import get_period_unit
from isid_tui.model.settings import Subjects, Unit
from isid_tui.tui.controllers.cursor import CursorContext
from isid_tui.tui.dialogs.prompt import PromptChoice, create_menu
from isid_tui.tui.input.choices import get_next_choice
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.messages import OpenScreen
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.state.queries import Query, ViewExport
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.plots import TablePlotView
lazy from isid_tui.tui.dialogs.terms import TOPIC_SEPARATOR, create_terms_prompt


@dataclass(frozen=True)
class PlotRequest:
    """The arguments of `Collection.plot_terms`. If `by` is None, the data determines it."""

    terms: tuple[str, ...]
    share: bool = True
    by: Unit | None = None
    words: bool = False

    def build_table(self, collection: Collection) -> AnyTable:
        return collection.plot_terms(*self.terms, share=self.share, by=self.by, words=self.words)

    def build_query(self) -> Query[AnyTable | None]:
        # The note names the terms that were not found, which in an export may be private tags.
        export = ViewExport("Posts over time", lambda collection: self.build_table(collection).with_note(""))
        return Query(self.build_table, self, export)


def prompt_for_plot(cursor: CursorContext) -> None:
    """Prompts for terms, starting from the cursor's tag, topic or word, and opens their plot."""
    screen = cursor.screen
    name = cursor.word or TOPIC_SEPARATOR.join(cursor.tags)
    is_word = bool(cursor.word) or cursor.term_source is Subjects.WORDS

    def open_plot(terms: tuple[str, ...]) -> None:
        request = PlotRequest(terms, words=is_word and name in terms)
        screen.post_message(OpenScreen(TermPlotScreen(cursor.session, request)))

    create_terms_prompt(cursor.session, "Plot:", [name] if name else []).show(screen.app, open_plot)


class TermPlotScreen(ExplorerScreen):
    FEATURED_ACTIONS = ("share", "by", "add_term", "remove_term")
    FOOTER_LABELS = frozendict({"plot_terms": "edit"})

    def __init__(self, session: Session, request: PlotRequest) -> None:
        super().__init__(session, "Plot")
        self.request = request
        self.plot_view = TablePlotView(session, "Plot")
        self.commands.register(
            {
                "share": ScreenCommand(self._toggle_share, get_hint=lambda: "count" if self.request.share else "share"),
                "by": ScreenCommand(self._cycle_unit),
                "of": ScreenCommand(self._toggle_words, get_hint=lambda: "tags" if self.request.words else "words"),
                "add_term": ScreenCommand(self._prompt_for_more_terms),
                "remove_term": ScreenCommand(self._prompt_for_removal, lambda: len(self.request.terms) > 1),
                "plot_terms": ScreenCommand(self._prompt_for_all_terms),
            }
        )
        self._set_request(request)

    def compose_panes(self) -> ComposeResult:
        yield Pane(self.plot_view)

    def is_ready_for(self, key: str) -> bool:
        """The next unit depends on the one that the running query selects."""
        is_unit_key = key in self.session.keymap.actions["by"].keys.split()
        needs_unit = is_unit_key and self.request.by is None and self.plot_view.job is not None
        return not needs_unit and super().is_ready_for(key)

    def _get_binding_state(self) -> object:
        return super()._get_binding_state(), self.request

    def _set_request(self, request: PlotRequest) -> None:
        self.request = request
        subject = "Share of posts" if request.share else "Posts"
        self.plot_view.title = f"{subject} with these words" if request.words else subject
        self.plot_view.set_query(request.build_query())
        if self.is_mounted:
            self.update_footer()

    def _set_terms(self, terms: tuple[str, ...]) -> None:
        self._set_request(replace(self.request, terms=terms))

    def _toggle_share(self) -> None:
        self._set_request(replace(self.request, share=not self.request.share))

    def _toggle_words(self) -> None:
        self._set_request(replace(self.request, words=not self.request.words))

    def _cycle_unit(self) -> None:
        table = self.plot_view.result
        unit = self.request.by or get_period_unit(table[0]["period"] if table else None)
        self._set_request(replace(self.request, by=get_next_choice(list(Unit), unit)))

    def _prompt_for_all_terms(self) -> None:
        create_terms_prompt(self.session, "Plot:", self.request.terms).show(self.app, self._set_terms)

    def _prompt_for_more_terms(self) -> None:
        create_terms_prompt(self.session, "Add:", other_terms=self.request.terms).show(self.app, self._set_terms)

    def _prompt_for_removal(self) -> None:
        terms = self.request.terms
        menu = create_menu(self.session, "Remove:", [PromptChoice(term, term) for term in reversed(terms)])
        menu.show(self.app, lambda removed: self._set_terms(tuple(term for term in terms if term != removed)))
