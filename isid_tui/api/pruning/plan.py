"""The tables that present a pruning plan."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables.columns import Column, LazyColumn, build_label_column, build_list_column
from isid_tui.api.tables.table import AnyTable, Table
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.pruning.merge_candidates import describe_inclusion
from isid_tui.engine.pruning.planner import REMOVED, PruningPlanner, PruningResult
from isid_tui.engine.pruning.replacement import SIGNALS
from isid_tui.model.pruning import MIN_LIKELY_CONFIDENCE, PruningChangeRow, PruningRow, PruningSummary
from isid_tui.text.escaping import pluralize

_ACTIONS = ("keep", "merge", "remove")


@dataclass(frozen=True, eq=False)
class PlannedPruning:
    """A plan in engine ids, with the `snapshot` and `user` for which it was made."""

    snapshot: Snapshot
    user: str | None
    planner: PruningPlanner
    result: PruningResult


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PruningPlan(Table[PruningRow]):
    """A row for each tag. Sorting, filtering and slicing change only the rows: the plan remains whole."""

    summary: PruningSummary
    source: PlannedPruning = field(repr=False)

    def indent_tags(self) -> AnyTable:
        """Returns the rows for display, with each tag indented by its depth instead of `parent` and `depth`."""

        def get_labels(positions: Array) -> list[str]:
            rows = replace(self, row_order=positions)
            return ["  " * depth + tag for tag, depth in zip(rows.column("tag"), rows.column("depth"), strict=True)]

        names = self.data["tag"]
        assert isinstance(names, LazyColumn)
        return self.with_columns(tag=replace(names, values=get_labels)).without("parent", "depth")

    def list_link_changes(self) -> Table[PruningChangeRow]:
        """The links whose tags change: untagged, then replaced by ascending confidence, and then the others."""
        return _build_change_table(self.source.planner, self.source.result).with_note(self.note)


def build_plan(snapshot: Snapshot, user: str | None, planner: PruningPlanner, result: PruningResult) -> PruningPlan:
    matrix = planner.matrix
    retained, parents, depths = np.array(list(_iter_outline(planner, result)), int).reshape(-1, 3).T
    actions = np.select([result.is_retained, result.targets != REMOVED], [0, 1], 2)
    others = np.flatnonzero((matrix.counts > 0) & ~result.is_retained)
    tags = np.append(retained, others[np.lexsort((-matrix.counts[others], actions[others]))])

    def build_name_column(tag_ids: Array) -> Column:
        return build_list_column([matrix.names[tag] if tag >= 0 else None for tag in tag_ids.tolist()])

    columns: dict[str, Column] = {
        "tag": build_name_column(tags),
        "action": build_label_column(actions[tags], _ACTIONS.__getitem__),
        "into": build_name_column(np.where(result.is_retained, REMOVED, result.targets)[tags]),
        "posts": matrix.counts[tags],
        "reason": LazyColumn(lambda positions: _describe_actions(planner, result, tags[positions])),
        "parent": build_name_column(np.pad(parents, (0, len(others)), constant_values=-1)),
        "depth": np.pad(depths, (0, len(others))),
    }
    summary = PruningSummary(
        tags_before=len(tags),
        tags_after=len(retained),
        merged_tags=int(np.count_nonzero(actions[others] == 1)),
        removed_tags=int(np.count_nonzero(actions[others] == 2)),
        tagged_before=len(matrix.posts),
        tagged_after=int(np.count_nonzero(~result.is_left_untagged)),
        replaced_links=len(result.replacements.link),
        uncertain_links=int(np.count_nonzero(result.replacements.confidence < MIN_LIKELY_CONFIDENCE)),
        untagged_links=int(np.count_nonzero(result.is_left_untagged)),
        stop_words=tuple(sorted({word.casefold() for words in matrix.stop_words.values() for word in words})),
    )
    source = PlannedPruning(snapshot, user, planner, result)
    return PruningPlan(columns, np.arange(len(tags)), str(summary), summary=summary, source=source)


def _iter_outline(planner: PruningPlanner, result: PruningResult) -> Iterator[tuple[int, int, int]]:
    """Yields (tag, nearest retained ancestor or -1, depth) for each retained tag, in preorder."""
    tags = np.flatnonzero(result.is_retained)
    children = defaultdict(list)
    for tag in tags[np.argsort(-planner.matrix.counts[tags], kind="stable")].tolist():
        ancestors = (ancestor for ancestor in planner.tree.list_ancestors(tag) if result.is_retained[ancestor])
        children[next(ancestors, -1)].append(tag)

    def iter_subtree(parent: int, depth: int) -> Iterator[tuple[int, int, int]]:
        for child in children[parent]:
            yield child, parent, depth
            yield from iter_subtree(child, depth + 1)

    return iter_subtree(-1, 0)


def _describe_actions(planner: PruningPlanner, result: PruningResult, tags: Array) -> list[str]:
    matrix = planner.matrix
    retained_counts = np.diff(result.retained.indptr)
    sole_counts = result.retained.T @ (retained_counts == 1).astype(np.int64)
    covered_counts = matrix.counted.T @ (retained_counts > 0).astype(np.int64)

    def describe_action(tag: int) -> str:
        if tag in result.reasons:
            return result.reasons[tag]
        if result.is_retained[tag]:
            sole_count = int(sole_counts[tag])
            return f"the only retained tag of {pluralize(sole_count, 'link')}" if sole_count else "separates links"
        if parts := result.splits.get(tag):
            return f"split into {', '.join(matrix.names[part] for part in parts)}"
        if (other := planner.redundant_tags.get(tag)) is not None and result.is_retained[other]:
            [shared_count] = matrix.count_shared_links(np.array([tag]), np.array([other]))
            return f"redundant: {describe_inclusion(matrix, tag, other, shared_count)}"
        if matrix.counts[tag] == 1:
            return "used once"
        return f"{int(covered_counts[tag]):,} of its {matrix.counts[tag]:,} links have a retained tag"

    return list(map(describe_action, tags.tolist()))


def _describe_replacement(signal: int, confidence: float) -> str:
    return f"uncertain: {SIGNALS[signal]}" if confidence < MIN_LIKELY_CONFIDENCE else SIGNALS[signal].value


def _build_change_table(planner: PruningPlanner, result: PruningResult) -> Table[PruningChangeRow]:
    matrix = planner.matrix
    index = matrix.index
    replacements = result.replacements
    replacement_index = np.full(len(matrix.posts), -1)
    replacement_index[replacements.link] = np.arange(len(replacements.link))
    links = np.flatnonzero(matrix.mask_links_with(~result.is_retained))
    confidences = np.append(replacements.confidence, np.inf)[replacement_index]
    links = links[np.lexsort((confidences[links], ~result.is_left_untagged[links]))]
    posts = matrix.posts[links]
    urls = index.get_display_urls(index.posts.url[posts])
    titles = index.posts.titles.take(index.posts.title[posts])
    users = index.posts.users.take(index.posts.user[posts])
    retained_tags = np.split(result.retained.indices, result.retained.indptr[1:-1])
    rows = []
    for link, url, title, user, before in zip(
        links.tolist(), urls, titles, users, index.list_tag_names(posts), strict=True
    ):
        after = [matrix.names[tag] for tag in retained_tags[link]]
        change = "untagged" if result.is_left_untagged[link] else "reduced"
        reason = "no retained tag is plausible" if result.is_left_untagged[link] else ""
        confidence = None
        if (position := replacement_index[link]) >= 0:
            after.append(matrix.names[replacements.tag[position]])
            change = "replaced"
            confidence = float(confidences[link])
            reason = _describe_replacement(replacements.signal[position], confidence)
        rows.append(
            PruningChangeRow(
                change=change,
                url=url,
                title=title or "",
                remove_tags=[name for name in before if name not in after] + matrix.stop_words.get(link, []),
                add_tags=[name for name in after if name not in before],
                tags=after,
                reason=reason,
                confidence=confidence,
                user=user,
            )
        )
    return Table.from_rows(list(PruningChangeRow.__annotations__), rows).with_key_columns("user", "url")
