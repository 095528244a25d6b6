"""Finds the edits that a new revision already reflects. They are spent, and never applied again."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from isid_tui.engine.index.editing import iter_tag_steps, list_tag_edits
from isid_tui.engine.index.tagging import Tagging
from isid_tui.engine.index.targets import find_targets
from isid_tui.engine.numeric.arrays import Array, pack_keys
from isid_tui.engine.text.tag_normalization import fold_text
from isid_tui.engine.view import View
from isid_tui.model.edits import AppliedMarker, Drop, FreeTagName


def find_spent_edits(view: View, source: str, user: str = "") -> AppliedMarker | None:
    """Returns a marker of the spent edits, or None if there are none.

    Args:
        view: A view of tags in which nothing is hidden.
        source: The content key of the revision.
        user: The name of the user whose posts are compared. By default, all users.
    """
    links = _find_reflected_tags(view, user)
    urls = _find_reflected_drops(view, user)
    return AppliedMarker(source=source, user=user, links=tuple(links.items()), urls=urls) if links or urls else None


def _find_reflected_tags(view: View, user: str) -> dict[str, tuple[str, ...]]:
    """Return, for each edited tag, the raw URLs of the posts on which the edits no longer change that tag."""
    posts = view.get_posts()
    steps = [step for step in iter_tag_steps(list_tag_edits(view.decisions)) if step.urls]
    targets = find_targets(posts, [(step.edit, step.urls or ()) for step in steps])
    user_id = posts.users.find(user) if user else None
    # For each folded tag, the posts with an edit that is not yet spent.
    pending: dict[str, set[int]] = defaultdict(set)
    for index, step in enumerate(steps):
        post_ids = [post for post in targets[index].tolist() if not user or posts.user[post] == user_id]
        if isinstance(step.edit, AppliedMarker):
            pending[fold_text(step.tag)].difference_update(post_ids)
        else:
            pending[fold_text(step.tag)].update(post_ids)

    comparison = _TagComparison(view, np.array(sorted(set().union(*pending.values())), np.int64))
    reflected = {
        tag: comparison.select_unchanged(tag, np.array(sorted(post_ids), np.int64)) for tag, post_ids in pending.items()
    }
    for step in steps:
        # A post that still has a freed name may have it in its old meaning.
        if isinstance(step.edit, FreeTagName):
            reflected[fold_text(step.tag)] = comparison.select_unchanged(step.edit.to, reflected[fold_text(step.tag)])
    return {
        tag: tuple(posts.raw_urls.take(posts.records.raw_url[post_ids]))
        for tag, post_ids in reflected.items()
        if len(post_ids)
    }


class _TagComparison:
    """Compares the tags of `posts` as loaded with their tags after the edits."""

    def __init__(self, view: View, posts: Array) -> None:
        self._raw_tags = view.get_tagging().raw_tags
        tag_of_word = view.get_index().name_map.tag_of_word
        # A stop word has no tag id, so it gets a unique group.
        self._group_of_word = np.where(
            tag_of_word >= 0, tag_of_word, 2 * len(tag_of_word) + np.arange(len(tag_of_word))
        )
        loaded = self._list_pairs(view.get_posts().tagging, posts)
        self._changed = np.setxor1d(loaded, self._list_pairs(view.get_tagging(), posts))

    def select_unchanged(self, tag: str, posts: Array) -> Array:
        word = self._raw_tags.find_word(tag)
        return posts if word is None else posts[~np.isin(pack_keys(posts, self._group_of_word[word]), self._changed)]

    def _list_pairs(self, tagging: Tagging, posts: Array) -> Array:
        assignments = tagging.get_assignments(posts)
        return pack_keys(posts[assignments.post], self._group_of_word[self._raw_tags.word[assignments.raw_tag]])


def _find_reflected_drops(view: View, user: str) -> tuple[str, ...]:
    pending: dict[str, None] = {}
    for edit in view.decisions:
        if isinstance(edit, Drop):
            pending |= dict.fromkeys(_get_dropped_urls(edit, user))
        elif isinstance(edit, AppliedMarker) and edit.user in ("", user):
            for raw_url in edit.urls:
                pending.pop(raw_url, None)
    scope = Drop((), user=user)
    targets = find_targets(view.get_posts(), [(scope, [raw_url]) for raw_url in pending])
    return tuple(raw_url for raw_url, size in zip(pending, targets.sizes.tolist(), strict=True) if not size)


def _get_dropped_urls(drop: Drop, user: str) -> Collection[str]:
    if user and drop.savers:
        return dict(drop.savers).get(user, ())
    return drop.urls if not user or drop.user in ("", user) else ()
