"""A digest of a period's news and main subjects with their best links, for a newsletter."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from isid_tui.api import Collection
from isid_tui.api.queries.period_posts import PeriodPosts
from isid_tui.model.errors import IsidError
from isid_tui.model.settings import Count, Unit
from isid_tui.output.report.digest_building import assemble_digest, is_long_period, select_posts
from isid_tui.output.report.digest_model import Digest
from isid_tui.output.report.digest_rendering import render_digest
from isid_tui.output.report.digest_sections import DigestOptions, EarlierDigests
from isid_tui.output.sharing import apply_privacy_filter, write_lines
lazy from isid_tui.api.digest_history import DigestHistory, lock_digest_history


def digest(
    collection: Collection,
    period: str | None = None,
    form: str = "markdown",
    topics: int | None = None,
    links: int = 5,
    epsilon: float = 1.0,
    count: Count | str | None = None,
    private: bool = False,
    within: Sequence[str] | str = (),
) -> str:
    """Returns the text of `build_digest`'s result. `form` is "markdown" or "html"."""
    return render_digest(build_digest(collection, period, topics, links, epsilon, count, private, within), form)


def build_digest(
    collection: Collection,
    period: str | None = None,
    topics: int | None = None,
    links: int = 5,
    epsilon: float = 1.0,
    count: Count | str | None = None,
    private: bool = False,
    within: Sequence[str] | str = (),
) -> Digest:
    """Returns the digest of `period`, by default of the latest complete month that has posts.

    The period "all" is the collection's date range, or its whole history. `topics` is the maximum number of sections,
    or 0 for all; the default limit never omits a pinned topic or a story that begins in the period. `links` is the
    maximum per section. `epsilon` and `count` are as in `Collection.trends`. Private bookmarks are excluded unless
    `private`. Only posts with all `within` tags are used.
    """
    collection, note = apply_privacy_filter(collection, private)
    if not collection.using(since=None, until=None).stats()["posts"]:
        raise IsidError(f"There is nothing to put in a digest: there are no links. {note}".strip())
    posts = select_posts(collection, period, within)
    content = assemble_digest(collection, posts, DigestOptions(topics, links, epsilon, count), is_long_period(posts))
    return replace(content, privacy_note=note)


@contextlib.contextmanager
def open_new_digest(
    collection: Collection,
    period: str | None = None,
    topics: int | None = None,
    links: int = 5,
    epsilon: float = 1.0,
    count: Count | str | None = None,
    private: bool = False,
    within: Sequence[str] | str = (),
) -> Iterator[Digest | None]:
    """Yields a digest of what no earlier call covered, or None. It is recorded if the block raises no exception.

    Without `period`, it covers all links since the start of the first such call's default period. The other
    parameters are those of `build_digest`.
    """
    collection, note = apply_privacy_filter(collection, private)
    posts = select_posts(collection, period, within)
    is_review = is_long_period(posts)
    with lock_digest_history(collection, posts.topic_tags) as history:
        since = None
        if not period and posts.unit and posts.bounds:
            since = min(filter(None, [history.state.since, posts.bounds[0]]))
            posts = _select_uncovered_period(collection, posts, since, history)
        earlier = EarlierDigests(history.find_covered_urls(posts), history.was_printed)
        has_new_links = len(posts.without_urls(earlier.covered_url_ids).cluster) > 0
        options = DigestOptions(topics, links, epsilon, count)
        content = assemble_digest(collection, posts, options, is_review, earlier) if has_new_links else None
        printed_links = [link for section in content.sections for link in section.links] if content else []
        yield replace(content, privacy_note=note) if content and printed_links else None
        if has_new_links or since not in (None, history.state.since):
            history.record(posts, printed_links, since)


def write_digest(content: Digest, path: Path, overwrite: bool, form: str | None = None, private: bool = False) -> str:
    """Writes `content` to `path` and returns a report. `form` defaults by the extension.

    `private` is the value that `content` was built with. If it has private data, only its owner can read the file.
    """
    if not form:
        form = "html" if path.suffix.lower() in (".html", ".htm") else "markdown"
    write_lines(path, [render_digest(content, form)], overwrite, owner_only=private and bool(content.privacy_note))
    return f"Wrote {path}. {content.privacy_note}".strip()


def _select_uncovered_period(
    collection: Collection, posts: PeriodPosts, since: str, history: DigestHistory
) -> PeriodPosts:
    """Returns the months that have uncovered links, from the day `since` to the end of the collection's date range."""
    stats = collection.stats()
    if stats["first"] is None or stats["last"] is None:
        return posts
    window = posts.with_dates(max(since, stats["first"]), stats["last"])
    new_stats = window.without_urls(history.find_covered_urls(window)).cluster.stats()
    if new_stats["first"] is None:
        return window
    window = posts.with_dates(max(f"{new_stats['first'][:7]}-01", stats["first"]), stats["last"])
    first_month, *later_months = window.list_periods(Unit.MONTH)
    month = posts.with_period(first_month)
    return window if later_months or len(month.cluster) != len(window.cluster) else month
