"""Shows the plan of a push or a rollback, writes its marked rows, and shows their results."""

from functools import partial
from typing import cast

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from isid_tui.api import AnyTable, Collection, Row
from isid_tui.api.sync.push_plan import PushPlan, format_duration
from isid_tui.api.sync.push_review import build_review_table, exclude_urls
from isid_tui.model.errors import IsidError
from isid_tui.model.remotes import PushStatus
from isid_tui.text.escaping import pluralize, sanitize_line
from isid_tui.tui.controllers.rows import RowController
from isid_tui.tui.input.commands import ScreenCommand
from isid_tui.tui.messages import AwaitPush, RefreshCollection
from isid_tui.tui.notifications import notify_user
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.screens.push.confirmation import request_push_confirmation
from isid_tui.tui.screens.push.details import PushRowLabel, WarningsView
from isid_tui.tui.screens.push.plan_list import PushList
from isid_tui.tui.state.push_run import PushRun
from isid_tui.tui.state.queries import Query
from isid_tui.tui.state.session import Session
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.query_view import QueryView, format_progress

# These work, but get no footer hint.
_UNRELATED_ACTIONS = (
    *("open", "quit", "undo", "add", "dates", "search", "experts", "more_like", "themes"),
    *("plot_terms", "compare_filters", "prune", "duplicates", "suggestions"),
)


