"""The cache directories: one per library, and inside it one per version, view and text."""

import contextlib
import errno
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self
lazy import tempfile

from isid_tui.engine.cache import eviction
from isid_tui.engine.cache.entries import CacheEntry
from isid_tui.engine.numeric.arrays import Array
from isid_tui.model.errors import IsidError
from isid_tui.runtime import files
lazy from isid_tui.engine.cache.builder import EntryBuilder

_MAX_BUILD_ATTEMPTS = 5
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _get_cache_root() -> Path:
    # Decisions about piped input are keyed by its path under this directory, so the name must not change.
    return files.get_cache_directory() / "v1"


def _make_write_error(error: OSError) -> IsidError:
    return IsidError(
        f"The cache {files.get_cache_directory()} cannot be written ({error.strerror}).\n"
        "Free some space, or set XDG_CACHE_HOME to another directory."
    )


@dataclass(frozen=True, eq=False)
class _ArrayEntry(CacheEntry):
    values: Array


@dataclass(frozen=True)
class CacheDirectory:
    """An owner-only directory of cache entries and of other cache directories."""

    path: Path
    parent: Self | None = None

    @classmethod
    def open_top_level(cls, kind: str, key: object) -> Self:
        """Returns the directory for one library, one set of input files, or one piped input."""
        directory = cls(_get_cache_root() / f"{kind}-{files.compute_short_hash(key)}")
        is_new = not directory.path.exists()
        directory.mark_used()
        if is_new:
            eviction.evict_libraries(_get_cache_root())
        return directory

    @classmethod
    def for_library(cls, library: Path) -> Self:
        """A library that is itself in the cache shares its directory with its derived entries."""
        if library.parent.parent == _get_cache_root().resolve():
            return cls(library.parent)
        return cls.open_top_level("library", library)

    def open_child(self, kind: str, key: object) -> Self:
        directory = type(self)(self.path / f"{kind}-{files.compute_short_hash(key)}", self)
        directory.mark_used()
        return directory

    def mark_used(self) -> None:
        """Creates the directory if it is missing, and updates its modification time for LRU eviction."""
        if self.parent:
            self.parent.mark_used()
        try:
            if self.path.is_file():
                self.path.unlink()
            with contextlib.suppress(FileNotFoundError):
                os.utime(files.make_private_directory(self.path))
        except OSError as error:
            raise _make_write_error(error) from None

    def list_siblings(self) -> list[Self]:
        """Returns the other directories of this kind, most recently used first."""
        paths = eviction.list_newest_first(self.path.parent, f"{eviction.get_directory_kind(self.path)}-*")
        return [type(self)(path, self.parent) for path in paths if path != self.path]

    def remove_siblings(self) -> None:
        """Removes the other directories of this kind, such as a library's previous versions."""
        for sibling in self.list_siblings():
            eviction.remove_path(sibling.path)

    def list_names(self, pattern: str) -> list[str]:
        return [path.name for path in self.path.glob(pattern)]

    def find_entry[EntryT: CacheEntry](self, name: str, entry_type: type[EntryT]) -> EntryT | None:
        try:
            return entry_type.read(self.path / name)
        except FileNotFoundError, NotADirectoryError:
            return None

    def get_or_build_entry[EntryT: CacheEntry](
        self,
        name: str,
        entry_type: type[EntryT],
        build: Callable[[EntryBuilder], EntryT],
        progress_label: str = "Working",
    ) -> EntryT:
        """Returns the entry `name`, calling `build` if it is missing or corrupt.

        A file lock lets one thread or process build it. The others show `progress_label` while they wait.
        """
        for _ in range(_MAX_BUILD_ATTEMPTS - 1):
            # The cache may be deleted in the middle of a build.
            with contextlib.suppress(FileNotFoundError):
                return self._try_get_or_build(name, entry_type, build, progress_label)
        return self._try_get_or_build(name, entry_type, build, progress_label)

    def get_or_compute_array(self, name: str, compute: Callable[[], Array], progress_label: str = "Working") -> Array:
        """Like `get_or_build_entry`, for an entry that is the single array that `compute` returns."""
        return self.get_or_build_entry(name, _ArrayEntry, lambda _: _ArrayEntry(compute()), progress_label).values

    def _try_get_or_build[EntryT: CacheEntry](
        self, name: str, entry_type: type[EntryT], build: Callable[[EntryBuilder], EntryT], progress_label: str
    ) -> EntryT:
        if (cached := self.find_entry(name, entry_type)) is not None:
            return cached
        self.mark_used()
        with files.lock_path(self.path / name, progress_label):
            if (cached := self.find_entry(name, entry_type)) is not None:
                return cached
            with self._stage_entry(name) as builder:
                builder.write_entry(build(builder))
            built = entry_type.read(self.path / name)
        if self.parent and self.parent.parent:
            self.mark_used()
            eviction.evict_views(self.parent.path)
        return built

    @contextlib.contextmanager
    def _stage_entry(self, name: str) -> Iterator[EntryBuilder]:
        """Yields a builder for a staging directory, which is renamed to `name` on success.

        Each build has a unique directory, because deleting the cache also deletes the lock file.
        """
        for abandoned in self.path.glob(f".{name}.staging-*"):
            eviction.remove_path(abandoned)
        builder = EntryBuilder(Path(tempfile.mkdtemp(prefix=f".{name}.staging-", dir=self.path)))
        try:
            yield builder
            eviction.remove_path(self.path / name)
            builder.directory.rename(self.path / name)
        except OSError as error:
            if error.errno in _DISK_FULL_ERRNOS:
                raise _make_write_error(error) from None
            raise
        finally:
            eviction.remove_path(builder.directory)
