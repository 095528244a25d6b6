"""Shows a pruning plan: its effect, the vocabulary, each tag's action and the changed links."""

from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal

from isid_tui.api import AnyTable, Collection, Row
from isid_tui.api.curation.pruning_review import PruningReview
from isid_tui.model.errors import IsidError
from isid_tui.model.pruning import PruningSummary
from isid_tui.model.settings import Subjects
from isid_tui.text.escaping import pluralize
from isid_tui.tui.controllers.rows import RowController
from isid_tui.tui.dialogs.confirm import request_confirmation
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.messages import GoBack, SaveDecision
from isid_tui.tui.notifications import notify_user
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.input_gate import InputGate
from isid_tui.tui.screens.pruning.overrides import DraftController
from isid_tui.tui.screens.pruning.preview import PlanPreview, compute_preview
from isid_tui.tui.screens.pruning.summary import PlanSummaryView
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.reason_label import ReasonLabel
from isid_tui.tui.widgets.table_view import TableView
from isid_tui.tui.widgets.tag_list import TagList

_LINK_COLUMNS = ("title", "old_tags", "new_tags", "reason")
_REPLACEMENT_COLUMNS = ("title", "new_tags", "confidence", "old_tags", "reason")
type _TableSelector = Callable[[PruningReview], AnyTable]


