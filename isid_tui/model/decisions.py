"""The `Decision` base class, and rules: decisions about names, which also apply to future links."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Any, ClassVar

from isid_tui.text.escaping import format_tag_names, pluralize

SCORES = range(1, 6)
# A field's name in the file, where it differs from the attribute's.
STORED_NAMES = frozendict({"other": "from"})
# The fields that are serialized as a JSON object of string lists.
MAPPING_FIELDS = frozenset({"links", "families", "savers"})
TagLists = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True, kw_only=True)
class Decision:
    """`private` records that the subject was private at decision time, regardless of later library changes."""

    verb: ClassVar[str]
    # Edits that are applied just before it, and are undone with it.
    first: tuple[Decision, ...] = ()
    private: bool = False
    # The source line. It is written back verbatim, which preserves manual additions.
    line: str = field(default="", compare=False, repr=False)

    @property
    def referenced_tags(self) -> tuple[str, ...]:
        """The existing tags that the decision refers to."""
        return ()

    @property
    def steps(self) -> tuple[Decision, ...]:
        """The primitive decisions that this one expands to, excluding those in `first`."""
        return (self,)

    def to_line(self) -> str:
        return self.line or json.dumps(self._to_json(), ensure_ascii=False)

    def _to_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = {"do": self.verb}
        for name, is_required in get_stored_fields(type(self)).items():
            value = getattr(self, name)
            if name == "first":
                value = [edit._to_json() for edit in self.first]
            if value or is_required:
                stored[STORED_NAMES.get(name, name)] = dict(value) if name in MAPPING_FIELDS else value
        return stored


def get_stored_fields(decision_type: type[Decision]) -> dict[str, bool]:
    """Maps each serialized field of `decision_type`, in output order, to whether it is required."""
    stored = [stored_field for stored_field in fields(decision_type) if stored_field.name != "line"]
    stored.sort(
        key=lambda stored_field: (stored_field.name in ("first", "private"), stored_field.default is not MISSING)
    )
    return {stored_field.name: stored_field.default is MISSING for stored_field in stored}


def iter_steps(decisions: Iterable[Decision]) -> Iterator[Decision]:
    """Every primitive decision, in application order."""
    for decision in decisions:
        yield from decision.first
        yield from decision.steps


@dataclass(frozen=True)
class _TagDecision(Decision):
    tag: str

    @property
    def referenced_tags(self) -> tuple[str, ...]:
        return (self.tag,)


@dataclass(frozen=True)
class _TagSetDecision(_TagDecision):
    """A rule for `tag`, and for each tag in `also`."""

    also: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def referenced_tags(self) -> tuple[str, ...]:
        return self.tag, *self.also

    @property
    def steps(self) -> tuple[Decision, ...]:
        return tuple(replace(self, tag=tag, also=(), first=(), line="") for tag in (self.tag, *self.also))

    def _describe_tags(self) -> str:
        return format_tag_names((self.tag, *self.also))


@dataclass(frozen=True)
class _TagPairDecision(_TagDecision):
    other: str

    @property
    def referenced_tags(self) -> tuple[str, ...]:
        return self.tag, self.other


@dataclass(frozen=True)
class _TopicDecision(Decision):
    tags: tuple[str, ...]

    @property
    def referenced_tags(self) -> tuple[str, ...]:
        return self.tags

    @property
    def topic(self) -> str:
        return " + ".join(self.tags)


@dataclass(frozen=True)
class Merge(_TagDecision):
    verb = "merge"
    into: str

    @property
    def referenced_tags(self) -> tuple[str, ...]:
        return self.tag, self.into

    def __str__(self) -> str:
        return f"merge {self.tag} into {self.into}"


@dataclass(frozen=True)
class Rename(_TagDecision):
    verb = "rename"
    to: str

    def __str__(self) -> str:
        return f"rename {self.tag} to {self.to}"


@dataclass(frozen=True)
class KeepApart(_TagPairDecision):
    """Splits a raw tag from its normalized tag, or a nested tag from its parent."""

    verb = "apart"

    def __str__(self) -> str:
        return f"keep {self.tag} apart from {self.other}"


@dataclass(frozen=True)
class Distinct(_TagPairDecision):
    """Rejects a suggested duplicate pair."""

    verb = "distinct"

    def __str__(self) -> str:
        return f"{self.tag} is not a duplicate of {self.other}"


@dataclass(frozen=True)
class Hide(_TagSetDecision):
    verb = "hide"

    def __str__(self) -> str:
        return f"hide {self._describe_tags()}"


@dataclass(frozen=True)
class MarkHousekeeping(_TagSetDecision):
    """Excludes a tag from stories, themes and suggestions."""

    verb = "housekeeping"

    def __str__(self) -> str:
        return f"mark {self._describe_tags()} as housekeeping"


@dataclass(frozen=True)
class MarkSubject(_TagSetDecision):
    """Overrules the detection of a tag as housekeeping, or an earlier `MarkHousekeeping`."""

    verb = "subject"

    def __str__(self) -> str:
        return f"mark {self._describe_tags()} as {'subjects' if self.also else 'a subject'}"


@dataclass(frozen=True)
class Move(_TagSetDecision):
    """Sets a tag's parent in the tag tree. If `under` is empty, the tag is a root."""

    verb = "move"
    under: str = ""

    @property
    def referenced_tags(self) -> tuple[str, ...]:
        return (self.tag, *self.also, self.under) if self.under else (self.tag, *self.also)

    def __str__(self) -> str:
        return f"move {self._describe_tags()} {f'under {self.under}' if self.under else 'to the top level'}"


