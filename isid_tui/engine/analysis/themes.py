"""Themes: a few dozen tags that together cover as many posts as possible (greedy maximum coverage)."""

import heapq
from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry, EntryBuilder
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.file_names import is_format_or_host
from isid_tui.engine.view import View
from isid_tui.model.settings import Subjects
from isid_tui.runtime import files
from isid_tui.runtime.progress import report_progress

_MAX_THEMES = 48
_MAX_CO_OCCURRING_TAGS = 6
# A tag is not a theme if less than this fraction of its posts is still uncovered.
_MIN_GAIN_FRACTION = 0.25


@dataclass(frozen=True, eq=False)
class Themes(CacheEntry):
    """One element per theme: its tag id, its marginal gain in posts, and its co-occurring tag ids."""

    tags: Array
    gains: Array
    co_occurring_tags: list[list[int]]


def _select_theme_tags(index: TagIndex, support: int, excluded_tags: tuple[int, ...]) -> dict[int, int]:
    """Return each theme's tag with its marginal gain in posts, by lazy greedy maximum coverage (Minoux, 1978).

    Gains never increase, so few need to be recomputed.
    """
    covered = np.zeros(len(index.posts), bool)
    queue = sorted((-int(index.counts[tag]), int(tag)) for tag in np.flatnonzero(index.counts >= support))
    theme_tags: dict[int, int] = {}
    while queue and len(theme_tags) < _MAX_THEMES:
        report_progress("Finding themes", len(theme_tags) / _MAX_THEMES)
        negated_bound, tag = heapq.heappop(queue)
        if tag in excluded_tags or _is_excluded_word(index, tag):
            continue
        posts = index.postings.by_tag[tag]
        gain = len(posts) - int(np.count_nonzero(covered[posts]))
        if gain == -negated_bound:
            theme_tags[tag] = gain
            covered[posts] = True
        elif gain >= _MIN_GAIN_FRACTION * len(posts):
            heapq.heappush(queue, (-gain, tag))
    return theme_tags


def _is_excluded_word(index: TagIndex, tag: int) -> bool:
    """Whether `tag` is a word that names a file format or a host. A tag that a user assigned is never excluded."""
    if index.scope.subjects is Subjects.TAGS:
        return False
    (name,) = index.get_names(np.array([tag]))
    is_assigned = index.scope.subjects is Subjects.BOTH and index.posts.raw_tags.find_word(name) is not None
    return is_format_or_host(name) and not is_assigned


def _find_co_occurring_tags(
    index: TagIndex, tag: int, theme_tags: Array, support: int, excluded_tags: tuple[int, ...]
) -> list[int]:
    """Return the tags that are both frequent in the theme and specific to it, excluding larger themes."""
    others, shared_counts = Selection.from_query(index, [tag]).tags
    keep_mask = (
        (shared_counts >= support) & ~np.isin(others, theme_tags[theme_tags <= tag]) & ~np.isin(others, excluded_tags)
    )
    others, shared_counts = arrays.select_rows(keep_mask, others, shared_counts)
    score = shared_counts**2 / index.counts[others]
    best = arrays.stable_argsort(score, descending=True)[:_MAX_CO_OCCURRING_TAGS]
    return others[best].tolist()


def get_themes(view: View, support: int, excluded_tags: tuple[int, ...]) -> Themes:
    """Returns the cached themes of `view`. Only tags with `support` posts are considered, except `excluded_tags`."""

    def build(_: EntryBuilder) -> Themes:
        index = view.get_index()
        theme_tags = _select_theme_tags(index, support, excluded_tags)
        tags = np.array(list(theme_tags), np.int64)
        gains = np.array(list(theme_tags.values()), np.int64)
        return Themes(
            tags, gains, [_find_co_occurring_tags(index, tag, tags, support, excluded_tags) for tag in theme_tags]
        )

    return view.cache.get_or_build_entry(
        f"themes-{support}-{files.compute_short_hash(excluded_tags)}", Themes, build, "Finding themes"
    )
