"""The command palette, which lists every available action, including those with no key binding."""

from collections.abc import Iterator
from dataclasses import dataclass

from textual.actions import parse
from textual.await_complete import AwaitComplete
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import Screen

from isid_tui.tui.input.actions import Action
from isid_tui.tui.screens.base import ExplorerScreen, resolve_action

_HELP_WIDTH = 54


@dataclass(frozen=True)
class AvailableAction:
    """`owner` is the widget, screen or app that implements `action`, and `textual_action` the string that runs it."""

    action: Action
    owner: DOMNode
    textual_action: str

    async def run(self) -> None:
        await self.owner.app.run_action(self.textual_action, self.owner)


def iter_available_actions(screen: Screen[object]) -> Iterator[AvailableAction]:
    """Yields each action that is enabled on `screen`. The implementation nearest to the focus decides."""
    if not isinstance(screen, ExplorerScreen):
        return
    nodes = (screen.focused or screen).ancestors_with_self
    for action in screen.session.keymap.actions.values():
        for node in nodes:
            if textual_action := resolve_action(node, action.id):
                _, name, parameters = parse(textual_action)
                if node.check_action(name, parameters):
                    yield AvailableAction(action, node, textual_action)
                break


class Palette(CommandPalette):
    def __init__(self) -> None:
        super().__init__(placeholder="Any action, by a word of its name")

    def dismiss(self, result: None = None) -> AwaitComplete:
        # The second click of a double click would dismiss the underlying screen.
        return super().dismiss(result) if self.app.screen is self else AwaitComplete()


class ActionProvider(Provider):
    async def discover(self) -> Hits:
        for entry in self._list_entries():
            action = entry.action
            yield DiscoveryHit(_format_action(action), entry.run, text=action.help)

    async def search(self, query: str) -> Hits:
        """Every word of `query` must occur in the action's id or help text. An exact match of the id ranks first."""
        query = query.lower()
        for entry in self._list_entries():
            action = entry.action
            if all(word in f"{action.help} {action.id}".lower() for word in query.split()):
                score = 0.25 + 0.5 * (action.id == query) + 0.25 * action.help.lower().startswith(query)
                yield Hit(score, _format_action(action), entry.run, text=action.help)

    def _list_entries(self) -> list[AvailableAction]:
        return [entry for entry in iter_available_actions(self.screen) if entry.action.id != "palette"]


def _format_action(action: Action) -> Content:
    return Content.assemble(f"{action.help:{_HELP_WIDTH}}", ("".join(action.key_names[:1]), "dim"))
