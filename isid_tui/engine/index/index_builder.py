"""Builds the arrays of a `TagIndex`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.index.index_changes import IndexChanges
from isid_tui.engine.index.post_filter import PostFilter
from isid_tui.engine.index.postings import Postings
from isid_tui.engine.index.postings_update import update_postings
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.index.tag_index import IndexEntry, IndexInputs, IndexTotals, Scope, TagNameMap
from isid_tui.engine.index.tagging import Tagging
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import UNDATED, Array, Ragged, count_ids, expand_row_indices
from isid_tui.engine.numeric.calendar import compute_main_span
from isid_tui.engine.text.tag_normalization import fold_text
from isid_tui.engine.text.vocabulary import Vocabulary
from isid_tui.model.settings import Subjects
from isid_tui.runtime.progress import map_in_threads, report_progress

# A chunk of posts: consecutive ids as a slice, or any ids as an array.
type _Chunk = slice | Array
# `_read_chunk_tags` with every argument bound except the tagging and the chunk.
type _ChunkTagReader = Callable[[Tagging, _Chunk], tuple[Array, Array, Array]]
# Returns the tag count of each post of a chunk, and the tag id and day of each assignment.
type _ChunkNormalizer = Callable[[_Chunk], tuple[Array, Array, Array]]

# If a larger fraction of the posts has changed, a full build is faster than an update.
_MAX_CHANGED_FRACTION = 0.4


def build_index(
    posts: Posts,
    tagging: Tagging,
    scope: Scope,
    post_filter: PostFilter,
    vocabulary: Vocabulary,
    previous: IndexEntry | None,
    builder: EntryBuilder,
) -> IndexEntry:
    """`previous` is None, or an index with tags of the same scope and loaded rows. It does not affect the result."""
    report_progress("Indexing tags")
    included = post_filter.included_mask
    ancestors = vocabulary.get_ancestors()
    read_tags = partial(_read_chunk_tags, scope, included, ancestors)
    loaded_counts = _reuse_loaded_counts(previous, included, ancestors)
    if loaded_counts is None:
        loaded_counts = _count_raw_tags(replace(tagging, patch=None), read_tags, tagging.list_chunks())
    name_map = _assign_tag_ids(tagging, vocabulary, ancestors, loaded_counts + _count_patch(tagging, read_tags))
    inputs = _collect_inputs(posts, tagging, scope, included, ancestors, loaded_counts, name_map)
    normalize_chunk = partial(_normalize_chunk_tags, tagging, inputs, read_tags)
    changes = previous and IndexChanges.from_inputs(previous, inputs, tagging)
    if previous and changes and len(changes.posts) <= _MAX_CHANGED_FRACTION * len(posts):
        replacement = _index_posts(tagging, changes.posts, inputs, normalize_chunk)
        postings = update_postings(previous.postings, changes, replacement, builder)
    else:
        postings = _store_postings(posts, tagging, inputs, normalize_chunk, builder)

    by_day = post_filter.daily_post_counts
    post_offsets = postings.by_post.offsets
    is_tagged = post_offsets[1:] > post_offsets[:-1]
    tagged_by_day = count_ids(UNDATED + 1, posts.day, is_tagged)
    totals = IndexTotals(
        posts=_count_nonzero(included),
        users=_count_nonzero(post_filter.user_post_counts),
        urls=_count_nonzero(post_filter.url_post_counts),
        tags=_count_nonzero(postings.by_tag.sizes),
        private=_count_nonzero(posts.private & included),
        tagged=_count_nonzero(is_tagged),
        dated=int(by_day[:UNDATED].sum()),
    )
    if tagging.has_late_tags:
        # A day on which an old post got a new tag has data too.
        has_new_tag = count_ids(UNDATED + 1, postings.tag_days) > 0
        by_day = np.maximum(by_day, has_new_tag)
        tagged_by_day = np.maximum(tagged_by_day, has_new_tag)
    last_day = np.flatnonzero(by_day[:UNDATED]).max(initial=-1)
    return IndexEntry(
        inputs=inputs,
        postings=postings,
        name_map=name_map,
        posts_by_day=by_day[: last_day + 1],
        tagged_by_day=tagged_by_day[: last_day + 1],
        totals=totals,
        span=compute_main_span(by_day, posts.loaded_day),
    )


def _count_nonzero(flags: Array) -> int:
    return int(np.count_nonzero(flags))


def _read_chunk_tags(
    scope: Scope, included: Array, ancestors: Ragged, tagging: Tagging, chunk: _Chunk
) -> tuple[Array, Array, Array]:
    """Return the in-scope tags of `chunk` as parallel arrays: post index within the chunk, raw tag id and day."""
    assignments = tagging.get_assignments(chunk)
    if scope.days or not scope.private or not included[chunk].all():
        keep_mask = included[chunk][assignments.post]
        if scope.days:
            keep_mask &= assignments.day <= scope.days.last
        if not scope.private:
            keep_mask &= ~assignments.private
        assignments = assignments.select_rows(keep_mask)
    post = assignments.post
    raw_tag = assignments.raw_tag
    day = assignments.day
    if not len(ancestors.values):
        return post, raw_tag, day
    # A nested tag also counts for each of its ancestors.
    parents = ancestors.take(raw_tag)
    child = expand_row_indices(parents.sizes)
    return arrays.select_earliest(
        np.concatenate([post, post[child]]),
        np.concatenate([raw_tag, parents.values]),
        np.concatenate([day, day[child]]),
    )


def _count_raw_tags(tagging: Tagging, read_tags: _ChunkTagReader, chunks: Sequence[_Chunk]) -> Array:
    counts = np.zeros(len(tagging.raw_tags), np.int64)
    for _, raw_tag, _ in map_in_threads(partial(read_tags, tagging), chunks):
        np.add.at(counts, raw_tag, 1)
    return counts


def _count_patch(tagging: Tagging, read_tags: _ChunkTagReader) -> Array:
    """Returns the difference that tag edits make to the count of each raw tag."""
    chunks = tagging.split_posts(tagging.patched_posts)
    return _count_raw_tags(tagging, read_tags, chunks) - _count_raw_tags(
        replace(tagging, patch=None), read_tags, chunks
    )


def _reuse_loaded_counts(previous: IndexEntry | None, included: Array, ancestors: Ragged) -> Array | None:
    """Returns the `loaded_counts` of `previous`, or None if other posts or other ancestors count now."""
    if (
        previous is None
        or not np.array_equal(previous.inputs.included_mask, included)
        or not np.array_equal(previous.inputs.ancestor_pairs, _pack_ancestor_pairs(ancestors))
    ):
        return None
    counts = previous.inputs.loaded_counts[: len(ancestors)]
    return np.pad(counts, (0, len(ancestors) - len(counts)))


def _pack_ancestor_pairs(ancestors: Ragged) -> Array:
    return arrays.pack_keys(expand_row_indices(ancestors.sizes), ancestors.values)


def _assign_tag_ids(tagging: Tagging, vocabulary: Vocabulary, ancestors: Ragged, counts: Array) -> TagNameMap:
    """Assign tag ids in descending order of frequency, and choose each tag's display name."""
    raw_tags = tagging.raw_tags
    group = vocabulary.groups[raw_tags.word]
    group_counts = np.bincount(group, counts, vocabulary.group_count).astype(np.int64)
    visible_groups = np.flatnonzero(vocabulary.mask_visible_groups())
    visible_groups = visible_groups[arrays.stable_argsort(group_counts[visible_groups], descending=True)]
    tag_of_group = np.full(vocabulary.group_count, -1, np.int32)
    tag_of_group[visible_groups] = np.arange(len(visible_groups))
    tag_of_word = tag_of_group[vocabulary.groups]

    # A raw tag that this view must not display is never a tag's name, even if no other raw tag is in use.
    eligible = np.flatnonzero(vocabulary.is_present[raw_tags.word])
    priority = counts[eligible]
    if tagging.inflections:
        # A headword takes precedence over its inflected forms, however frequent they are.
        priority = np.where(np.isin(eligible, tagging.inflections.forms), 0, priority + 1)
    label = arrays.argmax_by_group(group[eligible], eligible, priority, vocabulary.group_count)[visible_groups]
    names = {
        int(tag_of_group[named_group]): name
        for named_group, name in vocabulary.names.items()
        if tag_of_group[named_group] >= 0
    }
    sort_keys = raw_tags.word[label]
    for tag, name in names.items():
        sort_keys[tag] = raw_tags.find_insertion_index(fold_text(name))
    aliases = {alias: int(tag_of_word[word]) for alias, word in vocabulary.aliases.items()}
    nested_parents = _find_nested_parents(tag_of_word[raw_tags.word], ancestors, counts, len(label))
    return TagNameMap(tag_of_word, counts, label, sort_keys, names, aliases, vocabulary.is_renamed, nested_parents)


