"""The three tag normalization modes. A word is a folded raw tag; a normalization groups words into tags."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
lazy from nltk.stem.porter import PorterStemmer

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.numeric.arrays import Array
from isid_tui.model.settings import Stemming
from isid_tui.runtime.imports import skip_nltk_packages
from isid_tui.runtime.progress import report_progress

_FUNCTION_WORDS = frozenset("a an and for from in of on the to with".split())
_NOT_PLURALS = frozenset(
    """aids aws bass blues canvas chaos cms cors css cvs devops dns dos economics ethics express gis gps graphics https
    ios jenkins js kubernetes lens less macos mars news nfs ops oss paas pandas paris physics plus politics postgres
    rails redis rss saas sass sms tls ups vcs vms vps windows wordpress xss""".split()
)
STOP_WORDS = _FUNCTION_WORDS | frozenset(
    """about above across after afterwards again against all almost alone along already also although always am among
    amongst another any anybody anyhow anyone anything anyway anywhere are aren around as at back be became because
    become becomes becoming been before beforehand behind being below beside besides between beyond both but by can
    cannot could couldn d did didn do does doesn doing don done down during each eg either else elsewhere enough etc
    even ever every everybody everyone everything everywhere except few former formerly further get gets give go got
    had hadn has hasn have haven having he hence her here hereby hers herself him himself his how however i ie if
    indeed into is isn it its itself just keep last latter least less ll m made many may me meanwhile might mine more
    moreover most mostly much must my myself namely neither never nevertheless next no nobody none nor not nothing now
    nowhere off often once one only onto or other others otherwise our ours ourselves out over own per perhaps please
    put quite rather re really s same see seem seemed seems several shall she should shouldn since so some somebody
    somehow someone something sometimes somewhere still such t take than that their theirs them themselves then there
    thereby therefore these they this those though through throughout thus together too toward towards under unless
    until up upon us ve very via was wasn we well were weren what whatever when whenever where whereas wherever whether
    which while who whoever whole whom whose why will within without won would wouldn yet you your yours yourself
    yourselves""".split()
)
_STOP_WORDS_BY_STEMMING = frozendict(
    {
        Stemming.NONE: frozenset[str](),
        Stemming.PLURALS: _FUNCTION_WORDS,
        Stemming.PORTER: STOP_WORDS,
    }
)
# The stemmer recurses on a run of y's, and no English word is this long.
_STEM_LENGTH_LIMIT = 200
_STEM_BATCH_SIZE = 5_000
# Spaces, underscores and the kinds of hyphen.
_SEPARATORS = " _\\-\u2010-\u2013"
_INNER_SEPARATORS = re.compile(f"(?<=[^{_SEPARATORS}])[{_SEPARATORS}]++(?=.)")
_DOT_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d_])\.(?=[^\W\d_])")
_LEADING_HASH = re.compile(r"^#++(?=[^ ])")


@dataclass(frozen=True, eq=False)
class TagNormalization(CacheEntry):
    """`groups` maps each word to the id of its group's representative word. `dropped` has the stop word ids."""

    groups: Array
    dropped: Array


def fold_text(raw_tag: str) -> str:
    """Normalize case, whitespace and Unicode form (NFKC)."""
    if not raw_tag.isascii():
        raw_tag = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", raw_tag).casefold())
    return " ".join(raw_tag.lower().split())


def strip_separators(word: str) -> str:
    """Remove inner separators and a leading # from a folded word: #machine-learning gives machinelearning."""
    if word.isalnum():
        return word
    word = _LEADING_HASH.sub("", word)
    word = _INNER_SEPARATORS.sub(_replace_separator, word)
    return _DOT_BETWEEN_LETTERS.sub("", word)


def make_loose_key(raw_tag: str) -> str:
    """Return a key that ignores case, separators and a trailing s."""
    return strip_separators(fold_text(raw_tag)).removesuffix("s")


def _replace_separator(match: re.Match[str]) -> str:
    """Keep a separator only between digits, where it is significant: 1-10 is not 110."""
    before = match.string[match.start() - 1]
    after = match.string[match.end()]
    return "-" if before.isdigit() and after.isdigit() else ""


