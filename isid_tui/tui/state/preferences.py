"""The explorer's state that persists between runs."""

import contextlib
import json

from isid_tui.runtime import files

type Preferences = dict[str, object]


def load_preferences(key: str) -> Preferences:
    with contextlib.suppress(OSError, ValueError):
        if isinstance(
            state := json.loads((files.get_data_directory() / "state" / files.compute_short_hash(key)).read_bytes()),
            dict,
        ):
            return state
    return {}


def save_preferences(key: str, state: Preferences) -> None:
    """Ignores OSError, such as a read-only home directory, since preferences are not essential."""
    with contextlib.suppress(OSError):
        path = files.make_private_directory(files.get_data_directory() / "state") / files.compute_short_hash(key)
        path.write_text(json.dumps(state))