def _find_nested_parents(tag_of_raw_tag: Array, ancestors: Ragged, counts: Array, tag_count: int) -> Array:
    """Returns, for each tag, the deepest visible ancestor of its raw tags that are in use, or -1."""
    raw_child = expand_row_indices(ancestors.sizes)
    depth = np.arange(len(raw_child)) - ancestors.offsets[raw_child]
    child = tag_of_raw_tag[raw_child]
    parent = tag_of_raw_tag[ancestors.values]
    is_edge = (counts[raw_child] > 0) & (child >= 0) & (parent >= 0) & (child != parent)
    return arrays.argmax_by_group(child[is_edge], parent[is_edge], depth[is_edge], tag_count)


def _collect_inputs(
    posts: Posts,
    tagging: Tagging,
    scope: Scope,
    included: Array,
    ancestors: Ragged,
    loaded_counts: Array,
    name_map: TagNameMap,
) -> IndexInputs:
    raw_tags = tagging.raw_tags
    tag_of_raw_tag = name_map.tag_of_word[raw_tags.word]
    raw_tag = np.concatenate([np.arange(len(raw_tags)), expand_row_indices(ancestors.sizes)])
    tag = np.concatenate([tag_of_raw_tag, tag_of_raw_tag[ancestors.values]])
    counted_pairs, _ = arrays.count_unique(arrays.pack_keys(raw_tag, tag)[tag >= 0])
    occurrence_counts = np.bincount(tag_of_raw_tag + 1, name_map.raw_tag_counts, len(name_map.label) + 1)[1:]
    return IndexInputs(
        scope_key=scope.key,
        included_mask=included,
        patched_posts=tagging.patched_posts,
        raw_tag_texts=raw_tags.texts,
        stable_raw_tag_count=posts.raw_tags.explicit_count if scope.subjects is Subjects.TAGS else len(raw_tags),
        ancestor_pairs=_pack_ancestor_pairs(ancestors),
        loaded_counts=loaded_counts,
        tag_of_raw_tag=tag_of_raw_tag,
        counted_pairs=counted_pairs,
        occurrence_counts=occurrence_counts.astype(np.int64),
    )


