"""Error reporting of child processes. The calls are to functions of this file, which the child imports."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
import reference

from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.mining import miner
from isid_tui.model.errors import OutOfMemory, WorkerCrashed
from isid_tui.runtime import memory, processes
from isid_tui.runtime.processes import MemoryBudgetExceeded, WorkerPool, run_in_subprocess


def kill_self(number, stderr_text=""):
    print(stderr_text, file=sys.stderr, flush=True)
    os.kill(os.getpid(), number)


def exit_after_large_output():
    for stream in (sys.stdout, sys.stderr):
        print("secret-tag\n" * 50_000, file=stream)
    sys.exit(7)


def raise_unpicklable():
    raise ValueError("secret-tag", threading.Lock())


class TwoArgumentError(Exception):
    """Can be pickled, but not unpickled."""

    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def raise_two_argument_error():
    raise TwoArgumentError("secret-tag", "secret-title")


def allocate_memory():
    buffers = b"x" * (100 << 20)
    time.sleep(30)
    return len(buffers)


def crash_mining(*_):
    kill_self(signal.SIGSEGV)


def exhaust_mining(*_):
    raise MemoryError


def read_missing_file(*_):
    Path("gone").read_text()


@pytest.mark.parametrize(
    ("call", "expected_pattern"),
    [
        ((kill_self, signal.SIGSEGV), r"(?s)signal 11 \(Segmentation fault.*processes\.py:\d+ in kill_self"),
        ((kill_self, signal.SIGABRT, "assertion failed on secret-tag"), "(?s)signal 6 .* in kill_self"),
        ((kill_self, signal.SIGKILL), "signal 9"),
        ((exit_after_large_output,), "status 7"),
        ((raise_unpicklable,), "(?s)ValueError.* in raise_unpicklable"),
        ((raise_two_argument_error,), "(?s)TwoArgumentError.* in raise_two_argument_error"),
    ],
)
def test_worker_crash_reports_its_cause_without_user_data(call, expected_pattern):
    with pytest.raises(WorkerCrashed, match=expected_pattern) as caught:
        run_in_subprocess(*call)
    assert "memory" not in str(caught.value)
    assert "secret" not in str(caught.value) + repr(caught.value)
    assert not psutil.Process().children()


def test_worker_startup_failure_reports_the_missing_module():
    processes.start_prewarmed_worker("no_such_module")
    with pytest.raises(WorkerCrashed, match=r"ModuleNotFoundError \(no_such_module\)"):
        run_in_subprocess(len, "x" * 1_000_000)


def test_picklable_exception_propagates_with_the_child_stack():
    with pytest.raises(FileNotFoundError) as caught:
        run_in_subprocess(read_missing_file)
    assert caught.value.filename == "gone"
    assert "read_missing_file" in caught.value.__notes__[0]


def test_unpicklable_result_raises_type_error():
    with pytest.raises(TypeError, match="pickle"):
        run_in_subprocess(threading.Lock)


@pytest.mark.parametrize(
    "call", [(bytearray, 1 << 60), (kill_self, signal.SIGABRT, "terminate called after throwing std::bad_alloc")]
)
def test_worker_allocation_failure_raises_out_of_memory(call):
    with pytest.raises(OutOfMemory):
        run_in_subprocess(*call)


def test_sigkill_with_an_oom_kill_count_increase_raises_out_of_memory(monkeypatch):
    monkeypatch.setattr(memory, "get_oom_kill_count", iter([3, 4]).__next__)
    with pytest.raises(OutOfMemory):
        run_in_subprocess(kill_self, signal.SIGKILL)


def test_exceeding_the_budget_raises_memory_budget_exceeded():
    with WorkerPool() as pool, pytest.raises(MemoryBudgetExceeded):
        list(pool.run(allocate_memory, [()], budget_bytes=50 << 20))


@pytest.mark.parametrize(
    ("stub", "error"),
    [(crash_mining, WorkerCrashed), (exhaust_mining, OutOfMemory), (read_missing_file, FileNotFoundError)],
)
def test_mining_failure_is_not_reported_as_too_many_topics(stub, error, monkeypatch):
    index = reference.open_collection(reference.generate_random_rows(1)).snapshot.view.get_index()
    monkeypatch.setattr(miner, "MAX_IN_PROCESS_STEPS", 0)
    monkeypatch.setattr(miner, "mine_stored_batch", stub)
    with pytest.raises(error):
        miner.build_topics(index, 2, [], EntryBuilder(Path().absolute()))
