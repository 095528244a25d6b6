"""Strips Korean particles. Many nouns end like a particle, so most are stripped only on evidence in the collection."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from isid_tui.engine.text.scripts import HANGUL_RANGE

_HANGUL = re.compile(f"[{HANGUL_RANGE}]")
# Particles, plural markers and forms of 하다 and 되다 with which practically no noun ends.
_UNAMBIGUOUS = frozenset(
    """를 에 에서 에게 에는 에도 에서는 에서도 에서의 으로 으로는 으로서 으로써 부터 로부터 으로부터 까지 처럼 보다 이란
    이라는 라는 와의 과의 들은 들을 들의 들이 들과 들에게 입니다 하기 하는 하고 하여 하면 하다 한다 합니다 해보기 되는
    된다""".split()
)
# Stripped if the stem occurs alone, or with another particle.
_LIKELY = frozenset("은 는 을 의 와 로 들 한 된 할".split())
# Also common noun endings (전문가, 고양이, 제주도), so stripped only if the stem occurs with another particle.
_AMBIGUOUS = frozenset("이 가 과 도 만 란".split())
_SUFFIXES = _UNAMBIGUOUS | _LIKELY | _AMBIGUOUS
_MAX_SUFFIX_LENGTH = max(map(len, _SUFFIXES))
_AFTER_CONSONANT = frozenset("은 을 이 과".split())
_AFTER_VOWEL = frozenset("는 가 와 로 란".split())
# Nouns that are another noun followed by a particle's syllable.
_NOUN_SUFFIXES = tuple(
    "전문가 예술가 건축가 사업가 정치가 평론가 여행가 작곡가 소설가 고양이 어린이 주의 회의 강의 도로 마을".split()
)
# Nearly any two syllables can be a noun (회의, 사과), so a one-syllable stem needs this many distinct particles.
_MIN_PARTICLES_OF_SHORT_STEM = 3


class ParticleStripper:
    def __init__(self, words: list[str]) -> None:
        self._words = set(words)
        self._suffixes_of_stem: dict[str, set[str]] = defaultdict(set)
        for word in words:
            if not word.isascii():
                for stem, suffix in _iter_splits(word):
                    self._suffixes_of_stem[stem].add(suffix)

    def strip_particles(self, word: str) -> list[str]:
        """Returns [stem, ""] if `word` ends in a particle, else [word]."""
        for stem, suffix in _iter_splits(word):
            if self._is_particle(stem, suffix):
                return [stem, ""]
        return [word]

    def _is_particle(self, stem: str, suffix: str) -> bool:
        if not _HANGUL.match(stem[-1]):
            return True
        other_suffixes = self._suffixes_of_stem.get(stem, set()) - {suffix}
        if suffix in _UNAMBIGUOUS:
            return True
        # A word that takes particles itself is a noun.
        if stem + suffix in self._suffixes_of_stem or (stem + suffix).endswith(_NOUN_SUFFIXES):
            return False
        if len(stem) == 1:
            return len(other_suffixes) + 1 >= _MIN_PARTICLES_OF_SHORT_STEM
        return bool(other_suffixes) or (suffix in _LIKELY and stem in self._words)


def _iter_splits(word: str) -> Iterator[tuple[str, str]]:
    """Yields each phonologically valid (stem, suffix) of `word`, longest suffix first."""
    for length in range(min(_MAX_SUFFIX_LENGTH, len(word) - 1), 0, -1):
        stem = word[:-length]
        suffix = word[-length:]
        if suffix in _SUFFIXES and _can_follow(stem[-1], suffix):
            yield stem, suffix


def _can_follow(syllable: str, suffix: str) -> bool:
    if not _HANGUL.match(syllable):
        return True
    final_consonant = unicodedata.normalize("NFD", syllable)[2:]
    if not final_consonant:
        return suffix not in _AFTER_CONSONANT
    return suffix not in _AFTER_VOWEL or (suffix == "로" and final_consonant == "\N{HANGUL JONGSEONG RIEUL}")
