"""Decides whether link lists are named after subjects, as python.md is, or after the people who own them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePath

from isid_tui.readers.context import Dump

# Frequent names of lists, in the singular. None is also a frequent given name, as Ruby and Julia are.
_SUBJECT_WORDS = frozenset(
    """accessibility ai algorithm and analytic android api app architecture art article audio automation backend
    baking biology blog book business career chemistry cli cloud code coding community computer cooking course
    crypto cryptography css culture data database dataset design dev development devops diy docker economic
    editor education electronic engineering film finance fitness font food framework frontend fun game gaming
    garden gardening git go golang graphic guide hardware haskell health history hobby hosting html icon ios
    java javascript job kotlin kubernetes language learning library linux machine macos management marketing
    math mathematic media misc miscellaneous ml mobile money movie music network networking new newsletter
    nodejs paper philosophy photography php physic podcast politic privacy productivity programming psychology
    python react recipe reference research resource rust science security shopping software sport sql startup
    statistic system talk tech technology terminal testing tool travel tutorial typescript typography unix video
    vim web window writing""".split()
)
_SUBJECT_DIRECTORY = re.compile(r"topics|subjects|categories|tags|digital.garden|awesome[-_].*", re.I)
_PEOPLE_DIRECTORY = re.compile(r"people|users|members|students|authors|contributors|curators", re.I)
_WORD = re.compile(r"[^\W_]+")
_LINK_TITLE = re.compile(r"\[([^\[\]\n]++)\]\(|^[ \t-]*+(?:title|name): (.++)", re.M)
# A name is a subject if it is in this many of its list's titles, and in this share of them.
_MIN_TITLE_COUNT = 2
_MIN_TITLE_SHARE = 0.2


def _is_in_titles(word: str, titles: list[set[str]]) -> bool:
    title_count = sum(word in title for title in titles)
    return len(word) > 2 and title_count >= max(_MIN_TITLE_COUNT, _MIN_TITLE_SHARE * len(titles))


def _list_singular_words(text: str) -> list[str]:
    return [word if word in _SUBJECT_WORDS else word.removesuffix("s") for word in _WORD.findall(text.casefold())]


def _is_named_after_subject(name: str, text: str, shared_words: set[str]) -> bool:
    """Whether there is positive evidence that the list at the path `name`, with content `text`, covers a subject."""
    path = PurePath(name)
    stem = re.escape(path.stem)
    owner_pattern = rf"^(?:#++ ++{stem}['’]s\b|(?:author|owner|user|curator): ++[\"']?{stem}\b)"
    if _PEOPLE_DIRECTORY.fullmatch(path.parent.name) or re.search(owner_pattern, text, re.I | re.M):
        return False
    words = set(_list_singular_words(path.stem)) - shared_words
    if _SUBJECT_DIRECTORY.fullmatch(path.parent.name) or (words and words <= _SUBJECT_WORDS):
        return True
    titles = [set(_list_singular_words("".join(groups))) for groups in _LINK_TITLE.findall(text)]
    return any(_is_in_titles(word, titles) for word in words)


def are_named_after_subjects(lists: Sequence[Dump], read_text: Callable[[Dump], str]) -> bool:
    """Whether most of `lists` are. A word that most names share, as in ann-tools and bo-tools, is no evidence."""
    counts = Counter(word for dump in lists for word in set(_list_singular_words(PurePath(dump.name).stem)))
    shared_words = {word for word, count in counts.items() if 2 * count > len(lists)}
    subject_count = sum(_is_named_after_subject(dump.name, read_text(dump), shared_words) for dump in lists)
    return 2 * subject_count > len(lists) > 1
