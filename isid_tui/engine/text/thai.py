"""Segments Thai with the dictionary that PyThaiNLP bundles."""

import contextlib
import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product

lazy from pythainlp.corpus import thai_stopwords, thai_words
lazy from pythainlp.tokenize import word_tokenize
lazy from pythainlp.util import Trie

# Without these, importing PyThaiNLP creates ~/pythainlp-data. It rejects the deprecated READ_MODE beside READ_ONLY.
_ENVIRONMENT = frozendict(PYTHAINLP_READ_ONLY="1", PYTHAINLP_OFFLINE="1", PYTHAINLP_READ_MODE=None)
_REPETITION_MARK = "ๆ"
_PREFIX_LENGTH = 3


def segment_thai(run: str) -> list[str]:
    """Returns the words of `run`, which has only Thai letters."""
    return _load_segmenter().segment_text(recompose_thai(run).replace(_REPETITION_MARK, " "))


def get_thai_stop_words() -> frozenset[str]:
    """Returns PyThaiNLP's stop words, which include the compounds that its segmenter produces."""
    return _load_segmenter().stop_words


def recompose_thai(text: str) -> str:
    """Restores the vowel SARA AM, which NFKC decomposes and dictionaries do not."""
    return text.replace("\u0e4d\u0e32", "\u0e33")


class _ThaiSegmenter:
    """Adds words to the trie on demand, by prefix. Building and freeing the whole trie takes over a second."""

    def __init__(self) -> None:
        self.stop_words = thai_stopwords()
        self._trie = Trie([])
        self._lock = threading.Lock()
        self._pending_words: dict[str, list[str]] = defaultdict(list)
        for word in thai_words():
            self._pending_words[word[:_PREFIX_LENGTH]].append(word)

    def segment_text(self, text: str) -> list[str]:
        with self._lock:
            for start, length in product(range(len(text)), range(1, _PREFIX_LENGTH + 1)):
                for word in self._pending_words.pop(text[start : start + length], ()):
                    self._trie.add(word)
            return word_tokenize(text, custom_dict=self._trie, engine="newmm", keep_whitespace=False)


@cache
def _load_segmenter() -> _ThaiSegmenter:
    with _override_environment():
        return _ThaiSegmenter()


@contextlib.contextmanager
def _override_environment() -> Iterator[None]:
    """Applies _ENVIRONMENT temporarily, so that a program that embeds isid keeps its own PyThaiNLP settings."""
    previous = {name: os.environ.get(name) for name in _ENVIRONMENT}
    _update_environment(dict(_ENVIRONMENT))
    try:
        yield
    finally:
        _update_environment(previous)


def _update_environment(values: dict[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
