"""Selects all posts that pass a filter, for statistics over them."""

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.search.filters import QueryFilter
from isid_tui.engine.search.searcher import mask_matching_posts
from isid_tui.engine.search.syntax import parse_filter

_TOPIC_SEPARATOR = " + "


def select_posts(snapshot: Snapshot, text: str) -> Selection:
    """Returns all posts in scope that pass the filter `text`, unranked, on the index of `snapshot.view`.

    If the whole of `text` names a tag ("classic rock") or a topic ("a + b"), those are its posts. Otherwise a word
    that names a tag means that tag, and any other word is searched for as text. No term is taken as a prefix of a
    tag's name. Raises IsidError if a term is invalid.
    """
    index = snapshot.view.get_index()
    if (named := _select_by_name(snapshot, text.strip())) is not None:
        return Selection(index, named.posts, named.days)
    view = snapshot.tag_view
    # The trailing space marks the last term as finished. In an unclosed quote it would become part of the term.
    finished_text = text if text.count('"') % 2 else f"{text} "
    query_filter = QueryFilter(view, finished_text, resolves_tag_names=True)
    posts = np.flatnonzero(mask_matching_posts(view, query_filter) & index.included_mask).astype(np.int32)
    return Selection(index, posts, index.posts.day[posts])


def _select_by_name(snapshot: Snapshot, text: str) -> Selection | None:
    """Returns None unless `text` has no operator and names a tag, or a topic of tags or of the snapshot's subjects."""
    if any(term.follows_or or (term.prefix and not term.is_empty) for term in parse_filter(text)):
        return None
    views = [snapshot.tag_view, snapshot.view] if _TOPIC_SEPARATOR in text else [snapshot.tag_view]
    for view in views:
        if tags := _find_tags(view.get_index(), text):
            return Selection.from_query(view.get_index(), tags)
    return None


def _find_tags(index: TagIndex, label: str) -> list[int]:
    """Returns the ids of the tags in `label`, or an empty list if any is unknown."""
    names = label.split(_TOPIC_SEPARATOR) if index.find_tag(label) is None else [label]
    tags = [tag for tag in map(index.find_tag, names) if tag is not None]
    return tags if len(tags) == len(names) else []
