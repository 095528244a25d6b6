"""Application directories, file signatures, file locks and durable replacement."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import platformdirs
lazy import filelock

from isid_tui.runtime.progress import report_progress

OWNER_ONLY_MODE = 0o600
WORLD_WRITABLE_MODE = 0o666
SAMPLE_PATH = Path(__file__).parent.parent / "sample.csv.gz"


def get_data_directory() -> Path:
    return platformdirs.user_data_path("isid")


def get_cache_directory() -> Path:
    return platformdirs.user_cache_path("isid")


def get_config_directory() -> Path:
    return platformdirs.user_config_path("isid")


def make_private_directory(directory: Path) -> Path:
    """Creates `directory` and any missing parents with mode 0o700."""
    if not directory.parent.exists():
        make_private_directory(directory.parent)
    directory.mkdir(mode=0o700, exist_ok=True)
    return directory


def compute_short_hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


class FileSignature(NamedTuple):
    """Changes whenever a file is written or replaced. The times are in nanoseconds."""

    inode: int
    size: int
    modified: int
    changed: int


def make_file_signature(stat_result: os.stat_result) -> FileSignature:
    return FileSignature(stat_result.st_ino, stat_result.st_size, stat_result.st_mtime_ns, stat_result.st_ctime_ns)


def get_file_signature(path: Path) -> FileSignature | None:
    try:
        return make_file_signature(path.stat())
    except FileNotFoundError:
        return None


def get_default_mode(probe_path: Path) -> int:
    """The mode of a new file under the umask, found by creating `probe_path`. `os.umask` is not thread-safe."""
    probe_path.touch()
    mode = probe_path.stat().st_mode & 0o777
    probe_path.unlink()
    return mode


@contextlib.contextmanager
def lock_path(path: Path, wait_message: str | None) -> Iterator[None]:
    """Holds an exclusive lock on `path` across threads and processes.

    `wait_message` is reported as progress while blocked. If it is None, a held lock raises BlockingIOError.
    """
    lock_file = path.with_name(f".{path.name}.lock")
    # Every user of a shared directory must be able to open the lock file for writing.
    lock = filelock.FileLock(lock_file, mode=WORLD_WRITABLE_MODE)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0 if wait_message is None else 0.05, poll_interval=0.01)
        except filelock.Timeout:
            if wait_message is None:
                raise BlockingIOError from None
            report_progress(wait_message)
    try:
        yield
    finally:
        # Leave no lock file in the user's directory. filelock detects that the file it waited for was unlinked.
        with contextlib.suppress(OSError):
            lock_file.unlink()
        lock.release()


def flush_to_disk(path: Path) -> None:
    """Calls fsync on the file or directory at `path`."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_durably(temporary_path: Path, path: Path) -> None:
    """Renames `temporary_path` to `path`, with an fsync of the file before and of the directory after."""
    flush_to_disk(temporary_path)
    temporary_path.replace(path)
    flush_to_disk(path.parent)
