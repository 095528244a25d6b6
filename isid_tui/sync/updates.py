"""The change of one link, and the set operations on tags under a server's equivalence of names."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

# An elementary change: ("add", tag key), ("remove", tag key) or ("archive", "True" or "False").
type Operation = tuple[str, str]


@dataclass(frozen=True, slots=True)
class LinkUpdate:
    """A change of the link with this `id` and `url`, which is valid only while the link has exactly `old_tags`."""

    id: str
    url: str
    old_tags: tuple[str, ...]
    add_tags: tuple[str, ...] = ()
    remove_tags: tuple[str, ...] = ()
    # The new value of the archived flag, or None to retain it.
    archive: bool | None = None
    # Those of the added or removed tags that the server's AI had attached.
    ai_tags: tuple[str, ...] = ()

    @property
    def link_key(self) -> tuple[str, str]:
        """Identifies the link. The id alone does not, since a server may reuse it."""
        return self.id, self.url

    @property
    def is_empty(self) -> bool:
        return not self.add_tags and not self.remove_tags and self.archive is None


class TagComparator:
    """Compares tags by `get_key`, which is a client's `get_tag_key`."""

    def __init__(self, get_key: Callable[[str], str]) -> None:
        self.get_key = get_key

    def subtract_tags(self, tags: Iterable[str], others: Iterable[str]) -> tuple[str, ...]:
        """Returns the distinct `tags` that are not in `others`, in order."""
        excluded = set(map(self.get_key, others))
        remaining: dict[str, str] = {}
        for tag in tags:
            if (key := self.get_key(tag)) not in excluded:
                remaining.setdefault(key, tag)
        return tuple(remaining.values())

    def are_equal(self, tags: Iterable[str], others: Iterable[str]) -> bool:
        return set(map(self.get_key, tags)) == set(map(self.get_key, others))

    def compute_new_tags(self, update: LinkUpdate) -> tuple[str, ...]:
        return self.subtract_tags((*update.old_tags, *update.add_tags), update.remove_tags)

    def compute_remainder(self, update: LinkUpdate, tags: Sequence[str], archived: bool) -> LinkUpdate:
        """Returns the part of `update` that a link with `tags` and the flag `archived` still lacks."""
        keys = set(map(self.get_key, tags))
        return replace(
            update,
            old_tags=tuple(tags),
            add_tags=self.subtract_tags(update.add_tags, tags),
            remove_tags=tuple(tag for tag in update.remove_tags if self.get_key(tag) in keys),
            archive=None if update.archive == archived else update.archive,
        )

    def select_applied(self, update: LinkUpdate, tags: Sequence[str], archived: bool) -> LinkUpdate:
        """Returns the part of `update` that a link with `tags` and the flag `archived` reflects."""
        remainder = self.compute_remainder(update, tags, archived)
        return replace(
            update,
            add_tags=self.subtract_tags(update.add_tags, remainder.add_tags),
            remove_tags=self.subtract_tags(update.remove_tags, remainder.remove_tags),
            archive=update.archive if remainder.archive is None else None,
        )

    def is_on_path(self, update: LinkUpdate, tags: Sequence[str]) -> bool:
        """Whether `tags` result from applying none, some or all of `update`."""
        changed = (*update.add_tags, *update.remove_tags)
        return self.are_equal(self.subtract_tags(tags, changed), self.subtract_tags(update.old_tags, changed))

    def list_operations(self, update: LinkUpdate) -> set[Operation]:
        operations = {("add", self.get_key(tag)) for tag in update.add_tags}
        operations |= {("remove", self.get_key(tag)) for tag in update.remove_tags}
        return operations if update.archive is None else operations | {("archive", str(update.archive))}


def invert_update(update: LinkUpdate) -> LinkUpdate:
    """Returns the opposite additions, removals and flag. `old_tags` is unchanged."""
    archive = None if update.archive is None else not update.archive
    return replace(update, add_tags=update.remove_tags, remove_tags=update.add_tags, archive=archive)
