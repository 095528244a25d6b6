"""The syntax of the filter language, and its boolean evaluation. docs/keys.md describes the language.

A filter is in conjunctive normal form: every clause must match, and a clause matches if any of its terms does.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from isid_tui.engine.numeric.arrays import Array
from isid_tui.model.errors import IsidError
from isid_tui.model.limits import MAX_QUERY_WORDS
from isid_tui.runtime.progress import checkpoint
from isid_tui.text.matching import is_blank

_TERM = re.compile(
    r"(?P<minus>-)?(?P<field>user:|site:|is:|date:|#)?"
    r'(?:"(?P<quoted>(?:[^"]|"")*)(?P<closed>")?|(?P<bare>\S*))'
)
_OR_OPERATOR = "OR"


class FilterField(StrEnum):
    """The value is the prefix that selects the field."""

    USER = "user:"
    SITE = "site:"
    IS = "is:"
    DATE = "date:"
    TAG = "#"


# A post has one value of each, so several such terms are alternatives even without OR.
_SINGLE_VALUED_FIELDS = (FilterField.USER, FilterField.SITE, FilterField.DATE)


@dataclass(frozen=True)
class FilterTerm:
    """A term is `finished` once a space follows it. Until then it may be the start of a longer word."""

    text: str
    start: int = 0
    field: FilterField | None = None
    negated: bool = False
    exact: bool = False
    finished: bool = False
    follows_or: bool = False

    @property
    def prefix(self) -> str:
        """The minus sign and field prefix that precede `text`."""
        return ("-" if self.negated else "") + (self.field or "")

    @property
    def is_search_word(self) -> bool:
        """Whether the term has no field and is not negated."""
        return not self.prefix

    @property
    def is_empty(self) -> bool:
        """Whether the term has nothing to match, like `#`, `site:www.` or a lone accent."""
        return is_blank(normalize_site(self.text) if self.field is FilterField.SITE else self.text)

    def apply_negation(self, matches: Array) -> Array:
        return ~matches if self.negated else matches


type Clause = list[FilterTerm]


def parse_filter(text: str) -> list[FilterTerm]:
    terms = []
    follows_or = False
    for match in _TERM.finditer(text):
        if match[0] == _OR_OPERATOR:
            follows_or = True
        # A topic may be entered as it is displayed, with + between its tags.
        elif match[0] not in ("", "+"):
            terms.append(_parse_term(match, follows_or))
            follows_or = False
    return terms


def build_clauses(terms: Iterable[FilterTerm], is_ignored: Callable[[FilterTerm], bool]) -> list[Clause]:
    """Groups `terms` into non-empty clauses, omitting each term for which `is_ignored` is true."""
    groups: list[Clause] = []
    for term in terms:
        if not (term.follows_or and groups):
            groups.append([])
        if not is_ignored(term):
            groups[-1].append(term)
    clauses: dict[str | int, Clause] = {}
    for index, group in enumerate(filter(None, groups)):
        prefix = group[0].prefix
        is_mergeable = prefix in _SINGLE_VALUED_FIELDS and all(term.prefix == prefix for term in group)
        clauses.setdefault(prefix if is_mergeable else index, []).extend(group)
    return list(clauses.values())


def evaluate_clauses(clauses: Iterable[Clause], item_count: int, mask_passing: Callable[[FilterTerm], Array]) -> Array:
    """Returns a mask of the items that pass all `clauses`. `mask_passing` must apply its term's negation.

    Raises IsidError if more than MAX_QUERY_WORDS words must be evaluated. Evaluation stops once no item passes.
    """
    mask = np.ones(item_count, bool)
    word_count = 0
    for clause in dict.fromkeys(map(_deduplicate_terms, clauses)):
        word_count += sum(term.field is None for term in clause)
        if word_count > MAX_QUERY_WORDS:
            raise IsidError(
                f"The query has more than {MAX_QUERY_WORDS} different words. Remove some, or put a passage in quotes."
            )
        clause_mask = np.zeros(item_count, bool)
        for term in clause:
            checkpoint()
            clause_mask |= mask_passing(term)
        mask &= clause_mask
        if not mask.any():
            break
    return mask


def quote_term(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def normalize_site(text: str) -> str:
    """The value of a `site:` term in the form in which sites are stored."""
    return text.lower().removeprefix("www.")


def _deduplicate_terms(clause: Clause) -> tuple[FilterTerm, ...]:
    return tuple(dict.fromkeys(replace(term, start=0, follows_or=False) for term in clause))


def _parse_term(match: re.Match[str], follows_or: bool) -> FilterTerm:
    is_quoted = match["quoted"] is not None
    return FilterTerm(
        text=match["quoted"].replace('""', '"') if is_quoted else match["bare"],
        start=match.start(),
        field=FilterField(match["field"]) if match["field"] else None,
        negated=bool(match["minus"]),
        exact=bool(match["closed"]),
        finished=match.end() < len(match.string),
        follows_or=follows_or,
    )
