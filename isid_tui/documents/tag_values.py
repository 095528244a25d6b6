"""Rewrites one value that lists tags with a separator, such as an attribute or a cell."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from isid_tui.documents import tag_rules
from isid_tui.documents.changes import EntryChange
from isid_tui.documents.escaping import Escaping
from isid_tui.documents.source import SourceDocument
from isid_tui.documents.tag_rules import TagRule
from isid_tui.readers.cells.tags import FULLWIDTH_SEPARATORS
from isid_tui.text.escaping import SMALL_COMMA, replace_commas

# What Diigo and Delicious write for an untagged bookmark.
_UNTAGGED_MARKERS = ("no_tag", "system:unfiled")
_MAX_SAMPLED_VALUES = 2_000


class Quoting(Enum):
    """Which new tags are enclosed in double quotes."""

    NEVER = auto()
    WITH_SEPARATOR = auto()
    WITH_SEPARATOR_OR_SPACE = auto()


class _Token(NamedTuple):
    """A tag or a pseudo-tag, with its span in the raw value."""

    tag: str
    start: int
    end: int


@dataclass
class TagSyntax:
    """A document's conventions for tag values. `learn_conventions` infers `padded_separator` and `untagged_marker`."""

    separator: str
    # Further characters at which the readers split.
    alternative_separators: str = ""
    escapes_commas: bool = False
    # Whether the readers strip double quotes around a tag.
    reads_quotes: bool = True
    quoting: Quoting = Quoting.NEVER
    padded_separator: str = ""
    untagged_marker: str = ""

    @classmethod
    def from_document(cls, document: SourceDocument) -> TagSyntax:
        separator = document.trace.separator or ","
        has_fullwidth_separators = document.is_separator_detected and separator in (",", ";")
        return cls(separator, FULLWIDTH_SEPARATORS if has_fullwidth_separators else "", document.layout.escapes_commas)

    @cached_property
    def _separator_pattern(self) -> re.Pattern[str]:
        if self.separator == " ":
            return re.compile(r"\s")
        return re.compile("|".join(map(re.escape, [self.separator, *self.alternative_separators])))

    @cached_property
    def _token_pattern(self) -> re.Pattern[str]:
        separator = self._separator_pattern.pattern
        quoted = rf'"([^"]++)"(?=\s*?(?:{separator}|\Z))|' if self.reads_quotes else ""
        return re.compile(rf"{separator}|\s|{quoted}((?:(?!{separator}).)++)", re.S)

    def learn_conventions(self, raw_values: Iterable[str], escaping: Escaping) -> None:
        """Infers the padding of the separator and the untagged marker from the first non-empty `raw_values`."""
        gaps: Counter[str] = Counter()
        for raw in islice(filter(None, raw_values), _MAX_SAMPLED_VALUES):
            tokens = self._tokenize(raw, escaping)
            gaps.update(self._find_gaps(raw, tokens))
            if len(tokens) == 1 and tokens[0].tag in _UNTAGGED_MARKERS:
                self.untagged_marker = tokens[0].tag
        if gaps:
            self.padded_separator = gaps.most_common(1)[0][0]

    def get_tag_rules(self) -> list[TagRule]:
        """The rules that make a new tag one token."""
        rules = [tag_rules.NO_ENCLOSING_QUOTES] if self.reads_quotes else []
        if self.escapes_commas:
            rules.append(tag_rules.NO_SMALL_COMMAS)
        if self.quoting is not Quoting.NEVER:
            problem = "A tag that needs quotation marks cannot contain one, so \" was written as '"
            return [*rules, TagRule(problem, lambda tag: tag.replace('"', "'") if self.has_separator(tag) else tag)]
        if self.separator == " ":
            return [*rules, tag_rules.NO_SPACES]
        if self.separator != ",":
            return [*rules, tag_rules.forbid_separators(self._separator_pattern)]
        rules.append(tag_rules.ESCAPED_COMMAS if self.escapes_commas else tag_rules.NO_COMMAS)
        if self.alternative_separators:
            rules.append(tag_rules.forbid_separators(re.compile(f"[{self.alternative_separators}]")))
        return rules

    def has_separator(self, tag: str) -> bool:
        return self._separator_pattern.search(tag) is not None

    def parse_tags(self, raw: str, escaping: Escaping) -> set[str]:
        """The tags and pseudo-tags in `raw`."""
        return {token.tag for token in self._tokenize(raw, escaping)}

    def rewrite_value(self, raw: str, change: EntryChange, escaping: Escaping) -> str:
        """`raw` with the tags of `change`. Retained tags and pseudo-tags keep their raw text."""
        tokens = self._tokenize(raw, escaping)
        raw_tags = {token.tag: raw[token.start : token.end] for token in reversed(tokens)}
        items = [raw_tags.get(tag) or escaping.encode(self._format_tag(tag)) for tag in change.tags or ()]
        non_pseudo_tags = {*change.entry.own_tags, *(change.tags or ()), *_UNTAGGED_MARKERS}
        items += [raw[token.start : token.end] for token in tokens if token.tag not in non_pseudo_tags]
        if not items and self.untagged_marker:
            items = [self.untagged_marker]
        gaps = self._find_gaps(raw, tokens)
        value = (gaps[0] if gaps else self.padded_separator or self.separator).join(items)
        if tokens and items:
            prefix = raw[: tokens[0].start]
            # After a lone tag, a separator is a convention only where one also precedes the tag, as in ",a,".
            keeps_suffix = prefix.strip() or min(len(tokens), len(items)) > 1
            value = prefix + value + (raw[tokens[-1].end :] if keeps_suffix else "")
        if change.needs_trailing_separator and len(items) < 2 and not value.endswith(self.separator):
            value += self.separator
        return value

    def _tokenize(self, raw: str, escaping: Escaping) -> list[_Token]:
        text, offsets = escaping.decode_with_offsets(raw)
        tokens = []
        for match in self._token_pattern.finditer(text):
            if match.lastindex:
                tag = match[match.lastindex].strip()
                end = match.start() + len(match[0].rstrip())
                tag = tag.replace(SMALL_COMMA, ",") if self.escapes_commas else tag
                tokens.append(_Token(tag, offsets[match.start()], offsets[end]))
        return tokens

    def _find_gaps(self, raw: str, tokens: list[_Token]) -> list[str]:
        """The text between adjacent `tokens`, where it is one separator and its padding."""
        gaps = (raw[left.end : right.start] for left, right in pairwise(tokens))
        return [gap for gap in gaps if self.separator in gap and gap.strip() == self.separator.strip()]

    def _format_tag(self, tag: str) -> str:
        if self.escapes_commas and self.separator == ",":
            tag = replace_commas(tag)
        is_phrase = self.quoting is Quoting.WITH_SEPARATOR_OR_SPACE and " " in tag and '"' not in tag
        return f'"{tag}"' if is_phrase or self.has_separator(tag) else tag
