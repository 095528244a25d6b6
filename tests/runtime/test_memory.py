"""Memory limits. Cgroups are simulated by files in the test's directory; `ulimit` is real."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import numpy as np
import psutil
import pyarrow as pa
import pytest
import reference

import isid_tui
from benchmarks.generate import generate_dump
from benchmarks.terminal import Terminal
from isid_tui import IsidError
from isid_tui.model.errors import OutOfMemory
from isid_tui.runtime import memory, progress
from isid_tui.runtime.processes import run_in_subprocess

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
MB = 1 << 20
MEMORY_ERROR = "not enough memory"
AMPLE_MEMINFO = "MemAvailable:   8000000 kB\nSwapFree:       0 kB\n"


def write_files(files):
    for name, text in files.items():
        path = Path("root", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")


def build_cgroup_files(limit, used):
    return {
        "proc/meminfo": AMPLE_MEMINFO,
        "proc/self/cgroup": "0::/",
        "sys/fs/cgroup/memory.max": limit,
        "sys/fs/cgroup/memory.stat": f"active_anon {used}\ninactive_file {limit - used}",
    }


@pytest.fixture
def write_system_files(monkeypatch):
    monkeypatch.setattr(memory, "FILESYSTEM_ROOT", Path("root").absolute())
    monkeypatch.setattr(progress, "MEMORY_POLL_SECONDS", 0)
    monkeypatch.setattr(progress, "_next_memory_poll_time", 0)
    return write_files


def build_ulimit_command(flag, megabytes, *arguments):
    return ["sh", "-c", f'ulimit {flag} {megabytes << 10} && exec "$@"', "sh", sys.executable, *arguments]


def run_limited(flag, megabytes, arguments):
    command = build_ulimit_command(flag, megabytes, "-m", "isid_tui", *arguments.split())
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    return generate_dump(tmp_path_factory.mktemp("memory") / "dump.csv", 430_000)


def test_cgroup_v2_uses_the_lower_parent_limit(write_system_files):
    write_system_files({
        "proc/meminfo": AMPLE_MEMINFO,
        "proc/self/cgroup": "0::/team/job",
        "sys/fs/cgroup/team/job/memory.max": "max",
        "sys/fs/cgroup/team/memory.max": 900 * MB,
        "sys/fs/cgroup/team/memory.stat": f"active_anon {100 * MB}\ninactive_anon {200 * MB}\nactive_file {500 * MB}",
    })  # fmt: skip
    assert (memory.get_memory_limit(), memory.get_available_memory()) == (900 * MB, 600 * MB)


def test_cgroup_v1_limit_is_read_from_the_mount_root(write_system_files):
    write_system_files({
        "proc/meminfo": AMPLE_MEMINFO,
        "proc/self/cgroup": "5:cpu,cpuacct:/docker/a1\n4:memory:/docker/a1\n0::/",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": 800 * MB,
        "sys/fs/cgroup/memory/memory.stat": f"active_anon 5\ntotal_active_anon {300 * MB}",
    })  # fmt: skip
    assert (memory.get_memory_limit(), memory.get_available_memory()) == (800 * MB, 500 * MB)


def test_available_memory_includes_free_swap(write_system_files):
    write_system_files(
        build_cgroup_files(500 * MB, 490 * MB) | {"proc/meminfo": "MemAvailable: 8000000 kB\nSwapFree: 1024000 kB"}
    )
    assert memory.get_available_memory() == 1010 * MB


def test_physical_memory_is_used_without_a_cgroup_limit(write_system_files):
    assert memory.get_available_memory() == sys.maxsize
    write_system_files({
        "proc/meminfo": "MemAvailable: 2048 kB",
        "proc/self/cgroup": "4:memory:/",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": 9223372036854771712,
    })  # fmt: skip
    assert memory.get_memory_limit() == (memory.get_address_space_limit() or psutil.virtual_memory().total)
    assert memory.get_available_memory() == 2 * MB


def exhaust_duckdb():
    with duckdb.connect(config={"memory_limit": "1MB", "temp_directory": ""}) as connection:
        connection.execute("SELECT list(range) FROM range(10000000)").fetchall()


def raise_masked_allocation_error():
    try:
        pa.allocate_buffer(1 << 60)
    except pa.ArrowException:
        raise IsidError("The file is damaged.") from None


def raise_enomem():
    raise OSError(errno.ENOMEM, os.strerror(errno.ENOMEM))


@pytest.mark.parametrize(
    "fail", [lambda: np.ones(1 << 56), exhaust_duckdb, raise_masked_allocation_error, raise_enomem]
)
def test_allocation_failures_are_translated_to_out_of_memory(fail):
    with pytest.raises(OutOfMemory), memory.translate_memory_errors():
        fail()


@pytest.mark.parametrize(
    "error",
    [IsidError("No tag is called out of memory."), ValueError("out of memory"), RuntimeError("can't start new thread")],
)
def test_unrelated_errors_propagate_unchanged(error, monkeypatch):
    monkeypatch.setattr(memory, "get_address_space_limit", lambda: None)
    with pytest.raises(type(error)) as caught, memory.translate_memory_errors():
        raise error
    assert caught.value is error


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("can't start new thread"),
        pa.ArrowException("Unknown error: Failed to launch worker thread: Resource temporarily unavailable"),
        ImportError("libarrow.so: failed to map segment from shared object"),
    ],
)
def test_thread_and_mmap_failures_under_ulimit_raise_out_of_memory(error, monkeypatch):
    monkeypatch.setattr(memory, "get_address_space_limit", lambda: 500 * MB)
    with pytest.raises(OutOfMemory), memory.translate_memory_errors():
        raise error


def test_load_raises_out_of_memory_and_leaves_the_library_unchanged(write_system_files):
    isid_tui.load(reference.write_jsonl(reference.generate_random_rows(1)), db="l.duckdb")
    before = Path("l.duckdb").read_bytes()

    def exhaust_memory(step, _):
        if step == "Storing":
            write_system_files(build_cgroup_files(1024 * MB, 1000 * MB))

    with pytest.raises(OutOfMemory, match=r"1\.0 GB"), isid_tui.Task(exhaust_memory):
        isid_tui.load(reference.write_jsonl(reference.generate_random_rows(2)), db="l.duckdb")
    assert Path("l.duckdb").read_bytes() == before
    assert not list(Path().glob(".l.duckdb*/"))


def exhaust_memory_and_sleep():
    write_files(build_cgroup_files(1024 * MB, 1000 * MB))
    time.sleep(30)


def test_child_without_checkpoints_is_terminated_on_low_memory(write_system_files):
    with pytest.raises(OutOfMemory):
        run_in_subprocess(exhaust_memory_and_sleep)
    assert not psutil.Process().children()


EXHAUST_AND_HANG_SCRIPT = """
import contextlib, mmap, time
mappings = []
with contextlib.suppress(OSError):
    while True:
        mappings.append(mmap.mmap(-1, 4 << 20, flags=mmap.MAP_PRIVATE))
