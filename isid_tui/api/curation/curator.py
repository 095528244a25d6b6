"""Curation. Each decision is saved immediately, modifies no loaded post, and can be undone."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from isid_tui.api.curation.undo import describe_undo_limitation, find_decision_index, pop_undo_index
from isid_tui.api.library_file import LibraryFile
from isid_tui.api.queries import listings
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables.table import Table
from isid_tui.engine.text.tag_hierarchy import list_path_prefixes
from isid_tui.library.curation import relocation
from isid_tui.library.curation.store import RedoEntry
from isid_tui.model.decisions import (
    SCORES,
    Decision,
    Distinct,
    Hide,
    KeepApart,
    MarkHousekeeping,
    MarkSubject,
    Merge,
    MergeGroups,
    Move,
    Mute,
    Normalize,
    Pin,
    Rate,
    Rename,
    Unpin,
)
from isid_tui.model.errors import IsidError, NotFound
from isid_tui.model.pruning import DEFAULT_MIN_CONFIDENCE
from isid_tui.model.rows import ChoreRow, DecisionRow, DuplicateRow, Row, TagRow
from isid_tui.model.settings import Subjects
lazy from isid_tui.api.cluster import Cluster
lazy from isid_tui.api.curation.edits import EditBuilder, Links, Tags, TagUsage, extract_raw_urls
lazy from isid_tui.api.curation.name_reuse import NameReuse
lazy from isid_tui.api.curation.pruning_decision import build_prune_decision
lazy from isid_tui.api.pruning.plan import PruningPlan
lazy from isid_tui.api.pruning.planning import plan_pruning
lazy from isid_tui.api.queries.cleanup_tasks import list_cleanup_tasks
lazy from isid_tui.api.queries.duplicates import list_duplicates
lazy from isid_tui.api.tag_tree import TagTreeQueries
lazy from isid_tui.engine.text.tag_normalization import fold_text


class _CuratedCollection(Protocol):
    """The part of `Collection` that `Curator` uses."""

    library: LibraryFile
    snapshot: Snapshot

    def refresh(self) -> bool: ...


class Curator:
    """Each mutating method returns a short description of the decision.

    `session_decisions` lists the decisions made through this collection. An edit of links applies to the posts of
    all users who saved them, and records those users. `user` restricts it to one.
    """

    def __init__(self, collection: _CuratedCollection, session_decisions: list[Decision]) -> None:
        self._collection = collection
        self._session_decisions = session_decisions

    def merge(self, tag: str, into: str) -> str:
        """Counts `tag` as the tag `into`."""
        return self.merge_all([(tag, into)])

    def merge_all(self, pairs: Iterable[tuple[str, str]]) -> str:
        """Merges each (tag, into) pair of `pairs`, as one decision: `merge_all([("js", "javascript")])`."""
        merge_groups: dict[str, dict[str, None]] = defaultdict(dict)
        for tag, into in pairs:
            source, target = self._get_display_names(tag, into)
            if source == target and self._is_exported_raw(tag) and tag != into:
                # Automatic normalization already joins the two, but does not affect exports. An explicit merge does.
                merge_groups[into.strip()][tag.strip()] = None
                continue
            if source == target:
                raise IsidError(f"{tag} and {into} are one tag already. To change how it is shown, rename it.")
            merge_groups[target][source] = None
        if not merge_groups:
            raise IsidError("There is nothing to merge.")
        decision = MergeGroups(tuple((into, tuple(tags)) for into, tags in merge_groups.items()))
        preceding_edits = self._get_name_reuse().retain_names(
            (tag, into) for into, tags in merge_groups.items() for tag in tags
        )
        return self._save_decision(
            replace(decision if len(decision.steps) > 1 else decision.steps[0], first=tuple(preceding_edits))
        )

    def rename(self, tag: str, to: str) -> str:
        """Renames `tag` to `to`, which frees the old name. If `to` is an existing tag, the two are merged."""
        if not fold_text(to):
            raise IsidError("A tag needs a name. To exclude a tag, hide it or remove it.")
        [name] = self._get_display_names(tag)
        name_reuse = self._get_name_reuse()
        is_old_name = name_reuse.find_new_name(to) not in (None, name)
        freeing_edit = name_reuse.free_name(to) if is_old_name else name_reuse.free_unused_name(to, Merge, Rename)
        freed = [freeing_edit] if freeing_edit else []
        preceding_edits = (*freed, *name_reuse.retain_names([(name, to.strip())], freed))
        return self._save_decision(Rename(name, to.strip(), first=preceding_edits))

    def normalize(self) -> str:
        """Makes exports write each tag's display name instead of its raw forms."""
        tags = listings.list_tags(self._collection.snapshot.without_date_range().with_subjects(Subjects.TAGS))
        names = tuple(row["tag"] for row in tags if row["spellings"])
        if not names:
            raise NotFound("Every tag has one spelling already.")
        preceding_edits = self._get_name_reuse().retain_names(zip(names, names, strict=True))
        return self._save_decision(Normalize(names, first=tuple(preceding_edits)))

    def keep_apart(self, tag: str, other: str) -> str:
        """Splits the spelling `tag` from `other`, or a nested tag from its parent, and stops suggesting the pair."""
        if fold_text(tag) == fold_text(other):
            raise IsidError(f"{tag} and {other} differ only in case or spacing, and are always one tag.")
        first, second = self._get_display_names(tag, other)
        raw_tags = self._select_snapshot(tag, other).view.get_tagging().raw_tags
        if first == second and raw_tags.find_word(tag) is None:
            raise NotFound(f"No post spells it {tag}. isid tags lists each tag's spellings.")
        if first == second or raw_tags.is_nested_under(tag, other) or second in list_path_prefixes(first):
            return self._save_decision(KeepApart(tag, other))
        return self._save_decision(Distinct(tag, other))

    def hide(self, tag: Tags) -> str:
        """Excludes `tag`, which is one tag or several, from all statistics."""
        name, *others = dict.fromkeys(self._get_display_names(*_list_tags(tag)))
        return self._save_decision(Hide(name, also=tuple(others)))

    def mark_housekeeping(self, tag: Tags) -> str:
        """Excludes `tag`, one or several, from stories, themes and suggested tags. It remains in all other results."""
        name, *others = dict.fromkeys(map(self._get_tag_name, _list_tags(tag)))
        return self._save_decision(MarkHousekeeping(name, also=tuple(others)))

    def unmark_housekeeping(self, tag: Tags) -> str:
        """Treats `tag`, one or several, as a subject, even if it is detected as housekeeping."""
        name, *others = dict.fromkeys(map(self._get_tag_name, _list_tags(tag)))
        return self._save_decision(MarkSubject(name, also=tuple(others)))

    def move(self, tag: Tags, parent: str | None = None) -> str:
        """Moves `tag`, one or several, with its subtree under `parent`, or to the top level if `parent` is None."""
        tags = _list_tags(tag)
        if parent is None:
            name, *others = dict.fromkeys(self._get_display_names(*tags))
            return self._save_decision(Move(name, also=tuple(others)))
        parent_name, *names = self._get_display_names(parent, *tags)
        TagTreeQueries(self._select_snapshot(parent, *tags).without_date_range()).check_move(names, parent_name)
        name, *others = dict.fromkeys(names)
        return self._save_decision(Move(name, parent_name, also=tuple(others)))

    def remove(self, tag: Tags, *, user: str | None = None) -> str:
        """Removes `tag`, one or several, from every link that has it now, or only from those of `user`.

        Unlike `hide`, this also affects the owner's export.
        """
        return self._save_decision(self._create_edit_builder(user).remove_tags(_list_tags(tag)))

    def count_usage(self, tag: Tags, *, user: str | None = None) -> TagUsage:
        """Counts the links that `remove(tag, user=user)` would change, and those that it would leave untagged."""
        return self._create_edit_builder(user).count_usage(_list_tags(tag))

    def tag(self, links: Links, *tags: str, user: str | None = None) -> str:
        """Adds `tags` to `links`: a URL, an iterable of URLs or a table. `user` limits the edit to one user."""
        urls_by_tag = dict.fromkeys(_require_tags(tags), extract_raw_urls(links))
        name_reuse = self._get_name_reuse()
        freed = {name: edit for name in urls_by_tag if (edit := name_reuse.free_name(name))}
        decision = self._create_edit_builder(user).add_tags(urls_by_tag, freed)
        return self._save_decision(replace(decision, first=tuple(freed.values())))

    def untag(self, links: Links, *tags: str, user: str | None = None) -> str:
        """Removes `tags` from `links`: a URL, an iterable of URLs or a table. `user` limits the edit to one user."""
        return self._save_decision(
            self._create_edit_builder(user).untag_links(extract_raw_urls(links), _require_tags(tags))
        )

    def drop(self, links: Links, *, user: str | None = None) -> str:
        """Excludes `links` from the collection. `user` limits the edit to one user."""
        return self._save_decision(self._create_edit_builder(user).drop_links(extract_raw_urls(links)))

    def accept(self, suggestions: Iterable[Row], confidence: float | None = None, *, user: str | None = None) -> str:
        """Adds the tags in `suggestions`, rows of `insights.suggestions()`, that reach `confidence` (0 to 1).

        `select_accepted_tags` describes the default. `user` limits the edit to one user.
        """
        if confidence is not None and not 0 <= confidence <= 1:
            raise IsidError(f"A confidence is from 0 to 1, such as 0.8, not {confidence:g}.")
        urls_by_tag = defaultdict(list)
        for row in suggestions:
            for tag in select_accepted_tags(row, confidence):
                urls_by_tag[tag].append(row["url"])
        if not urls_by_tag:
            raise NotFound(f"No suggestion has a confidence of {confidence or 0:g} or more.")
        return self._save_decision(self._create_edit_builder(user).accept_tags(urls_by_tag))

    def plan_pruning(
        self,
        max_tags: int,
        *,
        keep: Iterable[str] = (),
        remove: Iterable[str] = (),
        merge: Mapping[str, str] = frozendict(),
        user: str | None = None,
        min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    ) -> PruningPlan:
        """Proposes `max_tags` tags, and an action for each other tag. It changes nothing until it is given to `prune`.

        `keep`, `remove` and `merge`, which maps a tag to its target, overrule it. `user` limits it to one user.
        A link gets a replacement tag only if its confidence is at least `min_confidence`.
        """
        return plan_pruning(self._collection.snapshot, max_tags, keep, remove, merge, user, min_confidence)

    def prune(self, plan: PruningPlan) -> str:
        """Applies the whole `plan` as one decision. Raises IsidError if the collection changed since it was made."""
        self._collection.refresh()
        records_sole_user = self._collection.library.records_sole_user
        return self._save_decision(build_prune_decision(plan.source, self._collection.snapshot, records_sole_user))

    def mute(self, user: str) -> str:
        """Excludes the posts of `user` from all statistics."""
        self._collection.snapshot.get_user_id(user)  # Raises NotFound for an unknown user.
        return self._save_decision(Mute(user.strip()))

    def pin(self, tags: Sequence[str], name: str = "") -> str:
        """Pins the topic of `tags` to the top of the list, optionally under `name`."""
        return self._save_decision(Pin(self._get_display_names(*tags), name.strip()))

    def unpin(self, tags: Sequence[str]) -> str:
        """Restores the pinned topic of `tags` to its sorted position."""
        if not self._is_pinned(tags):
            raise NotFound(f"{' + '.join(tags)} is not pinned. isid decisions lists the pins.")
        return self._save_decision(Unpin(self._get_display_names(*tags)))

    def toggle_pin(self, tags: Sequence[str]) -> str:
        """Pins the topic of `tags`, or unpins it if it is pinned."""
        return self.unpin(tags) if self._is_pinned(tags) else self.pin(tags)

    def rate(self, tags: Sequence[str], url: str, score: int) -> str:
        """Records how well `url` fits the topic of `tags`, as a `score` from 1 to 5."""
        if score not in SCORES:
            raise IsidError(f"A rating is from 1 (unrelated) to 5 (highly related), not {score}.")
        snapshot = self._collection.snapshot
        raw_urls = snapshot.tag_view.get_posts().raw_urls
        url_id = snapshot.get_url_id(url)
        # The rating is stored under a saved raw URL, since only a saved URL can be verified as public.
        raw_url = url.strip() if raw_urls.find(url.strip()) is not None else raw_urls[url_id]
        return self._save_decision(Rate(self._get_display_names(*tags), raw_url, int(score)))

    def undo(self, number: int | None = None) -> str:
        """Reverts decision `number`. Defaults to the last one made through this collection, else the last of all."""
        curation = self._collection.library.curation
        with self._edit_decisions() as decisions:
            if number is None:
                index = pop_undo_index(decisions, self._session_decisions)
            else:
                index = find_decision_index(number, decisions, self._collection.snapshot.decisions)
            decision = decisions.pop(index)
            curation.write_redo_stack(
                [*curation.read_redo_stack(), RedoEntry(index, decision, decisions.count(decision))]
            )
        return str(decision) + describe_undo_limitation(decision, decisions[index:])

    def redo(self) -> str:
        """Reinserts the last undone decision at its original index. A new decision clears the redo stack."""
        curation = self._collection.library.curation
        with self._edit_decisions() as decisions:
            undone = curation.read_redo_stack()
            while undone and decisions.count(undone[-1].decision) > undone[-1].remaining_count:
                undone.pop()
            if not undone:
                raise NotFound("There is nothing to redo.")
            last = undone.pop()
            decisions.insert(last.index, last.decision)
        curation.write_redo_stack(undone)
        self._session_decisions.append(last.decision)
        return str(last.decision)

    def decisions(self) -> Table[DecisionRow]:
        """The decisions, newest first. A public view omits those that refer to private data."""
        numbered = self._collection.snapshot.visible_decisions
        rows = [DecisionRow(number=number, decision=str(numbered[number])) for number in reversed(numbered)]
        table = Table.from_rows(["number", "decision"], rows, "" if rows else "Nothing has been decided yet.")
        return table.with_key_columns("decision").mark_as_sorted("number", descending=True)

    def duplicates(self, *, semantic: bool | None = None) -> Table[DuplicateRow]:
        """Tags that are probably a synonym of a more frequent tag, or narrower than it, most probable first.

        The embedding model is used if it is present. `semantic=True` requires it, and `semantic=False` never uses it.
        """
        return list_duplicates(self._collection.snapshot.with_subjects(Subjects.TAGS), semantic)

    def tags_on(self, links: Links, *, user: str | None = None) -> Table[TagRow]:
        """Returns the tags that can be removed from `links`, optionally only from the posts of `user`."""
        return self._create_edit_builder(user).list_tags(extract_raw_urls(links))

    def chores(self) -> Table[ChoreRow]:
        """The pending cleanup tasks, with the item count of each."""
        return list_cleanup_tasks(self._collection.snapshot.with_subjects(Subjects.TAGS))

    def _is_exported_raw(self, raw_tag: str) -> bool:
        index = self._select_snapshot(raw_tag).view.get_index()
        word = index.tagging.raw_tags.find_word(raw_tag)
        return word is not None and not index.name_map.is_renamed[word]

    def _is_pinned(self, tags: Sequence[str]) -> bool:
        return Cluster.from_query(self._collection.snapshot, tags).pin_name is not None

    def _get_display_names(self, *tags: str) -> tuple[str, ...]:
        """Returns the display names of `tags`."""
        snapshot = self._select_snapshot(*_require_tags(tags))
        ids = np.array([snapshot.get_tag_id(tag) for tag in tags])
        return tuple(snapshot.view.get_index().get_names(ids))

    def _get_tag_name(self, tag: str) -> str:
        """Returns the display name of `tag`. Unlike `_get_display_names`, it raises NotFound for a title word."""
        snapshot = self._collection.snapshot.with_subjects(Subjects.TAGS)
        return snapshot.view.get_index().get_names(np.array([snapshot.get_tag_id(tag)]))[0]

    def _select_snapshot(self, *tags: str) -> Snapshot:
        """Returns the tag snapshot, unless `tags` exist only in the collection's word snapshot."""
        snapshot = self._collection.snapshot
        tag_snapshot = snapshot.with_subjects(Subjects.TAGS)
        return tag_snapshot if tag_snapshot.find_tag_ids(tags) or not snapshot.find_tag_ids(tags) else snapshot

    def _create_edit_builder(self, user: str | None = None) -> EditBuilder:
        return EditBuilder(
            self._collection.snapshot.with_subjects(Subjects.TAGS), user, self._collection.library.records_sole_user
        )

    def _get_name_reuse(self) -> NameReuse:
        return NameReuse(self._collection.snapshot.with_subjects(Subjects.TAGS), self._create_edit_builder())

    @contextlib.contextmanager
    def _edit_decisions(self) -> Iterator[list[Decision]]:
        library = self._collection.library
        with library.curation.edit_decisions() as decisions:
            yield decisions
        self._collection.refresh()
        relocation.record_location(
            library.location, library.resolved_curation, self._collection.snapshot.tag_view.version.get_sketch
        )

    def _save_decision(self, decision: Decision) -> str:
        snapshot = self._collection.snapshot
        public = snapshot.get_privacy_filter() if snapshot.tag_view.get_posts().has_private else None
        with self._edit_decisions() as decisions:
            # The library may later lose the private posts, or gain public ones with the same tags.
            if public and not public.mask_public_decisions([*decisions, decision])[-1]:
                decision = replace(decision, private=True)
            decisions.append(decision)
        self._collection.library.curation.write_redo_stack([])
        self._session_decisions.append(decision)
        return str(decision)


def select_accepted_tags(suggestion: Row, confidence: float | None = None) -> list[str]:
    """Returns the suggested tags that reach `confidence`. If it is None: those at 0.5 or more, else the first tag."""
    if confidence is None:
        return select_accepted_tags(suggestion, 0.5) or suggestion["suggested"][:1]
    predictions = zip(suggestion["suggested"], suggestion["confidence"], strict=True)
    return [tag for tag, tag_confidence in predictions if tag_confidence >= confidence]


def is_accepted_synonym(duplicate: Row, min_score: float = 0) -> bool:
    """Whether a bulk merge at `min_score` includes `duplicate`, a row of `Curator.duplicates`."""
    return duplicate["relation"] == "synonym" and duplicate["score"] >= min_score


def _require_tags(tags: Sequence[str]) -> Sequence[str]:
    if not tags:
        raise IsidError("Name at least one tag.")
    return tags


def _list_tags(tag: Tags) -> Sequence[str]:
    return _require_tags([tag] if isinstance(tag, str) else list(tag))
