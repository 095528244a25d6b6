"""Finds the posts that are close in meaning to a query. docs/method.md gives the score.

The score uses no statistic of the collection, so a post outside the scope cannot affect it.
"""

import numpy as np
lazy import pyarrow as pa

from isid_tui.engine.embeddings.encoder import Encoder
from isid_tui.engine.embeddings.link_vectors import get_link_vectors, release_post_pages
from isid_tui.engine.embeddings.post_vectors import list_post_texts
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.search.filters import QueryFilter
from isid_tui.engine.search.searcher import allows_fuzzy_match, mask_strict_matches
from isid_tui.engine.text.stop_words import is_stop_word
from isid_tui.engine.text.tokens import BREAK, Tokens, tokenize_batches, tokenize_text
from isid_tui.engine.view import View

_CANDIDATE_COUNT = 300
_MAX_RESULTS = 20
_MIN_SCORE = 0.45
_MAX_QUERY_CHARACTERS = 600
_MIN_QUERY_CHARACTERS = 2
# The model's tokenizer splits a random string into shorter pieces than a real word.
_MIN_BYTES_PER_TOKEN = 3


def search_by_meaning(view: View, encoder: Encoder, query_filter: QueryFilter, posts: Array) -> Array:
    """Returns the `posts` that are closest in meaning to the words of `query_filter`, best first.

    A clause without an unquoted word must still match.
    """
    query = _extract_query(view, encoder, query_filter)
    words = list(dict.fromkeys(word for word in tokenize_text(query) if word and not is_stop_word(word)))
    if not words:
        return posts[:0]
    [query_vector] = encoder.encode_supported_texts([query])
    eligible = posts[mask_strict_matches(view, query_filter)[posts]]
    candidates = get_link_vectors(view, encoder).find_nearest_posts(query_vector, eligible, _CANDIDATE_COUNT)
    if not len(candidates):
        return candidates
    texts = _list_tagged_texts(view, encoder, candidates)
    release_post_pages(view)
    tokens = tokenize_batches([pa.array(texts, pa.large_string())])
    if _is_nonsense(encoder, words, set(tokens.words)):
        return posts[:0]
    scores = (encoder.encode_supported_texts(texts) @ query_vector + _compute_coverage(encoder, words, tokens)) / 2
    best = np.argsort(-scores, kind="stable")[:_MAX_RESULTS]
    return candidates[best[scores[best] >= _MIN_SCORE]]


def _extract_query(view: View, encoder: Encoder, query_filter: QueryFilter) -> str:
    """Returns the search words as one text, or "" if all are quoted or the model lacks their language."""
    query = " ".join(query_filter.search_words)[:_MAX_QUERY_CHARACTERS].encode(errors="replace").decode()
    if len(query.encode()) < _MIN_QUERY_CHARACTERS or not any(map(allows_fuzzy_match, query_filter.search_terms)):
        return ""
    return encoder.blank_unsupported_texts([query], view.get_languages())[0]


def _list_tagged_texts(view: View, encoder: Encoder, posts: Array) -> list[str]:
    """Returns each post's title, note and current tags as one text."""
    tag_texts = encoder.blank_unsupported_texts(
        list(map(" ".join, view.get_index().list_tag_names(posts))), view.get_languages()
    )
    return [f"{text} {tags}" for text, tags in zip(list_post_texts(view, encoder, posts), tag_texts, strict=True)]


def _is_nonsense(encoder: Encoder, words: list[str], candidate_words: set[str]) -> bool:
    """Whether at least half of `words` are both fragmented by the tokenizer and absent from `candidate_words`."""
    unknown_count = sum(
        token_count != 1 and len(word.encode()) < _MIN_BYTES_PER_TOKEN * token_count and word not in candidate_words
        for word, token_count in zip(words, encoder.count_tokens(words), strict=True)
    )
    return 2 * unknown_count >= len(words)


def _compute_coverage(encoder: Encoder, words: list[str], tokens: Tokens) -> Array:
    """For each text of `tokens`, the mean over `words` of the square root of the cosine with its closest word."""
    rows = tokens.rows.filter_values(tokens.rows.values != BREAK)
    similarities = encoder.encode_supported_texts(tokens.words) @ encoder.encode_supported_texts(words).T
    closest = [similarities[rows[index]].max(axis=0, initial=0) for index in range(len(rows))]
    return np.sqrt(closest).mean(axis=1)