time.sleep(600)
"""


@pytest.mark.parametrize("flag", ["-v", "-d"])
@pytest.mark.parametrize("runner", ["exec", "lambda code: run_in_subprocess(exec, code)"])
def test_process_stalled_at_its_ulimit_exits_with_a_memory_error(flag, runner):
    program = f"""
from isid_tui.runtime import memory
from isid_tui.runtime.processes import run_in_subprocess
from isid_tui.cli import main
memory.STALL_TIMEOUT_SECONDS = 0.1
main.isid.main = lambda *_, **__: ({runner})({EXHAUST_AND_HANG_SCRIPT!r})
main.main()
"""
    result = subprocess.run(
        build_ulimit_command(flag, 500, "-c", program, "stats"), capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 1
    assert MEMORY_ERROR in result.stderr


def start_supervised(body):
    """The command line in a small container, with `body` in place of its work."""
    write_files(build_cgroup_files(1024 * MB, 100 * MB))
    program = f"""
import os, pathlib, sys, time
from isid_tui.runtime import memory
from isid_tui.cli import main
memory.FILESYSTEM_ROOT = pathlib.Path("root")
def work(*_, **__):
    {body}
main.isid.main = work
main.main()
"""
    command = [sys.executable, "-c", program, "stats"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("body", "status", "expected_message"),
    [
        (
            "pathlib.Path('root/proc/vmstat').write_text('oom_kill 1'); os.kill(os.getpid(), 9)",
            1,
            MEMORY_ERROR,
        ),
        ("os.abort()", 1, "signal 6"),
        ("sys.exit('custom message')", 1, "custom message"),
        ("sys.exit(3)", 3, ""),
    ],
)
def test_supervised_command_reports_its_exit_status_and_cause(body, status, expected_message):
    process = start_supervised(body)
    _, errors = process.communicate()
    assert process.returncode == status
    assert expected_message in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_supervised_command_terminates_on_a_signal(number, status):
    # Python runs a signal handler only at certain bytecodes, and not between print() and time.sleep(). A signal that
    # arrives there stays pending until the sleep ends, so the child polls, as isid's own waits do.
    with start_supervised("print(os.getpid(), flush=True)\n    while True: time.sleep(0.01)") as process:
        try:
            assert int(process.stdout.readline()) != process.pid
            process.send_signal(number)
            process.communicate(timeout=60)  # The pipes close only when both processes have ended.
        finally:
            process.kill()  # Later tests assert that pytest has no child processes.
    assert process.returncode == status


@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_430_000_posts_work_in_a_gigabyte(flag, dump):
    for command in (f"load {dump}", "topics", "trends --of topics"):
        result = run_limited(flag, 1024, f"{command} --db l.duckdb")
        assert result.returncode == 0, result.stderr
        assert result.stdout


def test_the_explorer_opens_430_000_posts_in_a_gigabyte(dump):
    with Terminal(build_ulimit_command("-v", 1024, "-m", "isid_tui", str(dump))) as terminal:
        terminal.go_to_topics(timeout=120)


@pytest.mark.parametrize("megabytes", [250, 350, 420])
def test_oversized_input_reports_a_memory_error_without_a_traceback(megabytes, dump):
    isid_tui.load(reference.write_jsonl(reference.generate_random_rows(1)), db="l.duckdb")
    before = Path("l.duckdb").read_bytes()
    result = run_limited("-v", megabytes, f"load {dump} --db l.duckdb")
    assert result.returncode == 1
    assert "memory" in result.stderr.rpartition("isid: ")[2]
    assert "Traceback" not in result.stderr
    assert Path("l.duckdb").read_bytes() == before
