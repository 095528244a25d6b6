"""The tags that links had before a pruning. They come from the decision, so they outlast a new revision."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.index.editing import iter_tag_steps
from isid_tui.engine.index.targets import find_targets
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.tag_normalization import make_loose_key
from isid_tui.engine.view import View
from isid_tui.model.edits import RemoveTags
from isid_tui.model.settings import Subjects
from isid_tui.text.matching import normalize_for_search

_WORD_BOUNDARY = re.compile(r"[\W_]+")


@dataclass(frozen=True, eq=False)
class _FormerTags:
    """Both map a search key to arrays of post ids: the key of a whole name, and each word of a name."""

    posts_by_name: dict[str, list[Array]]
    posts_by_word: dict[str, list[Array]]


def mask_former_tag_posts(view: View, text: str, is_exact: bool) -> Array:
    """Returns a mask of the posts in scope that had the tag `text`, or unless `is_exact`, a tag with that word."""
    post_mask = np.zeros(len(view.get_posts()), bool)
    if view.prunings:
        former = _get_former_tags(view.with_subjects(Subjects.TAGS))
        key = _make_search_key(text)
        for posts in former.posts_by_name.get(key, []) + ([] if is_exact else former.posts_by_word.get(key, [])):
            post_mask[posts] = True
        post_mask &= view.get_post_filter().included_mask
    return post_mask


def _make_search_key(name: str) -> str:
    return make_loose_key(normalize_for_search(name))


@memoized
def _get_former_tags(view: View) -> _FormerTags:
    former = _FormerTags(defaultdict(list), defaultdict(list))
    for name, posts in _collect_former_posts(view).items():
        if view.scope.private or not view.get_posts().is_private_name(name):
            former.posts_by_name[_make_search_key(name)] += posts
            for word in filter(None, _WORD_BOUNDARY.split(name)):
                former.posts_by_word[_make_search_key(word)] += posts
    return former


def _collect_former_posts(view: View) -> dict[str, list[Array]]:
    """A merged tag has the posts of its target. The last pruning is read first, since it can remove that target."""
    index = view.get_index()
    posts_by_name: dict[str, list[Array]] = defaultdict(list)
    for pruning in reversed(view.prunings):
        steps = list(iter_tag_steps(edit for edit in pruning.first if isinstance(edit, RemoveTags)))
        targets = find_targets(index.posts, [(step.edit, step.urls or ()) for step in steps])
        for position, step in enumerate(steps):
            posts_by_name[step.tag].append(targets[position])
        for into, names in pruning.families:
            tag = index.find_tag(into)
            posts = posts_by_name.get(into, []) + ([] if tag is None else [index.postings.by_tag[tag]])
            for name in names:
                posts_by_name[name] += posts
    # An edit lists raw tags, but a renamed tag was displayed under its new name.
    for tag, name in index.name_map.assigned_names.items():
        if not index.counts[tag]:
            for word in index.tagging.raw_tags.words.take(np.flatnonzero(index.name_map.tag_of_word == tag)):
                posts_by_name[name] = posts_by_name[name] + posts_by_name.get(word, [])
    return posts_by_name