class PruningScreen(ExplorerScreen):
    FEATURED_ACTIONS = ("next_tab",)
    FOOTER_LABELS = frozendict({"open": "", "quit": "", "undo": ""})
    # Keys change the draft here, so the commands that save a decision at once are left out.
    SHOWS_COLLECTION = False
    ALWAYS_BENEFITS_FROM_MODEL = True
    term_source = Subjects.TAGS
    main_view: TableView

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Prune")
        self._drafts = DraftController(self.cursor, self._request_plan)
        self._summary_view = PlanSummaryView(session, self._show_plan)
        self._plan_selectors = self._create_plan_lists()
        self._plan_pane = Pane(*self._plan_selectors, classes="large")
        self.main_view = next(iter(self._plan_selectors))
        self._merged_view = TagList(
            session, "Merged into it", None, ("tag", "posts", "reason"), "Nothing is merged here."
        )
        self._tag_links_view = TableView(session, "Its links", None, _LINK_COLUMNS, "None of its links changes.")
        self._link_selectors = self._create_link_lists()
        self.reason_label = ReasonLabel()
        self.commands.register(RowController(self.cursor).build_commands())
        self.commands.register(self._drafts.build_commands())
        self.commands.register({"apply_plan": ScreenCommand(self._confirm_plan, self._can_apply)})
        self._request_plan()

    def compose_panes(self) -> ComposeResult:
        yield self._summary_view
        yield Horizontal(self._plan_pane, Pane(self._merged_view), classes="upper")
        yield Pane(self._tag_links_view, *self._link_selectors, classes="lower")

    def go_back(self) -> None:
        table = self.panes.active_table
        is_leaving = not self.maximized and not (table and table.table_state.filter)
        super().go_back()
        if is_leaving and self._preview and (count := len(self._preview.draft.overrides)):
            key = self.session.keymap.get_key_name("prune")
            notify_user(
                self.app, f"Nothing was pruned. Press {key} to continue with your {pluralize(count, 'override')}."
            )

    def handle_pane_activated(self, pane: Pane) -> None:
        if pane is self._plan_pane and isinstance(pane.view, TableView) and pane.view is not self.main_view:
            self.main_view = pane.view
            self.show_row_details(pane.view.row)

    def show_row_details(self, row: Row | None) -> None:
        tag = row["tag"] if row else ""
        # For a merged tag, the list shows all the tags that have the same target.
        target = (row["into"] or tag) if row else ""
        self._merged_view.title = f"Merged into {target}" if target else "Merged into it"
        self._tag_links_view.title = f"Changed links of {tag}" if tag else "Changed links"
        self._set_table(self._merged_view, partial(PruningReview.list_merged_into, tag=target), target)
        self._set_table(self._tag_links_view, partial(PruningReview.list_changes_of, tag=tag), tag)

    @property
    def _preview(self) -> PlanPreview | None:
        return self._summary_view.result

    def _create_plan_lists(self) -> dict[TableView, _TableSelector]:
        key = self.session.keymap.get_key_name
        override_hint = (
            f"{key('plan_keep')} keeps a tag, {key('plan_remove')} removes it, {key('plan_merge')} merges it."
        )
        lists: list[tuple[str, tuple[str, ...], str, _TableSelector]] = [
            ("Kept", ("posts", "merged"), "No tag is kept.", PruningReview.list_kept),
            ("Merged", ("posts", "into"), "No tag is merged.", partial(PruningReview.list_tags, action="merge")),
            ("Removed", ("posts",), "No tag is removed.", partial(PruningReview.list_tags, action="remove")),
            ("All", ("posts", "action", "into"), "No link has a tag.", PruningReview.list_tags),
            ("Overrides", ("override",), override_hint, PruningReview.list_overridden),
        ]
        selectors: dict[TableView, _TableSelector] = {}
        for title, columns, empty_text, select_table in lists:
            view = TagList(self.session, title, None, ("tag", *columns, "reason"), empty_text)
            view.is_master = True
            selectors[view] = select_table
        return selectors

    def _create_link_lists(self) -> dict[TableView, _TableSelector]:
        all_view = TableView(self.session, "All changed", None, _LINK_COLUMNS, "No link changes.")
        untagged_view = TableView(self.session, "Left with none", None, _LINK_COLUMNS, "No link loses its last tag.")
        replaced_view = TableView(self.session, "Replaced", None, _REPLACEMENT_COLUMNS, "No link gets another tag.")
        return {
            replaced_view: PruningReview.list_replaced_links,
            all_view: PruningReview.list_changes,
            untagged_view: PruningReview.list_untagged_links,
        }

    def _request_plan(self) -> None:
        draft = self._drafts.draft
        self._summary_view.set_query(Query(lambda collection: compute_preview(collection, draft), draft))

    def _show_plan(self) -> None:
        for view, select_table in (self._plan_selectors | self._link_selectors).items():
            self._set_table(view, select_table)
        self.show_row_details(self.main_view.row)

    def _set_table(self, view: TableView, select_table: _TableSelector, tag: str = "") -> None:
        """The cursor keeps its row in a new plan, as long as `tag` is the same."""
        if preview := self._preview:
            view.set_query(Query(lambda _: select_table(preview.review), (preview, tag), cursor_scope=tag))

    def _can_apply(self) -> bool:
        return self._preview is not None and not self._preview.error

    def _get_binding_state(self) -> object:
        return super()._get_binding_state(), self._can_apply()

    def _confirm_plan(self) -> None:
        preview = self._preview
        assert preview
        summary = preview.review.plan.summary
        if summary.tags_after == summary.tags_before:
            raise IsidError("This plan keeps every tag, so there is nothing to apply.")

        def apply_plan(collection: Collection) -> str:
            return collection.curate.prune(preview.review.plan)

        def save_decision() -> None:
            self.post_message(SaveDecision(apply_plan))
            self.post_message(GoBack())

        request_confirmation(self.app, self.session, _format_question(summary), save_decision)

    def _create_input_gate(self) -> InputGate:
        views = [self._summary_view, *super()._create_input_gate().views]
        return InputGate(views, self.session.decision_jobs)


def _format_question(summary: PruningSummary) -> str:
    loss = "No link loses its last tag."
    if summary.untagged_links:
        loss = f"{pluralize(summary.untagged_links, 'link')} would be left with no tag."
    uncertainty = f" ({summary.uncertain_links:,} uncertain)" if summary.uncertain_links else ""
    return (
        f"Prune {pluralize(summary.tags_before, 'tag')} to {summary.tags_after:,}, by merging {summary.merged_tags:,} "
        f"and removing {summary.removed_tags:,}? "
        f"{pluralize(summary.replaced_links, 'link')} would get another tag{uncertainty}. {loss}"
    )
