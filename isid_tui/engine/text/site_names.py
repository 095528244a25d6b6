"""Strips site names and format labels from titles such as "Soup - The Slow Kitchen" and "Amazon.com: Bread [pdf]"."""

import re
from collections.abc import Callable

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.file_names import EXTENSION_PATTERN, HOST_PATTERN
from isid_tui.engine.text.strings import StringArray

# Takes an affix, a host name, and whether the affix recurs on that host. Returns whether the affix is a site name.
type _NameTest = Callable[[str, str, bool], bool]

_SEPARATOR = r"(?:[ \x{a0}](?:--?|::?|//?|[|–—·•«»@★☆✩])[ \x{a0}]|[|｜])"
_SUFFIX_PATTERN = rf"(?s)^(?P<rest>.+){_SEPARATOR}(?P<affix>.{{1,80}})$"
# Chinese sites put no spaces around the separator.
_HAN_SUFFIX_PATTERN = r"(?s)^(?P<rest>.+)[-_](?P<affix>\w*\p{Han}[\p{Han}\w]{0,20})$"
_PREFIX_PATTERN = rf"(?s)^(?P<affix>.{{1,40}}?)(?:{_SEPARATOR}|: |：)(?P<rest>.+)$"
_ON_SITE_PATTERN = r"(?s)^(?P<rest>.+) on (?P<affix>[A-Z]\w+)$"
_BOOK_FORMATS = "paperback|hardcover|kindle edition|大型本|単行本(?:（ソフトカバー）)?"
_FORMAT = rf"\.?(?:{EXTENSION_PATTERN})(?: (?:file|format|version))?"
_FILE_SIZE = r"[\d.,]+ ?[kmg]i?b"
_FORMAT_LIST = rf"{_FORMAT}(?:(?:[ ,/|+&;]|and |or )+(?:{_FORMAT}|{_FILE_SIZE}))*"
# Group 1 is a character to retain: the tokenizer separates an extension from a Chinese or Japanese name.
_LABEL_PATTERN = (
    rf"(?i)[\[(【（] ?(?:{_FORMAT_LIST}|{HOST_PATTERN}|{_BOOK_FORMATS}) ?[\])】）]"
    rf"|([\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ー])\.(?:{EXTENSION_PATTERN})\b"
    r"|\bBlog Archive [»›]| at (?:master|main)$"
)
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")
_HOST = re.compile(HOST_PATTERN)
# An affix recurs if it is on this many titles of one site.
_MIN_AFFIX_OCCURRENCES = 3
# Some sites add sections as well as their name.
_SUFFIX_ROUNDS = 3
_MIN_LABEL_LENGTH = 4


def strip_site_names(titles: pa.Array, sites: Array, site_names: StringArray) -> pa.Array:
    """Returns `titles` without site names. `sites`, parallel to `titles`, holds ids in `site_names`."""
    rules: list[tuple[str, _NameTest, int]] = [
        (_SUFFIX_PATTERN, _is_site_suffix, _SUFFIX_ROUNDS),
        (_HAN_SUFFIX_PATTERN, _is_site_suffix, _SUFFIX_ROUNDS),
        (_PREFIX_PATTERN, _is_site_prefix, 1),
        (_ON_SITE_PATTERN, _is_site_prefix, 1),
    ]
    for pattern, is_name, rounds in rules:
        titles = _strip_affixes(titles, sites, site_names, pattern, is_name, rounds)
    return strip_format_labels(titles)


def strip_format_labels(texts: pa.Array) -> pa.Array:
    """Returns `texts`, which are titles or notes, without labels such as [pdf] and (HTML, EPUB)."""
    has_label = pc.match_substring_regex(texts, _LABEL_PATTERN)
    return pc.replace_with_mask(
        texts, has_label, pc.replace_substring_regex(texts.filter(has_label), _LABEL_PATTERN, r"\1 | ")
    )


def _strip_affixes(
    titles: pa.Array, sites: Array, site_names: StringArray, pattern: str, is_name: _NameTest, rounds: int
) -> pa.Array:
    """Strips up to `rounds` affixes from each title. Each round examines only the titles that the previous changed."""
    # Matching is much faster than extracting groups.
    has_affix = pc.match_substring_regex(titles, pattern).to_numpy(zero_copy_only=False)
    parts = pc.extract_regex(titles.filter(has_affix), pattern)
    name_mask = _mask_site_names(parts.field("affix"), sites[has_affix], site_names, is_name)
    if not name_mask.any():
        return titles
    is_stripped = has_affix.copy()
    is_stripped[has_affix] = name_mask
    stripped = parts.field("rest").filter(name_mask)
    if rounds > 1:
        stripped = _strip_affixes(stripped, sites[is_stripped], site_names, pattern, is_name, rounds - 1)
    return pc.replace_with_mask(titles, pa.array(is_stripped), stripped)


def _mask_site_names(affixes: pa.Array, sites: Array, site_names: StringArray, is_name: _NameTest) -> Array:
    encoded = affixes.dictionary_encode()
    keys = arrays.pack_keys(encoded.indices.to_numpy(), sites)
    pairs, pair_of_title, title_counts = np.unique(keys, return_inverse=True, return_counts=True)
    affix, site = arrays.unpack_keys(pairs)
    recurs = (title_counts >= _MIN_AFFIX_OCCURRENCES).tolist()
    results = map(is_name, encoded.dictionary.take(affix).to_pylist(), site_names.take(site), recurs, strict=True)
    return np.fromiter(results, bool, len(pairs))[pair_of_title]


def _is_site_suffix(suffix: str, site: str, recurs: bool) -> bool:
    return recurs or _matches_site(suffix, site) or bool(_HOST.fullmatch(suffix.lower()))


def _is_site_prefix(prefix: str, site: str, recurs: bool) -> bool:
    """A prefix is often the subject, as in "Redis: a cache", so it must be the host name, or match it and recur."""
    return prefix.lower().removeprefix("www.") == site or (recurs and _matches_site(prefix, site))


def _matches_site(affix: str, site: str) -> bool:
    """Return whether `affix` is a substring of the host name, or contains a sufficiently long label of it."""
    letters = _NON_ALPHANUMERIC.sub("", affix.lower()).removeprefix("the")
    if len(letters) > 2 and letters in _NON_ALPHANUMERIC.sub("", site):
        return True
    labels = [_NON_ALPHANUMERIC.sub("", label) for label in site.split(".")[:-1]]
    return any(label in letters and len(label) >= max(_MIN_LABEL_LENGTH, len(letters) / 3) for label in labels)
