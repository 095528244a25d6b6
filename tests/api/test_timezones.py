"""The time zone setting: its names, the days that it gives, and its persistence."""

import json
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from reference import make_row, open_collection
from synthetic import generate_burst_rows, generate_stationary_rows

import isid_tui
from isid_tui.engine.numeric import calendar
from isid_tui.engine.stories.occurrences import PostOrder
from isid_tui.model.timezones import normalize_timezone

LOS_ANGELES = "America/Los_Angeles"
UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("america/los angeles", LOS_ANGELES),
        ("utc", "UTC"),
        ("-00:00", "UTC"),
        ("+0530", "UTC+05:30"),
        ("GMT-7", "UTC-07:00"),
        ("etc/gmt+5", "Etc/GMT+5"),
    ],
)
def test_names_are_normalized(text, expected):
    assert normalize_timezone(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Berlin", "mean Europe/Berlin"),
        ("America/Los_Angelos", f"mean {LOS_ANGELES}"),
        ("+25", "offset"),
        ("../x", "IANA"),
    ],
)
def test_unknown_names_are_rejected_with_near_matches(text, message):
    with pytest.raises(isid_tui.IsidError, match=message):
        normalize_timezone(text)


@pytest.mark.parametrize(
    "name", [LOS_ANGELES, "America/Sao_Paulo", "America/St_Johns", "Australia/Lord_Howe", "Pacific/Apia", "Asia/Tehran"]
)
def test_days_match_zoneinfo(name):
    """Covers random times up to 2100, and the second before and at each half hour of a year with transitions."""
    zone = ZoneInfo(name)
    half_hours = np.arange(1_293_840_000, 1_325_376_000, 1800)
    seconds = np.concatenate([np.random.default_rng(0).integers(-(10**9), 4 * 10**9, 2000), half_hours, half_hours - 1])
    seconds = seconds[seconds % 86_400 != 0]
    expected = [
        ((UNIX_EPOCH + timedelta(0, second)).astimezone(zone).date() - date(1900, 1, 1)).days
        for second in seconds.tolist()
    ]
    assert calendar.convert_to_days(seconds * 10**6, np.ones(len(seconds), bool), zone).tolist() == expected


def test_days_and_periods_begin_in_the_zone_and_times_stay_in_utc(cases):
    utc = isid_tui.open(cases / "readers" / "local-day.csv")
    local = utc.using(timezone=LOS_ANGELES)
    for collection, day in ((local, "2024-03-31"), (utc, "2024-04-01"), (local.using(timezone=None), "2024-04-01")):
        assert collection.stats()["first"] == collection.urls("x")[0]["first"] == collection.tags()[0]["last"] == day
        assert collection.trending().periods == [day[:7]]
        assert collection.using(since=day, until=day).links().column("time") == ["2024-04-01T06:30:00Z"]


def test_date_without_time_of_day_stays_on_its_day():
    times = ["2024-04-01", "2024-04-01T00:00:01Z", None, "1900-01-01T00:30:00Z"]
    rows = [make_row("ann", f"https://a.example/{index}", "x", time) for index, time in enumerate(times)]
    collection = open_collection(rows, timezone=LOS_ANGELES)
    assert collection.urls("x").sort("url").column("first") == ["2024-04-01", "2024-03-31", None, "1900-01-01"]
    index = collection.snapshot.view.get_index()
    assert list(map(calendar.format_day, PostOrder.from_index(index, index.span).day)) == ["2024-03-31", "2024-04-01"]


def test_stories_begin_on_the_local_day():
    event = [row | {"time": "2021-04-20T03:00:00Z"} for row in generate_burst_rows("Quillbleed", "2021-04-20", 1, 12)]
    collection = open_collection(generate_stationary_rows(3) + event, timezone=LOS_ANGELES)
    assert collection.stories().filter("quillbleed").column("start") == ["2021-04-19"]


def test_option_is_stored_and_reported_once(cases, isid):
    def run_stats(*arguments):
        result = isid("stats --db l.duckdb --output json", *arguments)
        return json.loads(result.out)["first"], result.err

    result = isid("load", cases / "readers" / "local-day.csv", "--db", "l.duckdb", "--timezone", LOS_ANGELES.lower())
    assert f"is now {LOS_ANGELES}" in result.err
    assert run_stats() == run_stats("--timezone", LOS_ANGELES) == ("2024-03-31", "")
    assert "2024-03-31T23:30:00-07:00" in isid("links", "--db", "l.duckdb").out
    assert "2024-04-01T06:30:00Z" in isid("links", "--db", "l.duckdb", "--output", "csv").out
    collection = isid_tui.open("l.duckdb")
    assert collection.timezone == LOS_ANGELES
    assert run_stats("--timezone", "UTC")[0] == "2024-04-01"
    assert collection.refresh() and collection.stats()["first"] == "2024-04-01"


def test_option_is_stored_for_an_input_file_and_the_setting_is_not(cases, isid):
    path = cases / "readers" / "local-day.csv"
    isid("stats", "--from", path, "--timezone", "-07:00")
    assert isid_tui.open(path, timezone="Asia/Tokyo").timezone == "Asia/Tokyo"
    assert isid_tui.open(path).timezone == "UTC-07:00"


@pytest.mark.parametrize("content", ["", "[]", '{"timezone": 3}', '{"timezone": "Mars/Base"}', '{"timezone": "../x"}'])
def test_invalid_settings_file_is_reported_and_can_be_replaced(content):
    Path("l.settings.json").write_text(content)
    library = isid_tui.Library("l.duckdb")
    with pytest.raises(isid_tui.IsidError, match=r"l\.settings\.json has no valid time zone"):
        library.get_timezone()
    assert library.set_timezone("utc") and library.get_timezone() == "UTC"
