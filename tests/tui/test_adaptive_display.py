"""The screens are fitted to one person's library, to sparse data, and to stretches with none."""

import re
from datetime import date, timedelta

import pytest
import reference
from driver import Driver
from reference import make_row
from synthetic import LIBRARIES

import isid_tui

BOTH_SIZES = pytest.mark.parametrize("size", [(80, 24), (140, 40)])


def make_daily_posts(days, users=1):
    """A synthetic link on each of these days, counted from the start of 2015."""
    rows = []
    for n, day in enumerate(days):
        tags = ["python", "web"] if n % 3 else ["python"]
        time = str(date(2015, 1, 1) + timedelta(days=day))
        rows.append(make_row(f"u{n % users}", f"http://site{n % 4}.example/{n}", tags, time, title=f"Link {n}"))
    return reference.write_jsonl(rows)


def is_marked(driver, view):
    header = driver.run(lambda: view.render_line(0).text)
    return header.count("▼") + header.count("▲") == 1


@BOTH_SIZES
def test_personal_library_omits_user_columns_and_panes(size):
    driver = Driver(make_daily_posts(range(0, 300, 2)), size=size)
    for keys in ("1", "enter", "enter", "1 t", "2", "enter", "3", "enter", "f 'py' enter", "1 tab tab l enter"):
        text = driver.press(keys)
        assert not re.search(r"\busers?\b", text, re.IGNORECASE), text


def test_personal_library_omits_multi_user_figures():
    path = make_daily_posts(range(100))
    text = Driver(path, size=(80, 30)).press("4")
    insights = isid_tui.open(path).insights
    applicable_titles = insights.list_applicable_figures().column("title")
    others = set(insights.figures().column("title")) - set(applicable_titles)
    assert {"Saves by each user", "Users of a topic"} <= others
    assert [title for title in applicable_titles if title not in text] == []
    assert [title for title in others if title in text] == []


@BOTH_SIZES
def test_personal_links_show_site_and_date_newest_first(size):
    driver = Driver(make_daily_posts(range(100)), size=size)
    assert re.search(r"Link 99 +site3\.example +2015-04", driver.press("tab"))
    assert driver.table.column("title") == [f"Link {n}" for n in reversed(range(100))]


def test_equal_counts_put_the_newest_link_first():
    rows = [make_row(f"u{n}", f"http://s.example/{n}", "b", f"201{n}-05-06", title=f"Link {n}") for n in (1, 3, 2, 0)]
    driver = Driver(reference.write_jsonl([*rows, rows[-1] | {"user": "another"}]), size=(160, 40))
    assert re.search(r"Link 3 +1 +2013-05-06 +s\.example", driver.press("tab"))
    assert driver.table.column("title") == ["Link 0", "Link 3", "Link 2", "Link 1"]


def test_lift_is_blank_for_one_tag_and_c_shows_only_combinations(demo, sample):
    topics = sample.topics()
    for line, topic in zip(demo.press("g").split("\n")[3:], topics[:8], strict=False):
        lifts = [f"{topic['lift']:.1f}"] if len(topic["tags"]) > 1 else []
        assert re.findall(r"\d+\.\d+", line) == lifts
    assert "tags ≥ 2" in demo.press("c")
    assert list(demo.table) == [topic for topic in topics if len(topic["tags"]) > 1]
    demo.press("c")
    assert list(demo.table) == list(topics)


@pytest.mark.parametrize(("days_apart", "by"), [(0.25, "month"), (2, "quarter"), (20, "year")])
def test_sparse_data_opens_trends_by_a_longer_period(days_apart, by):
    path = make_daily_posts(int(n * days_apart) for n in range(600))
    driver = Driver(path)
    assert f"a {by} " in driver.press("2")
    assert list(driver.table) == list(isid_tui.open(path).trending(by=by).table(driver.screen.period))


def test_an_interval_without_data_is_a_gap_and_a_count_of_zero_is_not():
    days = [day for day in [*range(180), *range(550, 730)] for _ in range(3)]
    driver = Driver(make_daily_posts(days))
    for keys in ("1", "enter", "2", "4"):
        assert "░" in driver.press(keys), keys
    unbroken = [make_row("me", f"http://x/{n}", "c" if 3 < n < 10 else "b", f"2020-{n:02}-01") for n in range(1, 13)]
    driver = Driver(reference.write_jsonl(unbroken, "unbroken.jsonl"))
    for keys in ("1", "enter", "2", "4"):
        assert "░" not in driver.press(keys), keys


@pytest.mark.parametrize("library", ["full", "one user"])
def test_the_sorted_column_is_always_marked(library):
    driver = Driver(reference.write_jsonl(LIBRARIES[library]()))
    unmarked = []
    details = ["1 enter", "l tab l tab l tab l", "1 tab enter", "enter", "7", "l", "l", "6 ~"]
    for keys in ("1", *"sssss", "tab s", "s", "t", "2", "v", "v", "v enter", "3 H", *details, "E", "A", "f 'b' enter"):
        driver.press(keys)
        unmarked += [(keys, view.title) for view in driver.tables if view.table and not is_marked(driver, view)]
    assert unmarked == []
