"""The settings that persist with a library, in a JSON file. The only one is the time zone."""

import contextlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from isid_tui.model.errors import IsidError
from isid_tui.model.timezones import DEFAULT_TIMEZONE, load_timezone, normalize_timezone
from isid_tui.runtime import atomic_write, files

SETTINGS_SUFFIX = ".settings.json"


def get_settings_path(library: Path) -> Path:
    return library.with_name(library.name.removesuffix(".duckdb") + SETTINGS_SUFFIX)


@dataclass(frozen=True)
class SettingsStore:
    """`shared_path` is beside the library, or None for input files. `personal_path` is in the data directory.

    The personal file has priority. It is written only if the shared one cannot be.
    """

    personal_path: Path
    shared_path: Path | None

    def get_paths(self) -> list[Path]:
        """The files that `read_timezone` depends on, in order of priority."""
        return [path for path in (self.personal_path, self.shared_path) if path]

    def read_timezone(self) -> str:
        """Returns the canonical name of the stored zone, or UTC. Raises IsidError if the file is invalid."""
        for path in self.get_paths():
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                return _parse_timezone(path.read_bytes(), path)
        return DEFAULT_TIMEZONE

    def write_timezone(self, name: str) -> None:
        path = self.personal_path
        if self.shared_path and os.access(self.shared_path.parent, os.W_OK):
            path = self.shared_path
        else:
            files.make_private_directory(path.parent)
        with atomic_write.write_atomically(path, files.WORLD_WRITABLE_MODE) as temporary_file:
            temporary_file.write_text(json.dumps({"timezone": name}) + "\n")
        if path != self.personal_path:
            self.personal_path.unlink(missing_ok=True)


def _parse_timezone(content: bytes, path: Path) -> str:
    try:
        name = json.loads(content).get("timezone", DEFAULT_TIMEZONE)
        # Normalization lists all zones, which a canonical name does not need.
        with contextlib.suppress(KeyError, ValueError, OSError):
            return str(load_timezone(name))
        return normalize_timezone(name)
    except ValueError, AttributeError, RecursionError, IsidError:
        raise IsidError(f"{path} has no valid time zone. Delete it, or replace it with --timezone ZONE.") from None
