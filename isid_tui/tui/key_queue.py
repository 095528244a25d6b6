"""Serializes input, so that type-ahead keys reach the same widget as keys typed slowly.

Textual dispatches each key to the focused widget immediately, even while the previous key is still opening a dialog
or loading a list. Over a slow connection many keys arrive together, so this queue dispatches a key only after the
previous one has been handled.
"""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Awaitable, Callable
from itertools import takewhile
from typing import Any, Protocol, runtime_checkable

from textual import events
from textual.app import App
from textual.command import CommandPalette
from textual.dom import DOMNode
from textual.widgets import Input

from isid_tui.tui.notifications import notify_user
from isid_tui.tui.state.jobs import PROGRESS_DELAY_SECONDS
from isid_tui.tui.widgets.text_input import MAX_INPUT_LENGTH

type InputEvent = events.Key | events.Paste
_POLL_SECONDS = 0.004
_CANCEL_KEYS = ("escape", "ctrl+c")
# Without bracketed paste, pasted text arrives as one key event per character.
_MIN_PASTE_LENGTH_IN_INPUT = 20
# Outside a text input, a shorter sequence may be key repeat or type-ahead commands.
_MIN_PASTE_LENGTH_OUTSIDE_INPUT = 1_000


@runtime_checkable
class DefersKeys(Protocol):
    """A screen that can defer a key until a query result is available."""

    def is_ready_for(self, key: str) -> bool: ...


@runtime_checkable
class RejectsKeys(Protocol):
    """A screen that rejects keys whose action needs a row when none is available."""

    def get_rejection_reason(self, key: str) -> str: ...


@runtime_checkable
class IgnoresEarlyInput(Protocol):
    """A dialog that must not be answered by input that was typed before the user could read it."""

    def accepts_input_at(self, timestamp: float) -> bool: ...


def get_key_name(event: events.Key) -> str:
    """Returns the key's name in the notation of keys.toml."""
    return event.character if event.is_printable and event.character and event.key != "space" else event.key


def _is_cancel_key(event: InputEvent) -> bool:
    return isinstance(event, events.Key) and event.key in _CANCEL_KEYS


class KeyQueue:
    def __init__(self, app: App[Any], dispatch: Callable[[InputEvent], Awaitable[None]]) -> None:
        self._app = app
        self._dispatch = dispatch
        self._pending_events: deque[InputEvent] = deque()
        self._has_events = asyncio.Event()
        self._blocked_since: float | None = None

    @property
    def is_idle(self) -> bool:
        return not self._has_events.is_set()

    def put(self, event: InputEvent) -> None:
        if isinstance(event, events.Key) and event.character == "\N{IDEOGRAPHIC SPACE}":
            # Japanese input methods send U+3000, which Textual treats as non-printable.
            event = events.Key("space", " ")
        if (
            _is_cancel_key(event)
            and self._blocked_since is not None
            and event.time - self._blocked_since > PROGRESS_DELAY_SECONDS
        ):
            # The user has seen the progress indicator and is cancelling, so discard the keys blocked on that job.
            self._pending_events.clear()
        self._pending_events.append(event)
        self._has_events.set()

    async def process_events(self) -> None:
        while await self._has_events.wait():
            while self._pending_events:
                await self._process_next_event()
            self._has_events.clear()

    async def _process_next_event(self) -> None:
        event = self._pending_events[0]
        if isinstance(event, events.Key) and not self._is_ready_for(get_key_name(event)):
            self._blocked_since = self._blocked_since or time.monotonic()
            await asyncio.sleep(_POLL_SECONDS)
            await self._wait_until_idle()
            return
        self._blocked_since = None
        timestamp = event.time
        event = self._pop_unbracketed_paste() or self._pending_events.popleft()
        screen = self._app.screen
        if isinstance(screen, IgnoresEarlyInput) and not (_is_cancel_key(event) or screen.accepts_input_at(timestamp)):
            return
        if (
            isinstance(event, events.Key)
            and isinstance(screen, RejectsKeys)
            and (reason := screen.get_rejection_reason(get_key_name(event)))
        ):
            # Input intended for the rejected action's prompt or screen must not run as commands on this screen.
            self._pending_events.clear()
            notify_user(self._app, reason, "warning")
            return
        if isinstance(event, events.Paste):
            event = events.Paste(event.text[:MAX_INPUT_LENGTH])
        # Key repeat can be faster than repainting a large screen, so batch the updates to avoid a backlog.
        with self._app.batch_update() if self._is_repeated(event) else contextlib.nullcontext():
            await self._dispatch(event)
            await self._wait_until_idle()

    def _is_repeated(self, event: InputEvent) -> bool:
        next_event = self._pending_events[0] if self._pending_events else None
        return isinstance(event, events.Key) and isinstance(next_event, events.Key) and event.key == next_event.key

    def _is_ready_for(self, key: str) -> bool:
        screen = self._app.screen
        if isinstance(screen, CommandPalette):
            is_searching = any(worker.node is screen and not worker.is_finished for worker in self._app.workers)
            return not is_searching or key not in ("enter", "down", "up")
        return not isinstance(screen, DefersKeys) or screen.is_ready_for(key)

    def _pop_unbracketed_paste(self) -> events.Paste | None:
        min_length = (
            _MIN_PASTE_LENGTH_IN_INPUT if isinstance(self._app.focused, Input) else _MIN_PASTE_LENGTH_OUTSIDE_INPUT
        )
        if len(self._pending_events) < min_length:
            return None
        printable_events = list(
            takewhile(lambda event: isinstance(event, events.Key) and event.is_printable, self._pending_events)
        )
        if len(printable_events) < min_length:
            return None
        characters = [getattr(self._pending_events.popleft(), "character", "") for _ in printable_events]
        return events.Paste("".join(characters))

    async def _wait_until_idle(self) -> None:
        """Waits until a key's messages, and all messages posted by their handlers, have been handled."""
        idle_poll_count = 0
        while idle_poll_count < 2:
            nodes = self._get_event_path()
            for node in nodes:
                await _wait_for_message_queue(node)
            is_idle = self._get_event_path() == nodes and not any(node.message_queue_size for node in nodes)
            idle_poll_count = idle_poll_count + 1 if is_idle else 0

    def _get_event_path(self) -> list[DOMNode]:
        """Returns the nodes that a key bubbles through, in order. For a dialog, returns all its widgets, since a key
        can trigger any.
        """
        screen = self._app.screen
        if screen.is_modal:
            return [*screen.walk_children(reverse=True), screen, self._app]
        return (screen.focused or screen).ancestors_with_self


async def _wait_for_message_queue(node: DOMNode) -> None:
    handled = asyncio.Event()
    is_queued = node.call_later(handled.set)
    while is_queued and not handled.is_set() and node.is_attached:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                await handled.wait()
