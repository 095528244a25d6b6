"""An immutable state of a collection. A result references its snapshot, so later decisions cannot alter it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
lazy from rapidfuzz import fuzz, process

from isid_tui.engine.cache.memoize import Memo
from isid_tui.engine.mining.topics import Topics, compute_default_support
from isid_tui.engine.trends.user_cap import COMMUNITY_MIN_USERS
from isid_tui.engine.view import View
from isid_tui.model.decisions import Decision, MarkHousekeeping, MarkSubject, Pin, Rename, Unpin, iter_steps
from isid_tui.model.edits import AddTags, Marker
from isid_tui.model.errors import IsidError, NotFound, TooManyTopics
from isid_tui.model.settings import Count, Subjects
lazy from isid_tui.engine.housekeeping.detection import detect_housekeeping_tags
lazy from isid_tui.engine.privacy import PrivacyFilter, get_privacy_filter, mask_public_words
lazy from isid_tui.engine.text.tag_normalization import fold_text

# Below this fraction of tagged posts, tags are too sparse to represent the collection.
_MIN_TAGGED_FRACTION = 1 / 3
# An unknown tag name is compared with this many of the most frequent tags.
_MAX_SPELLING_CANDIDATES = 20_000


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Only `visible_decisions` may appear in a result: in a public view, the text of the others is private."""

    tag_view: View
    decisions: list[Decision]
    requested_support: int | None
    requested_subjects: Subjects | None
    memo: Memo = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.requested_support is not None and not 1 <= self.requested_support < 2**31:
            raise IsidError(f"Support is a number of posts, from 1 up, not {self.requested_support}.")

    @cached_property
    def subjects(self) -> Subjects:
        """The requested subjects. Defaults to words if few posts have tags and more have titles, else tags."""
        if self.requested_subjects:
            return self.requested_subjects
        index = self.tag_view.without_date_range().get_index()
        totals = index.totals
        if totals.tagged >= _MIN_TAGGED_FRACTION * totals.posts:
            return Subjects.TAGS
        titled_count = int(((index.posts.title >= 0) & index.included_mask).sum())
        return Subjects.WORDS if titled_count > totals.tagged or not totals.tagged else Subjects.TAGS

    @cached_property
    def view(self) -> View:
        """The view for `subjects`, in which topics, themes and clusters are computed."""
        return self.tag_view.with_subjects(self.subjects)

    def with_subjects(self, subjects: Subjects) -> Snapshot:
        return self if subjects is self.subjects else replace(self, requested_subjects=subjects)

    def get_subjects_note(self) -> str:
        """Returns a note if words were selected automatically instead of tags, else ""."""
        if self.requested_subjects or self.subjects is Subjects.TAGS:
            return ""
        return "Few links have tags, so these are words."

    @property
    def default_support(self) -> int:
        return compute_default_support(self.view.get_index().totals.tagged)

    @property
    def support(self) -> int:
        """The requested support, else the default, or a higher value if the default yields too many topics."""
        return self.requested_support or self.view.get_suggested_support(self.default_support) or self.default_support

    def get_topics(self) -> Topics:
        try:
            return self.view.get_topics(self.support)
        except TooManyTopics as error:
            if self.requested_support:
                raise
            return self.view.get_topics(error.suggestion)

    def get_support_note(self) -> str:
        """Returns a note if the support was raised automatically, else the result of `get_subjects_note`."""
        support = self.get_topics().support
        if self.requested_support or support == self.default_support:
            return self.get_subjects_note()
        return f"Support {self.default_support:,} makes too many topics, so these are at {support:,}."

    def without_date_range(self) -> Snapshot:
        return replace(self, tag_view=self.tag_view.without_date_range()) if self.tag_view.scope.days else self

    def without_decisions(self, *decision_types: type[Decision]) -> Snapshot:
        """Returns a snapshot that ignores all decisions of `decision_types`."""
        retained = [decision for decision in self.decisions if not isinstance(decision, decision_types)]
        if len(retained) == len(self.decisions):
            return self
        return replace(self, tag_view=View(self.tag_view.version, self.tag_view.scope, retained), decisions=retained)

    def get_default_count(self) -> Count:
        users = self.tag_view.without_date_range().get_index().totals.users
        # With fewer users, the number of new ones would mostly be 0 or 1.
        return Count.USERS if users >= COMMUNITY_MIN_USERS else Count.BOOKMARKS

    def explain_too_few_users(self, operation: str, min_user_count: int) -> str:
        """Returns a note if fewer than `min_user_count` users are in scope, else "". `operation` is its subject."""
        user_count = self.tag_view.get_index().totals.users
        if user_count >= min_user_count:
            return ""
        found = "these links are all one person's" if user_count == 1 else f"there are {user_count} here"
        return f"{operation} needs at least {min_user_count} users to compare, and {found}."

    def get_privacy_filter(self) -> PrivacyFilter:
        return get_privacy_filter(self.tag_view.version, self.tag_view.scope.exact_urls)

    def is_private_name(self, name: str) -> bool:
        posts = self.tag_view.get_posts()
        return self.get_privacy_filter().is_private_name(name) if posts.has_private else posts.is_private_name(name)

    @cached_property
    def has_added_private_tags(self) -> bool:
        """Whether a decision assigns a tag name that is private in the format of some source."""
        names = [tag for step in iter_steps(self.decisions) if isinstance(step, AddTags) for tag, _ in step.links]
        names += [decision.to for decision in self.decisions if isinstance(decision, Rename)]
        return any(map(self.tag_view.get_posts().is_private_name, names))

    @cached_property
    def has_private(self) -> bool:
        """Whether the library contains any private post, tag or decision."""
        if self.tag_view.get_posts().has_private:
            return True
        return bool(self.decisions) and not all(self.get_privacy_filter().mask_public_decisions(self.decisions))

    @cached_property
    def visible_decisions(self) -> dict[int, Decision]:
        """The decisions that this view may display, keyed by their 1-based numbers."""
        numbered = {
            number: decision for number, decision in enumerate(self.decisions, 1) if not isinstance(decision, Marker)
        }
        if self.tag_view.scope.private or not numbered:
            return numbered
        is_public = self.get_privacy_filter().mask_public_decisions(self.decisions)
        return {number: decision for number, decision in numbered.items() if is_public[number - 1]}

    @cached_property
    def pins(self) -> dict[frozenset[int], str]:
        """The name of each pinned tag set, which may be empty."""
        pins: dict[frozenset[int], str] = {}
        for number, decision in enumerate(self.decisions, 1):
            if isinstance(decision, Pin | Unpin) and (tags := self.find_tag_ids(decision.tags)):
                pins.pop(tags, None)
                if isinstance(decision, Pin) and number in self.visible_decisions:
                    pins[tags] = decision.name
        return pins

    @cached_property
    def pinned_topics(self) -> dict[int, str]:
        """The name of each pinned topic, by its id."""
        pinned = {}
        for tags, name in self.pins.items():
            if (topic := self.get_topics().find_closure(list(tags))) is not None:
                pinned[topic] = name
        return pinned

    def get_housekeeping_reasons(self, view: View) -> dict[int, str]:
        """Maps the id in `view` of each housekeeping tag to the reason. A view of words has none."""
        if view.scope.subjects is Subjects.WORDS:
            return {}
        index = view.get_index()
        reasons = self._housekeeping_reasons_by_name.items()
        return {tag: reason for name, reason in reasons if (tag := index.find_tag(name)) is not None}

    def get_housekeeping_tags(self, view: View) -> tuple[int, ...]:
        """Returns the sorted ids in `view` of the housekeeping tags."""
        return tuple(sorted(self.get_housekeeping_reasons(view)))

    @cached_property
    def _housekeeping_reasons_by_name(self) -> dict[str, str]:
        """The detections over the whole history, overruled by decisions."""
        view = self.tag_view.without_date_range().with_subjects(Subjects.TAGS)
        index = view.get_index()
        reasons = dict(detect_housekeeping_tags(view).reasons)
        for decision in iter_steps(self.visible_decisions.values()):
            is_mark = isinstance(decision, MarkHousekeeping | MarkSubject)
            if is_mark and (tag := index.find_tag(decision.referenced_tags[0])) is not None:
                reasons.pop(tag, None)
                if isinstance(decision, MarkHousekeeping):
                    reasons[tag] = "marked by a decision"
        return dict(zip(index.get_names(np.array(list(reasons), int)), reasons.values(), strict=True))

    def find_tag_ids(self, names: Iterable[str]) -> frozenset[int] | None:
        """Returns the tag ids of `names`, or None if any name is unknown."""
        tags = [self.view.get_index().find_tag(name) for name in names]
        if None in tags:
            return None
        return frozenset(tag for tag in tags if tag is not None)

    def get_tag_id(self, name: str) -> int:
        if (tag_id := self.view.get_index().find_tag(name)) is None:
            raise NotFound(self._explain_missing_tag(name))
        return tag_id

    def get_tag_ids(self, names: Iterable[str]) -> list[int]:
        """Returns the sorted tag ids of `names`, or raises NotFound. A name may be a topic label: "a + b"."""
        index = self.view.get_index()
        tags: set[int] = set()
        for name in names:
            parts = name.split(" + ") if index.find_tag(name) is None else [name]
            tags.update(map(self.get_tag_id, parts))
        return sorted(tags)

    def get_url_id(self, url: str) -> int:
        if (url_id := self.tag_view.get_posts().find_url(url.strip())) is None:
            raise NotFound(f"No post has the URL {url}. isid search finds URLs by any part.")
        return url_id

    def get_user_id(self, name: str) -> int:
        if (user_id := self.tag_view.get_posts().users.find(name.strip())) is None:
            raise NotFound(f"There is no user {name}. isid search finds users by any part of their name.")
        return user_id

    def _explain_missing_tag(self, name: str) -> str:
        index = self.view.get_index()
        if index.scope.subjects is Subjects.WORDS:
            return f"No title has the word {name}, or it is hidden or a stop word. For tags, use --subjects tags."
        word = index.tagging.raw_tags.find_word(name)
        if word is not None and fold_text(name) not in map(fold_text, self.view.list_generated_parents()):
            if not index.scope.private and not mask_public_words(index.posts, index.tagging)[word]:
                return f"The tag {name} is private. To include it, use --private."
            is_only_a_parent = index.scope.is_literal and word in index.tagging.raw_tags.list_implicit_words()
            if not is_only_a_parent:
                return f"The tag {name} is hidden or a stop word. See isid decisions, or use --stemming none."

        [in_use] = index.counts[:_MAX_SPELLING_CANDIDATES].nonzero()
        closest_match = process.extractOne(fold_text(name), index.get_names(in_use), scorer=fuzz.ratio, score_cutoff=75)
        hint = f"Did you mean {closest_match[0]}?" if closest_match else "isid tags lists them."
        return f"There is no tag {name}. {hint}"
