"""Atomic file writes, and removal of the temporary files that killed processes leave."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from isid_tui.runtime import files

_MAX_NAME_LENGTH = 50  # In characters. Keeps the temporary and lock file names within the file system's limit.


@contextlib.contextmanager
def write_atomically(path: Path, mode: int, overwrite: bool = True) -> Iterator[Path]:
    """Yields an empty temporary file, which replaces `path` if the block raises no exception."""
    name = f".{path.name[:_MAX_NAME_LENGTH]}.{files.compute_short_hash(path.name)[:8]}.draft"
    temporary_path = path.absolute().with_name(name)
    with files.lock_path(temporary_path, f"Waiting to write {path.name}"):
        try:
            _register_temporary_file(temporary_path)
            temporary_path.unlink(missing_ok=True)
            temporary_path.touch(mode, exist_ok=False)
            yield temporary_path
            if not overwrite:
                path.touch(exist_ok=False)  # Fails if `path` was created during the write.
            files.replace_durably(temporary_path, path)
        finally:
            _remove_temporary_file(temporary_path)


def remove_orphaned_files() -> None:
    """Removes every registered temporary file that no process has locked."""
    for symlink in _get_registry_directory().glob("*"):
        with contextlib.suppress(OSError):
            temporary_path = symlink.readlink()
            if not temporary_path.parent.is_dir():
                symlink.unlink()
                continue
            with files.lock_path(temporary_path, wait_message=None):
                _remove_temporary_file(temporary_path)


def _get_registry_directory() -> Path:
    """The directory that has a symlink to each temporary file being written."""
    return files.get_cache_directory() / "drafts"


def _register_temporary_file(temporary_path: Path) -> None:
    # An unwritable cache directory must not fail the write.
    with contextlib.suppress(OSError):
        os.symlink(
            temporary_path,
            files.make_private_directory(_get_registry_directory()) / files.compute_short_hash(temporary_path),
        )


def _remove_temporary_file(temporary_path: Path) -> None:
    temporary_path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        (_get_registry_directory() / files.compute_short_hash(temporary_path)).unlink()
