"""A library under one scope and one list of decisions. Derived data is built lazily and cached."""

import copy
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from isid_tui.engine.cache import CacheDirectory, CacheEntry, EntryBuilder
from isid_tui.engine.cache.memoize import Memo, memoized
from isid_tui.engine.index.editing import build_patch, list_new_raw_tags, list_tag_edits, merge_taggings
from isid_tui.engine.index.notes import Notes
from isid_tui.engine.index.post_filter import PostFilter, build_post_filter
from isid_tui.engine.index.posts import Posts
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.index.sites import Sites
from isid_tui.engine.index.tag_index import IndexEntry, Scope, TagIndex
from isid_tui.engine.index.tagging import Tagging, TaggingPatch
from isid_tui.engine.library_version import LibraryVersion
from isid_tui.engine.mining.topics import Topics, TopicsEntry
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.vocabulary import Vocabulary, affects_vocabulary, list_renamed_prefixes
from isid_tui.engine.trends.activity import Activity, TrendKind
from isid_tui.engine.trends.measures import Measure
from isid_tui.engine.trends.scoring import ScoredTrends, score_period
from isid_tui.model.decisions import Decision, Mute, Prune
from isid_tui.model.edits import AppliedMarker, Drop, Edit, list_effective_decisions
from isid_tui.model.errors import TooManyTopics
from isid_tui.model.settings import Subjects, TrendOf
from isid_tui.runtime import files
lazy from isid_tui.engine import privacy
lazy from isid_tui.engine.index.index_builder import build_index
lazy from isid_tui.engine.mining import miner
lazy from isid_tui.engine.text.tag_normalization import fold_text
lazy from isid_tui.engine.trends.counting import build_activity

_MAX_REUSED_VIEWS = 8


@dataclass(frozen=True, eq=False)
class _TopicLimitEntry(CacheEntry):
    """Records that mining at some support exceeded the topic limit, with a support that does not."""

    suggested_support: int


@dataclass(frozen=True, eq=False)
class _AddedTagsEntry(CacheEntry):
    """The raw tags that occur only in edits."""

    raw_tags: list[str]


def filter_index_decisions(decisions: Sequence[Decision]) -> list[Decision]:
    """Return the decisions that affect the index. Others, such as pins and ratings, do not invalidate it."""
    return [
        decision
        for decision in list_effective_decisions(decisions)
        if isinstance(decision, Edit | Mute) or affects_vocabulary(decision)
    ]


def _excludes_posts(decision: Decision) -> bool:
    return isinstance(decision, Mute | Drop) or (isinstance(decision, AppliedMarker) and bool(decision.urls))


def _hash_decisions(decisions: Sequence[Decision]) -> str:
    return files.compute_short_hash("\n".join(decision.to_line() for decision in decisions))


