"""Pools the candidate pairs of every generator."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.duplicates import names, neighbors
from isid_tui.engine.duplicates.names import NameMatchType
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.numeric.columns import Columns
from isid_tui.engine.text.tag_normalization import fold_text
from isid_tui.engine.view import View


@dataclass(frozen=True, eq=False)
class CandidateTagPairs(Columns):
    """Parallel arrays: the ids of the less and the more frequent tag, and the `NameMatchType`."""

    minor_tag: Array
    major_tag: Array
    match_type: Array


def collect_candidates(view: View, embeddings: neighbors.TagEmbeddings | None) -> CandidateTagPairs:
    """Returns each pair of tags in use once, with its first match type."""
    index = view.get_index()
    sources = [
        _find_name_pairs(view),
        _classify_neighbors(index, NameMatchType.USAGE, *neighbors.find_context_neighbors(index)),
    ]
    if embeddings:
        sources.append(
            _classify_neighbors(index, NameMatchType.MEANING, *neighbors.find_embedding_neighbors(embeddings))
        )
    rows = np.concatenate(sources)
    one, other, match_type = rows[arrays.stable_argsort(rows[:, 2])].T
    # Tag ids are in descending order of frequency.
    pairs = CandidateTagPairs(np.maximum(one, other), np.minimum(one, other), match_type)
    pairs = pairs.select_rows((pairs.major_tag >= 0) & (one != other))
    _, first_indices = np.unique(arrays.pack_keys(pairs.minor_tag, pairs.major_tag), return_index=True)
    pairs = pairs.select_rows(first_indices)
    # Of a name and its extension by a word, only the extension can be narrower, and a parent is the more frequent tag.
    minor_lengths, major_lengths = (
        np.array(list(map(len, index.get_names(tags)))) for tags in (pairs.minor_tag, pairs.major_tag)
    )
    is_broader = (pairs.match_type == NameMatchType.EXTRA_WORD) & (minor_lengths < major_lengths)
    return pairs.select_rows(~is_broader & (index.counts[pairs.minor_tag] > 0) & (index.counts[pairs.major_tag] > 0))


def _find_name_pairs(view: View) -> Array:
    """Returns rows of two tag ids and a match type. The id of an excluded tag is negative."""
    index = view.get_index()
    title_words = view.get_word_tagging().raw_tags
    pairs = view.version.cache.get_or_build_entry(
        f"duplicate-candidates-{index.tagging.raw_tags.content_key}-{title_words.content_key}",
        names.CandidateWordPairs,
        lambda _: names.find_candidate_pairs(index.tagging, title_words.words.to_list()),
        names.PROGRESS_LABEL,
    )
    tag_of_word = index.name_map.tag_of_word
    return np.column_stack([tag_of_word[pairs.one], tag_of_word[pairs.other], pairs.match_type])


def _classify_neighbors(index: TagIndex, match_type: NameMatchType, ones: Array, others: Array) -> Array:
    """Returns rows of two tag ids and a match type, without the pairs that their names rule out."""
    name_pairs = zip(index.get_names(ones), index.get_names(others), strict=True)
    types = [names.refine_match_type(match_type, fold_text(one), fold_text(other), set()) for one, other in name_pairs]
    rows = [row for row in zip(ones.tolist(), others.tolist(), types, strict=True) if row[2] is not None]
    return np.array(rows, np.int64).reshape(-1, 3)
