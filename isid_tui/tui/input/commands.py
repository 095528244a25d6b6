"""The commands of a screen: for each action id, the function to run and the condition that enables it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from inspect import iscoroutine

from textual.binding import Binding

from isid_tui.tui.input.actions import ACTIONS
from isid_tui.tui.input.keymap import build_binding, validate_action_ids


@dataclass(frozen=True)
class ScreenCommand:
    """The implementation of one action on one screen.

    Attributes:
        run: Performs the action. It may be a coroutine function, and is called only if `is_enabled()` is true.
        is_enabled: A disabled command is left out of the footer and the palette, and its key goes to the next binding.
        get_hint: Returns a footer label that replaces the action's default hint, or "" to keep the default.
    """

    run: Callable[..., object]
    is_enabled: Callable[[], bool] = lambda: True
    get_hint: Callable[[], str] = lambda: ""


type CommandMap = Mapping[str, ScreenCommand]


def format_command_action(action_id: str, *arguments: object) -> str:
    """Returns the Textual action string that runs a screen's command with `arguments`, which must be literals."""
    return f"command({', '.join(map(repr, (action_id, *arguments)))})"


class CommandRegistry:
    """Maps action ids to commands. A screen's bindings, footer hints and palette entries derive from it."""

    def __init__(self) -> None:
        self._commands: dict[str, ScreenCommand] = {}

    def __contains__(self, action_id: str) -> bool:
        return action_id in self._commands

    def __getitem__(self, action_id: str) -> ScreenCommand:
        return self._commands[action_id]

    def register(self, commands: CommandMap) -> None:
        """Adds `commands`, replacing any with the same id. Must be called before the screen is mounted."""
        validate_action_ids(commands)
        self._commands.update(commands)

    def build_bindings(self) -> list[Binding]:
        """Returns the bindings in the order of `ACTIONS`, which is their precedence on a shared key."""
        return [
            replace(build_binding(action_id), action=format_command_action(action_id))
            for action_id in ACTIONS
            if action_id in self._commands
        ]

    def get_hints(self) -> dict[str, str]:
        """Returns the footer labels that currently replace default hints, by action id."""
        return {action_id: hint for action_id, command in self._commands.items() if (hint := command.get_hint())}

    async def run_command(self, action_id: str, *arguments: object) -> None:
        if iscoroutine(result := self._commands[action_id].run(*arguments)):
            await result
