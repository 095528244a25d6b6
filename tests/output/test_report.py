"""The report, and tables and charts as web pages."""

import re
import stat
from pathlib import Path

import pytest
from lxml import html
from reference import make_row, open_collection
from synthetic import HOSTILE_STRINGS

import isid_tui
from isid_tui import IsidError
from isid_tui.model.plot_data import Plot, Series
from isid_tui.output.charts.svg_axes import ChartWidth
from isid_tui.output.charts.svg_plots import lay_out_plot
from isid_tui.output.charts.svg_timeline import lay_out_timelines
from isid_tui.output.charts.time_axis import AxisRange
from isid_tui.output.report import table_page
from isid_tui.runtime.files import SAMPLE_PATH
from isid_tui.text.escaping import UNSAFE_CHARACTERS

MONTHS = [f"2020-{month:02}" for month in range(1, 11)]


def parse_page(name):
    return html.fromstring(Path(name).read_text())


def list_texts(page, xpath):
    return [element.text_content().strip() for element in page.xpath(xpath)]


def write_and_parse_report(collection, **options):
    isid_tui.write_report(collection, "report.html", overwrite=True, **options)
    return parse_page("report.html")


def test_report_of_the_sample_agrees_with_the_api(isid, sample):
    isid("report report.html --title Reading --from", SAMPLE_PATH)
    page = parse_page("report.html")
    assert list_texts(page, "//h1") == ["Reading"]
    assert list_texts(page, "//h2") == ["Overview", "Timeline", "Growth and decline", "Top links by subject"]
    assert list_texts(page, "//dd")[:2] == [f"{sample.stats()[name]:,}" for name in ("posts", "users")]
    stories = sample.stories()[:20].sort("start", descending=False)
    assert list_texts(page, "//*[@id='timeline']//h3") == stories.column("name")
    assert sample.estimate_growth()[0]["tag"] == list_texts(page, "//*[@id='growth']//th/bdi")[0]
    urls = page.xpath("//*[@id='links']//a/@href")
    assert len(urls) == len(set(urls)) == 50
    assert all(chart.find("title").text for chart in page.xpath("//svg[@role='img']"))
    assert Path("report.html").stat().st_size < 100_000


@pytest.mark.parametrize(
    "rows",
    [
        [make_row("me", "http://a.example/", "")],
        [make_row("me", "item-17", "b", "2020-01-01")],
        [make_row("me", f"http://a.example/{n}", "", title=f"Sourdough starter {n}") for n in range(12)],
        [make_row("me", f"http://a.example/{n}", "b", f"2020-01-0{n + 1}") for n in range(3)],
    ],
    ids=["one link", "no URL", "undated and untagged", "three days"],
)
def test_small_collection_has_links_and_no_empty_section(rows):
    page = write_and_parse_report(open_collection(rows))
    assert page.xpath("//section/@id") == ["overview", "links"]
    assert len(page.xpath("//*[@id='links']//li")) == len(rows)
    assert not page.xpath("//ul[not(li)] | //tbody[not(tr)] | //path[@d='']")


def test_report_is_public_by_default_and_replaces_no_file():
    rows = [make_row("me", "http://open.example/", ""), make_row("me", "http://secret.example/", "", private=True)]
    collection = open_collection(rows)
    text = html.tostring(write_and_parse_report(collection), encoding=str)
    assert ("secret" in text, "posts.jsonl" in text, "are left out" in text) == (False, False, True)
    with pytest.raises(IsidError, match="--force"):
        isid_tui.write_report(collection, "report.html")
    with pytest.raises(IsidError, match=r"must end in \.html"):
        isid_tui.write_report(collection, "posts.jsonl", overwrite=True)
    assert "(private) secret.example/" in list_texts(write_and_parse_report(collection, private=True), "//a")
    assert stat.S_IMODE(Path("report.html").stat().st_mode) == 0o600
    with pytest.raises(IsidError, match=r"nothing to report.*--private"):
        write_and_parse_report(open_collection(rows[1:]))


