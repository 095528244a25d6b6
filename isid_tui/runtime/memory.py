"""Memory limits, available memory, and detection of out-of-memory errors."""

import contextlib
import errno
import os
import re
import resource
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
lazy import ctypes

from isid_tui.model.errors import OutOfMemory

# Where /proc and /sys are found.
FILESYSTEM_ROOT = Path("/")
# Below this amount of available memory, an OOM kill is imminent.
_RESERVE_BYTES = 64 << 20
_LOW_MEMORY_BYTES = 4 << 30
# By default, glibc reserves 64 MB per thread and Arrow reserves 1 GB. Both retain freed memory.
LOW_MEMORY_ALLOCATOR_ENV = frozendict({"MALLOC_ARENA_MAX": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"})
_M_ARENA_MAX = -8
# A process with less address space headroom than this for STALL_TIMEOUT_SECONDS is considered stalled.
_THREAD_HEADROOM_BYTES = 16 << 20
STALL_TIMEOUT_SECONDS = 3.0
_OUT_OF_MEMORY_PATTERN = re.compile(
    r"MemoryError|bad_alloc|out of memory|cannot allocate memory|memory allocation.* fail", re.I
)
# These messages indicate an allocation failure only if the address space is limited.
_ADDRESS_SPACE_ERROR_PATTERN = re.compile(
    r"can't start new thread|failed to map segment|Resource temporarily unavailable|failed to launch worker thread",
    re.I,
)


def _read_text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _read_counters(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value in re.findall(r"^(\w+):?[ \t]+(\d+)", _read_text(path), re.M)}


def _get_physical_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _iter_cgroup_limits() -> Iterator[tuple[Path, int]]:
    """Yields the directory and the limit in bytes of this process's cgroup and its ancestors, where they set one."""
    for line in _read_text(FILESYSTEM_ROOT / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        # Only cgroup v1 names its controllers.
        mount, limit_file = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        cgroup_path = Path(name.lstrip("/"))
        for group in (cgroup_path, *cgroup_path.parents):
            directory = FILESYSTEM_ROOT / "sys/fs/cgroup" / mount / group
            limit = _read_text(directory / limit_file).strip()
            if limit.isdigit() and int(limit) < _get_physical_memory():
                yield directory, int(limit)


def _get_unreclaimable_bytes(cgroup_directory: Path) -> int:
    """Excludes the page cache, which is reclaimed before an OOM kill. In cgroup v1, `total_` includes descendants."""
    counters = _read_counters(cgroup_directory / "memory.stat")
    kinds = ("active_anon", "inactive_anon", "unevictable")
    return sum(counters.get(f"total_{kind}", counters.get(kind, 0)) for kind in kinds)


def get_address_space_limit() -> int | None:
    """The lower of `ulimit -v` and `ulimit -d`, which count memory that is reserved as well as used."""
    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def get_memory_limit() -> int:
    """The minimum of physical memory, the cgroup limits and the address space limit, in bytes."""
    limits = [_get_physical_memory(), *(limit for _, limit in _iter_cgroup_limits())]
    return min(*limits, get_address_space_limit() or sys.maxsize)


def get_available_memory() -> int:
    """The bytes available before Linux's OOM killer runs, or `sys.maxsize` on other systems, which grow their swap."""
    kilobytes = _read_counters(FILESYSTEM_ROOT / "proc/meminfo")
    if "MemAvailable" not in kilobytes:
        return sys.maxsize
    cgroup_headrooms = [limit - _get_unreclaimable_bytes(directory) for directory, limit in _iter_cgroup_limits()]
    return min([kilobytes["MemAvailable"] << 10, *cgroup_headrooms]) + (kilobytes.get("SwapFree", 0) << 10)


def is_memory_constrained() -> bool:
    return get_address_space_limit() is not None or get_memory_limit() < _LOW_MEMORY_BYTES


def configure_low_memory() -> None:
    """Selects low-memory allocators if memory is constrained. Call it before starting threads or importing Arrow."""
    if sys.platform == "linux" and is_memory_constrained():
        os.environ.update(LOW_MEMORY_ALLOCATOR_ENV)
        with contextlib.suppress(AttributeError):  # Only the GNU C library has arenas.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def check_memory_reserve() -> None:
    if get_available_memory() < _RESERVE_BYTES:
        raise make_out_of_memory_error()


class AddressSpaceMonitor:
    """Detects from the parent that Arrow or DuckDB hangs, under `ulimit`, on a thread that failed to start."""

    def __init__(self, child_pid: int) -> None:
        self._status_path = FILESYSTEM_ROOT / f"proc/{child_pid}/status"
        self._exhausted_since: float | None = None

    def is_stalled(self) -> bool:
        if not self._is_exhausted():
            self._exhausted_since = None
            return False
        self._exhausted_since = self._exhausted_since or time.monotonic()
        return time.monotonic() - self._exhausted_since > STALL_TIMEOUT_SECONDS

    def _is_exhausted(self) -> bool:
        for kind, field_name in ((resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")):
            limit, _ = resource.getrlimit(kind)
            if limit != resource.RLIM_INFINITY:
                used = _read_counters(self._status_path).get(field_name, 0) << 10
                if limit - used < _THREAD_HEADROOM_BYTES:
                    return True
        return False


def get_oom_kill_count() -> int:
    """The number of OOM kills since boot."""
    return _read_counters(FILESYSTEM_ROOT / "proc/vmstat").get("oom_kill", 0)


def make_out_of_memory_error() -> OutOfMemory:
    return OutOfMemory(get_memory_limit())


def describe_signal_exit(signal_number: int) -> str:
    """Includes any address space limit, because native code may crash without a message when an allocation fails."""
    description = f"was ended by signal {signal_number} ({signal.strsignal(signal_number)})"
    if limit := get_address_space_limit():
        return f"{description}, perhaps because ulimit allows only {limit / 2**30:.1f} GB of memory"
    return description


def is_out_of_memory_message(message: str) -> bool:
    """`message` is the end of a process's stderr, or the text of an exception without a specific type."""
    return bool(
        _OUT_OF_MEMORY_PATTERN.search(message)
        or (get_address_space_limit() and _ADDRESS_SPACE_ERROR_PATTERN.search(message))
    )


def _is_out_of_memory_error(error: BaseException) -> bool:
    """Whether `error` is an allocation failure in Python, the operating system, NumPy, Arrow or DuckDB."""
    if isinstance(error, MemoryError | OutOfMemory) or type(error).__name__ == "OutOfMemoryException":
        return True
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM
    # Other exception types may quote user data, which could match the patterns.
    is_native = "duckdb" in type(error).__module__ or type(error).__name__ == "ArrowException"
    is_from_system = is_native or isinstance(error, RuntimeError | ImportError | OSError)
    return is_from_system and is_out_of_memory_message(str(error))


@contextlib.contextmanager
def translate_memory_errors() -> Iterator[None]:
    """Raises OutOfMemory for any exception with an allocation failure in its context chain, such as a parse error."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause is not None:
            if _is_out_of_memory_error(cause):
                raise make_out_of_memory_error() from error
            cause = cause.__context__
        raise
