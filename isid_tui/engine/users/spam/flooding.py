"""Flooding: a burst of one user's posts that repeat the same tags, which other users do not give those URLs."""

from collections.abc import Iterator

import numpy as np

from isid_tui.engine.analysis.summaries import get_tag_statistics
from isid_tui.engine.index.selection import Selection
from isid_tui.engine.numeric import arrays, calendar
from isid_tui.engine.numeric.arrays import UNDATED, Array
from isid_tui.engine.users.spam.findings import SpamFinding, mask_confirmed_assignments
from isid_tui.engine.view import View

_WINDOW_DAYS = 7
_MIN_POST_COUNT = 30
# A burst has this multiple of the user's rate at other times, and of the upper quartile of all users' busiest windows.
_MIN_RATE_RATIO = 5
# The top tag is on this fraction of the posts, and the repeated tags make up this fraction of the assignments.
_MIN_UNIFORMITY = 0.8
_REPEATED_TAG_SHARE = 1 / 3
_MAX_CONFIRMED_FRACTION = 0.3
# The flood extends over adjacent posts with its top tag, up to a gap of this many days.
_MAX_GAP_DAYS = 2
_MAX_NAMED_TAGS = 3


def detect_flooding(view: View, housekeeping_tags: tuple[int, ...]) -> Iterator[SpamFinding]:
    """`view` must index tags. `housekeeping_tags`, such as the tag of an import, are ignored."""
    for user, first_day in zip(*_find_bursts(view), strict=True):
        user_posts = view.get_selection((), None, int(user))
        burst = user_posts.filter_posts((user_posts.days >= first_day) & (user_posts.days < first_day + _WINDOW_DAYS))
        tags = _find_repeated_tags(burst, housekeeping_tags)
        if len(tags) and not _is_ordinary_batch(view, burst, tags):
            yield _build_finding(view, int(user), int(first_day), tags)


def _find_bursts(view: View) -> list[Array]:
    """Returns the users whose busiest window is a burst, and the first day of each window."""
    index = view.get_index()
    if index.span is None:
        return [np.zeros(0, int)] * 2
    posts = index.posts
    is_dated = index.included_mask & (posts.day != UNDATED)
    keys, counts = arrays.count_unique(arrays.pack_keys(posts.user[is_dated], posts.day[is_dated]))
    offsets = arrays.compute_offsets(counts)
    window_counts = offsets[np.searchsorted(keys, keys + _WINDOW_DAYS)] - offsets[:-1]
    user, day = arrays.unpack_keys(keys)
    peaks = arrays.argmax_by_group(user, np.arange(len(keys)), window_counts, len(posts.users))
    user, day, peak_counts = arrays.select_rows(peaks[peaks >= 0], user, day, window_counts)
    other_windows = max(1, (index.span.last - index.span.first) / _WINDOW_DAYS - 1)
    own_rate = (index.user_post_counts[user] - peak_counts) / other_windows
    baseline_rate = np.maximum(own_rate, np.quantile(peak_counts, 0.75, method="lower"))
    return arrays.select_rows(peak_counts >= np.maximum(_MIN_POST_COUNT, _MIN_RATE_RATIO * baseline_rate), user, day)


def _find_repeated_tags(burst: Selection, housekeeping_tags: tuple[int, ...]) -> Array:
    """Returns the tags that `burst` repeats, most frequent first. Returns none if its tags vary, as in an import."""
    _, assigned_tags = burst.index.get_visible_tags(burst.posts)
    tags, counts = arrays.count_unique(assigned_tags[~np.isin(assigned_tags, housekeeping_tags)])
    is_repeated = counts >= _REPEATED_TAG_SHARE * len(burst.posts)
    has_dominant_tag = counts.max(initial=0) >= _MIN_UNIFORMITY * len(burst.posts)
    if not has_dominant_tag or counts[is_repeated].sum() < _MIN_UNIFORMITY * counts.sum():
        return tags[:0]
    return tags[is_repeated][arrays.stable_argsort(counts[is_repeated], descending=True)]


def _is_ordinary_batch(view: View, burst: Selection, tags: Array) -> bool:
    """Whether `tags` is one personal label on links to various sites, or other users agree with the first of `tags`."""
    top_tag = int(tags[0])
    if len(tags) == 1 and get_tag_statistics(view).user_counts[top_tag] == 1 and not _is_one_own_site(view, burst):
        return True
    is_confirmed = mask_confirmed_assignments(view, burst.posts, np.full(len(burst.posts), top_tag))
    return bool(is_confirmed.mean() >= _MAX_CONFIRMED_FRACTION)


def _is_one_own_site(view: View, burst: Selection) -> bool:
    """Whether nearly all links of `burst` are to one site, and no other user saved them."""
    urls = burst.urls.ids
    own_urls = urls[burst.index.url_post_counts[urls] == 1]
    _, site_counts = arrays.count_unique(view.get_sites().site_of_url[own_urls])
    return bool(site_counts.max(initial=0) >= _MIN_UNIFORMITY * len(urls))


def _build_finding(view: View, user: int, first_day: int, tags: Array) -> SpamFinding:
    index = view.get_index()
    posts = view.get_selection((), None, user).posts
    posts = posts[index.postings.by_post.take(posts).mask_rows_containing(index.mask_tags(tags[:1]))]
    days = index.posts.day[posts]
    first_day, last_day = _extend_window(np.unique(days), first_day)
    posts = posts[(days >= first_day) & (days <= last_day)]
    names = ", ".join(index.get_names(tags[:_MAX_NAMED_TAGS]))
    start = calendar.format_day(first_day)
    period = f"on {start}" if first_day == last_day else f"in {last_day - first_day + 1} days from {start}"
    reason = f"{len(posts):,} links {period} repeat the {'tags' if len(tags) > 1 else 'tag'} {names}"
    return SpamFinding(user, len(posts) / (len(posts) + _MIN_POST_COUNT), reason, posts)


def _extend_window(days: Array, first_day: int) -> tuple[int, int]:
    """Returns the bounds of the runs of sorted `days` that overlap the window that starts on `first_day`."""
    run = np.cumsum(np.diff(days, prepend=days[0]) > _MAX_GAP_DAYS)
    run_days = days[np.isin(run, run[(days >= first_day) & (days < first_day + _WINDOW_DAYS)])]
    return int(run_days[0]), int(run_days[-1])
