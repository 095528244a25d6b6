"""Resolves paths and pipes to files, and groups the files of a data set.

This module is imported at startup, so it must not import heavy libraries.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
lazy import shutil
lazy import tempfile

from isid_tui.model.errors import IsidError

_STDIN = Path("-")


@dataclass(frozen=True)
class _DataSet:
    """The file name patterns of a data set's main file, and of the lookup files that map its ids to names."""

    main_pattern: str
    lookup_pattern: str


_DATA_SETS = [
    _DataSet(r"user_tagged[a-z]+\.dat", r"(tags|bookmarks|artists|movies)\.dat"),
    _DataSet(r"user_tagged[a-z]+-timestamps\.dat", r"(tags|bookmarks|artists|movies)\.dat"),
    _DataSet(r"tags\.(csv|dat)", r"movies\.(csv|dat)"),
]


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def list_files(directory: Path) -> list[Path]:
    def raise_error(error: OSError) -> None:
        raise error

    files: list[Path] = []
    for parent, subdirectories, names in os.walk(directory, onerror=raise_error):
        subdirectories[:] = sorted(name for name in subdirectories if not is_hidden(name))
        paths = (Path(parent, name) for name in sorted(names) if not is_hidden(name))
        files += filter(Path.is_file, paths)
    return files


def select_lookup_files(name: str, siblings: dict[str, Path]) -> dict[str, Path]:
    for data_set in _DATA_SETS:
        if re.fullmatch(data_set.main_pattern, name):
            return {
                sibling: path for sibling, path in siblings.items() if re.fullmatch(data_set.lookup_pattern, sibling)
            }
    return {}


def find_lookup_files(path: Path) -> dict[str, Path]:
    if not any(re.fullmatch(data_set.main_pattern, path.name) for data_set in _DATA_SETS):
        return {}
    return select_lookup_files(path.name, {sibling.name: sibling for sibling in path.parent.iterdir()})


def find_main_file(siblings: dict[str, Path]) -> str | None:
    """Returns the name of the main file if `siblings` are a known data set, otherwise None."""
    for data_set in _DATA_SETS:
        for name in siblings:
            if re.fullmatch(data_set.main_pattern, name) and select_lookup_files(name, siblings):
                return name
    return None


def spool_pipe(path: Path, directory: Path) -> Path:
    """Copies a pipe, which can be read only once, into `directory`. Returns any other `path` unchanged."""
    is_stdin = path == _STDIN
    if not is_stdin and (path.is_file() or path.is_dir()):
        return path
    if not is_stdin and not path.exists():
        raise IsidError(f"{path}: no such file or directory. Check the name.")
    copy = Path(tempfile.mkdtemp(dir=directory), "stdin")
    with copy.open("wb") as target, open(0 if is_stdin else path, "rb", closefd=not is_stdin) as source:
        shutil.copyfileobj(source, target)
    return copy