def test_hostile_text_adds_no_markup_and_only_http_links():
    urls = ["javascript:alert(1)", "data:text/html,x", 'http://a.example/"onclick="x']
    rows = [
        make_row(text, f"{urls[n % 3]}{n}", [text, "b"], f"2020-0{n % 9 + 1}-01", title=text)
        for n, text in enumerate(HOSTILE_STRINGS)
    ]
    collection = open_collection(rows, support=1)
    title = "</title><script>alert(1)</script>\x1b"
    isid_tui.export(collection, lambda c: c.links(), "links.page.html", title)
    isid_tui.export(collection, lambda c: c.plot_terms(*c.tags().column("tag")), "plot.html", title)
    isid_tui.write_report(collection, "report.html", title)
    for name in ("links.page.html", "plot.html", "report.html"):
        page = parse_page(name)
        assert list_texts(page, "//h1") == ["</title><script>alert(1)</script>\ufffd"]
        assert not page.xpath("//script | //img | //iframe | //@src | //@*[starts-with(name(), 'on')]")
        assert not UNSAFE_CHARACTERS.search(Path(name).read_text().replace("\n", ""))
        for link in page.xpath("//main//a"):
            assert (link.get("href")[:20], link.get("rel")) == ("http://a.example/%22", "noreferrer noopener")


@pytest.mark.parametrize(
    ("command", "xpath"),
    [
        ("growth", "//td/svg[@class='sparkline']"),
        ("plot python rust --share", "//h1[.='python, rust']/following::path[@class='line dash-1']"),
        ("compare 2024 2025", "//th[.='More in 2025']"),
        ("stories --limit 3", "//figure/following::td"),
    ],
)
def test_command_exports_a_page(isid, command, xpath):
    isid(command, "--export", "out.html", "--from", SAMPLE_PATH)
    assert parse_page("out.html").xpath(xpath)


def test_link_list_is_a_page_only_by_choice_and_is_truncated(sample, monkeypatch):
    monkeypatch.setattr(table_page, "MAX_PAGE_ROW_COUNT", 4)
    for name in ("out.html", "out.page.html"):
        isid_tui.export(sample, lambda c: c.urls("python")[:6], name)
    assert Path("out.html").read_text().startswith("<!DOCTYPE NETSCAPE")
    page = parse_page("out.page.html")
    assert page.xpath("//td/a/@href") == sample.urls("python")[:4].column("url")
    assert list_texts(page, "//p[@class='note']") == ["These are the first 4 of 6 rows."]


def test_explorer_writes_pages_of_a_table_and_the_timeline_and_a_report(demo):
    demo.press("3 x 'tags.html' enter")
    page = parse_page("tags.html")
    assert [text.removeprefix("⌂ ") for text in list_texts(page, "//tr/td[1]")] == demo.table.column("tag")
    assert "⌂ housekeeping tag" in list_texts(page, "//p")
    assert len(page.xpath("//td/svg")) == len(demo.table)
    demo.press("5 x 'timeline.html' enter")
    assert demo.row["name"] in list_texts(parse_page("timeline.html"), "//svg//text")
    assert "Wrote report.html" in demo.press(": 'write␣a␣report' enter enter")


def test_line_breaks_at_a_gap_whose_value_does_not_affect_the_scale():
    heights = [1, 2, 900, 900, 4, 0, 2, 2, 2, 2]
    plot = lay_out_plot(Plot([Series("a", range(10), heights)], labels=MONTHS, gaps=[2, 3, 5]))
    [series] = plot.series
    assert series.path == "M5 165L15 110M45 0M65 110L75 110L85 110L95 110"
    assert series.markers == [(45, 0)]
    assert plot.gaps == [(20, 20), (50, 10)]


def test_dots_on_log_axes_are_evenly_spaced_by_power():
    plot = lay_out_plot(Plot([Series("a", [1, 10, 100], [100, 10, 1])], "dots", log_x=True, log_y=True))
    assert plot.series[0].markers == [(0, 0), (50, 110), (100, 220)]
    assert [(tick.text, tick.x) for tick in plot.x_ticks[ChartWidth.NARROW]] == [("1", 0), ("10", 50), ("100", 100)]


def test_bars_of_periods_are_vertical_and_those_of_categories_horizontal():
    series = [Series("a", [0, 1], [2, 4])]
    [bars] = lay_out_plot(Plot(series, "bars", labels=MONTHS[:2])).series
    assert re.findall(r"M(\d+) 220V(\d+)H(\d+)", bars.path) == [("5", "110", "45"), ("55", "0", "95")]
    assert lay_out_plot(Plot(series, "bars", labels=["x", "y"])).bars == [("x", "2", 50), ("y", "4", 100)]


def test_timeline_labels_stay_inside_the_chart_and_do_not_overlap(sample):
    stories = list(sample.stories().without("links"))
    for timeline in lay_out_timelines(stories, AxisRange.from_iso_dates("2023-01-01", "2025-12-31")):
        assert len(timeline.bars) == len(stories)
        for lane in range(timeline.lane_count):
            edges = [edge for bar in timeline.bars if bar.lane == lane for edge in bar.extent]
            assert [0, *edges] == sorted([0, *edges])
