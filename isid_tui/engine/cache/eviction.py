"""Bounds the size of the cache by evicting the least recently used (LRU) directories."""

import contextlib
import os
from pathlib import Path
lazy import shutil

from isid_tui.runtime import files

# The maximum size of a library's cache, as a multiple of the size that its current view requires.
_MAX_SIZE_RATIO = 2
# Limits on the number and the total size of the directories of libraries that are not in use.
_MAX_INACTIVE_LIBRARIES = 40
MAX_INACTIVE_BYTES = 2 << 30
_VIEW_KINDS = ("view", "filter", "edits", "text", "zone")
# One library in use can have two directories: its own, and that of its piped input.
_ACTIVE_DIRECTORY_COUNT = 2


def get_directory_kind(directory: Path) -> str:
    return directory.name.partition("-")[0]


def remove_path(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def evict_views(version_directory: Path) -> None:
    """Keeps the newest directory of each kind, the previous view, and any others within `_MAX_SIZE_RATIO`."""
    older_directories = []
    for kind in _VIEW_KINDS:
        older_directories += list_newest_first(version_directory, f"{kind}-*")[1:]
    if not older_directories:
        return
    sizes = {
        directory: _compute_directory_size(directory)
        for directory in sorted(older_directories, key=_get_last_used_ns, reverse=True)
    }
    required_bytes = _compute_directory_size(version_directory) - sum(sizes.values())
    available_bytes = (_MAX_SIZE_RATIO - 1) * required_bytes
    # Incremental mining needs the previous view's topics.
    for previous_view in list_newest_first(version_directory, "view-*")[1:2]:
        available_bytes -= sizes.pop(previous_view, 0)
    _evict_to_fit(sizes, available_bytes)


def evict_libraries(root: Path) -> None:
    inactive_directories = list_newest_first(root, "*")[_ACTIVE_DIRECTORY_COUNT:]
    for directory in inactive_directories[_MAX_INACTIVE_LIBRARIES:]:
        remove_path(directory)
    _evict_to_fit(
        {directory: _compute_directory_size(directory) for directory in inactive_directories[:_MAX_INACTIVE_LIBRARIES]},
        MAX_INACTIVE_BYTES,
    )


def _evict_to_fit(sizes: dict[Path, int], available_bytes: int) -> None:
    """Removes the directories that do not fit in `available_bytes`. `sizes` is in descending priority."""
    for directory, size in sizes.items():
        if size <= available_bytes:
            available_bytes -= size
        elif not _is_being_built(directory):
            remove_path(directory)


def _is_being_built(directory: Path) -> bool:
    try:
        for lock in directory.rglob(".*.lock"):
            entry = lock.with_name(lock.stem.removeprefix("."))
            with files.lock_path(entry, wait_message=None):
                pass
    except OSError:
        return True
    return False


def list_newest_first(parent: Path, pattern: str) -> list[Path]:
    return sorted(parent.glob(pattern), key=_get_last_used_ns, reverse=True)


def _get_last_used_ns(directory: Path) -> int:
    try:
        return directory.stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def _compute_directory_size(directory: Path) -> int:
    size = 0
    for parent, _, names in os.walk(directory):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                size += os.lstat(os.path.join(parent, name)).st_size
    return size
