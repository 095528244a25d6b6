"""Growth, plots of any terms and comparisons in the explorer, on a synthetic history with a gap."""

import json
from pathlib import Path

import pytest
import reference
from driver import Driver, block_calls
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import make_row

import isid_tui
from isid_tui.api import Collection
from isid_tui.model.plot_data import Plot, Series
from isid_tui.output.charts.plots import render_plot_text
from isid_tui.output.terminal.growth_text import describe_growth
from isid_tui.tui.dialogs.terms import format_terms, parse_terms

GAP = "2020-06"


@pytest.fixture
def history_path():
    rows = []
    for month in range(36):
        period = f"{2019 + month // 12}-{month % 12 + 1:02}"
        counts = {"rust": 2 + month // 3, "ruby": 14 - month // 3, "web": 10, "advent": 8 * (month % 12 == 11)}
        tags = [tag for tag, count in counts.items() for _ in range(count)] if period != GAP else []
        for index, tag in enumerate(tags):
            url = f"http://x.org/{month}/{index}"
            rows.append(make_row(f"u{(month + index) % 25}", url, tag, f"{period}-15", title=f"On {tag}"))
    rows.append(make_row("u1", "http://x.org/private", "secret rust", "2021-01-15", private=True))
    path = reference.write_jsonl(rows)
    isid_tui.open(path)  # The explorer would start a process to load it.
    return path


def export_rows(driver, name):
    assert "Wrote" in driver.press(f"x '{name}.json' enter")
    return json.loads(Path(f"{name}.json").read_text())


def test_an_items_growth_agrees_with_the_table(history_path):
    collection = isid_tui.open(history_path)
    [row] = collection.estimate_growth()
    growth = collection.cluster("rust").estimate_growth()
    assert (growth["kind"], growth["annual_change"]) == ("rising", row["annual_change"])
    assert describe_growth(growth) == (
        f"share {row['annual_change']:+.0%} a year, {row['start_share']:.1%} → {row['end_share']:.1%}"
    )
    assert describe_growth(collection.cluster("advent").estimate_growth()) == "seasonal: every December"
    assert collection.cluster("web").estimate_growth() == {"kind": "steady"}
    assert collection.cluster("secret").estimate_growth() is None
    assert collection.cluster("rust", user="u1").estimate_growth() is None


def test_the_overview_does_not_wait_for_growth(history_path):
    with block_calls(Collection, "estimate_growth") as reached:
        driver = Driver(history_path, screen="overview", wait=False)
        assert "Growing" not in driver.wait_for(reached.is_set)
        assert all(view.is_current for view in driver.tables)
    driver.wait_until_idle()
    assert "Growing rust +" in driver.unwrapped_text
    assert "Declining ruby -" in driver.unwrapped_text


def test_growth_is_listed_plotted_exported_and_opened(history_path):
    driver = Driver(history_path)
    assert "rust: share of posts" in driver.press("2 T")
    assert export_rows(driver, "growth") == list(isid_tui.open(history_path).public().estimate_growth())
    assert "Words losing share" in driver.press("F w w")
    assert driver.row["word"] == "ruby"
    assert "share -" in driver.press("enter")
    assert "rising tags" in driver.press("escape T")


def test_a_plot_takes_typed_terms_and_exports_no_private_tag(history_path):
    driver = Driver(history_path)
    text = driver.press("3 % 'rust,␣sec' tab 'rub' down enter")
    assert "1 rust  2 secret  3 ruby  % of posts, by month" in text
    assert "0%┤" in text
    rows = export_rows(driver, "plot")
    assert {row["term"] for row in rows} == {"rust", "ruby"}
    assert {(row["posts"], row["share"]) for row in rows if row["period"] == GAP} == {(None, None)}
    driver.press("x 'plot.html' enter")
    assert "secret" not in Path("plot.html").read_text()
    assert "1 rust  2 ruby  3 web  posts a quarter" in driver.press("c b - 'sec' enter + 'web' enter")
    assert "at most 9 terms" in driver.press("+ 'a␣b␣c␣d␣e␣f␣g' enter")


def test_a_comparison_leads_to_the_links_of_one_side(history_path):
    driver = Driver(history_path)
    driver.press("3 V '2019' enter '2021' enter")
    assert [view.table.column("tag")[0] for view in driver.tables] == ["ruby", "web", "rust"]
    assert [row["tag"] for row in export_rows(driver, "side")] == ["ruby"]
    assert "rust in 2021" in driver.press("Y enter")
    assert len(driver.table) == len(isid_tui.open(history_path).cluster("rust").counted_in("2021"))
    assert "Word" in driver.press("escape w")
    driver.press("w V 'user:u1' enter 'user:u2␣OR␣secret' enter tab x 'side.html' enter")
    assert "secret" not in Path("side.html").read_text()


def test_a_gap_is_null_in_the_exports_of_all_plots(history_path):
    driver = Driver(history_path)
    for name, keys in ("trends", "2 c [ tab"), ("activity", "3 enter tab tab l l"):
        driver.press(keys)
        rows = export_rows(driver, name)
        assert len(rows) == 36
        assert [row["period"] for row in rows if None in row.values()] == [GAP]
    collection = isid_tui.open(history_path)
    for plot in collection.cluster("advent").activity(), collection.trending().plot([{"tag": "advent"}]):
        assert plot.labels.index(GAP) not in plot.series[0].x
        assert plot.list_points(plot.series[0])[16:18] == [("2020-05", 0), (GAP, None)]


def test_identical_series_are_each_numbered():
    series = [Series(name, range(12), [1] * 12) for name in "abc"]
    _, *lines, _ = render_plot_text(Plot(series, labels=list("abcdefghijkl")), 80, 8)
    assert set("123") <= set(lines[0].partition("┤")[2])


@settings(max_examples=30)
@given(
    st.lists(st.text('ab +,"#é', min_size=1).map(str.strip).filter(lambda name: name and " + " not in name), min_size=1)
)
def test_formatted_terms_are_parsed_back(names):
    terms = (*names, 'web + "classic" rock')
    assert parse_terms(format_terms(terms)) == terms
