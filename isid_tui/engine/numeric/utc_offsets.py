"""Vectorized UTC offsets. `zoneinfo` does not expose a zone's transitions, so they are found by bisection."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache

import numpy as np

from isid_tui.engine.numeric.arrays import Array

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECONDS_PER_SECOND = 1_000_000
# The IANA database has no two transitions of a zone within this interval.
_SAMPLE_INTERVAL_SECONDS = 86_400
# Transitions are computed and cached for one block of time at once.
_BLOCK_SECONDS = 512 * _SAMPLE_INTERVAL_SECONDS


def compute_utc_offsets(microseconds: Array, zone: tzinfo) -> Array:
    """Returns the UTC offset of `zone` at each of the Unix times `microseconds`, in microseconds."""
    if not len(microseconds):
        return microseconds
    seconds = microseconds // _MICROSECONDS_PER_SECOND
    blocks = range(seconds.min() // _BLOCK_SECONDS, seconds.max() // _BLOCK_SECONDS + 1)
    starts, offsets = np.array([interval for block in blocks for interval in _list_intervals(zone, block)]).T
    return offsets[np.searchsorted(starts, seconds, "right") - 1] * _MICROSECONDS_PER_SECOND


@cache
def _list_intervals(zone: tzinfo, block: int) -> list[tuple[int, int]]:
    """Returns (start time, offset), both in seconds, for each interval of `block` that has a constant offset."""
    start = block * _BLOCK_SECONDS
    intervals = [(start, _get_offset_seconds(zone, start))]
    for sample_start in range(start, start + _BLOCK_SECONDS, _SAMPLE_INTERVAL_SECONDS):
        sample_end = sample_start + _SAMPLE_INTERVAL_SECONDS
        offset = _get_offset_seconds(zone, sample_end)
        if offset != intervals[-1][1]:
            intervals.append((_find_transition(zone, range(sample_start, sample_end + 1), offset), offset))
    return intervals


def _find_transition(zone: tzinfo, seconds: range, new_offset: int) -> int:
    """Returns the first of the Unix times `seconds` at which `zone` has `new_offset`."""
    return seconds[bisect_left(seconds, True, key=lambda second: _get_offset_seconds(zone, second) == new_offset)]


def _get_offset_seconds(zone: tzinfo, second: int) -> int:
    offset = (_UNIX_EPOCH + timedelta(seconds=second)).astimezone(zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0
