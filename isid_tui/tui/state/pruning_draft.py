"""The user's inputs to a pruning plan. They persist between runs, and are still there if a pruning is undone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from isid_tui.tui.state import preferences

DEFAULT_MAX_TAGS = 150


class Override(NamedTuple):
    """`action` is keep, remove or merge. Only a merge has `into`."""

    action: str
    into: str = ""

    def __str__(self) -> str:
        return f"merge into {self.into}" if self.into else self.action


@dataclass(frozen=True)
class PruningDraft:
    max_tags: int = DEFAULT_MAX_TAGS
    # By tag, oldest first.
    overrides: frozendict[str, Override] = frozendict()

    @classmethod
    def load(cls, library_key: str) -> Self:
        """Returns the draft that was saved for the library, or the default if there is no valid one."""
        match preferences.load_preferences(_get_preferences_key(library_key)):
            case {"max_tags": int(max_tags), "overrides": dict(stored)} if max_tags > 0:
                overrides = {tag: override for tag, value in stored.items() if (override := _parse_override(value))}
                return cls(max_tags, frozendict(overrides))
        return cls()

    def save(self, library_key: str) -> None:
        state: preferences.Preferences = {"max_tags": self.max_tags, "overrides": dict(self.overrides)}
        preferences.save_preferences(_get_preferences_key(library_key), state)

    def list_tags(self, action: str) -> list[str]:
        return [tag for tag, override in self.overrides.items() if override.action == action]

    def with_override(self, tags: Iterable[str], override: Override) -> Self:
        """Sets `override` for `tags`, and updates the earlier merges that would contradict it."""
        added = {tag: override for tag in tags if tag != override.into}
        overrides = {}
        for tag, existing in self.overrides.items():
            if tag == override.into and existing.action != "keep":
                continue
            if existing.into not in added or override.action == "keep":
                overrides[tag] = existing
            else:
                overrides[tag] = override  # A tag follows the tag that it was merged into.
        return replace(self, overrides=frozendict(overrides | added))

    def without_overrides(self, tags: Iterable[str]) -> Self:
        cleared = set(tags)
        overrides = {tag: override for tag, override in self.overrides.items() if tag not in cleared}
        return replace(self, overrides=frozendict(overrides))

    def restrict_to(self, tags: Iterable[str]) -> Self:
        """Drops the overrides that name a tag outside `tags`, as after a decision that was made in the meantime."""
        known = {"", *tags}
        return self.without_overrides(
            tag for tag, override in self.overrides.items() if not known.issuperset((tag, override.into))
        )


def _get_preferences_key(library_key: str) -> str:
    return f"pruning:{library_key}"


def _parse_override(value: object) -> Override | None:
    match value:
        case ["keep" | "remove" as action, ""]:
            return Override(action)
        case ["merge", str(into)] if into:
            return Override("merge", into)
    return None
