"""The result of a spam detector, and the evidence that several detectors use."""

from dataclasses import dataclass

import numpy as np

from isid_tui.engine.analysis.summaries import get_url_tags
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.view import View


@dataclass(frozen=True, eq=False)
class SpamFinding:
    """`score` is the strength of the evidence, from 0 to 1. `posts` are the sorted ids of the posts that show it."""

    user: int
    score: float
    reason: str
    posts: Array


def mask_confirmed_assignments(view: View, posts: Array, tags: Array) -> Array:
    """Returns, for the parallel ids `posts` and `tags`, whether another user gave the post's URL the same tag."""
    url_tags = get_url_tags(view)
    urls, url_index = np.unique(view.get_posts().url[posts], return_inverse=True)
    sizes, entries = url_tags.tags.locate_rows(urls)
    keys = arrays.pack_keys(arrays.expand_row_indices(sizes), url_tags.tags.values[entries])
    confirmed_keys = keys[url_tags.user_counts[entries] > 1]
    return arrays.search_sorted(confirmed_keys, arrays.pack_keys(url_index, tags))[1]
