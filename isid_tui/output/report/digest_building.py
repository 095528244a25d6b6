"""Builds the `Digest` of a period: its title, its introduction and its sections."""

from collections.abc import Sequence
from datetime import date

from isid_tui.api import Collection
from isid_tui.api.queries.period_posts import PeriodPosts
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Count, Subjects, TrendOf, Unit
from isid_tui.output.report.digest_candidates import get_link_noun
from isid_tui.output.report.digest_model import Digest
from isid_tui.output.report.digest_sections import DigestOptions, EarlierDigests, SectionSelector
from isid_tui.output.terminal import formatting
from isid_tui.text.escaping import pluralize

WHOLE_HISTORY = "all"


def select_posts(collection: Collection, period: str | None, within: Sequence[str] | str) -> PeriodPosts:
    """Returns the posts of `period` with all `within` tags. The default is the latest complete month with posts."""
    tags = [within] if isinstance(within, str) else within
    if not period:
        trends = collection.using(subjects=Subjects.TAGS).trending(TrendOf.URLS, count=Count.BOOKMARKS)
        period = trends.latest_with_posts or WHOLE_HISTORY
    return PeriodPosts.from_query(collection.snapshot, None if period == WHOLE_HISTORY else period, tags)


def is_long_period(posts: PeriodPosts) -> bool:
    """Whether the digest of `posts` opens with its subjects, not with news."""
    return posts.unit in (None, Unit.QUARTER, Unit.YEAR)


def assemble_digest(
    collection: Collection,
    posts: PeriodPosts,
    options: DigestOptions,
    is_review: bool,
    earlier: EarlierDigests | None = None,
) -> Digest:
    """With `is_review`, subjects precede stories. With `earlier`, the digest has only sections with new content."""
    if (options.max_sections or 0) < 0 or options.max_links < 1:
        raise IsidError(
            f"topics must be 0 or more and links 1 or more, not {options.max_sections} and {options.max_links}."
        )
    selector = SectionSelector(collection, posts, options, earlier or EarlierDigests())
    sections = selector.select_subjects_first() if is_review else selector.select_news_first()
    covered_url_ids = earlier.covered_url_ids if earlier else frozenset()
    introduction = _format_introduction(posts.without_urls(covered_url_ids), collection.is_personal)
    return Digest(_format_title(posts, is_review), introduction, sections)


def _format_title(posts: PeriodPosts, is_review: bool) -> str:
    if posts.label:
        title = formatting.format_period_name(posts.label) + " (so far)" * posts.is_incomplete
    elif posts.bounds:
        dates = formatting.format_day_range(*map(date.fromisoformat, posts.bounds))
        title = f"Retrospective, {dates}" if is_review else dates
    else:
        title = "Retrospective"
    return f"{' + '.join(posts.topic_tags)}: {title}" if posts.topic_tags else title


def _format_introduction(posts: PeriodPosts, is_personal: bool) -> str:
    if not posts.has_data:
        return f"There is no data for this {posts.unit or 'period'}."
    stats = posts.cluster.stats()
    topic = f" on {' + '.join(posts.topic_tags)}" if posts.topic_tags else ""
    if not stats["posts"]:
        return f"No links{topic} were saved."
    links = pluralize(stats["urls"], get_link_noun(posts))
    users = "" if is_personal else f" by {formatting.format_user_count(stats['users'])}"
    return f"{links}{topic} {'was' if stats['urls'] == 1 else 'were'} saved{users}."
