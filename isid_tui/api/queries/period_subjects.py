"""The main subjects of a period, and the subjects whose share differs between two periods."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from isid_tui.api.cluster import Cluster
from isid_tui.api.queries.period_posts import PeriodPosts, make_topic_names
from isid_tui.engine.analysis.comparison import TagComparison
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric import arrays
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.text.file_names import is_format_or_host
from isid_tui.engine.text.tag_normalization import fold_text, make_loose_key
from isid_tui.model.settings import Subjects

# Names of a link's format, genre or status.
_FORMAT_NAMES = make_topic_names(
    *"""announce announcement article ask audio blog blogpost book document documentation ebook event guide howto
    interview library link list meta misc news other paper person podcast post presentation quote read readlater
    reference release releasenote resource screencast show slide talk todo tool toread tutorial unread video
    webservice まとめ スライド 動画 書籍 記事""".split()
)
# A term on more than this fraction of a period's posts does not distinguish any of them.
_MAX_PERIOD_FRACTION = 0.8
# A term on more than this fraction of the posts at all dates is too broad to characterize a period.
_MAX_HISTORY_FRACTION = 1 / 3
_MIN_TAGGED_FRACTION = 1 / 3
_MAX_CANDIDATES = 80
_MAX_WEIGHTED_TERMS = 320
_MIN_TAG_POST_COUNT = 2
# Two titles often share a word by chance.
_MIN_WORD_POST_COUNT = 3
# A word that is also a tag somewhere in the collection is more likely to be a subject.
_TAG_WORD_WEIGHT = 3
_MIN_Z_SCORE = 3
_MIN_COMPARED_POSTS = 30
_MIN_SHARE_RATIO = 1.3
# Beyond this ratio a tag may have been introduced or retired, so the titles must confirm the change.
_MAX_UNCONFIRMED_RATIO = 4
_MIN_WORD_RATIO = 2
# The titles are evidence only if the tag's name has this fraction of the tag's share.
_MIN_WORD_SHARE_FRACTION = 0.2


@dataclass(frozen=True)
class PeriodSubject:
    """A tag or a word, with its posts in the period."""

    name: str
    cluster: Cluster
    is_word: bool
    is_broad: bool


@dataclass(frozen=True)
class ShareChange:
    """The shares are of the posts that have any tag, or any word."""

    name: str
    earlier_share: float
    later_share: float


def is_format_name(name: str) -> bool:
    """Whether `name` describes a link's format, genre or host, and not its subject."""
    return make_loose_key(name) in _FORMAT_NAMES or is_format_or_host(fold_text(name))


def iter_subjects(posts: PeriodPosts) -> Iterator[PeriodSubject]:
    """Yields the period's subjects, best first: tags by post count, or words if few of its posts are tagged."""
    for subject in _iter_terms(posts, _choose_term_source(posts)):
        if _is_specific(posts, subject) and not subject.is_broad:
            yield subject


def iter_fallback_subjects(posts: PeriodPosts) -> Iterator[PeriodSubject]:
    """Yields the broad terms, then the other term source's terms, then the formats and the terms on most posts."""
    source = _choose_term_source(posts)
    other_source = Subjects.TAGS if source is Subjects.WORDS else Subjects.WORDS
    yield from (subject for subject in _iter_terms(posts, source) if _is_specific(posts, subject))
    yield from (subject for subject in _iter_terms(posts, other_source) if _is_specific(posts, subject))
    yield from (subject for subject in _iter_terms(posts, source) if not _is_specific(posts, subject))


def list_share_changes(earlier: PeriodPosts, later: PeriodPosts) -> list[ShareChange]:
    """Returns the subjects whose share differs significantly between two periods, the most significant first."""
    source = _choose_term_source(later)
    before = earlier.select_terms(source)
    after = later.select_terms(source)
    if min(np.count_nonzero(selection.post_tags.sizes) for selection in (before, after)) < _MIN_COMPARED_POSTS:
        return []
    comparison = TagComparison.from_selections(after, before)
    z_scores = np.abs(comparison.z_score)
    rows = np.flatnonzero((z_scores >= _MIN_Z_SCORE) & _mask_subjects(later, source, comparison.tag))
    rows = rows[np.argsort(-z_scores[rows], kind="stable")][:_MAX_CANDIDATES]
    # If posts get more tags, every tag's share of posts rises, so its share of assignments must change too.
    assignment_ratio = len(after.post_tags.values) / len(before.post_tags.values)
    changes = []
    for row, name in zip(rows.tolist(), after.index.get_names(comparison.tag[rows]), strict=True):
        change = ShareChange(name, float(comparison.share_b[row]), float(comparison.share_a[row]))
        ratio = (comparison.posts_a[row] + 0.5) / (comparison.posts_b[row] + 0.5) / assignment_ratio
        exponent = np.sign(comparison.z_score[row])
        if is_format_name(name) or ratio**exponent < _MIN_SHARE_RATIO:
            continue
        is_abrupt = source is Subjects.TAGS and ratio**exponent > _MAX_UNCONFIRMED_RATIO
        if not is_abrupt or _is_confirmed_by_titles(change, earlier, later):
            changes.append(change)
    return changes


