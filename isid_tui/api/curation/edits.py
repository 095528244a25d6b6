"""Converts requests in URLs and tag names to edits of specific posts. Does not save them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypedDict

import numpy as np

from isid_tui.api.snapshot import Snapshot
from isid_tui.api.tables import builders
from isid_tui.api.tables.bookmarks import format_iso_time
from isid_tui.api.tables.table import AnyTable, Table
from isid_tui.engine.index.editing import find_untagged_pairs
from isid_tui.engine.index.posts import NO_TIME
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged, pack_keys
from isid_tui.engine.privacy import mask_public_words
from isid_tui.engine.text.tag_normalization import fold_text
from isid_tui.model import limits
from isid_tui.model.decisions import TagLists
from isid_tui.model.edits import Accept, AddTags, Drop, RemoveTags, RemoveTagsEverywhere
from isid_tui.model.errors import IsidError, NotFound
from isid_tui.model.rows import TagRow
from isid_tui.text.escaping import format_tag_names

# One URL, an iterable of URLs, or a table with a `url` column.
Links = str | Iterable[str] | AnyTable
# One tag name, or an iterable of them.
Tags = str | Iterable[str]
# In a multi-user library, an edit of more posts than this stores the latest post time instead of a list of posts.
MAX_LISTED_POSTS = 50_000


class EditScope(TypedDict, total=False):
    """The fields of an `Edit` that select the users whose posts it applies to."""

    user: str
    savers: TagLists
    until: str


class TagUsage(NamedTuple):
    """The number of links that have any of a set of tags, and of those that have no other visible tag."""

    link_count: int
    exclusive_link_count: int


def extract_raw_urls(links: Links) -> list[str]:
    if isinstance(links, str):
        links = [links]
    elif isinstance(links, Table):
        if "url" not in links.columns:
            raise IsidError("These rows are not links.")
        links = links.column("url")
    raw_urls = list(dict.fromkeys(raw_url.strip() for raw_url in links))
    if not raw_urls:
        raise IsidError("There are no links to change.")
    return raw_urls


class EditBuilder:
    """Builds edits on the tag snapshot `snapshot`. `user` restricts them to one user; muted users are never edited.

    `records_sole_user` is false if the only user's name comes from a file name or an option.
    """

    def __init__(self, snapshot: Snapshot, user: str | None = None, records_sole_user: bool = True) -> None:
        self._snapshot = snapshot.without_date_range()
        self._index = self._snapshot.view.get_index()
        self._posts = self._index.posts
        self._raw_tags = self._index.tagging.raw_tags
        self._user = None if user is None else snapshot.get_user_id(user)
        self._records_sole_user = records_sole_user

    def add_tags(self, urls_by_tag: Mapping[str, Sequence[str]], new_names: Iterable[str] = ()) -> AddTags:
        """An existing tag is added under its display name, unless it is in `new_names`."""
        links, posts = self._resolve_additions(urls_by_tag, set(new_names), np.zeros(0, np.int64))
        if not links:
            raw_urls = {raw_url for tag_urls in urls_by_tag.values() for raw_url in tag_urls}
            subject = "That link has" if len(raw_urls) == 1 else "These links have"
            raise IsidError(f"{subject} {', '.join(urls_by_tag)} already.")
        return AddTags(links, **self.get_scope(posts))

    def accept_tags(self, urls_by_tag: Mapping[str, Sequence[str]]) -> Accept:
        """Like `add_tags`, for suggested tags. Skips any tag that the curator has removed from that link."""
        rejected = find_untagged_pairs(self._index, self._snapshot.decisions)
        links, posts = self._resolve_additions(urls_by_tag, set(), rejected)
        if not links:
            raise IsidError("These links have the suggested tags already, or you removed those tags from them.")
        return Accept(links, **self.get_scope(posts))

    def untag_links(self, raw_urls: list[str], names: Sequence[str]) -> RemoveTags:
        """The edit lists the links' current raw tags, so that it still applies if a merge is undone."""
        posts = self._find_posts(raw_urls).values
        edit = self._build_removal(posts, np.isin(self._raw_tags.word, self._find_words(names)))
        if edit is None:
            subject = "That link does not have" if len(raw_urls) == 1 else "None of these links has"
            raise NotFound(f"{subject} {' or '.join(names)}.")
        return edit

    def remove_tags(self, names: Sequence[str]) -> RemoveTagsEverywhere | RemoveTags:
        """Removes the tags `names` from every editable post that has them now."""
        is_raw_tag = np.isin(self._raw_tags.word, self._find_words(names))
        posts = self._find_posts_with(is_raw_tag)
        if not len(posts):
            raise NotFound(
                f"No link{self._describe_user()} has the tag {format_tag_names(names)} itself, so nothing was changed."
            )
        scope = self.get_scope(posts)
        # RemoveTagsEverywhere has one list of URLs, so it would apply each tag to the links of all the others.
        if len(names) > 1 and "until" not in scope and (edit := self._build_removal(posts, is_raw_tag)):
            return edit
        raw_tags, _ = arrays.count_unique(self._index.tagging.get_assignments(posts).raw_tag)
        raw_tags = raw_tags[is_raw_tag[raw_tags]]
        raw_tags = raw_tags[arrays.stable_argsort(self._index.name_map.raw_tag_counts[raw_tags], descending=True)]
        representatives = raw_tags[arrays.find_first_indices(self._raw_tags.word[raw_tags])]
        tags = tuple(self._raw_tags.texts.take(representatives))
        return RemoveTagsEverywhere(tags=tags, urls=self.list_unscoped_urls(posts), **scope)

    def count_usage(self, names: Sequence[str]) -> TagUsage:
        is_raw_tag = np.isin(self._raw_tags.word, self._find_words(names))
        urls, _ = arrays.count_unique(self._posts.url[self._find_posts_with(is_raw_tag)])
        posts = self._posts.find_by_urls(urls).values
        posts = posts[self._index.included_mask[posts]]
        assignments = self._index.get_assignments(posts)
        is_visible = self._index.name_map.tag_of_word[self._raw_tags.word[assignments.raw_tag]] >= 0
        is_selected = is_raw_tag[assignments.raw_tag] & self._is_editable(posts)[assignments.post]
        other_urls, _ = arrays.count_unique(self._posts.url[posts[assignments.post[is_visible & ~is_selected]]])
        return TagUsage(len(urls), len(urls) - len(other_urls))

    def drop_links(self, raw_urls: list[str]) -> Drop:
        posts = self._find_posts(raw_urls).values
        last_saved = format_iso_time(int(self._posts.time[posts].max())) or ""
        return Drop(tuple(dict.fromkeys(self.get_raw_urls(posts))), last_saved, **self.get_scope(posts))

    def list_tags(self, raw_urls: list[str]) -> Table[TagRow]:
        _, tag = self._index.get_visible_tags(self._find_posts(raw_urls).values)
        tags, posts = arrays.count_unique(tag)
        return builders.build_tag_table(self._snapshot.view, tags, posts=posts).cast_rows(TagRow).sort("posts")

    def get_scope(self, posts: Array) -> EditScope:
        """Returns the fields that restrict an edit of the URLs of `posts` to exactly these posts."""
        if self._posts.is_personal:
            return {"user": self._posts.users[self._posts.user[0]] if self._records_sole_user else ""}
        posts, _ = arrays.count_unique(posts)
        latest_time = int(self._posts.time.max(initial=-NO_TIME, where=self._posts.time != NO_TIME))
        if len(posts) > MAX_LISTED_POSTS and self._user is None and latest_time != -NO_TIME:
            return {"until": format_iso_time(latest_time) or ""}
        return {"savers": group_texts(self._posts.users.take(self._posts.user[posts]), self.get_raw_urls(posts))}

    def list_unscoped_urls(self, posts: Array) -> tuple[str, ...]:
        """Returns the raw URLs of `posts` in a single-user collection. Otherwise empty: the scope lists them."""
        return tuple(self.get_raw_urls(posts)) if self._posts.is_personal else ()

    def get_raw_urls(self, posts: Array) -> list[str]:
        """Returns a saved raw URL for each of `posts`. Edits use those, since only a saved URL can be verified as
        public.
        """
        urls = self._posts.url[posts]
        display_urls = self._index.display_raw_urls[urls]
        return self._posts.raw_urls.take(np.where(display_urls >= 0, display_urls, urls))

    def _find_posts_with(self, is_raw_tag: Array) -> Array:
        """Returns the editable posts that have a raw tag in the mask `is_raw_tag`."""
        posts = self._index.tagging.find_posts(is_raw_tag)
        return posts[self._is_editable(posts)]

    def _build_removal(self, posts: Array, is_raw_tag: Array) -> RemoveTags | None:
        """Returns the edit that removes the raw tags in the mask `is_raw_tag` from `posts`, or None if none has any."""
        assignments = self._index.get_assignments(posts)
        assignments = assignments.select_rows(is_raw_tag[assignments.raw_tag])
        if not len(assignments.post):
            return None
        links = group_texts(self._raw_tags.texts.take(assignments.raw_tag), self.get_raw_urls(posts[assignments.post]))
        return RemoveTags(links, **self.get_scope(posts[assignments.post]))

    def _resolve_additions(
        self, urls_by_tag: Mapping[str, Sequence[str]], new_names: set[str], rejected: Array
    ) -> tuple[TagLists, Array]:
        """Returns the links that lack each tag, and their posts. Skips the packed (URL, tag) pairs in `rejected`."""
        raw_urls = list(dict.fromkeys(raw_url for tag_urls in urls_by_tag.values() for raw_url in tag_urls))
        posts_by_url = self._find_posts(raw_urls)
        row_by_url = {raw_url: row for row, raw_url in enumerate(raw_urls)}
        raw_tags: list[str] = []
        parts = []
        for name, tag_urls in urls_by_tag.items():
            if not fold_text(name):
                raise IsidError("A tag needs a name.")
            posts = posts_by_url.take(np.array([row_by_url[raw_url] for raw_url in tag_urls], np.int64)).values
            tag = None if name in new_names else self._index.find_tag(name)
            if tag is not None:
                _, has_tag = arrays.search_sorted(self._index.postings.by_tag[tag], posts)
                posts = posts[
                    ~has_tag & ~np.isin(pack_keys(self._posts.url[posts], np.full(len(posts), tag)), rejected)
                ]
            raw_tags += [name.strip() if tag is None else self.get_raw_tag(tag)] * len(posts)
            parts.append(posts)
        posts = arrays.concatenate_arrays(parts, np.int64)
        self._check_tag_limit(posts)
        return group_texts(raw_tags, self.get_raw_urls(posts)), posts

    def _check_tag_limit(self, additions: Array) -> None:
        """Raises IsidError if a post would exceed the tag limit. `additions` has one post id per added tag."""
        posts, added_counts = arrays.count_unique(additions)
        counts = added_counts + np.bincount(self._index.tagging.get_assignments(posts).post, minlength=len(posts))
        if counts.max(initial=0) > limits.MAX_TAGS_PER_POST:
            [raw_url] = self.get_raw_urls(posts[[counts.argmax()]])
            raise IsidError(
                f"{raw_url} would have {counts.max():,} tags, and the limit is {limits.MAX_TAGS_PER_POST:,}. "
                "Nothing was changed."
            )

    def get_raw_tag(self, tag: int) -> str:
        """Returns the display name of `tag`, or a public raw form if the name occurs only on private links."""
        [name] = self._index.get_names(np.array([tag]))
        if not self._posts.has_private or self._posts.is_private_name(name):
            return name
        raw_tags = self._index.raw_tags_by_tag[tag]
        public = self._raw_tags.texts.take(raw_tags[self._is_public_word[self._raw_tags.word[raw_tags]]])
        return name if name in public or not public else public[0]

    @cached_property
    def _is_public_word(self) -> Array:
        return mask_public_words(self._posts, self._index.tagging)

    def _find_posts(self, raw_urls: list[str]) -> Ragged:
        """Returns the editable posts of each of `raw_urls`. Raises NotFound for an unknown URL or no posts."""
        urls = self._posts.find_urls(raw_urls)
        unknown = np.flatnonzero(urls < 0)
        if len(unknown):
            message_suffix = f", nor {len(unknown) - 1:,} more of these" if len(unknown) > 1 else ""
            raise NotFound(
                f"No post has the URL {raw_urls[unknown[0]]}{message_suffix}, so nothing was changed. "
                "isid links finds a link by any part."
            )
        posts = self._posts.find_by_urls(urls)
        posts = posts.filter_values(self._is_editable(posts.values))
        if not len(posts.values):
            subject = raw_urls[0] if len(raw_urls) == 1 else "any of these links"
            raise NotFound(f"There is no post{self._describe_user()} of {subject}, unless it is dropped or muted.")
        return posts

    def _is_editable(self, posts: Array) -> Array:
        is_included = self._index.included_mask[posts]
        return is_included if self._user is None else is_included & (self._posts.user[posts] == self._user)

    def _describe_user(self) -> str:
        return "" if self._user is None else f" by {self._posts.users[self._user]}"

    def _find_words(self, names: Sequence[str]) -> list[int]:
        """Returns the word ids of `names`, including hidden tags, which can still be removed from links."""
        words = []
        for name in names:
            if self._index.find_tag(name) is None and (word := self._raw_tags.find_word(name)) is not None:
                words.append(word)
            else:
                words += np.flatnonzero(self._index.name_map.tag_of_word == self._snapshot.get_tag_id(name)).tolist()
        return words


def group_texts(keys: Sequence[str], values: Sequence[str]) -> TagLists:
    """Each distinct key with its distinct values, both in the order in which they first occur."""
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for key, value in zip(keys, values, strict=True):
        groups[key][value] = None
    return tuple((key, tuple(group)) for key, group in groups.items())
