"""Queries on the collection, and a runner that keeps at most one of them pending."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from textual.dom import DOMNode
from textual.screen import Screen

from isid_tui.api import AnyTable, Collection
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Subjects
from isid_tui.tui.state.jobs import Job
from isid_tui.tui.state.session import Session

type Failure = IsidError | OSError


@dataclass(frozen=True)
class ViewExport:
    """How to export a view. Both functions receive the collection as filtered for sharing."""

    name: str
    rows: Callable[[Collection], AnyTable]
    title: Callable[[Collection], str] | None = None


@dataclass(frozen=True)
class Query[Result]:
    """Queries with the same `key` are equal, so a view runs only the first. The default key is unique.

    A table keeps its cursor row between different queries with the same `cursor_scope`, unless that is None.
    """

    run: Callable[[Collection], Result] = field(compare=False)
    key: object = field(default_factory=object)
    export: ViewExport | None = field(default=None, compare=False)
    cursor_scope: object = field(default=None, compare=False)


@runtime_checkable
class HasTermSource(Protocol):
    """A screen whose `term_source`, unless it is None, overrides the session's setting for all its queries."""

    term_source: Subjects | None


def get_term_source(node: DOMNode) -> Subjects | None:
    """Returns the term source override of the screen that contains `node`."""
    screen = next((ancestor for ancestor in node.ancestors_with_self if isinstance(ancestor, Screen)), None)
    return screen.term_source if isinstance(screen, HasTermSource) else None


def get_collection_for(node: DOMNode, session: Session) -> Collection:
    term_source = get_term_source(node)
    collection = session.collection
    return collection if term_source in (None, session.profile.subjects) else collection.using(subjects=term_source)


class QueryRunner[Result]:
    """Runs one job at a time. Only the latest submission stays pending, so repeated keys build no backlog."""

    def __init__(
        self,
        owner: DOMNode,
        session: Session,
        on_result: Callable[[Result], object],
        on_failure: Callable[[Failure], object] = lambda failure: None,
    ) -> None:
        self._owner = owner
        self._session = session
        self._on_result = on_result
        self._on_failure = on_failure
        self._pending_work: Callable[[], Result] | None = None
        self.job: Job[Result] | None = None

    @property
    def is_busy(self) -> bool:
        return self.job is not None

    def submit(self, work: Callable[[], Result], interrupt: bool = True) -> None:
        """If `interrupt` is False, the running job is not cancelled, since `work` needs what it builds."""
        if self.job is None:
            self.job = self._session.start_job(work)
            self._owner.run_worker(self._process_jobs, group="queries")  # type: ignore[arg-type]
            return
        self._pending_work = work
        if interrupt:
            self.job.cancel()

    def run_query(self, query: Callable[[Collection], Result]) -> None:
        collection = get_collection_for(self._owner, self._session)
        self.submit(lambda: query(collection))

    async def _process_jobs(self) -> None:
        while job := self.job:
            try:
                await job.wait_until_done()
            except asyncio.CancelledError:  # The owner was unmounted.
                job.cancel()
                raise
            if self._pending_work is None:
                self.job = None
                self._deliver_result(job)
                return
            self.job = self._session.start_job(self._pending_work)
            self._pending_work = None

    def _deliver_result(self, job: Job[Result]) -> None:
        try:
            result = job.future.result()
        except (IsidError, OSError) as failure:
            self._on_failure(failure.with_traceback(None))
        else:
            self._on_result(result)
