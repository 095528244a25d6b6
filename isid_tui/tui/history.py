"""Screen navigation: the main screen, the screens pushed on top of it, and the forward stack."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from textual.app import App

from isid_tui.tui.screens.base import ExplorerScreen
from isid_tui.tui.widgets.bars import Breadcrumbs


class ScreenHistory:
    """Uses Textual's screen stack as the back stack. A screen stays installed while navigation can still reach it."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._screen_ids = count()
        self.main_screens: Mapping[str, ExplorerScreen] = {}
        self.main_screen_name = ""
        self._forward_stack: list[ExplorerScreen] = []

    @property
    def back_stack(self) -> list[ExplorerScreen]:
        """The screens from the main screen to the current one, excluding dialogs."""
        return [screen for screen in self._app.screen_stack if isinstance(screen, ExplorerScreen)]

    @property
    def current_screen(self) -> ExplorerScreen | None:
        return next(reversed(self.back_stack), None)

    @property
    def mounted_screen(self) -> ExplorerScreen | None:
        """The current screen, or None until it is mounted."""
        return self.current_screen if self.current_screen and self.current_screen.is_mounted else None

    async def reset_screens(self, main_screens: Mapping[str, ExplorerScreen], initial_name: str) -> None:
        """Replaces all screens with `main_screens`, and shows the one named `initial_name`."""
        previous_screens = self.main_screens
        self.main_screens = main_screens
        for name, screen in main_screens.items():
            screen.breadcrumbs = Breadcrumbs(name)
            self._install_screen(screen)
        await self.switch_main_screen(initial_name)
        self._discard_screens(list(previous_screens.values()))

    async def switch_main_screen(self, name: str) -> None:
        self.main_screen_name = name
        popped_screens = self.back_stack[1:]
        with self._app.batch_update():
            # The bottom of the stack is Textual's default screen.
            while len(self._app.screen_stack) > 2:
                await self._app.pop_screen()
            if not self.back_stack:
                await self._app.push_screen(self.main_screens[name])
            elif self.back_stack[0] is not self.main_screens[name]:
                await self._app.switch_screen(self.main_screens[name])
        self._discard_screens([*popped_screens, *self._forward_stack])
        self._forward_stack = []

    async def open_screen(self, screen: ExplorerScreen) -> None:
        current = self.current_screen
        assert current
        if current.breadcrumbs.titles and current.REPLACES_ITSELF and type(current) is type(screen):
            await self.go_back()
        breadcrumbs = self.back_stack[-1].breadcrumbs
        screen.breadcrumbs = Breadcrumbs(breadcrumbs.main_screen_name, (*breadcrumbs.titles, screen.heading))
        self._install_screen(screen)
        await self._app.push_screen(screen)
        self._discard_screens(self._forward_stack)
        self._forward_stack = []

    async def go_back(self) -> None:
        if len(self.back_stack) > 1 and self._app.screen is self.current_screen:
            self._forward_stack.append(self.back_stack[-1])
            await self._app.pop_screen()

    async def go_forward(self) -> None:
        if self._forward_stack:
            await self._app.push_screen(self._forward_stack.pop())

    def _install_screen(self, screen: ExplorerScreen) -> None:
        self._app.install_screen(screen, f"screen-{next(self._screen_ids)}")

    def _discard_screens(self, screens: list[ExplorerScreen]) -> None:
        for screen in screens:
            self._app.uninstall_screen(screen)
            if screen.is_attached:
                screen.remove()
