"""The rows and the summary of a pruning plan, and the vocabulary that a pruning leaves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

lazy from isid_tui.model.decisions import Decision, Prune, Rename, iter_steps
lazy from isid_tui.model.edits import AddTags
lazy from isid_tui.text.escaping import pluralize

# A link stays untagged if its best replacement tag has a lower confidence.
DEFAULT_MIN_CONFIDENCE = 0.35
# A replacement tag with a lower confidence is more often wrong than right.
MIN_LIKELY_CONFIDENCE = 0.5


class PruningRow(TypedDict):
    """`action` is keep, merge or remove. `parent` and `depth` arrange the retained tags by the tag tree."""

    tag: str
    action: str
    into: str | None
    posts: int
    reason: str
    parent: str | None
    depth: int


class PruningChangeRow(TypedDict):
    """`change` is untagged, replaced or reduced, and `tags` is the result. `confidence` is that of a replacement."""

    change: str
    url: str
    title: str
    remove_tags: list[str]
    add_tags: list[str]
    tags: list[str]
    reason: str
    confidence: float | None
    user: str


@dataclass(frozen=True)
class PruningSummary:
    """`replaced_links` get a replacement for their subject, and `untagged_links` lose their last tag.

    `uncertain_links` is the number of `replaced_links` with a confidence below `MIN_LIKELY_CONFIDENCE`.
    """

    tags_before: int
    tags_after: int
    merged_tags: int
    removed_tags: int
    tagged_before: int
    tagged_after: int
    replaced_links: int
    uncertain_links: int
    untagged_links: int
    # The tags such as `the` that no list shows, and that are removed too.
    stop_words: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f"From {pluralize(self.tags_before, 'tag')} to {self.tags_after:,}: {self.merged_tags:,} merged, "
            f"{self.removed_tags:,} removed. Of {pluralize(self.tagged_before, 'tagged link')}, "
            f"{self.replaced_links:,} given another tag, {self.untagged_links:,} left with none."
        ) + (f" Also removed, as stop words: {', '.join(self.stop_words)}." if self.stop_words else "")


def list_vocabulary(decisions: Sequence[Decision], user: str | None) -> list[str]:
    """Returns the tags that the last pruning for `user` or for everyone retained, and the names assigned since."""
    names: list[str] = []
    for decision in decisions:
        if isinstance(decision, Prune):
            if decision.user in ("", user):
                names = list(decision.tags)
        elif names and isinstance(decision, Rename):
            names.append(decision.to)
        elif names:
            names += [tag for step in iter_steps([decision]) if isinstance(step, AddTags) for tag, _ in step.links]
    return names
