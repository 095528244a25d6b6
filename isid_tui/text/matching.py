"""Text normalization for search, and mapping of matches back to the original text."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import accumulate

# The marks that writers may omit. Others distinguish letters: kana voicing marks, and Thai and Indic vowel signs.
_OPTIONAL_MARKS = re.compile(
    # Accents. On a Cyrillic base, they form letters such as й, ї and ѓ, except in ё and as stress marks.
    "[\u0300-\u036f](?:(?<![\u0400-\u052f].)|(?<=\u0435\u0308)|(?<=[^\u0433\u043a][\u0300\u0301]))"
    # Hebrew cantillation marks and points.
    "|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    # Arabic tatweel, vowel marks and Quranic annotations, but not madda or hamza.
    "\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4\u06e7\u06e8\u06ea-\u06ed]"
)
_EQUIVALENTS = frozendict(
    # Letters that have no Unicode decomposition, and typographic quotes.
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "“": '"', "”": '"'}
    # Alef with madda, hamza or wasla.
    | dict.fromkeys("\u0622\u0623\u0625\u0671", "\u0627")
    # The Persian forms of kaf and yeh.
    | {"\u06a9": "\u0643", "\u06cc": "\u064a"}
)
# A substitution is several times faster than `str.translate` on non-ASCII text.
_HAS_EQUIVALENT = re.compile(f"[{''.join(_EQUIVALENTS)}]")
_SPACES = re.compile(r"\s+")
_REGEX_METACHARACTERS = re.compile(r"[][(){}?*+|^$\\.]")
_LEADING_CONTEXT_LENGTH = 14
_EXCERPT_LENGTH = 160


def normalize_for_search(text: str) -> str:
    """Folds case, accents, optional marks and character width, and collapses whitespace."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
        text = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", decomposed))
        text = _HAS_EQUIVALENT.sub(lambda match: _EQUIVALENTS[match[0]], text)
    return _SPACES.sub(" ", text.lower())


def is_blank(text: str) -> bool:
    """Whether `normalize_for_search` reduces `text` to whitespace, as it does a lone accent."""
    return not normalize_for_search(text).strip()


def find_match_ranges(text: str, words: Iterable[str]) -> list[range]:
    """The sorted ranges of `text` that match `words`. ASCII words under 3 characters match only at word starts."""
    # A mark is folded together with its base character.
    graphemes = list(map(str, unicodedata.iter_graphemes(text)))
    offsets = list(accumulate(map(len, graphemes), initial=0))
    parts = list(map(normalize_for_search, graphemes))
    normalized = "".join(parts)
    sources = [index for index, part in enumerate(parts) for _ in part]
    ranges = []
    for word in filter(None, map(normalize_for_search, words)):
        word_boundary = r"(?<![a-z0-9])" if len(word) < 3 and word.isascii() else ""
        for match in re.finditer(word_boundary + re.escape(word), normalized):
            ranges.append(range(offsets[sources[match.start()]], offsets[sources[match.end() - 1] + 1]))
    return sorted(ranges, key=lambda span: span.start)


def build_phrase_pattern(words: list[str]) -> str:
    """A regex, valid in Python and Arrow, for consecutive `words` in normalized text with any punctuation between."""
    normalized = [normalize_for_search(word) for word in words]
    word_boundary = r"\b" if re.match("[a-z0-9]", "".join(normalized)) else ""
    return word_boundary + r"[ -/:-@]*".join(_REGEX_METACHARACTERS.sub(r"\\\g<0>", word) for word in normalized)


def extract_excerpt(text: str, words: list[str]) -> str:
    """One line of `text` around `words` as a phrase, or else around the first word that matches, or "" if none does."""
    words = [word for word in words if not is_blank(word)]
    if not words:
        return ""
    text = _SPACES.sub(" ", text)
    normalized = normalize_for_search(text)
    patterns = [build_phrase_pattern(words), *(re.escape(normalize_for_search(word)) for word in words)]
    match = next(filter(None, (re.search(pattern, normalized) for pattern in patterns)), None)
    if match is None:
        return ""
    # Japanese and Chinese take two cells a character.
    context_length = _LEADING_CONTEXT_LENGTH if match[0].isascii() else _LEADING_CONTEXT_LENGTH // 4
    # Folding seldom changes a text's length, and never by much.
    start = max(0, match.start() * len(text) // len(normalized) - context_length)
    if start and (space := text.find(" ", start, start + context_length + 1)) >= 0:
        start = space + 1
    prefix = "…" if start else ""
    suffix = "…" if start + _EXCERPT_LENGTH < len(text) else ""
    return prefix + text[start : start + _EXCERPT_LENGTH] + suffix
