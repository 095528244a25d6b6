"""Vectorizes a link without using its tags: term counts, and mentions of tags in its text."""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import unquote

import numpy as np
lazy import pyarrow.compute as pc

from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.embeddings.post_vectors import encode_posts
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.keywords.keyword_vectors import get_keywords
from isid_tui.engine.numeric import arrays, tfidf
from isid_tui.engine.numeric.arrays import Array, Ragged, compute_offsets, expand_row_indices
from isid_tui.engine.numeric.tfidf import SparseMatrix
from isid_tui.engine.text.strings import encode_as_arrow
from isid_tui.engine.text.tag_normalization import strip_separators
from isid_tui.engine.text.tokens import BREAK, Tokens, tokenize_batches
from isid_tui.engine.view import View

# The characters that are used of each title, URL and note.
_MAX_FIELD_LENGTH = 1_000
_URL_DELIMITERS = re.compile(r"^\w+://(?:www\.)?|[\W_]+")
_NGRAM_LENGTH = 4
_MAX_MENTION_WORDS = 3
_MAX_MENTIONABLE_TAGS = 50_000


class MentionField(Enum):
    """The text field in which a link mentions a tag."""

    TITLE = auto()
    URL = auto()
    NOTES = auto()


class TermKind(Enum):
    """KEYWORDS: stems of all the text. WORDS: words of the title and URL. NGRAMS: character n-grams of those words."""

    KEYWORDS = auto()
    WORDS = auto()
    NGRAMS = auto()


@dataclass(frozen=True, eq=False)
class TermMatrices:
    """Sparse count matrices with one row per link. The columns are term ids in `terms`, and tag ids in `mentions`.

    `embeddings` is dense, and has no columns if there is no embedding model.
    """

    terms: dict[TermKind, SparseMatrix]
    mentions: dict[MentionField, SparseMatrix]
    embeddings: Array

    def __len__(self) -> int:
        return self.terms[TermKind.WORDS].shape[0]

    def take(self, links: Array) -> TermMatrices:
        terms = {kind: matrix[links] for kind, matrix in self.terms.items()}
        mentions = {text_field: matrix[links] for text_field, matrix in self.mentions.items()}
        return TermMatrices(terms, mentions, self.embeddings[links])


