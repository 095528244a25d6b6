"""Formats dates and counts for use in sentences, for both the digest and the explorer."""

from datetime import date

from isid_tui.api import Row
from isid_tui.api.trends import get_period_bounds
from isid_tui.model.rows import ClusterStats
from isid_tui.model.settings import StoryKind, StoryState
from isid_tui.output.terminal.cells import format_link_score
from isid_tui.text.escaping import pluralize

MONTH_NAMES = "January February March April May June July August September October November December".split()


def format_user_count(user_count: int) -> str:
    return "1 person" if user_count == 1 else f"{user_count:,} people"


def describe_scope(stats: ClusterStats, is_personal: bool) -> str:
    """Formats the size and the date range of a collection: "12 posts from 3 people, 1 to 5 May 2020"."""
    if is_personal:
        size = pluralize(stats["posts"], "link")
    else:
        size = f"{pluralize(stats['posts'], 'post')} from {format_user_count(stats['users'])}"
    if not stats["first"] or not stats["last"]:
        return size
    return f"{size}, {format_day_range(date.fromisoformat(stats['first']), date.fromisoformat(stats['last']))}"


def format_link_attribution(link: Row) -> str:
    """Formats the site of `link`, with its save count and score where they are informative."""
    saves = pluralize(link["users"], "save") if link["users"] > 1 else ""
    score = link.get("score")
    score_label = "" if score is None else f"score {format_link_score(score)}"
    return ", ".join(filter(None, [link["site"], saves, score_label]))


def describe_baseline(expected_count: float) -> str:
    if expected_count < 0.5:
        return "where there are usually none"
    return f"where there would usually be {expected_count:,.0f}"


def format_period_name(period: str) -> str:
    """Formats `period` in words, such as "April 2014"."""
    first, last = map(date.fromisoformat, get_period_bounds(period))
    if "W" in period or first == last:
        return format_day_range(first, last)
    return period if first.month == 1 and last.month == 12 else _format_month_range(first, last)


def format_story_dates(story: Row) -> str:
    first = date.fromisoformat(story["start"])
    last = date.fromisoformat(story["end"])
    if story["kind"] == StoryKind.EVENT:
        return format_day_range(first, last)
    if story["state"] in (StoryState.RISING, StoryState.ONGOING):
        return f"since {_format_month_range(first, first)}"
    return _format_month_range(first, last)


def format_short_story_dates(story: Row) -> str:
    """For a column: an event's first day, or a phase's months."""
    if story["kind"] == StoryKind.EVENT:
        return story["start"]
    is_ongoing = story["state"] in (StoryState.RISING, StoryState.ONGOING)
    return f"{story['start'][:7]} on" if is_ongoing else f"{story['start'][:7]}–{story['end'][:7]}"


def describe_story(story: Row, is_personal: bool) -> str:
    if is_personal:
        return f"{pluralize(story['posts'], 'link')}, {format_story_dates(story)}.{_describe_change(story)}"
    saves = f"{pluralize(story['posts'], 'post')} from {format_user_count(story['users'])}"
    return f"{saves}, {format_story_dates(story)}, starting with user {story['first_user']}.{_describe_change(story)}"


def _describe_change(story: Row) -> str:
    """Returns a sentence with a leading space for an annual event or a long-term change, or else ""."""
    if story["state"] == StoryState.SEASONAL:
        return " It is seasonal: it recurs at this time of year."
    if (change := story["annual_change"]) is None:
        return ""
    return f" Its share of posts {'grew' if change > 0 else 'fell'} by {abs(change):.0%} a year."


def format_short_story_summary(story: Row, is_personal: bool) -> str:
    """A shorter form of `describe_story`, for one line of a narrow terminal."""
    dates = story["start"] if story["start"] == story["end"] else f"{story['start']} to {story['end']}"
    if story["state"] == StoryState.SEASONAL:
        dates += " · seasonal"
    elif story["annual_change"] is not None:
        dates += f" · {story['annual_change']:+.0%} a year"
    if is_personal:
        return f"{dates} · {pluralize(story['posts'], 'link')}"
    counts = f"{pluralize(story['posts'], 'post')} · {format_user_count(story['users'])}"
    return f"{dates} · {counts} · first user {story['first_user']}"


def _format_month_range(first: date, last: date) -> str:
    end = f"{MONTH_NAMES[last.month - 1]} {last.year}"
    if first.year != last.year:
        return f"{MONTH_NAMES[first.month - 1]} {first.year} to {end}"
    return end if first.month == last.month else f"{MONTH_NAMES[first.month - 1]} to {end}"


def format_day_range(first: date, last: date) -> str:
    end = f"{last.day} {_format_month_range(last, last)}"
    if first == last:
        return end
    if first.year != last.year:
        return f"{first.day} {_format_month_range(first, first)} to {end}"
    return (
        f"{first.day} to {end}" if first.month == last.month else f"{first.day} {MONTH_NAMES[first.month - 1]} to {end}"
    )
