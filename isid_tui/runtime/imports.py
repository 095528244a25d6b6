"""Reduces import time."""

import contextlib
import gc
import importlib.util
import sys
import threading
from collections.abc import Iterator

_nltk_lock = threading.Lock()


class _PandasImportBlocker:
    """Arrow imports pandas if it is installed, only to check whether an object is a DataFrame."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def optimize_imports() -> None:
    """Only for isid's own processes, since it would affect a program that uses the Python API."""
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    sys.meta_path.insert(0, _PandasImportBlocker)


@contextlib.contextmanager
def skip_nltk_packages() -> Iterator[None]:
    """In this context, nltk's stemmers and tokenizers are imported without executing their parent packages.

    Those import all of nltk and much of SciPy, which takes longer than opening a personal collection. Afterwards
    `sys.modules` has no nltk module, so a program that imports nltk itself gets the whole package.
    """
    with _nltk_lock:
        if "nltk" in sys.modules:
            yield
            return
        try:
            for package in ("nltk", "nltk.stem", "nltk.tokenize"):
                if spec := importlib.util.find_spec(package):
                    sys.modules[package] = importlib.util.module_from_spec(spec)
            yield
        finally:
            for name in list(sys.modules):
                if name.partition(".")[0] == "nltk":
                    del sys.modules[name]