class View:
    """Views that differ only in scope share a root view, which memoizes them so that each is created once."""

    def __init__(self, version: LibraryVersion, scope: Scope, decisions: Sequence[Decision]) -> None:
        self.version = version
        self.scope = scope
        self.decisions = filter_index_decisions(decisions)
        # Including those that an export already contains, since search finds links by their former tags.
        self.prunings = [decision for decision in decisions if isinstance(decision, Prune)]
        self.exclusions = list(filter(_excludes_posts, self.decisions))
        self.cache = self._get_scope_cache(scope)
        self.memo: Memo = {}
        self._root = weakref.ref(self)

    def with_scope(self, scope: Scope) -> View:
        root = self._root() or self
        if scope == self.scope:
            return self
        return root if scope == root.scope else root._get_derived_view(scope)

    def without_date_range(self) -> View:
        return self.with_scope(replace(self.scope, days=None))

    def with_subjects(self, subjects: Subjects) -> View:
        return self.with_scope(replace(self.scope, subjects=subjects, expands_phrases=False))

    def with_expanded_subjects(self, subjects: Subjects) -> View:
        """Like `with_subjects`, but a word also matches the posts in which it is part of a phrase."""
        return self.with_scope(replace(self.scope, subjects=subjects, expands_phrases=subjects is Subjects.WORDS))

    def get_posts(self) -> Posts:
        return self.version.get_posts(self.scope.exact_urls)

    def get_sites(self) -> Sites:
        return self.version.get_sites(self.scope.exact_urls)

    def get_notes(self) -> Notes:
        return self.version.get_notes(self.scope.exact_urls)

    def get_post_scores(self) -> Array:
        """Return each post's score, or NaN. Private posts are included, so results must be restricted to the scope."""
        return self.version.get_post_scores(self.scope.exact_urls)

    def get_languages(self) -> list[str]:
        """Return the codes of the scope's languages, or else of the detected ones."""
        scope = self.scope
        return list(scope.languages or self.version.get_detected_languages(scope.exact_urls, scope.private))

    def get_word_tagging(self) -> Tagging:
        return self.version.get_word_tagging(self.scope.exact_urls, self.scope.private, self.scope.languages)

    @memoized
    def get_tagging(self) -> Tagging:
        if self.scope.subjects is Subjects.TAGS:
            return self._get_edited_tagging()
        words = self.get_word_tagging()
        if self.scope.subjects is Subjects.WORDS:
            return words
        return self.cache.get_or_build_entry(
            "both", Tagging, lambda builder: merge_taggings(self._get_edited_tagging(), words, builder)
        )

    @memoized
    def get_post_filter_cache(self) -> CacheDirectory:
        """Return the cache directory for data that depends on which posts are in scope, but not on their tags."""
        scope = self.scope
        return self.version.cache.open_child(
            "filter", (scope.days, scope.private, scope.exact_urls, _hash_decisions(self.exclusions))
        )

    @memoized
    def get_post_filter(self) -> PostFilter:
        def build(_: EntryBuilder) -> PostFilter:
            return build_post_filter(self.get_posts(), self.scope.days, self.scope.private, self.exclusions)

        return self.get_post_filter_cache().get_or_build_entry("post-filter", PostFilter, build, "Indexing")

    @memoized
    def get_index(self) -> TagIndex:
        tagging = self.get_tagging()
        post_filter = self.get_post_filter()

        def build(builder: EntryBuilder) -> IndexEntry:
            vocabulary = self._build_vocabulary()
            previous = self._find_recent_index()
            return build_index(self.get_posts(), tagging, self.scope, post_filter, vocabulary, previous, builder)

        entry = self.cache.get_or_build_entry("index", IndexEntry, build, "Indexing tags")
        return TagIndex(self.get_posts(), tagging, self.scope, post_filter, entry)

    @memoized
    def get_selection(self, tags: tuple[int, ...], url: int | None, user: int | None) -> Selection:
        return Selection.from_query(self.get_index(), tags, url, user)

    @memoized
    def get_topics(self, support: int) -> Topics:
        """Return the topics at `support`, reusing a cached result mined at a lower support if there is one."""
        cached_supports = [int(name.removeprefix("topics-")) for name in self.cache.list_names("topics-*")]
        for cached_support in sorted(cached_supports, reverse=True):
            if cached_support <= support and (entry := self.cache.find_entry(f"topics-{cached_support}", TopicsEntry)):
                return Topics(self.get_index(), entry, support)
        return Topics(self.get_index(), self._mine_topics(support), support)

    def get_suggested_support(self, support: int) -> int | None:
        """Return a usable support if mining at `support` has already exceeded the topic limit, otherwise None."""
        entry = self.cache.find_entry(f"too-many-{support}", _TopicLimitEntry)
        return entry.suggested_support if entry else None

    def get_trend_topics(self, kind: TrendKind) -> Array:
        """Return the ids of the topics that are the trend's items. An item id is an index into this array."""
        return np.flatnonzero(self.get_topics(kind.support).mask_containing(kind.within))

    @memoized
    def get_activity(self, kind: TrendKind) -> Activity:
        topics = self.get_topics(kind.support) if kind.of is TrendOf.TOPICS else None

        def build(builder: EntryBuilder) -> Activity:
            sets = topics.sets.take(self.get_trend_topics(kind)) if topics else None
            within = Selection.from_query(self.get_index(), kind.within) if kind.within else None
            return build_activity(self.get_item_view(kind).get_index(), kind, within, sets, builder)

        # Topics are numbered by the run that mined them.
        key = files.compute_short_hash(kind, topics and topics.entry.directory.name)
        name = f"activity-{kind.of}-{kind.count}-{kind.by}-{key}"
        return self.cache.get_or_build_entry(name, Activity, build, "Counting trends")

    @memoized
    def get_trend_scores(
        self, kind: TrendKind, period: int, measure: Measure, epsilon: float, falling: bool
    ) -> ScoredTrends:
        """Score one period. Memoized, because moving to the next period redisplays most adjacent periods."""
        return score_period(self.get_activity(kind), kind, period, measure, epsilon, falling)

    def get_item_view(self, kind: TrendKind) -> View:
        """Return the view that defines the item ids of a trend."""
        return self.with_subjects(Subjects.WORDS) if kind.of is TrendOf.WORDS else self

    @memoized
    def _get_derived_view(self, scope: Scope) -> View:
        other = copy.copy(self)
        other.scope = scope
        other.cache = self._get_scope_cache(scope)
        other.memo = {}
        other._root = weakref.ref(self)
        return other

    def _get_scope_cache(self, scope: Scope) -> CacheDirectory:
        """Return the cache directory for `scope`.

        Tag edits do not affect words, so a word view's key omits them. A public view keeps them, because an added
        tag can make a later name public.
        """
        ignores_tag_edits = scope.subjects is Subjects.WORDS and scope.private
        decisions = [
            decision
            for decision in self.decisions
            if not ignores_tag_edits or affects_vocabulary(decision) or _excludes_posts(decision)
        ]
        return self.version.cache.open_child("view", (scope, _hash_decisions(decisions)))

    def _get_edited_tagging(self) -> Tagging:
        posts = self.get_posts()
        generated_parents = self.list_generated_parents()
        added_tags = self._list_added_tags() + generated_parents
        raw_tags = self.version.get_extended_raw_tags(posts, added_tags) if added_tags else posts.raw_tags
        edits = list_tag_edits(self.decisions)
        if not edits:
            return replace(posts.tagging, raw_tags=raw_tags) if added_tags else posts.tagging
        patch = self._get_edit_cache().get_or_build_entry(
            f"patch-{files.compute_short_hash(generated_parents)}",
            TaggingPatch,
            lambda _: build_patch(posts, raw_tags, edits),
            "Applying edits",
        )
        return replace(posts.tagging, raw_tags=raw_tags, patch=patch)

    def _get_edit_cache(self) -> CacheDirectory:
        edit_hash = _hash_decisions(list_tag_edits(self.decisions))
        return self.version.cache.open_child("edits", (self.scope.exact_urls, edit_hash))

    @memoized
    def _list_added_tags(self) -> list[str]:
        """Return the raw tags that occur only in edits."""
        if not (edits := list_tag_edits(self.decisions)):
            return []
        entry = self._get_edit_cache().get_or_build_entry(
            "added", _AddedTagsEntry, lambda _: _AddedTagsEntry(list_new_raw_tags(self.get_posts().raw_tags, edits))
        )
        return entry.raw_tags

    def list_generated_parents(self) -> list[str]:
        """Return the raw tags that occur only as a path prefix of a name that a rename assigned."""
        if not (prefixes := list_renamed_prefixes(self.decisions)):
            return []
        added_words = set(map(fold_text, self._list_added_tags()))
        raw_tags = self.get_posts().raw_tags
        return [name for name in prefixes if raw_tags.find_word(name) is None and fold_text(name) not in added_words]

    def _build_vocabulary(self) -> Vocabulary:
        tagging = self.get_tagging()
        loaded_tags = self.get_posts().raw_tags if self.scope.subjects is Subjects.TAGS else None
        normalization = self.version.get_normalization(tagging.raw_tags, self.scope.stemming, loaded_tags)
        if tagging.inflections and not self.scope.is_literal:
            normalization = tagging.inflections.join_groups(tagging.raw_tags, normalization)
        vocabulary = Vocabulary(tagging.raw_tags, normalization, self.scope.is_literal, self.scope.counts_parents)
        # Each step of a pruning is classified separately, so that one private tag does not unname all the others.
        decisions = [step for each in self.decisions for step in (each.steps if isinstance(each, Prune) else [each])]
        can_rename = [True] * len(decisions)
        if not self.scope.private:
            can_rename = privacy.get_privacy_filter(self.version, self.scope.exact_urls).mask_public_decisions(
                decisions
            )
            vocabulary.is_hidden_name = self.get_posts().is_private_name
        vocabulary.apply_decisions(decisions, can_rename)
        if not self.scope.private:
            vocabulary.retain_words(privacy.mask_public_words(self.get_posts(), tagging))
        vocabulary.nest_assigned_names(self.list_generated_parents() if self.scope.subjects is Subjects.TAGS else [])
        return vocabulary

    def _mine_topics(self, support: int) -> TopicsEntry:
        def build(builder: EntryBuilder) -> TopicsEntry:
            if suggestion := self.get_suggested_support(support):
                raise TooManyTopics(support, suggestion)
            try:
                return miner.build_topics(self.get_index(), support, self._iter_recent_topics(), builder)
            except TooManyTopics as error:
                self._cache_topic_limit_error(error)
                raise

        return self.cache.get_or_build_entry(f"topics-{support}", TopicsEntry, build, "Mining topics")

    def _find_recent_index(self) -> IndexEntry | None:
        """Return the most recently used index of this scope that has tags, such as the one before an edit."""
        if self.scope.subjects is Subjects.BOTH:
            # Its tagging is merged again for each view, so the loaded rows are not the same.
            return None
        entries = (other.find_entry("index", IndexEntry) for other in self.cache.list_siblings()[:_MAX_REUSED_VIEWS])
        return next(
            (entry for entry in entries if entry and entry.inputs.scope_key == self.scope.key and entry.totals.tags),
            None,
        )

    def _iter_recent_topics(self) -> Iterator[TopicsEntry]:
        """Yield the cached topics of the most recent views, such as the view before an edit."""
        for other in self.cache.list_siblings()[:_MAX_REUSED_VIEWS]:
            yield from filter(None, (other.find_entry(name, TopicsEntry) for name in other.list_names("topics-*")))

    def _cache_topic_limit_error(self, error: TooManyTopics) -> None:
        self.cache.get_or_build_entry(
            f"too-many-{error.support}", _TopicLimitEntry, lambda _: _TopicLimitEntry(error.suggestion)
        )
