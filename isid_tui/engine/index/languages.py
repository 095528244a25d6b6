"""The languages of a library's titles and notes."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.index.notes import Notes
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.numeric.arrays import Array
lazy from isid_tui.engine.text.language_detection import detect_languages

_MAX_SAMPLED_POSTS = 2_000
_MAX_SAMPLED_CHARACTERS = 160


@dataclass(frozen=True, eq=False)
class DetectedLanguages(CacheEntry):
    codes: list[str]


def detect_post_languages(posts: Posts, notes: Notes, included: Array) -> DetectedLanguages:
    """Samples the posts in the mask `included`. Other posts do not affect the result."""
    sample = np.flatnonzero(included & ((posts.title >= 0) | (notes.by_post.sizes > 0)))
    if len(sample) > _MAX_SAMPLED_POSTS:
        sample = np.random.default_rng(0).choice(sample, _MAX_SAMPLED_POSTS, replace=False)
    note_ids = notes.by_post.take(sample[notes.by_post.sizes[sample] > 0]).last_values
    texts = [*posts.titles.take(posts.title[sample]), *notes.texts.take(note_ids)]
    return DetectedLanguages(detect_languages([text[:_MAX_SAMPLED_CHARACTERS] for text in texts if text]))
