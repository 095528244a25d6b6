"""User settings. Each is a `StrEnum`, whose values the command line and the API accept."""

from collections.abc import Iterable
from enum import StrEnum

from isid_tui.model.errors import IsidError

# Trend measures are in a registry, engine/trends/measures.py, instead of an enum.
DEFAULT_MEASURE = "gaussian"


class Stemming(StrEnum):
    """How raw tags are reduced to one normalized tag."""

    NONE = "none"
    PLURALS = "plurals"
    PORTER = "porter"


class Subjects(StrEnum):
    """The source of the terms in topics, themes and clusters."""

    TAGS = "tags"
    WORDS = "words"
    BOTH = "both"


class LinkState(StrEnum):
    """The values of the `is:` filter. SEVERAL means saved by several users, and TWICE saved twice by one."""

    UNTAGGED = "untagged"
    DEAD = "dead"
    SEVERAL = "several"
    TWICE = "twice"
    PRIVATE = "private"
    NEW = "new"
    UNREAD = "unread"


class TrendOf(StrEnum):
    """The type of item whose trend is measured."""

    TAGS = "tags"
    TOPICS = "topics"
    URLS = "urls"
    WORDS = "words"


class Count(StrEnum):
    """What is counted in each period: first-time users, posts, or first-time URLs."""

    USERS = "users"
    BOOKMARKS = "bookmarks"
    URLS = "urls"

    @property
    def noun(self) -> str:
        """The singular name of the counted unit."""
        return {Count.USERS: "new user", Count.BOOKMARKS: "bookmark", Count.URLS: "new URL"}[self]

    @property
    def plural(self) -> str:
        """The plural name of the counted unit, for plots and notes."""
        return "posts" if self is Count.BOOKMARKS else f"{self.noun}s"


class Unit(StrEnum):
    """The length of a period."""

    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"


class SpamKind(StrEnum):
    """The behaviour that a row of likely spam describes."""

    PROMOTION = "self-promotion"
    FLOODING = "flooding"
    STUFFING = "tag stuffing"


class StoryKind(StrEnum):
    """An event lasts days or weeks, and a phase months or years."""

    EVENT = "event"
    PHASE = "phase"


class StoryState(StrEnum):
    """A story's state at the collection's last post. FADED applies only to a phase, and SEASONAL to an annual event."""

    RISING = "rising"
    ONGOING = "ongoing"
    FADED = "faded"
    OVER = "over"
    SEASONAL = "seasonal"


class ComparisonSide(StrEnum):
    """Which of two compared filters a tag is characteristic of."""

    A = "a"
    BOTH = "both"
    B = "b"


class Comparison(StrEnum):
    """The parameter that varies between the columns of a trend comparison."""

    EPSILON = "epsilon"
    MEASURE = "measure"


class Searched(StrEnum):
    """The type of item that a search returns."""

    TAGS = "tags"
    URLS = "urls"
    USERS = "users"


def parse_fraction(text: str) -> float:
    """Parses a confidence or a score, such as 0.8, 80 or 80%, to a number from 0 to 1."""
    try:
        number = float(text.strip().removesuffix("%"))
    except ValueError:
        number = -1
    fraction = number / 100 if number > 1 or "%" in text else number
    if not 0 <= fraction <= 1:
        raise IsidError(f"Give a number from 0 to 1, or a percentage, such as 0.8 or 80%, and not {text[:40]}.")
    return fraction


def make_invalid_choice_error(option: str, value: str, choices: Iterable[str]) -> IsidError:
    return IsidError(f"{option} is one of {', '.join(choices)}, not {value}.")


def parse_enum[Choice: StrEnum](enum_type: type[Choice], value: str, option: str) -> Choice:
    """The member of `enum_type` with `value`. `option` is the setting's name in the error message."""
    try:
        return enum_type(value)
    except ValueError:
        raise make_invalid_choice_error(option, value, enum_type) from None
