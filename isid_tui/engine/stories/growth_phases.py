"""Presents long-term growth and decline as phases, for the lists of rising and faded stories."""

from collections.abc import Iterator

import numpy as np

from isid_tui.engine.cache.memoize import memoized
from isid_tui.engine.growth.estimation import NO_PEAK, GrowthEstimates, GrowthKind, estimate_growth
from isid_tui.engine.index.tag_index import TagIndex
from isid_tui.engine.numeric import calendar
from isid_tui.engine.numeric.arrays import Array
from isid_tui.engine.stories.gaps import mask_gap_months
from isid_tui.engine.stories.records import StoryRecord, Term
from isid_tui.engine.stories.timeline import Timeline, get_timeline
from isid_tui.engine.text.tag_normalization import make_loose_key
from isid_tui.engine.view import View
from isid_tui.model.settings import StoryKind, StoryState, Subjects, Unit

# Words are added if there are fewer tags than this, or if less than this fraction of the posts has one.
_MIN_TAG_COUNT = 200
_MIN_TAGGED_FRACTION = 1 / 3
# A phase is the time in which the smoothed share is this fraction of the way from its low end to its maximum.
_LEVEL_FRACTION = 0.25
_MIN_POST_COUNT = 3


@memoized
def get_timeline_with_growth(view: View, excluded_tags: tuple[int, ...]) -> Timeline:
    """Returns `get_timeline`, followed by a phase for each growing or declining term that no story covers."""
    timeline = get_timeline(view, excluded_tags)
    records = [timeline.get_record(story) for story in range(len(timeline.kind))]
    covered_keys = {
        make_loose_key(term.get_name(view))
        for record in records
        if record.kind is StoryKind.PHASE
        for term in record.terms
    }
    covered_keys |= {make_loose_key(Term(Subjects.TAGS, tag).get_name(view)) for tag in excluded_tags}
    for name, record in _iter_growth_phases(view):
        if make_loose_key(name) not in covered_keys and not _is_mostly_one_story(record.posts, timeline):
            covered_keys.add(make_loose_key(name))
            records.append(record)
    return Timeline.from_records(records, view.get_posts())


def _is_mostly_one_story(posts: Array, timeline: Timeline) -> bool:
    shared_counts = timeline.posts.filter_values(np.isin(timeline.posts.values, posts)).sizes
    return bool(2 * shared_counts.max(initial=0) > len(posts))


def _iter_growth_phases(view: View) -> Iterator[tuple[str, StoryRecord]]:
    totals = view.get_index().totals
    has_few_tags = totals.tags < _MIN_TAG_COUNT or totals.tagged < _MIN_TAGGED_FRACTION * totals.posts
    for subjects in (Subjects.TAGS, Subjects.WORDS) if has_few_tags else (Subjects.TAGS,):
        growth_view = view.with_subjects(subjects)
        if (estimates := estimate_growth(growth_view, None)) is None:
            continue
        index = view.with_expanded_subjects(subjects).get_index()
        is_current = (estimates.peak == NO_PEAK) & (estimates.end == len(estimates.axis) - 1)
        rows = np.flatnonzero(
            (estimates.kind == GrowthKind.FALLING) | ((estimates.kind == GrowthKind.RISING) & is_current)
        )
        for row, name in zip(rows.tolist(), growth_view.get_index().get_names(estimates.item[rows]), strict=True):
            item = index.find_tag(name)
            if item is not None and (record := _build_record(index, item, estimates, row)):
                yield name, record


def _build_record(index: TagIndex, item: int, estimates: GrowthEstimates, row: int) -> StoryRecord | None:
    """A rise lasts from its last low period to the end, and a decline from the start to its last high period."""
    axis = estimates.axis
    is_rising = estimates.kind[row] == GrowthKind.RISING
    low_share = (estimates.start_share if is_rising else estimates.end_share)[row]
    start = estimates.start[row]
    shares = axis.smooth_shares(estimates.counts[row][None])[0][start : estimates.end[row] + 1]
    is_high = shares >= low_share + _LEVEL_FRACTION * (shares.max() - low_share)
    periods = start + np.flatnonzero(is_high)
    if is_rising:
        periods = np.arange(start + np.flatnonzero(~is_high[:-1]).max(initial=-1) + 1, len(axis))
    if not len(periods):
        return None
    posts = index.postings.by_tag[item]
    period = axis.index_by_day[index.posts.day[posts]]
    posts = posts[(period >= periods[0]) & (period <= periods[-1])]
    if len(posts) < _MIN_POST_COUNT:
        return None
    posts = _select_segment(index, estimates, posts, is_last=is_rising)
    first = int(index.posts.day[posts].min())
    last = int(index.posts.day[posts].max())
    return StoryRecord(
        terms=[Term(index.scope.subjects, item)],
        kind=StoryKind.PHASE,
        state=StoryState.RISING if is_rising else StoryState.FADED,
        first_day=first,
        last_day=last,
        posts=posts,
        expected_count=low_share * index.tagged_by_day[first : last + 1].sum(),
        q_value=estimates.q_value[row],
        annual_change=estimates.annual_change[row],
    )


def _select_segment(index: TagIndex, estimates: GrowthEstimates, posts: Array, is_last: bool) -> Array:
    """Returns the `posts` between two gaps in the data: the last such segment, or else the one with the most."""
    span = estimates.axis.span
    days = slice(span.first, span.last + 1)
    month_by_day = calendar.get_period_by_day(Unit.MONTH)
    is_gap = mask_gap_months(np.bincount(month_by_day[days], index.tagged_by_day[days]))
    segment = np.cumsum(is_gap)[month_by_day[index.posts.day[posts]]]
    return posts[segment == (segment.max() if is_last else np.bincount(segment).argmax())]