def _is_confirmed_by_titles(change: ShareChange, earlier: PeriodPosts, later: PeriodPosts) -> bool:
    """Whether the tag's name, as a word of titles and notes, changed in the same direction as the tag."""
    sides = (earlier, later) if change.later_share > change.earlier_share else (later, earlier)
    low_share, high_share = (len(side.cluster.with_words(change.name)) / len(side.cluster) for side in sides)
    min_share = _MIN_WORD_SHARE_FRACTION * max(change.earlier_share, change.later_share)
    return high_share >= max(min_share, _MIN_WORD_RATIO * low_share)


def _choose_term_source(posts: PeriodPosts) -> Subjects:
    if posts.topic.snapshot.requested_subjects is Subjects.WORDS:
        return Subjects.WORDS
    tags = posts.select_terms(Subjects.TAGS).post_tags
    is_subject = _mask_subjects(posts, Subjects.TAGS, tags.values)
    tagged_count = len(np.unique(arrays.expand_row_indices(tags.sizes)[is_subject]))
    return Subjects.TAGS if tagged_count >= _MIN_TAGGED_FRACTION * len(posts.cluster) else Subjects.WORDS


def _is_specific(posts: PeriodPosts, subject: PeriodSubject) -> bool:
    return len(subject.cluster) <= _MAX_PERIOD_FRACTION * len(posts.cluster) and not is_format_name(subject.name)


def _mask_subjects(posts: PeriodPosts, source: Subjects, terms: Array) -> Array:
    """Returns a mask of the `terms` that are neither housekeeping tags nor names of the topic itself."""
    snapshot = posts.topic.snapshot
    view = snapshot.tag_view.with_subjects(source)
    own_terms = [term for name in posts.topic_tags if (term := view.get_index().find_tag(name)) is not None]
    return ~np.isin(terms, [*own_terms, *snapshot.get_housekeeping_tags(view)])


def _iter_terms(posts: PeriodPosts, source: Subjects) -> Iterator[PeriodSubject]:
    selection = posts.select_terms(source)
    terms, counts = selection.tags
    is_word = source is Subjects.WORDS
    min_count = _MIN_WORD_POST_COUNT if is_word else _MIN_TAG_POST_COUNT
    terms, counts = arrays.select_rows((counts >= min_count) & _mask_subjects(posts, source, terms), terms, counts)
    order = np.argsort(-counts, kind="stable")[:_MAX_WEIGHTED_TERMS]
    terms = terms[order]
    names = selection.index.get_names(terms)
    weights = _weigh_words(posts, selection, terms, counts[order]) if is_word else counts[order]
    snapshot = posts.topic.snapshot.with_subjects(source)
    for row in np.argsort(-weights, kind="stable")[:_MAX_CANDIDATES].tolist():
        if make_topic_names(names[row]) <= make_topic_names(*posts.topic_tags) or names[row].isdecimal():
            continue
        term_posts = selection.index.postings.by_tag[terms[row]]
        _, has_term = arrays.search_sorted(term_posts, selection.posts)
        _, is_in_topic = arrays.search_sorted(posts.topic.selection.posts, term_posts)
        is_broad = bool(is_in_topic.sum() > _MAX_HISTORY_FRACTION * len(posts.topic))
        cluster = replace(posts.cluster, snapshot=snapshot, selection=selection.filter_posts(has_term), tag_ids=())
        yield PeriodSubject(names[row], cluster, is_word, is_broad)


def _weigh_words(posts: PeriodPosts, selection: Selection, words: Array, counts: Array) -> Array:
    """Weights `counts` by the log of each word's lift, since the most frequent words are seldom subjects."""
    index = selection.index
    lift = counts / max(1, len(selection.posts)) / (index.counts[words] / index.totals.posts)
    tag_index = posts.topic.snapshot.tag_view.get_index()
    tags = map(tag_index.find_tag, index.get_names(words))
    is_tag = np.array([tag is not None and tag_index.counts[tag] >= _MIN_TAG_POST_COUNT for tag in tags], bool)
    return counts * np.log1p(lift) * np.where(is_tag, _TAG_WORD_WEIGHT, 1)
