"""Splits tokens into words: compounds and Japanese by their frequencies in the collection, other scripts by module."""

import math
import re
from collections import Counter
from functools import cached_property

from isid_tui.engine.text.file_names import may_be_product_name, strip_file_extension
from isid_tui.engine.text.scripts import HANGUL_RANGE, THAI_RANGE
from isid_tui.engine.text.tag_normalization import strip_separators
from isid_tui.engine.text.tokens import HAN, Tokens
lazy from isid_tui.engine.text.chinese import segment_chinese
lazy from isid_tui.engine.text.korean import ParticleStripper
lazy from isid_tui.engine.text.thai import segment_thai

_HAN_RUN = re.compile(f"[{HAN}]")
_THAI_RUN = re.compile(f"([{THAI_RANGE}]+)")
_HANGUL_SUFFIX = re.compile(f"[{HANGUL_RANGE}]$")
# Chinese function words (of, and, is, ...), which are almost never part of a longer word.
_PARTICLES = re.compile("[的了是吗呢吧与及或们這这之]|一个|一個")
# Nearly all words in these scripts have two characters or three.
_HAN_LENGTHS = (2, 3)
# In split order. Dots have lower precedence than hyphens: left-pad.io gives left-pad.
_SEPARATOR_PATTERNS = (re.compile(r"(?<=.)\."), re.compile(r"[-_](?=\D)"))
_MIN_NAME_OCCURRENCES = 2


class CompoundSplitter:
    def __init__(self, tokens: Tokens) -> None:
        self._words = tokens.words
        self._word_counts: Counter[str] = Counter()
        self._han_ngram_counts: Counter[str] = Counter()
        for word, count in zip(tokens.words, tokens.count_words().tolist(), strict=True):
            if _HAN_RUN.match(word):
                self._count_han_ngrams(word, count)
            else:
                self._word_counts[strip_separators(word)] += count

    def split_word(self, word: str, language: str) -> list[str]:
        """Returns the parts of `word`, a token of a text in `language`. An empty part marks a removed one."""
        if word.isascii():
            return [word] if word.isalnum() else self._split_spaced_word(word)
        if _HAN_RUN.match(word):
            if language == "zh":
                return segment_chinese(word, self._han_ngram_counts)
            return [part for run in _PARTICLES.split(word) for part in (*self._segment_han(run), "")][:-1]
        if _THAI_RUN.search(word):
            runs = [run.strip("-._") for run in _THAI_RUN.split(word) if run]
            return [part for run in runs for part in (segment_thai(run) if _THAI_RUN.match(run) else [run])]
        if language == "ko" and _HANGUL_SUFFIX.search(word):
            return [stem for part in self._split_spaced_word(word) for stem in self._particles.strip_particles(part)]
        return self._split_spaced_word(word)

    @cached_property
    def _particles(self) -> ParticleStripper:
        return ParticleStripper(self._words)

    def _split_spaced_word(self, word: str) -> list[str]:
        if may_be_product_name(word):
            return [word]
        stem = strip_file_extension(word)
        parts = self._split_at_separators(stem) if stem else []
        return parts if stem == word else [*parts, ""]

    def _split_at_separators(self, word: str) -> list[str]:
        """Keep a recurring compound such as node.js as a name, and split any other, such as rust-based."""
        if self._word_counts[strip_separators(word)] >= _MIN_NAME_OCCURRENCES:
            return [word]
        for separator in _SEPARATOR_PATTERNS:
            if len(parts := separator.split(word)) > 1:
                return [name for part in parts for name in self._split_at_separators(part)]
        return [word]

    def _count_han_ngrams(self, word: str, count: int) -> None:
        for run in _PARTICLES.split(word):
            for length in _HAN_LENGTHS:
                for start in range(len(run) - length + 1):
                    self._han_ngram_counts[run[start : start + length]] += count

    def _segment_han(self, run: str) -> list[str]:
        """Segment `run` by dynamic programming, maximizing n-gram frequency scores. A single character scores 0."""
        if len(run) <= max(_HAN_LENGTHS):
            return [run]
        # For each prefix length: the best segmentation's score, and the length of its last word.
        best = [(0.0, 0)]
        for end in range(1, len(run) + 1):
            candidates = [(best[end - 1][0], 1)]
            for length in _HAN_LENGTHS:
                if length <= end:
                    score = length * math.log1p(self._han_ngram_counts[run[end - length : end]])
                    # Ties prefer two-character words.
                    candidates.append((best[end - length][0] + score - 1e-6 * (length != 2), length))
            best.append(max(candidates))
        words = []
        end = len(run)
        while end:
            _, length = best[end]
            words.append(run[end - length : end])
            end -= length
        return words[::-1]
