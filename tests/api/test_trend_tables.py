"""The periods of a trend table, and its notes about them."""

import pytest
from reference import make_row, open_collection

from isid_tui import IsidError


def test_unscored_period_has_a_note_and_the_last_is_marked_incomplete():
    times = {"2020-01-05": "b", "2020-02-05": "c", "2020-04-05": "b", "2020-05-05": "c", "1956-01-01": "z"}
    rows = [
        make_row("me", f"http://{time}/{n}", tag, time)
        for time, tag in times.items()
        for n in range(1 if tag == "z" else 40)
    ]
    trends = open_collection(rows).trending()
    assert trends.count == "bookmarks"
    assert trends.periods == ["2020-01", "2020-02", "2020-03", "2020-04", "2020-05"]
    assert trends.latest == "2020-02"
    assert "2020-03 has no posts" in trends.table("2020-04").note
    assert [(trend["period"], trend["incomplete"]) for trend in trends.table()] == [
        ("2020-02", False),
        ("2020-05", True),
    ]


def test_date_range_limits_periods_without_changing_scores(sample):
    trends_in_range = sample.using(since="2025-02", until="2025-03").trends()
    assert list(trends_in_range) == [trend for trend in sample.trends() if trend["period"] in ("2025-02", "2025-03")]


def test_limit_applies_per_period_and_comparison_matches_single_tables(sample):
    assert list(sample.trends(limit=2)) == [
        trend for month in sample.trending().periods for trend in sample.trends(month)[:2]
    ]
    comparison = sample.trending().compare("epsilon", "2025-11", limit=3)
    assert comparison.columns == ["rank", "ε = 0.2", "ε = 1", "ε = 100"]
    assert comparison[0]["ε = 100"].startswith(sample.trends("2025-11", epsilon=100)[0]["tag"])


@pytest.mark.parametrize("epsilon", [0, -1, float("nan"), float("inf")])
def test_invalid_epsilon_is_rejected(sample, epsilon):
    with pytest.raises(IsidError, match="positive"):
        sample.trends(epsilon=epsilon)
