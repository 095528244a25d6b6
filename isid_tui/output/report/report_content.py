"""Selects what a report shows. Each list has a maximum length, so the size does not depend on the collection's."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from isid_tui.api import AnyTable, Cluster, Collection, Row
from isid_tui.api.queries.sparse_periods import mask_sparse_periods
from isid_tui.model.plot_data import Plot
from isid_tui.model.rows import SiteRow
from isid_tui.model.settings import Subjects, TrendOf, Unit
from isid_tui.output.charts.svg_plots import SvgCategoryBars, SvgPlot, build_sparkline_path, lay_out_plot
from isid_tui.output.charts.svg_timeline import SvgTimeline, lay_out_timelines
from isid_tui.output.charts.time_axis import AxisRange
from isid_tui.output.report.digest_links import get_series_key
from isid_tui.output.terminal import cells, formatting, row_text
from isid_tui.text.escaping import pluralize

type _Chart = SvgPlot | SvgCategoryBars | None

_THEME_COUNT = 10
_RELATED_NAME_COUNT = 5
_SITE_COUNT = 8
_STORY_COUNT = 20
_LINKS_PER_STORY = 3
_GROWTH_ITEM_COUNT = 8
_PLOTTED_ITEM_COUNT = 3
_LINKS_PER_SUBJECT = 5
_MIN_LINK_COUNT = 30
# The number of a cluster's best links that are examined, since some are dead or already listed.
_LINK_CANDIDATE_COUNT = 100
_MAX_LINKS_PER_SITE = 2
_MAX_TITLE_LENGTH = 160
_MAX_BAR_COUNT = 200
_MAX_LINE_POINT_COUNT = 40
# With fewer posts in a period, a share of a few percent is mostly noise.
_MIN_MEAN_POSTS_PER_POINT = 100
_MIN_POSTS_PER_POINT = 25
_DAYS_PER_UNIT = frozendict({Unit.DAY: 1, Unit.WEEK: 7, Unit.MONTH: 30.4, Unit.QUARTER: 91.3, Unit.YEAR: 365.25})


@dataclass(frozen=True)
class ReportLink:
    url: str
    text: str
    details: str


@dataclass(frozen=True)
class ReportLinkGroup:
    """A story or a subject with its best links."""

    name: str
    summary: str
    links: list[ReportLink]


@dataclass(frozen=True)
class ReportTheme:
    name: str
    related_names: list[str]
    post_count: int
    sparkline: str


@dataclass(frozen=True)
class ReportGrowthItem:
    name: str
    start_share: str
    end_share: str
    annual_change: str
    peak: str
    sparkline: str


@dataclass(frozen=True)
class ReportGrowthDirection:
    heading: str
    items: list[ReportGrowthItem]
    plot: _Chart


@dataclass(frozen=True)
class ReportContent:
    """`other_links` supplements `subjects` if those have few links."""

    post_noun: str
    totals: dict[str, int]
    activity: _Chart
    themes: list[ReportTheme]
    sites: list[SiteRow]
    story_count: int
    stories: list[ReportLinkGroup]
    timelines: list[SvgTimeline]
    growth: list[ReportGrowthDirection]
    subjects: list[ReportLinkGroup]
    other_links: list[ReportLink]


class ReportBuilder:
    """`collection` must have passed the privacy filter."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._stats = collection.stats()
        self._post_noun = "link" if collection.is_personal else "post"
        first = self._stats["first"]
        last = self._stats["last"]
        self._date_range = AxisRange.from_iso_dates(first, last) if first and last else None

    def build_content(self) -> ReportContent:
        all_posts = self._collection.cluster()
        sites = all_posts.sites()
        all_stories = self._collection.stories().without("links")
        stories = sorted(all_stories[:_STORY_COUNT], key=lambda story: story["start"])
        story_groups = [self._build_story(story) for story in stories]
        themes = self._list_themes()
        subjects = list(self._iter_subjects(themes))
        listed_urls = {link.url for subject in subjects for link in subject.links}
        missing_count = _MIN_LINK_COUNT - len(listed_urls)
        return ReportContent(
            post_noun=self._post_noun,
            totals=self._count_totals(len(sites)),
            activity=self._plot_activity(all_posts),
            themes=themes,
            sites=[site for site in sites[:_SITE_COUNT] if site["posts"] > 1] if len(sites) > 1 else [],
            story_count=len(all_stories),
            stories=story_groups,
            timelines=lay_out_timelines(stories, self._date_range) if self._date_range else [],
            growth=self._list_growth(),
            subjects=subjects,
            other_links=self._select_links(all_posts, missing_count, listed_urls) if missing_count > 0 else [],
        )

    def _count_totals(self, site_count: int) -> dict[str, int]:
        stats = self._stats
        totals = {"Links": stats["urls"], "Tags": stats["tags"], "Sites": site_count}
        if not self._collection.is_personal:
            totals = {"Posts": stats["posts"], "People": stats["users"], **totals}
        return {name: count for name, count in totals.items() if count}

    def _plot_activity(self, all_posts: Cluster) -> _Chart:
        if self._date_range is None or self._date_range.day_count == 1:
            return None
        plot = all_posts.activity(self._select_unit(_MAX_BAR_COUNT, min_posts_per_period=3))
        return self._lay_out_plot(plot) if plot else None

    def _select_unit(self, max_period_count: int, min_posts_per_period: int) -> Unit:
        """Returns the shortest unit that meets both limits. Up to 12 periods are allowed, however few the posts."""
        assert self._date_range
        limit = min(max_period_count, max(12, self._stats["dated"] / min_posts_per_period))
        day_count = self._date_range.day_count
        return next((unit for unit, days in _DAYS_PER_UNIT.items() if day_count / days <= limit), Unit.YEAR)

    def _list_themes(self) -> list[ReportTheme]:
        themes = self._collection.themes()[:_THEME_COUNT]
        paths = map(build_sparkline_path, themes.get_sparklines() or [[]] * len(themes))
        report_themes = [
            ReportTheme(theme["tag"], theme["beside"][:_RELATED_NAME_COUNT], theme["posts"], path)
            for theme, path in zip(themes, paths, strict=True)
        ]
        return sorted(report_themes, key=lambda theme: -theme.post_count)

    def _iter_subjects(self, themes: list[ReportTheme]) -> Iterator[ReportLinkGroup]:
        """A link is listed under only the first of its subjects."""
        listed_urls: set[str] = set()
        for theme in themes:
            if links := self._select_links(self._collection.cluster(theme.name), _LINKS_PER_SUBJECT, listed_urls):
                listed_urls.update(link.url for link in links)
                yield ReportLinkGroup(theme.name, pluralize(theme.post_count, self._post_noun), links)

    def _build_story(self, story: Row) -> ReportLinkGroup:
        summary = f"{formatting.format_story_dates(story)} · {pluralize(story['posts'], self._post_noun)}"
        if not self._collection.is_personal:
            summary += f" from {formatting.format_user_count(story['users'])}"
        links = self._select_links(self._collection.story(story).cluster, _LINKS_PER_STORY)
        return ReportLinkGroup(story["name"], summary, links)

    def _select_links(self, cluster: Cluster, max_count: int, excluded_urls: Container[str] = ()) -> list[ReportLink]:
        """Returns the best links of `cluster`, preferring live ones that do not resemble a better one."""
        candidates: AnyTable = cluster.best()[:_LINK_CANDIDATE_COUNT].without("notes")
        if self._collection.settings.private and self._collection.snapshot.has_private:
            candidates = self._collection.add_bookmark_columns(candidates, "private")
        rows = [row for row in candidates if row["url"] not in excluded_urls]
        return list(map(_build_link, _demote_redundant_links(rows)[:max_count]))

    def _list_growth(self) -> list[ReportGrowthDirection]:
        """Uses tags, or words if the collection has few tags or no tag has changed."""
        kinds = [TrendOf.WORDS] if self._collection.subjects is Subjects.WORDS else [TrendOf.TAGS, TrendOf.WORDS]
        for kind in kinds if self._date_range else []:
            directions = [self._build_growth_direction(kind, falling) for falling in (False, True)]
            if nonempty_directions := [direction for direction in directions if direction.items]:
                return nonempty_directions
        return []

    def _build_growth_direction(self, kind: TrendOf, falling: bool) -> ReportGrowthDirection:
        table = self._collection.estimate_growth(kind, falling)[:_GROWTH_ITEM_COUNT]
        rows: list[Row] = list(table)
        items = [
            ReportGrowthItem(
                row[table.columns[0]],
                start_share=cells.format_number("start_share", row["start_share"]),
                end_share=cells.format_number("end_share", row["end_share"]),
                annual_change=cells.format_number("annual_change", row["annual_change"]),
                peak=(row["peak"] or "").replace("-Q", " Q"),
                sparkline=build_sparkline_path(levels),
            )
            for row, levels in zip(rows, table.get_sparklines() or [], strict=True)
        ]
        names = [item.name for item in items[:_PLOTTED_ITEM_COUNT]]
        return ReportGrowthDirection("Declined" if falling else "Grew", items, self._plot_shares(names, kind))

    def _plot_shares(self, names: list[str], kind: TrendOf) -> _Chart:
        if not names:
            return None
        unit = self._select_unit(_MAX_LINE_POINT_COUNT, _MIN_MEAN_POSTS_PER_POINT)
        as_words = kind is TrendOf.WORDS
        plot = self._collection.plot_terms(*names, share=True, by=unit, words=as_words).plot
        if plot is None:
            return None
        masked_plot = mask_sparse_periods(self._collection.snapshot, plot, not as_words, _MIN_POSTS_PER_POINT)
        if len(masked_plot.gaps) < len(plot.labels) / 2:
            return self._lay_out_plot(masked_plot, gap_label="too little data")
        return self._lay_out_plot(plot)

    def _lay_out_plot(self, plot: Plot, gap_label: str = "no data") -> _Chart:
        name, separator, measure = plot.y_name.rpartition(": ")
        y_name = name + separator + measure.replace("post", self._post_noun)
        return lay_out_plot(replace(plot, y_name=y_name), gap_label)


def _demote_redundant_links(rows: list[Row]) -> list[Row]:
    """Moves to the end dead links, a series' titles after the first, and a site's links after two."""
    series_keys: set[str] = set()
    site_counts: Counter[str] = Counter()
    preferred = []
    demoted = []
    for row in rows:
        series_key = get_series_key(row) or row["url"]
        if row.get("dead") or series_key in series_keys or site_counts[row["site"]] >= _MAX_LINKS_PER_SITE:
            demoted.append(row)
            continue
        preferred.append(row)
        series_keys.add(series_key)
        site_counts[row["site"]] += 1
    return preferred + demoted


def _build_link(row: Row) -> ReportLink:
    title = row_text.format_markers(row) + row_text.format_row_cell("title", row, [])
    if len(title) > _MAX_TITLE_LENGTH:
        title = title[:_MAX_TITLE_LENGTH] + "…"
    return ReportLink(row["url"], title, formatting.format_link_attribution(row))
