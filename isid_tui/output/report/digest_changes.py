"""The sections of a long period's digest that have no links: what grew, what declined, and a summary of each year."""

from collections.abc import Iterator
from itertools import islice

from isid_tui.api import Collection
from isid_tui.api.queries.period_posts import PeriodPosts
from isid_tui.api.queries.period_subjects import ShareChange, is_format_name, iter_subjects, list_share_changes
from isid_tui.model.rows import GrowthRow
from isid_tui.model.settings import Subjects, TrendOf, Unit
from isid_tui.output.report.digest_model import DigestSection
from isid_tui.output.terminal import formatting
from isid_tui.text.escaping import pluralize

_MAX_CHANGE_COUNT = 6
_SUBJECTS_PER_YEAR = 4
_MIN_YEAR_COUNT = 3
# The heading of the section, by whether it lists declines.
_HEADINGS = frozendict({False: "What grew", True: "What declined"})


def list_change_sections(collection: Collection, posts: PeriodPosts) -> list[DigestSection]:
    """Compares a calendar period with the previous one. A retrospective lists long-term growth, then its years."""
    if posts.bounds is None:
        return []
    sections = _iter_comparison_sections(posts)
    if not posts.unit and not posts.topic_tags:
        sections = _iter_growth_sections(collection, posts)
    return [section for section in (*sections, _build_year_section(posts)) if section.lines]


def _iter_comparison_sections(posts: PeriodPosts) -> Iterator[DigestSection]:
    if (periods := posts.get_comparison_periods()) is None:
        return
    earlier, later = periods
    changes = list_share_changes(earlier, later)
    sentence = "Each subject's share in the first half of this period, and in the second."
    if earlier.label and later.label:
        earlier_name = formatting.format_period_name(earlier.label)
        sentence = f"Each subject's share in {earlier_name}, and in {formatting.format_period_name(later.label)}."
    for is_falling, heading in _HEADINGS.items():
        lines = [
            _describe_change(change) for change in changes if (change.later_share < change.earlier_share) == is_falling
        ]
        yield DigestSection(heading, sentence, lines=lines[:_MAX_CHANGE_COUNT])


def _iter_growth_sections(collection: Collection, posts: PeriodPosts) -> Iterator[DigestSection]:
    if posts.days and posts.bounds:
        collection = collection.using(since=posts.bounds[0], until=posts.bounds[1])
    of = TrendOf.WORDS if collection.subjects is Subjects.WORDS else TrendOf.TAGS
    sentence = "Each subject's share at the start of this period, and at its end."
    for is_falling, heading in _HEADINGS.items():
        rows = (row for row in collection.estimate_growth(of, is_falling) if not is_format_name(_get_term(row)))
        yield DigestSection(heading, sentence, lines=list(map(_describe_growth, islice(rows, _MAX_CHANGE_COUNT))))


def _get_term(row: GrowthRow) -> str:
    return row.get("tag") or row["word"]


def _describe_growth(row: GrowthRow) -> str:
    line = _describe_change(ShareChange(_get_term(row), row["start_share"], row["end_share"]))
    return f"{line}, with a peak in {row['peak'][:4]}" if row["peak"] else line


def _describe_change(change: ShareChange) -> str:
    return f"{change.name}: from {change.earlier_share:.1%} to {change.later_share:.1%}"


def _build_year_section(posts: PeriodPosts) -> DigestSection:
    years = posts.list_periods(Unit.YEAR)
    lines = [_describe_year(year, posts) for year in years] if len(years) >= _MIN_YEAR_COUNT else []
    return DigestSection("Year by year", "The links and the main subjects of each year.", lines=lines)


def _describe_year(year: str, posts: PeriodPosts) -> str:
    assert posts.bounds
    first_day, last_day = posts.bounds
    year_posts = posts.with_dates(max(first_day, f"{year}-01-01"), min(last_day, f"{year}-12-31"))
    if not year_posts.has_data:
        return f"{year}: no data"
    line = f"{year}: {pluralize(year_posts.cluster.stats()['urls'], 'link')}"
    names = [subject.name for subject in islice(iter_subjects(year_posts), _SUBJECTS_PER_YEAR)]
    return f"{line}, led by {', '.join(names)}" if names else line