@dataclass(frozen=True)
class Mute(Decision):
    verb = "mute"
    user: str

    def __str__(self) -> str:
        return f"mute {self.user}"


@dataclass(frozen=True)
class Pin(_TopicDecision):
    verb = "pin"
    name: str = ""

    def __str__(self) -> str:
        return f"pin {self.topic} as {self.name}" if self.name else f"pin {self.topic}"


@dataclass(frozen=True)
class Unpin(_TopicDecision):
    verb = "unpin"

    def __str__(self) -> str:
        return f"unpin {self.topic}"


@dataclass(frozen=True)
class Rate(_TopicDecision):
    verb = "rate"
    url: str
    score: int

    def __str__(self) -> str:
        return f"{self.score} of 5 in {self.topic} for {self.url}"


@dataclass(frozen=True)
class MergeGroups(Decision):
    """Several merges as one decision. `families` pairs each target tag with the tags merged into it."""

    verb = "merge-all"
    families: TagLists

    @property
    def steps(self) -> tuple[Decision, ...]:
        return tuple(Merge(tag, into) for into, tags in self.families for tag in tags)

    @property
    def referenced_tags(self) -> tuple[str, ...]:
        return tuple(tag for into, tags in self.families for tag in (*tags, into))

    def __str__(self) -> str:
        (into, tags), *others = self.families
        first = f"merge {', '.join(tags)} into {into}"
        return f"{first}, and {pluralize(len(self.steps) - len(tags), 'other tag')} likewise" if others else first


@dataclass(frozen=True)
class Normalize(_TopicDecision):
    """Makes exports write each of `tags` under its normalized name instead of its raw forms."""

    verb = "normalize"

    def __str__(self) -> str:
        return f"write {pluralize(len(self.tags), 'tag')} in one spelling"


@dataclass(frozen=True)
class Prune(Decision):
    """Reduces the tags to the vocabulary `tags`. `families` are its merges, and `first` has its edits.

    With `user`, it is for that user's posts alone, so it consists of edits.
    """

    verb = "prune"
    tags: tuple[str, ...]
    families: TagLists = ()
    user: str = ""

    @property
    def steps(self) -> tuple[Decision, ...]:
        spellings = () if self.user else (Normalize((tag,)) for tag in self.tags)
        return (*MergeGroups(self.families).steps, *spellings)

    def __str__(self) -> str:
        return f"prune {f'the tags of {self.user} ' if self.user else ''}to {pluralize(len(self.tags), 'tag')}"
