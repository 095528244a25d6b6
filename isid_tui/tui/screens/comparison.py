"""Two filters side by side: the tags that distinguish each, and the tags that they share."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock

from textual.app import ComposeResult
from textual.containers import Horizontal

from isid_tui.api import AnyTable, Collection, Table
from isid_tui.model.keys import SiteKey, UserKey
from isid_tui.model.rows import ComparisonRow
from isid_tui.model.settings import ComparisonSide, Subjects
from isid_tui.tui.controllers.cursor import CursorContext, get_subject_tags
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.messages import OpenScreen
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.cluster_views import ClusterSource, ClusterViews
from isid_tui.tui.state.queries import Query, ViewExport
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.note_label import NoteLabel
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.query_view import AnyView, QueryView
from isid_tui.tui.widgets.table_view import TableView
lazy from isid_tui.api.queries.comparing import select_side
lazy from isid_tui.tui.dialogs.terms import TOPIC_SEPARATOR, create_filter_prompt, quote_name
lazy from isid_tui.tui.screens.details import DetailScreen

_COLUMNS = ("tag", "share_a", "share_b", "z_score")
_ANONYMOUS_TITLES = frozendict(
    {ComparisonSide.A: "More in A", ComparisonSide.BOTH: "In both", ComparisonSide.B: "More in B"}
)


@dataclass
class _SharedComparison:
    """Computes the comparison once for the three panes, whose queries run in separate threads."""

    filter_a: str
    filter_b: str
    _lock: Lock = field(default_factory=Lock)
    _cached: tuple[object, Table[ComparisonRow]] | None = None

    def build_query(self, side: ComparisonSide) -> Query[AnyTable]:
        def build_export_rows(collection: Collection) -> AnyTable:
            return self._build_table(side, collection).with_note("")

        def format_export_title(collection: Collection) -> str:
            # A filter may name a private tag.
            names = f" (A: {self.filter_a}, B: {self.filter_b})" if collection.settings.private else ""
            return _ANONYMOUS_TITLES[side] + names

        export = ViewExport(_ANONYMOUS_TITLES[side], build_export_rows, format_export_title)
        return Query(partial(self._build_table, side), export=export)

    def _build_table(self, side: ComparisonSide, collection: Collection) -> AnyTable:
        view = collection.snapshot.view
        with self._lock:
            if self._cached is None or self._cached[0] is not view:
                self._cached = view, collection.compare_clusters(self.filter_a, self.filter_b)
            comparison = self._cached[1]
        # A sort column would take the width of the shares in a narrow pane.
        table = replace(select_side(comparison, side), sorted_by=None)
        # An empty pane shows its note, which should explain only an empty comparison.
        return table if table or not comparison else table.with_note("")


def _format_cursor_filter(cursor: CursorContext) -> str:
    """Returns the filter for the cursor row's period, user, site, tag or topic, or else for the screen's subject."""
    if cursor.row and "period" in cursor.row:
        return f"date:{cursor.row['period']}"
    if cursor.word:
        return quote_name(cursor.word)
    for subject in cursor.row_subject, cursor.subject:
        if isinstance(subject, SiteKey | UserKey):
            return f"{'site' if isinstance(subject, SiteKey) else 'user'}:{quote_name(subject.name)}"
        if tags := get_subject_tags(subject):
            return quote_name(tags[0]) if len(tags) == 1 else TOPIC_SEPARATOR.join(tags)
    return ""


def _prompt_for_filters(
    cursor: CursorContext, text_a: str, text_b: str, on_result: Callable[[str, str], object]
) -> None:
    def prompt_for_second_filter(filter_a: str) -> None:
        prompt = create_filter_prompt(cursor.session, f"Compare {filter_a} with:", text_b, filter_a)
        prompt.show(cursor.screen.app, partial(on_result, filter_a))

    create_filter_prompt(cursor.session, "Compare:", text_a).show(cursor.screen.app, prompt_for_second_filter)


def prompt_for_comparison(cursor: CursorContext) -> None:
    """Prompts for two filters, starting from the cursor, and opens their comparison."""

    def open_comparison(filter_a: str, filter_b: str) -> None:
        cursor.screen.post_message(OpenScreen(ComparisonScreen(cursor.session, filter_a, filter_b)))

    _prompt_for_filters(cursor, _format_cursor_filter(cursor), "", open_comparison)


class ComparisonScreen(ExplorerScreen):
    FEATURED_ACTIONS = ("swap_sides", "compare_filters", "of", "next_pane")
    FOOTER_LABELS = frozendict({"compare_filters": "sides", "open": "links"})

    def __init__(self, session: Session, filter_a: str, filter_b: str) -> None:
        super().__init__(session, "Compare")
        self._views = {
            side: TableView(session, "", columns=_COLUMNS, empty_text="Nothing stands out.") for side in ComparisonSide
        }
        self._note_label = NoteLabel()
        self.commands.register(
            {
                "swap_sides": ScreenCommand(lambda: self._show_comparison(*reversed(self.filters))),
                "compare_filters": ScreenCommand(self._prompt_for_sides),
                "of": ScreenCommand(self._toggle_words, get_hint=lambda: "tags" if self._shows_words else "words"),
                "open": ScreenCommand(self._open_links, self.cursor.has_row),
            }
        )
        self._show_comparison(filter_a, filter_b)

    def compose_panes(self) -> ComposeResult:
        yield self._note_label
        with Horizontal():
            for view in self._views.values():
                yield Pane(view, shows_note=False)

    def on_query_view_changed(self, event: QueryView.Changed) -> None:
        notes = (view.table.note for view in self._views.values() if view.table and view.is_current)
        self._note_label.show_note(next(notes, ""))

    @property
    def _shows_words(self) -> bool:
        return (self.term_source or self.session.profile.subjects) is Subjects.WORDS

    def _get_binding_state(self) -> object:
        return super()._get_binding_state(), self.term_source

    def _show_comparison(self, filter_a: str, filter_b: str) -> None:
        self.filters: tuple[str, str] = filter_a, filter_b
        comparison = _SharedComparison(filter_a, filter_b)
        titles = f"More in {filter_a}", "In both", f"More in {filter_b}"
        for (side, view), title in zip(self._views.items(), titles, strict=True):
            view.title = title
            view.set_query(comparison.build_query(side))

    def _prompt_for_sides(self) -> None:
        _prompt_for_filters(self.cursor, *self.filters, self._show_comparison)

    def _toggle_words(self) -> None:
        self.term_source = Subjects.TAGS if self._shows_words else Subjects.WORDS
        self._show_comparison(*self.filters)

    def _open_links(self) -> None:
        assert self.cursor.row
        side = self.cursor.row["side"]
        filter_a, filter_b = self.filters
        filters = {ComparisonSide.A: [filter_a], ComparisonSide.B: [filter_b]}.get(side, [filter_a, filter_b])
        screen = _create_links_screen(self.session, self.cursor.row["tag"], filters)
        screen.term_source = self.term_source
        self.post_message(OpenScreen(screen))


def _create_links_screen(session: Session, tag: str, filters: list[str]) -> DetailScreen:
    """Shows the links of `tag` under one filter, or under two, one above the other."""

    def create_views(text: str) -> ClusterViews:
        source = ClusterSource(f"{tag} in {text}", (tag, text), lambda collection: collection.select_posts(text, tag))
        return ClusterViews(session, source)

    clusters = list(map(create_views, filters))
    url_views = [cluster.create_urls_view() for cluster in clusters]
    for view, text in zip(url_views, filters, strict=True):
        view.title = f"URLs in {text}"
    first = clusters[0]
    groups: list[list[AnyView]]
    if len(clusters) > 1:
        groups = [[url_views[0]], [], [url_views[1]], []]
    else:
        groups = [[url_views[0]], [], [first.create_co_tags_view("Used with")], [first.create_sites_view()]]
    # Without a subject, an edit of "every link of this tag" is not offered, which would reach beyond the filter.
    return DetailScreen(session, tag, None, first.create_summary_view(), groups)
