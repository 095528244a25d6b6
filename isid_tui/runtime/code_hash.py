"""A hash of isid's source files, which invalidates the cache whenever the code changes."""

import hashlib
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path


def _iter_source_files(directory: str | Path) -> Iterator[os.DirEntry[str]]:
    for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
        if entry.name.endswith(".py"):
            yield entry
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _iter_source_files(entry.path)


@cache
def get_code_hash() -> str:
    """A hash of every module in the package, since any module with a `View` can write a cache entry.

    Like Python's bytecode cache, it identifies a file by its size and modification time, and does not read it.
    """
    digest = hashlib.sha256()
    for source in _iter_source_files(Path(__file__).parents[1]):
        status = source.stat()
        digest.update(f"{source.name!a} {status.st_size} {status.st_mtime_ns}\n".encode())
    return digest.hexdigest()
