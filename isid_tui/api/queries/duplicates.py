"""The table of probable synonyms and narrower tags."""

from collections import defaultdict

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import LazyColumn, build_label_column
from isid_tui.api.tables.table import Table
from isid_tui.engine.duplicates.names import NameMatchType
from isid_tui.engine.duplicates.ranking import (
    DISSIMILARITY_THRESHOLD,
    LIKELY_SCORE_THRESHOLD,
    SIMILARITY_THRESHOLD,
    DuplicatePairs,
    TagRelation,
    find_duplicates,
    mask_likely_synonyms,
)
from isid_tui.engine.numeric.arrays import Array
from isid_tui.model.decisions import Distinct, KeepApart, Move
from isid_tui.model.rows import DuplicateRow
from isid_tui.runtime.model_files import require_model_directory
lazy from isid_tui.api.tag_tree import TagTreeQueries

_REASONS = frozendict(
    {
        NameMatchType.PUNCTUATION: "punctuation",
        NameMatchType.ACCENTS: "accents",
        NameMatchType.DIALECT: "British/US",
        NameMatchType.NUMERONYM: "abbreviation",
        NameMatchType.INFLECTION: "same stem",
        NameMatchType.STEM: "same stem",
        NameMatchType.NEUTRAL_WORD: "part of the name",
        NameMatchType.EXTRA_WORD: "extra word",
        NameMatchType.TYPO: "near spelling",
        NameMatchType.INITIALS: "initials",
        NameMatchType.PREFIX: "part of the name",
        NameMatchType.SUFFIX: "part of the name",
        NameMatchType.CONTRACTION: "abbreviation",
        NameMatchType.MEANING: "meaning",
        NameMatchType.USAGE: "usage",
    }
)
_SUCCESSION_SUFFIXES = frozendict({1: ", earlier", 0: "", -1: ", later"})


def list_duplicates(snapshot: Snapshot, semantic: bool | None) -> Table[DuplicateRow]:
    """`snapshot` must be a tag snapshot. `Curator.duplicates` describes `semantic`."""
    if semantic:
        require_model_directory()
    view = snapshot.view
    index = view.get_index()
    pairs = find_duplicates(view, _list_rejected_pairs(snapshot), semantic=semantic is not False)
    pairs = pairs.select_rows(~_mask_arranged_pairs(snapshot, pairs))
    # Among equal displayed scores, the pair that affects more posts comes first.
    pairs = pairs.select_rows(np.lexsort((pairs.minor_tag, -_round_scores(pairs))))
    likely = pairs.select_rows(mask_likely_synonyms(pairs))
    members = defaultdict(list)
    for less_frequent_tag, more_frequent_tag in zip(likely.minor_tag.tolist(), likely.major_tag.tolist(), strict=True):
        members[more_frequent_tag].append(less_frequent_tag)

    def get_duplicate_groups(positions: Array) -> list[list[str]]:
        selected_pairs = pairs.select_rows(positions)
        tag_pairs = zip(selected_pairs.minor_tag.tolist(), selected_pairs.major_tag.tolist(), strict=True)
        return [index.get_names(np.array(members[into] if tag in members[into] else [tag])) for tag, into in tag_pairs]

    table = builders.build_tag_table(
        view,
        pairs.minor_tag,
        posts=index.counts[pairs.minor_tag],
        into=builders.build_tag_column(view, pairs.major_tag),
        into_posts=index.counts[pairs.major_tag],
        relation=build_label_column(pairs.relation, lambda number: TagRelation(number).name.lower()),
        score=_round_scores(pairs),
        reason=build_label_column(pairs.match_type, lambda number: _REASONS[NameMatchType(number)]),
        use=LazyColumn(
            lambda positions: _describe_usage(pairs.select_rows(positions)),
            lambda positions: -pairs.similarity[positions],
        ),
        family=LazyColumn(get_duplicate_groups),
    ).cast_rows(DuplicateRow)
    note = f"Likely synonyms (score {LIKELY_SCORE_THRESHOLD} or more): {len(likely.score):,}."
    table = table.mark_as_sorted("score", descending=True)
    return table.with_key_columns("tag", "into").with_note(note if table else "No likely duplicates are left.")


def count_likely_synonyms(snapshot: Snapshot) -> int:
    """Counts without the embedding model and the tag tree, whose load would delay the first screen."""
    pairs = find_duplicates(snapshot.view, _list_rejected_pairs(snapshot), semantic=False)
    return int(mask_likely_synonyms(pairs).sum())


def _list_rejected_pairs(snapshot: Snapshot) -> list[tuple[str, str]]:
    """The pairs that the user kept apart, or declared to be child and parent."""
    decisions = snapshot.decisions
    distinct = [(decision.tag, decision.other) for decision in decisions if isinstance(decision, KeepApart | Distinct)]
    return distinct + [(move.tag, move.under) for move in decisions if isinstance(move, Move) and move.under]


def _mask_arranged_pairs(snapshot: Snapshot, pairs: DuplicatePairs) -> Array:
    """Returns a mask of the narrower pairs whose minor tag the user moved, or that share a path of the tag tree."""
    is_arranged = np.zeros(len(pairs.score), bool)
    rows = np.flatnonzero(pairs.relation == TagRelation.NARROWER).tolist()
    if not rows:
        return is_arranged
    index = snapshot.view.get_index()
    moved_tags = {index.find_tag(decision.tag) for decision in snapshot.decisions if isinstance(decision, Move)}
    tree = TagTreeQueries(snapshot).tree
    for row, minor, major in zip(rows, pairs.minor_tag[rows].tolist(), pairs.major_tag[rows].tolist(), strict=True):
        is_arranged[row] = (
            minor in moved_tags or major in tree.list_ancestors(minor) or minor in tree.list_ancestors(major)
        )
    return is_arranged


def _round_scores(pairs: DuplicatePairs) -> Array:
    """Rounds down, so that a threshold accepts exactly the pairs whose displayed score reaches it."""
    return np.floor(pairs.score * 100) / 100


def _describe_usage(pairs: DuplicatePairs) -> list[str]:
    """Returns a label for each pair that compares the usage of its less frequent tag with that of the other."""
    similarity_labels = np.select(
        [pairs.similarity >= SIMILARITY_THRESHOLD, pairs.similarity < DISSIMILARITY_THRESHOLD],
        ["alike", "unlike"],
        "unclear",
    )
    return [
        label + _SUCCESSION_SUFFIXES[replaced]
        for label, replaced in zip(similarity_labels.tolist(), pairs.replaced, strict=True)
    ]
