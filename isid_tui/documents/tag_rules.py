"""Restrictions on the tags that a format or a tool can store, each with the nearest tag that it can."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from isid_tui.documents.encoding import DocumentEncoding
from isid_tui.documents.notes import PatchNotes
from isid_tui.documents.source import DocumentEntry
from isid_tui.readers.cells.tags import PLACEHOLDERS
from isid_tui.text.escaping import SMALL_COMMA, replace_commas

_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
_FIREFOX_MAX_CODE_UNITS = 100


@dataclass(frozen=True)
class TagRule:
    # The note for a tag that the rule changes, without a full stop.
    problem: str
    # Returns the tag to write instead. An empty result omits the tag.
    convert: Callable[[str], str] = str
    # Selects further tags for the note: those that isid reads back unchanged, but the tool does not.
    is_misread_by_tool: Callable[[str], bool] = lambda tag: False


def _truncate_for_firefox(tag: str) -> str:
    return tag.encode("utf-16-le")[: 2 * _FIREFOX_MAX_CODE_UNITS].decode("utf-16-le", "ignore").rstrip()


NO_CONTROL_CHARACTERS = TagRule(
    "Control characters in a tag were written as spaces, and spaces around it were removed",
    lambda tag: _CONTROL_CHARACTERS.sub(" ", tag).strip(),
)
NO_PLACEHOLDERS = TagRule(
    "Tags that bookmark tools reserve as markers were not written", lambda tag: "" if tag in PLACEHOLDERS else tag
)
NO_SPACES = TagRule("A tag cannot contain spaces here, so they were written as _", lambda tag: re.sub(r"\s+", "_", tag))
_COMMA_PROBLEM = f"A tag cannot contain a comma here, so it was written as a small comma ({SMALL_COMMA})"
NO_COMMAS = TagRule(_COMMA_PROBLEM, replace_commas)
# For layouts in which the readers turn a small comma back into a comma.
ESCAPED_COMMAS = TagRule(_COMMA_PROBLEM, is_misread_by_tool=lambda tag: "," in tag)
NO_SMALL_COMMAS = TagRule(
    "isid reads a small comma in this format as a comma", lambda tag: tag.replace(SMALL_COMMA, ",")
)
NO_ENCLOSING_QUOTES = TagRule(
    "A tag cannot start with a quotation mark here, so \" was written as '",
    lambda tag: tag.replace('"', "'") if tag.startswith('"') else tag,
)
FIREFOX_MAX_LENGTH = TagRule(
    f"Firefox drops a tag of over {_FIREFOX_MAX_CODE_UNITS} characters, so longer ones were truncated",
    _truncate_for_firefox,
)


def forbid_separators(pattern: re.Pattern[str]) -> TagRule:
    """For tags in which `pattern` finds a separator."""
    return TagRule(
        "A tag cannot contain the file's tag separator, so it was written as _", lambda tag: pattern.sub("_", tag)
    )


def require_encodable(encoding: DocumentEncoding) -> TagRule:
    """For formats that have no escape sequence for a character outside `encoding`."""
    return TagRule(
        f"Characters that the file's encoding ({encoding.codec}) lacks were written as ?",
        lambda tag: "".join(character if encoding.can_encode(character) else "?" for character in tag),
    )


class TagConverter:
    """Applies `rules` in order to the tags that are new on an entry, and records each violation in `notes`."""

    def __init__(self, rules: Sequence[TagRule], notes: PatchNotes) -> None:
        self._rules = [NO_CONTROL_CHARACTERS, *rules, NO_PLACEHOLDERS]
        self._notes = notes
        self._results: dict[str, tuple[str, list[str]]] = {}

    def convert_tags(self, entry: DocumentEntry, tags: Iterable[str]) -> tuple[str, ...]:
        """The storable equivalents of `tags`, without duplicates."""
        existing_tags = set(entry.own_tags)
        converted = (tag if tag in existing_tags else self._convert_tag(entry, tag) for tag in tags)
        return tuple(dict.fromkeys(filter(None, converted)))

    def _convert_tag(self, entry: DocumentEntry, tag: str) -> str:
        if tag not in self._results:
            self._results[tag] = self._apply_rules(tag)
        converted, problems = self._results[tag]
        for problem in problems:
            self._notes.add_tag(problem, entry, tag)
        return converted

    def _apply_rules(self, tag: str) -> tuple[str, list[str]]:
        problems = []
        for rule in self._rules:
            converted = rule.convert(tag)
            if converted != tag or rule.is_misread_by_tool(tag):
                problems.append(rule.problem)
            tag = converted
        return tag, problems
