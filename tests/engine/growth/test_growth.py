"""Growth on a synthetic history with planted drifts, and with changes that are no growth."""

import json
import math
import random
from datetime import date, timedelta

import numpy as np
import pytest
import reference
from reference import make_row

import isid_tui
from isid_tui import IsidError
from isid_tui.engine.growth.counting import SeriesCounter
from isid_tui.engine.growth.estimation import find_set_seasons
from isid_tui.engine.growth.seasons import NO_SEASON
from isid_tui.engine.growth.time_axis import TimeAxis
from isid_tui.engine.numeric.arrays import Ragged
from isid_tui.engine.numeric.poisson_regression import PoissonFit

YEAR_COUNT = 6
# Each tag's probability on a post, by its time in years and its date.
PLANTED_TAGS = {
    "rising": lambda years, _: 0.02 * 1.4**years,
    "falling": lambda years, _: 0.12 * 0.7**years,
    "peaked": lambda years, _: 0.12 * math.exp(-((years - 4.2) ** 2) / 1.6),
    "fad": lambda years, _: 0.005 + 0.12 * math.exp(-((years - 2.9) ** 2) / 1.5),
    "introduced": lambda years, _: 0.06 * (years > 3),
    "retired": lambda years, _: 0.06 * (years < 2.5),
    "emerging": lambda years, _: 0.06 * (years > 4),
    "burst": lambda years, _: 0.004 + 0.5 * (years > 5.8),
    "event": lambda years, _: 0.2 * (years > 5.6),
    "advent": lambda years, day: 0.1 * (1 + years) * (day.month == 12),
    "steady": lambda *_: 0.05,
}


def generate_history(seed):
    generator = random.Random(seed)
    rows = []
    for number in range(5_000):
        years = generator.random() * YEAR_COUNT
        day = date(2014, 1, 1) + timedelta(int(years * 365.1))
        tags = [tag for tag, get_rate in PLANTED_TAGS.items() if generator.random() < get_rate(years, day)]
        user = f"u{generator.randrange(60)}"
        if generator.random() < 0.003 * years**2:
            user, tags = "flooder", ["flooded"]
        tags += generator.sample([f"base{letter}" for letter in "abcdefgh"], 2)
        # The subject "introduced" is in titles all along, and "emerging" only once it is tagged.
        title = "Introduced things" if generator.random() < 0.05 else ", ".join(sorted({"emerging", "event"} & {*tags}))
        rows.append(make_row(user, f"http://x.example/{number}", tags, day.isoformat()) | {"title": title})
    return rows


@pytest.fixture(scope="module")
def history_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("growth") / "history.jsonl"
    path.write_text("\n".join(map(json.dumps, generate_history(1))))
    return path


def test_only_changes_in_interest_are_listed(history_path):
    collection = isid_tui.open(history_path)
    rising_table, falling_table = collection.estimate_growth(), collection.estimate_growth(falling=True)
    rising, falling = ({row["tag"]: row for row in table} for table in (rising_table, falling_table))
    assert rising.keys() == {"rising", "peaked", "emerging"}
    assert falling.keys() == {"falling", "fad"}
    assert rising["rising"]["annual_change"] == pytest.approx(0.4, abs=0.12)
    assert falling["falling"]["annual_change"] == pytest.approx(-0.3, abs=0.08)
    assert (rising["rising"]["peak"], rising["peaked"]["peak"][:4]) in [(None, "2017"), (None, "2018")]
    assert falling["fad"]["since"] == falling["fad"]["peak"] > "2016"
    for reason in ("(introduced as a tag)", "flooded (mostly one user's)"):
        assert reason in rising_table.note
    assert "retired (retired as a tag)" in falling_table.note

    for name, year in (("start_share", "2014"), ("end_share", "2019")):
        posts = [row for row in generate_history(1) if row["time"].startswith(year)]
        assert rising["rising"][name] == pytest.approx(sum("rising" in row["tags"] for row in posts) / len(posts))
    assert ["rising"] in collection.estimate_growth("topics").column("tags")
    assert collection.estimate_growth("words").column("word") == ["emerging"]
    assert "peaked" in collection.using(since="2018").estimate_growth(falling=True).column("tag")


def test_a_reopened_collection_reads_its_growth_from_the_cache(history_path, monkeypatch):
    expected = list(isid_tui.open(history_path).estimate_growth("topics"))
    monkeypatch.delattr(PoissonFit, "fit")
    assert list(isid_tui.open(history_path).estimate_growth("topics")) == expected != []


def test_only_the_annual_event_has_a_season(history_path):
    view = isid_tui.open(history_path).snapshot.view
    index = view.get_index()
    counter = SeriesCounter(index, TimeAxis.from_daily_counts(index.tagged_by_day, index.span))
    tags = Ragged.from_rows([np.array([index.find_tag(tag)]) for tag in PLANTED_TAGS])
    seasons = dict(zip(PLANTED_TAGS, find_set_seasons(counter, tags).tolist(), strict=True))
    assert seasons == dict.fromkeys(PLANTED_TAGS, NO_SEASON) | {"advent": 11}


def test_shuffled_dates_give_no_growth():
    rows = generate_history(2)
    times = [row["time"] for row in rows]
    random.Random(0).shuffle(times)
    collection = reference.open_collection([row | {"time": time} for row, time in zip(rows, times, strict=True)])
    for falling in (False, True):
        table = collection.estimate_growth(falling=falling)
        assert not table
        assert table.note.startswith("Nothing is")


def test_a_general_rise_in_tags_per_post_is_no_growth():
    generator = random.Random(0)
    tags = [f"tag{letter}" for letter in "abcdefghijkl"]
    rows = [
        make_row(
            "me", f"http://x.example/{n}", generator.sample(tags, 1 + n // 500), f"{2015 + n // 400}-0{1 + n % 9}-01"
        )
        for n in range(2_000)
    ]
    assert not reference.open_collection(rows).estimate_growth()


@pytest.mark.parametrize(
    ("times", "expected_note"),
    [
        ([None], "No post here has a date"),
        (["2020-01-01", "2020-02-01"], "at least 6 different months"),
        ([f"2020-0{month}-01" for month in range(1, 10)], "at least 20 posts"),
    ],
)
def test_too_little_data_gives_an_empty_table_with_the_reason(times, expected_note):
    collection = reference.open_collection([make_row("me", f"http://x/{time}", "rye", time) for time in times])
    for of in ("tags", "topics"):
        table = collection.estimate_growth(of)
        assert (list(table), "annual_change" in table.columns) == ([], True)
        assert expected_note in table.note
    with pytest.raises(IsidError, match="topics"):
        collection.estimate_growth("urls")


def test_the_command_prints_rows_for_programs_and_sparklines_for_people(history_path, isid):
    [row, *_] = json.loads(isid("growth --falling --output json --from", history_path).out)
    assert row.keys() >= {"tag", "annual_change", "start_share", "end_share", "q_value"}
    assert row["start_share"] > row["end_share"]
    header, *lines = isid("growth --from", history_path).out.splitlines()
    assert header.split() == ["Tag", "Per", "year", "Start", "End", "Noise", "Since", "Peak", "History"]
    assert any(line.startswith("rising") and line.endswith("▆") for line in lines)