def _normalize_chunk_tags(
    tagging: Tagging, inputs: IndexInputs, read_tags: _ChunkTagReader, chunk: _Chunk
) -> tuple[Array, Array, Array]:
    """Return the tag count of each post, and the tag id and day of each assignment."""
    post, raw_tag, day = read_tags(tagging, chunk)
    tag = inputs.tag_of_raw_tag[raw_tag]
    if (tag < 0).any():
        post, tag, day = arrays.select_rows(tag >= 0, post, tag, day)
    post, tag, day = arrays.select_earliest(post, tag, day)
    post_count = chunk.stop - chunk.start if isinstance(chunk, slice) else len(chunk)
    return np.bincount(post, minlength=post_count), tag.astype(np.int32), day.astype(np.int32)


def _index_posts(tagging: Tagging, posts: Array, inputs: IndexInputs, normalize_chunk: _ChunkNormalizer) -> Postings:
    """Returns the postings of the post ids `posts`, renumbered from 0."""
    parts = list(map_in_threads(normalize_chunk, tagging.split_posts(posts), "Indexing tags"))
    sizes, tag, day = (arrays.concatenate_arrays([part[column] for part in parts], np.int32) for column in range(3))
    counts = count_ids(len(inputs.occurrence_counts), tag)
    return Postings.from_forward_index(Ragged(arrays.compute_offsets(sizes), tag), day, counts, tagging.has_late_tags)


def _store_postings(
    posts: Posts, tagging: Tagging, inputs: IndexInputs, normalize_chunk: _ChunkNormalizer, builder: EntryBuilder
) -> Postings:
    counts = np.zeros(len(inputs.occurrence_counts), np.int64)
    offset_writer = builder.create_offsets_writer()
    tag_writer = builder.create_array_writer(np.int32)
    day_writer = builder.create_array_writer(np.int32)
    for sizes, tag, day in map_in_threads(normalize_chunk, tagging.list_chunks(), "Indexing tags"):
        offset_writer.add_rows(sizes)
        tag_writer.append(tag)
        day_writer.append(day)
        np.add.at(counts, tag, 1)
    posts.release_memory()
    by_post = Ragged(offset_writer.map_array(), tag_writer.map_array())
    postings = Postings.from_forward_index(by_post, day_writer.map_array(), counts, tagging.has_late_tags)
    # Running these writes in parallel halves their time.
    tagged_posts, tag_days, depths = map_in_threads(
        builder.spill_to_disk, [postings.by_tag.values, postings.tag_days, postings.depths]
    )
    return replace(postings, by_tag=Ragged(postings.by_tag.offsets, tagged_posts), tag_days=tag_days, depths=depths)
