"""The open library, and the work that is running on it. Every screen and view reads from here."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from isid_tui.api import Collection, Library, ReadOptions, SourceReport
from isid_tui.api.collection import Settings
from isid_tui.model.errors import IsidError
from isid_tui.model.limits import MAX_TEAM_SIZE
from isid_tui.model.settings import Subjects, Unit
from isid_tui.model.timezones import DEFAULT_TIMEZONE
from isid_tui.runtime.processes import run_in_subprocess
from isid_tui.tui.input.keymap import Keymap
from isid_tui.tui.state.jobs import Job
lazy from isid_tui.tui.state.push_run import PushRun


@dataclass(frozen=True)
class CollectionProfile:
    """The collection's properties that the screens and the top bar depend on."""

    is_personal: bool = False
    is_team: bool = False
    unit: Unit = Unit.MONTH
    posts: int = 0
    private: int = 0
    first: str | None = None
    last: str | None = None
    support: int = 2
    subjects: Subjects = Subjects.TAGS

    @classmethod
    def from_collection(cls, collection: Collection) -> CollectionProfile:
        stats = collection.stats()
        return cls(
            is_personal=collection.is_personal,
            is_team=2 <= stats["users"] <= MAX_TEAM_SIZE,
            unit=collection.usual_unit(),
            posts=stats["posts"],
            private=stats["private"],
            first=stats["first"],
            last=stats["last"],
            support=stats["support"],
            subjects=collection.subjects,
        )


@dataclass(frozen=True)
class OpenRequest:
    """A library to open, after loading `paths_to_add` into it, or after pulling the remote `remote_name`."""

    library: Library
    options: ReadOptions
    paths_to_add: Sequence[Path] = ()
    remote_name: str = ""


@dataclass(frozen=True)
class OpenResult:
    library: Library
    collection: Collection
    profile: CollectionProfile
    reports: list[SourceReport]
    notice: str


def _load_and_index(request: OpenRequest, settings: Settings) -> tuple[list[SourceReport], str]:
    """Loads and indexes. Returns the reports, and the collection's notice."""
    library = request.library
    if request.remote_name:
        reports = [library.pull_remote(request.remote_name)]
    elif request.paths_to_add:
        reports = library.load(*request.paths_to_add, options=request.options)
    else:
        reports = library.update()
    collection = library.open(**asdict(settings))
    collection.stats()
    return reports, collection.notice


def _open_library(request: OpenRequest, settings: Settings) -> OpenResult:
    library = request.library
    reports: list[SourceReport] = []
    notice = ""
    try:
        if request.paths_to_add or request.remote_name or library.is_stale():
            # A child process can be killed immediately, and does not delay key handling.
            reports, notice = run_in_subprocess(_load_and_index, request, settings)
    finally:
        with contextlib.suppress(IsidError):
            library.check_exists()  # Cleans up after an interrupted load.
    collection = library.open(**asdict(settings))
    return OpenResult(
        library, collection, CollectionProfile.from_collection(collection), reports, notice or collection.notice
    )


class Session:
    def __init__(self, request: OpenRequest, settings: Settings) -> None:
        self.keymap = Keymap.load()
        self.library = request.library
        self.options = request.options
        self.settings = settings
        self.profile = CollectionProfile()
        self.reports: list[SourceReport] = []
        self.load_job: Job[OpenResult] | None = None
        # The jobs that save decisions and write exports. Quitting waits for both.
        self.decision_jobs: list[Job[str]] = []
        self.exports: dict[Job[str], Path] = {}
        # The running push, or the last one until its results have been shown.
        self.push_run: PushRun | None = None
        # When the key that is being handled was typed, by the monotonic clock.
        self.key_timestamp = 0.0
        self._collection: Collection | None = None
        self._jobs: list[Job[Any]] = []
        if request.paths_to_add or self.library.exists() or self.library.is_stale():
            self.start_loading(request)

    @property
    def is_open(self) -> bool:
        return self._collection is not None

    @property
    def is_pushing(self) -> bool:
        return self.push_run is not None and self.push_run.job.is_running

    @property
    def collection(self) -> Collection:
        """A copy for use in a worker thread. Later decisions and settings do not affect it."""
        assert self._collection
        return self._collection.using()

    @property
    def version(self) -> object:
        """Changes whenever a query's result might change."""
        return self._collection.snapshot if self._collection else None

    @property
    def timezone(self) -> str:
        return self._collection.timezone if self._collection else DEFAULT_TIMEZONE

    @property
    def support(self) -> int:
        return self.settings.support or self.profile.support

    def start_loading(self, request: OpenRequest) -> Job[OpenResult]:
        settings = self.settings
        self.load_job = self.start_job(lambda: _open_library(request, settings))
        return self.load_job

    def apply_open_result(self, result: OpenResult) -> None:
        self._collection = result.collection
        self.library = result.library
        self.profile = result.profile
        self.reports = result.reports
        self.apply_settings(self.settings)

    def apply_settings(self, settings: Settings) -> None:
        assert self._collection
        self._collection = self._collection.using(**asdict(settings))
        self.settings = settings

    def with_support(self, support: int) -> Settings:
        return replace(self.settings, support=support)

    def refresh(self, force: bool = False) -> bool:
        """Picks up new decisions, loads and fetched pages. Returns whether there were any."""
        return self._collection is not None and self._collection.refresh(force)

    def start_job[Result](self, work: Callable[[], Result], after: Job[Any] | None = None) -> Job[Result]:
        job = Job(work, after)
        self._jobs = [*self.get_running_jobs(), job]
        return job

    def start_decision_job(self, decide: Callable[[Collection], str]) -> Job[str]:
        """Decision jobs run in sequence, each on a collection refreshed after the previous one."""
        collection = self.collection

        def work() -> str:
            collection.refresh()
            return decide(collection)

        job = self.start_job(work, after=self.decision_jobs[-1] if self.decision_jobs else None)
        self.decision_jobs.append(job)
        return job

    def get_running_jobs(self) -> list[Job[Any]]:
        return [job for job in self._jobs if job.is_running]

    def get_progress_job(self) -> Job[Any] | None:
        """The slow job whose progress to show. One that reports a fraction is preferred, as others may be waiting for
        it.
        """
        slow_jobs = [job for job in self._jobs if job.is_slow]
        jobs_with_fraction = [job for job in slow_jobs if job.fraction is not None]
        return next(iter(jobs_with_fraction or slow_jobs), None)

    @property
    def was_progress_visible(self) -> bool:
        """Whether progress was showing when the key was typed. An Escape typed ahead of that is not meant to cancel."""
        return any(job.was_slow_at(self.key_timestamp) for job in self._jobs)

    def cancel_jobs(self) -> None:
        """Cancels all running jobs except those that save decisions."""
        for job in self.get_running_jobs():
            if job not in self.decision_jobs:
                job.cancel()
