"""Each URL's text as a vector of Porter stems (ISID equations 1 to 3)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.cache import CacheDirectory, CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.numeric.arrays import (
    Array,
    Ragged,
    count_unique,
    expand_row_indices,
    iter_chunks,
    pack_keys,
    select_rows,
    stable_argsort,
    unpack_keys,
)
from isid_tui.engine.numeric.tfidf import normalize_l2
from isid_tui.engine.text import tag_normalization
from isid_tui.engine.text.strings import StringArray, store_string_list
from isid_tui.engine.text.tokens import BREAK
from isid_tui.engine.view import View
from isid_tui.runtime import files
from isid_tui.runtime.progress import report_progress
lazy from isid_tui.engine.keywords.page_texts import tokenize_documents
lazy from isid_tui.engine.text.content_words import ContentWords


@dataclass(frozen=True, eq=False)
class KeywordVectors:
    """Unit vectors in COO format, without zeros: the vector of `urls[row[i]]` has `weight[i]` for `term[i]`."""

    urls: Array
    row: Array
    term: Array
    weight: Array


@dataclass(frozen=True, eq=False)
class KeywordIndex(CacheEntry):
    """The term frequencies of each URL's text. A term id identifies a Porter stem."""

    # Each URL's term ids, and the term frequency of each.
    terms: Ragged
    term_frequency: Array
    # For each term: its stem, its most frequent surface form, and its document frequency in URLs.
    stems: StringArray
    words: StringArray
    document_frequency: Array
    # The inflected forms that are counted under their lemma, and the term id of each.
    forms: StringArray
    term_of_form: Array

    @cached_property
    def documents(self) -> Array:
        """The URLs that have text."""
        return np.flatnonzero(self.terms.sizes)

    @cached_property
    def idf(self) -> Array:
        return np.log(max(1, len(self.documents)) / np.maximum(self.document_frequency, 1))

    @property
    def key(self) -> str:
        """Identifies the source text in the names of derived cache entries."""
        return self.directory.parent.name

    def build_vectors(self, urls: Array, idf: bool = True, term_mask: Array | None = None) -> KeywordVectors:
        """Returns L2-normalized tf or tf-idf vectors.

        Args:
            urls: Shape (url_count,), the URL id of each row.
            idf: Whether each term frequency is multiplied by the term's idf.
            term_mask: Shape (term_count,), the terms to include. By default, all.
        """
        sizes, entries = self.terms.locate_rows(urls)
        term = self.terms.values[entries]
        weight = self.term_frequency[entries].astype(float)
        if idf:
            weight *= self.idf[term]
        if term_mask is not None:
            weight *= term_mask[term]
        row, term, weight = select_rows(weight > 0, expand_row_indices(sizes), term, weight)
        return KeywordVectors(urls, row, term, normalize_l2(row, weight))


def get_keywords(view: View) -> KeywordIndex:
    return _load_keywords(view, files.get_file_signature(view.version.page_file))


def are_keywords_cached(view: View) -> bool:
    return _get_text_cache(view).find_entry("keywords", KeywordIndex) is not None


def map_terms_to_tags(view: View, keywords: KeywordIndex) -> Array:
    """For each term, the id of the most frequent tag in use with that stem, or -1. Shape (term_count,)."""

    def compute() -> Array:
        index = view.get_index()
        tag_of_word = index.name_map.tag_of_word
        word_ids = np.flatnonzero(tag_of_word >= 0)
        word_ids = word_ids[index.counts[tag_of_word[word_ids]] > 0]
        word_ids = word_ids[np.argsort(-tag_of_word[word_ids])]  # The most frequent tag overwrites the others.
        stems = tag_normalization.stem_words(index.tagging.raw_tags.words.take(word_ids))
        tag_of_stem = dict(zip(stems, tag_of_word[word_ids].tolist(), strict=True))
        tags = np.array([tag_of_stem.get(stem, -1) for stem in keywords.stems.to_list()], np.int32)
        form_stems = tag_normalization.stem_words(keywords.forms.to_list())
        for stem, term in zip(form_stems, keywords.term_of_form.tolist(), strict=True):
            if tags[term] < 0:
                tags[term] = tag_of_stem.get(stem, -1)
        return tags

    return view.cache.get_or_compute_array(f"term-tags-{keywords.key}", compute, "Stemming")


def _get_text_cache(view: View) -> CacheDirectory:
    """Keywords depend on the post filter, the languages and the fetched pages, but not on tags or their decisions."""
    pages_signature = files.get_file_signature(view.version.page_file)
    key = (view.get_post_filter_cache().path.name, view.scope.languages, pages_signature)
    return view.version.cache.open_child("text", key)


@memoized
def _load_keywords(view: View, pages_signature: files.FileSignature | None) -> KeywordIndex:
    """`pages_signature` is part of the memoization key, so that a fetch invalidates the result."""

    def build(builder: EntryBuilder) -> KeywordIndex:
        return _build_keywords(tokenize_documents(view, builder.directory / "spill"), builder)

    return _get_text_cache(view).get_or_build_entry("keywords", KeywordIndex, build, "Reading the text")


def _build_keywords(content: ContentWords, builder: EntryBuilder) -> KeywordIndex:
    """`content.tokens` has a row for each URL."""
    documents = content.tokens
    frequency_order = stable_argsort(documents.count_words(), descending=True)
    surface_forms = [documents.words[word] for word in frequency_order.tolist()]
    stems = tag_normalization.stem_words([content.lemmas.get(form, form) for form in surface_forms])
    inflected = [index for index, form in enumerate(surface_forms) if form in content.lemmas]
    first_indices, term_of_form = np.unique(tag_normalization.group_equal_keys(stems), return_inverse=True)
    term_of_word = np.zeros(len(surface_forms), np.int64)
    term_of_word[frequency_order] = term_of_form

    document_frequency = np.zeros(len(first_indices), np.int64)
    offset_writer = builder.create_offsets_writer()
    term_writer = builder.create_array_writer(np.int32)
    count_writer = builder.create_array_writer(np.int32)
    for chunk in iter_chunks(documents.rows.offsets):
        report_progress("Weighing keywords", chunk.start / len(documents.rows))
        sizes, entries = documents.rows.locate_slice(chunk)
        word = documents.rows.values[entries]
        url, word = select_rows(word != BREAK, expand_row_indices(sizes), word)
        pairs, counts = count_unique(pack_keys(url, term_of_word[word]))
        url, term = unpack_keys(pairs)
        offset_writer.add_rows(np.bincount(url, minlength=len(sizes)))
        term_writer.append(term)
        count_writer.append(counts)
        np.add.at(document_frequency, term, 1)
    return KeywordIndex(
        terms=Ragged(offset_writer.map_array(), term_writer.map_array()),
        term_frequency=count_writer.map_array(),
        stems=store_string_list(builder, [stems[first_index] for first_index in first_indices.tolist()]),
        words=store_string_list(builder, [surface_forms[first_index] for first_index in first_indices.tolist()]),
        document_frequency=document_frequency,
        forms=store_string_list(builder, [surface_forms[index] for index in inflected]),
        term_of_form=term_of_form[inflected],
    )
