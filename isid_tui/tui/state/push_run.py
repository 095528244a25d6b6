"""A push that is being written, or whose results have not been shown yet."""

from collections.abc import Callable

from isid_tui.api import Collection
from isid_tui.api.sync.push_plan import PlannedUpdate, PushPlan
from isid_tui.model.errors import Cancelled, IsidError, format_error
from isid_tui.model.remotes import PushStatus
from isid_tui.text.escaping import pluralize
from isid_tui.tui.state.jobs import Job


class PushRun:
    """Starts to write `plan`, in a job from `start_job`. It outlives the screen that created it."""

    def __init__(
        self,
        collection: Collection,
        plan: PushPlan,
        deletes_unused_tags: bool,
        start_job: Callable[[Callable[[], PushPlan]], Job[PushPlan]],
    ) -> None:
        self.plan = plan
        self.remote_name = plan.source.remote.name
        self._updates = list(plan.source.updates)
        self.job = start_job(lambda: collection.apply_push(plan, deletes_unused_tags, self._record_outcome))

    def get_results(self) -> PushPlan:
        """Returns the rows with their statuses so far. Those that a stopped push did not reach are pending."""
        if self.job.is_running or self.job.future.exception():
            return self.plan.with_updates(list(self._updates))
        return self.job.future.result()

    def describe_outcome(self) -> str:
        results = self.get_results()
        operation = "rollback" if self.plan.source.is_rollback else "push"
        is_stopped = self.job.is_running or self.job.future.exception() is not None
        text = f"The {operation} {'was stopped' if is_stopped else 'has ended'}. {results.describe_statuses()}"
        if results.deleted_tags:
            text += f" Deleted {pluralize(len(results.deleted_tags), 'unused tag')}."
        if is_stopped and PushStatus.PENDING in results.column("status"):
            text += f" The next {operation} resumes it."
        return text

    def get_error_message(self) -> str:
        """Returns why the finished job failed, or "" if it succeeded or was cancelled. Raises an unexpected error."""
        try:
            self.job.future.result()
        except Cancelled:
            return ""
        except (IsidError, OSError) as failure:
            return format_error(failure)
        return ""

    def _record_outcome(self, position: int, update: PlannedUpdate) -> None:
        self._updates[position] = update
