"""Drives the explorer through Textual's Pilot, from plain test functions, and reads its screen."""

import asyncio
import io
import re
import threading
import time
from contextlib import contextmanager
from unittest import mock

from rich.cells import cell_len
from rich.console import Console
from textual import events
from textual.keys import _character_to_key

from isid_tui import Library
from isid_tui.api import ReadOptions
from isid_tui.api.collection import Settings
from isid_tui.text.escaping import UNSAFE_CHARACTERS
from isid_tui.tui import launch
from isid_tui.tui.app import IsidApp
from isid_tui.tui.screens.input_gate import TIMEOUT_SECONDS
from isid_tui.tui.state import preferences
from isid_tui.tui.state.session import OpenRequest, Session
from isid_tui.tui.widgets.bars import TopBar
from isid_tui.tui.widgets.table_view import TableView

OPEN_DRIVERS = []
WAIT_TIMEOUT_SECONDS = 30


def parse_keys(text):
    """Yields the key names in `text`, split at spaces. In quotes, each character is a key and ␣ is a space."""
    for word in text.split():
        is_quoted = len(word) > 2 and word[0] == word[-1] == "'"
        yield from word[1:-1].replace("␣", " ") if is_quoted else [word]


def build_key_event(key):
    if len(key) == 1:
        return events.Key(key if key.isalnum() else _character_to_key(key), key)
    return events.Key(key, " " if key == "space" else None)


@contextmanager
def block_calls(owner, name):
    """Blocks calls of `owner.name` until the context exits. Yields an event that is set once a call is blocked."""
    original, reached, released = getattr(owner, name), threading.Event(), threading.Event()

    def blocking_call(*arguments, **keywords):
        reached.set()
        released.wait(60)
        return original(*arguments, **keywords)

    with mock.patch.object(owner, name, blocking_call):
        try:
            yield reached
        finally:
            released.set()


