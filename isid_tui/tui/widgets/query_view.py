"""The base class of views: runs a query off the UI thread, and shows its result or a placeholder."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style
from textual.binding import BindingType
from textual.content import Content
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from isid_tui.api import Collection
from isid_tui.model.errors import Cancelled, TooManyTopics, format_error
from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.input.keymap import build_bindings
from isid_tui.tui.state.jobs import Job
from isid_tui.tui.state.queries import Failure, Query, QueryRunner, ViewExport, get_collection_for
from isid_tui.tui.state.session import Session
from isid_tui.tui.themes import ThemeStyles, get_theme_styles

_BAR_WIDTH = 16
_WIDE_TEXT_CELL_RATIO = 1.2


def wrap_text(text: str, width: int, style: Style) -> list[Strip]:
    paragraphs = map(sanitize_line, text.split("\n"))
    return [
        Strip([Segment(line, style)]) for paragraph in paragraphs for line in _wrap_paragraph(paragraph, max(2, width))
    ]


def _wrap_paragraph(paragraph: str, width: int) -> list[str]:
    """Text that is largely in wide characters has few spaces, and may be broken anywhere."""
    if cell_len(paragraph) > _WIDE_TEXT_CELL_RATIO * len(paragraph):
        return chop_cells(paragraph, width)
    return [line.plain for line in Content(paragraph).wrap(width)]


def get_line_or_blank(lines: list[Strip], y: int) -> Strip:
    return lines[y] if y < len(lines) else Strip([])


def format_progress(job: Job[Any]) -> str:
    if job.fraction is None:
        return f"{sanitize_line(job.step)}…"
    filled_width = round(_BAR_WIDTH * min(1, job.fraction))
    return f"{sanitize_line(job.step)} {'━' * filled_width}{'─' * (_BAR_WIDTH - filled_width)} {job.fraction:4.0%}"


@dataclass(frozen=True)
class ViewRequest[Result]:
    """A query, the collection version that it runs on, and the view state (such as a filter) to apply."""

    query: Query[Result]
    version: object
    view_state: object = None


class QueryView[Result, Prepared](ScrollView, can_focus=True, inherit_bindings=False):
    """A query returns a `Result`. The view converts it to a `Prepared` value for display, also off the UI thread."""

    BINDINGS: ClassVar[list[BindingType]] = build_bindings("down", "up", "page_down", "page_up", "top", "bottom")
    ALLOW_SELECT = False

    @dataclass
    class Changed(Message):
        """The view's result or title has changed."""

        view: QueryView[Any, Any]

    def __init__(self, session: Session, title: str, query: Query[Result] | None = None, empty_text: str = "") -> None:
        super().__init__()
        self.session = session
        self.title = title
        self.empty_text = empty_text or "Nothing here."
        self.requested_query = query
        self.failure: Failure | None = None
        # A direct callback, so that the title and the lines change in one frame. A message would repaint the pane
        # twice.
        self.update_pane_title: Callable[[], None] = lambda: None
        self._submitted_request: ViewRequest[Result] | None = None
        self._completed_request: ViewRequest[Result] | None = None
        self._runner: QueryRunner[Prepared] = QueryRunner(self, session, self._handle_result, self._handle_failure)
        self._prefetched: tuple[ViewRequest[Result], Job[Result]] | None = None
        self._placeholder_cache: tuple[object, list[Strip]] = None, []

    @property
    def theme_styles(self) -> ThemeStyles:
        return get_theme_styles(self.app.theme)

    @property
    def collection(self) -> Collection:
        return get_collection_for(self, self.session)

    @property
    def status(self) -> str:
        """The text after the view's name in the pane title."""
        return ""

    @property
    def job(self) -> Job[Prepared] | None:
        return self._runner.job

    @property
    def shows_requested_query(self) -> bool:
        """Whether the result is that of `requested_query`, possibly for an older version of the collection."""
        if self.requested_query is None:
            return True
        return self._completed_request is not None and (
            self._completed_request.query,
            self._completed_request.view_state,
        ) == (
            self.requested_query,
            self._get_view_state(),
        )

    @property
    def is_current(self) -> bool:
        return self.requested_query is None or self._completed_request == self._build_request(self.requested_query)

    @property
    def export(self) -> ViewExport | None:
        return self.requested_query.export if self.requested_query else None

    def set_query(self, query: Query[Result] | None) -> None:
        """With None, the view is blank."""
        if query is None and self.requested_query is not None:
            self._submitted_request = self._completed_request = None
            self._clear_result()
            self._notify_changed()
        self.requested_query = query
        self.update()

    def update(self) -> None:
        """Runs the query again if anything that it depends on has changed, and the view can be seen."""
        if (
            self.requested_query
            and self.is_running
            and self.display
            and self._build_request(self.requested_query) != self._submitted_request
        ):
            self._submit_query(self.requested_query)

    def prefetch(self, query: Query[Result]) -> None:
        """Runs `query` in advance, if the view is visible and idle."""
        if self.is_running and self.display and self.job is None and self._find_prefetch_job(query) is None:
            collection = self.collection
            self._prefetched = (
                ViewRequest(query, self.session.version),
                self.session.start_job(lambda: query.run(collection)),
            )

    def retry(self) -> None:
        if self.failure:
            self._submitted_request = self._completed_request = self.failure = None
            self.update()

    def on_mount(self) -> None:
        self.update()

    def render_line(self, y: int) -> Strip:
        placeholder = self._get_placeholder_lines()
        line = self._draw_result_line(y) if placeholder is None else get_line_or_blank(placeholder, y)
        return line.adjust_cell_length(self.size.width, self.theme_styles.text)

    def action_down(self) -> None:
        self._move_by_lines(1)

    def action_up(self) -> None:
        self._move_by_lines(-1)

    def action_page_down(self) -> None:
        self._move_by_pages(1)

    def action_page_up(self) -> None:
        self._move_by_pages(-1)

    def action_top(self) -> None:
        self._move_by_lines(-self.virtual_size.height)

    def action_bottom(self) -> None:
        self._move_by_lines(self.virtual_size.height)

    def _find_prefetch_job(self, query: Query[Result]) -> Job[Result] | None:
        is_prefetched = self._prefetched is not None and self._prefetched[0] == ViewRequest(query, self.session.version)
        return self._prefetched[1] if self._prefetched and is_prefetched else None

    def _bind_query(self, query: Query[Result]) -> Callable[[], Result]:
        """Returns a function to call off the UI thread for the result of `query`. It reuses a prefetched result."""
        collection = self.collection
        job = self._find_prefetch_job(query)

        def get_result() -> Result:
            if job and job.future.exception() is None:
                return job.future.result()
            return query.run(collection)

        return get_result

    def _get_view_state(self) -> object:
        return None

    def _build_request(self, query: Query[Result]) -> ViewRequest[Result]:
        return ViewRequest(query, self.session.version, self._get_view_state())

    def _submit_query(self, query: Query[Result]) -> None:
        request = self._build_request(query)
        is_same_work = self._submitted_request is not None and (
            self._submitted_request.query,
            self._submitted_request.version,
        ) == (query, request.version)
        work = self._create_work(request)
        self._submitted_request = request
        self._runner.submit(work, interrupt=not is_same_work)

    def _handle_result(self, prepared: Prepared) -> None:
        if self._submitted_request is not None:
            self._completed_request = self._submitted_request
            self.failure = None
            self._apply_result(prepared)

    def _handle_failure(self, failure: Failure) -> None:
        self._completed_request = self._submitted_request
        self.failure = failure
        self._clear_result()
        self._notify_changed()

    def _notify_changed(self) -> None:
        self.refresh()
        self.update_pane_title()
        self.post_message(self.Changed(self))

    def _get_placeholder_lines(self) -> list[Strip] | None:
        """The centered lines to show instead of a result, or None."""
        placeholder = self._get_placeholder_text()
        if placeholder is None:
            return None
        if self._placeholder_cache[0] != (key := (placeholder, self.size)):
            text, style = placeholder
            width, height = self.size
            lines = [
                Strip.blank((width - line.cell_length) // 2, style) + line for line in wrap_text(text, width - 2, style)
            ]
            self._placeholder_cache = key, [Strip([])] * ((height - len(lines)) // 2) + lines
        return self._placeholder_cache[1]

    def _get_placeholder_text(self) -> tuple[str, Style] | None:
        key = self.session.keymap.get_key_name
        if self.job and self.job.is_slow and (self.failure or not self.shows_requested_query):
            progress = format_progress(self.session.get_progress_job() or self.job)
            return f"{progress}\n{key('back')} cancels", self.theme_styles.accent
        if self._completed_request is None:
            return "", self.theme_styles.text
        match self.failure:
            case None:
                reason = self._get_empty_reason()
                return None if reason is None else (reason, self.theme_styles.dim)
            case TooManyTopics(support=support, suggestion=suggestion):
                text = (
                    f"Support {support:,} makes too many topics.\nPress {key('retry')} for {suggestion:,}, which works."
                )
                return text, self.theme_styles.dim
            case Cancelled():
                return f"Cancelled. Press {key('retry')} to start again.", self.theme_styles.dim
        return format_error(self.failure), self.theme_styles.warning

    def _move_by_lines(self, lines: int) -> None:
        self.scroll_to(y=self.scroll_y + lines, animate=False)

    def _move_by_pages(self, pages: int) -> None:
        self._move_by_lines(pages * self.size.height)

    @abstractmethod
    def _create_work(self, request: ViewRequest[Result]) -> Callable[[], Prepared]:
        """Returns the function to run off the UI thread."""

    @abstractmethod
    def _apply_result(self, prepared: Prepared) -> None:
        """Stores and displays the value that the function from `_create_work` returned."""

    @abstractmethod
    def _clear_result(self) -> None:
        """Discards the result."""

    @abstractmethod
    def _get_empty_reason(self) -> str | None:
        """The placeholder text for an empty result, or None if the result is not empty."""

    @abstractmethod
    def _draw_result_line(self, y: int) -> Strip:
        """Draws line `y` of the viewport."""


type AnyView = QueryView[Any, Any]
