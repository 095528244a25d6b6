"""Which keys run which actions: the defaults, changed by the user's keys.toml."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
lazy import tomllib

lazy from textual.binding import Binding, BindingType

from isid_tui.model.errors import IsidError
from isid_tui.runtime import files
from isid_tui.tui.input.actions import ACTIONS, Action


def validate_action_ids(action_ids: Iterable[str]) -> None:
    if unknown_ids := set(action_ids) - ACTIONS.keys():
        raise LookupError(f"Enter the action {min(unknown_ids)} in tui/input/actions.py first.")


def build_binding(action_id: str) -> Binding:
    action = ACTIONS[action_id]
    return Binding(_format_textual_keys(action), action_id, action.help, show=False, id=action_id)


def build_bindings(*action_ids: str) -> list[BindingType]:
    """Returns the default bindings of `action_ids`, for a widget or the app that has their `action_<id>` methods."""
    validate_action_ids(action_ids)
    return [build_binding(action_id) for action_id in action_ids]


def _format_textual_keys(action: Action) -> str:
    # Textual can remap only a binding that has a key, so an unbound action gets a placeholder.
    keys = action.keys.replace(",", "comma").split() or [f"unbound-{action.id}"]
    return ",".join(keys)


@dataclass(frozen=True)
class Keymap:
    """Every action by id, with the user's key bindings applied."""

    actions: dict[str, Action]

    @classmethod
    def load(cls) -> Keymap:
        """Reads keys.toml. A key that it binds to one action is removed from the defaults of all others."""
        user_keys = _read_user_keys(files.get_config_directory() / "keys.toml")
        reassigned_keys = {key for keys in user_keys.values() for key in keys}
        actions = {}
        for id, action in ACTIONS.items():
            defaults = [key for key in action.keys.split() if key not in reassigned_keys]
            actions[id] = replace(action, keys=" ".join(user_keys.get(id, defaults)))
        return cls(actions)

    def get_key_name(self, id: str) -> str:
        """The display name of the action's first key, or of the palette's key if the action has none."""
        names = self.actions[id].key_names or self.actions["palette"].key_names
        return names[0] if names else ""

    def find_actions(self, key: str) -> list[Action]:
        return [action for action in self.actions.values() if key in action.keys.split()]

    def to_textual_keymap(self) -> dict[str, str]:
        """Textual drops all the bindings of a key when one is remapped, so the result lists all actions or none."""
        if self.actions == ACTIONS:
            return {}
        return {id: _format_textual_keys(action) for id, action in self.actions.items()}


def _read_user_keys(path: Path) -> dict[str, list[str]]:
    if not path.exists():
        return {}
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise IsidError(f'{path}: {error}. Each line should look like: export = "x f5"') from None
    user_keys = {}
    for id, value in table.items():
        keys = value.split() if isinstance(value, str) else value
        if id not in ACTIONS:
            raise IsidError(f"{path}: there is no action {id}. docs/keys.md lists them.")
        if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
            raise IsidError(f'{path}: give {id} its keys in quotes, as in {id} = "x f5".')
        user_keys[id] = keys
    return user_keys
