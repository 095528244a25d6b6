"""Under a memory constraint, a parent process supervises the work, so that it can report an out-of-memory failure.

Checkpoints stop most work in time. But one native call, such as parsing a large JSON document, can exhaust memory
between checkpoints. The kernel then kills the process or, under `ulimit`, it aborts or hangs. Linux only.
"""

import os
import signal
import sys

from isid_tui.model.errors import WorkerCrashed
from isid_tui.runtime import memory
from isid_tui.runtime.processes import set_parent_death_signal

_POLL_SECONDS = 0.1
# glibc exits with this status when it cannot allocate thread-local storage.
_LOADER_FAILURE_STATUS = 127
_WATCHED_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD}


def fork_supervised() -> None:
    """Returns only in the child process. The parent exits with the child's status, or raises an error if it crashed.

    Call it before any thread starts.
    """
    initial_oom_kill_count = memory.get_oom_kill_count()
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _WATCHED_SIGNALS)
    # If SIGCHLD is inherited as SIG_IGN, the kernel discards the child's exit status.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    child_pid = os.fork()
    if not child_pid:
        set_parent_death_signal()
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
        return
    status = _supervise_child(child_pid)
    if status == _LOADER_FAILURE_STATUS and memory.get_address_space_limit():
        raise memory.make_out_of_memory_error()
    if status >= 0:
        sys.exit(status)
    if -status in _WATCHED_SIGNALS:
        sys.exit(128 - status)
    if status == -signal.SIGKILL and memory.get_oom_kill_count() > initial_oom_kill_count:
        raise memory.make_out_of_memory_error()
    raise WorkerCrashed(memory.describe_signal_exit(-status), "")


def _supervise_child(child_pid: int) -> int:
    """The child's exit status, or the negative of the signal that ended it."""
    monitor = memory.AddressSpaceMonitor(child_pid)
    while True:
        signal_info = signal.sigtimedwait(_WATCHED_SIGNALS, _POLL_SECONDS)
        # A signal from the terminal has no sender, and has reached the child already.
        if signal_info and signal_info.si_pid and signal_info.si_signo != signal.SIGCHLD:
            os.kill(child_pid, signal_info.si_signo)
        exited_pid, status = os.waitpid(child_pid, os.WNOHANG)
        if exited_pid:
            return os.waitstatus_to_exitcode(status)
        if monitor.is_stalled():
            os.kill(child_pid, signal.SIGKILL)
            os.waitpid(child_pid, 0)
            raise memory.make_out_of_memory_error()
