"""The table of untagged links with their predicted tags."""

from dataclasses import replace

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.columns import LazyColumn
from isid_tui.api.tables.table import Table
from isid_tui.engine.index.editing import find_untagged_pairs
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.search import state_filters
from isid_tui.engine.suggestions.suggester import TagPredictions, get_untagged_predictions
from isid_tui.model.decisions import Decision
from isid_tui.model.edits import Accept
from isid_tui.model.rows import SuggestionRow
from isid_tui.model.settings import LinkState
lazy from isid_tui.api.pruning.suggestions import list_tags_outside_vocabulary, predict_retained_tags

_NO_TAGS_NOTE = "No link has tags to learn from. Tag a few, or turn a theme into a tag."


def _exclude_untagged(predictions: TagPredictions, index: TagIndex, decisions: list[Decision]) -> TagPredictions:
    """Returns `predictions` without the tags that the curator has removed from the same links."""
    urls = np.repeat(index.posts.url[predictions.posts], predictions.tags.sizes)
    keep_mask = ~np.isin(arrays.pack_keys(urls, predictions.tags.values), find_untagged_pairs(index, decisions))
    return replace(
        predictions, tags=predictions.tags.filter_values(keep_mask), confidence=predictions.confidence[keep_mask]
    )


def _concatenate_predictions(first: TagPredictions, second: TagPredictions) -> TagPredictions:
    offsets = arrays.compute_offsets(np.append(first.tags.sizes, second.tags.sizes))
    tags = arrays.Ragged(offsets, np.append(first.tags.values, second.tags.values))
    return TagPredictions(np.append(first.posts, second.posts), tags, np.append(first.confidence, second.confidence))


def list_suggestions(snapshot: Snapshot, user: str | None = None) -> Table[SuggestionRow]:
    """`snapshot` must be a tag snapshot."""
    totals = snapshot.view.get_index().totals
    if totals.tagged == totals.posts and not snapshot.view.prunings:
        return Table.from_rows(["url", "title", "suggested", "confidence"], [], "Every link has tags.")
    # Accepted predictions are excluded from training: they would reinforce themselves, and accepting one would change
    # the others.
    training_snapshot = snapshot.without_decisions(Accept)
    training_view = training_snapshot.view
    index = training_view.get_index()
    excluded_tags = training_snapshot.get_housekeeping_tags(training_view)
    is_untagged = state_filters.get_state_mask(snapshot.view, LinkState.UNTAGGED)
    if snapshot.view.prunings:
        excluded_tags += tuple(list_tags_outside_vocabulary(training_snapshot, user).tolist())
    predictions = get_untagged_predictions(training_view, excluded_tags)
    if snapshot.view.prunings:
        # A link whose subject is outside the vocabulary is listed like an untagged one.
        retained = predict_retained_tags(snapshot, user, index)
        is_untagged = is_untagged | np.isin(np.arange(len(is_untagged)), retained.posts)
        predictions = _concatenate_predictions(predictions, retained)
    predictions = _exclude_untagged(predictions, index, snapshot.decisions)
    # Rounded down, so that a tag displayed as 80% is accepted at a threshold of 0.8.
    confidence = np.floor(predictions.confidence * 100) / 100
    max_confidence = np.where(predictions.tags.sizes > 0, np.append(confidence, 0)[predictions.tags.offsets[:-1]], 0)
    posts = index.posts
    if user is not None:
        user_posts = posts.find_by_user(snapshot.get_user_id(user))
        is_pending = np.isin(posts.url[predictions.posts], posts.url[user_posts[is_untagged[user_posts]]])
    else:
        is_pending = is_untagged[predictions.posts]
    rows = np.flatnonzero(is_pending)[arrays.stable_argsort(max_confidence[is_pending], descending=True)]

    def get_suggested_tags(positions: Array) -> list[list[str]]:
        tags = predictions.tags.take(rows[positions])
        return tags.split(index.get_names(tags.values))

    def get_confidences(positions: Array) -> list[list[float]]:
        _, entries = predictions.tags.locate_rows(rows[positions])
        return predictions.tags.take(rows[positions]).split(confidence[entries].tolist())

    table = builders.build_url_table(
        snapshot,
        index.posts.url[predictions.posts[rows]],
        suggested=LazyColumn(get_suggested_tags),
        confidence=LazyColumn(get_confidences, lambda positions: max_confidence[rows[positions]]),
    )
    return (
        table.cast_rows(SuggestionRow)
        .mark_as_sorted("confidence", True)
        .with_note("" if totals.tagged else _NO_TAGS_NOTE)
    )
