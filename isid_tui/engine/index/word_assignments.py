"""Each post's words, from its title and its notes, in the form in which tags are indexed."""

from collections.abc import Iterator, Sequence

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from isid_tui.engine.cache import EntryBuilder
from isid_tui.engine.index.notes import Notes
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.index.sites import Sites
from isid_tui.engine.index.tagging import PostTagRows, Tagging
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, expand_row_indices, iter_chunks, pack_keys, unpack_keys
from isid_tui.engine.text.content_words import extract_content_words
from isid_tui.engine.text.inflections import find_inflections
from isid_tui.engine.text.phrases import merge_phrases
from isid_tui.engine.text.raw_tags import store_raw_tags
from isid_tui.engine.text.site_names import strip_format_labels, strip_site_names
from isid_tui.engine.text.tag_hierarchy import find_phrase_words
from isid_tui.engine.text.tokens import BREAK, Tokens
from isid_tui.runtime.progress import map_in_threads, report_progress

PROGRESS_LABEL = "Reading titles"
_TEXT_BATCH_SIZE = 100_000
# The start of a note describes its link. The rest is often a long quotation.
_MAX_NOTE_CHARACTERS = 400
_MAX_TITLE_CHARACTERS = 1_000
# A word whose ratio of note occurrences to title occurrences exceeds this reflects writing style, not a subject.
_MAX_NOTE_TO_TITLE_RATIO = 4


def build_word_tagging(
    posts: Posts, notes: Notes, sites: Sites, included: Array, languages: Sequence[str], builder: EntryBuilder
) -> Tagging:
    """Tokenizes the posts in the mask `included`. Other posts get no words and do not affect phrase detection."""
    is_titled = included & (posts.title >= 0)
    titles, texts = get_stripped_titles(posts, sites, posts.title[is_titled], posts.url[is_titled])
    posts_with_notes = np.flatnonzero(included & (notes.by_post.sizes > 0))
    note_ids = notes.by_post.take(posts_with_notes).last_values
    content = extract_content_words(_iter_text_batches(texts, notes, note_ids), languages)
    tokens = merge_phrases(content.tokens, content.lemmas)
    inflections = find_inflections(tokens, content.lemmas)
    del content

    # The texts are the titles, then the notes, and last an empty one for the posts that lack either.
    no_text = len(tokens.rows)
    title_text = np.full(len(posts.titles) + 1, no_text, np.int32)
    title_text[titles] = np.arange(len(titles))
    title_of_post = np.where(included, title_text[posts.title], no_text)
    note_of_post = np.full(len(posts), no_text, np.int32)
    note_of_post[posts_with_notes] = len(titles) + np.arange(len(posts_with_notes))
    words = _select_informative_words(tokens, len(titles), is_untitled=posts.title[posts_with_notes] < 0)

    def collect_words(chunk: slice) -> tuple[Array, Array]:
        from_titles = words.take(title_of_post[chunk])
        from_notes = words.take(note_of_post[chunk])
        post = np.concatenate([expand_row_indices(from_titles.sizes), expand_row_indices(from_notes.sizes)])
        pairs, _ = arrays.count_unique(pack_keys(post, np.concatenate([from_titles.values, from_notes.values])))
        post, word = unpack_keys(pairs)
        return np.bincount(post, minlength=chunk.stop - chunk.start), word

    offset_writer = builder.create_offsets_writer()
    word_writer = builder.create_array_writer(np.int32)
    day_writer = builder.create_array_writer(np.int32)
    post_chunks = list(iter_chunks(np.arange(len(posts) + 1)))
    for chunk, (sizes, word) in zip(
        post_chunks, map_in_threads(collect_words, post_chunks, PROGRESS_LABEL), strict=True
    ):
        offset_writer.add_rows(sizes)
        word_writer.append(word)
        day_writer.append(np.repeat(posts.day[chunk], sizes))
    by_post = Ragged(offset_writer.map_array(), word_writer.map_array())
    is_private = np.zeros(len(by_post.values), bool)
    raw_tags = store_raw_tags(builder, tokens.words, find_phrase_words)
    rows = PostTagRows(by_post, day_writer.map_array(), is_private)
    return Tagging(raw_tags, rows, has_late_tags=False, inflections=inflections)


def get_stripped_titles(posts: Posts, sites: Sites, title: Array, url: Array) -> tuple[Array, pa.Array]:
    """Returns the distinct title ids, and their texts, truncated and without site names.

    Args:
        title: Shape (pair_count,), title ids.
        url: Shape (pair_count,), the URL id of each title.
    """
    site_of_title = np.full(len(posts.titles), -1, np.int32)
    site_of_title[title] = sites.site_of_url[url]
    titles = np.flatnonzero(site_of_title >= 0)
    texts = pc.utf8_slice_codeunits(posts.titles.to_arrow(titles), 0, _MAX_TITLE_CHARACTERS)
    return titles, strip_site_names(texts, site_of_title[titles], sites.names)


def _iter_text_batches(titles: pa.Array, notes: Notes, note_ids: Array) -> Iterator[pa.Array]:
    total = len(titles) + len(note_ids)
    for start in range(0, len(titles), _TEXT_BATCH_SIZE):
        report_progress(PROGRESS_LABEL, start / total)
        yield titles[start : start + _TEXT_BATCH_SIZE]
    for start in range(0, len(note_ids), _TEXT_BATCH_SIZE):
        report_progress(PROGRESS_LABEL, (len(titles) + start) / total)
        texts = pc.utf8_slice_codeunits(
            notes.texts.to_arrow(note_ids[start : start + _TEXT_BATCH_SIZE]), 0, _MAX_NOTE_CHARACTERS
        )
        yield strip_format_labels(texts)


def _select_informative_words(tokens: Tokens, title_count: int, is_untitled: Array) -> Ragged:
    """Return each text's word ids, followed by one empty row.

    Words above _MAX_NOTE_TO_TITLE_RATIO are removed from notes, unless the note's post has no title (`is_untitled`).
    """
    rows = tokens.rows
    is_heading = np.repeat(np.append(np.ones(title_count, bool), is_untitled), rows.sizes)
    is_word = rows.values != BREAK
    heading_counts = arrays.count_ids(len(tokens.words) + 1, rows.values, is_word & is_heading)
    note_counts = arrays.count_ids(len(tokens.words) + 1, rows.values, is_word & ~is_heading)
    is_subject = note_counts <= _MAX_NOTE_TO_TITLE_RATIO * heading_counts.astype(np.int64)
    keep_mask = is_word & (is_heading | is_subject[rows.values])
    retained = rows.filter_values(keep_mask)
    return Ragged(np.append(retained.offsets, retained.offsets[-1]), retained.values)
