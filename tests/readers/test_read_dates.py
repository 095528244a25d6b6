"""Parsing of date formats and time zones."""

import random
from datetime import UTC, datetime, timedelta, timezone

import pytest
from reader_helpers import load_column, load_content, make_link, make_netscape_html, read_case, write_directory

import isid_tui
from isid_tui import IsidError
from isid_tui.readers import decoding


@pytest.mark.parametrize(
    "time",
    [
        "1584198000",
        "1584198000000",
        "1584198000000000",
        "1584198000000000000",
        "13228671600000000",
        "1584198000.0",
        "43904.625",
        "2020-03-14T15:00:00Z",
        "2020-03-14T17:00:00+0200",
        "2020-03-14 10:00-05:00",
        "2020-03-14 15:00",
        "20200314150000",
        "Sat, 14 Mar 2020 16:00:00 +0100",
        "14/Mar/2020:18:00:00 +0300",
        "March 14, 2020 at 3:00pm",
        "14/03/2020 15:00",
        "3/14/20 3:00 PM",
        "2020/03/14 15:00:00",
        "Sat Mar 14 2020 16:00:00 GMT+0100 (CET)",
        "Sat Mar 14 10:00:00 EST 2020",
        "14-Mar-20 15:00",
    ],
)
def test_common_date_formats_are_parsed_with_the_unit_inferred_per_value(time, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert (
        load_column(f'url,tags,time\nhttp://a,b,"{time}"\nhttp://b,b,1584198000\n', "time")
        == ["2020-03-14T15:00:00Z"] * 2
    )


def test_missing_or_unparsable_date_is_null():
    posts, report = load_content(
        make_netscape_html(
            "".join(
                make_link(f"http://{n}", a)
                for n, a in enumerate(["", 'ADD_DATE="0"', 'ADD_DATE="soon"', 'ADD_DATE="March"'])
            )
        )
    )
    assert [post["time"] for post in posts] == [None] * 4
    assert "leave their posts undated: 2 rows" in report.warnings[0]


def test_same_timestamp_on_most_posts_gives_a_warning():
    _, report = load_content(
        make_netscape_html("".join(make_link(f"http://{n}", 'ADD_DATE="1584198000"') for n in range(5)))
    )
    assert "5 of 5 posts share one day, 2020-03-14" in report.warnings[0]


def test_ambiguous_dates_raise_unless_an_option_or_later_row_gives_the_order(monkeypatch):
    content = "url,tags,date\n" + "".join(f"http://{n},b,03/04/2020\n" for n in range(9))
    with pytest.raises(IsidError, match=r"dump, line 2: 03/04/2020 .* --dates"):
        load_content(content)
    assert load_column(content, "time", dates="mdy")[0][:10] == "2020-03-04"
    monkeypatch.setattr(decoding, "BLOCK_SIZE", 40)
    posts, report = load_content(content + "http://z,b,25/04/2020\n")
    assert (sorted(post["time"][:10] for post in posts), report.rows) == (["2020-04-03"] * 9 + ["2020-04-25"], 10)


def test_uncommon_date_user_and_url_values_are_handled():
    assert load_column("url,tags,date\n1,b,202003\n2,b,20200314", "time") == [
        "2020-03-01T00:00:00Z",
        "2020-03-14T00:00:00Z",
    ]
    assert load_column('url,tags,date\n1,b,"March 4, 2020 3:15 PM (GMT+1)"', "time") == ["2020-03-04T14:15:00Z"]
    assert load_column(
        '[{"url": "1", "createdAt": {"$date": "2020-01-01T00:00:00Z"}}]', "time", columns={"tags": ""}
    ) == ["2020-01-01T00:00:00Z"]
    assert load_column("url,author,tags\n1,Knuth,b", "user", user="me") == ["me"]
    assert "not URLs" in load_content("url,tags\nhttp://a,b\nClick here,b")[1].warnings[0]


def test_time_zone_is_applied_per_row():
    rng = random.Random(1)
    formats = ["%Y-%m-%dT%H:%M:%S{}", "%Y-%m-%d %H:%M:%S {}", "%a, %d %b %Y %H:%M:%S {}", "%B %d, %Y %I:%M:%S %p {}"]
    zones = {"": 0, "Z": 0, "GMT": 0, "+09:00": 9, "-0330": -3.5, "+01": 1, "JST": 9, "PDT": -7, "(AEST)": 10}
    lines = ["url,time"]
    expected = []
    for number in range(300):
        timestamp = datetime.fromtimestamp(rng.randrange(10**9, 17 * 10**8), UTC)
        zone = rng.choice(list(zones))
        local = timestamp.astimezone(timezone(timedelta(hours=zones[zone])))
        lines.append(f'http://{number},"{local.strftime(rng.choice(formats).format(zone))}"')
        expected.append(timestamp.strftime("%Y-%m-%dT%H:%M:%SZ"))
    assert load_column("\n".join(lines), "time") == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("zone-leak.csv", ["2024-01-31T01:00:00Z", "2024-03-01T00:00:00Z"]),
        ("zone-leak-z.csv", ["2024-01-31T01:00:00Z", "2024-03-01T00:30:00Z", None]),
        ("wallabag.csv", ["2024-04-03T02:30:00Z"]),
    ],
)
def test_case_files_have_expected_utc_times(name, expected):
    assert [post["time"] for post in read_case(name)[0]] == expected


@pytest.mark.parametrize("zone", ["IST", "XYZ", "(XYZ)", "Mars/Olympus"])
def test_unknown_or_ambiguous_time_zone_gives_null_time(zone):
    [post], report = load_content(f"url,time\nhttp://a,2024-03-01 10:00:00 {zone}\n")
    assert post["time"] is None
    assert "cannot be read" in report.warnings[0]


def test_iana_region_is_used_as_time_zone():
    content = "url,time\nhttp://a,2024-07-01 10:00 Europe/Paris\nhttp://b,2024-01-01T10:00+01:00[Europe/Paris]\n"
    assert load_column(content, "time") == ["2024-07-01T08:00:00Z", "2024-01-01T09:00:00Z"]


def test_inferred_date_order_overrides_the_option_in_a_directory():
    files = {
        "ann.csv": "url,time\nhttp://a,03/04/2020\n",
        "bo.csv": "url,time\nhttp://a,03/04/2020\nhttp://b,03/25/2020\n",
    }
    times = isid_tui.open(write_directory(files), dates="dmy").posts().column("time")
    assert [time[:10] for time in times] == ["2020-04-03", "2020-03-04", "2020-03-25"]