class Driver:
    """A typed-ahead key waits `key_timeout` seconds for its list. The default is long, so that load changes no result.
    With None, the product's own timeouts apply.

    The explorer opens on `screen`, unless the preferences name another. With None, it opens as for a new collection.
    Otherwise `topics` is the initial mode of Topics: list or tree.
    """

    def __init__(self, *paths, size=(80, 24), wait=True, key_timeout=60, screen="topics", topics="list", **settings):
        TIMEOUT_SECONDS.update(dict.fromkeys(TIMEOUT_SECONDS, key_timeout) if key_timeout is not None else {})
        request = OpenRequest(Library.from_paths(paths), ReadOptions())
        library_key = request.library.location.key
        if screen and not preferences.load_preferences(library_key):
            preferences.save_preferences(library_key, {"screen": screen, "topics": topics})
        self.session = Session(request, Settings(**settings))
        self.app = IsidApp(self.session, request)
        self.loop, self.steps = asyncio.new_event_loop(), asyncio.Queue()
        self.task = self.loop.create_task(self.run_steps(size))
        OPEN_DRIVERS.append(self)
        if wait:
            self.wait_until_idle()

    async def run_steps(self, size):
        """Textual keeps the app in a context variable, so every step runs in this one task."""
        async with self.app.run_test(size=size, notifications=True) as self.pilot:
            while step := await self.steps.get():
                work, future = step
                try:
                    result = work()
                    future.set_result(await result if asyncio.iscoroutine(result) else result)
                except Exception as error:
                    future.set_exception(error)

    def run(self, work):
        future = self.loop.create_future()
        self.steps.put_nowait((work, future))
        first_completed = asyncio.wait(
            [future, self.task], timeout=2 * WAIT_TIMEOUT_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
        self.loop.run_until_complete(first_completed)
        if self.app._exception:
            raise self.app._exception
        return future.result()

    def close(self):
        OPEN_DRIVERS.remove(self)
        self.steps.put_nowait(None)
        try:
            self.loop.run_until_complete(asyncio.wait([self.task], timeout=WAIT_TIMEOUT_SECONDS))
            assert self.task.done(), "The explorer did not end."
            self.task.result()
        finally:
            self.app.save_preferences()
            launch.shut_down_session(self.session)
            self.loop.close()

    def render_lines(self):
        app, (width, height) = self.app, self.app.size
        console = Console(width=width, height=height, file=io.StringIO(), color_system=None, legacy_windows=False)
        console.print(app.screen._compositor.render_update(full=True, screen_stack=app._background_screens))
        return re.sub(r"\x1b\[\d+;\d+H", "", console.file.getvalue()).split("\n")[:height]

    def get_screen_text(self):
        rows, (width, height) = self.render_lines(), self.app.size
        assert list(map(cell_len, rows)) == [width] * height, "\n".join(rows)
        assert not UNSAFE_CHARACTERS.search("".join(rows))
        return "\n".join(rows)

    def is_explorer_idle(self):
        app, screen = self.app, self.app.screen
        is_working = any(not worker.is_finished for worker in app.workers if worker.group != "keys")
        has_messages = any(node.message_queue_size for node in [app, *screen.walk_children(with_self=True)])
        is_drawing = screen._layout_required or screen._dirty_widgets or screen._callbacks
        is_drawing = is_drawing or self.is_showing_progress()
        is_started = app.history.current_screen is not None and not self.session.get_running_jobs()
        return app._exit or (is_started and app.key_queue.is_idle and not (is_working or has_messages or is_drawing))

    def is_showing_progress(self):
        """The top bar and the footer keep showing a finished job's progress until their next timer tick."""
        if self.app.screen is self.screen and self.screen.shows_cancel_hint:
            return True
        bars = [bar for bar in self.app.screen.children if isinstance(bar, TopBar)]
        return any(bar.shows_progress and not bar._build_line().is_same(bar._rendered_line) for bar in bars)

    def is_laid_out(self):
        """False between a switch of screens and the new screen's first layout, when there is no text to read."""
        return self.app._exit or self.app.screen._compositor.size == self.app.size

    async def wait_until(self, condition):
        deadline, consecutive_count = time.monotonic() + WAIT_TIMEOUT_SECONDS, 0
        while consecutive_count < 4 and not self.app._exception:
            assert time.monotonic() < deadline, "\n".join([str(list(self.app.workers)), *self.render_lines()])
            await asyncio.sleep(0.001)
            consecutive_count = consecutive_count + 1 if self.is_laid_out() and condition() else 0
        return "" if self.app._exit or self.app._exception else self.get_screen_text()

    def wait_until_idle(self):
        return self.run(lambda: self.wait_until(self.is_explorer_idle))

    def wait_for(self, condition):
        """Waits until `condition()` is true. For tests that block a job, so that the explorer never becomes idle."""
        return self.run(lambda: self.wait_until(condition))

    def wait_for_text(self, expected):
        return self.wait_for(
            lambda: self.app.history.current_screen and any(expected in row for row in self.render_lines())
        )

    def send(self, keys):
        """Posts all `keys` at once, as over a slow connection, and does not wait."""
        self.run(lambda: [self.app.post_message(build_key_event(key)) for key in parse_keys(keys)])

    def press(self, keys):
        self.send(keys)
        return self.wait_until_idle()

    def press_one_by_one(self, keys):
        return [self.press("space" if key == " " else key) for key in parse_keys(keys)][-1]

    def paste(self, text):
        self.run(lambda: self.app.post_message(events.Paste(text)))
        return self.wait_until_idle()

    def resize(self, width, height):
        self.run(lambda: self.pilot.resize_terminal(width, height))
        return self.wait_until_idle()

    def click(self, text, times=1):
        y, row = next((y, row) for y, row in enumerate(self.wait_until_idle().split("\n")) if text in row)
        self.click_at(cell_len(row[: row.index(text)]) + 1, y, times)
        return self.wait_until_idle()

    def click_at(self, x, y, times=1):
        self.post_mouse_events(x, y, *[events.MouseDown, events.MouseUp] * times)

    def post_mouse_events(self, x, y, *event_types):
        """Posts raw mouse events. Pilot's clicks bypass the app, and report the screen as the clicked widget."""
        self.run(
            lambda: [
                self.app.post_message(event_type(None, x, y, 0, 0, 1, False, False, False))
                for event_type in event_types
            ]
        )

    def get_table_view(self, title):
        """Returns the visible table view whose title is `title`."""
        [view] = [view for view in self.tables if view.title == title]
        return view

    @property
    def tables(self):
        views = self.screen.walk_children(TableView)
        return [view for view in views if view.display and view.parent.display]

    @property
    def footer(self):
        return self.wait_until_idle().split("\n")[-1]

    @property
    def unwrapped_text(self):
        """The screen's text without borders and bars, with line breaks and runs of spaces collapsed."""
        return " ".join(re.sub("[│▁-█]", " ", self.wait_until_idle()).split())

    @property
    def screen(self):
        return self.app.history.current_screen

    @property
    def table(self):
        return self.screen.panes.active_table.table

    @property
    def row(self):
        return self.screen.panes.active_table.row
