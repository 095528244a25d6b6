"""The posts that match one search term. Exact scores are computed on demand; all posts get only an integer bound."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.curation.former_tags import mask_former_tag_posts
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.search.fields import BOUND_SCALE, FieldKind, SearchField, get_raw_tag_index
from isid_tui.engine.search.text_index import EXACT_MATCH, INDEX_CHUNK_SIZE, fill_postings
from isid_tui.engine.view import View
from isid_tui.runtime.progress import checkpoint
from isid_tui.text.matching import normalize_for_search

# If fewer than one text in this many matches, visiting their posts is faster than scanning all posts.
_SPARSE_RATIO = 12


@dataclass(frozen=True, eq=False)
class TermMatches:
    """`tag_quality` and `bounds` have shape (post_count,). `field_qualities` has each text's quality, by field.

    `bounds * bound_factor` is at least a post's score, and is 0 exactly if the post does not match.
    """

    tag_quality: Array
    tag_weight: float
    field_qualities: list[tuple[SearchField, Array]]
    bounds: Array
    idf: float

    @property
    def bound_factor(self) -> float:
        return self.idf / BOUND_SCALE

    @cached_property
    def mask(self) -> Array:
        return self.bounds > 0

    def compute_scores(self, posts: Array) -> Array:
        """Returns the float32 score of each of `posts`."""
        scores = self.tag_quality[posts] * np.float32(self.tag_weight)
        for field, quality in self.field_qualities:
            texts = field.text_of_post[posts]
            scores += quality[texts] * (texts >= 0) * field.index.length_norm[texts] * field.kind.value
        return scores * self.mask[posts] * self.idf


def match_tag_term(view: View, text: str, tag: int) -> TermMatches:
    """Matches the posts of `tag`, whose name is `text`, each with a score of 1."""
    index = view.get_index()
    posts = index.postings.by_tag[tag]
    quality = np.zeros(len(index.posts), np.uint8)
    quality[posts if len(posts) else mask_former_tag_posts(view, text, is_exact=True)] = 1
    return TermMatches(quality, tag_weight=1, field_qualities=[], bounds=quality * np.uint8(BOUND_SCALE), idf=1)


def match_text_term(view: View, fields: list[SearchField], text: str) -> TermMatches:
    """Matches `text` against the tags and `fields` of the posts in scope."""
    index = view.get_index()
    query = normalize_for_search(text)
    tag_quality = _match_post_tags(view, text)
    bounds = np.multiply(tag_quality, math.ceil(FieldKind.TAGS.value * BOUND_SCALE), dtype=np.uint16)
    field_qualities = []
    for field in fields:
        checkpoint()
        if (quality := field.index.match_query(query)).any():
            field_qualities.append((field, quality))
            _add_field_bounds(bounds, field, quality)
    if index.totals.posts < len(bounds):
        bounds *= index.included_mask
    idf = math.log1p(index.totals.posts / max(1, int(np.count_nonzero(bounds))))
    return TermMatches(tag_quality, FieldKind.TAGS.value, field_qualities, bounds, idf)


def _add_field_bounds(bounds: Array, field: SearchField, quality: Array) -> None:
    if np.count_nonzero(quality) * _SPARSE_RATIO < len(quality):
        texts = np.flatnonzero(quality > 0)
        posts = field.posts_of_text.take(texts)
        bounds[posts.values] += np.repeat(quality[texts] * field.bound_per_quality[texts], posts.sizes)
        return
    # The last element (index -1) is for posts without this field.
    text_bounds = np.zeros(len(quality) + 1, np.uint8)
    np.multiply(quality, field.bound_per_quality, out=text_bounds[:-1])
    for start in range(0, len(bounds), INDEX_CHUNK_SIZE):
        chunk = slice(start, start + INDEX_CHUNK_SIZE)
        bounds[chunk] += text_bounds.take(field.text_of_post[chunk])


def _match_post_tags(view: View, text: str) -> Array:
    """Returns each post's best match quality over its tags, including those that a pruning removed."""
    index = view.get_index()
    post_quality = np.zeros(len(index.posts), np.uint8)
    if view.prunings:
        post_quality[mask_former_tag_posts(view, text, is_exact=False)] = EXACT_MATCH
    tag_quality = _match_tags(view, normalize_for_search(text))
    tags = np.flatnonzero(tag_quality > 0)
    for quality in np.flatnonzero(np.bincount(tag_quality[tags])).tolist():
        fill_postings(post_quality, index.postings.by_tag, tags[tag_quality[tags] == quality], quality)
    return post_quality


def _match_tags(view: View, query: str) -> Array:
    """Returns each tag's best match quality, from 0 to EXACT_MATCH, over its raw tags and assigned names."""
    index = view.get_index()
    raw_tag_quality = get_raw_tag_index(view).match_query(query)
    matching = np.flatnonzero(raw_tag_quality > 0)
    # The last element (index -1) absorbs hidden raw tags.
    quality = np.zeros(len(index.counts) + 1, np.uint8)
    np.maximum.at(quality, index.name_map.tag_of_word[index.tagging.raw_tags.word[matching]], raw_tag_quality[matching])
    aliases = index.name_map.aliases.items()
    quality[[tag for alias, tag in aliases if normalize_for_search(alias).startswith(query)]] = EXACT_MATCH
    return quality[:-1]
