"""Renders a report and exported pages in Chromium."""

import shutil
from dataclasses import replace
from pathlib import Path

from chromium_driver import run_chromium
from external_tools import require_tool

import isid_tui
from isid_tui import Table
from isid_tui.model.plot_data import Plot, Series

HOSTILE_TEXT = '</title></svg><script>document.title="run"</script><img src="missing.png" onerror="alert(1)">'
LONG_TEXT = "W" * 300
MEASURE_PAGE = """(() => {
  const select = selector => [...document.querySelectorAll(selector)];
  const getBoxes = selector => select(selector).map(each => each.getBoundingClientRect()).filter(box => box.width);
  const {scrollWidth, clientWidth} = document.documentElement;
  const labels = getBoxes("figure text");
  return {
    overflow: scrollWidth - clientWidth,
    figureCount: select("figure").length,
    visibleChartCount: getBoxes("figure svg[role=img]").length,
    drawnFigureCount: select("figure").filter(figure =>
      [...figure.querySelectorAll("svg[role=img] :is(.line, .bars, .marker)")]
        .some(shape => shape.getBoundingClientRect().height > 3)).length,
    illegibleLabelCount: labels.filter(box => box.height < 11 || box.left < 0 || box.right > clientWidth).length,
    injectedElementCount: select("script, img").length,
    title: document.title,
    text: document.body.innerText,
  };
})()"""


def write_pages(sample):
    """Returns the number of charts by file name. Hostile text is each page's title, and a name in its content."""
    sample.curate.rename(sample.themes()[0]["tag"], HOSTILE_TEXT)
    sample.curate.rename(sample.estimate_growth()[0]["tag"], LONG_TEXT)
    isid_tui.write_report(sample, "report.html", HOSTILE_TEXT)
    isid_tui.export(sample, lambda collection: collection.themes(), "table.html", HOSTILE_TEXT)
    series = [Series(name, [1, 10, 100], [500, 20, 1]) for name in (HOSTILE_TEXT, LONG_TEXT)]
    table = replace(Table.from_rows(["x"], [{"x": 1}]), plot=Plot(series, "dots", log_x=True, log_y=True))
    isid_tui.export(sample, lambda _: table, "dots.html", HOSTILE_TEXT)
    directions = [sample.estimate_growth(falling=falling) for falling in (False, True)]
    return {"report.html": 2 + sum(map(bool, directions)), "table.html": 0, "dots.html": 1}


def test_pages_render_without_requests_injection_or_overflow(sample, tmp_path):
    executable = shutil.which("chromium")
    require_tool(executable, "chromium")
    chart_counts = write_pages(sample)
    with run_chromium(executable, tmp_path) as chromium:
        for name, chart_count in chart_counts.items():
            chromium.open_page(Path(name))
            for width in (375, 1280):
                chromium.set_viewport_width(width)
                measures = chromium.evaluate(MEASURE_PAGE)
                assert measures.pop("text").count(HOSTILE_TEXT) > 1
                assert measures == {
                    "overflow": 0,
                    "figureCount": chart_count,
                    "visibleChartCount": chart_count,
                    "drawnFigureCount": chart_count,
                    "illegibleLabelCount": 0,
                    "injectedElementCount": 0,
                    "title": HOSTILE_TEXT,
                }, (name, width)
            requests = [event["request"]["url"] for event in chromium.list_events("Network.requestWillBeSent")]
            assert [url for url in requests if url != "data:,"] == [(tmp_path / name).as_uri()]
            # The log would have each request that the Content Security Policy blocked, and each invalid SVG attribute.
            assert chromium.list_events("Log.entryAdded") == []
