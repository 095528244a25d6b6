import errno
import fcntl
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from reference import make_row, open_collection

from isid_tui.runtime import files


def test_lock_is_exclusive_and_removes_its_lock_file():
    counter = Path("counter").absolute()
    counter.write_text("0")

    def increment_counter(_):
        with files.lock_path(counter, "Waiting"):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment_counter, range(200)))
    assert (counter.read_text(), os.listdir()) == ("200", ["counter"])
    with files.lock_path(counter, None), pytest.raises(BlockingIOError), files.lock_path(counter, None):
        pass


def test_curation_works_with_nfs_flock_semantics(monkeypatch, own_cache):
    flock = fcntl.flock

    def flock_with_nfs_semantics(descriptor, operation):
        if operation & fcntl.LOCK_EX and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, "An exclusive lock needs a file that is open for writing")
        flock(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", flock_with_nfs_semantics)
    collection = open_collection([make_row("me", f"http://{n}", "b c d e") for n in range(3)])
    for tag in "cde":
        collection.curate.hide(tag)
    assert collection.topics().column("tags") == [["b"]]
