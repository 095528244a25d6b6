"""Outlier dates, data gaps and the choice of the period unit."""

import pytest
from reference import make_row, open_collection

from isid_tui.api.trends import normalize_period


@pytest.mark.parametrize(
    ("posts", "first", "last"),
    [
        ({"2019-03-01": 2000, "2023-05-01": 9}, "2019-03-01", "2023-05-01"),
        ({"1996-01-01": 1, "2019-03-01": 2000}, "1996-01-01", "2019-03-01"),
        ({"1956-01-01": 1, "1980-01-01": 2, "2019-03-01": 20, "2150-01-01": 2}, "2019-03-01", "2019-03-01"),
        ({"1989-06-01": 1, "1990-05-01": 1, "1991-04-01": 20}, "1989-06-01", "1991-04-01"),
        ({"1950-01-01": 20, "1960-01-01": 20, "2019-03-01": 2}, "1950-01-01", "2019-03-01"),
        ({"2150-01-01": 3}, "2150-01-01", "2150-01-01"),
    ],
)
def test_date_range_excludes_only_far_past_and_future_outliers(posts, first, last):
    collection = open_collection(
        [make_row("me", f"http://{day}/{n}", "b", day) for day, count in posts.items() for n in range(count)]
    )
    stats, periods = collection.stats(), collection.trending().periods
    assert (stats["first"], stats["last"]) == (first, last)
    assert (periods[0], periods[-1]) == (first[:7], last[:7])


@pytest.mark.parametrize(("posts_per_month", "unit"), [(30, "month"), (10, "quarter"), (3, "year")])
def test_sparse_data_has_longer_periods(posts_per_month, unit):
    days = [f"{year}-{month:02}-01" for year in range(2015, 2019) for month in range(1, 13)]
    rows = [make_row("me", f"http://{day}/{n}", "b", day) for day in days for n in range(posts_per_month)]
    assert open_collection(rows).usual_unit() == unit


def test_period_is_a_gap_only_if_the_whole_collection_has_no_posts():
    posts = {"2020-01-06": "b", "2020-02-03": "c", "2020-05-04": "b"}
    collection = open_collection([make_row("me", f"http://{day}", tag, day) for day, tag in posts.items()])
    assert collection.cluster("b").activity().gaps == [2, 3]
    weekly = collection.trending(by="week").plot([{"tag": "b"}])
    assert [weekly.labels[index] for index in weekly.gaps] == [f"2020-W{week}" for week in range(10, 18)]


def test_month_without_tagged_posts_is_a_gap_only_for_tags():
    posts = {"2020-01-06": "b", "2020-02-03": "", "2020-03-02": "b"}
    collection = open_collection([make_row("me", f"http://{day}", tag, day) for day, tag in posts.items()])
    assert collection.cluster("b").activity().gaps == [1]
    assert collection.trending().plot([{"tag": "b"}]).gaps == [1]
    assert collection.cluster().activity().gaps == []


def test_sparse_recent_data_selects_a_longer_period_unit():
    posts_per_month = {2015: 30, 2016: 30, 2017: 30, 2018: 2}
    days = [(f"{year}-{month:02}-01", posts) for year, posts in posts_per_month.items() for month in range(1, 13)]
    rows = [make_row("me", f"http://{day}/{n}", "b", day) for day, posts in days for n in range(posts)]
    assert open_collection(rows).usual_unit() == "year"


@pytest.mark.parametrize(("input_text", "expected"), [("2011-3", ("month", "2011-03")), (" 2011 ", ("year", "2011"))])
def test_period_text_is_normalized_to_unit_and_label(input_text, expected):
    assert normalize_period(input_text) == expected
