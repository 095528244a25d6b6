"""Decides whether a screen's views are ready for a type-ahead action."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from isid_tui.tui.input.actions import WaitPolicy
from isid_tui.tui.state.jobs import Job
from isid_tui.tui.widgets.query_view import AnyView

# How long a key waits for a view's result, by wait policy. The timeout unblocks the keys queued behind it.
TIMEOUT_SECONDS = {WaitPolicy.SHORT: 1.0, WaitPolicy.FOR_ROW: 2.0}


@dataclass(frozen=True)
class InputGate:
    """`views` are the views that keys act on. `decision_jobs` are the decisions that are still being saved."""

    views: Sequence[AnyView]
    decision_jobs: Sequence[Job[str]]
    # Any other job that must finish before the screen's keys have an effect.
    pending_job: Job[Any] | None = None

    def has_results(self, wait_policy: WaitPolicy) -> bool:
        if wait_policy is WaitPolicy.FOR_DECISIONS:
            return self._is_up_to_date
        return not self.pending_job and all(view.shows_requested_query for view in self.views)

    def can_dispatch(self, wait_policy: WaitPolicy) -> bool:
        # A key that does not need a decision's result waits for it only for an imperceptible grace period.
        grace_seconds = TIMEOUT_SECONDS[WaitPolicy.SHORT] / 5
        if wait_policy is WaitPolicy.NEVER:
            return not self.decision_jobs or any(job.elapsed_seconds > grace_seconds for job in self.decision_jobs)
        if self._is_up_to_date:
            return True
        if self.has_results(wait_policy):
            return any(job.elapsed_seconds > grace_seconds for job in (*self.decision_jobs, *self._query_jobs))
        timeout = TIMEOUT_SECONDS.get(wait_policy)
        return timeout is not None and any(job.elapsed_seconds > timeout for job in self._query_jobs)

    @property
    def _is_up_to_date(self) -> bool:
        return not self.decision_jobs and not self.pending_job and all(view.is_current for view in self.views)

    @property
    def _query_jobs(self) -> list[Job[Any]]:
        jobs = [self.pending_job, *(view.job for view in self.views)]
        return [job for job in jobs if job]