@cache
def _get_stemmer() -> Callable[[str], str]:
    with skip_nltk_packages():
        return PorterStemmer().stem


def stem_words(words: list[str]) -> list[str]:
    """Returns the Porter (1980) stem of each of `words`."""
    stem = _get_stemmer()
    result = []
    for start in range(0, len(words), _STEM_BATCH_SIZE):
        report_progress("Stemming", start / len(words))
        batch = words[start : start + _STEM_BATCH_SIZE]
        result += [stem(word) if len(word) < _STEM_LENGTH_LIMIT else word for word in batch]
    return result


def is_false_plural(word: str) -> bool:
    """Whether the lowercase `word` is known to end in s without being a plural, as https and news do."""
    return word in _NOT_PLURALS


def _iter_singulars(word: str, key: str) -> Iterator[str]:
    """Yield the keys of which `word` could be the regular plural. `key` is `strip_separators(word)`."""
    last_part = re.split(f"[{_SEPARATORS}.]", word)[-1]
    if key.endswith("ss") or key in _NOT_PLURALS or last_part in _NOT_PLURALS or re.search(r"\d", key):
        return
    yield key[:-1]
    if key.endswith(("ses", "xes", "zes", "ches", "shes", "oes")):
        yield key[:-2]
    if key.endswith("ies"):
        yield key[:-3] + "y"


def group_equal_keys(keys: list[str]) -> Array:
    """Returns, for each of `keys`, the index of its first occurrence."""
    first_indices: dict[str, int] = {}
    return np.array([first_indices.setdefault(key, index) for index, key in enumerate(keys)], np.int32)


def _group_plurals(words: list[str], keys: list[str]) -> Array:
    present = set(keys)
    pairs = [
        (key, singular)
        for word, key in zip(words, keys, strict=True)
        if key.endswith("s")
        for singular in _iter_singulars(word, key)
        if singular in present
    ]
    # Sort by length, so that a singular that is itself a plural is resolved first.
    pairs.sort(key=lambda pair: len(pair[0]))
    pair_stems = stem_words([key for pair in pairs for key in pair]) if pairs else []
    singular_of: dict[str, str] = {}
    for (plural, singular), plural_stem, singular_stem in zip(pairs, pair_stems[::2], pair_stems[1::2], strict=True):
        if plural_stem == singular_stem:
            singular_of.setdefault(plural, singular_of.get(singular, singular))
    return group_equal_keys([singular_of.get(key, key) for key in keys])


def find_number_variant(raw_tag: str, exists: Callable[[str], bool]) -> str | None:
    """Returns a singular or plural that normalization would join with `raw_tag` and for which `exists`, or None."""
    word = fold_text(raw_tag)
    key = strip_separators(word)
    candidates = [f"{key}s", f"{key}es", f"{key.removesuffix('y')}ies"]
    if key.endswith("s"):
        candidates += _iter_singulars(word, key)
    for candidate in filter(exists, candidates):
        if candidate not in _FUNCTION_WORDS and _group_plurals([word, candidate], [key, candidate])[1] == 0:
            return candidate
    return None


def get_family_prefix(word: str, stemming: Stemming) -> str:
    """Returns a prefix of the key of `word`. Words whose keys have it are grouped independently of all others."""
    key = strip_separators(word)
    # A stem keeps its first letter, and a plural differs from its singular only by these letters at the end.
    return key[:1] if stemming is Stemming.PORTER else key.rstrip("seiy")


def normalize_tags(words: list[str], stemming: Stemming) -> TagNormalization:
    stop_words = _STOP_WORDS_BY_STEMMING[stemming] | {""}
    dropped = np.array([index for index, word in enumerate(words) if word in stop_words], np.int32)
    if stemming is Stemming.NONE:
        return TagNormalization(np.arange(len(words), dtype=np.int32), dropped)
    keys = [strip_separators(word) for word in words]
    if stemming is Stemming.PORTER:
        keys = stem_words(keys)
    # No word contains a tab, so a stop word never shares a group.
    for index in dropped.tolist():
        keys[index] = words[index] + "\t"
    if stemming is Stemming.PORTER:
        return TagNormalization(group_equal_keys(keys), dropped)
    return TagNormalization(_group_plurals(words, keys), dropped)
