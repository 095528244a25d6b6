"""Screens that consist of one scrollable text, such as a report or an untruncated row."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from isid_tui.text.escaping import sanitize_line
from isid_tui.tui.input.keymap import build_bindings
from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.state.session import Session


class Scroller(VerticalScroll, inherit_bindings=False):
    """A scroll container that uses the tables' cursor key bindings."""

    BINDINGS: ClassVar[list[BindingType]] = build_bindings("down", "up", "page_down", "page_up", "top", "bottom")

    def action_down(self) -> None:
        self.scroll_down(animate=False, immediate=True)

    def action_up(self) -> None:
        self.scroll_up(animate=False, immediate=True)

    def action_top(self) -> None:
        self.scroll_home(animate=False, immediate=True)

    def action_bottom(self) -> None:
        self.scroll_end(animate=False, immediate=True)


class ScrollingScreen(ExplorerScreen):
    REPLACES_ITSELF = True
    SHOWS_COLLECTION = False
    AUTO_FOCUS = "Scroller"

    def __init__(self, session: Session, heading: str, content: Widget, is_framed: bool = True) -> None:
        super().__init__(session, heading)
        self._scroller = Scroller(content, classes="framed" if is_framed else "")
        self._scroller.border_title = Content(heading)
        self._scroller.border_subtitle = Content(
            f"{session.keymap.get_key_name('down')}/{session.keymap.get_key_name('up')} scroll"
        )

    def compose_panes(self) -> ComposeResult:
        yield self._scroller


class TextScreen(ScrollingScreen):
    """With `is_framed=False`, selecting a wrapped URL in the terminal includes no border characters."""

    def __init__(self, session: Session, heading: str, text: str, is_framed: bool = True) -> None:
        content = Content("\n".join(map(sanitize_line, text.split("\n"))))
        super().__init__(session, heading, Static(content), is_framed)