class Vectorizer:
    """Assigns term ids incrementally, so that the matrices of all batches share their columns."""

    def __init__(self, view: View, encoder: Encoder | None = None) -> None:
        self._view = view
        self._encoder = encoder
        self._keywords = get_keywords(view)
        self._tag_of_name = _build_tag_lookup(view.get_index())
        self._name_prefixes = {name[:end] for name in self._tag_of_name for end in range(1, len(name))}
        self._term_ids: dict[str, int] = defaultdict(lambda: len(self._term_ids))

    def vectorize_posts(self, posts: Array) -> TermMatrices:
        all_posts = self._view.get_posts()
        url = all_posts.url[posts]
        raw_urls = all_posts.raw_urls.take(url)
        url_texts = [_URL_DELIMITERS.sub(" ", unquote(raw_url[:_MAX_FIELD_LENGTH])) for raw_url in raw_urls]
        notes = [note[:_MAX_FIELD_LENGTH] for note in self._view.get_notes().get_texts(posts)]
        titles = all_posts.titles.to_arrow(all_posts.title[posts])
        title_tokens = tokenize_batches([pc.utf8_slice_codeunits(titles, 0, _MAX_FIELD_LENGTH)])
        url_tokens = tokenize_batches([encode_as_arrow(url_texts)])
        sizes, entries = self._keywords.terms.locate_rows(url)
        keywords = Ragged(compute_offsets(sizes), self._keywords.terms.values[entries])
        terms = {
            TermKind.KEYWORDS: tfidf.build_from_rows(
                keywords, self._keywords.term_frequency[entries].astype(np.float32)
            ),
            TermKind.WORDS: self._count_terms([title_tokens, url_tokens]),
            TermKind.NGRAMS: self._count_terms(
                [title_tokens.expand_words(_list_ngrams), url_tokens.expand_words(_list_ngrams)]
            ),
        }
        texts = {
            MentionField.TITLE: title_tokens,
            MentionField.URL: url_tokens,
            MentionField.NOTES: tokenize_batches([encode_as_arrow(notes)]),
        }
        mentions = {text_field: self._count_mentions(tokens) for text_field, tokens in texts.items()}
        embeddings = encode_posts(self._view, self._encoder, posts) if self._encoder else np.zeros((len(posts), 0))
        return TermMatrices(terms, mentions, embeddings)

    def _count_terms(self, texts: list[Tokens]) -> SparseMatrix:
        links = []
        terms = []
        for tokens in texts:
            link, word = arrays.select_rows(
                tokens.rows.values != BREAK, expand_row_indices(tokens.rows.sizes), tokens.rows.values
            )
            links.append(link)
            terms.append(np.array([self._term_ids[text] for text in tokens.words], np.int64)[word])
        return tfidf.build_from_coordinates(len(texts[0].rows), np.concatenate(links), np.concatenate(terms))

    def _count_mentions(self, tokens: Tokens) -> SparseMatrix:
        """Counts tag mentions, which are single or consecutive words: "Mark Nottingham" mentions marknottingham."""
        words = [*map(_normalize_name, tokens.words), ""]
        word = np.append(tokens.rows.values.astype(np.int64), BREAK)
        link = np.append(expand_row_indices(tokens.rows.sizes), -1)
        # For each word sequence that may be a prefix of a tag name: its last token index, and its index in `texts`.
        end = np.flatnonzero(word != BREAK)
        text_indices = word[end]
        texts = words
        links = []
        tags = []
        for _ in range(_MAX_MENTION_WORDS):
            tag = np.array([self._find_tag(text) for text in texts], np.int64)[text_indices]
            links.append(link[end[tag >= 0]])
            tags.append(tag[tag >= 0])
            is_prefix = np.array([text in self._name_prefixes for text in texts], bool)[text_indices]
            end, text_indices = arrays.select_rows(
                is_prefix & (word[end + 1] != BREAK) & (link[end + 1] == link[end]), end + 1, text_indices
            )
            pairs, text_indices = np.unique(arrays.pack_keys(text_indices, word[end]), return_inverse=True)
            prefix_indices, last_words = arrays.unpack_keys(pairs)
            texts = [
                texts[start] + words[last]
                for start, last in zip(prefix_indices.tolist(), last_words.tolist(), strict=True)
            ]
        return tfidf.build_from_coordinates(len(tokens.rows), np.concatenate(links), np.concatenate(tags))

    def _find_tag(self, text: str) -> int:
        return self._tag_of_name.get(text, self._tag_of_name.get(text.removesuffix("s"), -1))


def _normalize_name(word: str) -> str:
    return strip_separators(word).replace(".", "")


def _build_tag_lookup(index: TagIndex) -> dict[str, int]:
    """Maps each raw form of the most frequent tags, without separators and also without a plural s, to its tag id."""
    words = np.flatnonzero((index.name_map.tag_of_word >= 0) & (index.name_map.tag_of_word < _MAX_MENTIONABLE_TAGS))
    # The most frequent tag overwrites the others.
    words = words[arrays.stable_argsort(index.name_map.tag_of_word[words], descending=True)]
    texts = map(_normalize_name, index.tagging.raw_tags.words.take(words))
    names = dict(zip(texts, index.name_map.tag_of_word[words].tolist(), strict=True))
    singulars = {name.removesuffix("s"): tag for name, tag in names.items() if len(name) > _NGRAM_LENGTH}
    return singulars | names


def _list_ngrams(word: str) -> list[str]:
    """Character n-grams, which match related words and need no segmentation in scripts without spaces."""
    length = _NGRAM_LENGTH if word.isascii() else 2
    padded_word = f"<{word}>" if word.isascii() else word
    return [f" {padded_word[start : start + length]}" for start in range(max(1, len(padded_word) - length + 1))]
