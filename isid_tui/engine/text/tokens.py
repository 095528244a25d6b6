"""The tokenizer shared by keywords, word trends, stories and search. The entry point is `tokenize_batches`.

Texts are dictionary-encoded first, so nltk sees each distinct whitespace-delimited run once. Later steps work on
ids.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from nltk.tokenize.regexp import RegexpTokenizer

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets
from isid_tui.engine.text.tag_normalization import fold_text
from isid_tui.runtime.imports import skip_nltk_packages
from isid_tui.runtime.progress import map_in_threads

# The id of punctuation or a dropped word. A phrase never spans it.
BREAK = -1

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002ffff"
HIRAGANA = "\u3041-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc"
# Vowel signs and accents, which \w leaves out.
MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e"
_LETTERS = f"(?:[^\\W_{HAN}{HIRAGANA}{KATAKANA}]|[{MARKS}])+"
URL_PATTERN = r"(?:https?://|www\.)[!-~]+"
_TOKEN = "|".join(
    [
        URL_PATTERN,
        # As in .net, log4j, node.js, left-pad, c++ and c#.
        rf"(?:(?<![\w.])\.(?=[a-z]))?{_LETTERS}(?:[-._]{_LETTERS})*(?:\+\+|[+#](?![a-z0-9]))?",
        # Japanese has no spaces, but nearly every change of script starts another word.
        f"[{HAN}]+",
        f"[{KATAKANA}]+",
        f"[{HIRAGANA}]+",
        r"\S",
    ]
)


@dataclass(frozen=True, eq=False)
class Tokens:
    """Texts as rows of ids. An id is an index into `words`, or BREAK."""

    rows: Ragged
    words: list[str]

    def count_words(self) -> Array:
        """Returns the occurrence count of each word, shape (len(words),)."""
        return arrays.count_ids(len(self.words), self.rows.values, self.rows.values != BREAK)

    def expand_words(self, split_word: Callable[[str], list[str]]) -> Tokens:
        """Replace each word with the parts that `split_word` returns. An empty part becomes BREAK."""
        return self.replace_words(map(split_word, self.words))

    def replace_words(self, replacements: Iterable[list[str]]) -> Tokens:
        """Like `expand_words`, given the parts of each word in order."""
        encoder = _WordEncoder()
        parts = encoder.encode_rows([*replacements, [""]])
        # The last row of `parts` represents BREAK.
        ids = np.where(self.rows.values == BREAK, np.int32(len(self.words)), self.rows.values)
        return Tokens(Ragged(self.rows.offsets, ids).expand_values(parts), encoder.words)


class _WordEncoder:
    """Assigns word ids in order of first occurrence."""

    def __init__(self) -> None:
        self._ids = {"": BREAK}

    @property
    def words(self) -> list[str]:
        return list(self._ids)[1:]

    def encode_rows(self, lists: list[list[str]]) -> Ragged:
        ids = self._ids
        word_ids = [ids.setdefault(word, len(ids) - 1) for word in chain.from_iterable(lists)]
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        return Ragged(compute_offsets(sizes), np.array(word_ids, np.int32))


@cache
def _get_tokenizer() -> Callable[[str], list[str]]:
    with skip_nltk_packages():
        return RegexpTokenizer(_TOKEN).tokenize


def tokenize_text(text: str) -> list[str]:
    """Return the folded words of `text`, with an empty string for each punctuation mark or URL."""
    if text.isascii() and text.isalnum():
        return [text.lower()]
    return [token if _is_word(token) else "" for token in _get_tokenizer()(fold_text(text))]


def _is_word(token: str) -> bool:
    if len(token) == 1:
        return token.isalnum()
    return not token.startswith(("http://", "https://", "www."))


def tokenize_batches(batches: Iterable[pa.Array]) -> Tokens:
    """Tokenize all texts. Stop words are retained."""
    parts = list(map_in_threads(_split_on_whitespace, batches))
    if not parts:
        return Tokens(Ragged.from_rows([]), [])
    encoded = pc.dictionary_encode(pa.concat_arrays([distinct for _, distinct in parts]))
    words_of_run, words = _tokenize_runs(encoded.dictionary)
    batch_offsets = compute_offsets(np.array([len(distinct) for _, distinct in parts]))
    runs = encoded.indices.to_numpy()

    def encode_batch(batch_index: int) -> Ragged:
        texts, _ = parts[batch_index]
        # Its runs are not needed again.
        parts[batch_index] = Ragged.from_rows([]), None
        return Ragged(texts.offsets, runs[batch_offsets[batch_index] + texts.values]).expand_values(words_of_run)

    return Tokens(Ragged.concatenate(list(map_in_threads(encode_batch, range(len(parts)))), np.int32), words)


def _split_on_whitespace(texts: pa.Array) -> tuple[Ragged, pa.Array]:
    """Return each text's whitespace-delimited runs as dictionary indices, and the dictionary."""
    runs = pc.utf8_split_whitespace(pc.ascii_lower(texts))
    encoded = runs.flatten().dictionary_encode()
    rows = Ragged(compute_offsets(runs.value_lengths().to_numpy()), encoded.indices.to_numpy())
    return rows, encoded.dictionary.cast(pa.large_string())


def _tokenize_runs(runs: pa.Array) -> tuple[Ragged, list[str]]:
    """Return each run's word ids, and the words. ASCII alphanumeric runs, the majority, skip the tokenizer."""
    is_alphanumeric = pc.ascii_is_alnum(runs).to_numpy(zero_copy_only=False)
    others = pa.array(map(tokenize_text, runs.filter(~is_alphanumeric).to_pylist()), pa.large_list(runs.type))
    tokens = pa.concat_arrays([runs.filter(is_alphanumeric), others.flatten()])
    # The empty string comes first, so its id becomes BREAK.
    encoded = pa.concat_arrays([pa.array([""], runs.type), tokens]).dictionary_encode()
    sizes = np.append(np.ones(np.count_nonzero(is_alphanumeric), np.int64), others.value_lengths().to_numpy())
    partitioned = Ragged(compute_offsets(sizes), encoded.indices.to_numpy()[1:] + BREAK)
    inverse_order = np.argsort(arrays.stable_argsort(~is_alphanumeric))
    return partitioned.take(inverse_order), encoded.dictionary[1:].to_pylist()
