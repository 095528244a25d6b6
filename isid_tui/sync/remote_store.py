"""Stores the remotes, with their tokens, in one file that only its owner can read."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from pathlib import Path

from isid_tui.model.errors import IsidError
from isid_tui.model.remotes import Remote, RemoteKind
from isid_tui.runtime import atomic_write, files

_FORMAT_VERSION = 1
_HEADER_KEY = "isid-remotes"


def get_store_path() -> Path:
    return files.get_config_directory() / "remotes.json"


def read_remotes() -> dict[str, Remote]:
    """Returns the remotes by name."""
    path = get_store_path()
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return {}
    if path.stat().st_mode & 0o077:
        with contextlib.suppress(OSError):
            path.chmod(files.OWNER_ONLY_MODE)
    # The error is raised outside of the handler, so that it has no context: a JSONDecodeError holds the document.
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        stored = json.loads(content)
        if stored[_HEADER_KEY] > _FORMAT_VERSION:
            raise IsidError(f"{path} has a newer format than this isid reads ({_FORMAT_VERSION}). Upgrade isid.")
        return {remote.name: remote for remote in map(_parse_remote, stored["remotes"])}
    raise IsidError(f"{path} is damaged. Restore a copy of it, or delete it and run isid remote add for each remote.")


def _parse_remote(values: dict[str, object]) -> Remote:
    remote = Remote(**values)  # type: ignore[arg-type]
    for field in fields(Remote):
        if not isinstance(getattr(remote, field.name), bool if field.type is bool else str):
            raise TypeError(field.name)
    return replace(remote, kind=RemoteKind(remote.kind))


@contextlib.contextmanager
def edit_remotes() -> Iterator[dict[str, Remote]]:
    """Locks and reads the store, yields its remotes by name, and writes them back atomically."""
    path = get_store_path().resolve()
    files.make_private_directory(path.parent)
    with files.lock_path(path, "Waiting to save the remotes"):
        remotes = read_remotes()
        yield remotes
        stored = {_HEADER_KEY: _FORMAT_VERSION, "remotes": list(map(asdict, remotes.values()))}
        with atomic_write.write_atomically(path, files.OWNER_ONLY_MODE) as temporary_file:
            temporary_file.write_text(json.dumps(stored, indent=2) + "\n")
