"""Reads the titles of a story's posts, and identifies the posts that repeat one link under several URLs."""

import re

import numpy as np

from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.site_names import strip_site_names
from isid_tui.engine.text.tag_normalization import fold_text
from isid_tui.engine.view import View

# A shorter title, such as one word, is often shared by different links. The length is in UTF-8 bytes.
MIN_IDENTIFYING_TITLE_LENGTH = 14
_ANNOTATION = re.compile(r"\[\w+\]|\((?:19|20)\d\d\)")
_WORD = re.compile(r"[^\s!-\"$-*,-/:-@\[-`{-~\u2010-\u2027]+")


def read_titles(view: View, posts: Array) -> list[str]:
    """Returns the title of each of `posts` without its site name, or "" if it has none."""
    all_posts = view.get_posts()
    sites = view.get_sites()
    titles = [""] * len(posts)
    indices = np.flatnonzero(all_posts.title[posts] >= 0)
    if len(indices):
        titled = posts[indices]
        texts = strip_site_names(
            all_posts.titles.to_arrow(all_posts.title[titled]), sites.site_of_url[all_posts.url[titled]], sites.names
        )
        for index, text in zip(indices.tolist(), texts.to_pylist(), strict=True):
            titles[index] = text
    return titles


def select_distinct_links(view: View, posts: Array) -> Array:
    """Returns the indices in `posts` of the first post of each link. Posts with one URL or one title are one link."""
    _, indices = np.unique(view.get_posts().url[posts], return_index=True)
    indices.sort()
    first_index_by_key: dict[str | int, int] = {}
    for index, title in zip(indices.tolist(), read_titles(view, posts[indices]), strict=True):
        key = " ".join(_WORD.findall(_ANNOTATION.sub("", fold_text(title))))
        first_index_by_key.setdefault(key if len(key.encode()) >= MIN_IDENTIFYING_TITLE_LENGTH else index, index)
    return np.array(list(first_index_by_key.values()), np.int64)
