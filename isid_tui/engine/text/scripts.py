"""Unicode scripts. Each script of a text has its own language: Docker для начинающих is English and Russian."""

import re
import unicodedata
from collections.abc import Iterable

from isid_tui.engine.text.tokens import HAN, HIRAGANA, KATAKANA

LATIN = "LATIN"
# Han and kana.
CJK = "CJK"
THAI_RANGE = "\u0e01-\u0e4e"
HANGUL_RANGE = "\uac00-\ud7a3"
# The languages with a stop list whose script is not Latin.
_SCRIPT_OF_LANGUAGE = frozendict(
    ar="ARABIC", bg="CYRILLIC", bn="BENGALI", el="GREEK", fa="ARABIC", gu="GUJARATI", he="HEBREW", hi="DEVANAGARI",
    hy="ARMENIAN", ja=CJK, ko="HANGUL", ku="ARABIC", mr="DEVANAGARI", ru="CYRILLIC", th="THAI", uk="CYRILLIC",
    ur="ARABIC", zh=CJK,
)  # fmt: skip
KANA_PATTERN = re.compile(f"[{HIRAGANA}{KATAKANA}]")
_CJK_PATTERN = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}]")
_UNSPACED_PATTERN = re.compile(f"[{HAN}{KATAKANA}{THAI_RANGE}]")


def get_script(word: str) -> str:
    """Returns the script of the last non-Latin letter of `word`, as the first word of its Unicode name, or LATIN."""
    if word.isascii():
        return LATIN
    for letter in filter(str.isalpha, reversed(word)):
        if _CJK_PATTERN.match(letter):
            return CJK
        if (script := unicodedata.name(letter, LATIN).partition(" ")[0]) != LATIN:
            return script
    return LATIN


def list_script_languages(script: str, languages: Iterable[str]) -> list[str]:
    """Returns those of `languages` that are written in `script`."""
    return [language for language in languages if _SCRIPT_OF_LANGUAGE.get(language, LATIN) == script]


def is_unspaced(character: str) -> bool:
    """Whether `character` belongs to a script that has no spaces between words."""
    return bool(_UNSPACED_PATTERN.match(character))
