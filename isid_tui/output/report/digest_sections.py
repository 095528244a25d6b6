"""Selects and orders the sections of a digest."""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, replace
from itertools import chain, islice

from isid_tui.api import Collection
from isid_tui.api.queries.period_posts import PeriodPosts, get_url_ids
from isid_tui.api.queries.period_subjects import iter_fallback_subjects, iter_subjects
from isid_tui.model.rows import NotedUrlRow
from isid_tui.model.settings import Count, Unit
from isid_tui.output.report.digest_candidates import (
    SectionCandidate,
    iter_pin_candidates,
    iter_subject_candidates,
    iter_trend_candidates,
    list_story_candidates,
)
from isid_tui.output.report.digest_changes import list_change_sections
from isid_tui.output.report.digest_links import LinkAllocator
from isid_tui.output.report.digest_model import DigestSection

_DEFAULT_SECTION_COUNT = 8
_MIN_SECTION_COUNT = 4
# By default a digest has this many subjects, however many news sections precede them.
_MIN_SUBJECT_COUNT = 3
_REVIEW_SUBJECT_COUNT = 5
# An incremental digest that spans several months has the trends of this many of the latest.
_MAX_TREND_MONTHS = 3


@dataclass(frozen=True)
class DigestOptions:
    """The parameters of `digest`. `max_sections` is None for the default limit, or 0 for none."""

    max_sections: int | None = None
    max_links: int = 5
    epsilon: float = 1.0
    count: Count | str | None = None


@dataclass(frozen=True)
class EarlierDigests:
    """The ids of the period's URLs that earlier digests covered, and a test for the links that they printed."""

    covered_url_ids: Set[int] = frozenset()
    was_printed: Callable[[NotedUrlRow], bool] = lambda _: False