class PushScreen(ExplorerScreen):
    """The list's query computes the plan, so a decision or a pull replans. While `_run` is set, the query is fixed."""

    FEATURED_ACTIONS = ("mark", "mark_all", "retry")
    FOOTER_LABELS = frozendict.fromkeys(_UNRELATED_ACTIONS, "") | {"mark": "include", "mark_all": "all"}
    SHOWS_COLLECTION = False
    main_view: PushList

    def __init__(self, session: Session, remote_name: str) -> None:
        super().__init__(session, "Push")
        self._remote_name = remote_name
        self._is_rollback = False
        self._run: PushRun | None = None
        self._shows_results = False
        self.main_view = PushList(session)
        self._summary_label = Static(classes="summary")
        self._warnings_view = WarningsView(session)
        self._row_label = PushRowLabel()
        self.commands.register(RowController(self.cursor).build_commands())
        self.commands.register(
            {
                "apply_push": ScreenCommand(self._confirm_push, self._can_apply),
                "rollback": ScreenCommand(self._toggle_rollback, self._can_replan, self._get_rollback_hint),
                "retry": ScreenCommand(self._request_plan, self._can_replan, self._get_retry_hint),
                "zoom": ScreenCommand(self._toggle_zoom, self.commands["zoom"].is_enabled),
                "back": ScreenCommand(self.go_back, get_hint=lambda: "stop" if self._is_writing else ""),
            }
        )
        if session.push_run:
            self._show_run(session.push_run)
        else:
            self._request_plan()

    def compose_panes(self) -> ComposeResult:
        yield self._summary_label
        yield Pane(self._warnings_view, classes="warnings")
        yield Pane(self.main_view, shows_note=False)
        yield self._row_label

    def update_views(self) -> None:
        if self._run and not self._shows_results and not self._run.job.is_running:
            self._show_results(self._run)
        super().update_views()

    def show_progress(self) -> None:
        super().show_progress()
        self._update_summary()

    def show_row_details(self, row: Row | None) -> None:
        self._row_label.show_row(row)

    def is_ready_for(self, key: str) -> bool:
        is_waiting_for_plan = self._is_filter_without_plan(key) and not self.main_view.failure
        return not is_waiting_for_plan and super().is_ready_for(key)

    def get_rejection_reason(self, key: str) -> str:
        return "There is no plan to filter." if self._is_filter_without_plan(key) else super().get_rejection_reason(key)

    def go_back(self) -> None:
        if self._run and self._is_writing:
            self._run.job.cancel()
        else:
            super().go_back()
            self._update_warnings()

    def on_query_view_changed(self, event: QueryView.Changed) -> None:
        if event.view is self.main_view:
            self._update_summary()
            self._update_warnings()

    def on_resize(self) -> None:
        self._update_warnings()
        self.show_row_details(self.main_view.row)

    @property
    def _plan(self) -> PushPlan | None:
        """The unfiltered plan, or the results. None while another plan is computed for the first time."""
        view = self.main_view
        is_requested = view.rows is not None and view.rows.request.query == view.requested_query
        return cast(PushPlan, view.rows.unfiltered) if view.rows and is_requested else None

    @property
    def _is_writing(self) -> bool:
        return self._run is not None and not self._shows_results

    def _request_plan(self) -> None:
        name = self._remote_name
        is_rollback = self._is_rollback

        def compute_plan(collection: Collection) -> AnyTable:
            return cast(AnyTable, build_review_table(collection.plan_push(name, is_rollback)))

        self._run = None
        self._shows_results = False
        self.main_view.is_editable = True
        self.main_view.title = f"{'Rollback on' if is_rollback else 'Push to'} {name}"
        self.main_view.set_query(None)
        self.main_view.set_query(Query(compute_plan))

    def _toggle_rollback(self) -> None:
        self._is_rollback = not self._is_rollback
        self.main_view.excluded_urls = frozenset()
        self.main_view.clear_filter()
        self._request_plan()

    def _toggle_zoom(self) -> None:
        self.panes.toggle_zoom()
        self._update_warnings()

    def _show_run(self, run: PushRun) -> None:
        self._run = run
        self._is_rollback = run.plan.source.is_rollback
        self.main_view.is_editable = False
        self.main_view.title = f"Writing to {self._remote_name}"
        self.main_view.clear_filter()
        self.main_view.set_query(Query(lambda _: cast(AnyTable, run.plan)))

    def _show_results(self, run: PushRun) -> None:
        self._shows_results = True
        if self.session.push_run is run:
            self.session.push_run = None
        self.main_view.title = f"Results on {self._remote_name}"
        self.main_view.clear_filter()
        self.main_view.set_query(Query(lambda _: cast(AnyTable, build_review_table(run.get_results()))))

    def _confirm_push(self) -> None:
        plan = self._plan
        listed = cast(PushPlan, self.main_view.table)
        assert plan is not None
        marked = exclude_urls(plan, self.main_view.excluded_urls)
        if not marked.pending_count:
            raise IsidError(f"No link is marked. Press {self.session.keymap.get_key_name('mark')} to include one.")
        hidden_count = marked.pending_count - exclude_urls(listed, self.main_view.excluded_urls).pending_count
        request_push_confirmation(self.app, self.session, marked, hidden_count, partial(self._start_push, plan, marked))

    def _start_push(self, plan: PushPlan, marked: PushPlan, deletes_unused_tags: bool) -> None:
        session = self.session
        collection = session.collection
        if session.load_job or session.is_pushing:
            notify_user(self.app, "Nothing was written, since a load, a pull or a push is running.", "warning")
        elif plan is not self._plan or not self.main_view.is_current or session.decision_jobs or _is_stale(collection):
            self.post_message(RefreshCollection())
            notify_user(
                self.app, "Nothing was written: the library or a decision changed. Review the new plan.", "warning"
            )
        else:
            session.push_run = PushRun(collection, marked, deletes_unused_tags, session.start_job)
            self._show_run(session.push_run)
            self.post_message(AwaitPush())

    def _update_summary(self) -> None:
        summary = Content(sanitize_line(self._format_summary()))
        if summary != self._summary_label.content:
            self._summary_label.update(summary)

    def _format_summary(self) -> str:
        plan = self._plan
        if self._run:
            return self._run.describe_outcome() if self._shows_results else format_progress(self._run.job)
        if not plan:
            return ""
        marked = exclude_urls(plan, self.main_view.excluded_urls)
        parts = [f"{marked.pending_count:,} of {pluralize(len(plan), 'link')} marked"]
        if marked.pending_count:
            parts.append(f"about {format_duration(marked.estimated_seconds)}")
        return " · ".join([*parts, "nothing is written until you confirm"])

    def _update_warnings(self) -> None:
        plan = self._plan
        warnings = list(plan.warnings) if plan is not None else []
        if plan is not None and plan.unused_tags and not self._run:
            warnings.append(
                f"Tags left unused, which the confirmation offers to delete: {', '.join(plan.unused_tags)}."
            )
        if self._run and self._shows_results and plan is not None:
            warnings = [*filter(None, [self._run.get_error_message(), self._format_conflict_advice(plan)]), *warnings]
        if not warnings and self.panes.active_view is self._warnings_view:
            self.minimize()
            self.panes.activate_view(self.main_view)
        self._warnings_view.show_warnings(warnings)

    def _format_conflict_advice(self, results: PushPlan) -> str:
        if self._is_rollback or PushStatus.CONFLICT not in results.column("status"):
            return ""
        key = self.session.keymap.get_key_name("pull")
        return f"A link with a conflict was not written. After a pull, with {key}, it is planned again."

    def _is_filter_without_plan(self, key: str) -> bool:
        action = None if self.filter_box.is_open else self._find_bound_action(key)
        return action is not None and action.id == "filter" and self._plan is None

    def _can_filter(self) -> bool:
        """Without a plan, each change of the filter would repeat the planning and its requests."""
        return self._plan is not None and super()._can_filter()

    def _can_apply(self) -> bool:
        return self._run is None and (plan := self._plan) is not None and plan.pending_count > 0

    def _can_replan(self) -> bool:
        return not self._is_writing

    def _get_rollback_hint(self) -> str:
        return "push plan" if self._is_rollback else ""

    def _get_retry_hint(self) -> str:
        return "plan again" if self._shows_results or self.main_view.failure else ""

    def _get_binding_state(self) -> object:
        return (
            super()._get_binding_state(),
            self._plan is None,
            self.main_view.title,
            self._get_retry_hint(),
            self._can_apply(),
        )


def _is_stale(collection: Collection) -> bool:
    """Whether another process has changed the library or the decisions since the session last read them."""
    return collection.using().refresh()
