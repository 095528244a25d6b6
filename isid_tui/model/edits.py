"""Edits: decisions about particular posts, resolved when they are made. Also the markers that end their effect."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from isid_tui.model.decisions import Decision, Merge, MergeGroups, Mute, Normalize, Prune, Rename, TagLists, iter_steps
from isid_tui.text.escaping import pluralize

_MAX_DISPLAYED_TAGS = 4
_MAX_DISPLAYED_USERS = 3
# In the description of an edit, this comes before the users whose posts it changes.
USERS_SEPARATOR = ", for "


@dataclass(frozen=True, kw_only=True)
class Edit(Decision):
    """At most one field selects the affected posts. With none, the edit applies to every user who saved its links."""

    # In a single-user library: that user.
    user: str = ""
    # In a multi-user library: each user, with the raw URLs of their posts.
    savers: TagLists = ()
    # For more posts than can be listed: the time of the last post when it was made, in ISO 8601.
    until: str = ""

    @property
    def raw_urls(self) -> Collection[str]:
        """The raw URLs of the edited links."""
        return {url for _, urls in self.savers for url in urls}

    def describe_users(self) -> str:
        """A description suffix that names the affected users, or "" if they are implied."""
        if self.until:
            return f"{USERS_SEPARATOR}every user"
        names = [name for name, _ in self.savers]
        if len(names) > _MAX_DISPLAYED_USERS:
            names[_MAX_DISPLAYED_USERS - 1 :] = [f"{len(names) - _MAX_DISPLAYED_USERS + 1:,} others"]
        if len(names) > 1:
            return f"{USERS_SEPARATOR}{', '.join(names[:-1])} and {names[-1]}"
        return f"{USERS_SEPARATOR}{names[0]}" if names else ""


def _describe_links(urls: Collection[str]) -> str:
    return next(iter(urls)) if len(urls) == 1 else pluralize(len(urls), "link")


@dataclass(frozen=True)
class TagEdit(Edit):
    """`links` pairs each tag with the raw URLs that it applies to."""

    links: TagLists

    @property
    def raw_urls(self) -> Collection[str]:
        return {url for _, urls in self.links for url in urls}

    def _describe_tags(self) -> str:
        tags = [tag for tag, _ in self.links]
        return ", ".join(tags) if len(tags) <= _MAX_DISPLAYED_TAGS else pluralize(len(tags), "different tag")


@dataclass(frozen=True)
class AddTags(TagEdit):
    verb = "tag"

    def __str__(self) -> str:
        return f"add {self._describe_tags()} to {_describe_links(self.raw_urls)}{self.describe_users()}"


@dataclass(frozen=True)
class Accept(AddTags):
    """Adds tags that were suggested."""

    verb = "accept"


@dataclass(frozen=True)
class RemoveTags(TagEdit):
    verb = "untag"

    @property
    def referenced_tags(self) -> tuple[str, ...]:
        return tuple(tag for tag, _ in self.links)

    def __str__(self) -> str:
        return f"take {self._describe_tags()} off {_describe_links(self.raw_urls)}{self.describe_users()}"


@dataclass(frozen=True, kw_only=True)
class RawTagsEdit(Edit):
    """Applies to the listed posts that had a raw tag in `tags`, or to all such posts if none is listed."""

    tags: tuple[str, ...]
    # The raw URLs of the posts, unless `savers` has them.
    urls: tuple[str, ...] = ()

    @property
    def raw_urls(self) -> Collection[str]:
        return self.urls or super().raw_urls


@dataclass(frozen=True, kw_only=True)
class RemoveTagsEverywhere(RawTagsEdit):
    verb = "remove"

    @property
    def referenced_tags(self) -> tuple[str, ...]:
        return self.tags

    def __str__(self) -> str:
        return f"remove {', '.join(self.tags)} from every link{self.describe_users()}"


@dataclass(frozen=True, kw_only=True)
class FreeTagName(RawTagsEdit):
    """Frees a renamed tag's old name for reuse: its posts get the new name, `to`, as their raw tag.

    With `private`, that raw tag is private.
    """

    verb = "free"
    # It is empty if no post has the old name.
    to: str = ""

    def __str__(self) -> str:
        return f"spell {', '.join(self.tags)} as {self.to}"


@dataclass(frozen=True)
class Drop(Edit):
    """`last_saved` is the latest time of its posts, in ISO 8601. A link that is saved again later stays."""

    verb = "drop"
    urls: tuple[str, ...]
    last_saved: str = ""

    @property
    def raw_urls(self) -> Collection[str]:
        return self.urls

    def __str__(self) -> str:
        return f"drop {_describe_links(self.urls)}{self.describe_users()}"


@dataclass(frozen=True, kw_only=True)
class Marker(Decision):
    """A bookkeeping line that isid writes, and that is never listed or undone. `source` is a file's content key."""

    source: str


@dataclass(frozen=True, kw_only=True)
class AppliedMarker(Marker, Edit):
    """`source` already reflects the previous edits of `links` and the previous drops of `urls`."""

    verb = "spent"
    links: TagLists = ()
    urls: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ExportMarker(Marker):
    """The collection is isid's own export, which already has every earlier edit, merge and rename."""

    verb = "exported"


def list_effective_decisions(decisions: Sequence[Decision]) -> list[Decision]:
    """`decisions` without the rewrites that precede the last `ExportMarker`, which the export already contains."""
    end = max((index for index, decision in enumerate(decisions) if isinstance(decision, ExportMarker)), default=0)
    rewriting_types = Edit | Merge | MergeGroups | Rename | Normalize
    effective: list[Decision] = []
    for index, decision in enumerate(decisions[:end]):
        if isinstance(decision, Prune):
            effective += _list_repeatable_merges(decision, decisions[index + 1 : end])
        elif not isinstance(decision, rewriting_types):
            effective.append(decision)
    return [*effective, *decisions[end:]]


def _list_repeatable_merges(pruning: Prune, later: Sequence[Decision]) -> list[Decision]:
    """Returns the merges of `pruning` for an export's new links, except in families that `later` decisions changed."""
    changed: set[str] = set()
    for step in iter_steps(later):
        if isinstance(step, Rename):
            changed.update((step.tag.casefold(), step.to.casefold()))
        elif isinstance(step, Merge):
            changed.add(step.tag.casefold())
    families = [family for family in pruning.families if changed.isdisjoint(map(str.casefold, (family[0], *family[1])))]
    return [MergeGroups(tuple(families))] if families else []


def count_decisions(decisions: Iterable[Decision]) -> int:
    """The number of `decisions`, excluding markers."""
    return sum(not isinstance(decision, Marker) for decision in decisions)


def rename_users(decision: Decision, names: Mapping[str, str]) -> Decision:
    """`names` maps old user names to new ones. The key "" matches an edit without a user."""
    renamed = replace(decision, first=tuple(rename_users(edit, names) for edit in decision.first))
    if isinstance(renamed, Mute) or (isinstance(renamed, Prune) and renamed.user):
        renamed = replace(renamed, user=names.get(renamed.user) or renamed.user)
    elif isinstance(renamed, Edit) and renamed.savers:
        savers: dict[str, tuple[str, ...]] = {}
        for name, urls in renamed.savers:
            savers[names.get(name, name)] = savers.get(names.get(name, name), ()) + urls
        renamed = replace(renamed, savers=tuple(savers.items()))
    elif isinstance(renamed, Edit) and not renamed.until:
        renamed = replace(renamed, user=names.get(renamed.user, renamed.user))
    return decision if renamed == decision else replace(renamed, line="")
