"""Tracks a screen's active pane, and moves the focus between panes, tabs and the filter box."""

from collections.abc import Callable
from functools import partial

from textual.screen import Screen

from isid_tui.tui.input.commands import CommandMap, ScreenCommand
from isid_tui.tui.widgets.filter_box import FilterBox
from isid_tui.tui.widgets.pane import Pane
from isid_tui.tui.widgets.query_view import AnyView
from isid_tui.tui.widgets.table_view import TableView


class PaneNavigator:
    """Keys apply to the active pane. It stays active while `filter_box` has the focus.

    `on_activated` is called with each pane that is activated, and `on_zoomed` when a pane is maximized or restored.
    """

    def __init__(
        self,
        screen: Screen[None],
        filter_box: FilterBox,
        on_activated: Callable[[Pane], None],
        on_zoomed: Callable[[], None],
    ) -> None:
        self._screen = screen
        self._filter_box = filter_box
        self._on_activated = on_activated
        self._on_zoomed = on_zoomed
        self.active_pane: Pane | None = None

    @property
    def focusable_panes(self) -> list[Pane]:
        return [pane for pane in self._screen.walk_children(Pane) if pane.display and pane.view.can_focus]

    @property
    def active_view(self) -> AnyView | None:
        return self.active_pane.view if self.active_pane else None

    @property
    def active_table(self) -> TableView | None:
        view = self.active_view
        return view if isinstance(view, TableView) else None

    def build_commands(self) -> CommandMap:
        return {
            "next_pane": ScreenCommand(partial(self._step_pane, 1), self._has_multiple_panes),
            "previous_pane": ScreenCommand(partial(self._step_pane, -1), self._has_multiple_panes),
            "next_tab": ScreenCommand(partial(self.step_tab, 1), self.has_multiple_tabs),
            "previous_tab": ScreenCommand(partial(self.step_tab, -1), self.has_multiple_tabs),
            "zoom": ScreenCommand(self.toggle_zoom, self._has_multiple_panes),
        }

    def activate_pane(self, pane: Pane) -> None:
        if pane is not self.active_pane:
            if self.active_pane:
                self.active_pane.set_active(False)
            self.active_pane = pane
            pane.set_active(True)
        if self._screen.maximized and self._screen.maximized is not pane:
            self._screen.maximize(pane, container=False)
        if not self._filter_box.is_open:
            self._screen.set_focus(pane.view, scroll_visible=False)
        self._on_activated(pane)

    def activate_view(self, view: AnyView | None) -> None:
        """Activates the pane that displays `view`, or the first pane if none does."""
        if panes := self.focusable_panes:
            self.activate_pane(next((pane for pane in panes if pane.view is view), panes[0]))

    async def open_filter_box(self, label: str, text: str, hint: str, has_completion: bool = False) -> None:
        if not self._filter_box.is_attached:
            await self._screen.mount(self._filter_box)
        self._filter_box.open(label, text, hint, has_completion)

    def close_filter_box(self) -> None:
        if self.active_pane:
            self._screen.set_focus(self.active_pane.view, scroll_visible=False)
        self._filter_box.display = False

    def has_multiple_tabs(self) -> bool:
        return self.active_pane is not None and len(self.active_pane.views) > 1

    async def step_tab(self, step: int) -> None:
        if self.active_pane:
            await self.active_pane.step_tab(step)

    def toggle_zoom(self) -> None:
        if self._screen.maximized:
            self._screen.minimize()
        elif self.active_pane:
            self._screen.maximize(self.active_pane, container=False)
        self._on_zoomed()

    def _has_multiple_panes(self) -> bool:
        return len(self.focusable_panes) > 1

    def _step_pane(self, step: int) -> None:
        panes = self.focusable_panes
        if self.active_pane in panes:
            self.activate_pane(panes[(panes.index(self.active_pane) + step) % len(panes)])
