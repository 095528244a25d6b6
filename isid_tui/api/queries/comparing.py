"""Compares the tags of the posts that pass two filters."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from isid_tui.api.cluster import Cluster
from isid_tui.api.queries.post_selection import select_posts
from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import build_label_column
from isid_tui.api.tables.table import AnyTable, Table
from isid_tui.engine.analysis.comparison import TagComparison
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric import calendar
from isid_tui.engine.search.syntax import FilterField, parse_filter
from isid_tui.model.errors import IsidError
from isid_tui.model.rows import ComparisonRow
from isid_tui.model.settings import ComparisonSide
from isid_tui.text.escaping import pluralize

_SIDES = (None, *map(str, ComparisonSide))


def compare_clusters(snapshot: Snapshot, filter_a: str, filter_b: str) -> Table[ComparisonRow]:
    """Implements `Collection.compare_clusters`."""
    filters = [filter_a.strip(), filter_b.strip()]
    if not all(filters):
        raise IsidError("Give two filters to compare, such as date:2019 date:2020, two tags, or user:ann user:bob.")
    selections = [_select_filtered_posts(snapshot, text) for text in filters]
    note = _describe_sides(filters, selections)
    if not all(len(selection.post_tags.values) for selection in selections):
        selections = [Selection.empty(selection.index) for selection in selections]
    comparison = TagComparison.from_selections(*selections)
    side = np.select([comparison.distinguishes_a, comparison.is_shared, comparison.distinguishes_b], [1, 2, 3], 0)
    table = builders.build_tag_table(
        snapshot.view,
        comparison.tag,
        share_a=comparison.share_a,
        share_b=comparison.share_b,
        z_score=comparison.z_score,
        posts_a=comparison.posts_a,
        posts_b=comparison.posts_b,
        side=build_label_column(side, _SIDES.__getitem__),
    )
    # A tag that defines a side would trivially distinguish it.
    is_listed = ~np.isin(comparison.tag, _find_named_tags(snapshot, filters))
    table = table.at(np.flatnonzero(is_listed)).sort("z_score")
    return table.with_note(f"{note} {snapshot.get_subjects_note()}".strip()).cast_rows(ComparisonRow)


def select_cluster(snapshot: Snapshot, text: str, tags: Sequence[str]) -> Cluster:
    """Implements `Collection.select_posts`."""
    cluster = Cluster.from_query(snapshot, tags)
    is_selected = np.isin(cluster.selection.posts, _select_filtered_posts(snapshot, text.strip()).posts)
    # The filter may name a private tag, so a public view does not repeat it in the cluster's name.
    subject = text.strip() if snapshot.view.scope.private else "a selection"
    return replace(cluster, selection=cluster.selection.filter_posts(is_selected), subject=subject)


def select_side(comparison: Table[ComparisonRow], side: ComparisonSide) -> Table[ComparisonRow]:
    """Returns the rows of one `side`: the most distinctive first, or for BOTH by their smaller share."""
    rows = comparison.at([index for index, value in enumerate(comparison.column("side")) if value == side])
    if side is ComparisonSide.BOTH:
        return rows.at(np.argsort(-np.minimum(rows.column("share_a"), rows.column("share_b")), kind="stable"))
    return rows.sort("z_score", descending=side is ComparisonSide.A)


def arrange_side_by_side(comparison: Table[ComparisonRow], name_a: str, name_b: str, max_rows: int | None) -> AnyTable:
    """Returns a column of text for each side, with each tag's share of the first and of the second filter."""
    headings = [f"more in {name_a}", "in both", f"more in {name_b}"]
    columns = [list(map(_format_shares, select_side(comparison, side)[:max_rows])) for side in ComparisonSide]
    rows = [dict(zip(headings, cells, strict=True)) for cells in zip_longest(*columns, fillvalue="")]
    note = comparison.note
    if comparison and not columns[0] and not columns[-1]:
        note += " No tag distinguishes them significantly."
    return Table.from_rows(headings, rows, note)


def _format_shares(row: ComparisonRow) -> str:
    return f"{row['tag']} {row['share_a']:.1%} | {row['share_b']:.1%}"


def _select_filtered_posts(snapshot: Snapshot, text: str) -> Selection:
    """A period, such as 2019, stands for its `date:` term."""
    with contextlib.suppress(IsidError):
        calendar.parse_period(text)
        text = f"date:{text}"
    return select_posts(snapshot, text)


def _find_named_tags(snapshot: Snapshot, filters: list[str]) -> list[int]:
    names = [name for text in filters for name in text.split(" + ")]
    names += [term.text for text in filters for term in parse_filter(text) if term.field in (None, FilterField.TAG)]
    return [tag for tag in map(snapshot.view.get_index().find_tag, names) if tag is not None]


def _describe_sides(filters: list[str], selections: list[Selection]) -> str:
    for text, selection in zip(filters, selections, strict=True):
        if not len(selection.posts):
            return f"No post passes the filter {text}."
        if not len(selection.post_tags.values):
            return f"No post that passes the filter {text} has a tag. Try --subjects words."
    counts = list(map(_describe_post_count, selections))
    return f"Shares are of {filters[0]} ({counts[0]}), then of {filters[1]} ({counts[1]})."


def _describe_post_count(selection: Selection) -> str:
    """Shares are of the posts that have a term, so their count is given if it is less than that of all posts."""
    total = pluralize(len(selection.posts), "post")
    counted = np.count_nonzero(selection.post_tags.sizes)
    return total if counted == len(selection.posts) else f"{counted:,} of {total}"
