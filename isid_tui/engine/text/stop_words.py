"""Stop words for titles and notes: the project's own list for English, and stopwordsiso's for other languages."""

import re
from functools import cache

lazy import stopwordsiso

from isid_tui.engine.text.tag_normalization import STOP_WORDS, fold_text
from isid_tui.engine.text.tokens import HIRAGANA
lazy from isid_tui.engine.text.stop_list_corrections import ADDED_WORDS, CONTENT_WORDS
lazy from isid_tui.engine.text.thai import get_thai_stop_words, recompose_thai

ENGLISH = "en"

_TITLE_WORDS = """able actually ago amazing announced announces announcing article ask available awesome bad
    based basics beginner beginners best better big blog brief build built called case check coming com
    complete cool create creating current currently day days different easy edu eight end everyday example
    examples excellent explained faq find finding first five four free full future getting goes going good
    great guide hello help homepage home howto htm index inside interesting intro introducing introduction
    isnt know latest learned let lets like little long look looking looks lot lots make makes making mean
    means neat need needs new nice nine official ok old online org overview page pages part pdf people post
    posts pretty quick read reasons right said say says second seven show simple six small start started
    starting step stop stopped stuff taking tell ten thanks thing things think thinking thought thoughts three
    time tips today took top tricks true try trying tutorial two ultimate understanding untitled update
    updated updates use used useful uses using version versus vol vs want way ways weblog website welcome work
    working works world worth write writes written wrong www yes""".split()
_CALENDAR_WORDS = """january february march april june july august september october november december jan feb mar apr
    jun jul aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday daily week weekly weeks
    month monthly months year years""".split()
# English words that occur in titles of every language, in names and as boilerplate.
_INTERNATIONAL_WORDS = """and blog com edu faq for from guide homepage how howto htm index of online org pdf the to top
    tutorial untitled update version vs website with www""".split()
# Parts of names and loan phrases in English texts, as in "von Neumann" and "et al."
_BORROWED_WORDS = frozenset("al da das de del der di du el em en es et il la las le les los se un van von".split())
# Title boilerplate, which stopwordsiso lacks.
_CJK_WORDS = """入門 方法 紹介 解説 記事 場合 使用 利用 可能 必要 簡単 最近 今回 今日 自分 本当
    日記 メモ ブログ サイト ページ 如何 什么 怎么 可以 介绍 首页 博客 第一""".split()
# Two stop words and two single letters that are also names of common subjects.
_ALLOWED_NAMES = {"go", "ie", "c", "r"}
_SHARED_STOP_WORDS = frozenset([*_INTERNATIONAL_WORDS, *_CJK_WORDS])
_ENGLISH_STOP_WORDS = (STOP_WORDS | _SHARED_STOP_WORDS | {*_TITLE_WORDS, *_CALENDAR_WORDS}) - _ALLOWED_NAMES
_NUMBER = re.compile(r"v?\d[\d._-]*(?:st|nd|rd|th|s|x|k|am|pm|\+)?|\d+(?:\.\w+)+")
_HIRAGANA_RUN = re.compile(f"[{HIRAGANA}]+")
# A longer string is a hash or an opaque token, not a word.
_MAX_WORD_LENGTH = 40


def list_language_codes() -> list[str]:
    """Returns the sorted ISO 639-1 codes of the languages that have a stop list."""
    return sorted(stopwordsiso.langs())


def read_stop_list(language: str) -> set[str]:
    """Returns stopwordsiso's list for `language`, without corrections."""
    return stopwordsiso.stopwords(language)


@cache
def get_stop_list(language: str) -> frozenset[str]:
    """Returns the folded stop words of `language`."""
    if language == ENGLISH:
        return _ENGLISH_STOP_WORDS
    words = {*map(fold_text, read_stop_list(language)), *ADDED_WORDS.get(language, "").split()}
    if language == "th":
        words = {*map(recompose_thai, words), *get_thai_stop_words()}
    return frozenset(words.difference(CONTENT_WORDS.get(language, "").split(), _ALLOWED_NAMES))


def is_stop_word(word: str, language: str = ENGLISH) -> bool:
    """Whether the folded `word` is no subject in a text in `language`."""
    if word in get_stop_list(language) or word in _SHARED_STOP_WORDS or len(word) > _MAX_WORD_LENGTH:
        return True
    if language == ENGLISH and word in _BORROWED_WORDS:
        return True
    if len(word) == 1:
        return word not in _ALLOWED_NAMES
    if word.isascii() and word.isalpha():
        return False
    return bool(_NUMBER.fullmatch(word) or _HIRAGANA_RUN.fullmatch(word))
