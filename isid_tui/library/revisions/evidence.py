"""Whether two sets of links are one collection at two times. docs/storage.md states the rules."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

NO_TIME = np.iinfo(np.int64).min
# The SQL expression for the key of `url`. Sketches stored by every release use this hash.
LINK_KEY_SQL = "('0x' || left(md5(url), 12))::BIGINT"
# The bookmarks that browsers, distributions and bookmark tools start with. Everybody has them, with the same times.
_DEFAULT_HOSTS = (
    r"((www|support|addons|en-us\.www)\.)?(mozilla\.(org|com)|firefox\.com)",
    r"((www|wiki|help|planet|start|docs|answers)\.)?(debian\.org|ubuntu\.com|fedoraproject\.org|linuxmint\.com)",
    r"go\.microsoft\.com|shaarli\.readthedocs\.io|(help\.)?vivaldi\.(com|net)",
)
IS_DEFAULT_BOOKMARK_SQL = f"regexp_matches(url, '^https?://({'|'.join(_DEFAULT_HOSTS)})(/|$)')"

_HIGH_OVERLAP = 0.9
# Numbers of distinct save times that two sets share: enough to rule out coincidence, to outweigh the different
# names of two files in one directory, and to be conclusive however much else has changed.
_MIN_SHARED_TIMES = 3
_MIN_SHARED_TIMES_FOR_SIBLINGS = 6
_CONCLUSIVE_SHARED_TIMES = 20
_VERSION_PATTERN = re.compile(
    r"\d\d?[-_.]\d\d?[-_.]\d{2,4}|(?<!\d)(19|20)\d\d[\dt_.:-]*|\(\d+\)|(?<![a-z])(copy|old(er)?|new(er)?)(?![a-z])",
    re.I,
)


class NamePrior(Enum):
    """The relation between two file names. It only sets the overlap that a match requires."""

    # One name or path, or names that differ only in a date, a copy's number, or a word such as old.
    RELATED = auto()
    UNRELATED = auto()
    # Unrelated names, of which one is in a directory or an archive. That is usually a team's.
    SIBLINGS = auto()


def are_names_related(first: str, second: str) -> bool:
    first_key, second_key = (
        re.sub(r"[\W_]+", "", _VERSION_PATTERN.sub("", name)).casefold() for name in (first, second)
    )
    return first_key == second_key


@dataclass(frozen=True, eq=False)
class LinkSet:
    """Both arrays have shape (url_count,), and are sorted by `keys`."""

    keys: NDArray[np.int64]
    # When it was first saved, in seconds since 1970, or NO_TIME.
    times: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def latest_time(self) -> int:
        return int(self.times.max(initial=NO_TIME))

    @property
    def is_dated(self) -> bool:
        return 2 * int(np.count_nonzero(self.times != NO_TIME)) > len(self)

    def select(self, mask: NDArray[np.bool_]) -> Self:
        return type(self)(self.keys[mask], self.times[mask])

    def subtract(self, other: LinkSet) -> Self:
        return self.select(~np.isin(self.keys, other.keys))


class _Overlap(NamedTuple):
    shared: int
    first_size: int
    second_size: int

    @property
    def fraction_of_smaller(self) -> float:
        return self.shared / min(self.first_size, self.second_size)

    @property
    def fraction_of_larger(self) -> float:
        return self.shared / max(self.first_size, self.second_size)


def is_same_collection(first: LinkSet, second: LinkSet, prior: NamePrior) -> bool:
    """Whether `first` and `second` are revisions of one collection. `prior` sets the required overlap."""
    _, first_indices, second_indices = np.intersect1d(first.keys, second.keys, assume_unique=True, return_indices=True)
    if not len(first_indices):
        return False
    url_overlap = _Overlap(len(first_indices), len(first), len(second))
    if not (first.is_dated and second.is_dated):
        return prior is not NamePrior.SIBLINGS and _are_nearly_equal(url_overlap, prior)
    # Some tools set every link's time to the time of the export.
    has_constant_times = all(len(links) > 1 and len(np.unique(links.times)) == 1 for links in (first, second))
    if has_constant_times and prior is NamePrior.RELATED and _are_nearly_equal(url_overlap, prior):
        return True
    shared_times = first.times[first_indices]
    return _have_same_saves(first, second, shared_times[shared_times == second.times[second_indices]], prior)


def _are_nearly_equal(url_overlap: _Overlap, prior: NamePrior) -> bool:
    if prior is NamePrior.RELATED:
        return url_overlap.fraction_of_smaller > 0.5 and url_overlap.fraction_of_larger >= 0.5
    if url_overlap.shared < 2:
        return False
    return url_overlap.fraction_of_larger >= 0.8 or (
        url_overlap.fraction_of_smaller >= _HIGH_OVERLAP and url_overlap.fraction_of_larger >= 0.5
    )


def _have_same_saves(first: LinkSet, second: LinkSet, shared_times: NDArray[np.int64], prior: NamePrior) -> bool:
    """`shared_times` has the save time, in seconds, of each URL that has the same time in both sets."""
    save_overlap = _Overlap(len(shared_times), len(first), len(second))
    # Links that a program added in one batch have one time, and so count once here.
    time_overlap = _Overlap(*(len(np.unique(each)) for each in (shared_times, first.times, second.times)))
    if not (shared_times != NO_TIME).any() or (
        prior is NamePrior.SIBLINGS and time_overlap.shared < _MIN_SHARED_TIMES_FOR_SIBLINGS
    ):
        return False
    if prior is not NamePrior.RELATED and time_overlap.shared == 1:
        return save_overlap.fraction_of_larger == 1 or _are_nearly_equal(save_overlap, prior)
    if save_overlap.fraction_of_larger > 0.5 and time_overlap.fraction_of_larger > 0.5:
        return True
    if prior is not NamePrior.RELATED and time_overlap.shared < _MIN_SHARED_TIMES:
        return save_overlap.fraction_of_smaller == 1
    if save_overlap.fraction_of_smaller >= _HIGH_OVERLAP:
        return True
    # Two people who share some links also have links of their own from the same years. Two revisions do not.
    older, newer = sorted([first, second], key=lambda links: links.latest_time)
    if save_overlap.shared < _HIGH_OVERLAP * np.count_nonzero(newer.times <= older.latest_time):
        return False
    if shared_times.max() == older.latest_time and time_overlap.shared > 1:
        return True  # Default bookmarks are a file's oldest links, and not its latest.
    overlap_fraction = min(save_overlap.fraction_of_smaller, time_overlap.fraction_of_smaller)
    return (
        time_overlap.shared >= _CONCLUSIVE_SHARED_TIMES
        or overlap_fraction > 0.5
        or (overlap_fraction == 0.5 and prior is NamePrior.RELATED)
    )
