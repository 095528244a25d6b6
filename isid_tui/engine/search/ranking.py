"""Ranks the matches of a search lazily: a prefix needs exact scores only for the posts that may be in it."""

from functools import cached_property

import numpy as np
lazy import pyarrow.compute as pc

from isid_tui.engine.numeric.arrays import Array, find_first_indices, pack_keys
from isid_tui.engine.search.fields import SearchField
from isid_tui.engine.search.filters import QueryFilter
from isid_tui.engine.search.searcher import get_searcher, mask_matching_posts
from isid_tui.engine.view import View
from isid_tui.runtime.progress import checkpoint
from isid_tui.text.matching import build_phrase_pattern

# Among this many top results, those that contain the query as an exact phrase are moved first.
_PHRASE_CHECK_LIMIT = 20_000
# Scores are quantized to this many levels. Posts on one level keep their input order.
_MAX_LEVEL = np.iinfo(np.uint16).max
_MIN_CANDIDATE_COUNT = 8_000
_CANDIDATE_GROWTH_FACTOR = 4
# The threshold for a number of candidates is estimated from one score bound in this many.
_SAMPLE_STRIDE = 64
# Exceeds the relative rounding error of a float32 sum of scores.
_BOUND_MARGIN = 1.001


class Ranking:
    """The `posts` that match `query_filter`, which has search words: best first, and one post per URL.

    `matches` has the ids of all matching posts, in ascending order.
    """

    def __init__(self, view: View, posts: Array, query_filter: QueryFilter) -> None:
        self._posts = view.get_posts()
        self._searcher = get_searcher(view)
        self._query_filter = query_filter
        self._input_order = self._searcher.get_input_order(posts)
        self.matches = np.flatnonzero(mask_matching_posts(view, query_filter) & self._input_order.is_listed)
        self._length = self._count_results()
        self._ranked = posts[:0]

    def __len__(self) -> int:
        return self._length

    def rank_prefix(self, count: int) -> Array:
        """Returns the first `count` post ids of the ranking."""
        count = min(count, len(self))
        ranked = self._ranked
        checked_count = _PHRASE_CHECK_LIMIT if self._has_phrase else 0
        candidate_count = max(_MIN_CANDIDATE_COUNT, 2 * checked_count, _CANDIDATE_GROWTH_FACTOR * count)
        while len(ranked) < count:
            best = self._sort_best_matches(candidate_count)
            if len(best) >= min(checked_count, len(self.matches)):
                best = self._promote_phrase_matches(best).astype(ranked.dtype)
                ranked = best if self._posts.is_personal else best[find_first_indices(self._posts.url[best])]
                self._ranked = ranked
            candidate_count *= _CANDIDATE_GROWTH_FACTOR
        return ranked[:count]

    @property
    def _has_phrase(self) -> bool:
        return len(self._query_filter.required_words) > 1

    def _count_results(self) -> int:
        if self._posts.is_personal:
            return len(self.matches)
        has_match = np.zeros(len(self._posts.raw_urls), bool)
        has_match[self._posts.url.take(self.matches)] = True
        return int(np.count_nonzero(has_match))

    @cached_property
    def _score_bounds(self) -> Array:
        """An upper bound of the score of each of `matches`."""
        bounds = np.ones(len(self.matches), np.float32)
        for term in map(self._searcher.match_term, self._query_filter.search_terms):
            bounds += term.bounds.take(self.matches) * np.float32(term.bound_factor)
        return bounds

    def _sort_best_matches(self, candidate_count: int) -> Array:
        """Scores about `candidate_count` matches. Returns, in order, those that outrank every unscored match."""
        checkpoint()
        candidates = self.matches
        threshold = 0.0
        if candidate_count < len(candidates):
            sample = self._score_bounds[::_SAMPLE_STRIDE]
            sample_index = len(sample) - 1 - candidate_count // _SAMPLE_STRIDE
            threshold = float(np.partition(sample, sample_index)[sample_index])
            candidates = candidates[self._score_bounds >= threshold]
        scores = np.ones(len(candidates), np.float32)
        for term in map(self._searcher.match_term, self._query_filter.search_terms):
            scores += term.compute_scores(candidates)
        levels = _quantize_scores(scores, scores.max())
        is_final = np.ones(len(candidates), bool)
        if len(candidates) < len(self.matches):
            is_final = levels < _quantize_scores(np.array([threshold * _BOUND_MARGIN], np.float32), scores.max())
        keys = pack_keys(levels[is_final], self._input_order.index_of_post[candidates[is_final]])
        keys.sort()
        return self._input_order.posts[keys.astype(np.int32)]

    def _promote_phrase_matches(self, posts: Array) -> Array:
        if not self._has_phrase:
            return posts
        best = posts[:_PHRASE_CHECK_LIMIT]
        phrase = build_phrase_pattern(self._query_filter.required_words)
        has_phrase = np.zeros(len(best), bool)
        for field in self._searcher.fields:
            has_phrase |= _mask_pattern_matches(field, phrase, best)
        return np.concatenate([best[has_phrase], best[~has_phrase], posts[len(best) :]])


def _quantize_scores(scores: Array, max_score: np.float32) -> Array:
    """Returns each score's level, which is 0 from `max_score` upwards."""
    return (np.maximum(1 - scores / max_score, 0) * _MAX_LEVEL).astype(np.uint16)


def _mask_pattern_matches(field: SearchField, pattern: str, posts: Array) -> Array:
    texts = field.index.texts.to_arrow(field.text_of_post[posts])
    return pc.match_substring_regex(texts, pattern.encode(errors="replace").decode()).to_numpy(zero_copy_only=False)
