"""Detects housekeeping tags from their usage."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from isid_tui.engine.cache import CacheEntry
from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.housekeeping.association import AssociationTest
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import arrays, calendar
from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.numeric.sampling import sample_ids
from isid_tui.engine.view import View
lazy from isid_tui.engine.text.tag_normalization import fold_text, make_loose_key

# The numbers of most frequent tags whose names are read, and that are tested whatever their names.
_MAX_NAMED_TAG_COUNT = 20_000
_MAX_TESTED_TAG_COUNT = 200
# A tag is a subject if this fraction of a sample of its titles contains its name.
_MIN_MENTION_FRACTION = 0.1
_TITLE_SAMPLE_SIZE = 100
# The fraction of its posts with an associated feature that makes a tag a subject: with and without other evidence.
_MIN_ASSOCIATED_FRACTION = 0.4
_MIN_ASSOCIATED_FRACTION_WITHOUT_EVIDENCE = 0.02
# The minimum post count of a tag with each kind of evidence.
_MIN_COUNT_WITH_NAME = 5
_MIN_COUNT_IN_INTERVAL = 50
_MIN_COUNT_WITHOUT_EVIDENCE = 120
# Without other evidence, one user must have assigned this fraction of a tag's posts.
_MIN_TOP_USER_FRACTION = 0.8
# A broad subject takes the position of another tag, so its posts have fewer other tags than the mean tag count.
# A status tag is additional, or stands alone. These bound the ratio of the two for a subject.
_SUBJECT_TAG_COUNT_RATIOS = (0.1, 0.9)
# A tag covers an interval if it is on this fraction of the interval's posts, which include most of its own.
_MIN_COVERAGE = 0.85
# A lack of association is evidence only if the test detects one for this fraction of at least this many smaller tags.
_MIN_CONTROL_FRACTION = 0.75
_MIN_CONTROL_COUNT = 4
_MAX_CONTROL_COUNT = 20
_MIN_CONTROL_POST_COUNT = 20
_NAMESPACE = re.compile(r"([^\W\d]+[:=])(?=[^:/])")
_WORKFLOW_NAMESPACE = re.compile(r"(via|from|for|has|is|src|source|status|system|import|imported)[:=]")
# Matched against the whole name, with spaces in place of punctuation.
_WORKFLOW_NAME = re.compile(
    r"(to|2) ?(read|do|watch|listen|check|try|sort|tag|review|print)|(read|watch) ?(it )?later|reading ?list"
    r"|(un)(read|sorted|tagged|filed|labell?ed|categori[sz]ed)|no ?tags?|inbox|later|starred|archived"
    r"|via .+|(.+ )?imported( .+)?|import( \d.*)?|ifttt|zapier"
)


@dataclass(frozen=True, eq=False)
class HousekeepingTags(CacheEntry):
    """`reasons` maps each detected tag id to the evidence for it."""

    reasons: dict[int, str]


@memoized
def detect_housekeeping_tags(view: View) -> HousekeepingTags:
    """Returns the cached detections of `view`, which must be a tag view without a date range."""
    return view.cache.get_or_build_entry(
        "housekeeping", HousekeepingTags, lambda _: HousekeepingTags(_Detector(view).detect_tags()), "Classifying tags"
    )


def list_rare_workflow_tags(index: TagIndex) -> list[int]:
    """Returns the tags that are named like a status or an origin, and have too few posts to be tested.

    `import` is omitted, since it is as often a subject.
    """
    tags = np.flatnonzero((index.counts > 0) & (index.counts < _MIN_COUNT_WITH_NAME))
    names = map(fold_text, index.get_names(tags))
    return [tag for tag, name in zip(tags.tolist(), names, strict=True) if _is_workflow_name(name) and name != "import"]


class _Detector:
    def __init__(self, view: View) -> None:
        index = self._index = view.get_index()
        tags = np.flatnonzero(index.counts[:_MAX_NAMED_TAG_COUNT])
        self._names = dict(zip(tags.tolist(), map(fold_text, index.get_names(tags)), strict=True))
        self._tested_tags = np.flatnonzero(index.counts[:_MAX_TESTED_TAG_COUNT] >= _MIN_COUNT_IN_INTERVAL).tolist()
        self._workflow_tags = [tag for tag, name in self._names.items() if _is_workflow_name(name)]
        self._test = AssociationTest(view, np.array(self._workflow_tags, int))
        self._associations: dict[tuple[int, float], bool] = {}

    def detect_tags(self) -> dict[int, str]:
        reasons = {}
        for tag in self._tested_tags:
            if reason := self._describe_interval_tag(tag) or self._describe_independent_tag(tag):
                reasons[tag] = reason
        for tag in self._workflow_tags:
            if tag not in reasons and self._lacks_subject([tag]):
                reasons[tag] = "named like a status or an origin, and its links share no subject"
        return self._detect_namespaces(reasons) | reasons

    def _detect_namespaces(self, reasons: dict[int, str]) -> dict[int, str]:
        """Tests the tags of each namespace together, since most are too rare to be tested alone."""
        tags_by_prefix = defaultdict(list)
        for tag, name in self._names.items():
            if match := _NAMESPACE.match(name):
                tags_by_prefix[match[1]].append(tag)
        detected: dict[int, str] = {}
        for prefix, tags in tags_by_prefix.items():
            counts = self._index.counts[tags]
            is_mostly_detected = 2 * counts[[tag in reasons for tag in tags]].sum() > counts.sum()
            if is_mostly_detected or (_WORKFLOW_NAMESPACE.match(prefix) and self._lacks_subject(tags)):
                detected |= dict.fromkeys(tags, f"in the namespace {prefix} whose links share no subject")
        return detected

    def _lacks_subject(self, tags: list[int]) -> bool:
        """Sites are ignored, because an origin such as a feed determines them."""
        own_tags = np.array(tags)
        posts, _ = arrays.count_unique(self._index.postings.by_tag.take(own_tags).values)
        return not (
            len(posts) < _MIN_COUNT_WITH_NAME
            or self._is_mentioned(tags[0])
            or self._test.is_associated(posts, own_tags, _MIN_ASSOCIATED_FRACTION, uses_sites=False)
        )

    def _describe_interval_tag(self, tag: int) -> str:
        """Returns the reason if `tag` is on nearly all posts of an interval, whatever their subjects, or else ""."""
        index = self._index
        posts = index.postings.by_tag[tag]
        if index.span is None or 2 * len(posts) > index.totals.posts:
            return ""  # With fewer posts outside the tag than in it, the association test has too little power.
        days = slice(index.span.first, index.span.last + 1)
        tag_counts = np.bincount(index.posts.day[posts], minlength=UNDATED + 1)[days]
        interval = _find_max_interval(tag_counts - _MIN_COVERAGE * index.posts_by_day[days])
        count = tag_counts[interval].sum()
        if count < max(_MIN_COUNT_IN_INTERVAL, len(posts) / 2) or not self._is_incoherent(
            tag, _MIN_ASSOCIATED_FRACTION
        ):
            return ""
        first, last = map(
            calendar.format_day, days.start + interval.start + np.flatnonzero(tag_counts[interval])[[0, -1]]
        )
        return f"on {count / index.posts_by_day[days][interval].sum():.0%} of all posts from {first} to {last}"

    def _describe_independent_tag(self, tag: int) -> str:
        """Returns the reason if `tag` is associated with nothing, unlike the smaller tags, or else ""."""
        counts = self._index.counts
        min_fraction = _MIN_ASSOCIATED_FRACTION_WITHOUT_EVIDENCE
        is_testable = _MIN_COUNT_WITHOUT_EVIDENCE <= counts[tag] <= self._index.totals.tagged / 2
        if not is_testable or not self._is_personal_addition(tag) or not self._is_incoherent(tag, min_fraction):
            return ""
        controls = tag + 1 + np.flatnonzero(counts[tag + 1 :][:_MAX_CONTROL_COUNT] >= _MIN_CONTROL_POST_COUNT)
        results = [self._is_associated(other, min_fraction) for other in controls.tolist()]
        has_power = len(results) >= _MIN_CONTROL_COUNT and np.mean(results) >= _MIN_CONTROL_FRACTION
        return "unrelated to every other tag, word and site" if has_power else ""

    def _is_personal_addition(self, tag: int) -> bool:
        """Whether `tag` is mostly one user's, and does not reduce the number of other tags on that user's posts."""
        index = self._index
        posts = index.postings.by_tag[tag]
        users, post_counts = arrays.run_length_encode(index.posts.user[posts])
        if post_counts.max() < _MIN_TOP_USER_FRACTION * len(posts):
            return False
        other_posts = np.setdiff1d(index.posts.find_by_user(users[post_counts.argmax()]), posts, assume_unique=True)
        tag_counts = index.postings.by_post.take(other_posts).sizes
        if not tag_counts.any():
            return False
        ratio = (index.postings.by_post.take(posts).sizes.mean() - 1) / tag_counts[tag_counts > 0].mean()
        low, high = _SUBJECT_TAG_COUNT_RATIOS
        return not low < ratio < high

    def _is_incoherent(self, tag: int, min_fraction: float) -> bool:
        return not self._is_associated(tag, min_fraction) and not self._is_mentioned(tag)

    def _is_associated(self, tag: int, min_fraction: float) -> bool:
        """Cached, because a tag is a control for each of the tags just above it in frequency."""
        if (tag, min_fraction) not in self._associations:
            posts = self._index.postings.by_tag[tag]
            self._associations[tag, min_fraction] = self._test.is_associated(posts, np.array([tag]), min_fraction)
        return self._associations[tag, min_fraction]

    def _is_mentioned(self, tag: int) -> bool:
        posts = self._index.posts
        title_ids = posts.title[sample_ids(self._index.postings.by_tag[tag], _TITLE_SAMPLE_SIZE)]
        key = make_loose_key(self._names[tag])
        mention_count = sum(key in make_loose_key(title) for title in posts.titles.take(title_ids[title_ids >= 0]))
        return bool(key) and mention_count >= max(2, _MIN_MENTION_FRACTION * len(title_ids))


def _is_workflow_name(name: str) -> bool:
    return bool(_WORKFLOW_NAMESPACE.match(name) or _WORKFLOW_NAME.fullmatch(re.sub(r"[\W_]+", " ", name).strip()))


def _find_max_interval(gains: Array) -> slice:
    mask = arrays.mask_max_subarrays(gains[None])[0]
    start = int(mask.argmax())
    return slice(start, start + int(mask.sum()))
