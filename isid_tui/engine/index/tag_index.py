"""The posts in scope, indexed by tag under one tag normalization and one list of decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.index.post_filter import PostFilter
from isid_tui.engine.index.postings import Postings
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.index.tagging import TagAssignments, Tagging
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array, Ragged
from isid_tui.engine.numeric.calendar import DaySpan
from isid_tui.engine.text.strings import StringArray
from isid_tui.model.settings import Stemming, Subjects
from isid_tui.runtime import files
lazy from isid_tui.engine.text.tag_normalization import fold_text


@dataclass(frozen=True)
class Scope:
    """Selects the posts and the normalization of tags and URLs. With `days`, undated posts are excluded."""

    stemming: Stemming = Stemming.PLURALS
    days: DaySpan | None = None
    private: bool = True
    exact_urls: bool = False
    subjects: Subjects = Subjects.TAGS
    # Whether a phrase also counts for each of its words. Lists are clearer without this, but search needs full recall.
    expands_phrases: bool = False
    # The sorted codes of the languages of titles and notes. If empty, they are detected.
    languages: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return files.compute_short_hash(self)

    @property
    def is_literal(self) -> bool:
        """Whether tags are only case-folded, so that separators and plurals are significant."""
        return self.stemming is Stemming.NONE

    @property
    def counts_parents(self) -> bool:
        return self.expands_phrases if self.subjects is Subjects.WORDS else not self.is_literal


@dataclass(frozen=True)
class IndexTotals:
    """Counts over the posts in scope. `private`, `tagged` and `dated` count posts."""

    posts: int
    users: int
    urls: int
    tags: int
    private: int
    tagged: int
    dated: int


@dataclass(frozen=True, eq=False)
class TagNameMap:
    """Maps words and raw tags to tags, and tags to display names."""

    # Each word's tag, or -1.
    tag_of_word: Array
    # The number of occurrences of each raw tag in scope.
    raw_tag_counts: Array
    # Each tag's most frequent raw tag, and a key that sorts the tags by name.
    label: Array
    sort_keys: Array
    # The name that a decision assigned to each tag id, and the tag id of each such name, case-folded.
    assigned_names: dict[int, str]
    aliases: dict[str, int]
    # For each word, whether a decision renamed it.
    is_renamed: Array
    # For each tag, the nearest tag that it is nested under, or -1.
    nested_parents: Array


@dataclass(frozen=True, eq=False)
class IndexInputs:
    """What an index depends on besides the loaded rows. A later index is derived from it by comparing these."""

    scope_key: str
    included_mask: Array
    patched_posts: Array
    raw_tag_texts: StringArray
    # The raw tags below this id are the same in every index of the scope.
    stable_raw_tag_count: int
    # The packed pairs of a raw tag and an ancestor raw tag for which it also counts.
    ancestor_pairs: Array
    # The number of occurrences of each raw tag in scope, before tag edits.
    loaded_counts: Array
    # Each raw tag's tag, or -1.
    tag_of_raw_tag: Array
    # The sorted, distinct, packed pairs of a raw tag and a tag for which it counts: its own and those of its ancestors.
    counted_pairs: Array
    # For each tag, the sum of its raw tags' occurrences, which determines its id.
    occurrence_counts: Array


@dataclass(frozen=True, eq=False)
class IndexEntry(CacheEntry):
    inputs: IndexInputs
    postings: Postings
    name_map: TagNameMap
    # The number of posts in scope per day.
    posts_by_day: Array
    # The number of tagged posts per day. A period without any is missing data for tags.
    tagged_by_day: Array
    totals: IndexTotals
    span: DaySpan | None


class TagIndex:
    """The index arrays and their inputs. In an index of words, `tag` means a word."""

    def __init__(
        self, posts: Posts, tagging: Tagging, scope: Scope, post_filter: PostFilter, entry: IndexEntry
    ) -> None:
        self.posts = posts
        self.tagging = tagging
        self.scope = scope
        self.postings = entry.postings
        self.name_map = entry.name_map
        self.included_mask = post_filter.included_mask
        self.url_post_counts = post_filter.url_post_counts
        self.user_post_counts = post_filter.user_post_counts
        self.posts_by_day = entry.posts_by_day
        self.tagged_by_day = entry.tagged_by_day
        self.display_raw_urls = post_filter.display_raw_urls
        self.totals = entry.totals
        self.span = entry.span

    @cached_property
    def counts(self) -> Array:
        """Each tag's number of posts."""
        return self.postings.by_tag.sizes

    def get_names(self, tags: Array) -> list[str]:
        """Returns the display name of each tag id in `tags`."""
        labels = self.tagging.raw_tags.texts.take(self.name_map.label[tags])
        assigned_names = self.name_map.assigned_names
        return [assigned_names.get(tag, name) for tag, name in zip(tags.tolist(), labels, strict=True)]

    def get_display_urls(self, urls: Array) -> list[str]:
        """Return the raw URL that is displayed for each of `urls`."""
        return self.posts.raw_urls.take(self.display_raw_urls[urls])

    def find_tag(self, raw_tag: str) -> int | None:
        """Return the id of the tag with this raw tag or assigned name, or None."""
        tag = self.name_map.aliases.get(fold_text(raw_tag))
        if tag is None:
            raw_tags = self.tagging.raw_tags
            word = (
                raw_tags.find_word(raw_tag)
                if self.scope.is_literal
                else raw_tags.find_word_ignoring_separators(raw_tag)
            )
            if word is None:
                return None
            tag = int(self.name_map.tag_of_word[word])
        return None if tag < 0 else tag

    def get_raw_tags(self, records: Array) -> Ragged:
        """Return the raw tag ids of each of `records`."""
        return self.posts.records.get_raw_tags(records, self.scope.private)

    def get_assignments(self, posts: Array) -> TagAssignments:
        """Return the tag assignments of `posts` after edits. A public scope excludes private tags."""
        assignments = self.tagging.get_assignments(posts)
        return assignments if self.scope.private else assignments.select_rows(~assignments.private)

    def mask_private(self, assignments: TagAssignments) -> Array:
        """Return a mask of the `assignments` that are private, as loaded or through a name assigned by a decision."""
        renamed = [tag for tag, name in self.name_map.assigned_names.items() if self.posts.is_private_name(name)]
        return assignments.private | np.isin(
            self.name_map.tag_of_word[self.tagging.raw_tags.word[assignments.raw_tag]], renamed
        )

    def get_visible_tags(self, posts: Array) -> tuple[Array, Array]:
        """Return the distinct (index into `posts`, visible tag) pairs as two arrays, in assignment order."""
        assignments = self.get_assignments(posts)
        tag = self.name_map.tag_of_word[self.tagging.raw_tags.word[assignments.raw_tag]]
        post, tag = arrays.select_rows(tag >= 0, assignments.post, tag)
        _, first_indices = np.unique(arrays.pack_keys(post, tag), return_index=True)
        first_indices.sort()
        return post[first_indices], tag[first_indices]

    def list_tag_names(self, posts: Array) -> list[list[str]]:
        """Returns the tag names of each post id in `posts`, in assignment order, without implicit ancestors."""
        post, tag = self.get_visible_tags(posts)
        return Ragged(arrays.compute_offsets(np.bincount(post, minlength=len(posts))), tag).split(self.get_names(tag))

    @cached_property
    def raw_tags_by_tag(self) -> Ragged:
        """Each tag's raw tags that are in use, most frequent first."""
        counts = self.name_map.raw_tag_counts
        tag = self.name_map.tag_of_word[self.tagging.raw_tags.word]
        used = np.flatnonzero((tag >= 0) & (counts > 0))
        used = used[arrays.stable_argsort(counts[used], descending=True)]
        return Ragged.from_groups(used, by=tag[used], min_row_count=len(self.counts))

    def mask_tags(self, tags: Sequence[int] | Array) -> Array:
        """Return a boolean mask over all tags that is True for `tags`."""
        mask = np.zeros(len(self.counts), bool)
        mask[np.asarray(tags, int)] = True
        return mask