class SectionSelector:
    """Selects sections in order of priority, which is also their priority for links and under an explicit limit."""

    def __init__(
        self, collection: Collection, posts: PeriodPosts, options: DigestOptions, earlier: EarlierDigests
    ) -> None:
        self._collection = collection.using(since=None, until=None)
        self._posts = posts
        self._options = options
        self._covered_url_ids = earlier.covered_url_ids
        self._new_posts = posts.without_urls(earlier.covered_url_ids)
        self._allocator = LinkAllocator(options.max_links, earlier.was_printed)

    def select_news_first(self) -> list[DigestSection]:
        """For a month or less: stories, trends, emerging stories, pinned topics, subjects and other links."""
        stories = self._allocate_stories(list_story_candidates(self._collection, self._posts))
        pins = list(iter_pin_candidates(self._new_posts))
        trends = (trend for trend in self._iter_trend_candidates() if all(trend.terms != pin.terms for pin in pins))
        news = [section for story, section in stories.items() if not story.is_emerging]
        pinned = list(map(self._allocator.allocate, pins))
        news += self._allocate_distinct(filter(self._has_new_links, trends), self._get_free_count(len(news)))
        news += [section for story, section in stories.items() if story.is_emerging]
        subjects = self._allocate_subjects(len(news) + len(pinned), _MIN_SUBJECT_COUNT)
        other_links = self._allocate_other_links(len(news) + len(pinned) + len(subjects))
        sections = [*news, *pinned, *subjects, *other_links]
        return self._apply_limit(sections, by_priority=[*pinned, *sections])

    def select_subjects_first(self) -> list[DigestSection]:
        """For a longer period: subjects, what grew and declined, stories in date order, and pinned topics."""
        stories = self._allocate_stories(list_story_candidates(self._collection, self._posts))
        pins = list(iter_pin_candidates(self._new_posts))
        pinned = list(map(self._allocator.allocate, pins))
        changes = [] if self._covered_url_ids else list_change_sections(self._collection, self._posts)
        # The biggest subjects are listed even if a story has the same name.
        self._allocator.reset_coverage(retained_terms=[pin.terms for pin in pins])
        other_count = len(stories) + len(pinned) + len(changes)
        subjects = self._allocate_subjects(other_count, _REVIEW_SUBJECT_COUNT, max_default_count=_REVIEW_SUBJECT_COUNT)
        other_links = self._allocate_other_links(other_count + len(subjects))
        dated_stories = [stories[story] for story in sorted(stories, key=lambda story: story.start)]
        sections = [*subjects, *changes, *dated_stories, *pinned, *other_links]
        leading_sections = [*pinned, *subjects[:_MIN_SUBJECT_COUNT], *changes, *stories.values()]
        return self._apply_limit(sections, by_priority=[*leading_sections, *sections])

    def _iter_trend_candidates(self) -> Iterator[SectionCandidate]:
        posts = self._posts
        if not len(posts.cluster):
            return
        months = map(posts.with_period, posts.list_periods(Unit.MONTH)[-_MAX_TREND_MONTHS:])
        for period in [posts] if posts.unit else months:
            for trend in iter_trend_candidates(self._collection, period, self._options.epsilon, self._options.count):
                if posts.unit:
                    yield trend
                else:
                    yield replace(
                        trend, sentence=f"{period.label}: {trend.sentence}", cluster=posts.restrict(trend.cluster)
                    )

    def _has_new_links(self, candidate: SectionCandidate) -> bool:
        return not get_url_ids(candidate.cluster) <= self._covered_url_ids

    def _get_free_count(self, section_count: int) -> int | None:
        """Returns how many optional sections may follow `section_count` others, or None if any number may."""
        if self._options.max_sections == 0:
            return None
        return max(0, (self._options.max_sections or _DEFAULT_SECTION_COUNT) - section_count)

    def _allocate_stories(self, candidates: list[SectionCandidate]) -> dict[SectionCandidate, DigestSection]:
        """Returns the sections in the order of `candidates`."""
        candidates = list(filter(self._has_new_links, candidates))
        required = [story for story in candidates if story.is_required]
        # A large story often contains a small one's links, so the small one is allocated first.
        sections = {
            story: self._allocator.allocate(story) for story in sorted(required, key=lambda story: len(story.cluster))
        }
        for story in candidates:
            is_optional = not story.is_required and self._get_free_count(len(sections)) != 0
            if is_optional and (section := self._allocator.allocate_if_distinct(story)):
                sections[story] = section
        names = [section.name for section in sections.values() if section.links]
        # A story without links of its own is redundant if another section's heading contains its name.
        return {
            story: section
            for story in candidates
            if (section := sections.get(story)) and (section.links or all(story.name not in name for name in names))
        }

    def _allocate_distinct(self, candidates: Iterable[SectionCandidate], max_count: int | None) -> list[DigestSection]:
        return list(islice(filter(None, map(self._allocator.allocate_if_distinct, candidates)), max_count))

    def _allocate_subjects(
        self, other_count: int, min_default_count: int, max_default_count: int = _DEFAULT_SECTION_COUNT
    ) -> list[DigestSection]:
        """The default counts apply without an explicit limit. `other_count` is the number of other sections."""
        posts = self._new_posts
        max_count = self._get_free_count(other_count)
        if max_count is not None:
            max_count = max(max_count, min_default_count)
            if self._options.max_sections is None:
                max_count = min(max_count, max_default_count)
        sections = self._allocate_distinct(iter_subject_candidates(iter_subjects(posts), posts), max_count)
        missing_count = _MIN_SECTION_COUNT - other_count - len(sections)
        if missing_count > 0:
            self._allocator.reset_coverage()
            subjects = chain(iter_subjects(posts), iter_fallback_subjects(posts))
            sections += self._allocate_distinct(iter_subject_candidates(subjects, posts), missing_count)
        return sections

    def _allocate_other_links(self, other_count: int) -> list[DigestSection]:
        """Returns one section of the best remaining links, if they are ranked by popularity or sections are few."""
        posts = self._new_posts
        if other_count >= _MIN_SECTION_COUNT and not posts.has_popularity:
            return []
        name = "Other links" if other_count else "Links"
        sentence = "The most popular of the remaining links." if posts.has_popularity else "More from this period."
        section = self._allocator.allocate(SectionCandidate(name, sentence if other_count else "", posts.cluster))
        return [section] if section.links else []

    def _apply_limit(self, sections: list[DigestSection], by_priority: list[DigestSection]) -> list[DigestSection]:
        retained_ids = list(dict.fromkeys(map(id, by_priority)))[: self._options.max_sections or None]
        return [section for section in sections if id(section) in retained_ids]
